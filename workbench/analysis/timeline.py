"""Trajectories over time: their volume, their failures, and the problems that are new or rising."""

from collections import defaultdict
from datetime import UTC, datetime
from math import ceil, floor
from typing import Literal

from classifiers.records import Record
from workbench.analysis.clusters.failures import failures_of
from workbench.analysis.clusters.grouping import outline_of
from workbench.analysis.outcomes import picks_by_result
from workbench.analysis.statistics import ALPHA, correct
from workbench.store.selection import Selection

_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_WIDTHS = (
    1,
    5,
    15,
    _MINUTE,
    5 * _MINUTE,
    15 * _MINUTE,
    _HOUR,
    3 * _HOUR,
    6 * _HOUR,
    _DAY,
    7 * _DAY,
)
_MOST_PERIODS = 48
TIMED = "started BETWEEN 0 AND 1e11"
"""The condition that a trajectory has a time that a calendar can show."""
# A problem that began a moment ago hardly shows in the last quarter.
_LATEST = (0.25, 0.05)
_FEWEST_CASES = 3

# Attempts at one task fail together, so a task counts once on each side of the cut.
_CASES = f"""
    SELECT cluster, count(DISTINCT unit) FILTER (started < $cut),
           count(DISTINCT unit) FILTER (started >= $cut)
    FROM (SELECT position, started,
                 if(task_derived, hash(position), hash(suite, task_id)) AS unit
          FROM trajectories WHERE {TIMED} AND excluded IS NULL)
    LEFT JOIN members USING (position) GROUP BY ROLLUP (cluster)
    HAVING cluster IS NOT NULL OR grouping(cluster) = 1 ORDER BY cluster NULLS FIRST
"""


class Period(Record, frozen=True):
    """The trajectories that began in one stretch of time."""

    start: float
    trajectories: int
    failures: int
    """By the outcome where it is logged, else by the verdict."""
    causes: dict[str, int]
    """Failures by the mode of their root cause."""


class OverTime(Record, frozen=True):
    """Periods of equal length. Those without a trajectory are left out."""

    seconds: int
    periods: tuple[Period, ...]
    untimed: int
    """Trajectories that have no time."""


class Trend(Record, frozen=True):
    """A problem that is clearly commoner of late. The counts are of tasks."""

    cluster: str
    """Its id."""
    change: Literal["new", "rising"]
    since: float
    before: tuple[int, int]
    """Those with the problem and all, before `since`."""
    after: tuple[int, int]

    def sentence(self) -> str:
        """The evidence."""
        (was, then), (now, recent) = self.before, self.after
        when = clock(self.since)
        return f"In {now:,} of {recent:,} tasks since {when}, and {was:,} of {then:,} before."


def iso(moment: float) -> str:
    """A time as a filter takes it, in UTC."""
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%S}"


def clock(moment: float) -> str:
    """A time for a reader."""
    return f"{iso(moment).replace('T', ' ').removesuffix(':00')} UTC"


def time_span(selection: Selection) -> tuple[float, float] | None:
    """When the first and the last trajectory began; None without two different times."""
    [(first, last)] = selection.rows(
        f"SELECT min(started), max(started) FROM trajectories WHERE {TIMED}"
    )
    return (first, last) if first != last else None


def timeline(selection: Selection) -> OverTime | None:
    """The selection over time; None unless it spans several periods."""
    if (span := time_span(selection)) is None:
        return None
    least = (span[1] - span[0]) / _MOST_PERIODS
    width = next((one for one in _WIDTHS if one >= least), ceil(least / _WIDTHS[-1]) * _WIDTHS[-1])
    query = f"""
        SELECT floor(started / {width}) * {width}, failed, root_mode, count(*) FROM trajectories
        WHERE {TIMED} GROUP BY ALL ORDER BY ALL
    """
    groups = defaultdict(list)
    for start, *rest in selection.rows(query):
        groups[start].append(rest)
    periods = tuple(
        Period(
            start,
            sum(size for _, _, size in rows),
            sum(size for failed, _, size in rows if failed),
            {mode: size for failed, mode, size in rows if failed and mode},
        )
        for start, rows in groups.items()
    )
    untimed = selection.count() - sum(period.trajectories for period in periods)
    return OverTime(width, periods, untimed) if len(periods) > 1 else None


def trends(selection: Selection) -> dict[str, Trend]:
    """By cluster id, those that the latest trajectories have more of than chance explains.

    This is Fisher's exact test, corrected for the number of clusters (Benjamini and Hochberg).
    """
    if picks_by_result(selection.filter) or time_span(selection) is None:
        return {}
    outline = outline_of(selection, 0)
    if not outline.groups:
        return {}
    tables = {"members": failures_of(selection).numbered(outline.groups)}
    query = f"SELECT quantile_disc(started, ?) FROM trajectories WHERE {TIMED}"
    tested = []
    for cut in {floor(selection.rows(query, [1 - share])[0][0]) for share in _LATEST}:
        (_, earlier, later), *clusters = selection.rows(_CASES, {"cut": cut}, tables)
        tested += [
            Trend(
                outline.clustering.clusters[index].id,
                "rising" if was else "new",
                cut,
                (was, earlier),
                (now, later),
            )
            for index, was, now in clusters
            if earlier and was + now >= _FEWEST_CASES
        ]
    p_values = correct([_p_value(trend) for trend in tested], "fdr_bh")
    found: dict[str, Trend] = {}
    for p_value, trend in sorted(
        zip(p_values, tested, strict=True), key=lambda one: (one[0], one[1].since)
    ):
        if p_value < ALPHA and trend.after[0] >= _FEWEST_CASES:
            found.setdefault(trend.cluster, trend)
    return found


def _p_value(trend: Trend) -> float:
    from scipy.stats import hypergeom

    (was, earlier), (now, later) = trend.before, trend.after
    return float(hypergeom.sf(now - 1, earlier + later, was + now, later))
