"""The format of last resort: any rows that a mapping, guessed or given, makes trajectories of."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from classifiers.records import Trajectory
from workbench.importers.base.entries import BadRecord, Entry, Item
from workbench.importers.base.fields import squash
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import Json, word
from workbench.importers.base.values import as_number, outcome_of
from workbench.importers.dialects.actions import with_actions
from workbench.importers.dialects.chat import ROLES
from workbench.importers.files.containers import FileError
from workbench.importers.files.format import Format, attempt, each
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import Sample, take_sample
from workbench.importers.formats.tables.assembling import Assembly
from workbench.importers.formats.tables.binary import WORKBOOK
from workbench.importers.formats.tables.columns import column_values
from workbench.importers.formats.tables.grouping import groups
from workbench.importers.formats.tables.mapping import CONVERSATION, JOINED, NONE, Mapping
from workbench.importers.formats.tables.rows import Table, open_table

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".parquet")
_SPOKEN = (
    ("tool", "arguments"),
    ("role", "content"),
    ("calls",),
    ("tool", "result"),
    ("tool", "thought"),
)
_CLASS_KEYS = ("type", "kind", "object", "event", "_type")
_SETTINGS = re.compile(r"config|settings|lock|manifest|schema", re.IGNORECASE)
UNGUESSED = "it is not plainly a table, so nothing was guessed"
ADVICE = "map its columns on the Import page, with --field FIELD=COLUMN or with --mapping"


def assemblies(
    file: LogFile, table: Table, mapping: Mapping
) -> Iterator[tuple[int, list[Json], Assembly] | BadRecord]:
    """Each trajectory's first line and rows, ready to be put together."""
    if mapping.row_kind == "trajectory":
        grouped = ([row] if isinstance(row, Item) else row for row in table.rows())
    else:
        grouped = (group for group in groups(table, mapping))
    for group in grouped:
        if isinstance(group, BadRecord):
            yield group
        else:
            rows = [row.value for row in group]
            yield group[0].line, rows, Assembly(rows, mapping, typed=table.typed, label=file.label)


def read_table(file: LogFile, table: Table, mapping: Mapping) -> Iterator[Trajectory | BadRecord]:
    """Stream the trajectories that a mapping makes of a table."""
    for found in assemblies(file, table, mapping):
        if isinstance(found, BadRecord):
            yield found
        else:
            line, rows, assembly = found
            yield attempt(file, line, lambda _, built=assembly: built.trajectory(), rows)  # type: ignore[misc]


def read_mapped(
    known: Format, mapping: Mapping, file: LogFile, options: ImportOptions
) -> Iterator[Entry]:
    """Read a file of some format through a mapping, which adds what that format does not know."""
    entries: Iterable[Entry]
    if known.name == FORMAT.name:
        table = open_table(take_sample(file), mapping.section)
        if table is None:
            raise FileError(file.label, "it is not a table")
        entries = read_table(file, table, mapping)
    elif known.parse and mapping.columns:
        entries = each(file, partial(parse_mapped, known.parse, mapping, file.label))
    else:
        entries = known.read(file, options)
    acts = bool(mapping.actions) and NONE not in mapping.actions
    for entry in entries:
        yield (
            with_actions(entry, mapping.actions)
            if acts and isinstance(entry, Trajectory)
            else entry
        )


def parse_mapped(
    parse: Callable[[Any], Trajectory], mapping: Mapping, label: str, record: Any
) -> Trajectory:
    """Give a format's record the native keys that a mapping finds in it, and parse it."""
    if not isinstance(record, dict):
        return parse(record)
    assembly = Assembly([record], mapping, label=label)
    labels = {key: value for key, value in assembly.labels().items() if value not in (None, {})}
    if "messages" in mapping.columns:
        labels["messages"] = assembly.messages()
    moved = {c for field, c in mapping.columns.items() if field in ("task_id", "success", "model")}
    # The mapping has settled the outcome, so no other key may stand in for it.
    reward = None if "success" in mapping.columns else as_number(labels.get("reward"))
    if mapping.columns.keys() & {"success", "reward"}:
        labels.setdefault("success", outcome_of(reward))
    return parse({key: value for key, value in record.items() if key not in moved} | labels)


def missing_columns(table: Table, mapping: Mapping) -> dict[str, str]:
    """The mapped columns, by field, that a table's first rows lack."""
    present = set(map(squash, column_values(table.head)))
    return {
        f: column
        for f, column in mapping.columns.items()
        if not present.issuperset(map(squash, column.split(JOINED)))
    }


def fits(sample: Sample, mapping: Mapping) -> bool:
    """Whether a file has the columns in which a mapping expects the conversation."""
    table = open_table(sample, mapping.section)
    if table is None:
        return False
    return not missing_columns(table, mapping).keys() & {*CONVERSATION, "request"}


def fault(sample: Sample, mapping: Mapping | None) -> str | None:
    """Why a file's rows are no log; None if it has no rows to speak of."""
    table = open_table(sample, mapping.section if mapping else None)
    if table is None:
        return "no sheet has rows under a header" if WORKBOOK in sample.members else None
    if not table.head:
        header = sample.file.head(4096).decode(errors="replace").strip()
        return "it has a header and no rows" if "\n" not in header and "," in header else None
    if not any(table.head):
        return "its records are empty"
    if mapping:
        return f"it lacks the mapped columns {_names(missing_columns(table, mapping).values())}"
    guess = table.guess
    if (
        not table.typed
        and not guess.columns
        and sample.file.name.lower()[-4:] not in (".csv", ".tsv")
    ):
        return None
    if is_log(table, guess):
        if _is_event_dump(table.head):
            return f"it is a dump of events in no known format, so nothing was guessed; {ADVICE}"
        return f"{UNGUESSED}; name it by itself, or {ADVICE}"
    if "task_id" in guess.columns and guess.columns.keys() & {"success", "reward"}:
        return f"it has outcomes and no messages or calls; give it as --outcomes, or {ADVICE}"
    return f"no messages or calls were recognised among {_names(table.head[0])}; {ADVICE}"


def _names(columns: Iterable[str]) -> str:
    names = [repr(name[:40]) for name in columns]
    return ", ".join(names[:8]) + (" and others" if len(names) > 8 else "")


def _sniff(sample: Sample) -> bool:
    table = open_table(sample)
    return table is not None and is_log(table, table.guess)


def may_guess(sample: Sample, named: bool) -> bool:
    """Whether a file's columns may be guessed: it was named, or it plainly is a table.

    A program's dump of unlike events never is one, since a guess would misread it in silence.
    """
    table = open_table(sample)
    if table is None or not table.head:
        return False
    if not sample.objects or not table.typed:
        return named or PurePosixPath(sample.file.name).suffix.lower() in _TABLE_SUFFIXES
    guess = table.guess
    columns = guess.columns
    keyed = "trajectory_id" in columns or squash(columns.get("task_id", "id")) != "id"
    if _is_event_dump(table.head) and not (keyed and guess.row_kind == "trajectory"):
        return False
    if "messages" in columns:
        return True
    # Any object with a name and an object in it could pass for one call.
    is_lone = len(table.head) == 1 and guess.row_kind != "trajectory"
    if _SETTINGS.search(sample.file.name) and len(table.head) == 1:
        return False
    spoken = any(set(fields) <= columns.keys() for fields in _SPOKEN)
    identified = bool(columns.keys() & {"task_id", "trajectory_id", "request", "success", "reward"})
    return named or (identified and spoken and not is_lone)


def _is_event_dump(rows: list[dict[str, Any]]) -> bool:
    """Objects of several classes, as their keys and a key that names the class both show."""
    if len({frozenset(row) for row in rows}) == 1:
        return False
    for key in _CLASS_KEYS:
        classes = {word(row.get(key)) for row in rows}
        if len(classes) > 1 and "" not in classes and not classes <= ROLES.keys():
            return True
    return len(rows) > 1 and not set.intersection(*map(set, rows))


def is_log(table: Table, guess: Mapping) -> bool:
    """Lists of tools, sets of questions and reports of findings have some of a log's columns."""
    found = guess.columns.keys()
    if "messages" in found or {"role", "content"} <= found or {"tool", "arguments"} <= found:
        return True
    if {"severity", "verdict"} & set(map(squash, table.head[0] if table.head else ())):
        return False
    if found & {"tool", "calls"}:
        return bool(found & {"task_id", "trajectory_id", "request", "result"})
    return guess.has_conversation and bool(found & {"model", "success", "reward"})


def _read(file: LogFile, options: ImportOptions) -> Iterator[Entry]:
    """Read a file by itself. An import infers one mapping for all the files that are alike."""
    table = open_table(sample := take_sample(file))
    if table is None or not table.guess.has_conversation:
        raise FileError(file.label, fault(sample, None) or "it is not a table")
    return read_table(file, table, table.guess)


FORMAT = Format(name="table", title="Table or unfamiliar JSON", sniff=_sniff, read=_read)
