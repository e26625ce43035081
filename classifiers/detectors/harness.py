"""Runs that the harness ended."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from classifiers.findings import Finding
from classifiers.values import show

if TYPE_CHECKING:
    from classifiers.case import Case

_SIGNS = {
    "context_overflow": r"context ?(?:window|length|limit)|too long|too many tokens|token limit",
    "step_limit": r"(?:step|iteration|turn|recursion|message)s? limit"
    r"|max\w* (?:number of )?(?:step|iteration|turn)",
    "timeout": r"time[d ]*out|time limit|deadline",
}
_WORDS = {
    "context_overflow": "The context window overflowed",
    "step_limit": "The run hit its step limit",
    "timeout": "The run timed out",
    "crash": "The run was cut short",
}


def harness_failure(case: "Case") -> Iterator[Finding]:
    """The error that the log gives for the run as a whole."""
    if not (error := case.trajectory.error):
        return
    words = error[:500].replace("_", " ")
    kind = next((kind for kind, sign in _SIGNS.items() if re.search(sign, words, re.I)), "crash")
    last = len(case.trajectory.messages) - 1
    yield Finding(
        "harness_failure",
        "decisive",
        f"{_WORDS[kind]}: {show(error, 120)}",
        message=last if last >= 0 else None,
        kind=kind,
        evidence={"error": error[:1000]},
    )
