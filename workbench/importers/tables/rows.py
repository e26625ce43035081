"""Open any table, or any JSON, as rows of named values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from workbench.importers.containers import PARQUET, FileError
from workbench.importers.dialects.fields import Json
from workbench.importers.entries import BadRecord, Item
from workbench.importers.format import Sample
from workbench.importers.tables import binary, delimited
from workbench.importers.tables.grids import named_rows
from workbench.importers.tables.guessing import guess_mapping

SAMPLE_ROWS = 100
KEY_COLUMN = "id"
"""Holds the keys of an object that lists its records by id."""
VALUE_COLUMN = "value"
"""Holds that object's values, where they are not objects themselves."""


@dataclass(frozen=True)
class Table:
    """Rows that can be read any number of times."""

    rows: Callable[[], Iterator[Item | BadRecord]]
    """Streams them, each an object."""
    section: str | None = None
    """The sheet or top-level key that they come from."""
    sections: tuple[str, ...] = ()
    """Every sheet or key that could be chosen."""
    typed: bool = True
    """False if every cell is text, as in CSV."""

    @cached_property
    def head(self) -> list[Json]:
        """The first rows."""
        return [row.value for row in islice(self.rows(), SAMPLE_ROWS) if isinstance(row, Item)]


def open_table(sample: Sample, section: str | None = None) -> Table | None:
    """A file's rows; None if it is of no kind that has any."""
    file = sample.file
    if binary.WORKBOOK in sample.members:
        return _workbook(sample, section)
    if sample.members:
        return None
    if file.head(4) == PARQUET:
        return Table(lambda: binary.parquet_rows(file))
    if file.encoding() is None:
        return None
    if sample.objects:
        with file.scan() as scanner:
            if scanner.cursor.peek() in (b"[", b"{"):
                return _json(sample, section)
    return Table(lambda: named_rows(delimited.read_cells(file), file.label), typed=False)


def _workbook(sample: Sample, section: str | None) -> Table | None:
    file = sample.file
    names = binary.sheet_names(file)
    if not names:
        return None
    if section and section not in names:
        raise FileError(file.label, f"it has no table on a sheet named {section!r}")
    name = section or names[0]
    return Table(lambda: named_rows(binary.sheet_cells(file, name), file.label), name, tuple(names))


def _json(sample: Sample, section: str | None) -> Table:
    """Records as they come; or, in a lone object, a list of them or an object of them by id."""
    file, document = sample.file, sample.first
    with file.scan() as scanner:
        lone = len(sample.records) == 1 and scanner.cursor.peek() == b"{"
    lists = {key: v for key, v in document.items() if lone and _is_rows(v)}
    section = section or next(
        (key for key in lists if _are_trajectories(lists[key], document)), None
    )
    if section:
        shared = {k: v for k, v in document.items() if isinstance(v, str | int | float)}
        return Table(
            lambda: _objects(file.items(section), file.label, shared), section, tuple(lists)
        )
    if lone and len(document) > 1 and _is_by_id(document):
        return Table(lambda: _by_id(file.document()))
    return Table(lambda: _objects(file.items(), file.label, {}), None, tuple(lists))


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value[:20])


def _are_trajectories(rows: list[Any], document: Json) -> bool:
    """Whether a list holds whole trajectories or tasks, rather than the steps of one."""
    mapping = guess_mapping([row for row in rows[:SAMPLE_ROWS] if isinstance(row, dict)])
    if mapping.row_kind == "trajectory" and mapping.has_conversation:
        return True
    own_id = "task_id" in guess_mapping([document]).columns
    return "task_id" in mapping.columns and not own_id and mapping.columns["task_id"] != "id"


def _is_by_id(document: Json) -> bool:
    """Keys that name no field, over values that are all of one kind."""
    if any("." not in c and "[" not in c for c in guess_mapping([document]).columns.values()):
        return False
    kinds = {type(value) if isinstance(value, dict | list) else str for value in document.values()}
    return len(kinds) == 1


def _by_id(document: Json) -> Iterator[Item | BadRecord]:
    for key, value in document.items():
        row = value if isinstance(value, dict) else {VALUE_COLUMN: value}
        yield Item(1, {KEY_COLUMN: key, **row})


def _objects(
    items: Iterator[Item | BadRecord], label: str, shared: Json
) -> Iterator[Item | BadRecord]:
    for item in items:
        if isinstance(item, BadRecord):
            yield item
        elif isinstance(item.value, dict):
            yield Item(item.line, shared | item.value) if shared else item
        else:
            yield BadRecord(label, item.line, "it is not a JSON object", str(item.value)[:80])
