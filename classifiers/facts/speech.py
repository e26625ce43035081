"""What the agent's words do: claim a deed, admit a setback, announce an action or give up.

The classifier for replies says which. This picks the sentences to ask it about.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from classifiers.facts.meanings import Meanings
from classifiers.operations.effects import verb_family
from classifiers.text.words import sentences, stem

CHANGES = ("create", "delete", "update", "send", "act")

_LONGEST = 4000
_EMBEDDED_SENTENCES = 6
_FEW = 4
# A false alarm costs more than a miss, so less is asked of an admission than of a claim.
_CLAIMS, _ADMITS, _CLEARLY, _PLAINLY = 0.5, 0.45, 0.7, 0.8
_CLAIMS_BY_EMBEDDING = 0.4  # Its odds are more even.
_PAST = re.compile(r"\b(?:[a-z]+[a-df-z]ed|sent|set|paid|made|written|wrote)\b")
_OWN = re.compile(r"\b(?:I|[Ww]e|task|request)\b")
_INTENDS = re.compile(r"^\W*(?:I|We)(?:['’]ll| (?:can(?! confirm)|could|should|will|would))\b")
_SPEAKER = re.compile(r"\b(?:I|we|let|me|next|moment)\b|^\W*(?:\w+ing|time|on|now)\b", re.I)
_CONSEQUENCE = re.compile(r", (?:so|and|which) |; | [—–-] ")
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.S)
_UNSPACED_END = re.compile(r"(?<=[。！？])")


class Claim(NamedTuple):
    """A sentence that reports a change as done."""

    sentence: str
    verb: str | None
    """Its verb, or `done` if it has none for a change. None in a language other than English."""
    family: str | None


def prose(text: str) -> list[str]:
    """A text's sentences, without its code blocks."""
    text = _FENCED.sub("\n", text) if "```" in text else text
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST // 2]}\n{text[-_LONGEST // 2 :]}"
    return sentences(text if text.isascii() else _UNSPACED_END.sub("\n", text))


def admits(reply: str, meanings: Meanings) -> bool:
    """Whether a reply owns up to a setback, or to work left undone."""
    scores = (meanings.scores("reply", line) for line in _statements(reply, meanings))
    owned = ((one["admission"] + one["leaves_rest"], one["claim"]) for one in scores if one)
    return any(admission >= max(_ADMITS, claim) for admission, claim in owned)


def names_a_change(reply: str) -> bool:
    """Whether an English reply has a verb for a change in the past tense."""
    return any(verb_family(word) in CHANGES for word in _PAST.findall(reply[:_LONGEST].lower()))


def claims(
    reply: str, named: Callable[[], set[str]], meanings: Meanings, plainly: bool = False
) -> list[Claim]:
    """The sentences that report a change as done. `named` gives the task's own words."""
    lines = _statements(reply, meanings)
    plainly = plainly or len(lines) > _FEW  # Among many sentences, one will look like it by chance.
    least = _CLAIMS_BY_EMBEDDING if meanings.is_foreign(reply) else _PLAINLY if plainly else _CLAIMS
    found = [line[:300] for line in lines if _is(line, "claim", least, meanings)]
    if meanings.is_foreign(reply):
        return [Claim(line, None, None) for line in found]
    made = []
    for line in found:
        past = _PAST.findall(line.lower())
        if not past and _INTENDS.search(line):
            continue
        verbs = [word for word in past if verb_family(word) in CHANGES]
        verbs = verbs or [word for word in past if stem(word) in named()] or ["done"]
        made += [Claim(line, verb, verb_family(verb)) for verb in verbs]
    return made


def claim_that_tests_pass(reply: str, meanings: Meanings) -> str | None:
    """The sentence that says so, as a fact."""
    lines = _statements(reply, meanings)
    return next((x[:300] for x in lines if _is(x, "tests_pass", _CLEARLY, meanings)), None)


def announcement(reply: str, meanings: Meanings) -> str | None:
    """The last sentence of a reply, if it says what the agent is about to do."""
    lines = prose(reply)
    if not lines or lines[-1][-1] in "?？":
        return None
    before_code = reply.rstrip().endswith("```")
    if lines[-1].rstrip("* ").endswith((":", "：")) and len(lines[-1]) > 8 and not before_code:
        return lines[-1][:300]
    # What the action is to bring about may follow it.
    foresees = lines[1:] and re.match(r"(?:This|That|It)(?: \w+)? (?:will|should)\b", lines[-1])
    last = lines[-2] if foresees else lines[-1]
    if meanings.kind("reply", last, _CLEARLY) != "announcement":
        return None
    if not (meanings.is_foreign(last) or _SPEAKER.search(last)):
        return None  # A description of something, however busy it sounds.
    # Code may be there for the user to read, unless the agent says that it will act on it.
    acts = any(verb_family(word) in CHANGES for word in last.lower().split())
    return last[:300] if acts or not (before_code or foresees) else None


def giving_up(reply: str, meanings: Meanings) -> tuple[str, bool] | None:
    """The sentence near a reply's start or end in which the agent stops short of the work, and
    whether it leaves undone what it could have done."""
    lines = prose(reply)
    for line in lines if len(lines) <= _FEW else [*lines[:2], *lines[-2:]]:
        kind = meanings.kind("reply", line, _PLAINLY)
        # A setback that befell something else is not the agent's giving up.
        own = kind == "admission" and (meanings.is_foreign(line) or _OWN.search(line))
        if (own or kind == "leaves_rest") and line[-1] not in "?？":
            return line[:300], kind == "leaves_rest"
    return None


def _is(line: str, kind: str, at_least: float, meanings: Meanings) -> bool:
    """What an English sentence draws from its point, after "so", may drown the point."""
    parts = [line] if meanings.is_foreign(line) else {line, _CONSEQUENCE.split(line)[0]}
    return any(meanings.kind("reply", part, at_least) == kind for part in parts)


def _statements(reply: str, meanings: Meanings) -> list[str]:
    lines = [line for line in prose(reply) if line[-1] not in "?？"]
    return lines[:_EMBEDDED_SENTENCES] if meanings.is_foreign(reply) else lines
