"""Who said what on the way to a fault: the agent's offers and refusals, and the user's choices."""

import re

from classifiers.findings import Link
from classifiers.matching.case import Case
from classifiers.matching.shortfall import declines
from classifiers.operations.effects import verb_family
from classifiers.records import ExpectedCall
from classifiers.text.call_syntax.replies import split_reasoning
from classifiers.text.identifiers import is_traceable
from classifiers.text.values import last_key, show
from classifiers.text.words import holds_phrase, name_words, sentences, speaks_of, stem, topic_words

_LOOK_BACK = 8
_OFFERS = re.compile(
    r"would you like|do you want|shall I|should I|confirm|proceed|\bI can\b|\bI(?:'ll|’ll| will)\b"
    r"|eligible",
    re.I,
)
_ASKS_FOR_YES = re.compile(r"confirm|proceed|go ahead|\byes\b|(?:like|want) me to|shall I", re.I)
_ONLY_ASKS = re.compile(r"\b(?:check|reason|provide|need|whether|determine)", re.I)
_FOR_A_PERSON = re.compile(
    r"human|supervisor|manager|escalat|transfer|someone|representative", re.I
)
_QUESTION = re.compile(r"how (?:much|many)|\btotal\b|\bsum\b|what(?:'s| is| are| will)", re.I)
_FIGURE = re.compile(r"(?<![\w.:/-])\d[\d,]*(?:\.\d+)?(?![\w:/-])(?!\. )")


def _spoken(case: Case, message: int) -> str:
    return split_reasoning(case.trajectory.messages[message].content)[0][:4000]


def first_try(case: Case, index: int) -> int:
    """The first of the refused tries that led straight up to a call; else that call."""
    operation, first = case.operations[index], index
    for earlier in reversed(range(max(0, index - 30), index)):
        if case.steps[earlier].effect != "write":
            continue
        other = case.operations[earlier]
        same = (other.name, other.target) == (operation.name, operation.target)
        if not same or case.steps[earlier].status != "failed":
            break
        first = earlier
    return first


def first_offer(case: Case, index: int) -> Link | None:
    """The reply in which the agent first offered the write that it then made, and kept offering.

    An offer counts once the agent has seen the record, and since its last change to another.
    """
    call, operation = case.calls[index], case.operations[index]
    words = name_words(operation.name.rpartition(".")[2])
    verbs = {stem(word) for word in words[:1] if verb_family(word)}
    # Verbs for changing or sending are many, so there the thing itself names the action.
    if operation.action in ("update", "send"):
        verbs = {stem(words[-1])} | ({"chang", "upgrad"} if operation.action == "update" else set())
    changes = (
        c.message
        for c, s in zip(case.calls[:index], case.steps, strict=False)
        if s.effect == "write" and s.status == "ok"
    )
    answered = max((turn for turn in case.user_turns if turn < call.message), default=-1)
    since = max((m for m in changes if m < answered), default=-1)
    reads = (
        c.message
        for c, op in zip(case.calls[:index], case.operations, strict=False)
        if op.effect == "read" and op.target == operation.target
    )
    since = max(since, next(reads, -1))
    found = None
    for reply in reversed([i for i in case.replies if since < i < answered][-_LOOK_BACK:]):
        lines = sentences(_spoken(case, reply))
        about = [line for line in lines if speaks_of(line, verbs)]
        offer = next(filter(_is_offer, about), None)
        if found and not offer and any(map(declines, about)):
            break
        # A list of what could be done is no offer: that asks for a yes.
        if offer and _ASKS_FOR_YES.search(" ".join(lines[-3:])):
            found = Link(reply, f"The agent proposes it: {show(offer, 160)}")
    return found


def _is_offer(line: str) -> bool:
    return bool(_OFFERS.search(line)) and not (_ONLY_ASKS.search(line) or declines(line))


def refusal_of(case: Case, needed: ExpectedCall, before: int) -> Link | None:
    """The reply in which the agent turned down the needed call, ahead of doing something else."""
    target = case.operation(needed).target
    subject = topic_words(needed.name)
    for reply in (i for i in case.replies if i < before):
        text = _spoken(case, reply)
        if target and holds_phrase(text, target):
            for line in sentences(text):
                if declines(line) and (
                    holds_phrase(line, target) or len(subject & topic_words(line)) > 1
                ):
                    return Link(reply, f"The agent declines: {show(line, 200)}")
    return None


def users_choice(case: Case, used: object, expected: object, index: int) -> Link | None:
    """The turn in which a simulated user picked the wrong value, with the right one on offer."""
    if not case.trajectory.setup.user_script or not (is_traceable(used) and is_traceable(expected)):
        return None
    wrong = list(case.transcript.sightings(used, index))
    pick = next((p.message for p in wrong if p.source == "user"), None)
    if pick is None:
        return None
    shown = [
        p.message
        for p in wrong
        if p.source == "assistant" and p.call is None and (p.message or 0) < pick
    ]
    right = {
        p.message for p in case.transcript.sightings(expected, index) if p.source == "assistant"
    }
    # A user who accepts the only offer, or the one that the agent pressed, is not at fault.
    if not shown or not right.issuperset(shown):
        return None
    return Link(pick, f"The user picks {show(used)}, though {show(expected)} was on offer too.")


def script_is_silent(case: Case, path: str, expected: object) -> bool:
    """Whether the user's script says nothing of a choice that was the user's to make."""
    script = case.trajectory.setup.user_script.lower()
    subject = {word[:3] for word in name_words(f"{path} {last_key(path)}") if len(word) > 3}
    told = {word[:3] for word in name_words(script)}
    own = {word[:3] for word in name_words(str(expected)) if word.isalpha()}
    return (
        bool(script and subject)
        and str(expected).lower() not in script
        and told.isdisjoint(subject | own)
    )


def asked_for_a_person(case: Case, message: int) -> tuple[Link, bool] | None:
    """Who first spoke of a handover in the exchange before it, and whether that was the user."""
    turn = max((turn for turn in case.user_turns if turn < message), default=None)
    if turn is None or not _FOR_A_PERSON.search(_spoken(case, turn)):
        return None
    offer = max((reply for reply in case.replies if reply < turn), default=None)
    lines = [] if offer is None else sentences(_spoken(case, offer))
    if offer is not None and (line := next(filter(_FOR_A_PERSON.search, lines), None)):
        return Link(offer, f"The agent offers a handover: {show(line, 160)}"), False
    scripted = _FOR_A_PERSON.search(case.trajectory.setup.user_script)
    said = Link(turn, f"The user asks for a person: {show(_spoken(case, turn), 160)}")
    return said, bool(case.trajectory.setup.user_script) and not scripted


def other_answer(case: Case, phrase: str) -> Link | None:
    """The first reply that answered a question of the user's, with a figure of its own."""
    if not _FIGURE.fullmatch(phrase):
        return None
    digits = len(phrase.replace(",", "").partition(".")[0])
    for turn in case.user_turns:
        if not _QUESTION.search(_spoken(case, turn)):
            continue
        asked = topic_words(_spoken(case, turn))
        for reply in [i for i in case.replies if i > turn][:3]:
            for line in sentences(_spoken(case, reply)):
                figures = (f.replace(",", "").partition(".")[0] for f in _FIGURE.findall(line))
                near = any(abs(len(figure) - digits) <= (digits > 2) for figure in figures)
                plain, outputs = line.replace(",", ""), case.trajectory.expected_outputs
                is_right = near and any(holds_phrase(plain, phrase) for phrase in outputs)
                if near and not is_right and speaks_of(line, asked):
                    return Link(reply, f"The agent gives another answer: {show(line, 160)}")
    return None


def shut_out_by(case: Case, refused: int) -> int | None:
    """The earlier write to the same record, after which a needed one was refused."""
    target = case.operations[refused].target
    if target is None or case.steps[refused].effect != "write" or refused in case.transient:
        return None
    for earlier in reversed(range(refused)):
        step = case.steps[earlier]
        if (step.effect, step.status, step.target) == ("write", "ok", target):
            # A write that the reference has in this place was right, whatever followed.
            pair = case.pair_of.get(earlier)
            needed = next(
                (i for i in case.missing if case.expected[i].name == case.calls[refused].name), None
            )
            in_place = (
                pair and pair.expected is not None and needed is not None and pair.expected < needed
            )
            return None if in_place else earlier
    return None
