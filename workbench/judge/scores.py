"""A judge's scores by run, and whether they differ between runs."""

from collections import defaultdict

from classifiers.records import Record
from workbench.analysis.statistics import (
    ALPHA,
    Interval,
    TaskDifferences,
    TaskSums,
    correct,
    mean_interval,
    paired_test,
    rate_interval,
)
from workbench.judge.cases import Judged
from workbench.judge.rubrics import RubricField
from workbench.wording import percent

TaskScores = dict[tuple[str, str], list[float]]


class RunScore(Record, frozen=True):
    """What the judge said of one run. Trajectories that were not judged count in no figure."""

    run: str
    """The run."""
    given: dict[str, tuple[str, ...]]
    """Each value that was given, and the ids of the trajectories that got it."""
    not_judged: tuple[str, ...]
    """Ids of those with an unusable reply, or none."""
    shortened: int
    """How many were judged on a shortened log."""
    mean: float | None
    """The mean score, or the share of yes; None if nothing was judged."""
    interval: Interval | None
    """Its 95% interval, with tasks as the independent units."""

    @property
    def judged(self) -> int:
        """How many trajectories have a value."""
        return sum(map(len, self.given.values()))


class Score(Record, frozen=True):
    """One field of one rubric, as one model judged it."""

    label: str
    """The field's plain name, or the user's question."""
    rubric: str
    """The rubric's id."""
    source: str
    """The judge and the rubric's version."""
    scale: int | None
    """The highest score: 1 for yes or no."""
    runs: tuple[RunScore, ...]
    """By name."""

    def show(self, value: float | None) -> str:
        """Write a figure on this scale."""
        return percent(value) if value is None or self.scale == 1 else f"{value:.2f}"


class ScoreChange(Record, frozen=True):
    """A score in one run against the base run, on the tasks that were judged in both."""

    label: str
    """The score."""
    source: str
    """The judge and the rubric's version."""
    run: str
    """The run that is set against the base."""
    tasks: int
    """How many tasks were paired."""
    difference: float
    """The mean over them of this run's score minus the base's."""
    interval: Interval | None
    """Its 95% interval."""
    p_value: float
    """After Holm's correction over all the changes."""

    @property
    def conclusion(self) -> str:
        """In words. For a question of the user's own, higher need not be better."""
        if self.p_value >= ALPHA:
            return "too close to call"
        return "higher" if self.difference > 0 else "lower"


def score_of(cases: list[Judged], field: RubricField) -> Score:
    """Sum up one field of one series."""
    first = cases[0].judgement
    runs = tuple(_run_score(run, own, field) for run, own in _by_run(cases).items())
    return Score(field.label, first.rubric, first.source, field.scale, runs)


def changes_from(base: str, series: list[list[Judged]]) -> tuple[ScoreChange, ...]:
    """Test every score of every other run against `base`, pairing by task."""
    tested = []
    for cases in series:
        source = cases[0].judgement.source
        for field in (f for f in cases[0].judgement.definition.fields if f.scale):
            tasks = {run: _by_task(own, field) for run, own in _by_run(cases).items()}
            before = tasks.pop(base, {})
            for run, after in tasks.items():
                gaps = [_mean(after[task]) - _mean(before[task]) for task in after.keys() & before]
                if test := paired_test(TaskDifferences.of(gaps), rate=field.scale == 1):
                    tested.append(((field.label, source, run, len(gaps)), test))
    corrected = correct([test.p_value for _, test in tested])
    return tuple(
        ScoreChange(*subject, test.difference, test.interval, p_value)
        for (subject, test), p_value in zip(tested, corrected, strict=True)
    )


def _run_score(run: str, cases: list[Judged], field: RubricField) -> RunScore:
    ids = defaultdict(list)
    for case in cases:
        ids[case.value(field)].append(case.facts.trajectory_id)
    possible: tuple[int | str, ...] = field.choices or tuple(range((field.top or 0) + 1))
    given = {str(value): tuple(ids[value]) for value in possible if value in ids}
    shortened = sum(case.judgement.shortened for case in cases if case.judgement.opinion)
    return RunScore(run, given, tuple(ids[None]), shortened, *_average(cases, field))


def _average(cases: list[Judged], field: RubricField) -> tuple[float | None, Interval | None]:
    sums = TaskSums.of((sum(scores), len(scores)) for scores in _by_task(cases, field).values())
    if field.scale == 1:
        return sums.mean, rate_interval(sums)
    interval = mean_interval(sums)
    return sums.mean, interval and (
        max(interval[0], 0.0),
        min(interval[1], float(field.scale or 0)),
    )


def _by_run(cases: list[Judged]) -> dict[str, list[Judged]]:
    runs = defaultdict(list)
    for case in cases:
        runs[case.facts.run].append(case)
    return dict(sorted(runs.items()))


def _by_task(cases: list[Judged], field: RubricField) -> TaskScores:
    tasks = defaultdict(list)
    for case in cases:
        if (number := case.number(field)) is not None:
            tasks[case.facts.suite, case.facts.task_id].append(number)
    return dict(tasks)


def _mean(scores: list[float]) -> float:
    return sum(scores) / len(scores)
