"""The map of failures. A lasso or a click lists the trajectories under it."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from workbench.analysis.clusters.dot_map import Disc, Dot, dot_map
from workbench.analysis.clusters.records import Clustering
from workbench.ui import charts, markup, modes, text
from workbench.ui.problems.cluster_list import cluster_color
from workbench.ui.problems.members import show_members
from workbench.wording import count

_HEIGHT = 460
_NARROWEST = 900
_NUMBERED = 25
_DOT_WIDTH = 1.45
_LARGEST_DOT = 16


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
        config={"displaylogo": False, "modeBarButtonsToRemove": ["toImage", "autoScale2d"]},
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


def _by_mode(discs: Sequence[Disc]) -> dict[str | None, list[tuple[Disc, Dot]]]:
    """A trace for each mode, which gives the legend."""
    traces: dict[str | None, list[tuple[Disc, Dot]]] = {}
    for disc in discs:
        traces.setdefault(disc.cluster.mode, []).extend((disc, dot) for dot in disc.dots)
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
    for mode, dots in _by_mode(discs).items():
        chart.add_scatter(
            x=[round(dot.x, 2) for _, dot in dots],
            y=[round(dot.y, 2) for _, dot in dots],
            mode="markers",
            name=text.chart(modes.label(mode) if mode else "Unexplained"),
            marker={"color": cluster_color(dots[0][0].cluster), "size": size},
            hovertext=[
                f"<b>{text.chart(disc.cluster.name, 110)}</b><br>{text.chart(dot.label, 110)}"
                for disc, dot in dots
            ],
            hoverinfo="text",
        )
    numbers = [
        {"x": disc.x, "y": disc.y + disc.radius, "text": str(rank), "showarrow": False, "yshift": 5}
        for rank, disc in enumerate(discs[:_NUMBERED], 1)
    ]
    return chart.update_layout(annotations=numbers)


def _span(extents: Sequence[tuple[float, float]]) -> tuple[float, float]:
    low = min(centre - radius for centre, radius in extents)
    return low - 2, max(centre + radius for centre, radius in extents) + 4
