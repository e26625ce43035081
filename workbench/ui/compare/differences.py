"""The chart of differences in success, for runs and for slices."""

from collections.abc import Sequence

import plotly.graph_objects as go

from workbench import palette
from workbench.analysis.metrics import phrases
from workbench.analysis.metrics.pairing import Shift
from workbench.ui import charts, text

_COLORS = {"rose": palette.PASS, "fell": palette.FAIL, None: palette.NEUTRAL}


def show_differences(rows: Sequence[tuple[object, Shift, str | None]], *, key: str) -> None:
    """Draw each (label, shift, address) in points with its interval, about a line at zero."""
    labels, shifts, urls = zip(*rows, strict=True)
    gaps = [shift.test.difference * 100 for shift in shifts]
    intervals = (shift.test.interval or (shift.test.difference,) * 2 for shift in shifts)
    spans = [(low * 100, high * 100) for low, high in intervals]
    chart = _frame(labels, reach=max(abs(end) * 1.1 for span in spans for end in span) or 1)
    stroke = {"color": palette.NEUTRAL, "thickness": 1.5, "width": 4}
    chart.add_scatter(
        x=gaps,
        y=list(range(len(rows))),
        mode="markers",
        marker={"size": 11, "color": [_COLORS[shift.direction] for shift in shifts]},
        error_x=charts.whiskers(gaps, spans) | stroke,
        customdata=[[url or ""] for url in urls],
        hovertext=[_hover(shift) for shift in shifts],
        hoverinfo="text",
    )
    charts.show(chart, key=key, alt="Differences in success with their 95% intervals")


def _frame(labels: Sequence[object], reach: float) -> go.Figure:
    chart = charts.figure(
        30 * len(labels) + 64,
        showlegend=False,
        xaxis={
            "title": "Difference in success, points",
            "range": [-reach, reach],
            "showgrid": True,
        },
        yaxis={
            "tickvals": list(range(len(labels))),
            "ticktext": [text.chart(label, 44) for label in labels],
            "range": [len(labels) - 0.5, -0.5],
            "showgrid": False,
        },
    )
    line = {"color": palette.NEUTRAL, "width": 1.5}
    return chart.add_shape(type="line", x0=0, x1=0, y0=0, y1=1, yref="paper", line=line)


def _hover(shift: Shift) -> str:
    span = phrases.change_span(shift.metric, shift.test.interval)
    return text.chart(f"{shift.test.difference * 100:+.1f} points ({span})")
