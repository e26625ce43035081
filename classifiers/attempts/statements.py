"""The facts that an agent's replies state: figures, ids and names."""

import re
from bisect import bisect_left
from itertools import filterfalse

from classifiers.matching.case import Case

_PARTICULAR = re.compile(r"[A-Za-z0-9]+(?:[-_./:@][A-Za-z0-9]+)*")
_GROUPED = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_ROUND = re.compile(r"(?<=\.\d)0+$|\.0+$")
_NAME = re.compile(r"\b[^\W\d_]{3,}")
_INNER = re.compile(r"(?<=[^.!?\s])\s\W{0,20}+(?=(\w+))")
_NUMBERING = re.compile(r"^[ \t#*]*\d{1,2}[.)]\s", re.M)
_DIGIT = re.compile(r"\d")
_FOR_A_FIGURE = re.compile(
    r"\bhow (?:much|many)\b|\b(?:what|tell me|give me|know)\b[^.?!]{0,60}"
    r"\b(?:total|sum|amount|balance|price|cost|difference|number)s?\b",
    re.I,
)
_MOST = 200
_SHORT_ANSWER = 300
_READ = 20_000


def particulars(text: str) -> list[str]:
    """The tokens that hold a digit, in one spelling: `$1,250.00` gives `1250`."""
    if not _DIGIT.search(text):
        return []
    # Most words have only letters, and hold no token.
    words = " ".join(filterfalse(str.isalpha, _GROUPED.sub("", text).split()))
    tokens = filter(_DIGIT.search, _PARTICULAR.findall(words))
    return [_ROUND.sub("", one) for one in tokens if len(one) < 60]


def stated(case: Case) -> tuple[str, ...]:
    """What the replies tell the user that the user had not said, latest first."""
    messages = case.trajectory.messages
    calling = {call.message for call in case.calls} if len(case.user_turns) < 2 else set()
    replies = [messages[i].content[:_READ] for i in reversed(case.replies) if i not in calling]
    found = [token for text in replies for token in particulars(_NUMBERING.sub("", text))]
    # A long reply has some lone digit in it by chance.
    found = [one for one in found if len(one) > 1 or len(replies[0]) <= _SHORT_ANSWER]
    found += _names(case, replies[0]) if replies and len(case.user_turns) < 2 else ()
    if not found:
        return ()
    told = " ".join(messages[index].content[:_READ] for index in case.user_turns)
    known = {token.casefold() for token in (*particulars(told), *_NAME.findall(told))}
    return tuple(token for token in dict.fromkeys(found) if token.casefold() not in known)[:_MOST]


def answered(case: Case) -> tuple[str, ...]:
    """The figures in each reply that follows the user's asking for one."""
    messages, turns = case.trajectory.messages, case.user_turns
    if len(turns) < 2:
        return ()
    asking = {turn for turn in turns if _FOR_A_FIGURE.search(messages[turn].content[:_READ])}
    replies = (i for i in case.replies if turns[max(bisect_left(turns, i) - 1, 0)] in asking)
    texts = (_NUMBERING.sub("", messages[index].content[:_READ]) for index in replies)
    figures = (token for text in texts for token in particulars(text) if is_figure(token))
    return tuple(dict.fromkeys(figures))[:_MOST]


def is_figure(token: str) -> bool:
    """Whether one of `particulars` is a number, and not an id or a date."""
    return token.replace(".", "", 1).isdigit()


def is_stated(case: Case, fact: str) -> bool:
    """Whether any reply holds a fact, even as part of a longer token or rounded otherwise."""
    texts = (case.trajectory.messages[index].content for index in case.replies)
    plain = (_GROUPED.sub("", text) for text in texts)
    pattern = rf"(?<![0-9a-z]){re.escape(fact)}(?![1-9]|0+[1-9]|(?<!\.\d)0)"
    return any(fact.lower() in text.lower() and re.search(pattern, text, re.I) for text in plain)


def _names(case: Case, answer: str) -> list[str]:
    """In a short answer, the capitalised words that come from a result."""
    if len(answer) > _SHORT_ANSWER:
        return []
    pairs = zip(case.calls, case.steps, strict=True)
    results = "\n".join(call.result or "" for call, step in pairs if step.effect == "read")
    words = [word for word in _NAME.findall(answer) if word[0].isupper() and word in results]
    # At the start of a sentence a capital says nothing, unless that is all the answer is.
    if len(answer.split()) <= 3:
        return words
    inner = _INNER.findall(answer) if words else ()
    return [word for word in words if any(one.startswith(word) for one in inner)]
