"""The first stage of an import: parsing files into staged records, in parallel."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from sys import intern
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from classifiers.records import Catalogue, Record, Trajectory
from workbench.errors import WorkbenchError
from workbench.importers.base.entries import BadRecord, Note
from workbench.importers.base.options import ImportOptions
from workbench.importers.formats.chats.native import EXPORTED_RUN
from workbench.importers.reading import read, split
from workbench.importers.sources import Source
from workbench.pipeline.existing import tuples_of
from workbench.pipeline.ledger import Filed
from workbench.pipeline.unfinished import as_unfinished
from workbench.store.durable import replacing
from workbench.store.ids import content_hash, digest
from workbench.store.import_log import KEPT_BAD_RECORDS
from workbench.store.parquet import catalogues_beside, read_file
from workbench.store.shards import CATALOGUES

STAGED = pa.schema(
    [
        ("origin", pa.int64()),  # Index of the source in the import.
        ("exported_run", pa.string()),
        ("model", pa.string()),
        ("trial", pa.int64()),
        ("suite", pa.string()),
        ("task_id", pa.string()),
        ("content", pa.string()),
        ("record", pa.string()),
        ("catalogue", pa.string()),
        ("body", pa.string()),
        ("referenced", pa.bool_()),
    ]
)

_KEYS = ["origin", "exported_run", "model", "suite", "task_id", "trial", "content", "record"]

# A staged file becomes a shard, which a worker holds whole: these bound a worker's memory.
SHARD_BYTES = 32 * 2**20
SHARD_ROWS = 20_000
_SMALLEST_JOB = 2**20
_FEW_JOBS, _JOBS = 4, 16
_GROUP = 256

_encode = msgspec.json.Encoder().encode


class ReadJob(Record, frozen=True):
    """Files, or parts of them, for one worker."""

    parts: tuple[tuple[int, Source, ImportOptions], ...]
    """Each part, after the index of the source that it belongs to, and how to read it."""
    prefix: Path
    """The start of the staged files' paths."""
    unfinished: frozenset[int] = frozenset()
    """The indices of the sources that may still be growing."""

    @property
    def size(self) -> int:
        """The bytes to read."""
        return sum(part.size for _, part, _ in self.parts)


@dataclass
class Gleaned:
    """What one source gave, apart from the trajectories themselves."""

    trajectories: int = 0
    models: set[str] = field(default_factory=set)
    has_trials: bool = False
    used_catalogues: bool = False
    """Whether any trajectory took the catalogues that lay beside the source."""
    bad_count: int = 0
    bad_records: list[BadRecord] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    catalogues: list[Catalogue] = field(default_factory=list)
    error: str | None = None

    def extend(self, later: "Gleaned") -> None:
        """Add what a later part of the same source gave."""
        self.trajectories += later.trajectories
        self.models |= later.models
        self.used_catalogues |= later.used_catalogues
        self.has_trials |= later.has_trials
        self.bad_count += later.bad_count
        self.bad_records = (self.bad_records + later.bad_records)[:KEPT_BAD_RECORDS]
        self.notes += later.notes
        self.catalogues += later.catalogues
        self.error = self.error or later.error

    def fault(self, label: str) -> str | None:
        """Why nothing of the source can be imported; None if something can."""
        if self.error or self.trajectories or not self.bad_records:
            return self.error
        first = self.bad_records[0]
        place = f"line {first.line}" if first.line else "the first"
        return f"{label}: none of its records can be read; {place}: {first.cause.rstrip('.')}."


def plan_jobs(
    sources: Mapping[int, Source],
    options: Sequence[ImportOptions],
    prefix: Path,
    unfinished: Collection[int],
) -> list[ReadJob]:
    """Split large files and batch small ones. The jobs do not depend on the number of workers."""
    total = sum(source.size for source in sources.values())
    # Each job becomes a shard, which costs ten files: a small import gets only a few.
    least = min(max(total // _FEW_JOBS, _SMALLEST_JOB), _FEW_JOBS * _SMALLEST_JOB)
    target = min(max(total // _JOBS, least), SHARD_BYTES * 3 // 4)
    batches: list[list[tuple[int, Source, ImportOptions]]] = []
    size = 0
    for index, source in sources.items():
        for part in split(source, target):
            if not batches or size + part.size > target:
                batches.append([])
                size = 0
            batches[-1].append((index, part, options[index]))
            size += part.size
    return [
        ReadJob(
            tuple(parts),
            prefix.with_name(f"{prefix.name}-{number:06}"),
            frozenset(index for index, *_ in parts if index in unfinished),
        )
        for number, parts in enumerate(batches)
    ]


def stage(job: ReadJob) -> tuple[list[Path], dict[int, Gleaned]]:
    """Read a job's parts. Return the staged files, and what else each source gave."""
    writer = StagedWriter(job.prefix)
    readings: dict[int, Gleaned] = {}
    for index, part, options in job.parts:
        reading = readings.setdefault(index, Gleaned())
        try:
            entries = read(part, options)
            for entry in as_unfinished(entries, part) if index in job.unfinished else entries:
                if isinstance(entry, Trajectory):
                    exported, log = _unmarked(entry)
                    model = "" if part.settled else log.model  # A layout's run is not split.
                    writer.add(index, log, "" if options.run else exported, model)
                    reading.models.add(log.model)
                    reading.trajectories += 1
                    reading.has_trials |= log.trial != 0
                    if part.catalogues and log.catalogue and log.catalogue.supplied:
                        reading.used_catalogues = True
                else:
                    _keep(entry, reading)
        except WorkbenchError as error:
            reading.error = str(error)
    writer.flush()
    return writer.paths, readings


def staged_records(
    staged: Iterable[Path], places: Mapping[int, str]
) -> Iterator[tuple[int, str, str, Filed]]:
    """The records of the sources at some places, each after its source, exported run and model."""
    for path in staged:
        for row, (origin, exported, model, suite, task, *keys) in enumerate(
            tuples_of(read_file(path, _KEYS))
        ):
            if origin in places:
                cells = (path, row, intern(suite), intern(task), *keys, places[origin], "", "", -1)
                yield origin, exported, model, Filed._make(cells)


def _unmarked(log: Trajectory) -> tuple[str, Trajectory]:
    """The run that an export says a trajectory came from, which is no part of the trajectory."""
    if EXPORTED_RUN not in log.metadata:
        return "", log
    metadata = dict(log.metadata)
    return str(metadata.pop(EXPORTED_RUN)), msgspec.structs.replace(log, metadata=metadata)


def _keep(entry: BadRecord | Note | Catalogue, reading: Gleaned) -> None:
    if isinstance(entry, Note):
        reading.notes.append(entry)
    elif isinstance(entry, Catalogue):
        reading.catalogues.append(entry)
    else:
        reading.bad_count += 1
        if reading.bad_count <= KEPT_BAD_RECORDS:
            reading.bad_records.append(entry)


class StagedWriter:
    """Writes trajectories to staged files, each of which can become a shard."""

    def __init__(self, prefix: Path) -> None:
        self.paths: list[Path] = []
        self._prefix = prefix
        self._rows: list[tuple[Any, ...]] = []
        self._catalogues: dict[str, bytes] = {}
        self._size = 0

    def add(self, origin: int, log: Trajectory, exported: str = "", model: str = "") -> None:
        """Add a trajectory of the source with that index."""
        key = log.catalogue.key if log.catalogue else None
        if key and key not in self._catalogues:
            self._catalogues[key] = _encode(log.catalogue)
            self._size += len(self._catalogues[key])
        body = _encode(msgspec.structs.replace(log, catalogue=None))
        hashes = (content_hash(log), digest(body + (key or "").encode()))
        keys = (origin, exported, model, log.trial, log.suite, log.task_id, *hashes)
        self._rows.append((*keys, key, body, bool(log.references)))
        self._size += len(body)
        if self._size >= SHARD_BYTES or len(self._rows) >= SHARD_ROWS:
            self.flush()

    def flush(self) -> None:
        """Write what has been added."""
        if not self._rows:
            return
        path = self._prefix.with_name(f"{self._prefix.name}-{len(self.paths):04}.records.parquet")
        _write(
            path, pa.table([list(cells) for cells in zip(*self._rows, strict=True)], schema=STAGED)
        )
        catalogues = [list(self._catalogues), list(self._catalogues.values())]
        _write(catalogues_beside(path), pa.table(catalogues, schema=CATALOGUES))
        self.paths.append(path)
        self._rows, self._catalogues, self._size = [], {}, 0


def _write(path: Path, table: pa.Table) -> None:
    with replacing(path, durable=False) as scratch:
        pq.write_table(
            table,
            scratch,
            row_group_size=_GROUP,
            compression="lz4",
            use_dictionary=False,
            write_statistics=False,
        )
