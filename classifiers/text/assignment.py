"""The one-to-one assignment of least cost."""

import math
from collections.abc import Callable
from itertools import permutations

FORBIDDEN = 1e6

# Beyond this many cells only pairs near the diagonal are costed, which keeps long runs quick.
_FULL_SEARCH = 40_000
_BAND = 20
# So many ways to pair are tried sooner than SciPy is loaded, many thousand times over.
_FEW_WAYS = 120


def assign(rows: int, columns: int, cost: Callable[[int, int], float]) -> list[tuple[int, int]]:
    """Pair as many rows with columns as possible, at least cost. `FORBIDDEN` bars a pair."""
    if not rows or not columns:
        return []
    if rows > columns:
        return sorted((r, c) for c, r in assign(columns, rows, lambda c, r: cost(r, c)))
    reach = columns if rows * columns <= _FULL_SEARCH else _BAND + columns // rows
    costs = []
    for row in range(rows):
        centre = row * columns // rows
        band = range(max(0, centre - reach), min(columns, centre + reach + 1))
        costs.append({column: cost(row, column) for column in band})
    # If no two rows want the same column, that is the optimum.
    best = ((row, min(near, key=near.__getitem__)) for row, near in enumerate(costs))
    chosen = [(row, column) for row, column in best if costs[row][column] < FORBIDDEN]
    if len({column for _, column in chosen}) < len(chosen):
        chosen = _solve(costs, columns)
    return [(r, c) for r, c in chosen if costs[r].get(c, FORBIDDEN) < FORBIDDEN]


def _solve(costs: list[dict[int, float]], columns: int) -> list[tuple[int, int]]:
    if columns <= _BAND and math.perm(columns, len(costs)) <= _FEW_WAYS:
        ways = permutations(range(columns), len(costs))
        return list(enumerate(min(ways, key=lambda way: sum(map(dict.__getitem__, costs, way)))))

    import numpy as np
    from scipy.optimize import linear_sum_assignment

    matrix = np.full((len(costs), columns), FORBIDDEN)
    for row, near in enumerate(costs):
        matrix[row, list(near)] = list(near.values())
    return [(int(r), int(c)) for r, c in zip(*linear_sum_assignment(matrix), strict=True)]
