"""Recomputing stored findings after the detectors or the settings have changed."""

from msgspec.structs import replace

from classifiers.context import Context
from workbench.pipeline.diagnosing import ShardJob, analysis_fingerprint, diagnose_shards
from workbench.pipeline.progress import Progress, silent
from workbench.pipeline.workers import workers_for
from workbench.store.manifest import read_manifest
from workbench.store.transaction import Transaction, transaction
from workbench.store.workspace import Workspace

WAITING = "Waiting for another change to the workspace"

_PARALLEL_FROM = 5_000


def refresh(workspace: Workspace, progress: Progress | None = None) -> int:
    """Bring the findings up to date, and return how many trajectories that took."""
    report, context = progress or silent, workspace.context
    current = analysis_fingerprint(context)
    if all(shard.analysis == current for shard in read_manifest(workspace.path).shards):
        return 0
    with transaction(workspace.path, lambda: report(WAITING, 0, 0)) as draft:
        return diagnose_draft(draft, context, report)


def diagnose_draft(draft: Transaction, context: Context, progress: Progress) -> int:
    """Diagnose the draft's shards that need it, and return how many trajectories they hold."""
    jobs = stale_jobs(draft, context)
    total = sum(job.shard.size for job in jobs)
    with workers_for(parallel=len(jobs) > 1 and total >= _PARALLEL_FROM) as workers:
        diagnose_shards(jobs, workers, progress)
    return total


def stale_jobs(draft: Transaction, context: Context) -> list[ShardJob]:
    """Move the draft's shards to the present analysis, and list the work that this needs."""
    current = analysis_fingerprint(context)
    committed = {shard.name for shard in draft.base.shards}
    jobs = []
    for index, shard in enumerate(draft.shards):
        if shard.analysis != current:
            draft.shards[index] = replace(shard, analysis=current)
            source = draft.files if shard.name in committed else draft.staging
            jobs.append(ShardJob(draft.shards[index], source, draft.staging, context))
    return jobs
