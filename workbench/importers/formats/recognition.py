"""Find the format of each file under some paths, looking inside archives."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath
from typing import Any
from zlib import crc32

import msgspec

from classifiers.records import Trajectory
from classifiers.text.literals import as_text
from workbench.errors import WorkbenchError
from workbench.importers.base.entries import BadRecord
from workbench.importers.base.fields import MADE_UP_ID, NAMES
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import first, fold, word
from workbench.importers.dialects.chat import ROLES
from workbench.importers.dialects.messages import is_message, speaker_of
from workbench.importers.files.containers import FileError
from workbench.importers.files.format import SHAPE_ERRORS, Format
from workbench.importers.files.logfile import LogFile, fingerprint
from workbench.importers.files.paths import Given, expand, is_clutter
from workbench.importers.files.sampling import Sample, take_sample
from workbench.importers.formats import own
from workbench.importers.formats.registry import format_named, sniff
from workbench.importers.formats.tables import formats as tables
from workbench.importers.formats.tables.columns import lookup
from workbench.importers.formats.tables.mapping import Mapping
from workbench.importers.formats.tables.rows import open_table

_OFFICE_PARTS = frozenset({"[Content_Types].xml", "mimetype"})
_LOG_SUFFIXES = frozenset(
    {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xls", ".xlsx", ".parquet", ".eval", ".zip"}
)
_TASK_KEYS = tuple(name for name in NAMES["task_id"] if name.endswith(("id", "name")))
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True, slots=True)
class Found:
    """A file, and what it is."""

    file: LogFile
    named: bool
    """Whether the user named this very file, rather than a folder, a pattern or an archive."""
    format: Format | None
    fault: str = ""
    """Why it has no format."""
    single: bool = False
    """Whether it holds just one trajectory."""
    foreign: bool = False
    """Whether it is sound but something else, such as a README, rather than a damaged log."""
    session: str = ""
    """The id of the session that it is a part of."""
    is_sub_agent: bool = False
    """Whether it holds only a sub-agent's part of that session."""
    keys: frozenset[str] = frozenset()
    """The keys of its first record."""
    requests: frozenset[int] = frozenset()
    """Hashes of its first records' requests, which show where two files attempt one task."""
    tasks: frozenset[str] = frozenset()
    """The tasks that those records name."""
    model: str = ""
    """The model that its first record names."""

    def companions(self) -> list[LogFile]:
        """The other files that reading it consults."""
        try:
            files = self.format.companions(self.file) if self.format else ()
            return [file for file in files if file and file != self.file]
        except (*SHAPE_ERRORS, WorkbenchError):
            return []  # Reading the file will say what is wrong with it.


def list_files(paths: Iterable[Given]) -> Iterator[tuple[LogFile, bool]]:
    """Each file under some paths and in their plain zips, and whether the user named it."""
    for file, named in expand(paths):
        members: dict[str, LogFile] = {}
        if file.path.lower().endswith(".zip"):
            with suppress(FileError):  # Recognising it will say what is wrong.
                sample = take_sample(file)
                members = file.members() if _is_archive(sample) and not sniff(sample) else {}
        if members:
            yield from ((member, False) for member in _listed(members))
        else:
            yield file, named


def _listed(members: dict[str, LogFile]) -> Iterator[LogFile]:
    for name, member in sorted(members.items()):
        if not any(map(is_clutter, PurePosixPath(name).parts)):
            yield member


def recognise(
    paths: Iterable[str | os.PathLike[str]],
    format_name: str | None = None,
    mapping: Mapping | None = None,
) -> Iterator[Found]:
    """Each file under some paths, with its format or the reason that it has none."""
    forced = format_named(format_name) if format_name else None
    for file, named in expand(paths):
        yield from recognise_file(file, named, forced, mapping)


def recognise_file(
    file: LogFile, named: bool, forced: Format | None = None, mapping: Mapping | None = None
) -> Iterator[Found]:
    """One file with its format, or each file of an archive."""
    try:
        state = fingerprint([file])
    except OSError as error:
        return iter([Found(file, named, None, str(error.strerror).lower())])
    if mapping:
        return _recognise(file, named, forced, mapping)
    return iter(_remembered(file, named, forced.name if forced else None, state))


@lru_cache(maxsize=1 << 16)  # A watched folder is planned again at each change to one file.
def _remembered(file: LogFile, named: bool, forced: str | None, state: str) -> tuple[Found, ...]:
    return tuple(_recognise(file, named, format_named(forced) if forced else None, None))


def _recognise(
    file: LogFile, named: bool, forced: Format | None, mapping: Mapping | None
) -> Iterator[Found]:
    try:
        sample = take_sample(file)
        known = _format(sample, named, forced, mapping)
        if known or not _is_archive(sample):
            single = known is not None and _is_single(sample, known)
            fault = "" if known else _fault(sample, mapping)
            foreign = not known and _is_foreign(sample)
            yield _labelled(
                Found(file, named, known, fault, single, foreign, *_session(sample)), sample
            )
            return
    except FileError as error:
        yield Found(file, named, None, error.cause)
        return
    for member in _listed(file.members()):
        yield from recognise_file(member, False, forced, mapping)


def recognise_own(file: LogFile, named: bool, options: ImportOptions) -> Found | None:
    """A file that one of the user's importers reads, or fails on."""
    try:
        records = list(islice(own.records(file, options), 2))
    except FileError as error:
        return Found(file, named, None, error.cause)
    found = Found(file, named, own.FORMAT, single=len(records) == 1)
    shown = (msgspec.to_builtins(r) if isinstance(r, Trajectory) else r for r in records)
    return _labelled(found, Sample(file, tuple(shown))) if records else None


def _session(sample: Sample) -> tuple[str, bool]:
    """The session that the first records name, and whether they are a sub-agent's."""
    rows = sample.objects
    session = next(filter(None, (first(row, "sessionId", "session_id") for row in rows)), None)
    sidechain = next((row["isSidechain"] for row in rows if "isSidechain" in row), False)
    return as_text(session)[:200], sidechain is True


def _labelled(found: Found, sample: Sample) -> Found:
    records: list[Any] = [sample.objects] if is_message(sample.first) else sample.objects
    table = open_table(sample) if found.format is tables.FORMAT else None
    if table and table.guess.row_kind == "trajectory":
        records = [*table.head]
    column = table.guess.columns.get("task_id") if table else None
    requests = (crc32(text.encode(errors="replace")) for r in records if (text := _request(r)))
    named = (lookup(row, column) if column else first(fold(row), *_TASK_KEYS) for row in records)
    tasks = (as_text(task) for task in named if isinstance(task, str | int))
    model = first(fold(sample.first), *NAMES["model"][:3])
    return replace(
        found,
        keys=frozenset(sample.first if not table or not table.head else table.head[0]),
        requests=frozenset(requests),
        tasks=frozenset(task for task in tasks if not MADE_UP_ID.fullmatch(task)),
        model=model if isinstance(model, str) else "",
    )


def _request(value: Any, depth: int = 3) -> str:
    """What was asked, at a glance: a user's opening turns, or a key that names a request."""
    if isinstance(value, list):
        roles = [
            ROLES.get(word(speaker_of(entry) or fold(entry).get("source"))) for entry in value[:6]
        ]
        opening = roles[: roles.index("assistant")] if "assistant" in roles else roles
        said = (fold(entry) for entry, role in zip(value, opening, strict=False) if role == "user")
        return "".join(as_text(first(entry, *NAMES["content"], "parts")) for entry in said)
    if not isinstance(value, dict) or not depth:
        return ""
    inner = (_request(item, depth - 1) for item in value.values() if isinstance(item, dict | list))
    named = first(fold(value), *NAMES["request"])
    return next(filter(None, inner), named if isinstance(named, str) else "")


def _format(
    sample: Sample, named: bool, forced: Format | None, mapping: Mapping | None
) -> Format | None:
    if mapping and tables.fits(sample, mapping):
        return tables.FORMAT
    known = sniff(sample)
    if known is tables.FORMAT and (mapping or not (forced or tables.may_guess(sample, named))):
        return None
    if not forced or (_is_archive(sample) and not known):
        return known
    # In a folder, a forced format leaves alone the catalogues and what is no log at all.
    is_log = known.holds == "trajectories" if known else bool(sample.objects)
    return forced if named or is_log else known


def _is_archive(sample: Sample) -> bool:
    """Office documents are zips too, but their parts are no logs."""
    return bool(sample.members) and _OFFICE_PARTS.isdisjoint(sample.members)


def _is_foreign(sample: Sample) -> bool:
    """It has records of another kind, or neither its name nor its start promises any."""
    file = sample.file
    suffix = PurePosixPath(file.name).suffix.lower()
    named_as_log = suffix in _LOG_SUFFIXES
    if sample.objects or not (named_as_log or file.head(64).lstrip().startswith(b"{")):
        return True
    table = open_table(sample) if "json" not in suffix else None
    return bool(table and table.head)


def _is_single(sample: Sample, known: Format) -> bool:
    """One record or one list of messages, in a format that is not a whole run by nature."""
    if known is tables.FORMAT:
        table = open_table(sample)
        if table is None or (table.section and len(table.head) > 1):
            return False
        keyed = table.guess.columns.keys() & {"task_id", "trajectory_id", "request"}
        if not sample.objects:
            return table.guess.row_kind != "trajectory" and not keyed
        return len(table.head) == 1 or (table.guess.row_kind != "trajectory" and not keyed)
    if known.inside:
        return False
    return (
        known.single
        or (sample.complete and len(sample.records) == 1)
        or is_message(sample.first)
        or sample.first.keys() >= {"role", "content"}
        or "source" in sample.first
    )


def _fault(sample: Sample, mapping: Mapping | None) -> str:
    file = sample.file
    head = file.head(4096)
    if not head.strip(b"\xef\xbb\xbf \t\r\n"):
        return "it is empty"
    if head.startswith(_OLD_OFFICE):
        return "it is an old or encrypted Office file; save it as .xlsx or CSV"
    if b"opendocument.spreadsheet" in head:
        return "it is an OpenDocument spreadsheet; save it as .xlsx or CSV"
    if head[257:262] == b"ustar":
        return "it is a tar archive; unpack it first, or use zip"
    if file.encoding() is not None:
        with file.scan() as scanner:
            is_json = scanner.cursor.peek() in (b"[", b"{")
            first = next(scanner.records(), None) if is_json else None
        if is_json and first is None:
            return "it holds no records"
        if isinstance(first, BadRecord):
            return f"the record at line {first.line} is unreadable, as {first.cause}"
    return tables.fault(sample, mapping) or "it is not a log of any known format"
