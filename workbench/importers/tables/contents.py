"""Whether a column's values are what a field would hold."""

import re
from collections.abc import Callable
from typing import Any

from workbench.importers.dialects.chat import ROLES
from workbench.importers.dialects.fields import fold, listed, word
from workbench.importers.dialects.messages import is_message
from workbench.importers.dialects.tools import is_catalogue
from workbench.importers.fields import as_id, as_number, as_outcome, is_missing
from workbench.importers.tables.columns import squash

_CALL_SYNTAX = re.compile(r"\s*\[?\s*[\w.]+\(|.*<tool_call>", re.DOTALL)


def fits(field: str, values: list[Any], column: str) -> bool:
    """A column with a field's own name is taken on trust; reading reports its bad values."""
    if field in ("success", "reward", "trial") and squash(column) == field:
        return not any(isinstance(value, dict | list) for value in values)
    if field in ("task_id", "trajectory_id") and squash(column).endswith("id"):
        return mostly(_is_plain, values)
    if field in ("call_error", "result") and squash(column) in ("status", "result"):
        return not any(word(value) in ("pass", "passed") for value in values)
    if field == "reward" and any((as_number(value) or 0) > 1 for value in values):
        return False  # On a scale of its own, where 1 may be the worst.
    return mostly(_TESTS.get(field, lambda value: True), values)


def mostly(test: Callable[[Any], bool], values: list[Any]) -> bool:
    """Whether most values pass. An empty column does, unless a conversation would rest on it."""
    present = [value for value in values if not is_missing(value) and value != []]
    return sum(map(test, present)) >= 0.6 * len(present) and (bool(present) or test not in _NEEDED)


def _is_plain(value: Any) -> bool:
    return not isinstance(value, dict | list)


def _is_name(value: Any) -> bool:
    return _is_plain(value) and len(text := as_id(value)) <= 80 and text.count(" ") < 3


def _is_tool_name(value: Any) -> bool:
    return isinstance(value, str) and len(value) <= 200 and as_number(value) is None


def _is_number(value: Any) -> bool:
    return as_number(value, whole=True) is not None


def _is_messages(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(is_message, value[:3]))


def _is_calls(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_CALL_SYNTAX.match(value))
    keys = {"name", "tool", "toolname", "function", "functionname"}
    return all(
        bool(keys & fold(call).keys()) or (isinstance(call, str) and _is_calls(f"{call}("))
        for call in listed(value)
    )


def _is_role(value: Any) -> bool:
    return word(value) in ROLES


def _is_object(value: Any) -> bool:
    return isinstance(value, dict)


SHAPES = {"messages": _is_messages, "role": _is_role, "arguments": _is_object}
_NEEDED = (*SHAPES.values(), _is_tool_name)
_TESTS: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(("task_id", "trajectory_id", "suite", "call_id"), _is_name),
    **dict.fromkeys(("model", "system", "error", "expected_answer", "expected_tool"), _is_plain),
    **dict.fromkeys(("trial", "step", "reward", "cost", "seconds"), _is_number),
    **dict.fromkeys(("input_tokens", "output_tokens"), _is_number),
    **dict.fromkeys(("calls", "expected_tool_calls"), _is_calls),
    "request": lambda value: isinstance(value, str),
    "answer": _is_plain,
    "messages": _is_messages,
    "role": _is_role,
    "tool": _is_tool_name,
    "tools": is_catalogue,
    "match": lambda value: word(value) in ("effects", "calls", "sequence"),
    "success": lambda value: as_outcome(value) is not None,
}
