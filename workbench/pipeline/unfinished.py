"""Reading files that are still being written."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from classifiers.records import Trajectory
from workbench.errors import WorkbenchError
from workbench.importers.base.entries import BadRecord
from workbench.importers.files.encodings import UTF8
from workbench.importers.files.logfile import Part
from workbench.importers.formats.registry import format_named
from workbench.importers.sources import Source
from workbench.store.ids import digest
from workbench.store.import_log import Resume, SourceEntry

# A smaller file is read whole each time, which costs next to nothing.
_RESUMED_FROM = 2**20
_CUT = re.compile("the file ends|is cut short")
_CHECKED = 4096
_BLOCK = 4 * 2**20


def is_recent(path: str, seconds: float) -> bool:
    """Whether a file was written, or put in its place, within so many seconds."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a job has very many files)
    except OSError:
        return False
    return time.time() - max(status.st_mtime, status.st_ctime) < seconds


def as_unfinished(entries: Iterator[Any], source: Source) -> Iterator[Any]:
    """What a file that may still grow holds so far.

    A record that the file's end cuts short is half-written, and an attempt without messages is
    starting. A conversation without an outcome is under way, unless it is one of several records
    that are each written whole. Raises `WorkbenchError` if there is nothing to take yet.
    """
    whole_records = format_named(source.format).independent
    first: Trajectory | None = None
    count, cut = 0, False
    for entry in entries:
        if isinstance(entry, BadRecord) and _CUT.search(entry.cause):
            cut = True
        elif not isinstance(entry, Trajectory):
            yield entry
        elif entry.messages or not source.attempt:
            count += 1
            ready, first = ([], entry) if count == 1 else ([first, entry], None)
            yield from (log if whole_records else _under_way(log) for log in ready if log)
    if source.file.part:
        yield from [first] if first else []
    elif source.holds == "tools":
        return
    elif not count or (cut and first and _is_one_list(source)):
        raise WorkbenchError(f"{source.label}: it is not whole yet.")
    elif first:
        yield first if cut and whole_records else _under_way(first)


def _is_one_list(source: Source) -> bool:
    """A list of messages is written anew each time, so a part of it is less than was there."""
    with source.file.scan() as scanner:
        return scanner.cursor.peek() == b"["


def _under_way(log: Trajectory) -> Trajectory:
    ended = log.outcome is not None or log.error is not None
    return log if ended else replace(log, under_way=True)


def tail_of(source: Source, earlier: SourceEntry) -> Source:
    """The end of a file that has only been appended to since it was read; else all of it."""
    resume = earlier.resume if earlier.reader == source.reader else None
    if not resume or source.size <= earlier.size:
        return source
    if _check(source.file.path, resume.start) != resume.check:
        return source
    file = replace(source.file, part=Part(resume.start, None, resume.line, False))
    return replace(source, file=file, size=source.size - resume.start)


def resume_point(source: Source, size: int) -> Resume | None:
    """Where the last record of a large JSON Lines file begins, which was `size` bytes long."""
    known, file = format_named(source.format), source.file
    if (
        size < _RESUMED_FROM
        or not known.independent
        or known.inside
        or source.attempt
        or file.inner
    ):
        return None
    offset, line = (file.part.start, file.part.line) if file.part else (0, 1)
    found = (offset, line) if offset else None
    with Path(file.path).open("rb") as stream:
        if stream.read(2) != b'{"' or file.encoding() != UTF8:
            return None
        stream.seek(offset)
        while block := stream.read(min(_BLOCK, size - offset)):
            if (cut := block.rfind(b"\n{")) > 0 and block[:cut].rstrip(b"\r").endswith(b"}"):
                found = (offset + cut + 1, line + block.count(b"\n", 0, cut + 1))
            offset, line = offset + len(block), line + block.count(b"\n")
        stream.seek(size - 1)
        whole = stream.read(1) in (b"\n", b"}")
    return found and Resume(*found, _check(file.path, found[0]), int(whole))


def continued(entry: SourceEntry, earlier: SourceEntry) -> SourceEntry:
    """The entry for a whole file, from that for its end and the one before."""
    assert earlier.resume
    start = earlier.resume.line
    before = tuple(bad for bad in earlier.set_aside if (bad.line or 0) < start)
    return replace(
        entry,
        held=earlier.held,
        trajectories=earlier.trajectories - earlier.resume.records + entry.trajectories,
        bad_records=earlier.bad_records - len(earlier.set_aside) + len(before) + entry.bad_records,
        set_aside=before + entry.set_aside,
    )


def _check(path: str, offset: int) -> str:
    """A hash of the file's beginning, and of what comes just before an offset."""
    with Path(path).open("rb") as stream:
        head = stream.read(min(offset, _CHECKED))
        stream.seek(max(offset - _CHECKED, 0))
        return digest(head + stream.read(min(offset, _CHECKED)))
