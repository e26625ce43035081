"""How often the paired test errs, in a seeded simulation: `python benchmarks/calibration.py`."""

from typing import NamedTuple

import numpy as np

from workbench.analysis.statistics import (
    ALPHA,
    Interval,
    TaskDifferences,
    TaskSums,
    paired_test,
    rate_interval,
)

DESIGNS = ((10, 4), (20, 4), (50, 2), (50, 4), (200, 8), (50, 1), (400, 1))
"""Tasks, and trials of each."""

# The better model is this share of the way from each task's chance to certainty.
_GAIN = 0.2


class Calibration(NamedTuple):
    """Shares of the simulated comparisons."""

    false_alarms: float
    """Equal models that came out significantly different."""
    covers_zero: float
    """Their intervals that held 0."""
    covers_gain: float
    """Intervals that held the true difference between unequal models."""
    covers_rate: float
    """Intervals of one run's success rate that held the true rate."""


def calibrate(tasks: int, trials: int, repeats: int = 4000, seed: int = 0) -> Calibration:
    """Simulate runs on tasks that are mostly easy or mostly hard, as real ones are.

    Each model also has its own luck with each task, so equal models are equal only on average.
    """
    random = np.random.default_rng(seed)
    shared = random.beta(0.5, 0.5, (repeats, tasks))

    def passes(gain: float = 0.0) -> np.ndarray:
        own = 0.8 * shared + 0.2 * random.random(shared.shape)
        return random.binomial(trials, own + gain * (1 - own))

    base = passes()
    equal = [paired_test(TaskDifferences.of(d)) for d in ((passes() - base) / trials).tolist()]
    better = [
        paired_test(TaskDifferences.of(d)) for d in ((passes(_GAIN) - base) / trials).tolist()
    ]
    rates = [rate_interval(TaskSums.of((y, trials) for y in run)) for run in base.tolist()]
    return Calibration(
        sum(test.p_value < ALPHA for test in equal) / repeats,
        _coverage([test.interval for test in equal], 0.0),
        _coverage([test.interval for test in better], _GAIN / 2),
        _coverage(rates, 0.5),
    )


def _coverage(intervals: list[Interval | None], truth: float) -> float:
    return sum(low <= truth <= high for low, high in filter(None, intervals)) / len(intervals)


if __name__ == "__main__":
    print("| Tasks | Trials | Significant | Covers 0 | Covers a gain | Covers the rate |")
    print("|---|---|---|---|---|---|")
    for design in DESIGNS:
        cells = [*map(str, design), *(f"{share:.1%}" for share in calibrate(*design))]
        print(f"| {' | '.join(cells)} |")
