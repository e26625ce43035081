"""One family of metrics: a picture, a table and the definitions."""

from collections.abc import Sequence

from workbench.analysis.metrics.definitions import (
    Family,
    Metric,
    available_metrics,
    family_of,
    mode_metric,
)
from workbench.analysis.metrics.estimates import estimate
from workbench.measures.toolscan import PATTERNS, STEP_BUDGET
from workbench.store.selection import Selection
from workbench.ui import figures, markup, page, session

_NEEDS_REFERENCES = "Attach a references file on the Import page."


def idle_tabs(selection: Selection) -> list[str]:
    """The tabs whose measures need references or milestones that these trajectories lack."""
    tabs: dict[str, Family] = {"TRAJECT-Bench": "traject", "Milestones": "milestones"}
    return [tab for tab, family in tabs.items() if not _present(selection, family)]


def show_traject(selection: Selection) -> None:
    """Draw TRAJECT-Bench's measures, as published and corrected."""
    page.section(
        "Did it call the reference's tools, with its arguments?",
        "The published computation is for setting beside the paper. The corrected one counts "
        "repeats and, where a task is judged by its effects, only the calls that can decide it.",
    )
    if not show_metrics(selection, family_of("traject"), key="traject"):
        page.empty("These measures need references", _NEEDS_REFERENCES)


def show_toolscan(selection: Selection) -> None:
    """Draw ToolScan's scores, and the same seven patterns as plain rates."""
    page.section(
        "By step budget",
        f"Higher is better. Errors are divided by a budget of {STEP_BUDGET} steps, so one error "
        "costs only 0.1, while a run with no valid call scores 0 on all seven.",
    )
    if not show_metrics(selection, family_of("toolscan"), key="toolscan"):
        page.empty("These trajectories have no calls to score")
    page.section(
        "As plain rates",
        "Lower is better: the share of trajectories in which the detectors found the pattern, "
        "among those where they could look for it.",
    )
    show_metrics(selection, [mode_metric(selection, m) for m in PATTERNS.values()], key="plain")


def show_milestone_scores(selection: Selection) -> None:
    """Draw ASTRA-bench's measures."""
    metrics = _present(selection, "milestones")
    lower = " and ".join(metric.label.lower() for metric in metrics if metric.better == "lower")
    page.section(
        "How far did it get?",
        "Tasks that declare no milestones get them from their reference, so a near miss earns "
        f"partial credit. Higher is better{f', except for {lower}' if lower else ''}.",
    )
    if not show_metrics(selection, metrics, key="milestones"):
        page.empty("These tasks have neither milestones nor references", _NEEDS_REFERENCES)


def show_effort(selection: Selection) -> None:
    """Draw what the runs cost, and how they behave."""
    page.section("Effort", "For each trajectory. Tokens, cost and latency appear where logged.")
    show_metrics(selection, family_of("effort"))
    page.section("Behaviour")
    show_metrics(selection, family_of("behaviour"))


def show_logged(selection: Selection) -> None:
    """Draw the scores that came with the logs, if any did."""
    if logged := [m for m in _present(selection, "logged") if m.source == "benchmark"]:
        page.section("The benchmark's own scores", "As logged; nothing here is recomputed.")
        show_metrics(selection, logged)


def show_metrics(selection: Selection, metrics: Sequence[Metric], key: str | None = None) -> bool:
    """Draw those of the metrics that any run has, with a picture if given its `key`."""
    found = session.cached(estimate, selection, metrics)
    defined = [m for m in metrics if any(m.id in estimates for estimates in found.values())]
    if not defined:
        return False
    runs = {
        run: [figures.dot(m, own[m.id], run) if m.id in own else None for m in defined]
        for run, own in found.items()
    }
    if key:
        figures.show_dots([metric.label for metric in defined], runs, key=key)
    if figures.is_crowded(defined, runs):
        figures.show_table("", [metric.label for metric in defined], runs, key=defined[0].id)
        meanings = ((markup.strong(f"{metric.label}."), metric.meaning) for metric in defined)
        markup.show(*(markup.block(markup.join(parts), "muted small") for parts in meanings))
    else:
        figures.show_table("Metric", [_described(m) for m in defined], runs, key=defined[0].id)
    return True


def _described(metric: Metric) -> object:
    return markup.join([markup.strong(metric.label), markup.block(metric.meaning, "muted small")])


def _present(selection: Selection, family: Family) -> list[Metric]:
    return [m for m in session.cached(available_metrics, selection) if m.family == family]
