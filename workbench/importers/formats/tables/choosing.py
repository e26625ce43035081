"""Choose the column for a field, by its name and by the shape of what it holds."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from workbench.importers.base.fields import NAMES, squash
from workbench.importers.base.shapes import fold, listed, word
from workbench.importers.base.values import as_id, as_number, is_missing, moment
from workbench.importers.dialects.chat import ROLES
from workbench.importers.dialects.messages import is_message
from workbench.importers.dialects.tools import is_catalogue
from workbench.importers.formats.tables.columns import EACH, Columns

EXPECTED = re.compile(r"expect|gold|reference|truth|target|label|demo|example|shot|solution")
"""In a column's name, this says that it holds something other than what the agent did."""

_PREFIXES = ("", "is", "the", "actual", "predicted", "agent", "eval", "llm")
_CONFIGURATION = re.compile(r"config|settings|args|params")


def choose(fields: Iterable[str], free: Columns, chosen: dict[str, str], scope: str) -> None:
    """Give each of some fields the free column of a scope whose name and values suit it best."""
    for field in (field for field in fields if field not in chosen):
        names = NAMES[field]
        ranked = [(rank, n) for n in in_scope(free, scope) if (rank := _rank(n, scope, names))]
        for _, name in sorted(ranked, key=lambda pair: pair[0]):
            if name in free and fits(field, free[name], name):
                chosen[field] = name
                take(name, free)
                break


def choose_by_content(field: str, free: Columns, chosen: dict[str, str], scope: str = "") -> bool:
    """Choose by name where one fits, and else any column whose values are of the right shape."""
    filled = {name: values for name, values in free.items() if values}
    choose((field,), filled, chosen, scope)
    test = SHAPES[field]
    for name in in_scope(filled, scope):
        if field not in chosen and not EXPECTED.search(name.lower()) and mostly(test, free[name]):
            chosen[field] = name
    if field in chosen:
        take(chosen[field], free)
    return field in chosen


def in_scope(free: Columns, scope: str) -> list[str]:
    """The columns of the rows themselves, or of the items of the list that `scope` names."""
    return [name for name in free if name.startswith(scope) and EACH not in name[len(scope) :]]


def _rank(column: str, scope: str, names: tuple[str, ...]) -> tuple[int, int] | None:
    """Lower is better: the whole name, then the last key of a nested one."""
    path = column[len(scope) :]
    whole, last = squash(path), squash(path.rpartition(".")[2])
    for prefix in _PREFIXES:
        if whole.startswith(prefix) and (name := whole[len(prefix) :]) in names:
            return bool(prefix), names.index(name)
    holder = path.rpartition(".")[0].lower()
    # The model in a block of settings is still the model, and a judge's or a user's is not.
    foreign = EXPECTED.search(holder) or (
        last.startswith("model") and re.search("judg|user|grad", holder)
    )
    if (
        last in names
        and last != "id"
        and not foreign
        and not (_CONFIGURATION.search(holder) and not last.startswith("model"))
    ):
        return 2, names.index(last)
    return None


def take(name: str, free: Columns) -> None:
    """Use up a column, and the keys within it."""
    for other in [n for n in free if n == name or n.startswith((f"{name}.", name + EACH))]:
        del free[other]


_CALL_SYNTAX = re.compile(r"\s*+\[?\s*[\w.]+\(|.*<tool_call>", re.DOTALL)


def fits(field: str, values: list[Any], column: str) -> bool:
    """A column with a field's own name is taken on trust; reading reports its bad values."""
    if field == "trial" and squash(column) == field:
        return all(map(is_plain, values))
    if field in ("task_id", "trajectory_id") and squash(column).endswith("id"):
        return mostly(is_plain, values)
    if field in ("call_error", "result") and squash(column) in ("status", "result"):
        return not any(word(value) in ("pass", "passed") for value in values)
    if field == "calls" and squash(column.rpartition(".")[2]) in ("actionhistory", "actions"):
        return mostly(lambda value: isinstance(value, list) or _is_calls(value), values)
    return mostly(_TESTS.get(field, lambda value: True), values)


def mostly(test: Callable[[Any], bool], values: list[Any]) -> bool:
    """Whether most values pass. An empty column does, unless a conversation would rest on it."""
    present = [value for value in values if not is_missing(value) and value != []]
    return sum(map(test, present)) >= 0.6 * len(present) and (bool(present) or test not in _NEEDED)


def is_plain(value: Any) -> bool:
    """Whether a value is neither a list nor an object."""
    return not isinstance(value, dict | list)


def _is_name(value: Any) -> bool:
    return is_plain(value) and len(text := as_id(value)) <= 80 and text.count(" ") < 3


def _is_tool_name(value: Any) -> bool:
    return isinstance(value, str) and as_number(value) is None


def _is_number(value: Any) -> bool:
    return as_number(value, whole=True) is not None


def flattened(entries: Any) -> Any:
    """A list of lists of messages as one. A list that begins as the one before did replaces it."""
    if not isinstance(entries, list) or not all(isinstance(part, list) for part in entries):
        return entries
    if not all(isinstance(entry, dict) for part in entries for entry in part[:1]):
        return entries
    whole: list[Any] = []
    for part in entries:
        whole = part if part[:1] == whole[:1] else whole + part
    return whole


def is_messages(value: Any) -> bool:
    """Whether a value is a list of messages, or a list of such lists."""
    value = flattened(value)
    return (
        isinstance(value, list)
        and bool(value)
        and 2 * sum(map(is_message, value[:4])) > len(value[:4])
    )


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


def _is_definitions(value: Any) -> bool:
    return isinstance(value, list) and is_catalogue(value)


def _is_object(value: Any) -> bool:
    return isinstance(value, dict)


SHAPES = {"role": _is_role, "arguments": _is_object, "tools": _is_definitions}
_NEEDED = (*SHAPES.values(), _is_tool_name, is_messages)
_TESTS: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(("task_id", "trajectory_id", "suite", "call_id"), _is_name),
    **dict.fromkeys(("model", "system", "expected_answer", "expected_tool"), is_plain),
    "error": lambda value: not isinstance(value, list),
    **dict.fromkeys(("trial", "step", "cost", "seconds"), _is_number),
    **dict.fromkeys(("input_tokens", "output_tokens"), _is_number),
    **dict.fromkeys(("calls", "expected_tool_calls"), _is_calls),
    "request": lambda value: isinstance(value, str),
    "answer": is_plain,
    "role": _is_role,
    "tool": _is_tool_name,
    "tools": is_catalogue,
    "match": lambda value: word(value) in ("effects", "calls", "sequence"),
    "usage": _is_object,
    "started": lambda value: moment(value) is not None,
    "ending": lambda value: isinstance(value, str) and len(value) <= 80,
}
