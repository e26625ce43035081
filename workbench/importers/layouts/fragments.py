"""Logs that are spread over files: OpenHands' folders of events, and traces that span files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from classifiers.records import Trajectory
from workbench.errors import WorkbenchError
from workbench.importers.base.entries import BadRecord, Entry
from workbench.importers.base.limits import MEGABYTE
from workbench.importers.base.options import ImportOptions
from workbench.importers.files.format import Format
from workbench.importers.files.format import attempt as try_parsing
from workbench.importers.files.logfile import LogFile
from workbench.importers.formats.agents import openhands
from workbench.importers.formats.recognition import Found, recognise_file
from workbench.importers.formats.traces import langfuse, langsmith, otel
from workbench.importers.layouts.claims import Attempt, Job, JobFile, Route, Tree

NAME = "fragments"
_TRACES = {tracer.FORMAT.name: tracer.read_files for tracer in (otel, langfuse, langsmith)}
_EVENT_FILE = re.compile(r"(?:event-)?(\d{1,9})(?:-[0-9a-f-]+)?\.json")
_TRACE_ID = re.compile(rb'"trace_?id"\s*:\s*"([^"]{1,64})"', re.IGNORECASE)


def event_folders(tree: Tree) -> list[Job]:
    """Sessions that are saved as `ID/events/`, with a file for each event."""
    sessions: dict[Route, list[tuple[int, LogFile]]] = defaultdict(list)
    for parts, file in tree.files.items():
        if len(parts) > 3 and parts[-2] == "events" and (found := _EVENT_FILE.fullmatch(parts[-1])):
            sessions[parts[:-2]].append((int(found[1]), file))
    jobs: dict[Route, Job] = {}
    for folder, numbered in sessions.items():
        files = tuple(file for _, file in sorted(numbered, key=lambda pair: pair[0]))
        if any(next(recognise_file(f, named=False)).format is openhands.FORMAT for f in files[:5]):
            job = jobs.setdefault(folder[:-1], Job("OpenHands sessions", folder[:-1]))
            job.covers.append(folder)
            job.members.append(
                JobFile(files[0], openhands.FORMAT.name, Attempt(NAME, files, (), folder[-1]))
            )
    return list(jobs.values())


def split_traces(logs: list[Found]) -> list[Job]:
    """Folders in which an exporter began a new file in the middle of a trace."""
    folders: dict[tuple[Route, str], list[Found]] = defaultdict(list)
    for log in logs:
        if log.format and log.format.name in _TRACES:
            folders[log.file.parts[:-1], log.format.name].append(log)
    jobs = []
    for (folder, name), found in folders.items():
        files = [log.file for log in found]
        ids = [_trace_ids(file) for file in files] if len(files) > 1 else []
        are_pages = len(files) > 1 and all(log.keys >= {"data", "meta"} for log in found)
        if are_pages or sum(map(len, ids)) > len(set[bytes]().union(*ids)):
            member = JobFile(files[0], name, Attempt(NAME, tuple(files)))
            jobs.append(Job("Traces spread over files", folder, [member], [f.parts for f in files]))
    return jobs


def _trace_ids(file: LogFile) -> set[bytes]:
    ids: set[bytes] = set()
    with suppress(WorkbenchError, EOFError), file.open_text() as stream:
        tail = b""
        while chunk := stream.read(4 * MEGABYTE):
            ids.update(_TRACE_ID.findall(tail + chunk))
            tail = chunk[-100:]
    return ids


def read(attempt: Attempt, known: Format, options: ImportOptions) -> Iterator[Entry]:
    """What the files make together."""
    if known.name in _TRACES:
        yield from _TRACES[known.name](attempt.logs, options)
        return
    events = []
    for item in (item for file in attempt.logs for item in file.items()):
        if isinstance(item, BadRecord):
            yield item
        else:
            events.append(item.value)
    entry = try_parsing(attempt.logs[0], 1, openhands.of_events, events)
    named = {"task_id": attempt.task_id, "task_derived": True}
    yield replace(entry, **named) if isinstance(entry, Trajectory) else entry
