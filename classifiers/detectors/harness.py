"""Runs that the harness ended."""

from collections.abc import Iterator

from classifiers.detectors.evidence import EndingEvidence
from classifiers.facts.endings import LIMITS, cause_of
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
    phrases=("The harness reports “{detail}”", "The run crashes, with assorted errors"),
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
    cause = cause_of(error)
    kind = cause if cause in LIMITS else "crash"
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
    """The agent was still at work when its log ends."""
    last = len(case.trajectory.messages) - 1
    if unused := case.ending.unused:
        yield Finding(
            "harness_failure",
            "decisive",
            f"The run was stopped from outside, most likely by a time-out that the log does not "
            f"record: it ends in mid-work, without {show(unused, 90)}.",
            message=last,
            kind="timeout",
            evidence=dict(EndingEvidence(logged=False, never_used=unused)),
        )
    elif case.ending.unanswered:
        yield Finding(
            "harness_failure",
            "decisive",
            f"The run was stopped from outside: the log ends on a call to {case.calls[-1].name} "
            "that was never answered.",
            message=last,
            kind="unanswered_call",
            evidence=dict(EndingEvidence(logged=False)),
        )
    if case.ending.in_mid_work:
        yield Finding(
            "harness_failure",
            "decisive",
            f"The run hit a limit on turns that the log does not record: it breaks off in turn "
            f"{case.turns}, as others of its run do, and none gets further.",
            message=last,
            kind="step_limit",
            evidence=dict(EndingEvidence(logged=False)),
            trail=Trail(if_capped=True),
        )
