"""Overview's tabs that hold more than the shared answers: a chart for each run, and lists."""

from msgspec.structs import replace

from workbench import palette
from workbench.analysis.overview import Overview, RunSummary
from workbench.reports.material import Material
from workbench.reports.sections import findings
from workbench.terms import by_grader
from workbench.ui import blocks, markup, modes, session
from workbench.ui.judge_scores import root_cause_address
from workbench.ui.listing import trajectory_list


def show_runs(material: Material) -> None:
    """Draw a row a run, with its failures split by root cause."""
    summary, grid = material.overview, findings.runs(material)
    if causes := summary.explanations():
        rows = zip(grid.rows, summary.runs, strict=True)
        drawn = tuple((*row, _cause_stack(summary, run)) for row, run in rows)
        grid = replace(grid, columns=(*grid.columns, "Root causes"), rows=drawn)
    blocks.show([grid])
    legend = (modes.cause_badge(mode, grader) for mode, grader, _ in causes)
    markup.show(markup.block(markup.join(legend), "legend small"))


def _cause_stack(summary: Overview, run: RunSummary) -> str:
    counts = {(mode, grader): size for mode, grader, size in summary.explanations(run.run)}
    pieces = [
        (
            size / run.trajectories,
            palette.cluster_color(mode, grader),
            f"{modes.label(mode) if mode else by_grader(grader or '')}: {size:,}",
            modes.cause_link(mode, grader, runs=(run.run,)),
        )
        for mode, grader, _ in summary.explanations()
        if (size := counts.get((mode, grader)))
    ]
    return markup.render("stack.html", pieces=pieces)


def show_unexplained(summary: Overview) -> None:
    """List the logged failures in which nothing decisive was found."""
    note = (
        "The log says that these failed, and the detectors found nothing decisive. "
        "Look for a broken policy, a misleading reply or a faulty check, or "
    )
    judge = root_cause_address()
    markup.show(
        markup.styled(
            markup.join([note, markup.link("ask a model for their root causes", judge), "."], ""),
            "muted",
        )
    )
    trajectory_list(session.within(**summary.conditions()), key="unexplained")


def show_suspicious() -> None:
    """List the logged passes that have a decisive finding."""
    note = (
        "The log says that these passed, yet each has a decisive finding. "
        "Either the task's check is too lenient or the finding is wrong."
    )
    markup.show(markup.styled(note, "muted"))
    trajectory_list(session.within(outcome="pass", verdict="fail"), key="suspicious")
