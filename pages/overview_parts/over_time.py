"""Overview over time: volume and failures, root causes, and what is new or rising."""

from collections import Counter
from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from workbench import palette, wording
from workbench.analysis.clusters.grouping import find_clusters
from workbench.analysis.timeline import OverTime, clock, iso, timeline, trends
from workbench.store.selection import Selection
from workbench.ui import charts, links, markup, modes, page, session, text

_HEIGHT = 240
_CHARTED_MODES = 4
_LISTED_TRENDS = 5


def show_timeline(selection: Selection) -> None:
    """Draw the section, if the trajectories have times."""
    found = session.cached(timeline, selection)
    if found is None:
        return
    untimed = f" Without a time, and not shown: {found.untimed:,}." * bool(found.untimed)
    compare = markup.link("Compare two periods", links.url("compare", by="time"))
    note = (
        f"A bar is {wording.duration(found.seconds)}, in UTC; click one to filter to it.{untimed} "
    )
    page.section("Over time", note, compare, ".")
    _trends(selection)
    causes = Counter[str]()
    for period in found.periods:
        causes.update(period.causes)
    columns = st.columns(2 if causes else 1, gap="large")
    with columns[0]:
        failures = [period.failures for period in found.periods]
        others = [period.trajectories - period.failures for period in found.periods]
        series = [
            ("Failures", palette.FAIL, failures),
            ("Other trajectories", palette.FAINT, others),
        ]
        charts.show(_figure(found, series), key="volume", alt="Trajectories and failures over time")
    if causes:
        with columns[1]:
            chart = _figure(found, _by_mode(found, [mode for mode, _ in causes.most_common()]))
            charts.show(chart, key="causes-over-time", alt="Root causes over time")


def _trends(selection: Selection) -> None:
    found = list(session.cached(trends, selection).values())[:_LISTED_TRENDS]
    clustering = find_clusters(selection) if found else None
    for trend in found:
        if clustering and (cluster := clustering.find(trend.cluster)):
            name = markup.link(cluster.name, links.url("clusters", cluster=cluster.id))
            evidence = markup.styled(trend.sentence(), "muted small")
            markup.show(markup.join([markup.pill(trend.change, "fail"), name, evidence]))


def _by_mode(found: OverTime, ranked: Sequence[str]) -> list[tuple[str, str, list[int]]]:
    groups = [(modes.label(one), palette.mode_color(one), [one]) for one in ranked[:_CHARTED_MODES]]
    if rest := list(ranked[_CHARTED_MODES:]):
        groups.append(("Other modes", palette.FAINT, rest))
    return [
        (name, color, [sum(period.causes.get(one, 0) for one in held) for period in found.periods])
        for name, color, held in groups
    ]


def _figure(found: OverTime, series: Sequence[tuple[str, str, list[int]]]) -> go.Figure:
    starts, where = [period.start for period in found.periods], session.current_filter()
    addresses = [
        [links.url("overview", where.replace(since=iso(at), until=iso(at + found.seconds)))]
        for at in starts
    ]
    chart = charts.figure(
        _HEIGHT,
        barmode="stack",
        showlegend=True,
        legend_traceorder="normal",
        xaxis={"type": "date"},
    )
    if max(map(sum, zip(*(counts for _, _, counts in series), strict=True))) < 6:
        chart.update_yaxes(dtick=1)
    for name, color, counts in series:
        chart.add_bar(
            x=[iso(at + found.seconds // 2) for at in starts],
            y=counts,
            width=found.seconds * 850,  # In milliseconds, less a gap.
            name=text.chart(name),
            marker_color=color,
            customdata=addresses,
            hovertext=[
                f"{clock(at)}<br>{text.chart(name)}: {n:,}"
                for at, n in zip(starts, counts, strict=True)
            ],
            hoverinfo="text",
        )
    return chart
