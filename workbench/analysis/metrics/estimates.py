"""Each run's mean of any metrics, whole or by slice, with n and an interval."""

from collections.abc import Sequence
from itertools import groupby
from math import inf, isclose

from classifiers.records import Record
from workbench.analysis.disk_cache import cached_on_disk
from workbench.analysis.metrics.definitions import Metric
from workbench.analysis.metrics.observations import NO_VALUE, observations, sliced
from workbench.analysis.statistics import Interval, TaskSums, mean_interval, rate_interval
from workbench.measures.conventions import rank
from workbench.store.selection import Selection

MOST_SLICES = 40
"""How many values of a dimension are reported. The largest are kept."""


class Estimate(Record, frozen=True):
    """One metric's mean over some trajectories."""

    value: float
    """The mean."""
    n: int
    """The trajectories for which the metric is defined."""
    interval: Interval | None
    """The 95% interval, with a task's trials taken together; None for a mean with no spread."""


Estimates = dict[str, Estimate]


@cached_on_disk
def estimate(selection: Selection, metrics: Sequence[Metric]) -> dict[str, Estimates]:
    """By run and then by metric id. A metric that a run never defines is absent."""
    found: dict[str, Estimates] = {}
    # A family at a time keeps the rows of a million trajectories narrow enough for memory.
    for _, family in groupby(metrics, key=lambda metric: metric.family):
        for run, _slice, estimates in _estimate(selection, list(family), None):
            found.setdefault(run, {}).update(estimates)
    return found


def estimate_by(selection: Selection, metric: Metric, dimension: str) -> dict[str, Estimates]:
    """By value of the dimension, in its natural order, and then by run."""
    found: dict[str, Estimates] = {}
    for run, value, estimates in _estimate(selection, [metric], dimension):
        if estimates:
            found.setdefault(value, {})[run] = estimates[metric.id]
    return {
        value: found[value] for value in sorted(found, key=lambda one: (one == NO_VALUE, rank(one)))
    }


def trajectories_behind(
    selection: Selection, metric: Metric, dimension: str | None = None, value: str = ""
) -> list[str]:
    """The ids that explain a figure: those short of a score, or those that add to anything else."""
    rows = sliced(selection, observations([metric]), dimension)
    telling = "m0 < 1" if metric.better == "higher" else "m0 > 0"
    query = f"SELECT trajectory_id FROM ({rows.sql}) WHERE slice = $slice AND {telling}"
    return [row[0] for row in selection.rows(query, rows.params | {"slice": value})]


def _estimate(
    selection: Selection, metrics: Sequence[Metric], dimension: str | None
) -> list[tuple[str, str, Estimates]]:
    rows = sliced(selection, observations(metrics), dimension)
    indexes = range(len(metrics))
    per_task = ", ".join(
        f"sum(m{i}) AS y{i}, count(m{i}) AS n{i}, min(m{i}) AS low{i}, max(m{i}) AS high{i}"
        for i in indexes
    )
    sums = ", ".join(
        f"[count(y{i}), sum(y{i}), sum(n{i}), sum(y{i} * y{i}), sum(y{i} * n{i}), "
        f"sum(n{i} * n{i}), min(min(low{i})) OVER (), max(max(high{i})) OVER ()]::DOUBLE[]"
        for i in indexes
    )
    result = selection.rows(
        f"""
        WITH tasks AS (
            SELECT run, slice, min(position) AS position, {per_task}
            FROM ({rows.sql}) GROUP BY run, slice, suite, task_id
        ), groups AS (
            SELECT run, slice, min(position) AS position, [{sums}] AS sums,
                   sum(count(y0)) OVER (PARTITION BY slice) AS size
            FROM tasks GROUP BY run, slice
        )
        SELECT run, slice, sums FROM groups
        QUALIFY dense_rank() OVER (ORDER BY size DESC, slice) <= {MOST_SLICES} ORDER BY position
        """,
        rows.params,
    )
    return [
        (run, value, {m.id: _finish(m, s) for m, s in zip(metrics, each, strict=True) if s[0]})
        for run, value, each in result
    ]


def _finish(metric: Metric, numbers: list[float]) -> Estimate:
    tasks, *moments, least, most = numbers
    sums = TaskSums(int(tasks), *moments)
    return Estimate(sums.total / sums.count, int(sums.count), _interval(metric, sums, least, most))


def _interval(metric: Metric, sums: TaskSums, least: float, most: float) -> Interval | None:
    """`least` and `most` are the metric's extremes in the whole selection."""
    if metric.unit == "share":
        return rate_interval(sums)
    interval = mean_interval(sums)
    if interval is None or isclose(*interval):
        return None
    # A logged score declares no scale, so its values have to tell.
    bounded = metric.bounded or (metric.family == "logged" and 0 <= least <= most <= 1)
    return max(interval[0], 0.0 if least >= 0 else -inf), min(interval[1], 1.0 if bounded else inf)
