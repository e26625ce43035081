"""What do the benchmarks' own measures say, by slice?"""

from typing import cast, get_args

import streamlit as st

from pages.metrics_parts import families
from pages.metrics_parts.families import show_metrics
from pages.metrics_parts.slices import show_slices
from workbench import wording
from workbench.analysis.metrics import phrases
from workbench.analysis.metrics.definitions import OF_OUTCOMES, SUCCESS, family_of, find_metric
from workbench.analysis.metrics.estimates import trajectories_behind
from workbench.analysis.metrics.reliability import (
    Reliability,
    Solved,
    reliability,
    trajectories_of_tasks,
)
from workbench.analysis.outcomes import on_same_tasks, outcomes, picks_by_result
from workbench.reports.sections.opening import how_many_failed
from workbench.store.filters import Filter
from workbench.store.selection import Selection
from workbench.ui import blocks, charts, figures, links, markup, page, session, text
from workbench.ui.judge_scores import show_scores
from workbench.ui.listing import trajectory_list

Runs = dict[str, Reliability]


def finding(selection: Selection, runs: Runs) -> list[object]:
    """The sentence that the page leads with."""
    if picks_by_result(selection.filter):
        return [blocks.words(how_many_failed(session.cached(outcomes, selection)))]
    scored = {run: found for run, found in runs.items() if found.scored}
    if not scored:
        return [
            "These logs have no scored outcome, so there is no success rate. Import them again "
            "with an outcomes file to get one; the other measures need none."
        ]
    if not session.cached(on_same_tasks, selection):
        return [f"These {len(scored)} runs attempted different tasks, so their rates rank nothing."]
    run, best = max(scored.items(), key=lambda item: item[1].passed / item[1].scored)
    rate = markup.link(phrases.figure(SUCCESS, best.success_rate), _passed(run))
    parts = [markup.strong(session.run_label(run)), " succeeds ", rate, " of the time"]
    if len(scored) > 1:
        parts.append(f", the most of {len(scored)} runs")
    deepest = _deepest(best)
    if deepest > 1:
        chance = phrases.figure(SUCCESS, best.pass_hat_k[deepest])
        parts.append(f". The chance that it passes a task {deepest} times running is {chance}")
    if len(scored) == 1:
        return [*parts, "."]
    compare = markup.link("Compare", links.url("compare"))
    return [*parts, ". ", compare, " pairs runs by task, and says whether a gap is real."]


def show_success(selection: Selection, runs: Runs) -> None:
    """Draw τ-bench's measures, with step accuracy beside them."""
    if picks_by_result(selection.filter):
        shown = [metric for metric in family_of("success") if metric.id not in OF_OUTCOMES]
        if not show_metrics(selection, shown, key="success"):
            page.empty("Success needs whole runs", "Filter by run, task, metadata or time only.")
        return
    repeated = {run: found for run, found in runs.items() if found.scored and _deepest(found) > 1}
    if repeated:
        left, right = st.columns(2, gap="large")
        with left:
            page.section("pass^k", "All of k trials pass: can you rely on it?")
            _curves(repeated, "pass_hat_k")
        with right:
            page.section("pass@k", "At least one of k trials passes: can it do the task at all?")
            _curves(repeated, "pass_at_k")
    page.section("Success, and what stands beside it")
    show_metrics(selection, family_of("success"), key=None if repeated else "success")
    if any(found.scored for found in runs.values()):
        page.section("Tasks by how often they were solved")
        _table(runs, max(map(_deepest, repeated.values()), default=1))
    _notes(runs)


def _curves(runs: Runs, field: str) -> None:
    longest = max(map(_deepest, runs.values()))
    chart = charts.figure(
        300,
        showlegend=True,
        xaxis={"title": "k", "dtick": max(1, longest // 10), "showgrid": False},
        yaxis={"range": [0, 1.02], "tickformat": ".1f"},
    )
    for run, found in runs.items():
        points = {k: p for k, p in getattr(found, field).items() if p is not None}
        chart.add_scatter(
            x=list(points),
            y=list(points.values()),
            name=text.chart(session.run_label(run), 36),
            mode="lines+markers",
            marker={"size": 9, "color": figures.run_color(run)},
            customdata=[[_solved(run, "sometimes")]] * len(points),
            hovertext=[
                f"{text.chart(run)}<br>k = {k}: {p:.3f}, over {found.tasks_at_k[k]:,} tasks"
                for k, p in points.items()
            ],
            hoverinfo="text",
        )
    charts.show(chart, key=field, alt="Each run's chance by the number of trials")


def _table(runs: Runs, deepest: int) -> None:
    ks = sorted({*range(1, min(deepest, 4) + 1), deepest}) if deepest > 1 else []
    columns = ["Scored", "Left out", "Always", "Sometimes", "Never", *(f"pass^{k}" for k in ks)]
    columns += [f"pass@{k}" for k in ks[-1:]]
    rows = [
        (
            figures.run_name(run),
            markup.link(f"{found.scored:,}", links.explore(runs=(run,))),
            _count(found.trajectories - found.scored, _solved(run, "unscored")),
            *(_count(tasks, _solved(run, often)) for often, tasks in found.solved.items()),
            *(phrases.chance(found.pass_hat_k.get(k)) for k in ks),
            *(phrases.chance(found.pass_at_k.get(k)) for k in ks[-1:]),
        )
        for run, found in runs.items()
        if found.scored
    ]
    markup.table(["Run", *columns], rows, numeric=columns)


def _notes(runs: Runs) -> None:
    noted: dict[str, list[str]] = {}
    for run, found in runs.items():
        for note in found.notes:
            noted.setdefault(note, []).append(session.run_label(run))
    lines = [
        note if len(names) == len(runs) else f"{', '.join(names)}: {note}"
        for note, names in noted.items()
    ]
    markup.show(*(markup.block(line, "muted small") for line in lines))


def _deepest(found: Reliability) -> int:
    return max(k for k, tasks in found.tasks_at_k.items() if tasks)


def _count(number: int, url: str) -> object:
    return markup.link(f"{number:,}", url) if number else markup.styled(0, "muted")


def _passed(run: str) -> str:
    return links.explore(runs=(run,), outcome="pass")


def _solved(run: str, often: str) -> str:
    return links.url("metrics", solved=often, of=run)


def show_behind(selection: Selection) -> bool:
    """Draw the list that the URL asks for; False if it asks for none."""
    run, often = st.query_params.get("of"), st.query_params.get("solved")
    by, value = st.query_params.get("by"), st.query_params.get("value")
    if run is None:
        return False
    own = selection.narrow(runs=(run,))
    if often in (*get_args(Solved), "unscored"):
        token = session.cached(_of_tasks, own, often)
        words = "with no scored outcome" if often == "unscored" else f"on tasks {often} solved"
    elif metric_id := st.query_params.get("behind"):
        metric = session.cached(find_metric, own, metric_id)
        token = session.cached(_of_metric, own, metric_id, None if value is None else by, value)
        relation = "short of full marks on" if metric.better == "higher" else "adding to"
        words = f"{relation} “{metric.label}”"
        words += "" if value is None else f", where {by} is {value}"
    else:
        return False
    where = Filter(ids=token, raw=selection.filter.raw)
    listed = session.snapshot().select(where)
    size = wording.count(session.size(listed), "trajectory")
    page.header("Metrics", f"{session.run_label(run)} has {size} {words}.")
    ways = (
        markup.link("Open in Explore", links.url("explore", where)),
        markup.link("All metrics", links.url("metrics")),
    )
    markup.show(markup.join(ways, " · "))
    trajectory_list(listed, key="behind", size=20)
    return True


def _of_tasks(selection: Selection, often: str) -> str:
    solved = None if often == "unscored" else cast(Solved, often)
    return selection.workspace.save_ids(trajectories_of_tasks(selection, solved))


def _of_metric(selection: Selection, metric_id: str, by: str | None, value: str | None) -> str:
    metric = find_metric(selection, metric_id)
    return selection.workspace.save_ids(trajectories_behind(selection, metric, by, value or ""))


def main() -> None:
    """Draw the page."""
    page.require_trajectories("Metrics")
    selection = session.selection()
    if show_behind(selection):
        st.stop()

    runs = session.cached(reliability, selection)
    page.header("Metrics", *finding(selection, runs))
    page.note_if_picked("No success rate is given.")

    def other_scores() -> None:
        families.show_logged(selection)
        show_scores(selection)

    page.tabs(
        {
            "Success": lambda: show_success(selection, runs),
            "Slices": lambda: show_slices(selection, any(run.scored for run in runs.values())),
            "TRAJECT-Bench": lambda: families.show_traject(selection),
            "ToolScan": lambda: families.show_toolscan(selection),
            "Milestones": lambda: families.show_milestone_scores(selection),
            "Effort and behaviour": lambda: families.show_effort(selection),
            "Judged and logged scores": other_scores,
        },
        idle=families.idle_tabs(selection),
    )


main()
