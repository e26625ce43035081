"""The retrieval rate at k, and the tools that retrieval misses."""

import streamlit as st

from workbench import palette
from workbench.analysis.tools.retrieval import (
    ALL_TASKS,
    KS,
    Retrieval,
    chance_rate,
    rank_tools,
    retrieval_interval,
    retrieval_rate,
)
from workbench.store.selection import Selection
from workbench.ui import charts, links, markup, page, text
from workbench.ui.progress import progress_bar
from workbench.wording import count, interval, percent

VIEW = "Retrieval"
_MISSED_SHOWN = 10


def show_retrieval(selection: Selection) -> None:
    """Draw how well the embedder would pick each task's tools from its request."""
    retrieval = _ranked(selection)
    if retrieval.warning:
        st.warning(text.markdown(retrieval.warning))
        return
    if not retrieval.tasks:
        advice = "This needs tasks with a request, expected calls and at least two defined tools."
        page.empty("Nothing to retrieve", advice)
        return
    k = st.segmented_control("Tools retrieved (k)", KS, default=5, required=True, key="retrieval-k")
    sampled = f" (a sample of {retrieval.eligible:,})" * (retrieval.eligible > len(retrieval.tasks))
    markup.show(
        f"The {count(k, 'tool')} closest to the request would hold ",
        markup.strong(percent(retrieval_rate(retrieval.tasks, k))),
        f" of the needed ones, over {count(len(retrieval.tasks), 'task')}{sampled}; "
        f"chance gives {percent(chance_rate(retrieval.tasks, k))}. "
        f"Ranked by {retrieval.embedder} against the first user message.",
    )
    left, right = st.columns(2, gap="large")
    with left:
        _rates(retrieval, k)
    with right:
        _missed(retrieval, k)


def _ranked(selection: Selection) -> Retrieval:
    if st.session_state.get("retrieval-key") != selection.findings_key:
        with progress_bar() as progress:
            st.session_state["retrieval"] = rank_tools(selection, progress)
        st.session_state["retrieval-key"] = selection.findings_key
    return st.session_state["retrieval"]


def _rates(retrieval: Retrieval, k: int) -> None:
    page.section("Retrieval rate", "The share of a task's needed tools among the first k.")
    chart = charts.figure(
        260,
        showlegend=True,
        xaxis={"title": "k", "tickvals": KS},
        yaxis={"tickformat": ".0%", "range": [0, 1.03]},
    )
    groups = retrieval.groups()
    for index, (name, tasks) in enumerate(groups.items()):
        chart.add_scatter(
            x=KS,
            y=[retrieval_rate(tasks, at) for at in KS],
            name=text.chart(name),
            line_color=palette.series_color(index),
        )
    chance = [chance_rate(groups[ALL_TASKS], at) for at in KS]
    chart.add_scatter(x=KS, y=chance, name="chance", line={"color": palette.NEUTRAL, "dash": "dot"})
    charts.show(chart, key="retrieval-rates", alt="Retrieval rate against k")
    rows = [
        (
            name,
            markup.link(f"{len(tasks):,}", links.chosen(task.trajectory_id for task in tasks)),
            percent(retrieval_rate(tasks, k), 1),
            interval(retrieval_interval(tasks, k)),
        )
        for name, tasks in groups.items()
    ]
    figures = ("Tasks", f"Rate at {k}", "95% interval")
    markup.table(("Wording", *figures), rows, figures)


def _missed(retrieval: Retrieval, k: int) -> None:
    missed = retrieval.most_missed(k)[:_MISSED_SHOWN]
    page.section("Most often missed", "Reword these descriptions." if missed else "None at this k.")
    rows = [
        (
            markup.join(
                [markup.code(one.tool), markup.pill("not in the catalogue") * bool(one.absent)]
            ),
            markup.link(f"{len(one.members):,} of {one.needed:,}", links.chosen(one.members)),
        )
        for one in missed
    ]
    if rows:
        markup.table(("Tool", "Tasks missed"), rows, ["Tasks missed"])
