"""Paired tests of any metrics between two sides that share their tasks."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

import msgspec

from classifiers.findings import Basis
from classifiers.records import Record
from workbench.analysis.metrics.definitions import Metric
from workbench.analysis.metrics.observations import Query, observations
from workbench.analysis.statistics import ALPHA, PairedTest, TaskDifferences, correct, paired_test
from workbench.measures.conventions import HARD, SIMPLE, TWIN_KEYS, WORDING_KEYS
from workbench.store.selection import Selection

# Means of the same values, summed in another order, may differ by this much.
_ROUNDING = 1e-9

_BASES = " ".join(f"WHEN '{basis}' THEN {1 << n}" for n, basis in enumerate(get_args(Basis)))
EQUAL_EVIDENCE = " = ".join(
    f"bit_or(CASE basis {_BASES} END) FILTER (run = ${side} AND excluded IS NULL)"
    for side in ("base", "new")
)
"""An aggregate over one task: whether both runs' verdicts rest on the same kinds of evidence."""


class Shift(Record, frozen=True):
    """How one metric moved from the base to the new side, over the tasks where both have it."""

    metric: Metric
    """What was measured."""
    tasks: int
    """How many tasks."""
    base: float
    """The mean over tasks on the base side."""
    new: float
    """The same on the new side."""
    up: int
    """Tasks on which it rose."""
    down: int
    """Tasks on which it fell."""
    test: PairedTest
    """The difference, its interval and its own p-value."""
    p_corrected: float
    """The p-value after Holm's correction for the shifts that were tested along with it."""

    @property
    def direction(self) -> Literal["rose", "fell"] | None:
        """Which way it moved; None unless that is significant after correction."""
        if self.p_corrected >= ALPHA:
            return None
        return "rose" if self.test.difference > 0 else "fell"

    def to_json(self) -> dict[str, Any]:
        """The figures, as the commands print them."""
        return {
            "tasks": self.tasks,
            "base": self.base,
            "new": self.new,
            "difference": self.test.difference,
            "interval": self.test.interval and list(self.test.interval),
            "p_value": self.test.p_value,
            "p_corrected": self.p_corrected,
        }


def task_means(metrics: Sequence[Metric], base: str, new: str) -> Query:
    """A row for each task, with each metric's mean in two runs as `base0`, `new0`, ...

    A metric that comes from the findings is null where the two rest on different evidence.
    """
    observed = observations(metrics)
    means = ", ".join(
        f"if({EQUAL_EVIDENCE if _is_diagnosed(metric) else 'true'}, "
        f"avg(if(run = ${side}, m{index}, NULL)), NULL) AS {side}{index}"
        for index, metric in enumerate(metrics)
        for side in ("base", "new")
    )
    sql = f"""
        SELECT suite, task_id, min(position) AS position, {means},
               min(trajectory_id) FILTER (run = $base) AS base_id,
               min(trajectory_id) FILTER (run = $new) AS new_id
        FROM ({observed.sql}) GROUP BY suite, task_id
    """
    return Query(sql, observed.params | {"base": base, "new": new})


def _is_diagnosed(metric: Metric) -> bool:
    return metric.source in ("mode", "waste") or metric.id == "clean_rate"


def paired_sums(index: int) -> str:
    """An SQL aggregate over the columns `base<index>` and `new<index>`, for `shift_of`."""
    base, new = f"base{index}", f"new{index}"
    gap = f"({new} - {base})"
    return f"""[
        count({gap}), sum({gap}), sum({gap} * {gap}),
        count_if({gap} > {_ROUNDING}), count_if({gap} < -{_ROUNDING}),
        avg(CASE WHEN {new} IS NOT NULL THEN {base} END),
        avg(CASE WHEN {base} IS NOT NULL THEN {new} END)
    ]::DOUBLE[]"""


def shift_of(metric: Metric, sums: Sequence[Any]) -> Shift | None:
    """Test what `paired_sums` gave; None if no task has the metric on both sides."""
    tasks, total, squares, up, down, base, new = sums
    if not tasks:
        return None
    if not (up or down):
        total = squares = 0.0
    differences = TaskDifferences(int(tasks), total, squares, int(up), int(down))
    test = paired_test(differences, rate=metric.bounded)
    return Shift(metric, int(tasks), base, new, int(up), int(down), test, test.p_value)


def corrected(shifts: Sequence[Shift]) -> list[Shift]:
    """The same shifts, as one family of tests."""
    p_values = correct([shift.test.p_value for shift in shifts])
    pairs = zip(shifts, p_values, strict=True)
    return [msgspec.structs.replace(shift, p_corrected=p) for shift, p in pairs]


def simple_to_hard(selection: Selection, metric: Metric) -> dict[str, Shift]:
    """By run, how the metric moves from simple tasks to their hard twins; empty without twins."""
    if not selection.rows(f"SELECT 1 FROM metadata WHERE key IN {TWIN_KEYS} LIMIT 1"):
        return {}
    observed = observations([metric])
    rows = selection.rows(
        f"""
        WITH twins AS (
            SELECT trajectory_id, min(value) FILTER (key IN {TWIN_KEYS}) AS twin,
                   bool_or(key IN {WORDING_KEYS} AND lower(value) IN {SIMPLE}) AS simple,
                   bool_or(key IN {WORDING_KEYS} AND lower(value) IN {HARD}) AS hard
            FROM metadata WHERE key IN {TWIN_KEYS + WORDING_KEYS} GROUP BY 1
        ), pairs AS (
            SELECT run, min(position) AS position,
                   avg(m0) FILTER (simple) AS base0, avg(m0) FILTER (hard) AS new0
            FROM ({observed.sql}) JOIN twins USING (trajectory_id)
            WHERE twin IS NOT NULL GROUP BY run, suite, twin
        )
        SELECT run, {paired_sums(0)} FROM pairs GROUP BY run ORDER BY min(position)
        """,
        observed.params,
    )
    shifts = {run: shift for run, sums in rows if (shift := shift_of(metric, sums))}
    return dict(zip(shifts, corrected(list(shifts.values())), strict=True))
