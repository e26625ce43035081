"""What passes did differently from failures on like tasks. These are associations, not causes."""

from collections.abc import Iterator
from math import erfc, sqrt
from typing import NamedTuple

import numpy as np

from classifiers.records import Record
from workbench.analysis.causes.traits import Behaviour, Codes, Flags, Traits, read_traits
from workbench.analysis.disk_cache import cached_on_disk
from workbench.analysis.outcomes import picks_by_result
from workbench.analysis.statistics import ALPHA, correct, wilson
from workbench.store.selection import Selection

SAME_TASK = "attempts at the same task"

_FEWEST_TASKS = 5
_SMALLEST_DIFFERENCE = 0.15
_MOST_KEPT = 20
_SAME_SPLIT = 0.8


class Association(Record, frozen=True):
    """How much likelier a trajectory is to pass with a behaviour than without it."""

    difference: float
    """The Mantel-Haenszel difference in pass rate: each stratum is compared only with itself."""
    p_value: float
    """Two-sided, with tasks as the independent units."""


def associate(shown: Flags, passed: Flags, strata: Codes, tasks: Codes) -> Association | None:
    """Test one behaviour; None if no stratum holds trajectories both with and without it.

    This is the Mantel-Haenszel score test. Its variance is the larger of the usual one and the
    one summed over tasks, since trials of one task, and runs on one task, tend to agree.
    """
    sizes = np.maximum(np.bincount(strata), 1)
    behaviour = shown - (np.bincount(strata, shown) / sizes)[strata]
    outcome = passed - (np.bincount(strata, passed) / sizes)[strata]
    spread = float(behaviour @ behaviour)
    if spread < 1e-9:
        return None
    by_task = np.bincount(tasks, behaviour * outcome)
    score = float(by_task.sum())
    by_stratum = np.bincount(strata, behaviour**2) * np.bincount(strata, outcome**2)
    variance = max(float(by_task @ by_task), float((by_stratum / np.maximum(sizes - 1, 1)).sum()))
    p_value = erfc(abs(score) / sqrt(2 * variance)) if variance > 1e-12 else 1.0
    return Association(score / spread, p_value)


class ContrastSide(Record, frozen=True):
    """The trajectories on one side of a contrast."""

    passes: int
    """How many of them passed."""
    members: tuple[str, ...]
    """Their ids."""

    @property
    def rate(self) -> float:
        """Their pass rate."""
        return self.passes / len(self.members)


class Contrast(Record, frozen=True):
    """A behaviour that goes with passing or failing, among tasks of one sort."""

    tasks: str
    """Which tasks, as in "tasks whose reference holds a date"."""
    behaviour: str
    """What was done or met with, as in "call search"."""
    present: ContrastSide
    """The trajectories that show it."""
    absent: ContrastSide
    """Those that could have and do not."""
    difference: float
    """The pass rate with it less the rate without, within a run and like tasks."""
    p_value: float
    """Corrected by Holm's method for all the contrasts that were tested."""

    @property
    def summary(self) -> str:
        """The contrast in a sentence. It quotes the log, so it is untrusted text."""
        return (
            f"Among {self.tasks}, {self.present.passes:,} of {len(self.present.members):,} pass "
            f"when they {self.behaviour}, and {self.absent.passes:,} of "
            f"{len(self.absent.members):,} otherwise."
        )


class Contrasts(Record, frozen=True):
    """The contrasts that hold up, and how many were tried."""

    found: tuple[Contrast, ...] = ()
    """The strongest first, each behaviour once, among the tasks where it shows most clearly."""
    tested: int = 0
    """Pairs of a sort of task and a behaviour that were tested."""
    trajectories: int = 0
    """Trajectories that were compared: those with a known outcome, or a sample of them."""
    conduct: tuple[Contrast, ...] = ()
    """Length, errors, checks and size, clear or not. They are corrected as one family."""

    def clear(self) -> list[Contrast]:
        """Those of both families that chance does not explain."""
        return [*self.found, *(one for one in self.conduct if one.p_value < ALPHA)]


class _Test(NamedTuple):
    tasks: str
    rows: Codes
    """The trajectories that were compared."""
    behaviour: Behaviour
    association: Association
    strength: float


@cached_on_disk
def contrasts(selection: Selection) -> Contrasts:
    """Rank what trajectories did and met with by its difference in pass rate."""
    traits = None if picks_by_result(selection.filter) else read_traits(selection)
    return strongest_contrasts(traits) if traits else Contrasts()


def strongest_contrasts(traits: Traits) -> Contrasts:
    """Test every behaviour among every sort of task, and keep what survives the correction."""
    tests = list(_tests(traits))
    corrected = correct([test.association.p_value for test in tests])
    kept: list[Contrast] = []
    for test, p_value in sorted(zip(tests, corrected, strict=True), key=lambda t: -t[0].strength):
        clear = p_value < ALPHA and abs(test.association.difference) >= _SMALLEST_DIFFERENCE
        if (
            not clear
            or test.strength <= 0
            or len(kept) == _MOST_KEPT
            or _tells_of_task(traits, test)
        ):
            continue
        contrast = _contrast(traits, test, p_value)
        if not any(_repeats(contrast, earlier) for earlier in kept):
            kept.append(contrast)
    return Contrasts(tuple(kept), len(tests), len(traits.ids), _conduct(traits))


def _tests(traits: Traits) -> Iterator[_Test]:
    mixed = _mixed(traits)
    for behaviour in traits.behaviours:
        tests = [_test(traits, name, group, behaviour) for name, group in traits.groups.items()]
        yield from filter(None, [*tests, _test(traits, SAME_TASK, mixed, behaviour)])


def _mixed(traits: Traits) -> Flags:
    """The attempts at tasks that their run both passed and failed."""
    if traits.repeats is None:
        return np.zeros(len(traits.ids), bool)
    passes, sizes = np.bincount(traits.repeats, traits.passed), np.bincount(traits.repeats)
    return ((passes > 0) & (passes < sizes))[traits.repeats]


def _test(traits: Traits, name: str, group: Flags, behaviour: Behaviour) -> _Test | None:
    rows = np.flatnonzero(group & behaviour.possible)
    shown, passed, tasks = behaviour.shown[rows], traits.passed[rows], traits.tasks[rows]
    if any(np.count_nonzero(np.bincount(tasks[side])) < _FEWEST_TASKS for side in (shown, ~shown)):
        return None
    strata = traits.repeats if name == SAME_TASK and traits.repeats is not None else traits.strata
    if (association := associate(shown, passed, strata[rows], tasks)) is None:
        return None
    gap = _surest_gap(passed[shown], passed[~shown], association.difference)
    # Within a task, the pooled rates need not show the difference at all.
    return _Test(name, rows, behaviour, association, max(gap, 1e-9) if name == SAME_TASK else gap)


def _conduct(traits: Traits) -> tuple[Contrast, ...]:
    """Hard tasks make everything look bad, so tasks with both outcomes are preferred."""
    mixed, everyone = _mixed(traits), np.ones(len(traits.ids), bool)
    tests = [
        test
        for one in traits.conduct
        if (
            test := _test(traits, SAME_TASK, mixed, one)
            or _test(traits, "all tasks", everyone, one)
        )
    ]
    corrected = correct([test.association.p_value for test in tests])
    found = (_contrast(traits, test, p) for test, p in zip(tests, corrected, strict=True))
    return tuple(sorted(found, key=lambda one: (one.p_value, -abs(one.difference))))


def _tells_of_task(traits: Traits, test: _Test) -> bool:
    """Whether the behaviour only marks out hard tasks: on one and the same task it does nothing.

    That can be told only where most tasks were attempted more than once.
    """
    if test.tasks == SAME_TASK:
        return False
    rows = test.rows
    tasks = traits.tasks[rows]
    if np.mean(np.bincount(tasks)[tasks] > 1) < 0.5:
        return False
    within = associate(test.behaviour.shown[rows], traits.passed[rows], tasks, tasks)
    if within is None or within.p_value >= ALPHA:
        return True
    return within.difference * test.association.difference <= 0


def _repeats(contrast: Contrast, earlier: Contrast) -> bool:
    """Whether it is the same behaviour, or another that splits the same trajectories alike."""
    if contrast.behaviour == earlier.behaviour:
        return True
    sides, others = (
        [
            set(side.members)
            for side in sorted((one.present, one.absent), key=lambda side: side.rate)
        ]
        for one in (contrast, earlier)
    )
    return all(len(a & b) >= _SAME_SPLIT * len(a | b) for a, b in zip(sides, others, strict=True))


def _surest_gap(present: Flags, absent: Flags, difference: float) -> float:
    """The gap between the two rates' intervals, so that a fluke in a small group ranks low."""
    higher, lower = (present, absent) if difference > 0 else (absent, present)
    floor, _ = wilson(int(higher.sum()), len(higher)) or (0.0, 1.0)
    _, ceiling = wilson(int(lower.sum()), len(lower)) or (0.0, 1.0)
    return min(floor - ceiling, abs(difference))


def _contrast(traits: Traits, test: _Test, p_value: float) -> Contrast:
    shown = test.behaviour.shown[test.rows]
    present, absent = (
        ContrastSide(int(traits.passed[rows].sum()), tuple(traits.ids[row] for row in rows))
        for rows in (test.rows[shown], test.rows[~shown])
    )
    difference = test.association.difference
    return Contrast(test.tasks, test.behaviour.name, present, absent, difference, p_value)
