"""Reduce a finding to what went wrong, leaving out which task it happened in."""

import re
from collections.abc import Container, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from classifiers.taxonomy import STAND_IN_MODES
from classifiers.text.words import name_words
from workbench.analysis.clusters.phrases import CAUSES

GRADED = "grader/"
"""With a grader's kind after it, a cause."""
READ = "reading"
"""The cause of the failures that a reading explains. Its detail is the reader's sentence."""
BROKEN = f"{GRADED}grader_broke"
# "Therefore," and "AssertionError:" would make unlike messages look alike.
_OPENING = re.compile(r"^(?:\w+, |E +|The grader [\w ]+: |AssertionError: (?=\S))")
EVIDENCE_KEYS = (
    "used",
    "expected",
    "after",
    "shape",
    "lookup",
    "offset",
    "expected_tool",
    "error",
    "says",
    "obstacle",
)
"""The only evidence that reaches `signature_of`."""

_WRONG_WHATEVER_THE_VALUES = (
    "invalid_format",
    "incorrect_function_name",
    "incorrect_argument_name",
    "incorrect_argument_type",
    "unrequested_action",
    "intent_miss",
    *STAND_IN_MODES,
)

_LONGEST = 160
_PARTICULARS = (
    (re.compile(r"https?://\S+"), "<url>"),
    (re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]+(?:\.[\w-]+)+"), "<address>"),
    (re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?"), "<date>"),
    (re.compile(r"(?<![\w.])\d+(?:[.,]\d+)*(?!\w)"), "<n>"),
    (re.compile(r"\b(?=[\w-]{0,80}\d)[\w-]{4,}"), "<id>"),
    (re.compile(r"\b[A-Z]{6,}\b"), "<id>"),
)
_INDEX = re.compile(r"\[\d*\]")
_NOUNS = (
    (re.compile(r"^[^\s@]*@\S+"), "email address"),
    (re.compile(r"https?://\S*"), "URL"),
    (re.compile(r"\d{4}-\d\d-\d\d"), "date"),
    (re.compile(r"(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d\S*"), "time"),
)


class Signature(NamedTuple):
    """What two failures share when they are the same failure. Its text comes from logs."""

    cause: str
    """A key of `CAUSES`. One cause may show as several modes."""
    key: str = ""
    """What must be equal, and not merely alike, for two signatures to be one fault: an offset."""
    mode: str = ""
    """The finding's mode."""
    tool: str = ""
    """The tool at which the fault entered."""
    argument: str = ""
    """The argument, without list positions."""
    noun: str = ""
    """What sort of value the argument holds."""
    detail: str = ""
    """What is compared by meaning: an error's masked text, the tool that was needed."""
    note: str = ""
    """Words that sharpen a name if most members share them. They split no cluster."""
    owner: str = ""
    """Whose fault a review has said that it was, unless the agent's."""


class Symptom(NamedTuple):
    """The parts of a finding that its signature is made from."""

    mode: str
    kind: str | None
    also: Sequence[str]
    tool: str | None
    path: str | None
    evidence: dict[str, Any]


def signature_of(symptom: Symptom, caps: Container[tuple[str, int]] = ()) -> Signature:
    """A finding's signature. `caps` holds the tools that cut their lists off, with the length."""
    mode, evidence = symptom.mode, symptom.evidence
    argument = mask_path(symptom.path or "")
    shown = Signature(
        cause=next((c for c in (f"{mode}/{symptom.kind}", mode) if c in CAUSES), "other"),
        mode=mode,
        tool=symptom.tool or "",
        argument=argument,
        noun=value_noun(evidence.get("expected", evidence.get("used")), argument),
    )
    upstream = _traced(shown, _part(evidence, "after"))
    if _made_up(symptom):
        shape = _text(evidence, "shape")
        is_address = value_noun(shape or evidence.get("used"), "") == "email address"
        key = "email addresses" if is_address else "ids"
        return upstream._replace(cause="made_up", key=key, noun="", detail=shape)
    lookup = _part(evidence, "lookup")
    items = lookup.get("items")
    if isinstance(items, int) and (_text(lookup, "tool"), items) in caps:
        return Signature("capped", str(items), mode, lookup["tool"])
    return _detailed(upstream, symptom)


def graded_signature(kind: str, message: str) -> Signature:
    """The signature of a failure that only its grader explains."""
    return Signature(GRADED + kind, detail=mask_particulars(_OPENING.sub("", message)))


def _made_up(symptom: Symptom) -> bool:
    if symptom.mode in _WRONG_WHATEVER_THE_VALUES and "after" not in symptom.evidence:
        return False
    if symptom.kind in ("not_yet_returned", "source_failed"):
        return False  # These say why it was made up, and have fixes of their own.
    ungrounded = "ungrounded_argument" in (symptom.mode, *symptom.also)
    return ungrounded or symptom.kind == "invented" or "shape" in symptom.evidence


def _traced(signature: Signature, after: dict[str, Any]) -> Signature:
    """A call that is missing because an earlier one came to nothing is that one's fault."""
    if not _text(after, "tool"):
        return signature
    return signature._replace(tool=after["tool"], argument="", noun="")


def _detailed(signature: Signature, symptom: Symptom) -> Signature:
    evidence = symptom.evidence
    if signature.cause == "other":
        return signature._replace(key=symptom.mode, detail=symptom.kind or "")
    # What stopped the agent says more about the fix than what its patch came to.
    if (stopped := f"{symptom.mode}/{_text(evidence, 'obstacle')}") in CAUSES:
        return signature._replace(cause=stopped)
    if symptom.mode == "rule_violation":
        return signature._replace(key=symptom.kind or "", note=_text(evidence, "says"))
    if symptom.kind == "offset":
        offset = _text(evidence, "offset")
        compares = offset.endswith(("later", "earlier"))
        return signature._replace(key=f"{offset} than expected" if compares else offset)
    if symptom.mode == "incorrect_argument_type" and "_for_" in (symptom.kind or ""):
        used, _, expected = str(symptom.kind).partition("_for_")
        return signature._replace(key=f"{used}s", detail=expected)
    if symptom.kind == "nothing_wanted":
        return signature._replace(note="the task wanted nothing done")
    if symptom.mode in STAND_IN_MODES:
        needed = _text(evidence, "expected_tool")
        return signature._replace(tool=symptom.tool or "", detail=needed, argument="")
    if CAUSES[signature.cause].by_error:
        return signature._replace(detail=mask_particulars(_text(evidence, "error")))
    return signature


# A custom detector may put anything in its evidence.
def _text(evidence: dict[str, Any], key: str) -> str:
    value = evidence.get(key)
    return value if isinstance(value, str) else ""


def _part(evidence: dict[str, Any], key: str) -> dict[str, Any]:
    value = evidence.get(key)
    return value if isinstance(value, dict) else {}


@lru_cache(maxsize=4096)
def mask_particulars(text: str) -> str:
    """The start of an error's text, with ids, numbers, dates and addresses replaced."""
    masked = " ".join(text[: 2 * _LONGEST].split())
    for pattern, placeholder in _PARTICULARS:
        masked = pattern.sub(placeholder, masked)
    return masked[:_LONGEST]


def mask_path(path: str) -> str:
    """An argument's path without list positions: `flights[1].date` gives `flights.date`."""
    return _INDEX.sub("", path)


def value_noun(value: object, path: str) -> str:
    """What sort of thing an argument holds, in a word or two."""
    if isinstance(value, str):
        for pattern, noun in _NOUNS:
            if pattern.fullmatch(value):
                return noun
    return "id" if name_words(path)[-1:] in (("id",), ("ids",)) else "value"
