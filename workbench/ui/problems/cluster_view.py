"""One cluster: what its members share, what to do about it, and the members themselves."""

import streamlit as st
from markupsafe import Markup

from workbench.analysis.clusters.priorities import points
from workbench.analysis.clusters.records import Cluster, Clustering
from workbench.review.cluster_names import name_cluster
from workbench.store.filters import Filter
from workbench.ui import charts, links, markup, modes, page, session
from workbench.ui.problems.cluster_list import cluster_address, cluster_color
from workbench.ui.problems.members import show_members
from workbench.wording import count, percent, shorten

_MOST_RUNS = 20


def show_cluster(cluster: Cluster, clustering: Clustering) -> None:
    """Draw everything that is known about a cluster."""
    token = session.workspace().save_ids(list(cluster.members))
    where = Filter(ids=token, raw=session.current_filter().raw)
    with st.container(horizontal=True, vertical_alignment="center"):
        page.lead(
            markup.link("All clusters", cluster_address(None)), " › ", markup.strong(cluster.name)
        )
        _rename(cluster)
    _figures(cluster, clustering, links.url("explore", where))
    markup.show(markup.block(markup.join([markup.strong("Suggested fix."), cluster.fix]), "advice"))
    left, right = st.columns(2, gap="large")
    with left:
        _in_common(cluster)
    with right:
        _runs(cluster, where)
    _examples(cluster, where)
    show_members(cluster.members, key="cluster-members", title="Members")


def _rename(cluster: Cluster) -> None:
    def save() -> None:
        name_cluster(session.workspace(), cluster.members, st.session_state[f"name-{cluster.id}"])

    with st.popover("Rename", icon=":material/edit:"), st.form("rename-cluster", border=False):
        st.text_input(
            "Name",
            cluster.name,
            key=f"name-{cluster.id}",
            help="It stays with these trajectories. Leave it empty to get the automatic name back.",
        )
        st.form_submit_button("Save", on_click=save)


def _figures(cluster: Cluster, clustering: Clustering, address: str) -> None:
    share = f"{percent(cluster.size / clustering.failures)} of all {clustering.failures:,}"
    gain = clustering.gain(cluster)
    alone = (
        "no cause is known" if gain is None else f"{cluster.alone:,} have no other decisive fault"
    )
    markup.tiles(
        [
            ("Failures", f"{cluster.size:,}", share, address),
            ("Success rate gained, at most", points(gain), alone, None),
            ("Runs affected", f"{len(cluster.runs):,}", "with one failure or more", None),
            ("Owner", cluster.owner.capitalize(), "of most of the root causes", None),
        ]
    )


def _in_common(cluster: Cluster) -> None:
    page.section("In common", modes.badge(cluster.mode) if cluster.mode else "")
    facts = cluster.common or (
        "The log says that they failed, and no finding is enough to explain it.",
    )
    items = markup.join(Markup("<li>{}</li>").format(fact) for fact in facts)
    markup.show(Markup('<ul class="shared-facts">{}</ul>').format(items))


def _examples(cluster: Cluster, where: Filter) -> None:
    page.section("Typical examples")
    for one in cluster.examples:
        title = f"{one.task_id} · {one.run}"
        link = markup.link(title, links.trajectory(one.trajectory_id, where))
        markup.show(link, markup.block(shorten(one.summary, 320), "muted small"))


def _runs(cluster: Cluster, where: Filter) -> None:
    runs = sorted(cluster.runs, key=lambda run: -run.size / run.failures)
    more = len(runs) - _MOST_RUNS
    note = f" Not shown: {count(more, 'run')} with a smaller share." if more > 0 else ""
    page.section("Share of each run's failures", f"With 95% intervals.{note}")
    bars = [
        charts.Bar(
            run.run,
            run.size,
            run.failures,
            links.url("explore", where.replace(runs=(run.run,))),
            cluster_color(cluster),
        )
        for run in runs[:_MOST_RUNS]
    ]
    charts.rates(bars, key="cluster-runs", alt="The cluster's share of each run's failures")
