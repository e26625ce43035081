"""The table of clusters, and the control for how fine they are."""

import streamlit as st

from workbench import palette
from workbench.analysis.clusters.priorities import points
from workbench.analysis.clusters.records import DETAILS, LEVELS, Cluster, Clustering
from workbench.ui import links, markup, modes
from workbench.ui.windows import window
from workbench.wording import percent, shorten

_ROWS = 25
_HELP = (
    "Coarser gives one cluster for each cause. Finer splits causes by tool and argument. "
    "Finest gives one for each distinct signature."
)


def current_detail() -> int:
    """The level of detail in the URL."""
    return LEVELS.get(st.query_params.get("detail", ""), 0)


def cluster_address(cluster: Cluster | None) -> str:
    """A cluster's own view, or for None the list, at the current level of detail."""
    parameters = {"detail": DETAILS[current_detail()]} if current_detail() else {}
    return links.url("clusters", None, **parameters, **({"cluster": cluster.id} if cluster else {}))


def cluster_color(cluster: Cluster) -> str:
    """The colour of its commonest mode."""
    return palette.mode_color(cluster.mode) if cluster.mode else palette.NEUTRAL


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
        columns = ("#", "Cluster", "Mode", "Failures", "Share", "Gain at most", "Most affected run")
        markup.table(columns, rows, numeric=("#", "Failures", "Share", "Gain at most"))


def _row(rank: int, cluster: Cluster, clustering: Clustering) -> tuple[object, ...]:
    address, share = cluster_address(cluster), cluster.size / clustering.failures
    others = markup.styled(f"+{len(cluster.modes) - 1}", "muted") if cluster.modes[1:] else ""
    worst = max(cluster.runs, key=lambda run: run.size)
    return (
        markup.styled(rank, "muted"),
        markup.link(cluster.name, address),
        markup.styled(markup.join([modes.badge(cluster.mode), others]), "nowrap")
        if cluster.mode
        else None,
        markup.link(f"{cluster.size:,}", address),
        markup.bar(share, cluster_color(cluster)) + markup.styled(percent(share), "share"),
        points(clustering.gain(cluster)),
        markup.styled(f"{shorten(worst.run, 28)} ({worst.size:,})", "muted small nowrap"),
    )
