"""Overview's charts: how each run did, and why it failed."""

import streamlit as st

from workbench import palette, wording
from workbench.analysis.overview import Overview
from workbench.terms import COUNTED, GRADERS, OWNERS, STOPS, by_grader
from workbench.ui import charts, links, markup, modes, page, session

_CHARTED_RUNS = 30
_CHARTED_MODES = 9


def show_runs(summary: Overview) -> None:
    """Draw each run's success rate or, without outcomes, its share of decisive findings."""
    scored = sorted(
        (run for run in summary.runs if run.scored),
        key=lambda run: -run.passed / run.scored * summary.same_tasks,
    )
    if summary.picked:
        page.section("Selected by run")
        total = summary.total("trajectories")
        sizes = [
            charts.ChartBar(
                session.run_label(run.run), run.trajectories, total, links.explore(runs=(run.run,))
            )
            for run in sorted(summary.runs, key=lambda run: -run.trajectories)
        ]
        charts.counts(sizes[:_CHARTED_RUNS], key="runs", alt="Selected trajectories by run")
        return
    if scored:
        unlike = " The runs attempted different tasks, so this is no ranking."
        note = "By the logged outcome, with 95% intervals." + unlike * (not summary.same_tasks)
        page.section("Success by run", note)
        bars = [
            charts.ChartBar(
                session.run_label(run.run),
                run.passed,
                run.scored,
                links.explore(runs=(run.run,)),
                palette.PASS,
                interval=run.interval,
            )
            for run in scored
        ]
    else:
        page.section("Findings by run", "Trajectories with any finding, with 95% intervals.")
        bars = [
            charts.ChartBar(
                session.run_label(run.run),
                run.with_findings,
                run.trajectories,
                links.explore(runs=(run.run,), severities=COUNTED),
                palette.FAIL,
            )
            for run in summary.runs
        ]
    charts.rates(bars[:_CHARTED_RUNS], key="runs", alt="Each run's rate with its interval")
    if hidden := len(summary.runs) - len(bars[:_CHARTED_RUNS]):
        st.caption(f"The table below has {wording.count(hidden, 'more run')}.")


def show_root_causes(summary: Overview) -> None:
    """Draw the failures by root cause or, if nothing failed, the lesser findings."""
    failures = summary.total("failures")
    if not failures:
        _show_findings(summary)
        return
    by_graders = " or, without one, what its grader said" * bool(summary.graded)
    page.section("Root causes", f"One for each failure: its first decisive finding{by_graders}.")
    causes = summary.causes_by("mode")
    rest = dict(causes[_CHARTED_MODES:]) if len(causes) > _CHARTED_MODES + 1 else {}
    bars = [
        charts.ChartBar(
            modes.label(mode) if mode else by_grader(kind or ""),
            count,
            failures,
            modes.cause_link(mode, kind),
            palette.cluster_color(mode, kind),
            modes.describe(mode).definition if mode else GRADERS[kind or ""].meaning,
        )
        for mode, kind, count in summary.explanations()
        if mode not in rest
    ]
    if rest:
        address = links.explore(failed=True, root_only=True, modes=tuple(rest))
        names = wording.shorten(", ".join(map(modes.label, rest)), 90)
        label = f"{len(rest)} other modes"
        bars.append(
            charts.ChartBar(label, sum(rest.values()), failures, address, palette.FAINT, names)
        )
    if read := summary.total("read"):
        address = links.explore(outcome="fail", explained=("reading",))
        bars.append(charts.ChartBar("By a reading", read, failures, address, palette.ACCENT))
    if unexplained := summary.total("unexplained"):
        address = links.explore(**modes.unexplained())
        bars.append(charts.ChartBar("Unexplained", unexplained, failures, address, palette.FAINT))
    charts.counts(bars, key="root-causes", alt="Failures by the mode of their root cause")
    if summary.causes:
        modes.glossary(mode for mode, _ in summary.causes_by("mode"))


def _show_findings(summary: Overview) -> None:
    bars = [
        charts.ChartBar(
            modes.label(rate.mode),
            rate.trajectories,
            summary.total("trajectories"),
            links.explore(modes=(rate.mode,)),
            palette.mode_color(rate.mode),
            modes.describe(rate.mode).definition,
        )
        for rate in summary.modes
        if rate.trajectories
    ]
    page.section("Findings", "Nothing is known to have failed. These lesser faults were found.")
    charts.counts(bars, key="findings", alt="Trajectories by the mode of their findings")


def show_owners(summary: Overview) -> None:
    """Draw whose fault the explained failures were."""
    owners = summary.owners()
    if not owners:
        return
    page.section("Whose fault")
    counts, meanings = dict(owners), dict(OWNERS)
    blamed = session.size(session.within(failed=True, owners=("task",)))
    if blamed > counts.get("task", 0):
        meanings["task"] = "The reference is suspect. These also count under their other owner."
        counts["task"] = blamed
    markup.table(
        ("Owner", "", "Failures"),
        [
            (
                owner.capitalize(),
                markup.styled(meanings.get(owner, ""), "muted small"),
                markup.link(f"{count:,}", links.explore(failed=True, owners=(owner,))),
            )
            for owner, count in counts.items()
        ],
        ("Failures",),
    )


def show_pictures(summary: Overview) -> None:
    """Draw the charts that have something to show, each in the column that is shorter so far."""
    causes, owners = summary.explanations(), summary.owners()
    lesser = not summary.total("failures") and any(rate.trajectories for rate in summary.modes)
    several = len(summary.runs) > 1
    # The root causes show the grader's word on every failure that no finding explains.
    said = sum(part.trajectories for part in summary.graders)
    more_said = len(summary.graders) > 1 and said > summary.total("graded")
    blamed = len(owners) > 1 or (owners and session.snapshot().suspects)
    pictures = [
        (show_runs, len(summary.runs) + 1 if several else 0),
        (show_root_causes, min(len(causes), _CHARTED_MODES) + 2 if causes or lesser else 0),
        (show_endings, len(summary.stops)),
        (show_graders, len(summary.graders) if more_said else 0),
        (show_owners, len(owners) + 2 if blamed else 0),
    ]
    columns, heights = st.columns(2, gap="large"), [0, 0]
    for draw, rows in pictures:
        if rows:
            side = heights.index(min(heights))
            heights[side] += rows + 3
            with columns[side]:
                draw(summary)


def show_endings(summary: Overview) -> None:
    """Draw how the runs ended, and how many of each kind failed."""
    page.section("How the runs ended", "Whether or not the log says so. Failures are in red.")
    bars = [
        charts.ChartBar(
            STOPS[part.value].label,
            part.trajectories,
            summary.total("trajectories"),
            links.explore(stops=(part.value,)),
            palette.FAINT,
            STOPS[part.value].meaning,
            failed=part.failures,
        )
        for part in summary.stops
    ]
    charts.counts(bars, key="endings", alt="Trajectories by how they ended")


def show_graders(summary: Overview) -> None:
    """Draw the failures by the kind of their grader's evidence."""
    page.section("What the grader said", "On all that it graded, with a root cause or without.")
    bars = [
        charts.ChartBar(
            GRADERS[part.value].label,
            part.trajectories,
            sum(one.trajectories for one in summary.graders),
            links.explore(graders=(part.value,)),
            palette.GRADERS[part.value],
            GRADERS[part.value].meaning,
        )
        for part in summary.graders
    ]
    charts.counts(bars, key="graders", alt="Failures by the kind of the grader's evidence")
