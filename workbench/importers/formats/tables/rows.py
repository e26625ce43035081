"""Open any table, or any JSON, as rows of named values."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from classifiers.records import Scalar
from workbench.importers.base.entries import BadRecord, Item
from workbench.importers.base.fields import KNOWN_NAMES, NAMES, squash
from workbench.importers.base.shapes import Json
from workbench.importers.dialects.messages import is_message, speaker_of
from workbench.importers.files.containers import PARQUET, FileError
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.tables import binary, delimited
from workbench.importers.formats.tables.choosing import is_messages
from workbench.importers.formats.tables.columns import lookup
from workbench.importers.formats.tables.grids import named_rows
from workbench.importers.formats.tables.guessing import guess_mapping
from workbench.importers.formats.tables.mapping import Mapping

SAMPLE_ROWS = 100
_SURVEYED = 200_000
_SECTION_DEPTH = 3
_FEW_VALUES = 20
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

    @cached_property
    def guess(self) -> Mapping:
        """The likeliest mapping for those."""
        return guess_mapping(self.head, self.section)

    def telling(self) -> list[Json]:
        """The first rows, and each later one that shows a new key, speaker or word."""
        seen: dict[str, set[Any]] = defaultdict(set)
        kept: list[Json] = []
        for row in (r.value for r in islice(self.rows(), _SURVEYED) if isinstance(r, Item)):
            is_new = False
            for key, sign in _signs(row):
                if sign not in seen[key] and len(seen[key]) < _FEW_VALUES:
                    seen[key].add(sign)
                    is_new = True
            if len(kept) < SAMPLE_ROWS or (is_new and len(kept) < 5 * SAMPLE_ROWS):
                kept.append(row)
        return kept


def _signs(row: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if isinstance(value, dict) and prefix.count(".") < 3:
            yield from _signs(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield from ((prefix + key, (speaker_of(i), *i)) for i in value if isinstance(i, dict))
        elif isinstance(value, Scalar):
            yield prefix + key, value if not isinstance(value, str) or len(value) <= 40 else ""


@lru_cache(maxsize=2)  # Recognising a file asks several questions of its table.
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
    if lone and not section and _is_by_id(document):
        return Table(lambda: _by_id(file.document()))
    inner = dict(_sections(document, _SECTION_DEPTH))
    if not lone:  # Each record may still list several attempts at its task.
        inner = {key: got for key, got in inner.items() if _are_attempts(got)}
        inner = {} if any(map(is_messages, document.values())) else inner
    section = section or next((key for key in inner if _are_tasks(inner[key], document)), None)
    if not section:
        return Table(lambda: _objects(file.items(), file.label, {}), None, tuple(inner))

    def rows() -> Iterator[Item | BadRecord]:
        if lone and isinstance(document.get(section), list):
            yield from _objects(file.items(section), file.label, _shared(document))
            return
        for item in file.items():
            if isinstance(item, BadRecord):
                yield item
                continue
            held = lookup(item.value, section)
            items = (
                _by_id(held) if isinstance(held, dict) else (Item(item.line, v) for v in held or ())
            )
            yield from _objects(items, file.label, _shared(item.value))

    return Table(rows, section, tuple(inner))


def _shared(document: Json) -> Json:
    """What a document says of all its rows. A figure for the whole is no row's outcome."""
    summed = (*NAMES["success"], *NAMES["reward"])
    return {
        key: value
        for key, value in document.items()
        if isinstance(value, Scalar)
        and (isinstance(value, str) or not any(n in squash(key) for n in summed if len(n) > 3))
    }


def _sections(document: Json, depth: int) -> Iterator[tuple[str, list[Json]]]:
    """The lists of rows in a document. Deeper in, only lists of conversations are looked for."""
    for key, value in document.items():
        if rows := _rows_in(value):
            yield key, rows
        elif isinstance(value, dict) and depth:
            below = _sections(value, depth - 1)
            yield from ((f"{key}.{name}", rows) for name, rows in below if _are_attempts(rows))


def _are_attempts(rows: Any) -> bool:
    first = rows[0] if isinstance(rows, list) and rows else None
    return isinstance(first, dict) and any(map(is_messages, first.values()))


def _rows_in(value: Any) -> list[Json]:
    if isinstance(value, dict) and _is_by_id(value):
        return [row.value for row in islice(_by_id(value), SAMPLE_ROWS)]
    listed = value[:SAMPLE_ROWS] if isinstance(value, list) else []
    return [row for row in listed if isinstance(row, dict)]


def _are_tasks(rows: list[Json], document: Json) -> bool:
    """Whether some rows are whole trajectories or tasks, rather than the steps of one."""
    mapping = guess_mapping(rows)
    whole = mapping.row_kind == "trajectory" and mapping.has_conversation
    own_steps = "[]" not in mapping.columns.get("calls", "[]") and "task_id" not in mapping.columns
    if whole and not own_steps and not all(map(is_message, rows)):
        return True
    has_own_id = "task_id" in guess_mapping([document]).columns
    judged = bool(mapping.columns.keys() & {"success", "reward"}) and not mapping.has_conversation
    return not has_own_id and (mapping.columns.get("task_id", "id") != "id" or judged)


def _is_by_id(document: Json) -> bool:
    """Several keys that name no field, over values that are alike."""
    keys = list(islice(document, SAMPLE_ROWS))
    if len(keys) < 2 or any(squash(key) in KNOWN_NAMES for key in keys):
        return False
    shapes = [shape for key in keys if (shape := _shape(document[key]))]
    return bool(shapes) and bool(set.intersection(*shapes))


def _shape(value: Any) -> set[str]:
    if isinstance(value, list):
        return {f"[]{key}" for key in value[0]} if value and isinstance(value[0], dict) else set()
    return set(value) if isinstance(value, dict) else {""}


def _by_id(document: Json) -> Iterator[Item]:
    """The file is decoded whole, so each row stands at line 1."""
    for key, value in document.items():
        if _are_attempts(value):
            # Attempts that name their own tasks are listed by model, and others by task.
            is_named = any(squash(name) in NAMES["task_id"] for name in value[0])
            label = {"model" if is_named else KEY_COLUMN: key}
            yield from (Item(1, label | row) for row in value if isinstance(row, dict))
            continue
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
