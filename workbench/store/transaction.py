"""One change to a workspace: all of it, or none."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import msgspec
from filelock import FileLock, Timeout

from workbench.errors import WorkbenchError
from workbench.store.durable import replacing, sync_folder
from workbench.store.ids import digest
from workbench.store.import_log import ImportLog, read_log
from workbench.store.manifest import FILES, FORMAT, MANIFEST, Manifest, Run, read_manifest
from workbench.store.pins import sweep

_STAGING = "staging-"


class Transaction:
    """A draft of the next manifest. New files go to `staging` until it is committed."""

    def __init__(self, folder: Path, staging: Path) -> None:
        self.folder = folder
        self.files = folder / FILES
        self.staging = staging
        self.base = read_manifest(folder)
        self.runs = {run.id: run for run in self.base.runs}
        self.shards = list(self.base.shards)
        self.log: ImportLog = read_log(folder, self.base)
        self.next_position = self.base.next_position

    def commit(self) -> None:
        """Move the new files in, then replace the manifest."""
        manifest = self._manifest()
        if manifest == self.base:
            return
        self.files.mkdir(exist_ok=True)
        for name in manifest.files - self.base.files:
            (self.staging / name).replace(self.files / name)
        sync_folder(self.files)
        with replacing(self.staging / MANIFEST) as scratch:
            scratch.write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
        (self.staging / MANIFEST).replace(self.folder / MANIFEST)
        sync_folder(self.folder)

    def _manifest(self) -> Manifest:
        sizes: Counter[str] = Counter()
        for shard in self.shards:
            sizes.update(shard.rows)
        runs = tuple(
            msgspec.structs.replace(run, trajectories=sizes[run.id])
            for run in self.runs.values()
            if sizes[run.id]
        )
        return Manifest(FORMAT, runs, tuple(self.shards), self._stage_log(runs), self.next_position)

    def _stage_log(self, runs: tuple[Run, ...]) -> str | None:
        for run_id in self.runs.keys() - {run.id for run in runs}:
            self.log = self.log.without_run(run_id)
        if self.log == ImportLog():
            return None
        content = msgspec.json.encode(self.log)
        name = f"{digest(content)}.log.json"
        if name != self.base.log:
            with replacing(self.staging / name) as scratch:
                scratch.write_bytes(content)
        return name


@contextmanager
def transaction(folder: Path, on_wait: Callable[[], None] | None = None) -> Iterator[Transaction]:
    """Wait for other writers, give a draft, and commit it unless the block raises."""
    read_manifest(folder)  # A newer workspace is refused before anything in it is touched.
    try:
        with _locked(folder, on_wait), _staging(folder) as staging:
            draft = Transaction(folder, staging)
            yield draft
            draft.commit()
    except OSError as error:
        raise WorkbenchError(
            f"The workspace {folder} could not be changed, and is as it was: {error}."
        ) from error


@contextmanager
def _locked(folder: Path, on_wait: Callable[[], None] | None) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "writer.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if on_wait:
            on_wait()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    _tidy(folder)
    # A name of its own, since the workers of a killed import may still be writing to theirs.
    staging = folder / f"{_STAGING}{uuid4().hex}"
    staging.mkdir()
    try:
        yield staging
    finally:
        _tidy(folder)


def _tidy(folder: Path) -> None:
    for staging in folder.glob(_STAGING + "[0-9a-f]" * 32):
        shutil.rmtree(staging, ignore_errors=True)
    # What cannot be removed now does no harm, and the next writer tries again.
    with suppress(OSError):
        sweep(folder, read_manifest(folder))
