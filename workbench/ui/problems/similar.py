"""Find similar, on the Trajectory page."""

import streamlit as st

from workbench.analysis.clusters.similar import find_similar
from workbench.store.filters import Filter
from workbench.ui import links, markup, session
from workbench.wording import count, shorten


def show_similar(trajectory_id: str) -> None:
    """Draw the trajectories of the whole workspace that are most like this one."""
    where = Filter(raw=session.current_filter().raw)
    with st.spinner("Looking for similar trajectories"):
        similar = find_similar(session.snapshot().select(where), trajectory_id)
    if not similar.matches:
        markup.show(markup.styled("No other trajectory is like this one.", "muted"))
        return
    if cluster := similar.cluster:
        name = markup.link(cluster.name, links.url("clusters", where, cluster=cluster.id))
        markup.show("Its cluster is ", name, f", with {count(cluster.size, 'failure')}.")
    rows = [
        (
            markup.link(match.task_id, links.trajectory(match.trajectory_id, where)),
            match.run,
            match.trial,
            shorten(match.summary, 200),
            markup.pill(match.reason),
        )
        for match in similar.matches
    ]
    markup.table(("Task", "Run", "Trial", "Root cause or request", "Likeness"), rows, ["Trial"])
