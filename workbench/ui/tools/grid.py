"""A matrix whose cells are links."""

from collections.abc import Callable
from math import sqrt

from workbench.analysis.tools.matrix import Cell, Matrix
from workbench.ui import markup
from workbench.wording import count, tail

_LONGEST_LABEL = 36


def show_grid(
    matrix: Matrix,
    *,
    rows: str,
    columns: str,
    address: Callable[[Cell], str],
    color: Callable[[Cell], str],
) -> None:
    """Draw the matrix. `rows` and `columns` say what they are. Each colour has its own scale."""
    largest: dict[str, int] = {}
    for cell in matrix.cells:
        largest.setdefault(color(cell), cell.size)
    cells = {
        (cell.row, cell.column): {
            "size": cell.size,
            "address": address(cell),
            "color": color(cell),
            "strength": round(12 + 58 * sqrt(cell.size / largest[color(cell)])),
        }
        for cell in matrix.cells
    }
    table = markup.render(
        "grid.html",
        matrix=matrix,
        cells=cells,
        rows=rows,
        columns=columns,
        tail=lambda name: tail(name, _LONGEST_LABEL),
        longest=max(len(tail(column, _LONGEST_LABEL)) for column in matrix.columns),
    )
    hidden = f" Not shown: {count(matrix.hidden, 'smaller cell')}." if matrix.hidden else ""
    note = f"A cell counts trajectories; click it for them.{hidden}"
    markup.show(table, markup.block(note, "muted small"))
