"""What the agent got the user to do, where the user has tools of their own.

Such calls stay in the user's messages as lines of text, `name({...})`.
"""

import re

import msgspec

from classifiers.matching.case import Case
from classifiers.text.values import leaves

_CALL = re.compile(r"^([A-Za-z_][\w.-]{0,80})\((\{.{0,500}\})?\)$", re.M)
_MOST = 100


def guided_steps(case: Case) -> tuple[str, ...]:
    """The user's own calls that change something, each in one spelling."""
    texts = (case.trajectory.messages[index].content for index in case.user_turns[1:])
    steps = (
        _spelt(*call.groups())
        for text in texts
        if text.endswith(")")
        for call in _CALL.finditer(text)
        if case.context.effect(call[1])[0] == "write"
    )
    return tuple(dict.fromkeys(filter(None, steps)))[:_MOST]


def _spelt(name: str, arguments: str | None) -> str | None:
    try:
        values = sorted(leaves(msgspec.json.decode(arguments or "{}")), key=lambda leaf: leaf[0])
    except (msgspec.DecodeError, RecursionError):
        return None
    return f"{name}({', '.join(f'{path}={value}'.casefold() for path, value in values)})"
