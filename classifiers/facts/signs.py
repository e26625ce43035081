"""Signs that a conversation is worth reading. They need no reference, and decide no verdict."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, combinations
from typing import TYPE_CHECKING

from rapidfuzz import fuzz

from classifiers.facts.speech import prose
from classifiers.findings import Sign, SignKind
from classifiers.text.values import show
from classifiers.text.words import name_words, stem, topic_words

if TYPE_CHECKING:
    from classifiers.matching.case import Case

_LOOK_BACK = 6
_SAME_REQUEST = 75
_MOST_FIGURES = 60
_MOST_PER_KIND = 3
_USER_SAYS: dict[SignKind, re.Pattern[str]] = {
    "corrects": re.compile(
        r"\b(?:that|this|it)(?:['’]s| is| was)(?: not|n['’]t) (?:right|correct|what)"
        r"|(?:['’]s| is| was| are) (?:wrong|incorrect)\b|\bI (?:already )?(?:said|told you|meant)\b"
        r"|\bI (?:did not|didn['’]t|never) (?:ask|say|want|request)|\bnot what I\b"
        r"|(?<!I made )\b(?:a|an|some|your) (?:mistake|misunderstanding|mix-?up|error|confusion)\b"
        r"|\byou (?:misunderstood|forgot|missed|got .{0,20} wrong)",
        re.I,
    ),
    "gives_up": re.compile(
        r"\b(?:forget (?:about )?it|never ?mind|I give up|ridiculous|useless|unacceptable|elsewhere"
        r"|(?:speak|talk) (?:to|with) (?:an? |your )?(?:real )?"
        r"(?:human|person|supervisor|manager))\b",
        re.I,
    ),
}
_BY_MEANING: dict[str | None, SignKind] = {"correction": "corrects", "giving_up": "gives_up"}
_CONSENT = re.compile(
    r"\b(?:yes|yeah|yep|sure|ok(?:ay)?|confirm\w*|proceed|go ahead|do it|correct|agree\w*|please"
    r"|sounds good|that works|let['’]s|fine)\b",
    re.I,
)
_CODE = re.compile(r"[A-Z\d](?<![\w/.-].)[A-Z\d_-]{4,19}(?![\w/-])")
_MIXED = re.compile(r"(?=[A-Z_-]*\d)[\d_-]*[A-Z]")
_MONEY = re.compile(
    r"(?:[$€£¥] ?(\d[\d,]*(?:\.\d\d)?)|(\d[\d,]{0,20}+(?:\.\d\d)?) ?(?:[€£元]|USD|EUR))"
)
_CURRENCIES = (*"$€£¥元", "USD", "EUR")
_NUMBER = re.compile(r"(?<![\w.:-])\d{1,7}(?:\.\d\d?)?(?![\w:-])")
_EXAMPLE = re.compile(r"e\.g\.|example|such as|\blike\b", re.I)


def read_signs(case: Case) -> tuple[Sign, ...]:
    """The first few signs of each kind, in the order of the conversation."""
    kept: dict[SignKind, list[Sign]] = {}
    for sign in (*_from_user(case), *_unsupported(case), *_unconsented(case)):
        kept.setdefault(sign.kind, []).append(sign)
    firsts = (sign for signs in kept.values() for sign in signs[:_MOST_PER_KIND])
    return tuple(sorted(firsts, key=lambda sign: sign.message))


def _from_user(case: Case) -> Iterator[Sign]:
    messages = case.trajectory.messages
    texts = [messages[turn].content[:1000] for turn in case.user_turns]
    for position, (turn, text) in enumerate(zip(case.user_turns, texts, strict=True)):
        # A turn that follows a tool's result is a harness's nudge, and no answer to the agent.
        if not case.replies or turn < case.replies[0] or messages[turn - 1].role == "tool":
            continue
        if found := _what_user_does(case, text):
            yield Sign(found[0], turn, f"The user says {show(found[1], 140, quote=True)}")
        for earlier in (
            range(max(0, position - _LOOK_BACK), position)
            if len(text) > 30 and not _CONSENT.match(text)
            else ()
        ):
            if fuzz.token_sort_ratio(texts[earlier].lower(), text.lower()) >= _SAME_REQUEST:
                again = f"as in message {case.user_turns[earlier]}: {show(text, 120, quote=True)}"
                yield Sign("repeats", turn, f"The user says again, {again}")
                break


def _what_user_does(case: Case, text: str) -> tuple[SignKind, str] | None:
    foreign = case.meanings.is_foreign(text)
    for line in prose(text)[: 2 if foreign else None]:
        if foreign:
            kind = _BY_MEANING.get(case.meanings.kind("request", line, 0.55))
        else:
            kind = next((kind for kind, said in _USER_SAYS.items() if said.search(line)), None)
        if kind:
            return kind, line
    return None


def _unsupported(case: Case) -> Iterator[Sign]:
    """Ids and sums of money that nothing gave, and that follow from no two figures that were."""
    if case.first_gap < len(case.trajectory.messages) or not case.trajectory.executed:
        return
    if any(operation.runs or operation.changed for operation in case.operations):
        return  # An agent that writes files has things of its own to name.
    seen: set[str] = set()
    for index in case.replies:
        text = case.trajectory.messages[index].content[:4000]
        stated = list(filter(_MIXED.match, _CODE.findall(text)))
        stated = [] if stated and _EXAMPLE.search(text) else stated
        priced = _MONEY.finditer(text) if any(mark in text for mark in _CURRENCIES) else ()
        sums = [(m[1] or m[2]).replace(",", "").removesuffix(".00") for m in priced]
        for value in dict.fromkeys((*stated, *sums)):
            if value in seen or _is_given(case, value, index):
                continue
            seen.add(value)
            if value in stated or not _follows(float(value), case, index):
                yield Sign(
                    "unsupported", index, f"The reply states {value}, which nothing had given."
                )
                break


def _is_given(case: Case, value: str, reply: int) -> bool:
    spellings = {value, value.rstrip("0")} if "." in value else {value}
    if value.isdigit():
        spellings.add(f"{int(value):,}")
    places = (case.transcript.supplied(spelling) for spelling in spellings)
    return any(p.source != "nowhere" and (p.message or 0) <= reply for p in places)


def _follows(amount: float, case: Case, reply: int) -> bool:
    """Whether a figure is a multiple, a sum or a difference of others in or just before a reply."""
    recent = [call.result or "" for call in case.calls if reply - 8 <= call.message < reply]
    text = " ".join([case.trajectory.messages[reply].content.replace(",", ""), *reversed(recent)])
    sums = ((m[1] or m[2]).replace(",", "") for m in _MONEY.finditer(text[:6000]))
    listed = [figure for figure in map(float, sums) if figure != amount]
    figures = list(dict.fromkeys(map(float, _NUMBER.findall(text[:6000]))))
    figures = [figure for figure in figures if figure != amount][:_MOST_FIGURES]
    totals = {0.0, *(round(total, 2) for total in accumulate(listed))}
    if any(round(total + amount, 2) in totals for total in totals):
        return True  # The total of a list.
    pairs = combinations(figures, 2)
    return any(abs(made - amount) < 0.01 for a, b in pairs for made in (a + b, abs(a - b), a * b))


def _unconsented(case: Case) -> Iterator[Sign]:
    """In a dialogue, a write after a turn that neither agrees to anything nor asks for it."""
    turns = case.user_turns
    for index, operation in enumerate(case.operations):
        position = bisect_left(turns, case.calls[index].message) - 1
        on_a_record = operation.via in ("tool", "http", "sql") and not operation.changed
        if (
            position < 1
            or not on_a_record
            or operation.effect != "write"
            or case.steps[index].status != "ok"
        ):
            continue
        said = case.trajectory.messages[turns[position]].content[:1000]
        if case.meanings.is_foreign(said):
            agreed = case.meanings.kind("request", said) in ("consent", "change", None)
        else:
            verb = stem(name_words(operation.name.rpartition(".")[2])[0])
            agreed = bool(_CONSENT.search(said)) or verb in topic_words(said)
        if not agreed:
            yield Sign(
                "no_consent",
                case.calls[index].message,
                f"{operation.name} was called with no consent; the user had said "
                f"{show(said, 100, quote=True)}",
            )
