"""Readings of one trajectory: which step last touched a file, and where time and tokens went."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from msgspec.structs import replace

from classifiers.operations.operation import same_target
from classifiers.records import FailedCheck, Record
from classifiers.text.literals import as_text
from workbench.store.stored import Stored

_PATH = re.compile(
    r"(?<![\w./-])/?(?:[\w.-]+/)*[\w-][\w.-]*\.[A-Za-z]\w{0,7}\b|(?<![\w./-])(?:/[\w.-]*\w){2,}"
)
_MODULE = re.compile(r"\b[a-z_]\w*(?:\.[a-z_]\w*)+")
_MOST_NAMES = 8


class Touch(Record, frozen=True):
    """The last step that changed a file or, if none did, the last that named it."""

    file: str
    message: int
    changed: bool


def last_touch(stored: Stored, file: str) -> Touch | None:
    """Find that step. A relative path matches the end of a longer one."""
    steps = list(zip(stored.trajectory.calls, stored.diagnosis.steps, strict=False))[::-1]
    for call, step in steps:
        if step.status != "failed" and any(same_target(file, one) for one in step.changed):
            return Touch(file, call.message, True)
    named = re.compile(rf"(?<![\w.-]){re.escape(file)}(?![\w-])")
    for call, step in steps:
        # A bare word with a dot, such as `self.name`, is too often no file.
        written = "/" in file and any(named.search(as_text(v)) for v in call.arguments.values())
        if written or same_target(file, step.target):
            return Touch(file, call.message, False)
    return None


def touches(stored: Stored, check: FailedCheck) -> list[Touch]:
    """The steps that last touched the files which a failed check names, by path or as a module."""
    paths = _PATH.findall(f"{check.name} {check.message}")
    modules = [f"{name.replace('.', '/')}.py" for name in _MODULE.findall(check.name)]
    names = list(dict.fromkeys([*paths, *modules]))[:_MOST_NAMES]
    found = {touch.message: touch for name in names[::-1] if (touch := last_touch(stored, name))}
    return sorted(found.values(), key=lambda touch: not touch.changed)


class TimedStep(Record, frozen=True):
    """One row of a waterfall: a reply of the model, or a call."""

    kind: Literal["model", "tool"]
    label: str
    message: int
    depth: int
    start: float
    """Seconds since the first step began. Without logged times, steps are laid end to end."""
    seconds: float | None
    inferred: bool
    """Whether `seconds` is only the gap to the next logged time."""
    input_tokens: int | None
    output_tokens: int | None
    failed: bool = False


def waterfall(stored: Stored) -> list[TimedStep]:
    """The steps in the log's order; empty if it has neither times nor tokens for any."""
    rows = list(_steps(stored))
    if not any(
        began or row.seconds or row.input_tokens or row.output_tokens for row, began in rows
    ):
        return []
    times = [began for _, began in rows if began is not None]
    times += [one.started for one in stored.trajectory.messages if one.started is not None]
    ordered = sorted(set(times))
    following = dict(pairwise(ordered))
    # Steps that share a time share the gap after it, and nothing says how.
    sharing = Counter(began for _, began in rows)
    spans, clock = [], 0.0
    for row, began in rows:
        start = clock if began is None else began - ordered[0]
        if row.seconds is None and began in following and sharing[began] == 1:
            row = replace(row, seconds=following[began] - began, inferred=True)
        spans.append(replace(row, start=start))
        clock = start + (row.seconds or 0)
    return spans


def _steps(stored: Stored) -> Iterator[tuple[TimedStep, float | None]]:
    log, made = stored.trajectory, defaultdict(list)
    for call, step in zip(log.calls, stored.diagnosis.steps, strict=False):
        made[call.message].append((call, step))
    for at, one in enumerate(log.messages):
        if one.role == "assistant":
            tokens = (one.input_tokens, one.output_tokens)
            yield (
                TimedStep(
                    "model", one.agent or "Model", at, one.depth, 0, one.seconds, False, *tokens
                ),
                one.started,
            )
        for call, step in made[at]:
            label, failed = step.operation or call.name, step.status == "failed"
            yield (
                TimedStep(
                    "tool", label, at, one.depth, 0, call.seconds, False, call.tokens, None, failed
                ),
                call.started,
            )
