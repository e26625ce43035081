"""Copies of a real record that differ in their ids and values, so that no cache can serve them."""

import json
import random
import re
from collections.abc import Callable
from copy import deepcopy
from typing import Any

_COPY = "@COPY@"
_DIGITS = "0123456789"
_YEARS = 60
_VARIED = re.compile(
    rf"""(
      {_COPY}
    | (?<=\w)@(?=[\w-]+\.\w)                            # the end of an address's local part
    | (?<![\w.])20[12]\d(?![\d.])                       # a year
    | (?<=_)20[12]\d(?=-\d\d-)                          # a year inside a file name
    | (?<![\w.])0\d{{4,}}                               # a zero-padded id
    | (?<=[a-z]_)\d{{4,}}                               # an id's numeric suffix
    | (?<![A-Z\d])(?=[A-Z]*\d)(?=\d*[A-Z])[A-Z\d]{{6}}(?![A-Z\d])  # a booking or flight code
    )""",
    re.VERBOSE,
)


class Template:
    """One record as JSON text, cut at the values that its copies change."""

    def __init__(self, record: dict[str, Any], messages: str) -> None:
        """`messages` is the record's key for its conversation."""
        marked = deepcopy(record)
        marked["task_id"] = f"{record['task_id']}-{_COPY}"
        for message in marked[messages]:
            if message["role"] in ("user", "assistant") and message.get("content"):
                message["content"] = f"[{_COPY}] {message['content']}"
        self._parts = _VARIED.split(json.dumps(marked, ensure_ascii=False))

    def fill(self, vary: Callable[[str], str]) -> str:
        """A copy as JSON text."""
        parts = self._parts.copy()
        parts[1::2] = map(vary, parts[1::2])
        return "".join(parts)


def variation(copy: int) -> Callable[[str], str]:
    """How one copy changes values. Equal values stay equal and others distinct, so faults stay."""
    digits = str.maketrans(_DIGITS, "".join(random.Random(copy).sample(_DIGITS, 10)))
    # Letters, so that the mark is never taken for a figure or an id in the conversation.
    mark = f"{copy:04d}".translate(str.maketrans(_DIGITS, "bcdfghjklm"))

    def vary(value: str) -> str:
        if value == _COPY:
            return mark
        if value == "@":
            return f"{mark}@"
        if len(value) == 4 and "2010" <= value <= "2029":
            return str(int(value) + copy % _YEARS)
        return value.translate(digits)

    return vary
