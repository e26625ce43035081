"""Read references or outcomes from a table, or from JSON that holds no conversations."""

from collections.abc import Iterator
from typing import Any

from workbench.importers.base.entries import BadRecord, Item, RecordError, Task
from workbench.importers.base.fields import squash
from workbench.importers.base.shapes import Json
from workbench.importers.files.format import attempt
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import take_sample
from workbench.importers.formats.chats import expectations
from workbench.importers.formats.chats.labels import read_labels
from workbench.importers.formats.tables.assembling import Assembly
from workbench.importers.formats.tables.columns import column_values
from workbench.importers.formats.tables.grouping import groups
from workbench.importers.formats.tables.guessing import infer
from workbench.importers.formats.tables.mapping import Mapping, UnclearError
from workbench.importers.formats.tables.rows import VALUE_COLUMN, Table, open_table

_RESULT_FIELDS = ("success", "reward")
_KEPT = {
    "outcomes": ("outcome", "reward", "grader", "metadata"),
    "references": (*expectations.KEYS, "metadata", "suite"),
}


def read_tasks(file: LogFile, kind: str, given: Mapping) -> Iterator[Task | BadRecord]:
    """The tasks of a file given as `references` or as `outcomes`."""
    table = open_table(take_sample(file))
    if table is None:
        return
    mapping = _mapping(file, table, kind, given)
    grouped: Any = ([row] if isinstance(row, Item) else row for row in table.rows())
    if "[]" not in mapping.columns.get("expected_tool", "[]") and kind == "references":
        grouped = groups(table, mapping)

    def parse(rows: list[Json]) -> Task:
        return _task(Assembly(rows, mapping, typed=table.typed, label=file.label), rows, kind)

    for group in grouped:
        if isinstance(group, BadRecord):
            yield group
        else:
            yield attempt(file, group[0].line, parse, [row.value for row in group])


def _mapping(file: LogFile, table: Table, kind: str, given: Mapping) -> Mapping:
    """In a file of references, plain calls are the expected ones."""
    guess, doubt = infer(table.head, given)
    columns = dict(guess.columns)
    if "task_id" not in columns and "trajectory_id" in columns:
        columns["task_id"] = columns.pop("trajectory_id")
    if "model" not in columns and squash(columns.get("trajectory_id", "")) == "run":
        columns["model"] = columns.pop("trajectory_id")
    values = column_values(table.head).get(VALUE_COLUMN)
    if kind == "outcomes":
        if values and not columns.keys() & set(_RESULT_FIELDS):
            numeric = all(type(value) in (int, float) for value in values)
            columns["reward" if numeric else "success"] = VALUE_COLUMN
        elif doubt and columns.keys() & {"task_id", "request"}:
            raise UnclearError(file.label, doubt)
        kept = {f: c for f, c in columns.items() if not f.startswith("expected")}
        return Mapping(kept, passing=given.passing)
    if "patch" in column_values(table.head):
        columns.setdefault("expected_patch", "patch")
    if not columns.keys() & {"expected_tool_calls", "expected_tool"}:
        if "[]" in columns.get("tool", ""):
            columns["calls"] = columns["tool"].partition("[]")[0]
        elif "tool" in columns:
            columns["expected_tool"] = columns["tool"]
            columns["expected_arguments"] = columns.get("arguments", "")
        if "calls" in columns or values:
            columns["expected_tool_calls"] = columns.get("calls", VALUE_COLUMN)
    return Mapping({f: c for f, c in columns.items() if c and f not in _RESULT_FIELDS})


def _task(assembly: Assembly, rows: list[Json], kind: str) -> Task:
    record = assembly.labels() | {"metadata": assembly.metadata()}
    if kind == "references":
        # Keys that no column maps, such as `references` and `policy`, mean what they do natively.
        record = {key: rows[0][key] for key in expectations.KEYS & rows[0].keys()} | record
        record["metadata"] = {
            key: value
            for key, value in record["metadata"].items()
            if key.partition(".")[0] not in expectations.KEYS and "\n" not in str(value)
        }
    values = read_labels(record)
    request = str(next(iter(assembly.values("request")), ""))
    if "task_id" not in values and not request:
        raise RecordError("it has no task id")
    kept = {field: values[field] for field in _KEPT[kind] if field in values}
    return Task(
        kept, values.get("task_id", ""), request, values.get("trial"), values.get("model", "")
    )
