"""Expand the paths that a user names into files."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.importers.files.containers import FileError
from workbench.importers.files.logfile import LogFile

_NEVER_LOGS = {"__MACOSX", "__pycache__", "node_modules"}

Given = str | os.PathLike[str] | LogFile
"""A path as a user names it, or a file that was found under one."""


def expand(paths: Iterable[Given]) -> Iterator[tuple[LogFile, bool]]:
    """Each file under some paths, once, and whether the user named that very file."""
    seen: set[str] = set()
    folders: dict[str, str] = {}
    for path in paths:
        for name, named in _expand(path):
            if (real := _real(name, folders)) not in seen:
                seen.add(real)
                yield LogFile(os.path.normpath(name)), named


def is_clutter(name: str) -> bool:
    """Whether a file or folder is not even worth listing: source code, a workspace, a lock."""
    dotted = name.startswith((".", "~$")) and name not in (".", "..")
    return dotted or name in _NEVER_LOGS or name.endswith((".py", ".pyc"))


def _real(path: str, folders: dict[str, str]) -> str:
    """A path through its links. `folders` remembers those that were resolved on the way."""
    folder, name = os.path.split(path)
    if name in ("", ".", "..") or os.path.islink(path):  # noqa: PTH114 (a job has very many files)
        return os.path.realpath(path)
    if folder not in folders:
        folders[folder] = _real(folder, folders)
    return os.path.join(folders[folder], name)  # noqa: PTH118


def _expand(given: Given) -> Iterator[tuple[str, bool]]:
    if isinstance(given, LogFile):
        yield given.path, False
    elif os.path.isfile(path := os.path.expanduser(given)):  # noqa: PTH111, PTH113 (never raise)
        yield path, True
    elif os.path.isdir(path):  # noqa: PTH112
        yield from ((name, False) for name in _walk(path))
    elif os.path.exists(path):  # noqa: PTH110
        raise FileError(path, "it is a pipe or a device; save its content to a file first")
    elif matches := sorted(glob.glob(path, recursive=True)):  # noqa: PTH207 (may be absolute)
        for match in matches:
            found = _walk(match) if Path(match).is_dir() else [match]
            yield from ((name, False) for name in found if Path(name).is_file())
    elif glob.has_magic(path):
        raise WorkbenchError(f"No file matches {LogFile(path).label}.")
    else:
        raise FileError(LogFile(path).label, "there is no such file or folder")


def _walk(folder: str) -> Iterator[str]:
    seen: set[str] = set()
    resolved: dict[str, str] = {}
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        if (real := _real(parent, resolved)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        files = (f"{parent}{os.sep}{name}" for name in sorted(names) if not is_clutter(name))
        yield from filter(os.path.isfile, files)


def _refuse(error: OSError) -> None:
    raise FileError(LogFile(str(error.filename)).label, str(error.strerror).lower())


def path_of(given: Given) -> str:
    """The path as text."""
    return given.path if isinstance(given, LogFile) else os.fspath(given)
