"""Find the real tool or argument that a wrong name was aiming at."""

import re
from functools import lru_cache

from rapidfuzz import fuzz

from classifiers.operations.effects import verb_family
from classifiers.text.words import name_words, stem

NO_SUCH_TOOL = re.compile(
    r"\b(?:unknown|unrecogni[sz]ed|no such|not an? (?:valid|known|available))"
    r" (?:tool|function|action)\b"
    r"|\b(?:tool|function) (?:named |name )?(?:'[^']+' |\"[^\"]+\" |\S+ )?"
    r"(?:was |is )?(?:not (?:found|available|defined|registered)|does not exist)",
    re.I,
)
"""How an environment says that it has no such tool."""

_SAME_MEANING = 90


def nearest(name: str, known: list[str], at_least: int = 80) -> str | None:
    """The closest known name, by spelling or by meaning; None if none scores `at_least` of 100."""
    scored = ((_likeness(name, other), other) for other in known)
    likeness, best = max(scored, default=((0.0, 0.0), None))
    return best if likeness[0] >= at_least else None


@lru_cache(maxsize=8192)
def _likeness(name: str, other: str) -> tuple[float, float]:
    # A shared namespace would make any two of its tools look alike, so it only breaks ties.
    first, second = (name_words(one.rpartition(".")[2]) for one in (name, other))
    whole = fuzz.ratio(" ".join(name_words(name)), " ".join(name_words(other)))
    spelling = 100.0 if whole == 100 else fuzz.ratio(" ".join(first), " ".join(second))
    return max(spelling, _SAME_MEANING * _mean_the_same(first, second)), whole


def _mean_the_same(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Whether two names do one kind of thing to one subject, as `get_x` and `list_xs` do."""
    (verb, subject), (other_verb, other_subject) = _parts(first), _parts(second)
    nested = subject <= other_subject or other_subject <= subject
    return bool(subject and other_subject) and nested and verb == other_verb


def _parts(words: tuple[str, ...]) -> tuple[str | None, set[str]]:
    verb = verb_family(words[0]) if words[1:] else None
    return verb, {stem(word) for word in words[bool(verb) :]}
