"""Hold an attempt against what the others did, and say in each finding who those were."""

import posixpath
import re
from collections.abc import Iterator

from msgspec import UNSET
from msgspec.structs import replace

from classifiers.attempts.evidence import AttemptEvidence
from classifiers.attempts.statements import is_figure, is_stated, particulars
from classifiers.attempts.work import (
    changed_nothing,
    changes,
    could_write,
    is_free_form,
    place_of,
    record_of,
)
from classifiers.detectors.base import on_call, spell_call, spell_list
from classifiers.findings import Backing, Finding, Severity, Trail
from classifiers.matching.case import Case
from classifiers.text.values import show

_WHO = {"reference": "marked", "passing_attempts": "passing", "consensus": "other"}
_ASKS = re.compile(
    r"\b(?:how (?:much|many|long)|(?:tell|give) me)\b"
    r"|(?:^|[.!?]\s)(?:wh(?:at|o|ich|ere)|when (?:is|was))\b",
    re.I,
)
_MANY = 5
_SHORT_DIALOGUE = 2


def places_of(case: Case) -> tuple[str, ...]:
    """An attempt's writes and their arguments, those that it left out included."""
    places = {place_of(call.name) for call in case.expected}
    for index, call in enumerate(case.calls):
        if case.steps[index].effect == "write" or not case.trajectory.executed:
            pair = case.pair_of.get(index)
            paths = [path for path, _ in case.leaves[index]]
            paths += [one.path for one in pair.differences] if pair else []
            places |= {place_of(call.name, path) for path in ("", *paths)}
    return tuple(sorted(places))


def departs(finding: Finding) -> bool:
    """Whether a finding is a decisive departure from the others' writes."""
    return finding.severity == "decisive" and finding.trail.support is not None


def supported(case: Case, finding: Finding, evidence: AttemptEvidence) -> Finding | None:
    """A finding that was made against that reference, with its support. None if it is void."""
    index, expected = finding.call, finding.expected_call
    if finding.mode in ("missing_deliverable", "gamed_check"):
        return finding  # These go by the request itself.
    if index is not None or expected is not None:
        tool = case.expected[expected or 0].name if index is None else case.calls[index].name
        finding = replace(finding, trail=replace(finding.trail, place=place_of(tool, finding.path)))
    repeats = finding.mode == "repeated_call" and finding.severity == "decisive"
    if (repeats or finding.mode == "unrequested_action") and expected is None and index is not None:
        if is_free_form(case, index) or changed_nothing(case, index):
            return replace(finding, severity="waste") if repeats else None
        if made := evidence.own.get(index, 0):
            words = f"{some_of(evidence.count, evidence)} did without it."
            return with_support(finding, words, evidence.count, evidence, also_made=made)
        return with_support(finding, f"{_none(evidence, 'make')} this call.", evidence.of, evidence)
    if expected is None or finding.severity != "decisive" or _is_met(case, expected):
        return finding
    wanted, makers = evidence.calls[expected], evidence.makers[expected]
    if index is None or finding.mode == "insufficient_calls":
        called = "it" if finding.trail.expected_calls == [expected] else wanted.name
        words = f"{some_of(makers, evidence)} called {called}."
        return with_support(finding, words, makers, evidence)
    if evidence.records[expected] and evidence.records[expected] == record_of(case.calls[index]):
        words = "The record that came back is the same as theirs, though."
        return replace(finding, severity="hint", summary=f"{finding.summary} {words}")
    spelt, values = spell_call(wanted.name, wanted.arguments), wanted.arguments.values()
    if finding.path and (len(values) > 2 or any(isinstance(v, dict | list) for v in values)):
        spelt = f"{wanted.name} that way"  # The summary has just said which.
    words = f"{some_of(makers, evidence)} called {spelt} instead."
    return with_support(finding, words, makers, evidence)


def as_hint(finding: Finding) -> Finding:
    """A departure from attempts that do not agree enough to be trusted."""
    summary = f"{finding.summary} The attempts differ too much for that to decide."
    return replace(finding, severity="hint", summary=summary, expected_call=None)


def beyond_writes(case: Case, evidence: AttemptEvidence) -> Iterator[Finding]:
    """What the others all stated or changed and this attempt did not, and what it destroyed."""
    yield from _removals(case, evidence)
    yield from _unchanged(case, evidence)
    yield from _unguided(case, evidence)
    yield from _unstated(case, evidence)


def _removals(case: Case, evidence: AttemptEvidence) -> Iterator[Finding]:
    """Removing what was there from the start, and what no other attempt touched."""
    lone, made = set(evidence.lone_changes), set[str]()
    for index, operation in enumerate(case.operations if lone else ()):
        changed = changes(case, index)
        target = posixpath.normpath(operation.target or ".")
        gone = changed[:1] if operation.via == "sql" else [one for one in changed if one == target]
        if operation.action == "delete" and gone and gone[0] in lone - made:
            sure = _is_sure(evidence) and _was_there(case, gone[0], index)
            what = gone[0] if operation.via == "sql" else f"{operation.name} {gone[0]}"
            summary = f"{show(what)} destroys something. {_none(evidence, 'change')} it."
            severity: Severity = "decisive" if sure else "hint"
            found = on_call(case, index, "unrequested_action", severity, summary, kind="removed")
            yield with_support(found, "", evidence.of, evidence)
            return
        made.update(changed)


def _was_there(case: Case, subject: str, index: int) -> bool:
    """Whether no earlier call can have made it, or it was seen before any could."""
    acting = next((i for i in range(index) if case.steps[i].effect in ("write", "unknown")), None)
    if acting is None or case.operations[index].via == "sql":
        return True
    return case.transcript.first(posixpath.basename(subject), acting).source == "tool"


def _unchanged(case: Case, evidence: AttemptEvidence) -> Iterator[Finding]:
    if not evidence.changes or case.change:
        return
    acting = [i for i, step in enumerate(case.steps) if step.effect in ("write", "unknown")]
    done = [i for i in acting if case.steps[i].status != "failed" or case.operations[i].runs]
    # A script that names a file may well have written it.
    written = "\n".join(str(value) for index in done for _, value in case.leaves[index])
    is_sql = any(case.operations[index].via == "sql" for index in acting)
    absent = [one for one in evidence.changes if is_sql or posixpath.basename(one) not in written]
    if not absent:
        return
    scripted = any(case.operations[i].runs and not case.operations[i].checks for i in done)
    # A few attempts also share files by chance.
    telling = is_sql or not evidence.any_change or evidence.of >= _MANY
    sure = _is_sure(evidence) and not scripted and (telling or evidence.basis == "reference")
    severity: Severity = "decisive" if sure else "hint"
    names = spell_list([show(one) for one in absent])
    summary = f"Nothing changes {names}. {some_of(evidence.of, evidence)} did."
    finding = Finding(
        "insufficient_calls",
        severity,
        summary,
        case.last_turn,
        kind="not_changed",
        evidence={"expected": absent},
    )
    yield with_support(finding, "", evidence.of, evidence)


def _unguided(case: Case, evidence: AttemptEvidence) -> Iterator[Finding]:
    if not evidence.guided:
        return
    # Agents that follow one manual all ask for steps that this task could have done without.
    sure = _is_sure(evidence) and (evidence.lone_handover or evidence.of >= 2 * _MANY)
    summary = f"The agent never gets the user to do {spell_list(list(evidence.guided))}."
    finding = Finding(
        "insufficient_calls",
        "decisive" if sure else "hint",
        summary,
        case.last_turn,
        tool=evidence.guided[0].partition("(")[0],
        kind="not_guided",
        evidence={"expected": list(evidence.guided)},
    )
    yield with_support(finding, f"{some_of(evidence.of, evidence)} did.", evidence.of, evidence)


def _unstated(case: Case, evidence: AttemptEvidence) -> Iterator[Finding]:
    absent = [fact for fact in evidence.facts if not is_stated(case, fact)]
    if not absent or (evidence.of < 2 and evidence.basis != "reference" and evidence.calls):
        return
    decisive = [fact for fact in absent if _is_the_answer(case, fact, evidence)]
    absent = decisive or absent
    message, said = _other_figure(case, absent[0])
    summary = f"No reply gives {spell_list([show(fact, quote=True) for fact in absent])}"
    summary += f"; the closest figure given is {said}." if said else "."
    finding = Finding(
        "missing_output",
        "decisive" if decisive else "hint",
        summary,
        case.last_turn if message is None else message,
        kind="other_figure" if said else "not_said",
        trail=Trail(expected=absent, used=said or UNSET),
    )
    words = f"{some_of(evidence.of, evidence)} said so."
    yield with_support(finding, words, evidence.of, evidence)


def _is_the_answer(case: Case, fact: str, evidence: AttemptEvidence) -> bool:
    """Agents repeat much that nobody asked for. What a task is about is rarer."""
    if not _is_sure(evidence):
        return False
    figure = is_figure(fact)
    worked_out = figure and len(fact) > 2 and not case.is_copied(fact)
    if len(case.user_turns) > _SHORT_DIALOGUE:
        # In a long dialogue agents all quote sums that no grader asks for.
        telling = figure and fact in evidence.telling and (worked_out or evidence.of > 2)
        asked_for = fact in evidence.answers and evidence.of >= (3 if worked_out else _MANY)
        return telling or asked_for or (worked_out and evidence.of >= 2 * _MANY)
    if any(step.changed or step.check for step in case.steps):
        return False  # The files are the work, and the reply only reports on it.
    asks = any(_ASKS.search(case.trajectory.messages[i].content) for i in case.user_turns)
    if not evidence.calls and (asks or not could_write(case)):
        return True
    return (figure and (worked_out or asks)) or fact in evidence.telling


def _other_figure(case: Case, fact: str) -> tuple[int | None, str | None]:
    """The reply with the nearest figure that the user had not given."""
    if not is_figure(fact) or not (wanted := float(fact)):
        return None, None
    messages = case.trajectory.messages
    told = {one for index in case.user_turns for one in particulars(messages[index].content)}
    figures = (
        (abs(float(figure) / wanted - 1), index, figure)
        for index in case.replies
        for figure in particulars(messages[index].content)
        if figure not in told and is_figure(figure)
    )
    gap, index, figure = min(figures, default=(1.0, None, None))
    return (index, figure) if gap <= 0.25 else (None, None)


def _is_sure(evidence: AttemptEvidence) -> bool:
    """Whether there are enough others for what they all did to be no accident."""
    return evidence.of >= {"reference": 1, "passing_attempts": 2}.get(evidence.basis, 3)


def _is_met(case: Case, expected: int) -> bool:
    pairs = case.alignment.pairs if case.alignment else ()
    return any(pair.expected == expected and pair.relation == "equal" for pair in pairs)


def some_of(count: int, evidence: AttemptEvidence) -> str:
    """So many of the others, as a sentence begins."""
    who = _WHO[evidence.basis]
    if evidence.of == 1:
        return "The attempt marked as right" if who == "marked" else f"The one {who} attempt"
    if count == evidence.of:
        return f"Both {who} attempts" if count == 2 else f"All {count:,} {who} attempts"
    return f"{count:,} of the {evidence.of:,} {who} attempts"


def _none(evidence: AttemptEvidence, verb: str) -> str:
    if evidence.of == 1:
        return f"{some_of(1, evidence)} did not {verb}"
    past = "made" if verb == "make" else f"{verb}d"
    return f"None of the {evidence.of:,} {_WHO[evidence.basis]} attempts {past}"


def with_support(
    finding: Finding, words: str, count: int, evidence: AttemptEvidence, also_made: int = 0
) -> Finding:
    """A finding that `count` of the others bear out, with some words to say so."""
    support = Backing(count, evidence.of, list(evidence.attempts), also_made)
    trail = replace(finding.trail, support=support)
    return replace(finding, summary=f"{finding.summary} {words}".rstrip(), trail=trail)
