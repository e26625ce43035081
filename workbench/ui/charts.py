"""One Plotly style, and marks that lead to the trajectories behind them.

Pass names from a log through `workbench.ui.text.chart` in any figure that you build yourself.
"""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from classifiers.records import Record
from workbench import palette, wording
from workbench.analysis.statistics import wilson
from workbench.ui import links, text

_ROW_HEIGHT = 28
_AXIS_HEIGHT = 26
_LABEL_ENDS = 18


class ChartBar(Record, frozen=True):
    """One row of a bar chart: `count` out of `total`."""

    label: str
    count: int
    total: int
    url: str | None = None
    """Where a click leads; see `workbench.ui.links`."""
    color: str = palette.ACCENT
    note: str = ""
    """A further line of hover text."""
    interval: tuple[float, float] | None = None
    """For a rate, its 95% interval if that is not Wilson's."""
    failed: int | None = None
    """For a count, how many of them failed. That part of the bar is drawn in red."""


def figure(height: int = 320, **layout: Any) -> go.Figure:
    """An empty figure in the house style. Its text and grid follow the light or dark theme."""
    styled = go.Figure(
        layout={
            "height": height,
            "margin": {"l": 0, "r": 8, "t": 8, "b": 0},
            "minreducedheight": 20,
            "dragmode": False,
            "barcornerradius": 3,
            "hoverlabel": {"align": "left"},
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "title": ""},
            "xaxis": {"automargin": True, "zeroline": False, "tickfont": {"size": 13}},
            "yaxis": {"automargin": True, "zeroline": False, "tickfont": {"size": 13}},
        }
    )
    return styled.update_layout(**layout) if layout else styled


def show(chart: go.Figure, *, key: str, alt: str) -> None:
    """Draw a figure. A mark whose `customdata` is, or starts with, an address leads there."""

    def clicked() -> None:
        for point in st.session_state[key]["selection"]["points"]:
            data = point.get("customdata")
            url = data[0] if isinstance(data, list) and data else data
            if isinstance(url, str) and links.is_address(url):
                links.follow_soon(url)

    st.plotly_chart(
        chart,
        key=key,
        alt=alt,
        on_select=clicked,
        selection_mode="points",
        config={"displayModeBar": False},
    )


def whiskers(values: Sequence[float], bounds: Sequence[tuple[float, float]]) -> dict[str, Any]:
    """Intervals as Plotly's error bars, which are measured from each value."""
    return {
        "array": [high - value for value, (_, high) in zip(values, bounds, strict=True)],
        "arrayminus": [value - low for value, (low, _) in zip(values, bounds, strict=True)],
    }


def rates(bars: Sequence[ChartBar], *, key: str, alt: str) -> None:
    """Draw rates as bars, each with its n and its 95% interval."""
    bars = [bar for bar in bars if bar.total]
    shares = [bar.count / bar.total for bar in bars]
    bounds = [bar.interval or wilson(bar.count, bar.total) or (0.0, 1.0) for bar in bars]
    notes = [
        f"<b>{text.chart(wording.percent(share))}</b> ({bar.count:,} of {bar.total:,})"
        for bar, share in zip(bars, shares, strict=True)
    ]
    hovers = [
        f"{note}<br>95% interval {low:.1%} to {high:.1%}"
        for note, (low, high) in zip(notes, bounds, strict=True)
    ]
    chart = _rows(bars, shares, notes, hovers)
    chart.data[0].error_x = whiskers(shares, bounds) | {
        "color": "#d5d9e3" if st.context.theme.type == "dark" else "#39414f",
        "thickness": 1.5,
        "width": 3,
    }
    chart.update_layout(height=chart.layout.height + _AXIS_HEIGHT, margin_b=_AXIS_HEIGHT)
    chart.update_xaxes(tickformat=".0%", range=[0, 1], showgrid=True)
    show(chart, key=key, alt=alt)


def counts(bars: Sequence[ChartBar], *, key: str, alt: str) -> None:
    """Draw counts as bars, each with its share of its total."""
    shares = (wording.percent(bar.count / bar.total if bar.total else None) for bar in bars)
    notes = [
        f"<b>{bar.count:,}</b> ({text.chart(share)})"
        for bar, share in zip(bars, shares, strict=True)
    ]
    notes = [
        note + f", {bar.failed:,} failed" if bar.failed is not None else note
        for note, bar in zip(notes, bars, strict=True)
    ]
    hovers = [f"{bar.count:,} of {bar.total:,}" for bar in bars]
    chart = _rows(bars, [bar.count for bar in bars], notes, hovers)
    if any(bar.failed for bar in bars):
        failures = [bar.failed or 0 for bar in bars]
        chart.add_bar(x=failures, orientation="h", marker_color=palette.FAIL, hoverinfo="skip")
        chart.update_layout(barmode="overlay")
    show(chart.update_xaxes(visible=False), key=key, alt=alt)


def _rows(
    bars: Sequence[ChartBar], lengths: Sequence[float], notes: Sequence[str], hovers: Sequence[str]
) -> go.Figure:
    """Horizontal bars with names on the left and figures on the right."""
    # Rows are numbered because shortened names may coincide.
    places = list(range(len(bars)))
    axis = {"tickvals": places, "range": [len(bars) - 0.5, -0.5], "showgrid": False}
    names = [text.chart(_ends(bar.label)) for bar in bars]
    beside = {"overlaying": "y", "side": "right", "automargin": True, "zeroline": False}
    chart = figure(
        _ROW_HEIGHT * len(bars) + 10,
        bargap=0.36,
        # A click anywhere in a row reaches its bar, however short that is.
        hovermode="y",
        showlegend=False,
        yaxis=axis | {"ticktext": names},
        yaxis2=axis | beside | {"ticktext": list(notes), "tickfont": {"size": 13}},
    )
    chart.add_bar(
        x=list(lengths),
        y=places,
        orientation="h",
        marker_color=[bar.color for bar in bars],
        customdata=[[bar.url or ""] for bar in bars],
        hovertext=[
            "<br>".join(filter(None, (text.chart(bar.label), hover, text.chart(bar.note))))
            for bar, hover in zip(bars, hovers, strict=True)
        ],
        hoverinfo="text",
    )
    # Plotly draws the second axis only if a trace uses it.
    return chart.add_scatter(x=[], y=[], yaxis="y2")


def _ends(label: str) -> str:
    """A long name without its middle, since runs and tools tend to differ at either end."""
    if len(label) <= 2 * _LABEL_ENDS + 1:
        return label
    return f"{label[:_LABEL_ENDS]}…{label[-_LABEL_ENDS:]}"
