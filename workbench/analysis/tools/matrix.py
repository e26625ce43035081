"""A count of trajectories for each pair of a row and a column, and the trajectories of one pair."""

from classifiers.records import Record
from workbench.store.selection import Selection

MOST_LABELS = 18


class Cell(Record, frozen=True):
    """One pair. Its labels are tool names from a log, or words of ours in brackets."""

    row: str
    """Its row."""
    column: str
    """Its column."""
    size: int
    """The trajectories in which it occurs."""


class Matrix(Record, frozen=True):
    """The part of a matrix that fits a screen."""

    rows: tuple[str, ...]
    """Row labels, from the top."""
    columns: tuple[str, ...]
    """Column labels, from the left."""
    cells: tuple[Cell, ...]
    """The cells that are not empty, the largest first."""
    hidden: int
    """How many other cells are not empty."""


def count_cells(selection: Selection, pairs: str) -> list[Cell]:
    """Count a query whose columns are a row, a column and a trajectory's id; the largest first."""
    query = f"""
        SELECT a, b, count(DISTINCT id) AS size FROM ({pairs}) AS pairs(a, b, id)
        GROUP BY a, b ORDER BY size DESC, a, b
    """
    return [Cell(*row) for row in selection.rows(query)]


def cell_members(selection: Selection, pairs: str, row: str, column: str) -> list[str]:
    """The trajectories in one cell of such a query."""
    query = f"SELECT DISTINCT id FROM ({pairs}) AS pairs(a, b, id) WHERE a = ? AND b = ? ORDER BY 1"
    return [found for (found,) in selection.rows(query, [row, column])]


def cut(cells: list[Cell], rows: list[str], columns: list[str]) -> Matrix:
    """The matrix with just these rows and columns."""
    shown = tuple(cell for cell in cells if cell.row in rows and cell.column in columns)
    return Matrix(tuple(rows), tuple(columns), shown, len(cells) - len(shown))
