"""The whole comparison of runs, for the command line, the reports and the API."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from classifiers.records import Record
from workbench.analysis.comparison.verdicts import Verdict, changed_tasks, verdicts
from workbench.analysis.metrics import phrases
from workbench.analysis.metrics.definitions import (
    BUILT_IN,
    SUCCESS,
    Metric,
    family_of,
    mode_metrics,
)
from workbench.analysis.metrics.observations import BUILT_IN_DIMENSIONS, REFERENCE_CALLS
from workbench.analysis.metrics.pairing import Shift, corrected, paired_sums, shift_of, task_means
from workbench.measures.conventions import TWIN_KEYS
from workbench.store.selection import Selection

# A smaller slice cannot show a difference, and would only make the correction harsher.
_SMALLEST_SLICE = 6
_MOST_SLICES = 300

_HABITS = {
    "json_replies": "{run} wraps its replies in JSON: {more} of them, against {less} for {other}.",
    "reasoning_blocks": "{run} has reasoning blocks in {more} of trajectories, {other} in {less}.",
    "handovers": "{run} hands over in {more} of trajectories, {other} in {less}.",
}
# A habit is worth a sentence of its own once the runs are this far apart in it.
_STRIKING = 0.2
_BESIDE_SUCCESS = (
    "step_accuracy",
    "clean_rate",
    "milestone_score",
    "partial_credit",
    "execution_bias",
)


class SliceShift(Record, frozen=True):
    """How success moved on the tasks with one value of one dimension."""

    dimension: str
    """A metadata key, `reference_calls` or `suite`."""
    value: str
    """Its value."""
    shift: Shift
    """The move, corrected for the number of slices."""

    @property
    def label(self) -> str:
        """The slice in words. It quotes the log, so it is untrusted text."""
        return f"{self.dimension.replace('_', ' ')}: {self.value}"


def metric_shifts(
    selection: Selection, base: str, new: str, metrics: Sequence[Metric]
) -> list[Shift]:
    """One family of tests: the metrics that both runs have, unless both are at zero."""
    both, shifts = selection.narrow(runs=(base, new)), []
    for _, members in groupby(metrics, key=lambda metric: metric.family):
        family = list(members)
        means = task_means(family, base, new)
        sums = ", ".join(paired_sums(index) for index in range(len(family)))
        row = both.rows(f"SELECT {sums} FROM ({means.sql})", means.params)[0]
        shifts += [shift_of(metric, each) for metric, each in zip(family, row, strict=True)]
    return corrected([shift for shift in shifts if shift and (shift.base or shift.new)])


def slice_shifts(selection: Selection, base: str, new: str) -> list[SliceShift]:
    """Success on each slice of the shared tasks, clearest difference first.

    Only what describes the task is sliced by. A key on which the two runs ever disagree describes
    the attempt, and slicing by it would pick out each run's own bad luck.
    """
    means = task_means([SUCCESS], base, new)
    traits = " UNION ALL ".join(
        f"SELECT trajectory_id, '{name}', {BUILT_IN_DIMENSIONS[name]} FROM trajectories"
        for name in (REFERENCE_CALLS, "suite")
    )
    rows = selection.narrow(runs=(base, new)).rows(
        f"""
        WITH tasks AS MATERIALIZED (FROM ({means.sql}) WHERE base0 + new0 IS NOT NULL),
        traits AS NOT MATERIALIZED (
            SELECT trajectory_id, key, value FROM metadata
            WHERE key NOT IN {(*TWIN_KEYS, *BUILT_IN_DIMENSIONS)} UNION ALL {traits}
        ), slices AS (
            SELECT a.key, a.value, {paired_sums(0)} AS sums, count(*) AS size,
                   bool_and(a.value = b.value) AS agreed
            FROM tasks JOIN traits a ON a.trajectory_id = base_id
            JOIN traits b ON b.trajectory_id = new_id AND b.key = a.key
            WHERE a.value IS NOT NULL GROUP BY a.key, a.value
        )
        SELECT key, value, sums FROM slices
        QUALIFY bool_and(agreed) OVER (PARTITION BY key)
            AND size BETWEEN {_SMALLEST_SLICE} AND (SELECT count(*) - 1 FROM tasks)
        ORDER BY size DESC, key, value LIMIT {_MOST_SLICES}
        """,
        means.params,
    )
    tested = {(key, value): s for key, value, sums in rows if (s := shift_of(SUCCESS, sums))}
    pairs = zip(tested, corrected(list(tested.values())), strict=True)
    found = [SliceShift(key, value, shift) for (key, value), shift in pairs]
    return sorted(found, key=lambda one: (one.shift.test.p_value, -abs(one.shift.test.difference)))


class Comparison(Record, frozen=True):
    """One run set against the base run."""

    verdict: Verdict
    """Whether it is better, in figures and in words."""
    fixed: list[str]
    """Ids of the tasks that pass more often than in the base."""
    broken: list[str]
    """Ids of the tasks that pass less often."""
    do_nothing: float | None
    """What an idle agent would score on the shared tasks; None without references."""
    modes: list[Shift]
    """Failure modes, largest move first."""
    behaviour: list[Shift]
    """Habits, effort, and the measures that stand beside success."""
    habits: list[str]
    """A sentence for each habit in which the runs are far apart."""
    slices: list[SliceShift]
    """Success by slice, clearest difference first."""

    def to_json(self) -> dict[str, Any]:
        """The entry in `workbench compare --json`."""
        verdict, shift = self.verdict, self.verdict.success
        figures = shift.to_json() if shift else {}
        return {
            "base": verdict.base,
            "new": verdict.new,
            "tasks": shift.tasks if shift else verdict.overlap.shared,
            "fixed": self.fixed,
            "broken": self.broken,
            **{
                key: figures.get(key)
                for key in ("difference", "interval", "p_value", "p_corrected")
            },
            "conclusion": verdict.conclusion,
            "summary": " ".join(
                filter(None, (verdict.headline, verdict.evidence, verdict.left_out))
            ),
            "method": shift and shift.test.method,
            "detectable_difference": shift and shift.test.detectable,
            "base_success_rate": figures.get("base"),
            "new_success_rate": figures.get("new"),
            "do_nothing": self.do_nothing,
            "warnings": list(verdict.overlap.warnings),
            "modes": {one.metric.stored_as: one.to_json() for one in self.modes},
            "behaviour": {one.metric.id: one.to_json() for one in self.behaviour},
            "slices": [
                {"by": one.dimension, "value": one.value, **one.shift.to_json()}
                for one in self.slices
            ],
        }


def compare_runs(selection: Selection, base: str, new_runs: Sequence[str]) -> list[Comparison]:
    """Compare each new run with the base, on the tasks that the two share."""
    return [
        Comparison(
            verdict,
            *changed_tasks(selection, base, verdict.new),
            do_nothing(selection, base, verdict.new),
            mode_shifts(selection, base, verdict.new),
            behaviour_shifts(selection, base, verdict.new),
            habit_notes(selection, base, verdict.new),
            slice_shifts(selection, base, verdict.new),
        )
        for verdict in verdicts(selection, base, new_runs)
    ]


def mode_shifts(selection: Selection, base: str, new: str) -> list[Shift]:
    """The failure modes of either run, largest move first."""
    shifts = metric_shifts(selection, base, new, mode_metrics(selection.narrow(runs=(base, new))))
    return sorted(shifts, key=lambda shift: -abs(shift.test.difference))


def behaviour_shifts(selection: Selection, base: str, new: str) -> list[Shift]:
    """Habits, effort, and the measures that stand beside success."""
    metrics = family_of("behaviour") + family_of("effort")
    return metric_shifts(selection, base, new, metrics + [BUILT_IN[n] for n in _BESIDE_SUCCESS])


def habit_notes(selection: Selection, base: str, new: str) -> list[str]:
    """A sentence for each habit in which the runs are far and clearly apart."""
    notes = []
    for shift in metric_shifts(selection, base, new, [BUILT_IN[name] for name in _HABITS]):
        if shift.direction and abs(shift.test.difference) >= _STRIKING:
            (less, other), (more, run) = sorted([(shift.base, base), (shift.new, new)])
            shares = {
                "more": phrases.figure(shift.metric, more),
                "less": phrases.figure(shift.metric, less),
            }
            notes.append(_HABITS[shift.metric.id].format(run=run, other=other, **shares))
    return notes


def do_nothing(selection: Selection, base: str, new: str) -> float | None:
    """What an agent that did nothing would score on the shared tasks."""
    means = task_means([BUILT_IN["do_nothing"]], base, new)
    query = f"SELECT avg((base0 + new0) / 2) FROM ({means.sql})"
    share: float | None = selection.narrow(runs=(base, new)).rows(query, means.params)[0][0]
    return share
