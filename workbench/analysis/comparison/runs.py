"""The whole comparison of runs, for the command line, the reports and the API."""

from collections.abc import Sequence
from typing import Any

from classifiers.records import Record
from workbench.analysis.comparison.shifts import SliceShift, metric_shifts, slice_shifts
from workbench.analysis.comparison.verdicts import Verdict, changed_tasks, verdicts
from workbench.analysis.metrics import phrases
from workbench.analysis.metrics.definitions import BUILT_IN, family_of, mode_metrics
from workbench.analysis.metrics.pairing import Shift, task_means
from workbench.store.selection import Selection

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
            "tasks": shift.tasks if shift else verdict.footing.shared,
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
            "warnings": list(verdict.footing.warnings),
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
