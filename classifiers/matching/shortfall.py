"""Why a run left needed calls unmade."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from classifiers.facts.transcript import NOWHERE
from classifiers.findings import Link
from classifiers.records import Record
from classifiers.text.identifiers import identifier_type
from classifiers.text.matchers import example
from classifiers.text.values import leaves
from classifiers.text.words import sentences, speaks_of, topic_words

if TYPE_CHECKING:
    from classifiers.matching.case import Case

_NEGATIVES = ("not", "n't", "n’t", "unable", "ineligible")
_DECLINE = re.compile(
    r"(?<!if you )(?:cannot|can['’]t|unable|not (?:able|possible|allowed|permitted|eligible)"
    r"|ineligible|(?:not|n['’]t) (?:allow|permit|qualify))\b"
)
_COURTESY = re.compile(r"feel free|anything else|further (?:assistance|questions)")


class Shortfall(Record, frozen=True):
    """Where and why the agent gave up on a needed call."""

    kind: str
    """The kind of missing call, such as `after_error` or `handover`."""
    message: int | None
    """The message in which it moved on."""
    cause: int | None = None
    """The call whose error or empty result stopped it."""
    refusal: Link | None = None
    """The sentence in which it declined, if it did."""


def explain_stop(case: Case) -> Shortfall:
    """Explain the missing calls by the last thing that went against the agent."""
    calls = case.calls
    cause = _refused_attempt(case)
    if cause is None:
        cause = _dead_end(case)
    in_dialogue = len(case.user_turns) > 1
    if cause is not None and case.steps[cause].status == "empty" and in_dialogue:
        cause = None if _had_what_it_needed(case) else cause
    if cause is not None:
        kind = "after_empty_result" if case.steps[cause].status == "empty" else "after_error"
        last = max(c.message for c in calls if c.name == calls[cause].name)
        return Shortfall(kind, next((i for i in case.replies if i > last), last), cause)
    turned, words = _turning_point(case)
    refusal = Link(turned, words) if turned is not None and words else None
    if case.ending.last_word == "handover":
        return Shortfall("handover", calls[-1].message, refusal=refusal)
    if case.ending.last_word == "user_left":
        return Shortfall("user_left", case.last_turn if turned is None else turned, refusal=refusal)
    return Shortfall("stopped_early" if calls else "no_call", case.last_turn, refusal=refusal)


def final_setback(case: Case) -> int | None:
    """The failed call with which the agent's work ended."""
    cause = _dead_end(case)
    return None if cause is None or case.steps[cause].status == "empty" else cause


def declines(sentence: str) -> bool:
    """Whether a sentence says that something cannot or may not be done."""
    return _DECLINE.search(sentence.lower()) is not None


def _refused_attempt(case: Case) -> int | None:
    """The first unanswered try at a needed call, readable or not."""
    needed = {case.expected[index].name for index in case.missing}
    for index, call in enumerate(case.calls):
        went_wrong = case.steps[index].status == "failed" or call.parse_error
        free = case.pair_of[index].expected is None and case.made_good[index] is None
        if went_wrong and free and call.name in needed:
            return index
    return None


def _dead_end(case: Case) -> int | None:
    """The first of the fruitless calls to one tool with which the agent's work ended."""
    calls, cause = case.calls, None
    for index in reversed(range(len(calls))):
        step, pair = case.steps[index], case.pair_of.get(index)
        if step.effect == "neutral" and step.status != "failed":
            continue
        fruitless = step.status in ("failed", "empty") or calls[index].parse_error
        answered_for = pair and pair.binding and pair.expected is not None
        if not fruitless or answered_for or (cause and calls[index].name != calls[cause].name):
            break
        if cause is None and sum(turn > calls[index].message for turn in case.user_turns) > 2:
            break  # The conversation had long moved on.
        cause = index
    return cause


def _turning_point(case: Case) -> tuple[int | None, str | None]:
    """The agent's first refusal to do what was needed, in its words, else its last word on it."""
    subject = topic_words(case.expected[case.missing[0]].name)
    # A refusal that a change followed was about something else, or did not stand.
    last_change, last_work = _last_call(case, ("write",)), _last_call(case, ("read", "write"))
    last_word = None
    for index in (reply for reply in case.replies if reply > last_change):
        text = case.trajectory.messages[index].content[:4000].lower()
        if any(word in text for word in _NEGATIVES) and _DECLINE.search(text):
            for sentence in sentences(case.trajectory.messages[index].content[:4000]):
                if declines(sentence) and speaks_of(sentence, subject):
                    return index, sentence
        on_subject = sum(word in text for word in subject) * 2 > len(subject)
        if on_subject and index > last_work and (len(text) > 250 or not _COURTESY.search(text)):
            last_word = index
    return last_word, None


def _last_call(case: Case, effects: tuple[str, ...]) -> int:
    """The message of the last call that worked and had one of these effects; -1 if none did."""
    pairs = zip(case.calls, case.steps, strict=True)
    return max(
        (c.message for c, s in pairs if s.effect in effects and s.status == "ok"), default=-1
    )


def _had_what_it_needed(case: Case) -> bool:
    """Whether every id of the first missing call was at hand, so that no search held it up."""
    arguments = example(case.expected[case.missing[0]].arguments)
    ids = [value for path, value in leaves(arguments) if identifier_type(path, value)]
    return bool(ids) and all(case.transcript.supplied(value) is not NOWHERE for value in ids)
