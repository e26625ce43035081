"""What the task needed and never got: calls, and facts in the replies."""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec import UNSET

from classifiers.detectors.base import (
    NoReference,
    NotChecked,
    error_of,
    require_reference,
    spell_call,
    spell_list,
)
from classifiers.detectors.evidence import CallEvidence
from classifiers.facts.lookups import lookup_for
from classifiers.facts.transcript import NOWHERE
from classifiers.findings import After, Finding, Quote, Trail
from classifiers.matching.case import Case
from classifiers.matching.shortfall import Shortfall
from classifiers.records import ExpectedCall
from classifiers.taxonomy import Mode
from classifiers.text.identifiers import identifier_type
from classifiers.text.matchers import example
from classifiers.text.values import leaves, show
from classifiers.text.words import holds_phrase

INSUFFICIENT_CALLS = Mode(
    "insufficient_calls",
    "Missing call",
    "The task needed a call that was never made.",
    "ToolScan IAC",
    family="omission",
    rank=160,
    phrases=(
        "The agent stops without the needed call to {tool}",
        "The agent stops with a needed call not made",
    ),
    fixes=(
        "Tell the agent to check, before it ends its turn, that every part of the request is "
        "done. Here the step left out is {tool}.",
        "Tell the agent to check, before it ends its turn, that every part of the request is done.",
    ),
    nature="omission",
)
MISSING_OUTPUT = Mode(
    "missing_output",
    "Missing fact in reply",
    "No reply tells the user a fact that the task requires.",
    "τ-bench",
    family="omission",
    rank=200,
    phrases=("The reply lacks a fact that the task requires",),
    fixes=(
        "Tell the agent to state the figures that the user asked for, and to work them out with "
        "a tool.",
    ),
    by_place=False,
    nature="result",
)

_ENDINGS = {
    "handover": "The agent handed the conversation over instead.",
    "user_left": "The conversation ended with the user leaving.",
    "no_call": "The agent made no call at all.",
    "stopped_early": "The agent stopped short.",
}
_FIGURE = re.compile(r"(?<![\w.:/-])\d{1,15}(?:\.\d+)?(?![\w:/-])")


def missing_calls(case: Case) -> Iterator[Finding]:
    """One finding for all the needed calls that were never made, since one stop caused them."""
    require_reference(case)
    _require_the_end(case)
    if (stop := case.shortfall) is None:
        return
    needed = [case.expected[index] for index in case.missing]
    first = needed[0]
    evidence: CallEvidence = {"arguments": example(first.arguments)}
    after = lookup = None
    if stop.cause is not None:
        after = After(stop.cause, case.calls[stop.cause].name)
        evidence |= error_of(case, stop.cause)
    for path, value in leaves(evidence["arguments"]):
        if identifier_type(path, value) and case.transcript.supplied(value) is NOWHERE:
            lookup = lookup_for(case, path, value, len(case.steps))
            break
    declined = Quote(stop.refusal.message, stop.refusal.note[:300]) if stop.refusal else None
    if len(needed) == 1:
        what = f"A needed call is missing: {spell_call(first.name, first.arguments)}."
    else:
        counts = Counter(call.name for call in needed)
        names = [name if count == 1 else f"{name} ×{count}" for name, count in counts.items()]
        what = f"{len(needed)} needed calls are missing: {spell_list(names)}."
    yield Finding(
        "insufficient_calls",
        "hint" if all(_a_script_may_have(case, call) for call in needed) else "decisive",
        f"{what} {_why(case, stop)}",
        message=stop.message,
        tool=first.name,
        kind=stop.kind,
        expected_call=case.missing[0],
        evidence=dict(evidence),
        trail=Trail(expected_calls=case.missing, after=after, declined=declined, lookup=lookup),
    )


def _a_script_may_have(case: Case, needed: ExpectedCall) -> bool:
    """Whether a script that ran names the needed call's target, and so may have done its job."""
    ran = [
        i for i, step in enumerate(case.steps) if case.operations[i].runs and step.status == "ok"
    ]
    target = case.operation(needed).target if ran else None
    texts = (
        str(value)
        for index in ran
        if case.pair_of[index].expected is None
        for _, value in case.leaves[index]
    )
    return target is not None and any(holds_phrase(text, target) for text in texts)


def _why(case: Case, stop: Shortfall) -> str:
    if stop.refusal and stop.kind != "handover":
        return f"The agent declined: {show(stop.refusal.note, 140)}"
    if stop.cause is None:
        return _ENDINGS[stop.kind]
    call = case.calls[stop.cause]
    if stop.kind == "after_empty_result":
        return f"The agent gave up after {spell_call(call.name, call.arguments)} found nothing."
    error = show(call.result or call.parse_error)
    return f"The agent gave up after {call.name or 'a call'} failed: {error}"


def missing_outputs(case: Case) -> Iterator[Finding]:
    """Required phrases that no reply holds. Case and thousands separators do not count."""
    required = case.trajectory.expected_outputs
    if not required:
        raise NoReference("the task requires no phrases")
    _require_the_end(case)
    whole = case.policy.whole_phrases
    replies = {index: _plain(case.trajectory.messages[index].content) for index in case.replies}
    absent = [
        p
        for p in required
        if not any(holds_phrase(reply, _plain(p), whole) for reply in replies.values())
    ]
    if not absent:
        return
    message, said = _nearest_figure(absent[0], replies)
    summary = f"No reply gives {spell_list([show(phrase, quote=True) for phrase in absent])}"
    yield Finding(
        "missing_output",
        "decisive",
        summary + (f"; the closest figure given is {said}." if said else "."),
        message=case.last_turn if message is None else message,
        kind="other_figure" if said else "not_said",
        trail=Trail(expected=absent, used=said or UNSET),
    )


def _require_the_end(case: Case) -> None:
    if case.trajectory.under_way:
        raise NotChecked("the conversation is still under way")


def _plain(text: str) -> str:
    return text.casefold().replace(",", "")


def _nearest_figure(phrase: str, replies: dict[int, str]) -> tuple[int | None, str | None]:
    """Where the agent gave a figure within a quarter of a required one of three digits or more."""
    if not _FIGURE.fullmatch(phrase := _plain(phrase)) or (wanted := float(phrase)) < 100:
        return None, None
    figures = (
        (abs(float(figure) / wanted - 1), index, figure)
        for index, reply in replies.items()
        for figure in _FIGURE.findall(reply)
        if not re.fullmatch(r"20\d\d", figure)
    )
    gap, index, figure = min(figures, default=(1.0, None, None))
    return (index, figure) if gap <= 0.25 else (None, None)
