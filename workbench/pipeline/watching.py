"""Importing logs again whenever their files change."""

import glob
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from queue import Empty, SimpleQueue

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver
from watchdog.observers.polling import PollingObserver

from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.history import SIDE_FILES, absolute
from workbench.pipeline.importing import import_logs
from workbench.pipeline.replanning import StandingPlan
from workbench.pipeline.report import ImportReport
from workbench.store.workspace import Workspace

# A harness writes an attempt's files in a burst, which is worth waiting out.
SETTLING_SECONDS = 0.3
# A network drive sends no events.
_RESCAN_SECONDS = 30.0
_WRITES = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
]


def watch(
    workspace: Workspace,
    paths: Sequence[str | Path],
    options: ImportOptions,
    idle_seconds: float,
    scheduler: str | None = None,
) -> Iterator[ImportReport | WorkbenchError]:
    """Import now and after every change, for as long as it is iterated. Give what came of each.

    An error ends nothing, since the next write may mend it. A file that has not been written for
    `idle_seconds` counts as finished.
    """
    if scheduler:
        paths, options = [Path(path).absolute() for path in paths], absolute(options)
    written: SimpleQueue[str] = SimpleQueue()
    side_files = [file for kind in SIDE_FILES for file in getattr(options, kind)]
    # So every file is planned with all the others before it counts as finished.
    lasting = min(_RESCAN_SECONDS, max(idle_seconds / 2, SETTLING_SECONDS))
    standing, due, changes = None, 0.0, list[str]()
    with _observing([*paths, *side_files], workspace.path, written.put):
        while True:
            try:
                planned = standing.after(changes) if standing and time.monotonic() < due else None
                if planned is None:
                    due = 0.0
                    standing = StandingPlan(workspace, paths, options)
                    planned, due = standing.whole, time.monotonic() + lasting
                yield import_logs(workspace, paths, options, None, scheduler, idle_seconds, planned)
            except WorkbenchError as error:
                yield error
            changes = _awaited(written, lasting)


def _awaited(written: SimpleQueue[str], seconds: float) -> list[str]:
    """The paths of the next burst of changes; none if it does not come in time."""
    try:
        first = written.get(timeout=seconds)
    except Empty:
        return []
    time.sleep(SETTLING_SECONDS)
    return [first, *(written.get() for _ in range(written.qsize()))]


def check_watchable(paths: Sequence[str | Path]) -> None:
    """Raise `WorkbenchError` for a path that does not exist, and whose folder does not either."""
    for path in paths:
        _folder_of(path)


class _Handler(events.FileSystemEventHandler):
    def __init__(self, ignored: Path, notify: Callable[[str], None]) -> None:
        self._ignored = f"{ignored}{os.sep}"
        self._notify = notify

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in map(os.fsdecode, (event.src_path, event.dest_path)):
            if path and not path.startswith(self._ignored):
                self._notify(path)


@contextmanager
def _observing(
    paths: Sequence[str | Path], ignored: Path, notify: Callable[[str], None]
) -> Iterator[None]:
    folders, handler = sorted({_folder_of(path) for path in paths}), _Handler(ignored, notify)

    def started(observer: BaseObserver) -> BaseObserver:
        for folder, recursive in folders:
            observer.schedule(handler, str(folder), recursive=recursive, event_filter=_WRITES)
        observer.start()
        return observer

    try:
        observer = started(Observer())
    except OSError:  # The system limits how many folders can be watched.
        observer = started(PollingObserver(timeout=2))
    try:
        yield
    finally:
        observer.stop()


def _folder_of(given: str | Path) -> tuple[Path, bool]:
    """The folder in which changes to a path show, and whether they may be further down."""
    path = Path(given).expanduser().absolute()
    if path.exists():
        return (path, True) if path.is_dir() else (path.parent, False)
    fixed = Path(*takewhile(lambda part: not glob.has_magic(part), path.parts))
    for folder in (fixed, fixed.parent):
        if folder.is_dir():
            return folder, True
    raise WorkbenchError(f"{given} cannot be watched: there is no folder {fixed.parent}.")
