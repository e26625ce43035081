"""Recomputing stored findings after the detectors, the settings or the evidence have changed."""

from collections import defaultdict
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from classifiers.engine.context import Context
from workbench.pipeline.deciding import (
    HALF,
    DecisionJob,
    decide_shard,
    decision_version,
    rulings_of,
)
from workbench.pipeline.diagnosing import DERIVED, ShardJob, diagnose_shard, observation_version
from workbench.pipeline.pooling import Pooled, pool_attempts
from workbench.pipeline.progress import Progress, silent
from workbench.pipeline.workers import Workers, until_embedded, workers_for
from workbench.review.readings import adopt_opinions
from workbench.review.right_ways import right_ways
from workbench.store.ids import key_of
from workbench.store.manifest import Shard, read_manifest
from workbench.store.transaction import Transaction, transaction
from workbench.store.workspace import Workspace

WAITING = "Waiting for another change to the workspace"

_PARALLEL_FROM = 5_000
# Deciding is so much quicker than observing that starting processes takes longer to repay.
_DECIDED_IN_PARALLEL_FROM = 15_000


def refresh(workspace: Workspace, progress: Progress | None = None) -> int:
    """Bring the findings up to date, and return how many trajectories that took."""
    report, context = progress or silent, workspace.context
    current = [one + decision_version(context) for one in _fingerprints(context)]
    manifest = read_manifest(workspace.path)
    settled = manifest.pooled and manifest.right_ways == right_ways(workspace.path)
    done = 0
    if manifest.shards and not (settled and all(s.analysis in current for s in manifest.shards)):
        with transaction(workspace.path, lambda: report(WAITING, 0, 0)) as draft:
            done = diagnose_draft(draft, context, report)
    adopt_opinions(workspace)
    return done


def diagnose_draft(
    draft: Transaction, context: Context, progress: Progress, workers: Workers | None = None
) -> int:
    """Diagnose what needs it, and return how many trajectories that was.

    Each new or outdated shard is observed, and elsewhere the attempts whose evidence has changed.
    Then whatever the settings or the outcomes now bear on otherwise is decided again.
    """
    current, decided = _fingerprints(context), decision_version(context)
    good: tuple[str, ...] = current
    lacked = any(shard.analysis.startswith(current.fallback) for shard in draft.shards)
    if lacked and _has_model(context):
        good = (current.proper,)
    stale = {i for i, shard in enumerate(draft.shards) if not shard.analysis.startswith(good)}
    fresh = {"analysis": current.proper + decided, "tables": DERIVED, "evidence": "", "survey": ""}
    for index in stale:
        draft.shards[index] = replace(draft.shards[index], **fresh)
    size = sum(draft.shards[index].size for index in stale)
    outdated = [shard.size for shard in draft.shards if not shard.analysis.endswith(decided)]
    parallel = (len(stale) > 1 and size >= _PARALLEL_FROM) or (
        len(outdated) > 1 and sum(outdated) >= _DECIDED_IN_PARALLEL_FROM
    )
    touched, done = _touched(draft, stale), set[str]()
    with workers_for(parallel=not workers and parallel) as own:
        workers = workers or own
        jobs = _jobs(
            draft, stale, pool_attempts(draft, touched, context, workers, progress), context
        )
        indices, changed = list(jobs), {}
        progress("Diagnosing", 0, size)
        results = until_embedded(diagnose_shard, [*jobs.values()], context, workers, progress)
        for index, (shard, observed) in results:
            done.update(observed)
            progress("Diagnosing", min(len(done), size), size)
            if observed:
                changed[indices[index]] = shard
        for index, shard in changed.items():
            label = current.fallback + shard.analysis[HALF:]
            draft.shards[index] = _relabel(draft, shard, label) if context.warning else shard
        done |= _decide(draft, context, workers, progress)
    draft.touched.clear()
    draft.pooled = True
    return len(done)


def _decide(draft: Transaction, context: Context, workers: Workers, progress: Progress) -> set[str]:
    """Apply the settings and the rulings to the shards that lack them, and say to which rows."""
    version, jobs = decision_version(context), []
    for index, rulings in enumerate(rulings_of(draft, context) if draft.shards else ()):
        shard = draft.shards[index]
        # A shard that was ever ruled on has a version of its own.
        applied = draft.read(shard, "diagnoses", ["ruling"])[0] if shard.evidence else None
        same = (
            applied.combine_chunks().equals(rulings) if applied else not pc.count(rulings).as_py()
        )
        if not (same and shard.analysis.endswith(version)):
            analysis = shard.analysis[:HALF] + version
            evidence = key_of(shard.file("diagnoses"), rulings.to_pylist())
            draft.shards[index] = after = replace(shard, analysis=analysis, evidence=evidence)
            folders = {table: draft.place_of(shard, table) for table in ("records", "diagnoses")}
            jobs.append(DecisionJob(shard, after, folders, draft.staging, context, rulings))
    results = until_embedded(decide_shard, jobs, context, workers, progress)
    return {key for _, decided in results for key in decided}


def _touched(draft: Transaction, stale: set[int]) -> set[str] | None:
    """The tasks whose attempts have changed; None for all. It brings the marks up to date."""
    moved = {move.old: move.new for move in draft.moves}
    before = set(draft.right_ways)
    draft.right_ways = tuple(sorted(moved.get(key, key) for key in right_ways(draft.folder)))
    if not draft.pooled or len(stale) == len(draft.shards):
        return None
    marks = pa.array(list(before ^ set(draft.right_ways)), pa.string())
    tasks = set(draft.touched)
    for index, shard in enumerate(draft.shards):
        if index in stale or len(marks):
            keys = draft.read(shard, "records", ["trajectory_id", "task_id"])
            keys = keys if index in stale else keys.filter(pc.is_in(keys[0], marks))
            tasks.update(pc.unique(keys[1]).to_pylist())
    return tasks


def _jobs(
    draft: Transaction, stale: set[int], pooled: Pooled, context: Context
) -> dict[int, ShardJob]:
    weights = {run.id: run.weight for run in draft.runs.values()}
    by_task = defaultdict(list)
    for place in pooled.pools:
        by_task[place[1]].append(place)
    jobs = {}
    for index, shard in enumerate(draft.shards):
        tasks = pooled.tasks.get(index, []) if shard.unreferenced else []
        places = (place for task in tasks for place in by_task.get(task, ()))
        pools = {place: pooled.pools[place] for place in places if place[2] in shard.rows}
        if index in stale or pools or (tasks and shard.evidence):
            tables = ("records", "attempts", "diagnoses")
            folders = {table: draft.place_of(shard, table) for table in tables}
            some = None if index in stale else tasks
            jobs[index] = ShardJob(shard, folders, draft.staging, context, pools, weights, some)
    return jobs


class _Fingerprints(NamedTuple):
    """How a current shard's `analysis` begins. The version of its decisions follows."""

    proper: str
    fallback: str
    """For findings made while the embedding model could not be had. An import makes them again."""


def _fingerprints(context: Context) -> _Fingerprints:
    proper = observation_version(context)
    return _Fingerprints(proper[:HALF], key_of(proper, "fallback")[:HALF])


def _has_model(context: Context) -> bool:
    context.prepare(["Is the model at hand?"])
    return context.embedder.warning is None


def _relabel(draft: Transaction, shard: Shard, analysis: str) -> Shard:
    relabelled = replace(shard, analysis=analysis)
    for table in shard.tables if relabelled != shard else ():
        (draft.staging / shard.file(table)).replace(draft.staging / relabelled.file(table))
    return relabelled
