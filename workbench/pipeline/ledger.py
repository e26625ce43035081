"""The records that a draft holds, stored or just placed, looked up by their keys alone."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from sys import intern
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from classifiers.records import Trajectory
from workbench.pipeline.existing import tuples_of
from workbench.store.manifest import Shard
from workbench.store.parquet import catalogues_beside, read_file, read_rows
from workbench.store.shards import Catalogues, decode_trajectory
from workbench.store.transaction import Transaction

_KEYS = ("suite", "task_id", "trial", "content", "record", "source", "run_id", "trajectory_id")
_INDEXED = ("task_id", "content")
_NO_RUNS = frozenset[str]()


class Filed(NamedTuple):
    """The keys of one record, and where its body lies: in a staged file or in a shard."""

    file: Path
    row: int
    suite: str
    task_id: str
    trial: int
    """As logged, until it is placed; then the one that it has in its run."""
    content: str
    """A hash of the conversation."""
    record: str
    """A hash of everything."""
    source: str
    run_id: str = ""
    id: str = ""
    position: int = -1

    @property
    def task(self) -> tuple[str, str]:
        """Its suite and task."""
        return self.suite, self.task_id


def bodies(records: Iterable[Filed]) -> Iterator[tuple[Filed, Trajectory]]:
    """Each record with its trajectory, in the order in which they are cheapest to read."""
    for file, members in groupby(sorted(records), lambda one: one.file):
        wanted = {one.row: one for one in members}
        catalogues = Catalogues(read_file(catalogues_beside(file)))
        rows = read_rows(file, list(wanted), ["body", "catalogue"])
        for one, row in zip(wanted.values(), rows, strict=True):
            catalogue = catalogues.get(row["catalogue"])
            yield one, replace(decode_trajectory(row["body"]), catalogue=catalogue)


class Ledger:
    """Finds records without reading their bodies.

    Attributes:
        placed: The records that this change has placed and not yet stored, by position.
        gone: The stored ones that they replace, or that were withdrawn, by position.
    """

    def __init__(self, draft: Transaction) -> None:
        self.placed: dict[int, Filed] = {}
        self.gone: dict[int, Filed] = {}
        self._draft = draft
        self._columns: dict[tuple[str, str], pa.ChunkedArray] = {}
        self._unindexed: dict[str, list[Filed]] = defaultdict(list)
        self._positions: dict[tuple[str, str, str], list[int]] = defaultdict(list)
        # Most values occur in the same few runs, so the sets are shared.
        self._runs_by: dict[str, dict[str, frozenset[str]]] = {name: {} for name in _INDEXED}
        self._with_run = cache(lambda runs, run_id: runs | {run_id})

    def place(self, record: Filed) -> None:
        """Note a record that has its run, id and position."""
        self.placed[record.position] = record
        self._unindexed[record.run_id].append(record)
        for name, runs in self._runs_by.items():
            value = getattr(record, name)
            runs[value] = self._with_run(runs.get(value, _NO_RUNS), record.run_id)

    def remove(self, record: Filed) -> None:
        """Note that a stored or placed record is no longer wanted."""
        if self.placed.pop(record.position, None) is None:
            self.gone[record.position] = record

    def find(self, run_id: str, /, **wanted: Collection[str] | Collection[int]) -> list[Filed]:
        """A run's records that have any of the values given for any of these columns."""
        arrays = {name: pa.array(list(values)) for name, values in wanted.items() if values}
        found: dict[int, Filed] = {}
        for shard in self._draft.shards if arrays else ():
            if run_id in shard.rows:
                found |= {one.position: one for one in self._stored(shard, run_id, arrays)}
        positions = list(wanted.get("position", ()))
        for column in wanted.keys() & _INDEXED:
            positions += self._placed_with(run_id, column, wanted[column])
        placed = filter(None, map(self.placed.get, positions))  # type: ignore[arg-type]
        found |= {one.position: one for one in placed if one.run_id == run_id}
        return [found[position] for position in sorted(found)]

    def runs_with(self, column: str, values: set[str]) -> set[str]:
        """The runs in which some record has one of these tasks or contents."""
        runs = set[str]().union(*{self._runs_by[column].get(value, _NO_RUNS) for value in values})
        array = pa.array(list(values), pa.string())
        for shard in self._draft.shards:
            hits = pc.is_in(self._column(shard, column), array)
            if pc.any(hits).as_py():
                runs.update(pc.unique(self._column(shard, "run_id").filter(hits)).to_pylist())
        return runs

    def stored_ids(self, ids: Collection[str]) -> set[str]:
        """Those of some ids that a stored trajectory has."""
        array = pa.array(list(ids), pa.string())
        columns = (self._column(shard, "trajectory_id") for shard in self._draft.shards)
        return {
            key for known in columns for key in known.filter(pc.is_in(known, array)).to_pylist()
        }

    def _placed_with(self, run_id: str, column: str, values: Iterable[object]) -> list[int]:
        # A run is indexed only when asked, which the import of one large file never does.
        for one in self._unindexed.pop(run_id, ()):
            for name in _INDEXED:
                self._positions[run_id, name, getattr(one, name)].append(one.position)
        return [at for v in values for at in self._positions.get((run_id, column, str(v)), ())]

    def _stored(self, shard: Shard, run_id: str, arrays: dict[str, pa.Array]) -> Iterator[Filed]:
        hits = None
        for name, values in arrays.items():
            some = pc.is_in(self._column(shard, name), values)
            hits = some if hits is None else pc.or_(hits, some)
        if not pc.any(hits).as_py():
            return
        rows = pc.indices_nonzero(pc.and_(hits, pc.equal(self._column(shard, "run_id"), run_id)))
        keys = self._draft.read(shard, "records", [*_KEYS, "position"]).take(rows)
        file = self._draft.place_of(shard, "records") / shard.file("records")
        for row, (suite, *cells, source, _, key, position) in zip(
            rows.to_pylist(), tuples_of(keys), strict=True
        ):
            if position not in self.gone:
                shared = (intern(source), run_id, key, position)
                yield Filed._make((file, row, intern(suite), *cells, *shared))

    def _column(self, shard: Shard, name: str) -> pa.ChunkedArray:
        if (shard.name, name) not in self._columns:
            self._columns[shard.name, name] = self._draft.read(shard, "records", [name])[0]
        return self._columns[shard.name, name]
