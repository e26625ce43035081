"""The last stage of an import, and all of a re-analysis: observing shards in parallel."""

from collections.abc import Mapping
from functools import cache
from inspect import getfile
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from classifiers.attempts.evidence import AttemptEvidence, evidence_for
from classifiers.attempts.pools import Pool
from classifiers.engine.context import Context
from classifiers.engine.deciding import decide
from classifiers.engine.observation import BUILT_IN, Observation
from classifiers.engine.observing import observe
from classifiers.engine.rulings import entry_of
from classifiers.facts.calls import Facts
from classifiers.findings import Diagnosis
from classifiers.records import Record, Reference, Trajectory
from workbench.importers import health
from workbench.measures import measuring as measures
from workbench.pipeline import deciding
from workbench.pipeline.existing import tuples_of
from workbench.pipeline.pooling import Place
from workbench.pipeline.surveying import decode_attempt
from workbench.store import schema, subjects, tables
from workbench.store.durable import replacing
from workbench.store.ids import digest, key_of
from workbench.store.manifest import Shard
from workbench.store.shards import (
    Catalogues,
    read_table,
    rows_of,
    stored_of,
    trajectory_of,
    write_table,
)

DERIVED = (*schema.TABLES, "observations", "diagnoses", "texts")
"""The files that a diagnosis adds to a shard."""

_decode_pool = msgspec.json.Decoder(Pool).decode
_decode_facts = msgspec.json.Decoder(Facts).decode
_NO_SETTINGS = Context()


class ShardJob(Record, frozen=True):
    """One shard to diagnose."""

    shard: Shard
    """The shard, under the analysis that it is to have."""
    folders: dict[str, Path]
    """The folder that holds its `records`, its `attempts` and, if it has any, its `diagnoses`."""
    target: Path
    """The folder for its new files."""
    context: Context
    """What the detectors work with."""
    pools: dict[Place, bytes]
    """What the attempts at its tasks did."""
    weights: dict[str, float]
    """Each run's weight in a consensus."""
    tasks: list[str] | None
    """The tasks whose evidence may have changed; None if all its rows are to be diagnosed."""


class Diagnosed(NamedTuple):
    """A shard as it now is, and those of its trajectories that were observed."""

    shard: Shard
    ids: list[str]


def observation_version(context: Context) -> str:
    """Changes with the built-in detectors and their settings, the measures or the tables."""
    return key_of(context.version, measures.VERSION, _code_fingerprint())


@cache
def _code_fingerprint() -> str:
    modules = (schema, subjects, tables, measures, health, deciding)
    return digest(b"".join(Path(getfile(module)).read_bytes() for module in modules))


def diagnose_shard(job: ShardJob) -> tuple[Diagnosed, list[str]]:
    """Write a shard's derived files, or give the texts whose vectors it still needs.

    Its rows are decided as if the outcomes said nothing, since that takes all the shards to tell.
    """
    ids = read_table(job.folders["records"], job.shard, "records", ["trajectory_id", "task_id"])
    evidence, facts = _from_survey(job)
    keys, due = _due(job, ids, evidence)
    if not due:
        return Diagnosed(job.shard, []), []
    before = None if job.tasks is None else job.shard.file("diagnoses")
    shard = msgspec.structs.replace(
        job.shard, evidence=key_of(keys, before) if any(keys) or before else ""
    )
    records = read_table(job.folders["records"], shard, "records")
    records = records if len(due) == len(records) else records.take(due)
    catalogues = Catalogues(read_table(job.folders["records"], shard, "catalogues"))
    # What an earlier pass left, some of it waiting for vectors.
    scratch = job.target / f"{shard.file('diagnoses')}.waiting"
    earlier = scratch.read_bytes().split(b"\n") if scratch.exists() else None
    derived, diagnoses = tables.DerivedTables(), []
    observations: list[dict[str, Any]] = []
    versions, pending = deciding.versions_of(job.context), set[str]()
    for index, row in enumerate(rows_of(records)):
        key, log = row["trajectory_id"], trajectory_of(row, catalogues)
        observed = deciding.decode_observation(earlier[index]) if earlier else None
        if observed is None or observed.pending:
            known = _decode_facts(facts[key]) if key in facts else None
            observed = _observed(log, job.context, evidence.get(key), known, row["learned"])
        pending.update(observed.pending)
        if pending:
            observations.append({"body": schema.to_json(observed)})
            continue
        found = decide(observed, job.context)
        try:
            figures = _measures(log, observed, found, job.context)
        except Exception as error:  # Like a detector's crash, it is shown and stops nothing else.
            observed, figures = _with_crash(observed, f"{type(error).__name__}: {error}"), {}
            found = decide(observed, job.context)
        derived.add(stored_of(row, "", log, found), figures)
        cells = deciding.observation_row(observed)
        entry = schema.to_json(entry_of(observed, log, row["run_id"]))
        fixed = {"trajectory_id": key, "names": schema.to_json(observed.names), "entry": entry}
        observations.append(cells | fixed | {"versions": versions})
        decided = deciding.diagnosis_row(found, cells["modes"], job.context)
        diagnoses.append(decided | {"trajectory_id": key, "evidence": keys[due[index]]})
    if pending:
        with replacing(scratch, durable=False) as part:
            part.write_bytes(b"\n".join(row["body"] for row in observations))
        return Diagnosed(shard, []), sorted(pending)
    written = derived.finish() | {
        "observations": pa.Table.from_pylist(observations, deciding.OBSERVATIONS),
        "diagnoses": pa.Table.from_pylist(diagnoses, deciding.DIAGNOSES),
    }
    for name, table in written.items():
        if len(due) < len(ids):
            old = read_table(job.folders["diagnoses"], job.shard, name)
            table = tables.spliced(old, table, ids[0], records[0])
        write_table(job.target, shard, name, table)
    return Diagnosed(shard, records[0].to_pylist()), []


def _from_survey(job: ShardJob) -> tuple[dict[str, AttemptEvidence], dict[str, str]]:
    """By id: what the other attempts say about each of the shard's, and its facts as JSON."""
    if not job.shard.survey:
        return {}, {}
    rows = read_table(job.folders["attempts"], job.shard, "attempts")
    rows = (
        rows if job.tasks is None else rows.filter(pc.is_in(rows["task_id"], pa.array(job.tasks)))
    )
    rows = rows.filter(pc.is_valid(rows["body"]))
    facts = dict(tuples_of(rows.select(["trajectory_id", "text"])))
    rows = rows.filter(rows["held"]).sort_by([("suite", "ascending"), ("task_id", "ascending")])
    found, last, pool = {}, None, None
    for suite, task_id, run, body in tuples_of(rows.select(["suite", "task_id", "run_id", "body"])):
        if encoded := job.pools.get((suite, task_id, run)):
            if pool is None or encoded != last:
                last, pool = encoded, _decode_pool(encoded)
            one = decode_attempt(body)
            if evidence := evidence_for(one.work, one.content, pool, job.weights[run]):
                found[one.id] = evidence
    return found, facts


def _due(
    job: ShardJob, ids: pa.Table, evidence: Mapping[str, AttemptEvidence]
) -> tuple[list[str], list[int]]:
    """A hash of each row's evidence, and the rows that are to be diagnosed."""
    hashes = {key: key_of(found) for key, found in evidence.items()}
    if job.tasks is None:
        return [hashes.get(key, "") for key in ids[0].to_pylist()], list(range(len(ids)))
    stored = read_table(job.folders["diagnoses"], job.shard, "diagnoses", ["evidence"])
    keys, due = stored[0].to_pylist(), []
    for row in pc.indices_nonzero(pc.is_in(ids[1], pa.array(job.tasks))).to_pylist():
        if (now := hashes.get(ids[0][row].as_py(), "")) != keys[row]:
            keys[row] = now
            due.append(row)
    return keys, due


def _observed(
    log: Trajectory,
    context: Context,
    evidence: AttemptEvidence | None,
    facts: Facts | None,
    learned: str | None,
) -> Observation:
    """Evidence that an earlier release fixed for a trajectory gives way only to a reviewer's."""
    if not learned or (evidence and evidence.basis == "reference"):
        return observe(log, context, evidence, facts)
    observed = observe(log, context, _learned(learned), facts)
    support = observed.support and msgspec.structs.replace(observed.support, learned=True)
    return msgspec.structs.replace(observed, support=support)


def _learned(text: str) -> AttemptEvidence:
    try:
        return msgspec.json.decode(text, type=AttemptEvidence)
    except msgspec.ValidationError:  # Format 1 kept the writes that all the passes agreed on.
        reference = msgspec.json.decode(text, type=Reference)
    count, calls = len(reference.learned_from), reference.calls
    shared = (reference.learned_from, calls, (count,) * len(calls), ("",) * len(calls))
    return AttemptEvidence("passing_attempts", count, count, *shared, compared=True)


def _measures(
    log: Trajectory, observed: Observation, found: Diagnosis, context: Context
) -> dict[str, float]:
    """The benchmarks' measures go by a task's own reference, whatever is muted or declared."""
    if context.settings.muted or context.declared:
        ours = msgspec.structs.replace(observed, reports={BUILT_IN: observed.reports[BUILT_IN]})
        found = decide(ours, _NO_SETTINGS)
    own = msgspec.structs.replace(found, alignment=None) if found.support else found
    return measures.measure(log, own)


def _with_crash(observed: Observation, error: str) -> Observation:
    ours = observed.reports[BUILT_IN]
    ours = msgspec.structs.replace(ours, crashed=ours.crashed | {"measures": error})
    return msgspec.structs.replace(observed, reports=observed.reports | {BUILT_IN: ours})
