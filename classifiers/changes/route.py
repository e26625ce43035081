"""How far a coding agent's calls got towards the accepted files, and what stopped them."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from classifiers.changes.files import FileChange
from classifiers.findings import Obstacle, Reach
from classifiers.operations.operation import same_target
from classifiers.text.words import name_words

if TYPE_CHECKING:
    from classifiers.matching.case import Case

_SEARCHES = frozenset("find search grep rg ls list glob tree".split())
# What an interpreter or a shell says when the project, or the interpreter, is not there to run.
_NOT_INSTALLED = re.compile(
    r"\b(?:ModuleNotFound|Import|NoClassDefFound|Load)Error\b|ClassNotFoundException"
    r"|Cannot find (?:module|package)|command not found"
)
_REPEATEDLY = 3
_HEADING = 300
_TAIL = 600


def reach_of(
    case: "Case", own: Sequence[FileChange], wanted: Sequence[str]
) -> tuple[Reach | None, int | None]:
    """The furthest stage at any wanted file, and the message that shows it."""
    if not wanted:
        return None, None
    edits = _edits(case, wanted, refused=False)
    if any(same_target(file.path, path) for file in own for path in wanted):
        return "kept", case.calls[edits[-1]].message if edits else None
    if edits:
        return "edited", case.calls[edits[0]].message
    seen = None
    for index, call in enumerate(case.calls):
        for path in wanted if case.steps[index].status != "failed" else ():
            if _opens(case, index, path):
                return "opened", call.message
            if seen is None and _lists(case, index, path):
                seen = call.result_message or call.message
    return ("never_listed", None) if seen is None else ("seen", seen)


def _opens(case: "Case", index: int, path: str) -> bool:
    operation, said = case.operations[index], case.written(index)
    names = (operation.name, *operation.parts)
    reads = [name for name in names if name not in ("cd", "head", "echo") or len(set(names)) == 1]
    if operation.effect == "write" or all(_SEARCHES.intersection(name_words(n)) for n in reads):
        return False
    # From another folder, only the viewer's heading has the whole path.
    heading = (case.calls[index].result or "")[:_HEADING]
    return path in said or (posixpath.basename(path) in said and path in heading)


def _lists(case: "Case", index: int, path: str) -> bool:
    result, said = case.calls[index].result or "", case.written(index)
    folder, name = posixpath.split(path)
    return (
        path in result
        or (bool(result) and path in said)
        or (folder in said and name in result.split())
    )


def _edits(case: "Case", paths: Iterable[str], refused: bool) -> list[int]:
    # A script of the agent's own may bear the name of a file deeper down.
    hit = {
        name
        for name, file in case.touched.items()
        for path in paths
        if same_target(name, path) and not (file.added and len(name) < len(path))
    }
    return [
        index
        for index, operation in enumerate(case.operations)
        if (case.steps[index].status == "failed") == refused and hit.intersection(operation.changed)
    ]


def obstacle_of(
    case: "Case", own: Sequence[FileChange], wanted: Sequence[str]
) -> tuple[Obstacle | None, int | None]:
    """What the log shows to have stood in the way, and in which message."""
    obstacle, index = _obstacle(case, own, wanted)
    if obstacle is None:
        return None, None
    return obstacle, case.last_turn if index is None else case.calls[index].message


def _obstacle(
    case: "Case", own: Sequence[FileChange], wanted: Sequence[str]
) -> tuple[Obstacle | None, int | None]:
    files = case.touched.values()
    source = [file.path for file in files if file.role == "source" and not file.added]
    kept = [file.path for file in own if file.role == "source"]
    aim = list(wanted) if kept and wanted else source
    if not any(same_target(one, other) for one in kept for other in aim):
        edits, refusals = _edits(case, aim, refused=False), _edits(case, aim, refused=True)
        if edits and (own or case.ending.stop == "finished"):
            return "edit_undone", edits[-1]
        if len(refusals) > 1 and not edits:
            return "edits_refused", refusals[0]
    runs = [i for i, one in enumerate(case.operations) if one.checks or (one.runs and one.target)]
    broken = [i for i in runs if _NOT_INSTALLED.search((case.calls[i].result or "")[-_TAIL:])]
    if len(runs) > 1 and broken == runs:
        return "never_ran", runs[0]
    if kept:
        last = _edits(case, kept, refused=False)[-1:]
        unchecked = last and not any(op.runs or op.checks for op in case.operations[last[0] :])
        return ("unchecked", last[0]) if unchecked else (None, None)
    return _before_any_edit(case, [file.path for file in files if file.added], runs)


def _before_any_edit(
    case: "Case", made: Sequence[str], runs: Sequence[int]
) -> tuple[Obstacle | None, int | None]:
    steps = enumerate(case.steps)
    refusals = [i for i, step in steps if step.effect == "write" and step.status == "failed"]
    if len(refusals) >= max(_REPEATEDLY, len(case.calls) / 4):
        return "edits_refused", refusals[0]
    reproducing = sorted({*runs, *refusals, *_edits(case, made, refused=False)})
    if case.ending.stop == "out_of_budget":
        if 2 * len(reproducing) >= len(case.calls) > 0:
            return "budget_on_reproducing", reproducing[0]
        return "budget", len(case.calls) - 1 if case.calls else None
    return ("stopped_early", None) if case.ending.stop in ("finished", "gave_up") else (None, None)
