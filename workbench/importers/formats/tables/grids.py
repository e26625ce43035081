"""Find the header in a grid of cells, and read the rows below it."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from workbench.importers.base.entries import BadRecord, Item
from workbench.importers.base.fields import KNOWN_NAMES, squash
from workbench.importers.base.limits import EXCERPT
from workbench.importers.base.values import as_id, plain

HEADER_SEARCH = 30
"""How many rows from the top a header may stand."""

_UNIT = re.compile(r"[-–—=%$€]+|[(\[][^\W\d]{1,10}[)\]]")
_SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum|summe|gesamt|average|mean|合計|合计|总计")


def find_header(grid: list[list[Any]]) -> tuple[int, int]:
    """The index of the header among a grid's first rows, and how many known names it has."""
    widths = [sum(map(_filled, cells)) for cells in grid]
    known = [len({squash(c) for c in cells if _is_name(c)} & KNOWN_NAMES) for cells in grid]
    wide = [index for index, width in enumerate(widths) if width >= 0.6 * max(widths)]
    # A row of group names may stand just above the real one.
    top = [index for index in wide if all(map(_is_name, filter(_filled, grid[index])))][:3]
    best = max(top or wide[:1], key=lambda i: (known[i] if known[i] > 1 else 0, -i), default=0)
    return best, known[best] if grid else 0


def named_rows(grid: Iterable[Item | BadRecord], label: str) -> Iterator[Item | BadRecord]:
    """A grid's rows below its header as objects, less empty rows, totals and repeated headers."""
    rows = (row for row in grid if isinstance(row, BadRecord) or any(map(_filled, row.value)))
    top = list(islice(rows, HEADER_SEARCH))
    index, _ = find_header([row.value if isinstance(row, Item) else [] for row in top])
    if not top or not isinstance(header := top[index], Item):
        return
    names = _column_names(header.value)
    for row in chain(top[index + 1 :], rows):
        if isinstance(row, BadRecord):
            yield row
        elif any(map(_filled, row.value[len(names) :])):
            cause = f"it has {len(row.value)} cells, and the header has {len(names)}"
            yield BadRecord(label, row.line, cause, ", ".join(map(str, row.value))[:EXCERPT])
        elif row.value != header.value and not _is_summary(row.value) and _has_data(row.value):
            cells = chain(
                (cell if _filled(cell) else None for cell in row.value), [None] * len(names)
            )
            yield Item(row.line, dict(zip(names, cells, strict=False)))


def _column_names(cells: list[Any]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = " ".join(as_id(cell).split()) or f"column {number}"
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)


def _filled(cell: Any) -> bool:
    return cell is not None and cell != ""


def _is_name(cell: Any) -> bool:
    return isinstance(cell, str) and len(cell) <= 100


def _has_data(cells: list[Any]) -> bool:
    """False for a row of dashes or of units, such as `(ms)`."""
    return not all(_is_name(cell) and _UNIT.fullmatch(cell) for cell in filter(_filled, cells))


def _is_summary(cells: list[Any]) -> bool:
    """A word such as `Total` with nothing but figures beside it."""
    first, *others = filter(_filled, cells)
    if not (_is_name(first) and _SUMMARY.fullmatch(plain(first))):
        return False
    return not any(isinstance(cell, str) and re.search(r"[^\W\d_]", cell) for cell in others)
