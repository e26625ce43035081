"""Deciding again, after a change of settings or of what the outcomes say.

Small columns show which rows a change concerns. Only a new rule or custom detector reads
conversations, and a rule only those that have a call for it.
"""

import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from classifiers.engine.context import Context
from classifiers.engine.deciding import decide, not_checked, unable
from classifiers.engine.observation import BUILT_IN, Observation
from classifiers.engine.observing import observe_again
from classifiers.engine.rulings import NO_RULING, Entry, Ruling, rule_on
from classifiers.findings import Diagnosis
from classifiers.records import Record, Trajectory
from classifiers.rules.checking import is_named
from classifiers.settings import Rule
from workbench.store.ids import finding_ids, key_of
from workbench.store.manifest import Shard
from workbench.store.schema import DECIDED, to_json
from workbench.store.shards import Catalogues, read_table, rows_of, trajectory_of, write_table
from workbench.store.stored import Stored
from workbench.store.tables import decided_tables, spliced
from workbench.store.transaction import Transaction

HALF = 6
"""A shard's `analysis` is one key: half for how it was observed, half for how it was decided."""

OBSERVATIONS = pa.schema(
    [
        ("trajectory_id", pa.string()),
        ("body", pa.string()),  # The Observation as JSON.
        ("modes", pa.string()),  # Those of its candidates, which muting concerns.
        ("reported", pa.string()),  # The rules and custom detectors that had anything to say.
        ("unable", pa.string()),  # What the detectors could not check.
        ("versions", pa.string()),  # Of the rules and custom detectors that it is current for.
        ("names", pa.string()),  # The tools and operations that a rule may be on.
        ("entry", pa.string()),  # Its Entry, for the rulings.
    ]
)
DIAGNOSES = pa.schema(
    [
        ("trajectory_id", pa.string()),
        ("diagnosis", pa.string()),  # As JSON, without what was not checked.
        ("not_checked", pa.string()),  # Apart, since muting a mode changes it in every row.
        ("muted", pa.string()),  # Those of its modes that were muted.
        ("ruling", pa.string()),  # The Ruling as JSON; null for none.
        ("evidence", pa.string()),  # A hash of what other attempts contributed.
    ]
)
decode_observation = msgspec.json.Decoder(Observation).decode
_decode = msgspec.json.decode


class DecisionJob(Record, frozen=True):
    """One shard to bring up to date."""

    before: Shard
    after: Shard
    folders: dict[str, Path]
    """The folder that holds its `records`, and the one with its `diagnoses`."""
    target: Path
    context: Context
    rulings: pa.Array
    """Each row's, as JSON."""


def decision_version(context: Context) -> str:
    """Changes with the settings that leave the built-in detectors' candidates as they are."""
    return key_of(context.settings.muted, versions_of(context))[:HALF]


def versions_of(context: Context) -> str:
    """The version of each rule and custom detector, as JSON."""
    versions = {name: version for name, (version, _) in context.declared.items()}
    # A file that could not be loaded shows in every diagnosis.
    return to_json(versions | context.plugins.failures).decode()


def observation_row(observed: Observation) -> dict[str, Any]:
    """The cells of `OBSERVATIONS` that observing again may change."""
    reports = observed.reports
    modes = {m for one in reports.values() for f in one.candidates for m in (f.mode, *f.also)}
    ruled = {name for name, one in reports.items() if one.rule}
    said = {name for name, one in reports.items() if one.candidates or one.not_checked}
    return {
        "body": to_json(observed),
        "modes": to_json(sorted(modes | ({"rule_violation"} if ruled else set()))).decode(),
        "reported": to_json(sorted((ruled | said) - {BUILT_IN})),
        "unable": to_json(unable(observed)),
    }


def diagnosis_row(found: Diagnosis, modes: str, context: Context) -> dict[str, Any]:
    """The cells of `DIAGNOSES` that deciding gives."""
    return {
        "diagnosis": to_json(msgspec.structs.replace(found, not_checked={})),
        "not_checked": to_json(found.not_checked),
        "muted": _muted(modes, context),
    }


def rulings_of(draft: Transaction, context: Context) -> list[pa.Array]:
    """For each shard, each row's ruling as JSON, or null."""
    parts = [draft.read(shard, "observations", ["entry"]) for shard in draft.shards]
    column = pa.concat_tables(parts)[0].combine_chunks().dictionary_encode()
    entries = msgspec.json.Decoder(Entry).decode_lines("\n".join(column.dictionary.to_pylist()))
    counts = dict(zip(entries, np.bincount(column.indices).tolist(), strict=True))
    rulings = rule_on(counts, context.settings.muted)
    encoded = pa.array([one and to_json(one) for one in map(rulings.get, entries)], pa.string())
    rows = encoded.take(column.indices)
    edges = pairwise(accumulate(map(len, parts), initial=0))
    return [pa.concat_arrays([rows[start:end]]) for start, end in edges]


def decide_shard(job: DecisionJob) -> tuple[list[str], list[str]]:
    """Write a shard's derived files anew. Gives the trajectories that were decided again."""
    context, folder = job.context, job.folders["diagnoses"]
    tables = {
        name: read_table(folder, job.before, name)
        for name in ("observations", "diagnoses", "trajectories")
    }
    again, pending = _observed_again(job, tables["observations"])
    if pending:
        return [], pending
    changed = {name: tables[name] for name in ("diagnoses", "trajectories")}
    observations = tables["observations"]
    if again or pc.any(pc.not_equal(observations["versions"], versions_of(context))).as_py():
        observations = _with_cells(observations, {r: observation_row(o) for r, o in again.items()})
        versions = pa.repeat(versions_of(context), len(observations))
        changed["observations"] = observations = _with_column(observations, "versions", versions)
    due = _due(job, observations, tables["diagnoses"], again)
    stored, cells = [], {}
    keys = tables["trajectories"].select(["trajectory_id", "run_id", "position", "outcome"])
    rows = observations.select(["body", "modes"]).append_column("ruling", job.rulings)
    taken = pa.array(due, pa.int64())
    for row, key, one in zip(
        due, rows_of(keys.take(taken)), rows_of(rows.take(taken)), strict=True
    ):
        observed = again.get(row) or decode_observation(one["body"])
        found = decide(observed, context, _ruling(one["ruling"]))
        cells[row] = diagnosis_row(found, one["modes"], context)
        ids, log = finding_ids(key["trajectory_id"], found.findings), _outcome(key["outcome"])
        place = key["run_id"], key["position"]
        stored.append(Stored(key["trajectory_id"], "", log, found, ids, *place))
    changed["diagnoses"] = _with_column(
        _with_cells(changed["diagnoses"], cells), "ruling", job.rulings
    )
    if stored:
        verdicts, findings = decided_tables(stored)
        for name in DECIDED:
            column = _with_rows(changed["trajectories"][name], due, verdicts[name].combine_chunks())
            changed["trajectories"] = _with_column(changed["trajectories"], name, column)
        old = read_table(folder, job.before, "findings")
        changed["findings"] = spliced(old, findings, keys[0], verdicts[0])
    unchecked = _each(observations["unable"], lambda r: to_json(not_checked(_decode(r), context)))
    for name in ("diagnoses", "trajectories"):
        changed[name] = _with_column(changed[name], "not_checked", unchecked.cast(pa.string()))
    for name in job.after.tables:
        if name in changed:
            write_table(job.target, job.after, name, changed[name])
        else:
            shutil.copyfile(folder / job.before.file(name), job.target / job.after.file(name))
    return [one.id for one in stored], []


def _observed_again(job: DecisionJob, table: pa.Table) -> tuple[dict[int, Observation], list[str]]:
    """The rows that a changed rule or custom detector concerns, and the vectors they lack."""
    context, now = job.context, _decode(versions_of(job.context))

    @cache
    def concerns(versions: str, reported: str, names: str) -> bool:
        before = _decode(versions)
        for name in (name for name in before | now if before.get(name) != now.get(name)):
            check = context.declared[name][1] if name in context.declared else None
            if name in _decode(reported) or not name.startswith("rule "):
                return True
            if isinstance(check, Rule) and (
                check.at or any(is_named(one, check.on) for one in _decode(names))
            ):
                return True
        return False

    small = (table[name].to_pylist() for name in ("versions", "reported", "names"))
    rows = [row for row, hit in enumerate(map(concerns, *small)) if hit]
    if not rows:
        return {}, []
    source = job.folders["records"]
    records = read_table(source, job.before, "records", ["body", "catalogue", "trial"]).take(rows)
    catalogues = Catalogues(read_table(source, job.before, "catalogues"))
    earlier = map(decode_observation, table["body"].take(rows).to_pylist())
    found = {
        row: observe_again(observed, trajectory_of(record, catalogues), context)
        for row, observed, record in zip(rows, earlier, rows_of(records), strict=True)
    }
    return found, sorted({text for one in found.values() for text in one.pending})


def _due(
    job: DecisionJob, observations: pa.Table, diagnoses: pa.Table, again: Mapping[int, Observation]
) -> list[int]:
    muted = _each(observations["modes"], lambda modes: _muted(modes, job.context))
    rulings = (pc.fill_null(column, "") for column in (job.rulings, diagnoses["ruling"]))
    differs = pc.or_(pc.not_equal(muted, diagnoses["muted"]), pc.not_equal(*rulings))
    return sorted({*pc.indices_nonzero(differs).to_pylist(), *again})


def _muted(modes: str, context: Context) -> str:
    muted = context.settings.muted
    return " ".join(mode for mode in _decode(modes) if mode in muted) if muted else ""


def _ruling(text: str | None) -> Ruling:
    return _decode(text, type=Ruling) if text else NO_RULING


@cache
def _outcome(outcome: bool | None) -> Trajectory:
    """All that the decided columns read of a log."""
    return Trajectory((), outcome=outcome)


def _each(column: pa.ChunkedArray, value: Callable[[str], Any]) -> pa.ChunkedArray:
    """A function of each cell of a column that has few distinct ones."""
    distinct = pc.unique(column)
    return pa.array(map(value, distinct.to_pylist())).take(pc.index_in(column, distinct))


def _with_column(table: pa.Table, name: str, column: Any) -> pa.Table:
    return table.set_column(table.schema.get_field_index(name), name, column)


def _with_rows(column: pa.ChunkedArray, rows: Sequence[int], cells: pa.Array) -> pa.ChunkedArray:
    places = np.arange(len(column))
    places[rows] = len(column) + np.arange(len(rows))
    return pa.chunked_array([*column.chunks, cells]).take(places)


def _with_cells(table: pa.Table, rows: Mapping[int, Mapping[str, Any]]) -> pa.Table:
    for name in next(iter(rows.values()), ()):
        cells = pa.array([row[name] for row in rows.values()], pa.string())
        table = _with_column(table, name, _with_rows(table[name], list(rows), cells))
    return table
