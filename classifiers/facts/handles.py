"""Long opaque values, such as tokens and cursors, which an agent can only copy."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from rapidfuzz import fuzz, process

from classifiers.records import Call

_SHORTEST, _LONGEST = 20, 20_000
_HANDLE = re.compile(rf"[\w+/=%|~.:-]{{{_SHORTEST},}}", re.ASCII)
_LETTER_THEN_DIGIT = re.compile(r"[A-Za-z]\d")
_ESCAPE = re.compile(r"\\u00([2-7][0-9a-fA-F])|\\(/)")
_PLACE = re.compile(r"^\.{0,2}/|://|\.[a-z]{1,5}$")
_NEARLY = 80
_RESULTS = 50


class Original(NamedTuple):
    """The handle that a value was copied from."""

    call: int
    handle: str


def is_handle(value: Any) -> bool:
    """Whether a value is too long and too mixed to be words, a date, a path or a counter."""
    if not isinstance(value, str) or not _SHORTEST <= len(value) <= _LONGEST or " " in value:
        return False
    mixed = len(_LETTER_THEN_DIGIT.findall(value)) >= 3
    return mixed and bool(_HANDLE.fullmatch(value)) and not _PLACE.search(value)


def miscopied_from(value: str, calls: Sequence[Call], index: int) -> Original | None:
    """The handle of an earlier result that a value nearly is; None if a result gave it exactly."""
    earlier = [(at, calls[at].result or "") for at in range(max(0, index - _RESULTS), index)]
    if any(f'"{value}"' in result for at, result in earlier if not _echoes(calls[at], value)):
        return None
    found: dict[str, int] = {}
    for at, result in reversed(earlier):
        if _echoes(calls[at], value):
            continue
        text = _ESCAPE.sub(lambda one: one[2] or chr(int(one[1], 16)), result).replace("\\n", " ")
        if _stands_whole(value, text):
            return None
        found |= dict.fromkeys((one.rstrip(".:") for one in _HANDLE.findall(text)), at)
    cut_short = next((one for one in found if one.startswith(value)), None)
    near = process.extractOne(value, list(found), scorer=fuzz.ratio, score_cutoff=_NEARLY)
    handle = near[0] if near else cut_short
    return None if handle is None else Original(found[handle], handle)


def _echoes(call: Call, value: str) -> bool:
    """An error may repeat the wrong copy that it was given."""
    return value in call.arguments.values()


def _stands_whole(value: str, text: str) -> bool:
    before, found, after = text.partition(value)
    return bool(found) and not (before[-1:].isalnum() or after[:1].isalnum() or after[:1] == "+")
