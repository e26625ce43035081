"""Which later call, if any, did the job of one that failed."""

from __future__ import annotations

import posixpath
from typing import TYPE_CHECKING

from classifiers.facts.transcript import NOWHERE
from classifiers.operations.operation import Operation, same_target
from classifiers.text.identifiers import shape
from classifiers.text.values import argument_values

if TYPE_CHECKING:
    from classifiers.matching.case import Case


def find_recoveries(case: Case) -> list[int | None]:
    """For each failed call, the later one that made it good; None for the others.

    That is a success on the same target. One on another target counts only if the failed call was
    aimed wrongly, since cancelling one order does nothing for the order that stayed open.
    """
    answers: list[int | None] = [None] * len(case.calls)
    by_target: dict[tuple[str, str | None], int] = {}
    by_name: dict[str, int] = {}
    following: int | None = None
    for index in reversed(range(len(answers))):
        operation, step = case.operations[index], case.steps[index]
        if step.status == "failed" or case.calls[index].parse_error:
            found = next((by_target[key] for key in _keys(operation) if key in by_target), None)
            if found is None and (later := by_name.get(operation.name)) is not None:
                found = later if _was_misaimed(case, index, later) else None
            if found is None and following and _replaces(case, following, index):
                found = following
            answers[index] = found
        elif step.status != "unknown" and step.effect != "neutral":
            by_name[operation.name] = following = index
            by_target.update(dict.fromkeys(_keys(operation), index))
    return answers


def _keys(operation: Operation) -> list[tuple[str, str | None]]:
    """A file may be written, or read, by another means than the one that failed."""
    files = [("write", posixpath.basename(file)) for file in operation.changed]
    if operation.effect == "read" and (target := operation.target):
        if operation.via == "shell":
            files.append(("read", posixpath.basename(target)))
        elif "/" in target:
            files.append(("read", target))
    return [(operation.name, operation.target), *files]


def _was_misaimed(case: Case, index: int, later: int) -> bool:
    missed, hit = case.operations[index].target, case.operations[later].target
    if missed is None or hit is None or same_target(missed, hit):
        return True
    if case.operations[index].via == "shell":
        return False
    kept = case.calls[later].arguments
    if kept and kept.items() <= case.calls[index].arguments.items():
        return True  # The same call, less the argument that was refused.
    if missed.casefold() == hit.casefold() or case.transcript.supplied(missed, index) is NOWHERE:
        return True
    # The right one came to light only afterwards, or the first was no such thing at all.
    return case.transcript.supplied(hit, index) is NOWHERE or _form(missed) != _form(hit)


def _form(target: str) -> str:
    signs = sorted({character for character in shape(target) if not character.isalnum()} - {"#"})
    return "".join(signs) + ("0" if any(map(str.isdigit, target)) or target.isupper() else "")


def _replaces(case: Case, later: int, failed: int) -> bool:
    """Whether the next call that worked, to another tool, did what the failed one was for."""
    call, other = case.calls[failed], case.calls[later]
    if not call.name or (call.parse_error and call.name == other.name):
        return True
    mine, theirs = case.operations[failed], case.operations[later]
    if mine.name == theirs.name or (mine.effect not in (theirs.effect, "unknown")):
        return False
    if mine.via == "shell":
        return mine.target is not None and same_target(mine.target, theirs.target)
    values = argument_values(call.arguments)
    return bool(values) and len(values & argument_values(other.arguments)) * 2 >= len(values)
