"""Intervals, paired tests and corrections.

The task is the unit throughout, since trials of one task are not independent. SciPy takes most of a
second to import, so only the functions that need it do.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import comb, hypot, isclose, sqrt
from statistics import NormalDist
from typing import Any, Literal

from classifiers.records import Record

Interval = tuple[float, float]

ALPHA = 0.05
POWER = 0.8
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
# With fewer differing tasks no test can reach ALPHA, and their spread is no guide to the noise.
_FEWEST_DIFFERING = 5
# The exact McNemar test first reaches ALPHA when six tasks move one way and none the other.
_FEWEST_SIGNIFICANT = 6


def wilson(k: float, n: float) -> Interval | None:
    """The 95% score interval for `k` events in `n` independent tries (Wilson 1927)."""
    if n <= 0:
        return None
    centre = (k + _Z**2 / 2) / (n + _Z**2)
    half = _Z * sqrt(max(k * (n - k), 0) / n + _Z**2 / 4) / (n + _Z**2)
    return (0.0 if k <= 0 else centre - half, 1.0 if k >= n else centre + half)


class TaskSums(Record, frozen=True):
    """A figure summed within each task, then over tasks: all that its mean and interval need."""

    tasks: int
    """How many tasks have the figure."""
    total: float
    """Σ y, where y is a task's sum."""
    count: float
    """Σ n, where n is how many things a task's sum is over."""
    total_squares: float
    """Σ y²."""
    products: float
    """Σ y·n."""
    count_squares: float
    """Σ n²."""

    @classmethod
    def of(cls, tasks: Iterable[tuple[float, float]]) -> "TaskSums":
        """Sum up `(y, n)` pairs, one for each task."""
        return cls.of_counts(Counter(tasks))

    @classmethod
    def of_counts(cls, counts: Mapping[tuple[Any, Any], int]) -> "TaskSums":
        """The same, given how many tasks have each pair."""
        pairs = [(y, n, tasks) for (y, n), tasks in counts.items()]
        return cls(
            sum(counts.values()),
            sum(y * tasks for y, _, tasks in pairs),
            sum(n * tasks for _, n, tasks in pairs),
            sum(y * y * tasks for y, _, tasks in pairs),
            sum(y * n * tasks for y, n, tasks in pairs),
            sum(n * n * tasks for _, n, tasks in pairs),
        )

    @property
    def mean(self) -> float | None:
        """Σ y / Σ n."""
        return self.total / self.count if self.count else None

    @property
    def variance(self) -> float | None:
        """The cluster-robust variance of the mean (Cochran 1977, ratio estimator)."""
        mean = self.mean
        if mean is None or self.tasks < 2:
            return None
        residual = self.total_squares - 2 * mean * self.products + mean**2 * self.count_squares
        return max(residual, 0) / self.count**2 * self.tasks / (self.tasks - 1)


def rate_interval(sums: TaskSums) -> Interval | None:
    """Wilson's interval for a rate, at the sample size that repeated trials are really worth.

    That size (Kish 1965) lies between the number of tasks and the number of trials.
    """
    rate, variance = sums.mean, sums.variance
    if rate is None:
        return None
    spread = rate * (1 - rate)
    if variance is None or spread <= 0:
        size = float(sums.tasks)
    else:
        size = min(max(spread / variance, sums.tasks), sums.count) if variance else sums.count
    return wilson(rate * size, size)


def mean_interval(sums: TaskSums) -> Interval | None:
    """The 95% t interval for a mean, with tasks as the independent units."""
    from scipy.special import stdtrit

    mean, variance = sums.mean, sums.variance
    if mean is None or variance is None:
        return None
    half = float(stdtrit(sums.tasks - 1, 1 - ALPHA / 2)) * sqrt(variance)
    return (mean - half, mean + half)


def pass_hat_k(trials: int, passes: int, k: int) -> float | None:
    """The chance that `k` trials of a task all pass (Yao et al. 2024); None below `k` trials."""
    return comb(passes, k) / comb(trials, k) if k <= trials else None


def pass_at_k(trials: int, passes: int, k: int) -> float | None:
    """The chance that at least one of `k` trials passes (Chen et al. 2021)."""
    return 1 - comb(trials - passes, k) / comb(trials, k) if k <= trials else None


def mcnemar(up: int, down: int) -> float:
    """The exact two-sided p-value for `up` tasks that moved one way and `down` the other."""
    from scipy.special import bdtr

    return 1.0 if up == down else min(1.0, 2 * float(bdtr(min(up, down), up + down, 0.5)))


def correct(p_values: Sequence[float], method: Literal["holm", "fdr_bh"] = "holm") -> list[float]:
    """Correct p-values for their number: Holm for verdicts, Benjamini-Hochberg for screening."""
    if len(p_values) < 2:
        return [float(p) for p in p_values]
    if method == "holm":
        return _holm(p_values)
    from scipy.stats import false_discovery_control

    return [float(p) for p in false_discovery_control(p_values)]


def _holm(p_values: Sequence[float]) -> list[float]:
    corrected, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, (len(p_values) - rank) * p_values[index])
        corrected[index] = min(floor, 1.0)
    return corrected


class TaskDifferences(Record, frozen=True):
    """One difference for each shared task, new minus base, as the sums that a test needs."""

    tasks: int
    """How many tasks."""
    total: float
    """Σ d."""
    squares: float
    """Σ d²."""
    up: int
    """Tasks with d > 0."""
    down: int
    """Tasks with d < 0."""

    @classmethod
    def of(cls, differences: Iterable[float]) -> "TaskDifferences":
        """Sum up the differences."""
        values = list(differences)
        up, down = sum(d > 0 for d in values), sum(d < 0 for d in values)
        return cls(len(values), sum(values), sum(d * d for d in values), up, down)


class PairedTest(Record, frozen=True):
    """Whether a figure differs between two sides, which as a rule attempted the same tasks."""

    difference: float
    """The mean over tasks of new minus base."""
    interval: Interval | None
    """Its 95% interval; None where there are too few tasks to give one."""
    p_value: float
    """Two-sided, before any correction."""
    method: Literal["exact McNemar", "paired t", "unpaired"]
    """The test."""
    detectable: float | None
    """The true difference that would show four times in five; None if none could."""


def paired_test(differences: TaskDifferences, *, rate: bool = True) -> PairedTest:
    """Test the per-task differences of a rate or, with `rate=False`, of any other figure.

    Where each task's rate flips wholly or not at all, as with single trials, this is the exact
    McNemar test with the interval of Bonett and Price (2012). Otherwise it is a t-test on the
    tasks' means (Miller 2024), whose p-value may not go below the mid-p of a sign-flip test.
    """
    if not differences.tasks:
        raise ValueError("a paired test needs at least one task")
    if rate and isclose(differences.squares, differences.up + differences.down):
        return _flips_test(differences)
    return _means_test(differences, rate)


def unpaired_test(
    before: float, before_interval: Interval | None, after: float, after_interval: Interval | None
) -> PairedTest:
    """Test two independent estimates by their own intervals (Newcombe 1998; Zou and Donner 2008).

    An estimate without an interval has no spread to judge by; if both lack one, nothing is shown.
    """
    difference = after - before
    if not (before_interval or after_interval):
        return PairedTest(difference, None, 1.0, "unpaired", None)
    (low, high), (floor, ceiling) = before_interval or (before,) * 2, after_interval or (after,) * 2
    below, above = hypot(after - floor, high - before), hypot(ceiling - after, before - low)
    margin = below if difference > 0 else above
    p_value = 2 * NormalDist().cdf(-_Z * abs(difference) / margin) if margin else 1.0
    return PairedTest(
        difference, (difference - below, difference + above), p_value, "unpaired", None
    )


def _flips_test(sums: TaskDifferences) -> PairedTest:
    centre, error = _padded(sums, 1.0)
    needed = max((_Z + NormalDist().inv_cdf(POWER)) * error, _FEWEST_SIGNIFICANT / sums.tasks)
    return PairedTest(
        difference=sums.total / sums.tasks,
        interval=_clipped(centre, _Z * error),
        p_value=mcnemar(sums.up, sums.down),
        method="exact McNemar",
        detectable=needed if needed <= 1 else None,
    )


def _means_test(sums: TaskDifferences, rate: bool) -> PairedTest:
    from scipy.special import stdtr, stdtrit

    mean, differing, freedom = sums.total / sums.tasks, sums.up + sums.down, sums.tasks - 1
    if not freedom:
        return PairedTest(mean, None, 1.0, "paired t", None)
    spread = sums.squares - sums.total * mean
    constant = spread <= 1e-12 * sums.squares
    error = 0.0 if constant else sqrt(spread / freedom / sums.tasks)
    tail = 0.0 if constant else 2 * float(stdtr(freedom, -abs(mean) / error))
    centre = mean
    if differing and (constant or differing < _FEWEST_DIFFERING):
        centre, error = _padded(sums, sqrt(sums.squares / differing))
    half = float(stdtrit(freedom, 1 - ALPHA / 2)) * error
    needed = half + float(stdtrit(freedom, POWER)) * error
    detectable = None if sums.tasks < _FEWEST_DIFFERING or (rate and needed > 1) else needed
    interval = _clipped(centre, half) if rate else (centre - half, centre + half)
    return PairedTest(mean, interval, max(tail, 0.5**differing), "paired t", detectable)


def _padded(sums: TaskDifferences, step: float) -> tuple[float, float]:
    """The mean and its standard error after adding one task that rose by `step` and one that fell.

    Without them, a few tasks that happen to agree would give an interval of no width.
    """
    tasks = sums.tasks + 2
    return sums.total / tasks, sqrt(sums.squares + 2 * step**2 - sums.total**2 / tasks) / tasks


def _clipped(centre: float, half: float) -> Interval:
    return (max(centre - half, -1.0), min(centre + half, 1.0))
