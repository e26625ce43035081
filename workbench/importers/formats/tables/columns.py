"""Name the columns of a row, nested keys included, and look values up by those names."""

from collections.abc import Iterable, Iterator
from typing import Any

from workbench.importers.base.fields import squash
from workbench.importers.base.shapes import Json, decoded, listed

EACH = "[]."
"""Joins a list's column to a key of its items, as in `steps[].tool`."""

_DEPTH = 6
_ITEMS = 20
_COLUMNS = 1000
Columns = dict[str, list[Any]]


def column_values(rows: Iterable[Json]) -> dict[str, list[Any]]:
    """Each column of some rows with its values that are not empty, in order of first appearance."""
    columns: dict[str, list[Any]] = {}
    for row in rows:
        for name, value in _cells(row, "", _DEPTH):
            if name in columns or len(columns) < _COLUMNS:
                values = columns.setdefault(name, [])
                if value is not None and value != "":
                    values.append(value)
    return columns


def lookup(row: Any, column: str) -> Any:
    """A row's value in a column; None if it has none."""
    if not isinstance(row, dict):
        return None
    if column in row:
        return row[column]
    for key, value in row.items():
        if column.startswith(f"{key}."):
            return lookup(decoded(value), column[len(key) + 1 :])
        if column.startswith(key + EACH):  # Of a list's items, the last has the final word.
            inner = (
                lookup(item, column[len(key + EACH) :]) for item in listed(decoded(value))[::-1]
            )
            cells = [cell for cell in inner if cell is not None]
            are_checks = bool(cells) and all(isinstance(cell, bool) for cell in cells)
            return all(cells) if are_checks else next(iter(cells), None)
    wanted = squash(column)
    return next((value for key, value in row.items() if squash(key) == wanted), None)


def _cells(row: Json, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    # The outer keys come first, so that a deep object cannot crowd them out.
    cells = {key: decoded(cell) if depth else cell for key, cell in row.items()}
    yield from ((prefix + key, value) for key, value in cells.items())
    for key, value in cells.items():
        if depth and isinstance(value, dict) and "properties" not in value:
            yield from _cells(value, f"{prefix}{key}.", depth - 1)
        elif depth and isinstance(value, list) and EACH not in prefix:
            for item in value[:_ITEMS]:
                if isinstance(item, dict):
                    yield from _cells(item, f"{prefix}{key}{EACH}", 1)
