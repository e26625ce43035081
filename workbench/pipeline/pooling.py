"""Pooling the attempts at each task that a change has touched, across all runs."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from classifiers.attempts.pooling import pools_of
from classifiers.attempts.pools import PooledAttempt
from classifiers.attempts.weights import Ballot, run_weights
from classifiers.engine.context import Context
from workbench.pipeline.existing import DERIVED_ID, tuples_of
from workbench.pipeline.progress import Progress
from workbench.pipeline.surveying import ATTEMPTS, decode_attempt, survey
from workbench.pipeline.workers import Workers
from workbench.store.schema import to_json
from workbench.store.transaction import Transaction

Place = tuple[str, str, str]
"""A suite, a task and a run's id."""


class Pooled(NamedTuple):
    """The pools of the touched tasks."""

    pools: dict[Place, bytes]
    """Each `Pool`, encoded, for the runs that have an attempt to hold against it."""
    tasks: dict[int, list[str]]
    """The touched tasks of each shard, by its index."""


def shared_tasks(
    draft: Transaction, touched: pa.Array | None, marked: Collection[str], by_request: bool
) -> tuple[dict[int, pa.Table], dict[int, pa.Array]]:
    """By shard: the keys of its rows at touched tasks, and the ids of those that are not alone."""
    found = {}
    for index, shard in enumerate(draft.shards):
        keys = draft.read(shard, "records", ["trajectory_id", "task_id"])
        keys = keys if touched is None else keys.filter(pc.is_in(keys["task_id"], touched))
        if not by_request:
            keys = keys.filter(pc.invert(pc.match_substring_regex(keys["task_id"], DERIVED_ID)))
        if len(keys):
            found[index] = keys
    needy = [keys for index, keys in found.items() if draft.shards[index].unreferenced]
    if not needy:
        return {}, {}
    everything = pa.concat_tables(found.values())
    counts = pc.value_counts(everything["task_id"])
    several = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    several = several.filter(pc.is_in(several, pc.unique(pa.concat_tables(needy)["task_id"])))
    ids = pa.array(list(marked), pa.string())
    wanted = {
        index: keys.filter(pc.or_(pc.is_in(keys[1], several), pc.is_in(keys[0], ids)))[0]
        for index, keys in found.items()
    }
    return found, {index: some.combine_chunks() for index, some in wanted.items() if len(some)}


def pool_attempts(
    draft: Transaction,
    touched: Collection[str] | None,
    context: Context,
    workers: Workers,
    progress: Progress,
) -> Pooled:
    """Pool the attempts at some tasks, or with None at all, and bring runs' weights up to date."""
    settings, marked = context.settings.attempts, set(draft.right_ways)
    if not any(shard.unreferenced for shard in draft.shards):
        return Pooled({}, {})
    tasks = None if touched is None else pa.array(list(touched), pa.string())
    keys, wanted = shared_tasks(draft, tasks, marked, settings.pool_by_request)
    pools: dict[Place, bytes] = {}
    if settings.use or marked:
        surveyed = survey_tasks(draft, wanted, tasks, context, workers, progress)
        if (wanted or draft.touched or tasks is None) and _reweigh(draft) and tasks is not None:
            return pool_attempts(draft, None, context, workers, progress)
        weights = {run.id: run.weight for run in draft.runs.values()}
        task_of = {key: task for key, *task in tuples_of(surveyed.drop_columns("body"))}
        for attempts, pool in pools_of(by_task(surveyed), weights, context, marked):
            (suite, task), encoded = task_of[attempts[0].id], to_json(pool)
            pools |= {(suite, task, one.run): encoded for one in attempts if one.held}
    return Pooled(pools, {index: pc.unique(rows[1]).to_pylist() for index, rows in keys.items()})


def survey_tasks(
    draft: Transaction,
    wanted: dict[int, pa.Array],
    tasks: pa.Array | None,
    context: Context,
    workers: Workers,
    progress: Progress,
) -> pa.Table:
    """The attempts at those of some tasks where one lacks a reference. No others are surveyed."""

    def surveyed(indices: Collection[int], columns: list[str]) -> pa.Table:
        shards = [draft.shards[index] for index in indices if draft.shards[index].survey]
        parts = (draft.read(shard, "attempts", columns) for shard in shards)
        chosen = [t if tasks is None else t.filter(pc.is_in(t["task_id"], tasks)) for t in parts]
        return pa.concat_tables([ATTEMPTS.empty_table().select(columns), *chosen])

    needy = {index: ids for index, ids in wanted.items() if draft.shards[index].unreferenced}
    survey(draft, needy, context, workers, progress, referenced=False)
    held = surveyed(needy, ["task_id", "held"])
    tasks = pc.unique(held.filter(held["held"])["task_id"])
    beside = {}
    for index, ids in wanted.items() if len(tasks) else ():
        keys = draft.read(draft.shards[index], "records", ["trajectory_id", "task_id"])
        at_tasks = keys.filter(pc.is_in(keys[1], tasks))[0].combine_chunks()
        beside[index] = ids.filter(pc.is_in(ids, at_tasks))
    survey(draft, beside, context, workers, progress, referenced=True)
    table = surveyed(wanted, ["trajectory_id", "suite", "task_id", "body"])
    return table.filter(pc.is_valid(table["body"]))


def by_task(table: pa.Table) -> Iterator[tuple[str, list[PooledAttempt]]]:
    """Surveyed attempts, task by task, each after its suite."""
    order = pc.sort_indices(table, [("suite", "ascending"), ("task_id", "ascending")])
    batches = (table.take(order[at : at + 4096]) for at in range(0, len(order), 4096))
    rows = (row for batch in batches for row in tuples_of(batch))
    for (suite, _), group in groupby(rows, lambda row: row[1:3]):
        yield suite, [decode_attempt(row[3]) for row in group]


def _reweigh(draft: Transaction) -> bool:
    """Set the runs' weights, and say whether any has changed."""
    ballots, needy = defaultdict(list), set()
    columns = ["suite", "task_id", "held", "standing", "run_id", "content", "trial", "way"]
    for shard in draft.shards if len(draft.runs) > 1 else ():
        rows = draft.read(shard, "attempts", columns) if shard.survey else ATTEMPTS.empty_table()
        voting = rows.filter(pc.equal(rows["standing"], "open")).select(columns)
        for suite, task_id, held, _, *ballot in tuples_of(voting):
            ballots[suite, task_id].append(Ballot(*ballot))
            if held:
                needy.add((suite, task_id))
    weights = run_weights(ballots[task] for task in sorted(needy))
    changed = [run for run in draft.runs.values() if run.weight != weights.get(run.id, 1.0)]
    for run in changed:
        draft.runs[run.id] = msgspec.structs.replace(run, weight=weights.get(run.id, 1.0))
    return bool(changed)
