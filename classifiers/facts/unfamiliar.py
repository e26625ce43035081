"""Judge a tool with an unknown verb by what its words mean and what it returned."""

from collections.abc import Sequence
from functools import lru_cache

from classifiers.facts.meanings import Meanings
from classifiers.findings import Effect
from classifiers.records import Tool
from classifiers.text.words import name_words, pieces, sentences
from classifiers.wording.models import leading

_SHORT = 200
_SAMPLED = 4
# How far the signs must lean, together, to either side. In between the effect stays unknown.
_WRITES, _READS = 0.12, -0.08


def effect_by_meaning(
    tool: Tool, results: Sequence[str], requests: Sequence[str], meanings: Meanings
) -> Effect:
    """Weigh what a tool's words mean, what it returned, and whether a change was asked by name."""
    texts = [" ".join(name_words(tool.name)), *sentences(tool.description[:200])[:1]]
    meant = [scores["write"] - 0.5 for text in texts if (scores := meanings.scores("tool", text))]
    shown = [
        lean
        for result in results[:_SAMPLED]
        if (lean := _lean(tool.name, result.strip(), meanings))
    ]
    lean = sum(meant) / max(1, len(meant)) + sum(shown) / max(1, len(shown))
    if meanings.language != "en":
        asking = (text for text in requests[:_SAMPLED] if is_named_in(tool.name, text))
        lean += 0.3 * any(meanings.kind("request", text) == "change" for text in asking)
    return "write" if lean >= _WRITES else "read" if lean <= _READS else "unknown"


def _lean(tool: str, result: str, meanings: Meanings) -> float:
    """Above 0 for a confirmation, below for data."""
    if result.startswith("[") or len(result) > 2 * _SHORT:
        return -0.3
    scores = meanings.scores("result", sentences(result)[0]) if _is_short_prose(result) else {}
    if not scores or leading(scores, 0) in ("failed", "transient"):
        return 0.0
    lean = 0.6 * (scores["changed"] - max(scores["data"], scores["empty"]))
    # A confirmation repeats the tool's verb: "order cancelled", from `cancel_order`.
    return lean + 0.2 * (lean > 0 and is_named_in(tool, result))


def is_named_in(tool: str, text: str) -> bool:
    """Whether each word of a tool's name is there, in any inflection and order."""
    wanted = _pieces_of(tool)
    # Pairs of characters overlap, so every other one spans two words of the name.
    wanted = wanted if tool.isascii() or " " in text else wanted[::2]
    return len(wanted) > 1 and all(map(text.lower().__contains__, wanted))


@lru_cache(maxsize=8192)
def _pieces_of(tool: str) -> list[str]:
    return pieces(" ".join(name_words(tool)))


def _is_short_prose(text: str) -> bool:
    """Whether a result is a line in words, as refusals and confirmations are."""
    return (
        1 < len(text) < _SHORT and text[0] not in "[{<" and "\n" not in text and not text.isdigit()
    )
