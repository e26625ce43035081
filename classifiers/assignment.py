"""The one-to-one assignment of least cost."""

from collections.abc import Callable

FORBIDDEN = 1e6

# Beyond this many cells only pairs near the diagonal are costed, which keeps long runs quick.
_FULL_SEARCH = 40_000
_BAND = 20


def assign(rows: int, columns: int, cost: Callable[[int, int], float]) -> list[tuple[int, int]]:
    """Pair as many rows with columns as possible, at least cost. `FORBIDDEN` bars a pair."""
    if not rows or not columns:
        return []
    if rows == 1 or columns == 1:
        least, row, column = min((cost(r, c), r, c) for r in range(rows) for c in range(columns))
        return [(row, column)] if least < FORBIDDEN else []

    import numpy as np
    from scipy.optimize import linear_sum_assignment

    matrix = np.full((rows, columns), FORBIDDEN)
    reach = columns if rows * columns <= _FULL_SEARCH else _BAND + columns // rows
    for row in range(rows):
        centre = row * columns // rows
        near = range(max(0, centre - reach), min(columns, centre + reach + 1))
        matrix[row, near.start : near.stop] = [cost(row, column) for column in near]
    chosen = zip(*linear_sum_assignment(matrix), strict=True)
    return [(int(r), int(c)) for r, c in chosen if matrix[r, c] < FORBIDDEN]
