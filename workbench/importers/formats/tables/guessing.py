"""Guess a mapping from the names of a table's columns and from what they hold."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from workbench.importers.base.entries import RecordError
from workbench.importers.base.shapes import Json, fold, listed, word
from workbench.importers.base.values import as_id, as_number, as_outcome, is_missing
from workbench.importers.dialects.chat import ROLES
from workbench.importers.dialects.messages import is_message, read_messages
from workbench.importers.dialects.tools import is_catalogue
from workbench.importers.files.format import SHAPE_ERRORS
from workbench.importers.formats.tables.columns import EACH, column_values, lookup, squash
from workbench.importers.formats.tables.mapping import FIELDS, Mapping
from workbench.importers.formats.tables.speakers import chat_columns

KNOWN_NAMES = frozenset(name for field in FIELDS.values() for name in field.names.split())

Columns = dict[str, list[Any]]

_STEP_FIELDS = ("arguments", "result", "call_id", "call_error", "thought", "step")
# Where two fields share a column name, the earlier one has the first claim.
_TASK_FIELDS = (
    *("expected_tool_calls", "expected_tool", "expected_arguments", "expected_outputs"),
    *(
        "expected_answer",
        "expected_patch",
        "match",
        "milestones",
        "minefields",
        "tools",
        "task_id",
        "trajectory_id",
    ),
    *("trial", "model", "suite", "success", "reward", "error", "system", "request", "answer"),
    *("input_tokens", "output_tokens", "cost", "seconds"),
)
_VAGUE_TOOL_NAMES = {"name", "method", "operation", "op", "command", "action", "call", "api"}
_EXPECTED = re.compile(r"expect|gold|reference|truth|target|label")
_PREFIXES = ("", "is", "the", "actual", "predicted", "agent", "eval", "llm")


def guess_mapping(rows: list[Json], section: str | None = None) -> Mapping:
    """The likeliest mapping for some rows. It may lack a conversation."""
    free = column_values(rows)
    chosen: dict[str, str] = {}
    _choose_conversation(free, chosen)
    if (
        len(rows) > 3
        and not chosen.keys() & {"messages", "calls", "role"}
        and (chat := chat_columns(column_values(rows), rows))
    ):
        free, chosen = column_values(rows), chat
        for name in chat.values():
            _take(name, free)
        _choose(_STEP_FIELDS[1:], free, chosen, "")
    spoken = ("system", "request", "answer") if "messages" in chosen else ()
    _choose((field for field in _TASK_FIELDS if field not in (*spoken, *chosen)), free, chosen, "")
    mapping = Mapping(chosen, section)
    if "task_id" in chosen and not _names_tasks(rows, mapping):
        del chosen["task_id"]
    if mapping.row_kind == "call" and "success" in chosen and _varies(rows, chosen):
        # It changes from call to call, so it says how each call went, and not the task.
        chosen.setdefault("call_error", chosen.pop("success"))
    return Mapping({field: chosen[field] for field in FIELDS if field in chosen}, section)


def _choose_conversation(free: Columns, chosen: dict[str, str]) -> None:
    before = dict(free)
    if _choose_by_content("messages", free, chosen):
        column, steps = chosen["messages"], dict[str, str]()
        # Speakers and text may look like a known dialect while the calls are under other keys.
        if not _has_calls(before[column]):
            _choose_steps(column + EACH, before, steps)
        if "tool" in steps and "arguments" in steps:
            chosen.clear()
            chosen.update(steps)
        return
    lists = dict.fromkeys(name.partition(EACH)[0] + EACH for name in free if EACH in name)
    scopes = [
        scope
        for scope in lists
        if not _EXPECTED.search(scope.lower()) and not _is_tools(scope, free)
    ]
    for scope in (*scopes, ""):
        if _choose_steps(scope, free, chosen):
            _take(scope.removesuffix(EACH), free)
            return
    _choose(("calls",), free, chosen, "")


def _has_calls(conversations: list[Any]) -> bool:
    for entries in conversations:
        with suppress(RecordError, *SHAPE_ERRORS):
            if read_messages(entries).calls:
                return True
    return False


def _is_tools(scope: str, free: Columns) -> bool:
    return any(map(is_catalogue, free.get(scope.removesuffix(EACH), ())))


def _choose_steps(scope: str, free: Columns, chosen: dict[str, str]) -> bool:
    """Map the rows, or the items of one list, as calls or messages if that is what they are."""
    left, found = dict(free), dict[str, str]()
    if _choose_by_content("role", left, found, scope):
        _choose(("content",), left, found, scope)
    _choose(("tool",), left, found, scope)
    speakers = {ROLES.get(word(value)) for value in free.get(found.get("role", ""), ())}
    if "role" in found and ("content" not in found or not speakers & {"user", "assistant"}):
        name = found.pop("role")
        left[name] = free[name]
    if "tool" not in found and "role" not in found:
        return False
    _choose((*_STEP_FIELDS, "calls") if "role" in found else _STEP_FIELDS, left, found, scope)
    if "tool" in found and "arguments" not in found:
        _choose_by_content("arguments", left, found, scope)
    vague = squash(re.split(r"\.", found.get("tool", ""))[-1]) in _VAGUE_TOOL_NAMES
    listed_calls = squash(scope) in FIELDS["calls"].names.split()
    if vague and not listed_calls and not found.keys() & {"arguments", "role"}:
        return False
    free.clear()
    free.update(left)
    chosen.update(found)
    return True


def _choose(fields: Iterable[str], free: Columns, chosen: dict[str, str], scope: str) -> None:
    for field in fields:
        names = FIELDS[field].names.split()
        ranked = [(rank, n) for n in _in_scope(free, scope) if (rank := _rank(n, scope, names))]
        for _, name in sorted(ranked, key=lambda pair: pair[0]):
            if name in free and fits(field, free[name], name):
                chosen[field] = name
                _take(name, free)
                break


def _choose_by_content(field: str, free: Columns, chosen: dict[str, str], scope: str = "") -> bool:
    """Choose by name where one fits, and else any column whose values are of the right shape."""
    filled = {name: values for name, values in free.items() if values}
    _choose((field,), filled, chosen, scope)
    test = SHAPES[field]
    for name in _in_scope(filled, scope):
        if field not in chosen and not _EXPECTED.search(name.lower()) and mostly(test, free[name]):
            chosen[field] = name
    if field in chosen:
        _take(chosen[field], free)
    return field in chosen


def _in_scope(free: Columns, scope: str) -> list[str]:
    return [name for name in free if name.startswith(scope) and EACH not in name[len(scope) :]]


def _rank(column: str, scope: str, names: list[str]) -> tuple[int, int] | None:
    """Lower is better: the whole name, then the last key of a nested one."""
    path = column[len(scope) :]
    whole, last = squash(path), squash(path.rpartition(".")[2])
    for prefix in _PREFIXES:
        if whole.startswith(prefix) and (name := whole[len(prefix) :]) in names:
            return bool(prefix), names.index(name)
    if last in names and last != "id" and not _EXPECTED.search(path.lower()):
        return 2, names.index(last)
    return None


def _take(name: str, free: Columns) -> None:
    """Use up a column, and the keys within it."""
    for other in [n for n in free if n == name or n.startswith((f"{name}.", name + EACH))]:
        del free[other]


def _names_tasks(rows: list[Json], mapping: Mapping) -> bool:
    """A bare `id` may number the rows of a trajectory, and `task` may name a whole data set."""
    columns = mapping.columns
    ids, requests, trajectories = (
        len({repr(lookup(row, columns[field])) for row in rows}) if field in columns else 0
        for field in ("task_id", "request", "trajectory_id")
    )
    if (name := squash(columns["task_id"])) in ("task", "case", "scenario"):
        return requests <= 2 * ids
    numbers_rows = name == "id" and mapping.row_kind != "trajectory" and ids == len(rows)
    return not (numbers_rows and 0 < max(requests, trajectories) < ids)


def _varies(rows: list[Json], chosen: dict[str, str]) -> bool:
    keys = [chosen[f] for f in ("trajectory_id", "task_id", "trial", "model") if f in chosen]
    seen: dict[str, set[bool | None]] = defaultdict(set)
    for row in rows:
        key = repr([lookup(row, column) for column in keys])
        seen[key].add(as_outcome(lookup(row, chosen["success"])))
    mixed = sum({True, False} <= outcomes for outcomes in seen.values())
    return mixed > 0.1 * len(seen) and "call_error" not in chosen and "step" in chosen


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
