"""One change to a workspace: all of it, or none."""

import shutil
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock, Timeout

from workbench.errors import WorkbenchError
from workbench.store.aliases import Move, Moves, apply_moves
from workbench.store.durable import replacing, sync_file, sync_folder
from workbench.store.ids import digest
from workbench.store.import_log import ImportLog, read_log
from workbench.store.manifest import FILES, FORMAT, MANIFEST, Manifest, Run, Shard, read_manifest
from workbench.store.pins import sweep
from workbench.store.settings_file import home_of, keep_settings
from workbench.store.shards import read_table, rewrite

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
        self.base_log = read_log(folder, self.base)
        self.log: ImportLog = self.base_log
        self.next_position = self.base.next_position
        self.home = self.base.home or home_of(self.log)
        self.pooled = self.base.pooled
        self.right_ways = self.base.right_ways
        self.moves: list[Move] = []
        self.touched: set[str] = set()
        """The ids of the tasks that have lost attempts."""
        self._committed = self.base.files

    def place_of(self, shard: Shard, table: str) -> Path:
        """The folder that holds one of a shard's files at present."""
        return self.files if shard.file(table) in self._committed else self.staging

    def read(self, shard: Shard, table: str, columns: list[str] | None = None) -> pa.Table:
        """One of a shard's files, committed or not."""
        return read_table(self.place_of(shard, table), shard, table, columns)

    def keep(self, kind: str, content: bytes) -> str:
        """Add a JSON file that the manifest is to name, and return its name."""
        name = f"{digest(content)}.{kind}.json"
        if name not in self._committed:
            with replacing(self.staging / name, durable=False) as scratch:
                scratch.write_bytes(content)
        return name

    def kept(self, name: str) -> bytes:
        """The content of such a file."""
        return ((self.files if name in self._committed else self.staging) / name).read_bytes()

    def drop(self, ids: Mapping[str, Collection[str]]) -> None:
        """Take out trajectories, given by their shard's name, by copying it without them."""
        remainders = [
            self._without(shard, pa.array(list(gone))) if (gone := ids.get(shard.name)) else shard
            for shard in self.shards
        ]
        self.shards = [shard for shard in remainders if shard]

    def _without(self, shard: Shard, ids: pa.Array) -> Shard | None:
        keys = self.read(shard, "records", ["trajectory_id", "task_id"])
        self.touched.update(keys.filter(pc.is_in(keys[0], ids))["task_id"].to_pylist())

        def remainder(shard: Shard, name: str) -> pa.Table:
            table = self.read(shard, name)
            return (
                table if name == "catalogues" else table.filter(pc.invert(pc.is_in(table[0], ids)))
            )

        return None if len(ids) == shard.size else rewrite(self.staging, [shard], remainder)

    def commit(self) -> None:
        """Move the new files in, then replace the manifest."""
        manifest = self._manifest()
        if manifest == self.base:
            return
        manifest = msgspec.structs.replace(manifest, format=FORMAT, home=self.home)
        self.files.mkdir(exist_ok=True)
        for name in manifest.files - self._committed:
            sync_file(self.staging / name)
            (self.staging / name).replace(self.files / name)
        sync_folder(self.files)
        with replacing(self.staging / MANIFEST) as scratch:
            scratch.write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
        (self.staging / MANIFEST).replace(self.folder / MANIFEST)
        sync_folder(self.folder)
        keep_settings(self.folder, manifest)
        # The change is made. If this fails, the next reader or writer does it.
        with suppress(OSError, WorkbenchError):
            apply_moves(self.folder, manifest)

    def _manifest(self) -> Manifest:
        sizes: Counter[str] = Counter()
        for shard in self.shards:
            sizes.update(shard.rows)
        runs = tuple(
            msgspec.structs.replace(run, trajectories=sizes[run.id])
            for run in self.runs.values()
            if sizes[run.id]
        )
        moves = Moves(self.base.moves, tuple(self.moves))
        return msgspec.structs.replace(
            self.base,
            runs=runs,
            shards=tuple(self.shards),
            log=self._stage_log(runs),
            next_position=self.next_position,
            moves=self.keep("moves", msgspec.json.encode(moves)) if self.moves else self.base.moves,
            pooled=self.pooled and not self.touched,
            right_ways=self.right_ways,
            stamps=self._stamps(),
        )

    def _stamps(self) -> tuple[tuple[int, int], ...]:
        if self.next_position == self.base.next_position:
            return self.base.stamps
        hour = int(time.time() // 3600)
        # Of earlier days, only the last hour is kept.
        kept = {at if at > hour - 48 else at // 24: (to, at) for to, at in self.base.stamps}
        return tuple((kept | {hour: (self.next_position, hour)}).values())

    def _stage_log(self, runs: tuple[Run, ...]) -> str | None:
        if emptied := self.runs.keys() - {run.id for run in runs}:
            self.log = self.log.without_runs(emptied)
        return None if self.log == ImportLog() else self.keep("log", msgspec.json.encode(self.log))


@contextmanager
def transaction(folder: Path, on_wait: Callable[[], None] | None = None) -> Iterator[Transaction]:
    """Wait for other writers, give a draft, and commit it unless the block raises."""
    read_manifest(folder)  # A newer workspace is refused before anything in it is touched.
    try:
        with _locked(folder, on_wait), _staging(folder) as staging:
            draft = Transaction(folder, staging)
            apply_moves(folder, draft.base)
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
