"""Split names and sentences into words that can be compared."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\dA-Za-z_]+")
# Opening with a set of characters lets the search skip from one of them to the next.
_SENTENCE = re.compile(r"[\s\\](?:(?<=[.!?]\s)\s*|(?<=\n)\n*|(?<=\\)n)")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_WORD_IN_ANY_SCRIPT = re.compile(rf"{_UNSPACED.pattern}|[^\W\d_\u3040-\ud7af]+")
_ENDING = re.compile(r"(?:ation|ies|ied|ing|ed|es|(?<!s)s|e|(?<![aeou])y)$")
_FILLER = frozenset(
    "the and for with from that this these those you your are was were has have had can could "
    "will would please not but all any its our their there here what which who how about into "
    "get given specific specified return returns using use based".split()
)


@lru_cache(maxsize=8192)
def name_words(name: str) -> tuple[str, ...]:
    """The lower-case words of an identifier, whatever its convention."""
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """A crude root, so that `deletes`, `deleted` and `delete` meet."""
    root = _ENDING.sub("", word) if len(word) > 3 else word
    if len(root) < 3:
        return word
    return root[:-1] if len(root) > 3 and root[-1] == root[-2] else root


def sentences(text: str) -> list[str]:
    """A text's sentences and lines."""
    return list(filter(None, map(str.strip, _SENTENCE.split(text))))


def pieces(text: str) -> list[str]:
    """What inflection leaves alone in any language: each word's start, or pairs of characters."""
    found = []
    for word in _WORD_IN_ANY_SCRIPT.findall(text.lower()):
        if _UNSPACED.match(word):
            found += [word[start : start + 2] for start in range(len(word) - 1)]
        elif len(word) > 2:
            found.append(word[:4])
    return found


def holds_phrase(text: str, phrase: str, whole: bool = True) -> bool:
    """Whether a text holds a phrase; if `whole`, not as part of a longer word or number."""
    if not whole or not phrase or phrase not in text:
        return phrase in text
    # Scripts without spaces have no word edges. A figure may have a unit, or zeros, after it.
    start = r"(?<![A-Za-z\d])(?<!\d\.)" if phrase[0].isdigit() else r"(?<![A-Za-z\d])"
    end = r"(?:\.0+)?(?!\.?\d)" if phrase[-1].isdigit() else r"(?![A-Za-z\d])"
    if "." in phrase and phrase[-1].isdigit():
        end = r"0*(?!\.?\d)"
    edges = [
        edge if sign.isascii() and sign.isalnum() else ""
        for edge, sign in ((start, phrase[0]), (end, phrase[-1]))
    ]
    return re.search(edges[0] + re.escape(phrase) + edges[1], text) is not None


def topic_words(text: str) -> set[str]:
    """The roots of the words that carry a text's subject."""
    words = set(map(str.lower, _WORD.findall(text)))
    return {stem(word) for word in words - _FILLER if len(word) > 2 and not word.isdigit()}


def speaks_of(text: str, roots: set[str]) -> bool:
    """Whether any of a text's `topic_words` is among some roots. Most texts need no splitting."""
    lower = text.lower()
    return any(map(lower.__contains__, roots)) and not roots.isdisjoint(topic_words(text))
