"""Which files an attempt changed, where, and what each is to the project."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace
from unidiff import Hunk

from classifiers.operations.operation import same_target
from classifiers.records import Record
from classifiers.text.patches import patched_files

if TYPE_CHECKING:
    from classifiers.matching.case import Case

FileRole = Literal["source", "test", "aside"]
"""`aside` is a note, a document or a throw-away script."""

# A folder called `test` deeper in a package is often a library for tests, and so is source.
_TEST = re.compile(
    r"(?:^|/)(?:tests|__tests__|spec|testdata|src/test)/|^(?:test|testing)/"
    r"|(?:^|/)(?:tests?_[^/]*|tests?|conftest)\.\w+$|(?:[._-](?:tests?|spec)|[a-z]Tests?)\.\w+$"
)
_PROSE = re.compile(r"\.(?:md|rst|adoc|log)$|(?<!requirements)(?<!CMakeLists)\.txt$", re.I)
# An import or a comment goes with a change elsewhere, and is no place of its own.
_INCIDENTAL = re.compile(r"\s*(?:$|#|//|(?:import|from|use|using)\s)")
_REVERTS = ("git checkout", "git restore")


class FileChange(Record, frozen=True):
    """One file of a patch."""

    path: str
    role: FileRole
    added: bool = False
    places: tuple[tuple[int, int], ...] = ()
    """The first and last line of each stretch that changed, as numbered before. May be unknown."""


class AcceptedPatch(Record, frozen=True):
    """A patch that is known to do the task."""

    files: tuple[FileChange, ...]
    attempt: str | None = None
    """The passing attempt that made it; None for the data set's."""


def role_of(path: str) -> FileRole:
    """What a file is, by its path alone."""
    return "aside" if _PROSE.search(path) else "test" if _TEST.search(path) else "source"


@lru_cache(maxsize=64)  # The attempts at a task share their accepted patch.
def in_patch(patch: str) -> tuple[FileChange, ...]:
    """The files of a diff."""
    return tuple(
        FileChange(
            file.path,
            role_of(file.path),
            file.is_added_file,
            tuple(place for hunk in file for place in _places(hunk)),
        )
        for file in patched_files(patch)
    )


def _places(hunk: Hunk) -> Iterator[tuple[int, int]]:
    before = hunk.source_start
    for is_context, group in groupby(hunk, lambda line: line.is_context):
        lines = list(group)
        after = before + sum(line.is_context or line.is_removed for line in lines)
        if not is_context and not all(_INCIDENTAL.match(line.value) for line in lines):
            yield before, max(before, after - 1)
        before = after


def own_changes(case: "Case") -> tuple[FileChange, ...]:
    """The files of the attempt's patch or, without one, those that its edits left changed."""
    patch = case.trajectory.patch
    files = in_patch(patch) if patch is not None else _inferred(case)
    return tuple(
        replace(one, role="aside") if one.role == "source" and _is_scratch(case, one) else one
        for one in files
    )


def touched_by(case: "Case") -> dict[str, FileChange]:
    """Each path that a call names for writing, with its file. Read it as `Case.touched`."""
    found: dict[str, FileChange] = {}
    new = [file for file in in_patch(case.trajectory.patch or "") if file.added]
    for index, operation in enumerate(case.operations):
        for path in operation.changed:
            known = next((f for f in (*found.values(), *new) if same_target(f.path, path)), None)
            added = operation.action == "create" and not known and not _shown(case, path, index)
            found[path] = known or FileChange(path, role_of(path), added)
    return found


def _inferred(case: "Case") -> list[FileChange]:
    files, left = case.touched, dict[FileChange, None]()
    for operation, step in zip(case.operations, case.steps, strict=True):
        for file in map(files.__getitem__, step.changed):
            if operation.name in _REVERTS or (operation.action == "delete" and file.added):
                left.pop(file, None)
            else:
                left[file] = None
    return list(left)


def _is_scratch(case: "Case", file: FileChange) -> bool:
    """A new module goes into a folder that was there, and is not run by itself."""
    if not file.added:
        return False
    folder, name = posixpath.split(file.path)
    made = next(iter(case.calls_changing(file.path)), None)
    if not folder or made is None or not _shown(case, f"{folder}/", made):
        return True
    return any(
        op.runs and name in case.written(i)
        for i, op in enumerate(case.operations[made + 1 :], made + 1)
    )


def _shown(case: "Case", path: str, before: int) -> bool:
    """Whether a read showed a path before some call."""
    reads = (i for i in range(before) if case.steps[i].effect == "read")
    return any(
        path in case.written(i) or path in (case.calls[i].result or "")
        for i in reads
        if case.steps[i].status == "ok"
    )
