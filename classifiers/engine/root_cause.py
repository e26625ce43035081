"""Trace a finding back to the message where the fault entered."""

import re
from collections.abc import Sequence

from msgspec import UNSET

from classifiers.detectors.misplaced import REACHED
from classifiers.engine import dialogue
from classifiers.engine.observation import Origin
from classifiers.facts.endings import cause_of
from classifiers.findings import Finding, Link, Owner, Seen
from classifiers.matching.case import Case
from classifiers.matching.shortfall import final_setback
from classifiers.taxonomy import STAND_IN_MODES
from classifiers.text.identifiers import is_traceable
from classifiers.text.values import last_key, show
from classifiers.text.words import sentences, topic_words

Trace = tuple[int | None, Owner, list[Link]]

_SPEAKERS = {
    "system": "The system prompt gives",
    "user": "The user gives",
    "tool": "A result holds",
}


def trace(case: Case, finding: Finding, findings: Sequence[Finding]) -> Origin:
    """Where a fault entered. `findings` are all those of its trajectory."""
    if finding.mode == "harness_failure":
        origin, owner, links = _harness(finding, findings)
    elif finding.mode == "misplaced_change":
        origin, owner, links = finding.message, "agent", _approach(case)
    elif finding.trail.after:
        origin, owner, links = _dead_end(case, finding, finding.trail.after.call)
    elif finding.mode == "unrecovered_tool_error" and finding.kind == "transient":
        origin, owner, links = finding.message, "environment", []
    elif finding.kind == "gave_up" and (setback := final_setback(case)) in case.transient:
        origin, owner, links = _dead_end(case, finding, setback or 0)
    elif finding.call is not None and finding.trail.used_seen:
        origin, owner, links = _value(case, finding, finding.call, finding.trail.used_seen)
    elif finding.mode == "missing_output" and (answer := _other_answer(case, finding)):
        origin, owner, links = answer.message, "agent", [answer]
    else:
        origin, owner, links = _choice(case, finding)
    if owner != "environment" and (earlier := _earlier_refusal(case, finding, origin)):
        origin, owner, links = earlier.message, "agent", [earlier, *links]
    return Origin(origin, owner, tuple(links))


def _approach(case: Case) -> list[Link]:
    """The step that came nearest to the accepted files."""
    change = case.change
    if not change or change.reached_at is None or change.reach not in REACHED:
        return []
    return [Link(change.reached_at, REACHED[change.reach].format(wanted=change.accepted[0]))]


def _earlier_refusal(case: Case, finding: Finding, origin: int | None) -> Link | None:
    """A call made in the place of a needed one may follow from having turned that one down."""
    swapped = finding.mode in STAND_IN_MODES or finding.kind == "other_chosen"
    if not swapped or finding.call is None or finding.expected_call is None or origin is None:
        return None
    needed, made = case.expected[finding.expected_call], case.operations[finding.call]
    if (needed.name, case.operation(needed).target) == (made.name, made.target):
        return None
    return dialogue.refusal_of(case, needed, origin)


def _other_answer(case: Case, finding: Finding) -> Link | None:
    if finding.kind == "other_figure" and finding.message is not None:
        said = (
            p.message
            for p in case.transcript.sightings(finding.trail.used)
            if p.source == "assistant" and p.call is None
        )
        first = min(next(said, None) or finding.message, finding.message)
        return Link(first, f"The agent first gives {finding.trail.used}.")
    return dialogue.other_answer(case, finding.trail.expected[0])


def _harness(finding: Finding, findings: Sequence[Finding]) -> Trace:
    if finding.kind == "crash":
        # Whether the agent's input or the harness is to blame, most errors do not show.
        outside = cause_of(finding.trail.error or "") == "environment"
        return finding.message, "environment" if outside else "undetermined", []
    stuck = (f for f in findings if "loop" in (f.mode, *f.also) and f.message is not None)
    if (loop := next(stuck, None)) and loop.message is not None:
        return loop.message, "agent", [Link(loop.message, loop.summary)]
    # The log does not show whether a limit was too tight or the agent too slow.
    return finding.message, "undetermined", []


def _dead_end(case: Case, finding: Finding, index: int) -> Trace:
    """A missing or replaced call goes back to the call that came back empty or was refused."""
    call = case.calls[index]
    links = [Link(call.message, f"The agent calls {call.name} with {show(call.arguments, 120)}.")]
    origin = call.message
    if (made_up := finding.trail.made_up) is not None:
        guess = case.transcript.first(made_up)
        if guess.message is not None and guess.message <= origin:
            origin = guess.message
            links.append(Link(origin, f"The agent makes up {show(made_up)} for {call.name}."))
    if (
        case.steps[index].status == "failed"
        and (blocker := dialogue.shut_out_by(case, index)) is not None
    ):
        origin = case.calls[blocker].message
        links.append(
            Link(origin, f"{case.calls[blocker].name} changes the record first, and shuts it out.")
        )
    if call.result_message is None:
        return origin, "agent", links
    links.append(Link(call.result_message, f"It gets back {show(call.result, 120)}."))
    if index in case.transient:
        return call.result_message, "environment", links
    return origin, "agent", links


def _value(case: Case, finding: Finding, index: int, seen: Seen) -> Trace:
    """A wrong value goes back to whoever first put it forward."""
    used, expected = finding.trail.used, finding.trail.expected
    expected = None if expected is UNSET else expected
    right = finding.trail.expected_seen
    message = case.calls[dialogue.first_try(case, index)].message
    links: list[Link] = []
    if not _is_particular(used):
        return _choice(case, finding)
    if right and right.message is not None and right.source in _SPEAKERS:
        links.append(
            Link(right.message, f"{_SPEAKERS[right.source]} {show(expected)}, the right value.")
        )
    if seen.message is not None and seen.source in _SPEAKERS:
        note = f"{_SPEAKERS[seen.source]} {show(used)}"
        if seen == right:
            note += f" as well as {show(expected)}, the right value"
        elif finding.kind == "never_retrieved":
            note += f", but not {show(expected)}"
        links.append(Link(seen.message, note + "."))
    origin = _first_proposal(case, used, index, alternative=expected)
    if origin is None:
        origin = message
    elif origin < message:
        links.append(Link(origin, f"The agent first puts {show(used)} forward."))
    if seen.source == "user" and _user_strayed(case, used, expected):
        return seen.message, "user", links
    if pick := dialogue.users_choice(case, used, expected, index):
        silent = dialogue.script_is_silent(case, finding.path or "", expected)
        # A user who was told no id knows a record only by what the agent says of it.
        if not (silent and str(used) == case.operations[index].target):
            return pick.message, "task" if silent else "user", [*links, pick]
    if search := _misdirected_search(case, finding):
        return search.message, "agent", [search, *links]
    if seen.source == "tool" and finding.kind == "never_retrieved":
        return seen.message, "agent", links
    if (
        seen.source == "user"
        and seen.message != case.user_turns[0]
        and right
        and right.source == "nowhere"
    ):
        return seen.message, "undetermined", links
    return origin, "agent", links


def _misdirected_search(case: Case, finding: Finding) -> Link | None:
    """The search that lacked the needed value, if the reference makes it with other arguments."""
    pair = case.pair_of.get(lookup.call) if (lookup := finding.trail.lookup) else None
    if pair is None or pair.call is None or not pair.differences:
        return None
    call, found = case.calls[pair.call], pair.differences[0]
    note = (
        f"The agent calls {call.name} with {found.path} {show(found.used)}; "
        f"the reference has {show(found.expected)}."
    )
    return Link(call.message, note)


def _is_particular(value: object) -> bool:
    """A plain word, such as a category, turns up in a conversation for many reasons."""
    return is_traceable(value) and not str(value).replace("_", "").isalpha()


def _first_proposal(case: Case, value: object, index: int, alternative: object) -> int | None:
    """The agent's first message that names the value without listing the right one beside it."""
    offered = (
        {p.message for p in case.transcript.sightings(alternative, index)} if alternative else set()
    )
    guessed = case.transcript.first(value, index).source == "assistant"
    for place in case.transcript.sightings(value, index):
        # Reading a record that a result named is no commitment to it; a guess is one anywhere.
        if (
            place.source == "assistant"
            and place.message not in offered
            and (guessed or place.call is None)
        ):
            return place.message
    return None


def _user_strayed(case: Case, used: object, expected: object) -> bool:
    """Whether the user's script has the right value and the user gave another."""
    script = case.trajectory.setup.user_script.lower()
    if (
        not is_traceable(expected)
        or str(expected).lower() not in script
        or str(used).lower() in script
    ):
        return False
    return not any(place.source == "user" for place in case.transcript.sightings(expected))


def _choice(case: Case, finding: Finding) -> Trace:
    """A write that the agent proposed and the user accepted goes back to the proposal."""
    message = finding.message
    if declined := finding.trail.declined:
        note = f"The agent declines: {show(declined.text, 200)}"
        return declined.message, "agent", [Link(declined.message, note)]
    if finding.kind == "handover" and (asked := dialogue.asked_for_a_person(case, message or 0)):
        return asked[0].message, "user" if asked[1] else "agent", [asked[0]]
    if finding.call is None or message is None or case.steps[finding.call].effect != "write":
        return message, "agent", []
    first = dialogue.first_try(case, finding.call)
    links = []
    if first != finding.call:
        message = case.calls[first].message
        links.append(Link(message, "The agent first tries it, and is refused."))
    answer = max((turn for turn in case.user_turns if turn < message), default=None)
    if answer is None:
        return message, "agent", links
    messages = case.trajectory.messages
    links.append(Link(answer, f"The user says {show(messages[answer].content, 160)}"))
    offer = max((reply for reply in case.replies if reply < answer), default=None)
    stated = None if offer is None else _proposal(finding, messages[offer].content)
    proposal = dialogue.first_offer(case, first)
    if offer is not None and stated:
        proposal = Link(offer, f"The agent proposes it: {show(stated, 160)}")
    return (
        (proposal.message, "agent", [proposal, *links]) if proposal else (message, "agent", links)
    )


def _proposal(finding: Finding, reply: str) -> str | None:
    """The sentence that states the wrong value."""
    if finding.path is None:
        return None
    lines = sentences(reply[:4000])
    used = finding.trail.used
    if not isinstance(used, str | int | float):
        return None
    value = re.compile(rf"(?<![\w.]){re.escape(str(used).replace('_', ' '))}(?!\w)", re.I)
    subject = topic_words(last_key(finding.path))
    stated = (line for line in lines if value.search(line.replace("_", " ")))
    return next(
        (line for line in stated if is_traceable(used) or subject & topic_words(line)), None
    )
