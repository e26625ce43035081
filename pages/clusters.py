"""Which failures are the same failure?"""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st
from markupsafe import Markup

from workbench import palette
from workbench.analysis.clusters.dot_map import Disc, Dot, dot_map
from workbench.analysis.clusters.grouping import find_clusters, name_cluster
from workbench.analysis.clusters.priorities import points
from workbench.analysis.clusters.records import DETAILS, LEVELS, Cluster, Clustering
from workbench.reports.sections.problems import as_rule
from workbench.store.filters import Filter
from workbench.terms import GRADERS
from workbench.ui import blocks, charts, links, markup, modes, page, session, text
from workbench.ui.listing import show_members
from workbench.ui.windows import window
from workbench.wording import count, percent, shorten

_ROWS = 25
_HELP = (
    "Coarser gives one cluster for each cause. Finer splits causes by tool and argument. "
    "Finest gives one for each distinct signature."
)

_HEIGHT = 460
_NARROWEST = 900
_NUMBERED = 25
_DOT_WIDTH = 1.45
_LARGEST_DOT = 16

_MOST_RUNS = 20


def current_detail() -> int:
    """The level of detail in the URL."""
    return LEVELS.get(st.query_params.get("detail", ""), 0)


def cluster_address(cluster: Cluster | None) -> str:
    """A cluster's own view, or for None the list, at the current level of detail."""
    parameters = {"detail": DETAILS[current_detail()]} if current_detail() else {}
    return links.url("clusters", None, **parameters, **({"cluster": cluster.id} if cluster else {}))


def cluster_color(cluster: Cluster) -> str:
    """The colour of its commonest mode."""
    return palette.cluster_color(cluster.mode, cluster.grader, cluster.read)


def _badge(cluster: Cluster) -> object:
    if cluster.read:
        return markup.badge("Reading", cluster_color(cluster), "A person or a model read them.")
    if cluster.grader:
        return modes.grader_badge(cluster.grader)
    return modes.badge(cluster.mode) if cluster.mode else "–"


def _legend_name(cluster: Cluster) -> str:
    if cluster.read:
        return "Reading"
    if cluster.grader:
        return GRADERS[cluster.grader].label
    return modes.label(cluster.mode) if cluster.mode else "Unexplained"


def show_detail_control() -> None:
    """Draw the control, which keeps its value in the URL."""

    def changed() -> None:
        st.query_params["detail"] = DETAILS[st.session_state["cluster-detail"]]
        st.query_params.pop("cluster", None)

    st.session_state["cluster-detail"] = current_detail()
    st.segmented_control(
        "Detail",
        DETAILS,
        format_func=lambda level: DETAILS[level].capitalize(),
        required=True,
        key="cluster-detail",
        on_change=changed,
        help=_HELP,
    )


def show_cluster_table(clustering: Clustering) -> None:
    """Draw one page of clusters, the largest first."""
    table = st.container(key="cluster-table")
    shown = window(
        list(enumerate(clustering.clusters, 1)), 0, key="clusters", noun="Clusters", size=_ROWS
    )
    rows = [_row(rank, cluster, clustering) for rank, cluster in shown]
    with table:
        columns = (
            "#",
            "Cluster",
            "Cause",
            "Failures",
            "Share",
            "Gain at most",
            "Most affected run",
        )
        several = len({share.run for one in clustering.clusters for share in one.runs}) > 1
        kept = len(columns) - (not several)
        spare = ("Cause", "Share", "Most affected run")
        numbers = ("#", "Failures", "Share", "Gain at most")
        markup.table(columns[:kept], (row[:kept] for row in rows), numbers, spare)


def _row(rank: int, cluster: Cluster, clustering: Clustering) -> tuple[object, ...]:
    address, share = cluster_address(cluster), cluster.size / clustering.failures
    others = markup.styled(f"+{len(cluster.modes) - 1}", "muted") if cluster.modes[1:] else ""
    worst = max(cluster.runs, key=lambda run: run.size)
    return (
        markup.styled("–" if cluster.remainder else rank, "muted"),
        markup.link(cluster.name, address),
        markup.styled(markup.join([_badge(cluster), others]), "nowrap"),
        markup.link(f"{cluster.size:,}", address),
        markup.bar(share, cluster_color(cluster)) + markup.styled(percent(share), "share"),
        points(clustering.gain(cluster)),
        markup.styled(f"{session.run_label(worst.run)} ({worst.size:,})", "muted small"),
    )


@st.fragment
def show_cluster_map(clustering: Clustering) -> None:
    """Draw the map, and below it whatever is selected."""
    discs = dot_map(clustering.clusters)
    event = st.plotly_chart(
        _figure(discs),
        key="cluster-map",
        alt="Failures as dots, grouped into clusters",
        on_select="rerun",
        selection_mode=("points", "lasso", "box"),
        config={"displayModeBar": False},
    )
    markup.show(markup.styled(_caption(discs, clustering), "muted small"))
    traces = list(_by_mode(discs).values())
    chosen = [
        member
        for point in event["selection"]["points"]
        for member in traces[point["curve_number"]][point["point_index"]][1].members
    ]
    if chosen:
        show_members(chosen, key="map-members", title="Selected on the map")


def _caption(discs: Sequence[Disc], clustering: Clustering) -> str:
    per_dot = len(discs[0].dots[0].span)
    dot = "a failure" if per_dot == 1 else f"up to {per_dot:,} failures"
    left_out = len(clustering.clusters) - len(discs)
    return (
        f"A dot is {dot}, like clusters lie close, and the numbers are those of the table. "
        "Drag a lasso round dots, or click one, to list them."
        + (f" Only in the table: {count(left_out, 'small cluster')}." if left_out else "")
    )


def _by_mode(discs: Sequence[Disc]) -> dict[str, list[tuple[Disc, Dot]]]:
    """A trace for each mode, which gives the legend."""
    traces: dict[str, list[tuple[Disc, Dot]]] = {}
    for disc in discs:
        traces.setdefault(_legend_name(disc.cluster), []).extend((disc, dot) for dot in disc.dots)
    return traces


def _figure(discs: Sequence[Disc]) -> go.Figure:
    across = _span([(disc.x, disc.radius) for disc in discs])
    up = _span([(disc.y, disc.radius) for disc in discs])
    scale = min(_NARROWEST / (across[1] - across[0]), (_HEIGHT - 50) / (up[1] - up[0]))
    height = _HEIGHT if _DOT_WIDTH * scale < _LARGEST_DOT else _HEIGHT // 2
    chart = charts.figure(
        height,
        dragmode="lasso",
        showlegend=True,
        legend={"itemsizing": "constant"},
        xaxis={"visible": False, "range": across},
        yaxis={"visible": False, "range": up, "scaleanchor": "x"},
    )
    size = min(_DOT_WIDTH * scale * height / _HEIGHT, _LARGEST_DOT)
    for name, dots in _by_mode(discs).items():
        cluster = dots[0][0].cluster
        chart.add_scatter(
            x=[round(dot.x, 2) for _, dot in dots],
            y=[round(dot.y, 2) for _, dot in dots],
            mode="markers",
            name=text.chart(name),
            marker={"color": cluster_color(cluster), "size": size, "symbol": _symbol(cluster)},
            hovertext=[
                f"<b>{text.chart(disc.cluster.name, 110)}</b><br>{text.chart(dot.label, 110)}"
                for disc, dot in dots
            ],
            hoverinfo="text",
        )
    numbers = [
        {"x": disc.x, "y": disc.y + disc.radius, "text": str(rank), "showarrow": False, "yshift": 5}
        for rank, disc in enumerate(discs[:_NUMBERED], 1)
        if not disc.cluster.remainder
    ]
    return chart.update_layout(annotations=numbers)


def _symbol(cluster: Cluster) -> str:
    """Rings for the unexplained, whose grey is near that of a harness failure."""
    return "circle-open" if cluster.remainder else "circle"


def _span(extents: Sequence[tuple[float, float]]) -> tuple[float, float]:
    low = min(centre - radius for centre, radius in extents)
    return low - 2, max(centre + radius for centre, radius in extents) + 4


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
    advice = [markup.strong("Suggested fix."), cluster.fix]
    if rule := as_rule(cluster):
        advice.append(blocks.words(rule))
    markup.show(markup.block(markup.join(advice), "advice"))
    left, right = st.columns(2, gap="large")
    with left:
        _in_common(cluster)
    with right:
        _runs(cluster, where)
    _examples(cluster, where)
    show_members(cluster.members, key="cluster-members", title="Members")


def _rename(cluster: Cluster) -> None:
    @page.reporting
    def save() -> None:
        name = st.session_state[f"name-{cluster.id}"]
        name_cluster(session.selection(), current_detail(), cluster.id, name)

    with st.popover("Rename", icon=":material/edit:"), st.form("rename-cluster", border=False):
        st.text_input(
            "Name",
            cluster.name,
            key=f"name-{cluster.id}",
            help="It follows this problem as it grows. Leave it empty for the automatic name.",
        )
        st.form_submit_button("Save", on_click=save)


def _figures(cluster: Cluster, clustering: Clustering, address: str) -> None:
    share = f"{percent(cluster.size / clustering.failures)} of all {clustering.failures:,}"
    gain = clustering.gain(cluster)
    if cluster.read:
        share = (
            f"of the {sum(one.size for one in clustering.clusters if one.read):,} that were read"
        )
    alone = f"{cluster.alone:,} have no other decisive fault"
    if cluster.remainder:
        alone = "no cause is known"
    markup.tiles(
        [
            ("Failures", f"{cluster.size:,}", share, address),
            ("Success rate gained, at most", points(gain), alone, None),
            ("Runs affected", f"{len(cluster.runs):,}", "with one failure or more", None),
            ("Owner", cluster.owner.capitalize(), "of most of the root causes", None),
        ]
    )


def _in_common(cluster: Cluster) -> None:
    page.section("In common", _badge(cluster))
    facts = cluster.common or (
        "The log says that they failed, and no finding is enough to explain it.",
    )
    items = markup.join(Markup("<li>{}</li>").format(fact) for fact in facts)
    markup.show(Markup('<ul class="shared-facts">{}</ul>').format(items))


def _examples(cluster: Cluster, where: Filter) -> None:
    page.section("Typical examples")
    for one in cluster.examples:
        title = f"{one.task_id} · {session.run_label(one.run)}"
        link = markup.link(title, links.trajectory(one.trajectory_id, where))
        markup.show(
            link, markup.block(shorten(one.summary, 900 if cluster.read else 320), "muted small")
        )


def _runs(cluster: Cluster, where: Filter) -> None:
    runs = sorted(cluster.runs, key=lambda run: -run.size / run.failures)
    more = len(runs) - _MOST_RUNS
    note = f" Not shown: {count(more, 'run')} with a smaller share." if more > 0 else ""
    page.section("Share of each run's failures", f"With 95% intervals.{note}")
    bars = [
        charts.ChartBar(
            session.run_label(run.run),
            run.size,
            run.failures,
            links.url("explore", where.replace(runs=(run.run,))),
            cluster_color(cluster),
        )
        for run in runs[:_MOST_RUNS]
    ]
    charts.rates(bars, key="cluster-runs", alt="The cluster's share of each run's failures")


def main() -> None:
    """Draw the page."""
    page.require_trajectories("Clusters")
    page.header("Clusters")
    with st.spinner("Grouping the failures by cause"):
        clustering = find_clusters(session.selection(), current_detail())
    if clustering.warning:
        st.warning(text.markdown(clustering.warning))

    asked = st.query_params.get("cluster")
    if not clustering.clusters:
        explore = markup.link("Explore", links.explore())
        page.empty(
            "No failures to cluster", "Widen the filter, or look at the passes in ", explore, "."
        )
    elif cluster := clustering.find(asked):
        show_cluster(cluster, clustering)
    else:
        if asked:
            st.info("That cluster does not exist under this filter. These are the ones that do.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            page.lead(clustering.headline())
            show_detail_control()
        page.note_if_picked("No gain is given.")
        show_cluster_map(clustering)
        show_cluster_table(clustering)


main()
