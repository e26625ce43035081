"""Estimates and differences between runs, as tables and as dots with their intervals."""

from collections.abc import Mapping, Sequence, Sized
from typing import NamedTuple

import plotly.graph_objects as go
import streamlit as st
from markupsafe import Markup

from workbench import palette
from workbench.analysis.metrics import phrases
from workbench.analysis.metrics.definitions import Metric
from workbench.analysis.metrics.estimates import Estimate
from workbench.analysis.metrics.pairing import Shift
from workbench.ui import charts, links, markup, session, text

_LABEL_LENGTH = 36
_MOST_COLUMNS = 6
_MOST_COLORS = 8
_SPREAD = 0.62

_COLORS = {"rose": palette.PASS, "fell": palette.FAIL, None: palette.NEUTRAL}

ShiftRow = tuple[object, Shift, str | None, str | None]
"""A label, the shift, and where the base and the new figure lead."""


class RateDot(NamedTuple):
    """One estimate, and the way to the trajectories behind it."""

    metric: Metric
    estimate: Estimate
    url: str


def run_color(run: str) -> str:
    """A run's colour, the same under any filter."""
    return palette.series_color([known.name for known in session.snapshot().runs].index(run))


def run_name(run: str) -> Markup:
    """A run's name beside its colour."""
    return Markup('<span class="mode" style="--color:{}" title="{}">{}</span>').format(
        run_color(run), run, session.run_label(run)
    )


def dot(metric: Metric, estimate: Estimate, run: str, **slice_: str) -> RateDot:
    """An estimate that leads to the list of what explains it; `by` and `value` name a slice."""
    where = session.current_filter()
    if metric.source == "mode" and not slice_:
        return RateDot(metric, estimate, links.explore(runs=(run,), modes=(metric.stored_as,)))
    return RateDot(
        metric, estimate, links.url("metrics", where, behind=metric.id, of=run, **slice_)
    )


def _cell(found: RateDot | None) -> Markup | None:
    """The value as a link, over its interval and n."""
    if found is None:
        return None
    metric, estimate, url = found
    value = markup.link(markup.strong(phrases.figure(metric, estimate.value)), url)
    detail = (phrases.span(metric, estimate.interval), f"n = {estimate.n:,}")
    return markup.join([value, *(markup.block(line, "muted small") for line in detail)], "")


def show_table(
    head: str, labels: Sequence[object], runs: Mapping[str, Sequence[RateDot | None]], *, key: str
) -> None:
    """Draw each run's estimate for each label. Many runs go down the side, where they fit."""
    cells = {run_name(run): [_cell(found) for found in dots] for run, dots in runs.items()}
    with st.container(key=f"estimates-{key}"):
        if is_crowded(labels, runs):
            columns = [markup.block(label, "wrapped") for label in labels]
            markup.table(["Run", *columns], [(run, *own) for run, own in cells.items()], columns)
        else:
            markup.table([head, *cells], list(zip(labels, *cells.values(), strict=True)), cells)


def is_crowded(labels: Sized, runs: Sized) -> bool:
    """Whether a table is better off with a row for each run."""
    return len(runs) > max(_MOST_COLUMNS, len(labels))


def show_dots(
    rows: Sequence[str],
    runs: Mapping[str, Sequence[RateDot | None]],
    *,
    key: str,
    curve: bool = False,
) -> None:
    """Draw each run's estimate for each row. A curve has the rows along the bottom, joined up."""
    if len(runs) > _MOST_COLORS and not curve:
        _show_ranked(rows, runs, key)
        return
    metric = next(found.metric for dots in runs.values() for found in dots if found)
    names = {
        "tickvals": list(range(len(rows))),
        "ticktext": [text.chart(row, _LABEL_LENGTH) for row in rows],
        "range": [-0.5, len(rows) - 0.5] if curve else [len(rows) - 0.5, -0.5],
        "showgrid": False,
    }
    values = {"showgrid": True, "rangemode": "tozero"} | _scale(metric)
    height = 340 if curve else min(70 + len(rows) * max(28, 11 * len(runs) + 14), 1600)
    across, up = (names, values) if curve else (values, names)
    chart = charts.figure(height, xaxis=across, yaxis=up, showlegend=True)
    for index, (run, dots) in enumerate(runs.items()):
        offset = ((index + 0.5) / len(runs) - 0.5) * _SPREAD * (0.4 if curve else 1)
        drawn = [(row, found) for row, found in enumerate(dots) if found]
        places = [row + offset for row, _ in drawn]
        means = [found.estimate.value for _, found in drawn]
        bounds = [found.estimate.interval or (found.estimate.value,) * 2 for _, found in drawn]
        errors = charts.whiskers(means, bounds) | {"thickness": 1.2, "width": 0}
        along = {"x": places, "y": means, "error_y": errors}
        chart.add_scatter(
            **(along if curve else {"x": means, "y": places, "error_x": errors}),
            name=text.chart(session.run_label(run), _LABEL_LENGTH),
            mode="lines+markers" if curve else "markers",
            marker={"size": 9, "color": run_color(run)},
            cliponaxis=False,
            customdata=[[found.url] for _, found in drawn],
            hovertext=[_hover(run, rows[row], found) for row, found in drawn],
            hoverinfo="text",
        )
    if not curve:
        _shade_rows(chart, len(rows))
    charts.show(chart, key=key, alt="Each run's mean with its 95% interval; the table has the same")


def _show_ranked(
    rows: Sequence[str], runs: Mapping[str, Sequence[RateDot | None]], key: str
) -> None:
    """Colours cannot tell so many runs apart, so one row is drawn at a time, with runs by name."""
    filled = [row for row in range(len(rows)) if any(dots[row] for dots in runs.values())]
    row = st.selectbox(
        "Picture of", filled, format_func=rows.__getitem__, key=f"{key}-row", width=360
    )
    found = [(run, dot) for run, dots in runs.items() if (dot := dots[row])]
    found.sort(key=lambda pair: -pair[1].estimate.value)
    means = [dot.estimate.value for _, dot in found]
    bounds = [dot.estimate.interval or (dot.estimate.value,) * 2 for _, dot in found]
    names = {
        "tickvals": list(range(len(found))),
        "ticktext": [text.chart(session.run_label(run)) for run, _ in found],
        "range": [len(found) - 0.5, -0.5],
        "showgrid": False,
    }
    values = {"showgrid": True, "rangemode": "tozero"} | _scale(found[0][1].metric)
    chart = charts.figure(24 * len(found) + 40, xaxis=values, yaxis=names, showlegend=False)
    chart.add_scatter(
        x=means,
        y=names["tickvals"],
        error_x=charts.whiskers(means, bounds) | {"thickness": 1.2, "width": 0},
        mode="markers",
        marker={"size": 9, "color": palette.ACCENT},
        cliponaxis=False,
        customdata=[[dot.url] for _, dot in found],
        hovertext=[_hover(run, rows[row], dot) for run, dot in found],
        hoverinfo="text",
    )
    charts.show(chart, key=key, alt="Each run's mean with its 95% interval; the table has the same")


def _shade_rows(chart: go.Figure, rows: int) -> None:
    for row in range(0, rows, 2):
        band = {"y0": row - 0.5, "y1": row + 0.5, "x0": 0, "x1": 1, "xref": "paper"}
        chart.add_shape(
            **band, fillcolor=palette.NEUTRAL, opacity=0.07, line_width=0, layer="below"
        )


def _scale(metric: Metric) -> dict[str, object]:
    if metric.family == "modes":
        return {"tickformat": ".0%"}
    if metric.bounded:
        return {"range": [0, 1.02], "tickformat": ".0%" if metric.unit == "share" else ".1f"}
    return {}


def _hover(run: str, row: str, found: RateDot) -> str:
    metric, estimate, _ = found
    lines = (
        f"{session.run_label(run)}, {row}",
        f"{phrases.figure(metric, estimate.value)}, n = {estimate.n:,}",
        f"95% interval {phrases.span(metric, estimate.interval)}",
    )
    return "<br>".join(text.chart(line, 120) for line in lines)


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
        hovertext=[_difference_hover(shift) for shift in shifts],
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


def _difference_hover(shift: Shift) -> str:
    span = phrases.change_span(shift.metric, shift.test.interval)
    return text.chart(f"{shift.test.difference * 100:+.1f} points ({span})")


def shift_table(heads: tuple[str, str, str], rows: Sequence[ShiftRow], unit: str = "Tasks") -> None:
    """Draw shifts under the names of their label, base and new columns."""
    columns = [*heads, "Change", "95% interval", unit, "p, corrected", ""]
    markup.table(columns, [_shift_cells(*row) for row in rows], numeric=columns[1:-1])


def _shift_cells(
    label: object, shift: Shift, base_url: str | None, new_url: str | None
) -> list[object]:
    metric, test = shift.metric, shift.test
    sides = ((shift.base, base_url), (shift.new, new_url))
    written = [(phrases.figure(metric, value), url) for value, url in sides]
    own = f"{test.method} test; before correction, {phrases.p_phrase(test.p_value)}"
    return [
        label,
        *(markup.link(value, url) if url else value for value, url in written),
        markup.strong(phrases.change(metric, test.difference)),
        markup.styled(phrases.change_span(metric, test.interval), "muted"),
        f"{shift.tasks:,}",
        markup.styled(phrases.p_value(shift.p_corrected), "", own),
        _direction(shift),
    ]


def _direction(shift: Shift) -> Markup:
    if shift.direction is None:
        return markup.styled("unclear", "muted small", "Not significant after correction")
    if shift.metric.better is None:
        return markup.pill(shift.direction, "recovered")
    good = (shift.direction == "rose") == (shift.metric.better == "higher")
    return markup.pill(shift.direction, "pass" if good else "fail")
