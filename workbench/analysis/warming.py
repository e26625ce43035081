"""Working out, at the end of an import, what the first pages would otherwise wait for."""

from workbench.pipeline.progress import Progress
from workbench.store.workspace import Workspace

# A smaller workspace is summed up about as fast as the page is drawn.
_WORTH_IT_FROM = 30_000
# After a smaller change this would take longer than the import, and another change may follow.
_LARGE_SHARE = 0.01


def warm(workspace: Workspace, changed: int, progress: Progress) -> None:
    """Fill the workspace's cache with the passes that read every failure, after a large change."""
    size = sum(run.trajectories for run in workspace.runs())
    if size < _WORTH_IT_FROM or changed < _LARGE_SHARE * size:
        return
    # These load pandas and SciPy, which a small import can do without.
    from workbench.analysis.causes.contrasts import contrasts
    from workbench.analysis.clusters.priorities import fix_first, member_sets
    from workbench.analysis.comparison.overlap import peers_by_run
    from workbench.analysis.metrics.definitions import available_metrics, family_of
    from workbench.analysis.metrics.estimates import estimate
    from workbench.analysis.metrics.reliability import reliability
    from workbench.analysis.overview import overview
    from workbench.analysis.scorecard import scorecard
    from workbench.analysis.tools.report import tool_report

    progress("Summing up", 0, 0)
    everything = workspace.snapshot().select()
    for analysis in (overview, scorecard, tool_report, contrasts, peers_by_run, reliability):
        analysis(everything)
    available_metrics(everything)
    estimate(everything, family_of("success"))
    member_sets(everything, fix_first(everything))
    # One run is the commonest filter, and any further filter takes its edits from these.
    for run in workspace.runs():
        if run.trajectories >= _WORTH_IT_FROM:
            tool_report(everything.narrow(runs=(run.name,)))
