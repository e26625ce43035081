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
