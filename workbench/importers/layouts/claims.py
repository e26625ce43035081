"""What a layout makes of a folder."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from classifiers.records import Record, Trajectory
from workbench.errors import WorkbenchError
from workbench.importers.base.entries import NO_LOG, BadRecord, Entry, Note
from workbench.importers.base.shapes import Json
from workbench.importers.files.containers import FileError
from workbench.importers.files.logfile import LogFile
from workbench.importers.formats.tables.mapping import Mapping

Route = tuple[str, ...]
"""The names on an absolute path."""


_COPYING_SECONDS = 20


class Attempt(Record, frozen=True):
    """What goes with a log, by the layout of the folder that it lies in."""

    layout: str
    """The name of the layout that reads it."""
    logs: tuple[LogFile, ...] = ()
    """The conversation's files, the main one first; none if it crashed before writing any."""
    beside: tuple[LogFile, ...] = ()
    """Results, reports and the verifier's output."""
    task_id: str = ""
    """The task, as the path names it."""
    trial: int | None = None
    """The trial, if the path numbers it."""
    said: tuple[tuple[str, str], ...] = ()
    """What the job's own files say of tasks, such as `resolved`, by task id."""
    model: str = ""
    """The model, if the job's own files name it."""
    patches: tuple[LogFile, ...] = ()
    """Files of predictions, which hold the patches that were submitted."""
    references: tuple[LogFile, ...] = ()
    """Data sets that lie with the job, and say what its tasks expect."""
    results: Mapping | None = None
    """How the files beside it are read."""
    category: str = ""
    """The folders between its run and its task, or the name of its file of many attempts."""
    renames: bool = False
    """True if the log's own ids recur in other categories, so that the path tells them apart."""
    many: bool = False
    """True if its log holds many attempts."""

    @property
    def files(self) -> tuple[LogFile, ...]:
        """All that reading it consults."""
        return (*self.logs, *self.beside, *self.patches, *self.references)


class JobFile(NamedTuple):
    """One source of a job."""

    file: LogFile
    format: str
    attempt: Attempt
    strand: str = ""
    """What tells its run from the job's others, such as the model; empty if there is one run."""


@dataclass
class Job:
    """A folder that a layout recognised."""

    title: str
    """What people call the layout."""
    folder: Route
    members: list[JobFile] = field(default_factory=list)
    covers: list[Route] = field(default_factory=list)
    """The folders and files that it accounts for. Nothing else there is imported."""
    notes: list[str] = field(default_factory=list)
    name: str = ""
    """The run's name, if that is not its folder's."""


class Tree:
    """The files under the paths that a user named, by folder."""

    def __init__(self, files: Iterable[LogFile]) -> None:
        self.files = {file.parts: file for file in files}
        self._children: dict[Route, dict[str, None]] = defaultdict(dict)
        for parts in self.files:
            for depth in range(len(parts) - 1, 0, -1):
                known = parts[:depth] in self._children
                self._children[parts[:depth]][parts[depth]] = None
                if known:
                    break

    def get(self, folder: Route, *names: str) -> LogFile | None:
        """The file at a path below a folder."""
        return self.files.get((*folder, *names))

    def files_in(self, folder: Route) -> list[LogFile]:
        """The files that lie directly in a folder."""
        return [file for name in self._children.get(folder, ()) if (file := self.get(folder, name))]

    def folders_in(self, folder: Route) -> list[Route]:
        """The folders that lie directly in a folder."""
        paths = ((*folder, name) for name in self._children.get(folder, ()))
        return [path for path in paths if path in self._children]

    def under(self, path: Route) -> Iterator[LogFile]:
        """The files at any depth below a folder, or the one file at a path."""
        if path in self.files:
            yield self.files[path]
        for name in self._children.get(path, ()):
            yield from self.under((*path, name))


def shared_route(routes: Iterable[Route]) -> Route:
    """The names that some paths all begin with."""
    levels = zip(*set(routes), strict=False)
    return tuple(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))


def small_document(file: LogFile | None) -> Json:
    """The object in a file beside a log; empty if it is absent, damaged or something else."""
    try:
        document = file.document() if file else None
    except (WorkbenchError, EOFError, OSError):
        return {}
    return document if isinstance(document, dict) else {}


def damaged(files: Iterable[LogFile]) -> Iterator[Note]:
    """A note on each JSON file of results that cannot be read."""
    for file in (file for file in files if file.name.endswith(".json")):
        try:
            file.document()
        except FileError as error:
            yield Note(file.label, f"It gives no outcome: {error.cause}.")


def ungraded(results: LogFile, logs: dict[str, LogFile], listed: Container[str]) -> set[str]:
    """The tasks whose logs were finished after a file of results was written.

    Copying a folder gives its files new times in any order, so a log must also be later than
    every one that the results do list.
    """
    graded = max([results.written, *(log.written for task, log in logs.items() if task in listed)])
    return {task for task, log in logs.items() if log.written > graded + _COPYING_SECONDS}


def crashed(cause: str = "") -> Trajectory:
    """An attempt that left no conversation. It counts, as a failure."""
    return Trajectory((), outcome=False, error=cause or NO_LOG)


def or_crashed(entries: Iterable[Entry]) -> Iterator[Entry]:
    """A log's entries. If none is a trajectory, the attempt still counts."""
    found = False
    try:
        for entry in entries:
            found = found or isinstance(entry, Trajectory)
            yield entry
    except FileError as error:
        yield BadRecord(error.file, None, error.cause)
    if not found:
        yield crashed()
