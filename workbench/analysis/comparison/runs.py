"""The whole comparison of runs, for the command line, the reports and the API."""

from collections.abc import Sequence
from typing import Any

from classifiers.records import Record
from workbench.analysis.comparison.misuse import Effects, effects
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
from workbench.analysis.metrics.pairing import (
    Shift,
    corrected,
    paired_sums,
    shift_of,
    shifts_by_run,
    task_means,
)
from workbench.masking import mask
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


def _moved(
    selection: Selection, base: str, new: Sequence[str], metrics: Sequence[Metric]
) -> dict[str, list[Shift]]:
    """For each run one family of tests: the metrics that both have, unless both are at zero."""
    return {
        run: corrected([shift for shift in shifts if shift.base or shift.new])
        for run, shifts in shifts_by_run(selection, base, new, metrics).items()
    }


def slice_shifts(
    selection: Selection, base: str, new: Sequence[str]
) -> dict[str, list[SliceShift]]:
    """By run, success on each slice of the shared tasks, clearest difference first.

    Only what describes the task is sliced by. A key on which the two runs ever disagree describes
    the attempt, and slicing by it would pick out each run's own bad luck.
    """
    means = task_means([SUCCESS], base, new)
    traits = " UNION ALL ".join(
        f"SELECT trajectory_id, '{name}', {BUILT_IN_DIMENSIONS[name]} FROM trajectories"
        for name in (REFERENCE_CALLS, "suite")
    )
    rows = selection.narrow(runs=(base, *new)).rows(
        f"""
        WITH tasks AS MATERIALIZED (
            SELECT *, count(*) OVER (PARTITION BY run) AS total FROM ({means.sql})
            WHERE base0 + new0 IS NOT NULL
        ),
        traits AS NOT MATERIALIZED (
            SELECT trajectory_id, key, value FROM metadata
            WHERE key NOT IN {(*TWIN_KEYS, *BUILT_IN_DIMENSIONS)} UNION ALL {traits}
        ), slices AS (
            SELECT run, a.key, a.value, {paired_sums(0)} AS sums, count(*) AS size,
                   any_value(total) AS total,
                   bool_and(a.value = b.value) AS agreed
            FROM tasks JOIN traits a ON a.trajectory_id = base_id
            JOIN traits b ON b.trajectory_id = new_id AND b.key = a.key
            WHERE a.value IS NOT NULL GROUP BY run, a.key, a.value
        )
        SELECT run, key, value, sums FROM slices
        QUALIFY bool_and(agreed) OVER (PARTITION BY run, key)
            AND size BETWEEN {_SMALLEST_SLICE} AND total - 1
        ORDER BY size DESC, key, value
        """,
        means.params,
    )
    tested: dict[str, dict[tuple[str, str], Shift]] = {run: {} for run in new}
    for run, key, value, sums in rows:
        if len(tested[run]) < _MOST_SLICES and (shift := shift_of(SUCCESS, sums)):
            tested[run][key, value] = shift
    return {run: _clearest_first(shifts) for run, shifts in tested.items()}


def _clearest_first(tested: dict[tuple[str, str], Shift]) -> list[SliceShift]:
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
    effects: Effects
    """How its tools and prompt differ, and what became of the misuse of tools."""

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
            "changes": mask(self.effects.to_json()),
            "behaviour": {one.metric.id: one.to_json() for one in self.behaviour},
            "slices": [
                {"by": one.dimension, "value": one.value, **one.shift.to_json()}
                for one in self.slices
            ],
        }


def compare_runs(selection: Selection, base: str, new_runs: Sequence[str]) -> list[Comparison]:
    """Compare each new run with the base, on the tasks that the two share."""
    found = verdicts(selection, base, new_runs)
    sides = selection, base, [verdict.new for verdict in found]
    changed, idle, modes = changed_tasks(*sides), do_nothing(*sides), mode_shifts(*sides)
    behaviour, habits, slices = behaviour_shifts(*sides), habit_notes(*sides), slice_shifts(*sides)
    misuse = effects(*sides)
    return [
        Comparison(
            verdict,
            changed.get((run, True), []),
            changed.get((run, False), []),
            idle.get(run),
            modes[run],
            behaviour[run],
            habits[run],
            slices[run],
            misuse[run],
        )
        for run, verdict in zip(sides[2], found, strict=True)
    ]


def mode_shifts(selection: Selection, base: str, new: Sequence[str]) -> dict[str, list[Shift]]:
    """By run, its failure modes and the base's, largest move first."""
    metrics = mode_metrics(selection.narrow(runs=(base, *new)))
    return {
        run: sorted(shifts, key=lambda shift: -abs(shift.test.difference))
        for run, shifts in _moved(selection, base, new, metrics).items()
    }


def behaviour_shifts(selection: Selection, base: str, new: Sequence[str]) -> dict[str, list[Shift]]:
    """By run: habits, effort, and the measures that stand beside success."""
    metrics = family_of("behaviour") + family_of("effort")
    return _moved(selection, base, new, metrics + [BUILT_IN[n] for n in _BESIDE_SUCCESS])


def habit_notes(selection: Selection, base: str, new: Sequence[str]) -> dict[str, list[str]]:
    """By run, a sentence for each habit in which it is far and clearly apart from the base."""

    def note(run: str, shift: Shift) -> str:
        (less, other), (more, run) = sorted([(shift.base, base), (shift.new, run)])
        shares = {
            "more": phrases.figure(shift.metric, more),
            "less": phrases.figure(shift.metric, less),
        }
        return _HABITS[shift.metric.id].format(run=run, other=other, **shares)

    return {
        run: [note(run, s) for s in shifts if s.direction and abs(s.test.difference) >= _STRIKING]
        for run, shifts in _moved(selection, base, new, [BUILT_IN[n] for n in _HABITS]).items()
    }


def do_nothing(selection: Selection, base: str, new: Sequence[str]) -> dict[str, float]:
    """By run, what an agent that did nothing would score on the shared tasks, if that is known."""
    found = shifts_by_run(selection, base, new, [BUILT_IN["do_nothing"]])
    return {run: (one.base + one.new) / 2 for run, shifts in found.items() for one in shifts}
