"""Turning diagnosed trajectories into the rows that `schema` describes."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from classifiers.findings import Pair
from classifiers.records import Reference, Trajectory
from workbench.store.ids import key_of
from workbench.store.schema import MEASURES, TABLES, Column
from workbench.store.stored import Stored

Row = tuple[Any, ...]

_REQUEST_LENGTH = 1_000
_ERROR_LENGTH = 200
_ARROW_TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "flag": pa.bool_(),
    "texts": pa.list_(pa.string()),
}

# Evidence comes from custom detectors too, and may hold any object.
to_json = msgspec.json.Encoder(enc_hook=str).encode


def arrow_table(columns: tuple[Column, ...], rows: list[Row]) -> pa.Table:
    """Rows, whose values are in the order of the columns, as an Arrow table."""
    values = zip(*rows, strict=True) if rows else [()] * len(columns)
    arrays = {
        column.name: pa.array(cells, _ARROW_TYPES[column.type])
        for column, cells in zip(columns, values, strict=True)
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
            self._owners.append((stored.id, stored.run_id, source))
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
        self._rows: dict[str, list[Row]] = {name: [] for name in TABLES}
        self._measures = _Measures()
        self._texts: list[bytes] = []

    def add(self, stored: Stored, measures: Mapping[str, float]) -> None:
        """Add the rows of one trajectory."""
        rows = self._rows
        rows["trajectories"].append(trajectory_row(stored))
        rows["calls"] += _call_rows(stored)
        rows["expected"] += _expected_rows(stored)
        rows["findings"] += finding_rows(stored)
        rows["metadata"] += _metadata_rows(stored)
        self._measures.add(stored, "workbench", measures)
        self._measures.add(stored, "benchmark", stored.trajectory.scores)
        self._texts.append(_searchable_text(stored))

    def finish(self) -> dict[str, pa.Table]:
        """Each view's table, and `texts` for free-text search."""
        tables = {name: arrow_table(TABLES[name], rows) for name, rows in self._rows.items()}
        tables["measures"] = self._measures.finish()
        keys = tables["trajectories"].select(["trajectory_id", "run_id"])
        return {**tables, "texts": keys.append_column("text", pa.array(self._texts, pa.string()))}


def trajectory_row(stored: Stored) -> Row:
    """The row of `trajectories`."""
    log, found = stored.trajectory, stored.diagnosis
    counted = [finding for finding in found.findings if finding.severity != "hint"]
    reference = _reference(stored)
    request = next((message.content for message in log.messages if message.role == "user"), "")
    return (
        stored.id, stored.run_id, stored.position, log.suite, log.task_id, log.trial, log.model,
        stored.source, stored.content, log.outcome, log.reward, log.excluded, log.error,
        found.verdict, found.verdict == "fail" if log.outcome is None else not log.outcome,
        sum(finding.severity == "decisive" for finding in counted), len(counted),
        sorted({mode for finding in counted for mode in (finding.mode, *finding.also)}),
        *_root_cells(stored),
        to_json(found.not_checked), to_json(found.crashed) if found.crashed else None,
        found.ending, request[:_REQUEST_LENGTH], len(log.messages), len(log.calls),
        sum(step.status == "failed" for step in found.steps),
        len(reference.calls) if reference else None, bool(reference and reference.learned_from),
        found.alignment.match if found.alignment else None, log.executed,
        log.usage.input_tokens, log.usage.output_tokens, log.usage.cost, log.usage.seconds,
        log.catalogue.key if log.catalogue else None, _policy_hash(log), log.setup.user_model,
        found.embedder,
    )  # fmt: skip


def finding_rows(stored: Stored) -> list[Row]:
    """The rows of `findings`."""
    root = stored.diagnosis.root_cause
    findings = zip(stored.finding_ids, stored.diagnosis.findings, strict=True)
    return [
        (
            stored.id, stored.run_id, finding_id, index, finding.mode, finding.kind, finding.also,
            finding.severity, root is not None and root.finding == index,
            finding_id in stored.added, finding.message, finding.call, finding.expected_call,
            finding.tool, finding.path, finding.summary, to_json(finding.evidence),
        )
        for index, (finding_id, finding) in enumerate(findings)
    ]  # fmt: skip


def _root_cells(stored: Stored) -> Row:
    root = stored.diagnosis.root_cause
    if root is None:
        return (None,) * 10
    finding = stored.diagnosis.findings[root.finding]
    return (
        stored.finding_ids[root.finding], root.mode, finding.kind, finding.tool, finding.path,
        finding.call, root.message, root.origin, root.owner, finding.summary,
    )  # fmt: skip


def _reference(stored: Stored) -> Reference | None:
    alignment = stored.diagnosis.alignment
    return stored.trajectory.references[alignment.reference] if alignment else None


def _pairs(stored: Stored) -> tuple[Pair, ...]:
    return stored.diagnosis.alignment.pairs if stored.diagnosis.alignment else ()


def _call_rows(stored: Stored) -> list[Row]:
    reference = _reference(stored) or Reference()
    aligned = {
        pair.call: (
            pair.relation, pair.binding, pair.expected,
            None if pair.expected is None else reference.calls[pair.expected].name,
        )
        for pair in _pairs(stored)
    }  # fmt: skip
    steps = zip(stored.trajectory.calls, stored.diagnosis.steps, strict=False)
    return [
        (
            stored.id, stored.run_id, index, call.message, call.name, step.effect, step.status,
            call.error, (call.result or "")[:_ERROR_LENGTH] if step.status == "failed" else None,
            step.items, to_json(call.arguments), list(call.arguments),
            *aligned.get(index, (None, None, None, None)),
        )
        for index, (call, step) in enumerate(steps)
    ]  # fmt: skip


def _expected_rows(stored: Stored) -> list[Row]:
    wanted, calls = (_reference(stored) or Reference()).calls, stored.trajectory.calls
    return [
        (
            stored.id, stored.run_id, pair.expected, wanted[pair.expected].name,
            to_json(wanted[pair.expected].arguments), pair.relation, pair.relation == "equal",
            pair.binding, pair.call, None if pair.call is None else calls[pair.call].name,
        )
        for pair in _pairs(stored)
        if pair.expected is not None
    ]  # fmt: skip


def _metadata_rows(stored: Stored) -> list[Row]:
    return [
        (
            stored.id, stored.run_id, key, value if isinstance(value, str) else to_json(value),
            None if isinstance(value, str | bool) else float(value),
        )
        for key, value in stored.trajectory.metadata.items()
    ]  # fmt: skip


def _policy_hash(log: Trajectory) -> str | None:
    system = next((message.content for message in log.messages if message.role == "system"), "")
    policy = log.setup.instructions or system
    return _hash_of(policy) if policy else None


@lru_cache(maxsize=16)
def _hash_of(policy: str) -> str:
    return key_of(policy)


def _searchable_text(stored: Stored) -> bytes:
    log = stored.trajectory
    parts = [stored.id, log.task_id, log.error or ""]
    # A system prompt is the same throughout a run, so its words would match every trajectory.
    parts += [message.content for message in log.messages if message.role != "system"]
    parts += [message.reasoning for message in log.messages if message.reasoning]
    for call in log.calls:
        parts += (call.name, call.raw or to_json(call.arguments).decode(), call.result or "")
    parts += [finding.summary for finding in stored.diagnosis.findings]
    # Part by part, since one curly quote would take all the text off the fast path for ASCII.
    return b"\n".join([part.casefold().encode() for part in parts if part])
