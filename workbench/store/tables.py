"""Turning diagnosed trajectories into the tables that `schema` describes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.store.schema import (
    DECIDED,
    FINDINGS,
    MEASURES,
    ROWS,
    SLOT,
    TRAJECTORIES,
    Column,
    Derived,
    Subject,
    to_json,
)
from workbench.store.stored import Stored
from workbench.store.subjects import OfTrajectory, findings_of

Row = tuple[Any, ...]

# Decoded trajectories are several times the size of their rows, so few are held at once.
_BATCH = 256
_ARROW_TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "flag": pa.bool_(),
    "texts": pa.list_(pa.string()),
}


def arrow_table(columns: tuple[Column, ...], rows: list[Row]) -> pa.Table:
    """Rows, whose values are in the order of the columns, as an Arrow table."""
    values = zip(*rows, strict=True) if rows else [()] * len(columns)
    arrays = {
        column.name: pa.array(cells, _ARROW_TYPES[column.type])
        for column, cells in zip(columns, values, strict=True)
    }
    return pa.table(arrays)


def row_of(columns: Sequence[Derived[Subject]], subject: Subject) -> Row:
    """One row of a view."""
    return tuple(column.value(subject) for column in columns)


def decided_tables(stored: Sequence[Stored]) -> tuple[pa.Table, pa.Table]:
    """The ids and `DECIDED` columns of `trajectories`, and `findings`. They read no messages."""
    subjects = list(map(OfTrajectory, stored))
    columns = [one for one in TRAJECTORIES if one.name in ("trajectory_id", *DECIDED)]
    findings = [finding for one in subjects for finding in findings_of(one)]
    return _table_of(columns, subjects), _table_of(FINDINGS, findings)


def spliced(
    old: pa.Table, new: pa.Table, order: pa.ChunkedArray, redone: pa.ChunkedArray
) -> pa.Table:
    """A table with new rows for the trajectories that were redone, in the order of some ids."""
    kept = old.filter(pc.invert(pc.is_in(old[0], redone.combine_chunks())))
    table = pa.concat_tables([kept, new.cast(old.schema)])
    return table.take(pc.sort_indices(pc.index_in(table[0], order.combine_chunks())))


def _table_of(columns: Sequence[Derived[Subject]], subjects: Sequence[Subject]) -> pa.Table:
    arrays = {
        column.name: pa.array(list(map(column.value, subjects)), _ARROW_TYPES[column.type])
        for column in columns
    }
    return pa.table(arrays)


class _Measures:
    """Collects `measures` by column, since it has more rows than the other tables together."""

    def __init__(self) -> None:
        self._owners: list[Row] = []
        self._counts: list[int] = []
        self._names: list[str] = []
        self._values: list[float] = []

    def add(self, stored: Stored, source: str, values: Mapping[str, float]) -> None:
        if values:
            self._owners.append((stored.id, stored.run_id, stored.position, source))
            self._counts.append(len(values))
            self._names += values
            self._values += values.values()

    def finish(self) -> pa.Table:
        values = np.array(self._values, np.float64)
        owners = np.repeat(np.arange(len(self._owners)), np.array(self._counts, np.int64))
        table = arrow_table(MEASURES[:-2], self._owners).take(owners)
        table = table.append_column("name", pa.array(self._names, pa.string()))
        return table.append_column("value", pa.array(values)).filter(np.isfinite(values))


class DerivedTables:
    """Collects the rows of one shard's derived files."""

    def __init__(self) -> None:
        self._waiting: list[OfTrajectory] = []
        self._parts: dict[str, list[pa.Table]] = {name: [] for name in (*ROWS, "texts")}
        self._measures = _Measures()

    def add(self, stored: Stored, measures: Mapping[str, float]) -> None:
        """Add the rows of one trajectory."""
        if len(self._waiting) == _BATCH:
            self._flush()
        self._waiting.append(OfTrajectory(stored))
        self._measures.add(stored, "workbench", measures)
        self._measures.add(stored, "benchmark", stored.trajectory.scores)

    def finish(self) -> dict[str, pa.Table]:
        """Each view's table, and `texts` for free-text search."""
        self._flush()
        tables = {name: pa.concat_tables(parts) for name, parts in self._parts.items()}
        return {**tables, "measures": self._measures.finish()}

    def _flush(self) -> None:
        for name, (columns, subjects_of) in ROWS.items():
            subjects = [subject for one in self._waiting for subject in subjects_of(one)]
            self._parts[name].append(_table_of(columns, subjects))
        texts = pa.array([_searchable_text(one.stored) for one in self._waiting], pa.string())
        keys = self._parts["trajectories"][-1].select(["trajectory_id", "run_id", SLOT])
        self._parts["texts"].append(keys.append_column("text", texts))
        self._waiting = []


def _searchable_text(stored: Stored) -> bytes:
    log = stored.trajectory
    parts = [stored.id, log.task_id, log.error or ""]
    if log.grader:
        parts += (log.grader.summary, *(f"{one.name} {one.message}" for one in log.grader.failed))
    # A system prompt is the same throughout a run, so its words would match every trajectory.
    parts += [message.content for message in log.messages if message.role != "system"]
    parts += [message.reasoning for message in log.messages if message.reasoning]
    for call in log.calls:
        parts += (call.name, call.raw or to_json(call.arguments).decode(), call.result or "")
    # Part by part, since one curly quote would take all the text off the fast path for ASCII.
    return b"\n".join([part.casefold().encode() for part in parts if part])
