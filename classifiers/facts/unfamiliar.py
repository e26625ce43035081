"""Judge what no pattern reads: a tool with an unknown verb, and a result in another language."""

import re
from collections.abc import Sequence

from classifiers.facts.meanings import Meanings
from classifiers.facts.results import reports_success
from classifiers.findings import Effect, Status
from classifiers.records import Call, Tool
from classifiers.text.words import name_words, pieces, sentences

_SHORT = 200
_SAMPLED = 4
# How far the signs must lean, together, to either side. In between the effect stays unknown.
_WRITES, _READS = 0.12, -0.08
_CONFIRMATION = re.compile(r"\W*(?:ok|done|success\w*|(?:\w+ ){0,3}\w{3,}ed)\W*$", re.I)


def effect_by_meaning(
    tool: Tool, results: Sequence[str], requests: Sequence[str], meanings: Meanings
) -> Effect:
    """Weigh what a tool's words mean, what it returned, and whether a change was asked by name."""
    texts = [" ".join(name_words(tool.name)), *sentences(tool.description[:200])[:1]]
    meant = [scores["write"] - 0.5 for text in texts if (scores := meanings.scores("tools", text))]
    shown = [
        lean
        for result in results[:_SAMPLED]
        if (lean := _lean(tool.name, result.strip(), meanings))
    ]
    lean = sum(meant) / max(1, len(meant)) + sum(shown) / max(1, len(shown))
    if meanings.language != "en":
        asking = (text for text in requests[:_SAMPLED] if _is_named_in(tool.name, text))
        lean += 0.3 * any(meanings.kind("requests", text) == "change" for text in asking)
    return "write" if lean >= _WRITES else "read" if lean <= _READS else "unknown"


def _lean(tool: str, result: str, meanings: Meanings) -> float:
    """Above 0 for a confirmation, below for data."""
    if result.startswith("[") or len(result) > 2 * _SHORT:
        return -0.3
    if is_short_prose(result) and meanings.is_foreign(result):
        scores = meanings.scores("results", result)
        if scores and max(scores, key=scores.__getitem__) not in ("failed", "transient"):
            lean = 0.6 * (scores["changed"] - max(scores["data"], scores["empty"]))
            # A confirmation repeats the tool's verb: "order cancelled", from `cancel_order`.
            return lean + 0.2 * (lean > 0 and _is_named_in(tool, result))
        return 0.0
    return 0.5 if reports_success(result) else 0.2 if _CONFIRMATION.match(result) else 0.0


def _is_named_in(tool: str, text: str) -> bool:
    """Whether each word of a tool's name is there, in any inflection and order."""
    # Pairs of characters overlap, so every other one spans two words of the name.
    wanted = pieces(" ".join(name_words(tool)))
    wanted = wanted if tool.isascii() or " " in text else wanted[::2]
    return len(wanted) > 1 and all(piece in text.lower() for piece in wanted)


def is_short_prose(text: str) -> bool:
    """Whether a result is a line in words, as refusals and confirmations are."""
    return (
        1 < len(text) < _SHORT and text[0] not in "[{<" and "\n" not in text and not text.isdigit()
    )


def status_by_meaning(call: Call, effect: Effect, meanings: Meanings) -> tuple[Status, bool] | None:
    """A short foreign result's status, and whether its failure is a passing one."""
    text = (call.result or "").strip()
    if not is_short_prose(text) or not meanings.is_foreign(text):
        return None
    own = text
    for value in call.arguments.values():
        if isinstance(value, str) and (" " in value or (len(value) > 3 and not value.isascii())):
            own = own.replace(value, "X")
    judged = _status(own, effect, call.error is False, meanings)
    if judged and judged[0] == "failed" and _is_named_in(call.name, own):
        # "Card blocked" sounds bad only for the words that it has from `block_card`.
        echoes = set(pieces(" ".join(name_words(call.name))))
        rest = [word for word in own.split() if echoes.isdisjoint(pieces(word))]
        if " " in own and len(rest) < 3:
            return _status(" ".join(rest), effect, False, meanings) if rest else ("ok", False)
    return judged


def _status(
    text: str, effect: Effect, trusted: bool, meanings: Meanings
) -> tuple[Status, bool] | None:
    scores = meanings.scores("results", text)
    if not scores:
        return ("unknown", False) if meanings.unread else None
    bad = max(scores["failed"], 0) + max(scores["transient"], 0)
    if effect == "write":
        bad += max(scores["empty"], 0)
    # A write that worked confirms it, and seldom answers with mere data.
    good = max(scores["changed"], 0) + max(scores["data"], 0) * (0.5 if effect == "write" else 1)
    if effect != "write" and scores["empty"] > max(bad, good):
        return "empty", False
    # The log's own flag of success is overruled only by plain words.
    if bad > good + (0.4 if trusted else 0.15):
        return "failed", scores["transient"] > scores["failed"]
    return "ok", False
