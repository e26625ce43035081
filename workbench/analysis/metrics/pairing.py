"""Paired tests of any metrics between two sides that share their tasks."""

from collections.abc import Sequence
from itertools import groupby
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
EVIDENCE = f"bit_or(CASE basis {_BASES} END) FILTER (excluded IS NULL)"
"""An aggregate over a run's attempts at a task: the kinds of evidence that their verdicts use."""

PAIRS = """
    FROM sides b JOIN sides n USING (suite, task_id)
    WHERE b.run = $base AND n.run IN (SELECT unnest($new))
"""
"""From a row for each run and task, `sides`: the base run's as `b`, beside each new run's `n`."""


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


def task_means(metrics: Sequence[Metric], base: str, new: Sequence[str]) -> Query:
    """A row for each new `run` and task that the base has too, with means `base0`, `new0`, ...

    A metric that comes from the findings is null where the two rest on different evidence.
    """
    observed = observations(metrics)
    means = ", ".join(f"avg(m{index}) AS m{index}" for index in range(len(metrics)))
    paired = ", ".join(
        f"if({'b.evidence = n.evidence' if _is_diagnosed(metric) else 'true'}, "
        f"{side[0]}.m{index}, NULL) AS {side}{index}"
        for index, metric in enumerate(metrics)
        for side in ("base", "new")
    )
    sql = f"""
        WITH sides AS MATERIALIZED (
            SELECT run, suite, task_id, min(position) AS position, {EVIDENCE} AS evidence, {means},
                   min(trajectory_id) AS id
            FROM ({observed.sql}) GROUP BY run, suite, task_id
        )
        SELECT n.run, suite, task_id, least(b.position, n.position) AS position, {paired},
               b.id AS base_id, n.id AS new_id
        {PAIRS}
    """
    return Query(sql, observed.params | {"base": base, "new": list(new)})


def shifts_by_run(
    selection: Selection, base: str, new: Sequence[str], metrics: Sequence[Metric]
) -> dict[str, list[Shift]]:
    """For each new run, how those of some metrics moved that it and the base both have."""
    compared = selection.narrow(runs=(base, *new))
    found: dict[str, list[Shift]] = {run: [] for run in new}
    for _, members in groupby(metrics, key=lambda metric: metric.family):
        family = list(members)
        means = task_means(family, base, new)
        sums = ", ".join(map(paired_sums, range(len(family))))
        query = f"SELECT run, {sums} FROM ({means.sql}) GROUP BY run"
        for run, *row in compared.rows(query, means.params):
            found[run] += filter(None, map(shift_of, family, row))
    return found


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
