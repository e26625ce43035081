"""Is the new run really better? The paired test of success, and its result in words."""

from collections.abc import Sequence
from math import comb
from typing import Literal

from classifiers.records import Record
from workbench import wording
from workbench.analysis.comparison.overlap import Overlap, overlaps
from workbench.analysis.metrics import phrases
from workbench.analysis.metrics.definitions import SUCCESS
from workbench.analysis.metrics.pairing import Shift, corrected, shifts_by_run, task_means
from workbench.analysis.outcomes import picks_by_result, unrated
from workbench.analysis.statistics import ALPHA
from workbench.errors import WorkbenchError
from workbench.store.selection import Selection

Conclusion = Literal["better", "worse", "too close to call", "not comparable"]
_NAMED_RUNS = 4
_NEARLY_ALL = 0.9
_RELATIONS = {
    "better": "Better than",
    "worse": "Worse than",
    "too close to call": "Too close to call against",
    "not comparable": "Not comparable with",
}


class Verdict(Record, frozen=True):
    """One run's success set against the base run's."""

    base: str
    """The run to beat."""
    new: str
    """The run under test."""
    overlap: Overlap
    """What they share, and what confounds them."""
    success: Shift | None
    """Over the tasks scored in both, corrected for the number of runs; None if there are none."""
    picked: bool = False
    """Whether the filter picks by what happened, under which success is not tested."""
    unrated: tuple[str, ...] = ()
    """For each of the two runs that has any, the records that are in no rate."""

    @property
    def conclusion(self) -> Conclusion:
        """The new run against the base, by the corrected p-value."""
        if self.success is None:
            return "not comparable"
        if self.success.direction is None:
            return "too close to call"
        return "better" if self.success.direction == "rose" else "worse"

    @property
    def headline(self) -> str:
        """The conclusion as a short sentence."""
        if self.conclusion in ("better", "worse"):
            return f"{self.new} is {self.conclusion} than {self.base}."
        if self.conclusion == "not comparable":
            return f"The success of {self.new} and {self.base} cannot be compared."
        return f"{self.new} against {self.base} is too close to call."

    @property
    def evidence(self) -> str:
        """The figures behind the conclusion, or why there are none."""
        if self.success is None:
            return self._obstacle()
        shift, test = self.success, self.success.test
        details = [phrases.p_phrase(test.p_value)]
        if test.interval:
            details.insert(0, f"95% interval {phrases.change_span(SUCCESS, test.interval)}")
        if shift.p_corrected != test.p_value:
            details.append(f"{phrases.p_phrase(shift.p_corrected)} corrected for several runs")
        detail = "; ".join(details)
        return (
            f"It succeeds {shift.new:.1%} of the time against {shift.base:.1%}, a difference of "
            f"{phrases.change(SUCCESS, test.difference)} points ({detail}). Of "
            f"{wording.count(shift.tasks, 'shared task')}, {shift.up:,} fixed and "
            f"{shift.down:,} broken."
        )

    @property
    def sensitivity(self) -> str:
        """How large a difference these tasks could have shown; empty without a test."""
        if self.success is None:
            return ""
        if (detectable := self.success.test.detectable) is None:
            return "So few tasks could not have shown any difference reliably."
        return (
            f"These tasks would show a true difference of {detectable * 100:.1f} points "
            "four times in five; a smaller one can easily be missed."
        )

    @property
    def left_out(self) -> str:
        """The tasks that the test could not use; empty if it used all."""
        used = self.success.tasks if self.success else self.overlap.shared
        counts = {
            f"only in {self.base}": self.overlap.only_base,
            f"only in {self.new}": self.overlap.only_new,
            "not scored in both": self.overlap.shared - used,
        }
        parts = [f"{wording.count(n, 'task')} {why}" for why, n in counts.items() if n]
        sentences = [f"Left out: {', '.join(parts)}."] if parts else []
        if uneven := self.overlap.uneven:
            sentences.append(
                f"Findings are not compared on {wording.count(uneven, 'task')} where the two runs' "
                "verdicts rest on different evidence."
            )
        return " ".join([*sentences, *self.unrated])

    @property
    def other_settings(self) -> str:
        """The metadata that sets the two runs apart; empty if none does."""
        parts = [f"{key} ({before} → {after})" for key, before, after in self.overlap.settings]
        return f"The runs also differ in {', '.join(parts)}." if parts else ""

    def _obstacle(self) -> str:
        if self.picked:
            return "The filter picks trajectories by how they went; remove it to compare success."
        if not self.overlap.shared:
            return "They share no task: runs pair on their suite and task id."
        return (
            f"They share {wording.count(self.overlap.shared, 'task')}, but none has a logged "
            "outcome in both. Their failure modes and behaviour can still be compared."
        )


def verdicts(selection: Selection, base: str, new_runs: Sequence[str]) -> list[Verdict]:
    """Test each new run against the base."""
    _check_names(selection, base, new_runs)
    runs = list(dict.fromkeys(new_runs))
    picked, left_out = picks_by_result(selection.filter), unrated(selection)
    tested = {} if picked else _success(selection, base, runs)
    shifts = dict(zip(tested, corrected(list(tested.values())), strict=True))
    shared = overlaps(selection, base, runs)

    def verdict(new: str) -> Verdict:
        notes = (left_out[run].sentence(run) for run in (base, new) if run in left_out)
        return Verdict(base, new, shared[new], shifts.get(new), picked, tuple(notes))

    return list(map(verdict, runs))


def changed_tasks(
    selection: Selection, base: str, new: Sequence[str]
) -> dict[tuple[str, bool], list[str]]:
    """By new run, and True for the fixed: the ids of the tasks that pass more, or less, often."""
    means = task_means([SUCCESS], base, new)
    rows = selection.narrow(runs=(base, *new)).rows(
        f"""
        SELECT run, new0 > base0, list(task_id ORDER BY position) FROM ({means.sql})
        WHERE new0 <> base0 GROUP BY 1, 2
        """,
        means.params,
    )
    return {(run, fixed): tasks for run, fixed, tasks in rows}


def _success(selection: Selection, base: str, new: Sequence[str]) -> dict[str, Shift]:
    found = shifts_by_run(selection, base, new, [SUCCESS])
    return {run: shifts[0] for run, shifts in found.items() if shifts}


def _check_names(selection: Selection, base: str, new_runs: Sequence[str]) -> None:
    known = [run.name for run in selection.snapshot.runs]
    for name in (base, *new_runs):
        if name not in known:
            raise WorkbenchError(f"There is no run {name!r}. There are: {', '.join(known)}.")
    if not new_runs or base in new_runs:
        raise WorkbenchError(f"Name at least one run other than {base!r} to compare with it.")


def standings(selection: Selection, found: Sequence[Verdict]) -> str:
    """The best run, then a sentence for each conclusion. It is untrusted text."""
    groups = (
        _group(runs, relation, found[0].base)
        for conclusion, relation in _RELATIONS.items()
        if (runs := [one.new for one in found if one.conclusion == conclusion])
    )
    return " ".join(filter(None, (_best(selection, found), *groups)))


def _group(runs: Sequence[str], relation: str, base: str) -> str:
    if len(runs) > _NAMED_RUNS:
        return f"{len(runs)} runs are {relation.lower()} the base, {base}."
    return f"{relation} {base}: {', '.join(runs)}."


def _best(selection: Selection, found: Sequence[Verdict]) -> str:
    """The first run, tested on the second. Scores on fewer tasks than the rest are not ranked."""
    shifts = {one.new: one.success for one in found if one.success}
    if not shifts:
        return ""
    widest = max(shifts.values(), key=lambda shift: shift.tasks)
    partial = [run for run, shift in shifts.items() if shift.tasks < _NEARLY_ALL * widest.tasks]
    scores = {found[0].base: widest.base} | {
        r: s.new for r, s in shifts.items() if r not in partial
    }
    best, second = sorted(scores, key=lambda run: -scores[run])[:2]
    words = f"{best} scores highest, at {scores[best]:.1%}"
    if scores[best] - scores[second] < 1e-9:
        words = f"{best} and {second} share the highest score, {scores[best]:.1%}"
    elif lead := _success(selection, second, [best]).get(best):
        # Any pair could have come out on top.
        clear = lead.test.difference > 0 and lead.test.p_value * comb(len(scores), 2) < ALPHA
        how = "clearly ahead of" if clear else "too close to call against"
        words += f", {how} {second} ({scores[second]:.1%})"
    if any(one.overlap.only_new for one in found if one.new in scores):
        words += f", on the {wording.count(widest.tasks, 'task')} that {found[0].base} has too"
    named = wording.listing(partial) if len(partial) <= _NAMED_RUNS else f"{len(partial)} runs"
    return f"{words}." + f" Not ranked, for having fewer tasks: {named}." * bool(partial)
