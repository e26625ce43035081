"""The short ranked list of problems at the top of Overview."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from workbench import palette
from workbench.analysis.clusters.priorities import FixFirst, fix_first, points
from workbench.analysis.clusters.records import Cluster
from workbench.review.journal import revision
from workbench.store.selection import Selection
from workbench.ui import links, markup, page, session, text
from workbench.wording import count

_SHOWN = 5
_SUSPECTS_SHOWN = 3


def show_fix_first(selection: Selection) -> None:
    """Draw the costliest problems, and apart from them the suspect references."""
    with st.spinner("Grouping the failures by cause"):
        note, items, warning = session.cached(_render, selection, revision(selection.workspace))
    page.section("Fix first", note)
    if warning:
        st.warning(text.markdown(warning))
    with st.container(key="fix-first"):
        markup.show(items)


def _render(selection: Selection, _revision: str) -> tuple[Markup, Markup, str | None]:
    """The revision is an argument so that a new one, which may bring new names, is not cached."""
    ranked = fix_first(selection)
    rest = len(ranked.problems) - _SHOWN
    more = f"See {count(rest, 'smaller problem')}" if rest > 0 else "See the clusters"
    note = markup.join([ranked.headline(_SHOWN), markup.link(more, links.url("clusters"))]) + "."
    items = _items(ranked, ranked.problems[:_SHOWN], numbered=True)
    if ranked.suspect:
        title = markup.block("Probably the task's problem, not the agent's", "eyebrow")
        apart = _items(ranked, ranked.suspect[:_SUSPECTS_SHOWN], numbered=False)
        items += markup.block(title + apart, "problems-apart")
    return note, items, ranked.warning


def _items(ranked: FixFirst, clusters: Sequence[Cluster], numbered: bool) -> Markup:
    items = [
        {
            "cluster": cluster,
            "address": links.url("clusters", cluster=cluster.id),
            "members": links.chosen(cluster.members),
            "share": cluster.size / ranked.failures,
            "bar": markup.bar(
                cluster.size / ranked.failures, palette.mode_color(cluster.mode or "")
            ),
            "gain": points(ranked.gain(cluster)),
        }
        for cluster in clusters
    ]
    return markup.render("problems.html", items=items, ranked=numbered)
