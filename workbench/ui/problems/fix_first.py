"""The short ranked list of problems at the top of Overview."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from workbench import palette
from workbench.analysis.clusters.priorities import FixFirst, fix_first, points
from workbench.analysis.clusters.records import Cluster
from workbench.store.selection import Selection
from workbench.ui import links, markup, page, text
from workbench.wording import count

_SHOWN = 5
_SUSPECTS_SHOWN = 2


def show_fix_first(selection: Selection) -> None:
    """Draw the costliest problems, and apart from them the suspect references."""
    with st.spinner("Grouping the failures by cause"):
        ranked = fix_first(selection)
    rest = len(ranked.problems) - _SHOWN
    more = f"See the other {count(rest, 'problem')}" if rest > 0 else "See the clusters"
    page.section(
        "Fix first", f"{ranked.headline(_SHOWN)} ", markup.link(more, links.url("clusters")), "."
    )
    if ranked.warning:
        st.warning(text.markdown(ranked.warning))
    parts = [_items(ranked, ranked.problems[:_SHOWN], numbered=True)]
    if ranked.suspect:
        title = markup.block("Probably the task's problem, not the agent's", "eyebrow")
        items = _items(ranked, ranked.suspect[:_SUSPECTS_SHOWN], numbered=False)
        parts.append(markup.block(title + items, "problems-apart"))
    with st.container(key="fix-first"):
        markup.show(*parts)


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
