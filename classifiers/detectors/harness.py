"""Runs that the harness ended."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from classifiers.findings import Finding
from classifiers.values import show

if TYPE_CHECKING:
    from classifiers.case import Case

_KINDS = (
    ("context_overflow", r"context|too long|too many tokens|token limit|max\w* tokens", "The context window overflowed"),
    ("step_limit", r"(?:step|iteration|turn|recursion|message)s? limit|max\w* (?:number of )?(?:step|iteration|turn)", "The run hit its step limit"),
    ("timeout", r"time[d ]*out|time limit|deadline", "The run timed out"),
    ("crash", r"", "The run was cut short"),
)  # fmt: skip


def harness_failure(case: "Case") -> Iterator[Finding]:
    """The error that the log gives for the run as a whole."""
    if not (error := case.trajectory.error):
        return
    words = error[:500].replace("_", " ")
    kind, what = next((k, what) for k, pattern, what in _KINDS if re.search(pattern, words, re.I))
    last = len(case.trajectory.messages) - 1
    yield Finding(
        "harness_failure",
        "decisive",
        f"{what}: {show(error, 120)}",
        message=last if last >= 0 else None,
        kind=kind,
        evidence={"error": error[:1000]},
    )
