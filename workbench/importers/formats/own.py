"""A team's own importer: a function `read(path)`, in a file or behind an entry point."""

import runpy
import traceback
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from importlib.metadata import entry_points
from itertools import chain, islice
from pathlib import Path
from typing import Any

from classifiers.records import Trajectory
from workbench.errors import WorkbenchError
from workbench.importers.base.entries import Entry
from workbench.importers.base.options import ImportOptions
from workbench.importers.files.containers import FileError
from workbench.importers.files.format import Format, attempt
from workbench.importers.files.logfile import LogFile, fingerprint
from workbench.importers.formats.chats.native import read_native
from workbench.trust import withheld

ENTRY_POINT_GROUP = "trajectory_workbench.importers"

Importer = Callable[[Path], Iterable[Any] | None]


def importers(options: ImportOptions) -> tuple[Importer, ...]:
    """The functions of the files that the settings name, and then of the installed packages."""
    # Options are stored in workspaces, which get passed around, so they give no leave.
    files = tuple(
        file for file in options.importers if Path(file).is_file() and not withheld([file])
    )
    return _load(files, fingerprint(map(LogFile, files)))


def version(options: ImportOptions) -> str:
    """Changes with the importers' code, so that a mend reaches the files that they read."""
    files = (
        getattr(getattr(read, "__code__", None), "co_filename", "") for read in importers(options)
    )
    return fingerprint(LogFile(name) for name in files if Path(name).is_file())


@lru_cache(maxsize=4)
def _load(files: tuple[str, ...], state: str) -> tuple[Importer, ...]:
    sources: dict[str, Callable[[], Any]] = {name: partial(_function_in, name) for name in files}
    sources |= {point.value: point.load for point in entry_points(group=ENTRY_POINT_GROUP)}
    loaded = []
    for name, load in sources.items():
        try:
            loaded.append(load())
        except (Exception, SystemExit) as error:  # The user's code may raise anything.
            raise WorkbenchError(
                f"The importer {name} could not be loaded: {_cause(error)}."
            ) from error
    return tuple(loaded)


def _function_in(file: str) -> Any:
    function = runpy.run_path(file).get("read")
    if not callable(function):
        raise TypeError("it defines no function `read(path)`")
    return function


def _cause(error: BaseException) -> str:
    frames = [
        f for f in traceback.extract_tb(error.__traceback__)[1:] if f.name in ("read", "<module>")
    ]
    place = f" ({Path(frames[0].filename).name}, line {frames[0].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def records(file: LogFile, options: ImportOptions) -> Iterator[Any]:
    """The records of the first importer that has any. Raises `FileError` if one fails."""
    for read in () if file.inner else importers(options):
        try:
            found = iter(read(Path(file.path)) or ())
            if first := list(islice(found, 1)):
                yield from chain(first, found)
                return
        except (Exception, SystemExit) as error:
            raise FileError(
                file.label, f"your importer failed on it with {_cause(error)}"
            ) from error


def _read(file: LogFile, options: ImportOptions) -> Iterator[Entry]:
    for number, record in enumerate(records(file, options), 1):
        yield (
            record if isinstance(record, Trajectory) else attempt(file, number, read_native, record)
        )


FORMAT = Format("own", "Your own importer", sniff=lambda sample: False, read=_read)
