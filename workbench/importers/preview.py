"""What the Import page needs to let a user correct a mapping or name a trace's attributes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from classifiers.records import Scalar, Trajectory
from classifiers.text.literals import as_text
from workbench.importers.base.entries import BadRecord
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import word
from workbench.importers.base.values import as_outcome, is_missing
from workbench.importers.dialects.actions import find_marks, with_actions
from workbench.importers.dialects.chat import ROLES
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import Sample, take_sample
from workbench.importers.formats.recognition import Found
from workbench.importers.formats.registry import format_named
from workbench.importers.formats.tables import formats as tables
from workbench.importers.formats.tables.columns import column_values
from workbench.importers.formats.tables.guessing import infer
from workbench.importers.formats.tables.mapping import Mapping
from workbench.importers.formats.tables.rows import SAMPLE_ROWS, Table, open_table
from workbench.importers.formats.traces import langfuse, langsmith, otel
from workbench.importers.layouts.survey import survey

_TRACE_FORMATS = (otel.FORMAT, langfuse.FORMAT, langsmith.FORMAT)
_FILES = 20
_ATTRIBUTE_HOLDERS = ("attributes", "metadata")
_ATTRIBUTES = 300
_LONGEST_EXAMPLE = 80


@dataclass(frozen=True)
class TablePreview:
    """The first rows of a file that needs a mapping."""

    file: LogFile
    table: Table
    """Those rows alone, held in memory."""
    columns: dict[str, list[Any]]
    """Each column that a field can be mapped to, with its values."""
    guess: Mapping
    recognised: bool
    """Whether the file would be imported with no mapping given."""
    doubt: str = ""
    """What is unclear about its outcome."""

    def outcome_words(self, column: str) -> list[str]:
        """The values of a column of outcomes, if any of them is no known pass or fail."""
        values = [value for value in self.columns.get(column, ()) if not is_missing(value)]
        is_known = all(as_outcome(value) is not None for value in values)
        return [] if is_known else sorted(set(map(as_text, values)))

    def own_speakers(self, column: str) -> list[str]:
        """The values of a column of speakers that are no known role."""
        names = dict.fromkeys(map(as_text, self.columns.get(column, ())))
        return [name for name in names if word(name) not in ROLES]

    def read(self, mapping: Mapping) -> list[Trajectory | BadRecord]:
        """What a mapping makes of these rows."""
        entries = list(tables.read_table(self.file, self.table, mapping))
        marks = mapping.actions or find_marks([e for e in entries if isinstance(e, Trajectory)])
        return [
            with_actions(e, marks) if marks and isinstance(e, Trajectory) else e for e in entries
        ]


@dataclass(frozen=True)
class Questions:
    """What a user could be asked about some paths."""

    tables: tuple[LogFile, ...]
    """Files that are read through a mapping."""
    attributes: dict[str, str] | None
    """The attributes of traces, each with an example; None if there are no traces."""


def questions(paths: Sequence[str], options: ImportOptions) -> Questions:
    """Look at the first files under some paths."""
    jobs, loose, *_ = survey(paths, options)
    found = loose[:_FILES]
    # Among logs or beside a job, a file that is none is skipped, and nothing is asked about it.
    has_logs = bool(jobs) or any(i.format and i.format.holds == "trajectories" for i in loose)
    mapped = [
        item.file
        for item in found
        if (item.format is tables.FORMAT and not jobs) or (not has_logs and _has_rows(item))
    ]
    traces = [take_sample(item.file) for item in found if item.format in _TRACE_FORMATS]
    members = [member for job in jobs for member in job.members][:_FILES]
    traces += [take_sample(m.file) for m in members if format_named(m.format) in _TRACE_FORMATS]
    return Questions(tuple(mapped), _attributes(traces) if traces else None)


def preview_table(file: LogFile, section: str | None = None) -> TablePreview | None:
    """A file's first rows and the guess at them; None if it has no rows."""
    whole = open_table(take_sample(file), section)
    if whole is None:
        return None
    first = list(islice(whole.rows(), SAMPLE_ROWS))
    table = replace(whole, rows=first.__iter__)
    rows = whole.telling()  # A speaker or an outcome's word may first appear further down.
    guess, doubt = infer(rows, Mapping({}, section))
    is_clear = tables.is_log(table, guess) and not doubt
    return TablePreview(file, table, column_values(rows), guess, is_clear, doubt)


def _has_rows(item: Found) -> bool:
    return item.format is None and tables.ADVICE in item.fault


def _attributes(samples: list[Sample]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, value in (pair for sample in samples for pair in _pairs(list(sample.records))):
        if isinstance(value, Scalar) and 0 < len(str(value)) <= _LONGEST_EXAMPLE:
            found.setdefault(name, str(value))
    return dict(sorted(islice(found.items(), _ATTRIBUTES)))


def _pairs(value: Any, depth: int = 10) -> Iterator[tuple[str, Any]]:
    """Attributes are kept as an object, or as a list of keys with values wrapped by type."""
    if isinstance(value, list) and depth:
        for item in value:
            yield from _pairs(item, depth - 1)
    elif isinstance(value, dict) and isinstance(value.get("key"), str) and "value" in value:
        inner = value["value"]
        yield value["key"], next(iter(inner.values()), None) if isinstance(inner, dict) else inner
    elif isinstance(value, dict) and depth:
        for key, item in value.items():
            is_holder = key in _ATTRIBUTE_HOLDERS and isinstance(item, dict)
            yield from item.items() if is_holder else _pairs(item, depth - 1)
