"""The trajectories behind a figure that no filter can name."""

from typing import cast, get_args

import streamlit as st

from workbench import wording
from workbench.analysis.metrics.definitions import find_metric
from workbench.analysis.metrics.estimates import trajectories_behind
from workbench.analysis.metrics.reliability import Solved, trajectories_of_tasks
from workbench.store.filters import Filter
from workbench.store.selection import Selection
from workbench.ui import links, markup, page, session
from workbench.ui.listing import trajectory_list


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
    page.header(
        "Metrics", f"{run} has {wording.count(session.size(listed), 'trajectory')} {words}."
    )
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
