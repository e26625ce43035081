"""Calls that only cost: nothing needed them and nothing used them."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache

from rapidfuzz import fuzz

from classifiers.detectors.base import NotChecked, on_call, spell_call
from classifiers.detectors.evidence import CallEvidence
from classifiers.detectors.extra_calls import fails_task
from classifiers.findings import Finding, Severity
from classifiers.matching.case import Case
from classifiers.matching.topics import is_on_topic, request_before, subject_of
from classifiers.operations.effects import is_conversational
from classifiers.taxonomy import Mode
from classifiers.text.identifiers import names_an_id
from classifiers.text.matchers import listed
from classifiers.text.values import argument_values, names_a_path
from classifiers.text.words import name_words, topic_words

REDUNDANT_CALL = Mode(
    "redundant_call",
    "Redundant call",
    "The task did not need the call, and its result went unused.",
    "TRAJECT-Bench",
    family="waste",
    rank=110,
    phrases=("{tool} is called for nothing", "Calls are made that nothing needs"),
    fixes=("Tell the agent to call a tool only when it needs the result, and offer fewer tools.",),
)

_DIGIT = re.compile(r"\d")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_GIST = 400
_REQUEST_ALLOWANCE = 0.1
_LOOK_AHEAD = 20


def redundant_calls(case: Case) -> Iterator[Finding]:
    """Calls that nothing needed and nothing used."""
    lists_every_call = case.alignment is not None and case.alignment.match != "effects"
    if not lists_every_call and not case.trajectory.executed:
        raise NotChecked("the log has neither a reference nor tool results")
    for index, call in enumerate(case.calls):
        pair = case.pair_of.get(index)
        if call.parse_error or (pair and (pair.expected is not None or fails_task(case, pair))):
            continue
        finding = _beyond_reference(case, index) if lists_every_call else _unused(case, index)
        if finding and not _serves_milestone(case, index):
            yield finding


def _serves_milestone(case: Case, index: int) -> bool:
    name = case.calls[index].name
    return any(name in listed(milestone.tool) for milestone in case.trajectory.milestones)


def _beyond_reference(case: Case, index: int) -> Finding | None:
    call, step = case.calls[index], case.steps[index]
    is_a_try = step.status == "failed" and any(call.name == wanted.name for wanted in case.expected)
    if is_a_try or is_conversational(call.name):
        return None
    if _supplies_needed_call(case, index) or step.status in ("failed", "empty"):
        return None
    if step.status == "ok" and (_checks_a_write(case, index) or _reaches_on(case, index)):
        return None
    return _redundant(case, index, "waste", "is not in the reference, and nothing used its result")


def _supplies_needed_call(case: Case, index: int) -> bool:
    """Whether a needed call passes a value that first appeared in this call's result."""
    if not case.usage.feeds_a_call(index):
        return False
    calls = case.calls
    needed = (i for i, pair in case.pair_of.items() if i > index and pair.expected is not None)
    return any(
        case.transcript.supplied(value, later).call == index
        for later in needed
        for value in argument_values(calls[later].arguments)
    )


def _unused(case: Case, index: int) -> Finding | None:
    """Where reads are not prescribed, only the log itself can show that one was idle."""
    call, step = case.calls[index], case.steps[index]
    if step.effect != "read" or step.status != "ok" or not _asks_one_question(case, index):
        return None
    if (earlier := _reworded_from(case, index)) is not None:
        message = case.calls[earlier].message
        reason = f"rewords the call in message {message} and got the same result"
        return _redundant(case, index, "waste", reason)
    if len(case.twins[case.fingerprints[index]]) > 1:
        return None  # A poll, or a repeat, which has a mode of its own.
    if not case.replies or case.replies[-1] <= call.message or call.name in case.wanted_tools:
        return None
    # A tool that is used several times, or alone, is the agent's way to the answer.
    if not 1 == sum(other.name == call.name for other in case.calls) < len(case.calls):
        return None
    if case.usage.is_used(index) or _is_named_in_words(case, index) or _checks_a_write(case, index):
        return None
    # The last look-up that worked is what the answer rests on, even an answer of "none".
    is_last = not any(one.status == "ok" for one in case.steps[index + 1 :])
    # One that follows a lead from an earlier result is part of a search, even if it comes up dry.
    given = (case.transcript.supplied(value, index) for _, value in case.leaves[index])
    follows = any(sighting.call is not None for sighting in given)
    if ((is_last or follows) and is_on_topic(case, index)) or _is_asked_for(case, index):
        return None
    if _reaches_on(case, index):
        return None
    return _redundant(case, index, "waste", "was not asked for, and nothing used its result")


def _is_asked_for(case: Case, index: int) -> bool:
    """True too while the vectors are pending, so that no reply is embedded for nothing."""
    waiting, tool = len(case.meanings.pending), case.tool_text(case.calls[index].name)
    closeness = case.meanings.closeness(tool, request_before(case, index))
    related = case.context.settings.thresholds.related - _REQUEST_ALLOWANCE
    return closeness >= related or len(case.meanings.pending) > waiting


def _reaches_on(case: Case, index: int) -> bool:
    """Whether anything of a result is in a later call or reply, to the letter or in other words."""
    if case.usage.is_used(index):
        return True
    call, related = case.calls[index], case.context.settings.thresholds.related
    later = (value for found in case.leaves[index + 1 : index + _LOOK_AHEAD] for _, value in found)
    if not call.arguments and _DATE.search(call.result or "") and _DATE.search(str([*later])):
        return True  # Dates are worked out from today's.
    following = bisect_right(case.replies, call.message)
    replies = {*case.replies[following : following + 1], *case.replies[following:][-1:]}
    gist = " ".join(name_words(f"{call.name} {(call.result or '')[:_GIST]}"))
    said = (case.trajectory.messages[one].content[:_GIST] for one in replies)
    return max((case.meanings.closeness(gist, text) for text in said), default=0) >= related


def _is_named_in_words(case: Case, index: int) -> bool:
    """Whether the user gave a name to look up, or they or the policy speak of the subject."""
    call, messages = case.calls[index], case.trajectory.messages
    names = (value for _, value in case.leaves[index] if not any(map(str.isdigit, str(value))))
    if any(case.transcript.supplied(name, index).source == "user" for name in names):
        return True
    told = [m.content for m in messages[: call.message] if m.role in ("system", "user")]
    subject = subject_of(call.name.rpartition(".")[2])
    named = (
        subject & _topics(text[:20_000]) for text in (case.trajectory.setup.instructions, *told)
    )
    return 2 * len(set[str]().union(*named)) > len(subject)


@lru_cache(maxsize=256)  # A policy is long, and the same throughout a run.
def _topics(text: str) -> frozenset[str]:
    return frozenset(topic_words(text))


def _checks_a_write(case: Case, index: int) -> bool:
    """Whether a write, before or after, is on the same record, or on the same subject."""
    values = argument_values(case.calls[index].arguments)
    near = range(max(0, index - _LOOK_AHEAD), min(index + _LOOK_AHEAD, len(case.calls)))
    return any(
        values & argument_values(case.calls[other].arguments)
        or subject_of(case.calls[index].name) & subject_of(case.calls[other].name)
        for other in near
        if case.steps[other].effect == "write"
    )


def _asks_one_question(case: Case, index: int) -> bool:
    """Looking round a machine, its files or its tools informs in ways that leave no trace."""
    operation = case.operations[index]
    browses = operation.via in ("shell", "action") or any(
        map(names_a_path, case.calls[index].arguments)
    )
    return not (browses or operation.checks or index in case.listings or case.is_command(index))


def _reworded_from(case: Case, index: int) -> int | None:
    calls = case.calls
    call = calls[index]
    for earlier in reversed(range(max(0, index - 20), index)):
        if case.steps[earlier].effect == "write":
            break
        other = calls[earlier]
        if other.name != call.name or other.result != call.result or len(call.result or "") < 40:
            continue
        if case.fingerprints[earlier] == case.fingerprints[index]:
            return None
        values = argument_values(call.arguments), argument_values(other.arguments)
        if any(_DIGIT.search(value) for value in values[0] ^ values[1]):
            continue  # Another date or amount asks another question, whatever the answer.
        texts = (" ".join(sorted(one)) for one in values)
        if not any(map(names_an_id, call.arguments)) and fuzz.token_set_ratio(*texts) >= 70:
            return earlier
    return None


def _redundant(case: Case, index: int, severity: Severity, reason: str) -> Finding:
    call, related = case.calls[index], is_on_topic(case, index)
    remark = "" if related else " It has no bearing on the request."
    return on_call(
        case,
        index,
        "redundant_call",
        severity,
        f"{spell_call(call.name, call.arguments)} {reason}.{remark}",
        kind="related" if related else "unrelated",
        evidence=CallEvidence(arguments=call.arguments),
    )
