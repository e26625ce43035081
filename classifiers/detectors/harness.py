"""Runs that the harness ended."""

from collections.abc import Iterator

from classifiers.facts.endings import limit_hit
from classifiers.findings import Finding, Trail
from classifiers.matching.case import Case
from classifiers.taxonomy import Mode
from classifiers.text.values import show

HARNESS_FAILURE = Mode(
    "harness_failure",
    "Harness failure",
    "The run was cut short by a crash, a step limit or a full context window.",
    "practice",
    family="error",
    rank=30,
    phrases=("The run crashes with “{detail}”", "The run crashes, with assorted errors"),
    fixes=(
        "Catch the exception in the harness and hand it to the agent as a tool error; check "
        "arguments before a tool runs.",
    ),
    by_place=False,
    by_error=True,
)

_WORDS = {
    "context_overflow": "The context window overflowed",
    "step_limit": "The run hit its step limit",
    "timeout": "The run timed out",
    "budget": "The run used up its budget",
    "crash": "The run was cut short",
}


def harness_failure(case: Case) -> Iterator[Finding]:
    """The error that the log gives for the run as a whole, or a stop that it does not record."""
    if not (error := case.trajectory.error):
        yield from _unlogged(case)
        return
    kind = limit_hit(error) or "crash"
    last = len(case.trajectory.messages) - 1
    yield Finding(
        "harness_failure",
        "decisive",
        f"{_WORDS[kind]}: {show(error, 120)}",
        message=last if last >= 0 else None,
        kind=kind,
        trail=Trail(error=error[:1000]),
    )


def _unlogged(case: Case) -> Iterator[Finding]:
    """The agent was still at work, and had not finished in the way that it was taught."""
    if unused := case.ending.unused:
        yield Finding(
            "harness_failure",
            "decisive",
            f"The run was stopped from outside, most likely by a time-out that the log does not "
            f"record: it ends in mid-work, without {show(unused, 90)}.",
            message=len(case.trajectory.messages) - 1,
            kind="timeout",
            evidence={"logged": False, "never_used": unused},
        )
