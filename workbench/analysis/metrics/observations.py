"""SQL for a table with a row for each trajectory and a column for each metric asked for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from workbench.analysis.metrics.definitions import Metric

_STORED = ("workbench", "benchmark", "judge")


class Query(NamedTuple):
    """SQL, and the values of its `$name` marks."""

    sql: str
    params: dict[str, Any]


def observations(metrics: Sequence[Metric]) -> Query:
    """The columns of `trajectories`, and the metrics as `m0`, `m1`, ..., null where undefined.

    Trajectories that are excluded, such as those lost to an infrastructure error, are left out.
    """
    params = {
        f"name{index}": metric.stored_as or metric.id
        for index, metric in enumerate(metrics)
        if metric.source in ("mode", *_STORED)
    }
    values = ", ".join(f"({_value(m, i)})::DOUBLE AS m{i}" for i, m in enumerate(metrics))
    joins = _stored(metrics) + _wasted(metrics)
    return Query(f"SELECT t.*, {values} FROM trajectories t {joins} WHERE excluded IS NULL", params)


def _value(metric: Metric, index: int) -> str:
    if metric.source == "column":
        return metric.stored_as or metric.id
    if metric.source == "waste":
        return "coalesce(wasted, 0)"
    if metric.source == "mode":
        unchecked = f"""contains(coalesce(not_checked, ''), '"' || $name{index} || '":')"""
        return (
            f"CASE WHEN list_contains(modes, $name{index}) THEN 1 WHEN NOT {unchecked} THEN 0 END"
        )
    return f"stored{index}"


def _stored(metrics: Sequence[Metric]) -> str:
    wanted = {i: metric.source for i, metric in enumerate(metrics) if metric.source in _STORED}
    if not wanted:
        return ""
    columns = ", ".join(
        f"max(if(name = $name{index} AND source = '{source}', value, NULL)) AS stored{index}"
        for index, source in wanted.items()
    )
    names = ", ".join(f"$name{index}" for index in wanted)
    return f"""
        LEFT JOIN (
            SELECT trajectory_id, {columns} FROM measures WHERE name IN ({names}) GROUP BY 1
        ) USING (trajectory_id)
    """


def _wasted(metrics: Sequence[Metric]) -> str:
    if all(metric.source != "waste" for metric in metrics):
        return ""
    return """
        LEFT JOIN (
            SELECT trajectory_id, count(DISTINCT call) AS wasted FROM findings
            WHERE severity = 'waste' GROUP BY 1
        ) USING (trajectory_id)
    """
