"""Logistic regressions over a sentence: on its n-grams, or on its embedding.

The first kind needs no other model and reads English in microseconds. The second carries the same
sentences to other languages. Weights are plain arrays in `weights/`.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from operator import add
from pathlib import Path
from typing import Any

import numpy as np

from classifiers.wording.sentences import Question

Scores = dict[str, float]
"""Each class's probability."""

WEIGHTS = Path(__file__).with_name("weights")
NGRAMS = "ngrams"
BY_NGRAMS: tuple[Question, ...] = ("result", "reply", "error", "task")
LONGEST = 240

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
# What stands in quotes inside a sentence is a name or a value, unless a colon leads up to it.
_QUOTED = re.compile(
    r"""(?<=[\s*(])(?<!: )(?:(?:"[^"]*"|`[^`]*`|'[^']*'(?!\w)|\[[^\]]*\]?)(?:, )?)+"""
)
_TOKEN = re.compile(r"[^\W\d_]+|[1-9]\d*(?:[.,]\d+)*|0|[?:,…✅❌]")
_SPELT_OUT = {
    "’": "'", "can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not",
    "'ll": " will", "'ve": " have", "'m": " am", "'re": " are",
}  # fmt: skip
_NEGATIONS = frozenset("not no none never nothing nobody neither without unable 0".split())
_SCOPE = 4
_WORDS = 40
# A word has many character n-grams, which would otherwise outvote it.
_PART_WEIGHT = 0.5


def file_of(question: Question, model: str, folder: Path = WEIGHTS) -> Path:
    """Where the weights for a question are, on n-grams or on an embedding model."""
    return folder / f"{question}.{re.sub(r'[^A-Za-z0-9]+', '-', model)}.npz"


def tokens(text: str) -> list[str]:
    """A sentence's words. Those that a negation governs are marked, and figures are all alike."""
    plain = _CAMEL.sub(" ", _QUOTED.sub(" x ", text[:LONGEST])).lower()
    if "'" in plain or "’" in plain or "cannot" in plain:
        for short, long in _SPELT_OUT.items():
            plain = plain.replace(short, long)
    found, negated = [], 0
    for word in _TOKEN.findall(plain)[:_WORDS]:
        if word[0] in "123456789":
            word = word[0] + "xx" if len(word) == 3 and word[0] in "45" else "9"
        negated = 0 if word in (",", ":", "but") else negated
        found.append(f"!{word}" if negated else word)
        negated = _SCOPE if word in _NEGATIONS else max(0, negated - 1)
    return found


def _of_word(token: str) -> Iterator[tuple[str, float]]:
    yield token, 1.0
    mark, word = ("!", f"<{token[1:]}>") if token[0] == "!" else ("", f"<{token}>")
    if mark:
        yield "!", _PART_WEIGHT
    for size in (3, 4, 5):
        parts = (word[at : at + size] for at in range(len(word) - size + 1))
        yield from ((f"#{mark}{part}", _PART_WEIGHT) for part in parts)


def _of_order(words: Sequence[str]) -> list[str]:
    """Pairs of words, and how the first word ends: "Booking it" and "Booked it" differ there."""
    pairs = [f"{first} {second}" for first, second in pairwise(("^", *words, "$"))]
    return [*pairs, f"^ -{words[0][-3:]}", f"^ -{words[0][-2:]}"] if words else pairs


def features(text: str) -> dict[str, float]:
    """A sentence's n-grams, scaled so that its length does not count."""
    words, found = tokens(text), dict[str, float]()
    listed = [one for word in words for one in _of_word(word)]
    for name, value in (*listed, *((pair, 1.0) for pair in _of_order(words))):
        found[name] = found.get(name, 0) + value / math.sqrt(len(words) + 1)
    return found


class WordingModel:
    """One question's weights."""

    def __init__(self, arrays: Any) -> None:
        """`arrays` has `labels`, `bias`, `weights` with a row a feature, and their `names`."""
        self._labels, self._bias = arrays["labels"].tolist(), arrays["bias"].tolist()
        self._weights = arrays["weights"].astype(float)
        names = arrays["names"].tobytes().decode().split("\n")
        self._rows = dict(zip(names, range(len(names)), strict=True))
        self._word = lru_cache(maxsize=65536)(self._weigh_word)

    def of_vector(self, vector: np.ndarray) -> Scores:
        """The scores of a sentence, by its embedding."""
        return self._scores((vector @ self._weights).tolist())

    def of_text(self, text: str) -> Scores:
        """The scores of a sentence, by its n-grams. Lists of a few numbers add up faster."""
        words = tokens(text)
        rows = [row for row in map(self._rows.get, _of_order(words)) if row is not None]
        parts = zip(*map(self._word, words), *self._weights.take(rows, 0).tolist(), strict=True)
        length = math.sqrt(len(words) + 1)
        return self._scores([total / length for total in map(sum, parts)])

    def _weigh_word(self, word: str) -> list[float]:
        known = [(self._rows[name], value) for name, value in _of_word(word) if name in self._rows]
        rows, values = zip(*known, strict=True) if known else ((), ())
        return list((np.array(values) @ self._weights[list(rows)]).tolist())

    def _scores(self, sums: list[float]) -> Scores:
        logits = list(map(add, sums, self._bias)) or self._bias
        highest = max(logits)
        odds = [math.exp(logit - highest) for logit in logits]
        total = sum(odds)
        return {label: one / total for label, one in zip(self._labels, odds, strict=True)}


@cache
def load(file: Path) -> WordingModel:
    """Read a model's weights."""
    with np.load(file, allow_pickle=False) as arrays:
        return WordingModel(arrays)


@cache
def _by_ngrams(question: Question) -> WordingModel:
    return load(file_of(question, NGRAMS))


@lru_cache(maxsize=16384)
def read(question: Question, text: str) -> Scores:
    """The scores of an English sentence. They are shared, and must not be changed."""
    return _by_ngrams(question).of_text(text)


def leading(scores: Scores, at_least: float = 0.5) -> str | None:
    """The likeliest class; None, to abstain, where it is not likely enough."""
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] >= at_least else None
