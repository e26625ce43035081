"""Fixing, on request, what the passing attempts of some runs say about the others."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import msgspec
import pyarrow as pa

from classifiers.attempts.evidence import evidence_for
from classifiers.attempts.pools import pool_of
from classifiers.engine.context import Context
from classifiers.records import Record
from workbench.pipeline.pooling import by_task, shared_tasks, survey_tasks
from workbench.pipeline.progress import Progress, silent
from workbench.pipeline.refreshing import WAITING, diagnose_draft, refresh
from workbench.pipeline.workers import InProcess
from workbench.store.filters import Filter
from workbench.store.shards import write_records
from workbench.store.transaction import Transaction, transaction
from workbench.store.workspace import Workspace


class Learned(Record, frozen=True):
    """What came of learning."""

    candidates: int
    """Trajectories whose logs give no reference."""
    trajectories: int
    """Those that now have a learned one."""
    tasks: int
    """The tasks of those."""


def learn_references(
    workspace: Workspace, runs: Sequence[str] = (), progress: Progress | None = None
) -> Learned:
    """Learn from the passing trials of these runs, or of all, and diagnose the runs again."""
    report = progress or silent
    refresh(workspace, report)
    with transaction(workspace.path, lambda: report(WAITING, 0, 0)) as draft:
        selection = workspace.snapshot().select(Filter(runs=tuple(runs), raw=True)).checked()
        [(candidates,)] = selection.rows(
            "SELECT count(*) FROM trajectories WHERE reference_calls IS NULL OR reference_learned"
        )
        chosen = {draft.base.run(name).id for name in runs} or set(draft.runs)
        learned, tasks = _learn(draft, chosen, workspace.context, report)
        _rewrite(
            draft,
            lambda row: (
                learned.get(row["trajectory_id"]) if row["run_id"] in chosen else row["learned"]
            ),
        )
        diagnose_draft(draft, workspace.context, report)
    return Learned(candidates, len(learned), tasks)


def forget_references(
    workspace: Workspace, runs: Sequence[str] = (), progress: Progress | None = None
) -> None:
    """Remove the learned references of these runs, or of all."""
    report = progress or silent
    with transaction(workspace.path, lambda: report(WAITING, 0, 0)) as draft:
        chosen = {draft.base.run(name).id for name in runs} or set(draft.runs)
        _rewrite(draft, lambda row: None if row["run_id"] in chosen else row["learned"])
        diagnose_draft(draft, workspace.context, report)


def _learn(
    draft: Transaction, runs: Collection[str], context: Context, progress: Progress
) -> tuple[dict[str, str], int]:
    """The evidence, as JSON, for each trajectory that has any, and the number of their tasks."""
    _, wanted = shared_tasks(draft, None, (), context.settings.attempts.pool_by_request)
    table = survey_tasks(draft, wanted, None, context, InProcess(), progress)
    learned, tasks = dict[str, str](), 0
    for _, everyone in by_task(table):
        entrants = [one for one in everyone if one.run in runs]
        pool, before = pool_of(entrants, {}), len(learned)
        for attempt in (one for one in entrants if one.held):
            evidence = evidence_for(attempt.work, attempt.content, pool)
            if evidence and evidence.basis == "passing_attempts":
                learned[attempt.id] = msgspec.json.encode(evidence).decode()
        tasks += len(learned) > before
    return learned, tasks


def _rewrite(draft: Transaction, learned_of: Callable[[Mapping[str, Any]], str | None]) -> None:
    """Copy each shard in which some row's learned reference changes."""
    for index, shard in enumerate(draft.shards):
        keys = draft.read(shard, "records", ["trajectory_id", "run_id", "learned"])
        learned = [learned_of(row) for row in keys.to_pylist()]
        if learned != keys["learned"].to_pylist():
            records = draft.read(shard, "records").drop_columns("learned")
            records = records.append_column("learned", pa.array(learned, pa.string()))
            catalogues = draft.read(shard, "catalogues")
            draft.shards[index] = write_records(draft.staging, records, catalogues)
