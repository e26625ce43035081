"""Whether a behaviour goes with passing, when runs differ and tasks are attempted repeatedly."""

from math import erfc, sqrt

import numpy as np
from numpy.typing import NDArray

from classifiers.records import Record

Flags = NDArray[np.bool_]
Codes = NDArray[np.intp]


class Association(Record, frozen=True):
    """How much likelier a trajectory is to pass with a behaviour than without it."""

    difference: float
    """The Mantel-Haenszel difference in pass rate: runs are compared only with themselves."""
    p_value: float
    """Two-sided, with tasks as the independent units."""


def associate(shown: Flags, passed: Flags, runs: Codes, tasks: Codes) -> Association | None:
    """Test one behaviour; None if no run holds trajectories both with and without it.

    This is the Mantel-Haenszel score test. Its variance is the larger of the usual one and the
    one summed over tasks, since trials of one task, and runs on one task, tend to agree.
    """
    sizes = np.maximum(np.bincount(runs), 1)
    behaviour = shown - (np.bincount(runs, shown) / sizes)[runs]
    outcome = passed - (np.bincount(runs, passed) / sizes)[runs]
    spread = float(behaviour @ behaviour)
    if spread < 1e-9:
        return None
    by_task = np.bincount(tasks, behaviour * outcome)
    score = float(by_task.sum())
    by_run = np.bincount(runs, behaviour**2) * np.bincount(runs, outcome**2)
    variance = max(float(by_task @ by_task), float((by_run / np.maximum(sizes - 1, 1)).sum()))
    p_value = erfc(abs(score) / sqrt(2 * variance)) if variance > 1e-12 else 1.0
    return Association(score / spread, p_value)
