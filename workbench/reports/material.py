"""The analyses that answers are written from, for reports, pages and the terminal alike."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from classifiers.taxonomy import Mode
from workbench import palette
from workbench.analysis.changes import Patches, patches
from workbench.analysis.comparison.overlap import overlaps
from workbench.analysis.outcomes import Unrated, picks_by_result, unrated
from workbench.analysis.overview import Overview, overview
from workbench.analysis.scorecard import Scorecard, scorecard
from workbench.analysis.tools.report import ToolReport, tool_report
from workbench.errors import WorkbenchError
from workbench.reports.items import Items
from workbench.reports.options import ReportOptions
from workbench.reports.text import PageLink, Text, span
from workbench.store.labels import run_labels
from workbench.store.selection import Selection
from workbench.terms import GRADERS

if TYPE_CHECKING:
    from workbench.analysis.clusters.priorities import FixFirst
    from workbench.analysis.comparison.runs import Comparison
    from workbench.analysis.timeline import Trend


def runs_of(selection: Selection) -> list[str]:
    """The runs that have a selected trajectory, in the order in which they were asked for."""
    rows = selection.rows("SELECT run FROM trajectories GROUP BY run ORDER BY min(position)")
    return _as_asked(selection, [run for (run,) in rows])


def usual_base(selection: Selection, runs: list[str]) -> str:
    """The first of two whole runs that share a task; else empty, for no comparison."""
    if len(runs) != 2 or picks_by_result(selection.filter):
        return ""
    return runs[0] if overlaps(selection, runs[0], runs[1:])[runs[1]].shared else ""


def _as_asked(selection: Selection, present: list[str]) -> list[str]:
    return [run for run in selection.filter.runs if run in present] or present


class Material:
    """A selection's figures, each worked out when a section first needs it."""

    def __init__(
        self,
        selection: Selection,
        options: ReportOptions | None = None,
        remember: Callable[..., Any] = lambda compute, *arguments: compute(*arguments),
    ) -> None:
        """`remember` calls a function of the selection, and may keep its result."""
        self.selection = selection
        self.options = options or ReportOptions()
        self.remember = remember
        self.labels = run_labels(selection.snapshot.runs)
        self._modes = selection.workspace.context.modes

    @cached_property
    def items(self) -> Items:
        """The trajectories, masked unless the options say otherwise."""
        return Items(self.selection, self.options.keep_secrets)

    @cached_property
    def overview(self) -> Overview:
        """How each run did."""
        return self.remember(overview, self.selection)

    @cached_property
    def unrated(self) -> dict[str, Unrated]:
        """What the runs' success rates leave out."""
        return self.remember(unrated, self.selection)

    @cached_property
    def scorecard(self) -> Scorecard:
        """How the verdicts stand against the outcomes."""
        return self.remember(scorecard, self.selection)

    @cached_property
    def patches(self) -> Patches:
        """What became of the patches."""
        return self.remember(patches, self.selection)

    @cached_property
    def runs(self) -> list[str]:
        """The selected runs, in the order in which they were asked for."""
        return _as_asked(self.selection, [one.run for one in self.overview.runs])

    @cached_property
    def ranking(self) -> "FixFirst":
        """The problems. Clustering is slow to import, and a summary does without it."""
        from workbench.analysis.clusters.priorities import fix_first

        return fix_first(self.selection)

    @cached_property
    def trends(self) -> dict[str, "Trend"]:
        """The problems that are new or rising, by their ids."""
        from workbench.analysis.timeline import trends

        return self.remember(trends, self.selection)

    @cached_property
    def tools(self) -> ToolReport:
        """Each tool's record, and the edits that the logs support."""
        return self.remember(tool_report, self.selection)

    @cached_property
    def comparisons(self) -> list["Comparison"]:
        """Each other run against the base, if there is one."""
        from workbench.analysis.comparison.runs import compare_runs

        base = self.options.base
        if base is None:
            base = usual_base(self.selection, self.runs)
        if not base:
            return []
        runs = self.selection.filter.runs or self.runs
        if base not in runs:
            raise WorkbenchError(f"The base run {base!r} has no trajectory in this selection.")
        return compare_runs(self.selection, base, [run for run in runs if run != base])

    def label(self, run: str) -> str:
        """What the report calls a run: its name, or a short label where that is long."""
        return self.labels.get(run, run)

    def mode(self, mode: str) -> Mode:
        """A mode's record, even if the detector that raised it has since been removed."""
        return self._modes.get(mode) or Mode(mode, mode.replace("_", " ").capitalize(), "")

    def badge(self, mode: str, link: PageLink | None = None) -> Text:
        """A mode's name, in its colour and with its meaning."""
        found = self.mode(mode)
        return span(found.label, link, color=palette.mode_color(mode), meaning=found.definition)

    def cause(self, mode: str | None, grader: str | None) -> Text:
        """A root cause's mode, or else a grader's kind, as a link to its failures."""
        link = PageLink(where=self.overview.conditions(mode, grader))
        if mode:
            return self.badge(mode, link)
        label, meaning = GRADERS[grader or "none"]
        return span(label, link, color=palette.cluster_color(None, grader), meaning=meaning)
