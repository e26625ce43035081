"""Checks a judge's reply against its rubric. Nothing is clamped, defaulted or guessed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from classifiers.records import Record
from workbench.judge.rubrics import YES_NO, Rubric, RubricField

_REASON_LENGTH = 1000
_MOST_CITED = 8
_MOST_BRACES = 200
_CITATION = re.compile(r"\bmessages?\s+#?([1-9]\d{0,2})\b(?![-.:/]\d)", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,9}(\.0)?")


class UnusableReplyError(ValueError):
    """Says why a reply cannot count as a judgement."""


class Opinion(Record, frozen=True):
    """A valid reply."""

    values: dict[str, int | str]
    """A score or a choice for each of the rubric's fields."""
    reason: str = ""
    """The model's own words, which are as untrusted as the log."""
    messages: tuple[int, ...] = ()
    """Indexes of the messages that it cites."""


def reply_schema(rubric: Rubric, message_count: int) -> dict[str, Any]:
    """The JSON Schema of a valid reply. The reason comes first, to lead to the answer."""
    properties: dict[str, Any] = {"reason": {"type": "string", "maxLength": _REASON_LENGTH}}
    if "transcript" in rubric.exhibits and message_count:
        index = {"type": "integer", "minimum": 0, "maximum": message_count - 1}
        properties["messages"] = {"type": "array", "items": index, "maxItems": _MOST_CITED}
    for field in rubric.fields:
        if field.longest:
            properties[field.name] = {"type": "string", "maxLength": field.longest}
            continue
        properties[field.name] = (
            {"type": "string", "enum": list(field.choices)}
            if field.top is None
            else {"type": "integer", "enum": list(range(field.top + 1))}
        )
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def read_reply(text: str, rubric: Rubric, message_count: int) -> Opinion:
    """Find the one answer in a reply, or raise `UnusableReplyError`.

    Prose, a code fence or a reasoning block may surround it.
    """
    answer = text.rpartition("</think>")[2]
    if not answer.strip():
        raise UnusableReplyError("the reply was empty")
    if answer.lstrip().startswith("<think>"):
        raise UnusableReplyError("the reply ended while the model was still reasoning")
    names = {field.name for field in rubric.fields}
    candidates = [found for found in _objects(answer) if names & found.keys()]
    if not candidates:
        raise UnusableReplyError("the reply held no JSON object with the keys asked for")
    opinions = [_opinion(found, rubric, message_count) for found in candidates]
    # One of them may be quoted from the log, and nothing says which.
    if any(opinion.values != opinions[0].values for opinion in opinions):
        raise UnusableReplyError("the reply held several answers that differ")
    return opinions[-1]


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(strict=False)
    position = 0
    for _ in range(_MOST_BRACES):
        start = text.find("{", position)
        if start < 0:
            return
        try:
            found, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            position = start + 1
        else:
            yield found


def _opinion(found: dict[str, Any], rubric: Rubric, message_count: int) -> Opinion:
    values = {field.name: _value(field, found.get(field.name)) for field in rubric.fields}
    reason, listed = found.get("reason"), found.get("messages", found.get("message"))
    reason = reason.encode(errors="replace").decode() if isinstance(reason, str) else ""
    if not isinstance(listed, list):
        listed = [] if listed is None else [listed]
    cited = [_citation(item, message_count) for item in listed]
    # Prose may speak of any number, as in "error message 404", so it adds links and no more.
    cited += [at for at in map(int, _CITATION.findall(reason)) if at < message_count]
    return Opinion(values, reason.strip()[:_REASON_LENGTH], tuple(dict.fromkeys(cited)))


def _value(field: RubricField, given: Any) -> int | str:
    if field.longest:
        # Whether a text may be empty is for the reading's own checks to say.
        return given.encode(errors="replace").decode() if isinstance(given, str) else ""
    if given is None:
        raise UnusableReplyError(f"the reply gave no {field.name}")
    if field.top is not None:
        score = _whole(given)
        if score is None or not 0 <= score <= field.top:
            raise UnusableReplyError(f"{field.name} was not a whole number from 0 to {field.top}")
        return score
    if isinstance(given, bool) and field.choices == YES_NO:
        return "yes" if given else "no"
    word = given.strip().lower() if isinstance(given, str) else None
    if word is None or word not in field.choices:
        raise UnusableReplyError(f"{field.name} was not one of {', '.join(field.choices)}")
    return word


def _citation(given: Any, message_count: int) -> int:
    index = _whole(given)
    if index is None:
        raise UnusableReplyError("the reply cited something that is not a message's number")
    if not 0 <= index < message_count:
        raise UnusableReplyError(f"the reply cited message {index}, which does not exist")
    return index


def _whole(given: Any) -> int | None:
    """Read 7, 7.0 or "7"."""
    text = str(given).strip()
    return int(float(text)) if _WHOLE_NUMBER.fullmatch(text) else None
