"""The keys of the trajectories that a workspace already holds."""

from collections.abc import Collection, Iterator
from sys import intern
from typing import Any, NamedTuple

import pyarrow as pa

from workbench.store.shards import read_table
from workbench.store.transaction import Transaction


class Existing(NamedTuple):
    """One stored trajectory, without its body."""

    run_id: str
    position: int
    trial: int
    suite: str
    task_id: str
    source: str
    record: str
    shard: str


def read_existing(draft: Transaction, run_ids: Collection[str]) -> dict[str, Existing]:
    """The trajectories of some runs, by id."""
    columns = ["trajectory_id", *Existing._fields[:-1]]
    found = {}
    for shard, row in _rows(draft, run_ids, columns):
        key, position, trial, suite, task_id, source, record = row[0], *row[2:]
        found[key] = Existing(
            intern(row[1]), position, trial, intern(suite), task_id, intern(source), record, shard
        )
    return found


def read_contents(draft: Transaction, run_ids: Collection[str]) -> set[str]:
    """The content hashes of some runs."""
    return {row[0] for _, row in _rows(draft, run_ids, ["content", "run_id"])}


def tuples_of(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    """A table's rows."""
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def _rows(
    draft: Transaction, run_ids: Collection[str], columns: list[str]
) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """Rows of `records`, whose second column must be the run's id, each after its shard's name."""
    for shard in draft.base.shards:
        if any(run_id in run_ids for run_id in shard.rows):
            rows = tuples_of(read_table(draft.files, shard, "records", columns))
            yield from ((shard.name, row) for row in rows if row[1] in run_ids)
