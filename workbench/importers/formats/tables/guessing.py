"""Guess a mapping from the names of a table's columns and from what they hold."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec.structs import replace

from classifiers.text.literals import as_text
from workbench.importers.base.entries import RecordError
from workbench.importers.base.fields import FIELDS, NAMES, VAGUE_TASK_NAMES, squash
from workbench.importers.base.shapes import Json, decoded, listed, word
from workbench.importers.base.values import as_number, as_outcome
from workbench.importers.dialects.chat import ROLES
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.messages import read_messages
from workbench.importers.dialects.tools import is_catalogue
from workbench.importers.files.format import SHAPE_ERRORS
from workbench.importers.formats.tables.choosing import (
    EXPECTED,
    choose,
    choose_by_content,
    flattened,
    in_scope,
    is_messages,
    is_plain,
    mostly,
    take,
)
from workbench.importers.formats.tables.columns import EACH, Columns, column_values, lookup
from workbench.importers.formats.tables.mapping import CONVERSATION, JOINED, NONE, Mapping, flag
from workbench.importers.formats.tables.outcomes import weigh
from workbench.importers.formats.tables.speakers import chat_columns

_STEP_FIELDS = ("arguments", "result", "call_id", "call_error", "thought", "step")
# Where two fields share a column name, the earlier one has the first claim.
_TASK_FIELDS = (
    *("expected_tool_calls", "expected_tool", "expected_arguments", "expected_outputs"),
    *("expected_answer", "expected_patch", "match", "milestones", "minefields", "tools"),
    *("task_id", "trajectory_id", "trial", "model", "suite", "error"),
)
_SPOKEN_FIELDS = ("system", "request", "answer")
_COST_FIELDS = ("input_tokens", "output_tokens", "usage", "cost", "seconds", "started")
_VAGUE_TOOL_NAMES = {"name", "method", "operation", "op", "command", "action", "call", "api"}
_REASON = re.compile(r"(?:reason|explanation|feedback|rationale|justification|critique)s?$")
_WORDS = re.compile(r"(?:reasoning|message|detail|output|text|note|comment|response|said|say)s?$")
_GRADERS = re.compile(r"judg|grad|eval|verif|check")
_CONVERSATIONS_TRIED = 30


class Guess(NamedTuple):
    """A mapping, and what stands against taking its outcome."""

    mapping: Mapping
    doubt: str = ""


def guess_mapping(rows: list[Json], section: str | None = None) -> Mapping:
    """The likeliest mapping for some rows. It may lack a conversation."""
    return infer(rows, Mapping({}, section)).mapping


def infer(rows: list[Json], given: Mapping, *, labels_only: bool = False) -> Guess:
    """Complete a mapping. With `labels_only`, something else reads the conversation."""
    every = column_values(rows)
    for name in given.ignored:
        take(name, every)
    free, chosen = dict(every), {}
    for field, column in given.columns.items():
        if column == NONE or all(name in every for name in column.split(JOINED)):
            chosen[field] = column
    if not labels_only:
        _choose_conversation(free, chosen, rows)
    for column in chosen.values():
        for name in column.split(JOINED):
            take(name, free)
    choose(_TASK_FIELDS, free, chosen, "")
    choose_by_content("tools", free, chosen)
    if (
        "task_id" in chosen
        and "task_id" not in given.columns
        and not _names_tasks(rows, chosen, every)
    ):
        free[name] = every[name := chosen.pop("task_id")]
    doubt = ""
    # An outcome that the user named may be in another of the job's files.
    if not given.columns.keys() & {"success", "reward"}:
        steps = {n: v for n, v in every.items() if n.endswith(f"{EACH}reward")}
        found, doubt = weigh(free | steps, rows, native=labels_only)
        chosen |= found
        for name in found.values():
            take(name, free)
    _choose_reasons(free, chosen)
    if labels_only or "messages" in chosen:
        _choose_gold_answer(free, chosen, rows)
    else:
        choose(_SPOKEN_FIELDS, free, chosen, "")
    choose(("ending", *_COST_FIELDS), free, chosen, "")
    if Mapping(chosen).row_kind == "call" and "success" in chosen and _varies(rows, chosen):
        # It changes from call to call, so it says how each call went, and not the task.
        chosen.setdefault("call_error", chosen.pop("success"))
    if chosen.keys() & {"success", "reward"} == {"reward"} and "reward" not in given.columns:
        doubt = doubt or _stepwise(rows, chosen)
    columns = {field: chosen[field] for field in FIELDS if chosen.get(field, NONE) != NONE}
    return Guess(replace(given, columns=columns), doubt)


def conversations(values: Iterable[Any]) -> list[Conversation]:
    """What the first of some lists of messages hold, as far as they can be read."""
    found = []
    for entries in list(values)[:_CONVERSATIONS_TRIED]:
        with suppress(RecordError, *SHAPE_ERRORS):
            found.append(read_messages(flattened(entries)))
    return found


def _choose_conversation(free: Columns, chosen: dict[str, str], rows: list[Json]) -> None:
    before, told = dict(free), [chosen[f] for f in CONVERSATION if f in chosen]
    if "messages" in chosen:
        return
    lists = [] if chosen.keys() & {"tool", "role"} else conversation_lists(free)
    if "calls" in chosen and not lists:
        return
    if lists:
        steps = dict[str, str]()
        # Speakers and text may look like a known dialect while the calls are under other keys.
        if len(lists) == 1 and not any(c.calls for c in conversations(free[lists[0]])):
            _choose_steps(lists[0] + EACH, before, steps)
        chosen |= (
            steps if {"tool", "arguments"} <= steps.keys() else {"messages": JOINED.join(lists)}
        )
        take(lists[0], free)
        if not any(
            m.role == "user" for c in conversations(before[lists[0]]) for m in c.messages[:3]
        ):
            choose(("request",), free, chosen, "")
        return
    scopes = [
        scope
        for scope in dict.fromkeys(_scope(name) for name in told or free if EACH in name)
        if told or not (EXPECTED.search(scope.lower()) or _is_tools(scope, free))
    ]
    for scope in (*scopes, ""):
        if _choose_steps(scope, free, chosen):
            take(scope.removesuffix(EACH), free)
            break
    else:
        choose(("calls",), free, chosen, "")
        if "calls" in chosen:  # Lists that run beside the calls, an item for each.
            beside = {n: v for n, v in free.items() if v and all(isinstance(i, list) for i in v)}
            choose(("result", "thought"), beside, chosen, "")
    unnamed = len(rows) > 3 and not told and not chosen.keys() & {"calls", "role"}
    if unnamed and (chat := chat_columns(before, rows)):
        for field in (*CONVERSATION, *_STEP_FIELDS):
            chosen.pop(field, None)
        free |= before
        chosen |= chat | chosen
        for name in chat.values():
            take(name, free)
        choose(_STEP_FIELDS[1:], free, chosen, "")


def _scope(column: str) -> str:
    return column.partition(EACH)[0] + EACH


def conversation_lists(free: Columns) -> list[str]:
    """The column with the fullest conversation, after any that holds only its prompt."""
    names = [
        name
        for name in in_scope(free, "")
        if mostly(is_messages, free[name]) and not EXPECTED.search(name.lower())
    ]
    if len(names) < 2:
        return names
    read = {name: conversations(free[name]) for name in names}
    best = max(
        names,
        key=lambda n: sum(
            len(c.messages) + 2 * len(c.calls) + 2 * sum(m.role == "assistant" for m in c.messages)
            for c in read[n]
        ),
    )
    if all(c.messages[0].role == "assistant" for c in read[best] if c.messages):
        prompts = (
            n
            for n in names
            if all(c.messages[-1].role != "assistant" for c in read[n] if c.messages)
        )
        return [*[name for name in prompts if name != best][:1], best]
    return [best]


def _is_tools(scope: str, free: Columns) -> bool:
    return any(map(is_catalogue, free.get(scope.removesuffix(EACH), ())))


def _choose_steps(scope: str, free: Columns, chosen: dict[str, str]) -> bool:
    """Map the rows, or the items of one list, as calls or messages if that is what they are."""
    left = {name: values for name, values in free.items() if name not in chosen.values()}
    found = {f: c for f, c in chosen.items() if f in (*CONVERSATION, *_STEP_FIELDS)}
    if "role" in found or choose_by_content("role", left, found, scope):
        choose(("content",), left, found, scope)
    choose(("tool",), left, found, scope)
    speakers = {ROLES.get(word(value)) for value in free.get(found.get("role", ""), ())}
    is_chat = "content" in found and ("role" in chosen or speakers & {"user", "assistant"})
    if "role" in found and not is_chat:
        name = found.pop("role")
        left[name] = free[name]
    if "role" in found or (scope and "tool" not in found):
        choose(("calls",), left, found, scope)
    if not found.keys() & {"tool", "role", "calls"}:
        return False
    choose(_STEP_FIELDS, left, found, scope)
    if "tool" in found and "arguments" not in found:
        choose_by_content("arguments", left, found, scope)
    vague = squash(re.split(r"\.", found.get("tool", ""))[-1]) in _VAGUE_TOOL_NAMES
    listed_calls = squash(scope) in NAMES["calls"] or "tool" in chosen
    acted = squash(found.get("tool", "")).endswith(("action", "command")) and bool(
        found.keys() & {"result", "thought"}
    )
    if vague and not (listed_calls or acted or found.keys() & {"arguments", "role"}):
        return False
    if not scope and squash(found.get("call_error", "")) in ("success", "ok"):
        name = found.pop("call_error")  # In a flat table it is the task's, unless it varies.
        left[name] = free[name]
    free.clear()
    free.update(left)
    chosen.update(found)
    return True


def _choose_reasons(free: Columns, chosen: dict[str, str]) -> None:
    """The grader's words go by their name, or by lying beside the outcome."""
    outcome = chosen.get("success") or chosen.get("reward")
    found = [
        n for n in in_scope(free, "") if _is_reason(n, outcome) and any(map(_is_evidence, free[n]))
    ]
    if found and "grader" not in chosen:
        chosen["grader"] = JOINED.join(found)
        for name in found:
            take(name, free)


def _is_reason(column: str, outcome: str | None) -> bool:
    holder, _, key = column.rpartition(".")
    if squash(key) in NAMES["grader"]:
        return True
    by_grader = bool(_GRADERS.search(column.lower()))
    beside = outcome is not None and holder == outcome.rpartition(".")[0]
    if by_grader or (beside and holder):
        return bool(_REASON.search(squash(key)) or _WORDS.search(squash(key)))
    return beside and bool(_REASON.fullmatch(squash(key)))


def _is_evidence(value: Any) -> bool:
    is_report = isinstance(value, dict) and value.keys() & {
        "failed",
        "summary",
        "results",
        "tests_status",
    }
    return bool(is_report) or (isinstance(value, str) and " " in value)


def _choose_gold_answer(free: Columns, chosen: dict[str, str], rows: list[Json]) -> None:
    """An `answer` beside a whole conversation is the task's, unless it repeats the agent's."""
    name = next((name for name in free if squash(name) == "answer"), None)
    if name is None or "expected_answer" in chosen or not mostly(is_plain, free[name]):
        return
    answered = [(as_text(row.get(name)), row) for row in rows if row.get(name)]
    echoed = (
        as_text([a])[2:-2]
        in as_text([v[-2:] for v in map(decoded, row.values()) if isinstance(v, list)])
        for a, row in answered
    )
    if not all(echoed):
        chosen["expected_answer"] = name
        take(name, free)


def _names_tasks(rows: list[Json], chosen: dict[str, str], every: Columns) -> bool:
    """A bare `id` may number the rows of a trajectory, and `task` may name a whole data set."""
    column = chosen["task_id"]
    name = squash(column.rpartition(".")[2])
    if name not in (*VAGUE_TASK_NAMES, "taskname"):
        return True
    asked = next((c for n in NAMES["request"] for c in every if squash(c) == n != name), None)
    ids, requests, trajectories = (
        len({repr(lookup(row, found)) for row in rows}) if found else 0
        for found in (column, asked, chosen.get("trajectory_id"))
    )
    if name == "id":
        numbers_rows = Mapping(chosen).row_kind != "trajectory" and ids == len(rows)
        return not (numbers_rows and 0 < max(requests, trajectories) < ids)
    talks = next((values for values in every.values() if mostly(is_messages, values)), [])
    return (requests or len({repr(listed(talk)[:2]) for talk in talks})) <= 2 * ids


def _stepwise(rows: list[Json], chosen: dict[str, str]) -> str:
    """The doubt about a reward that each step earns a share of."""
    column = chosen["reward"]
    if Mapping(chosen).row_kind == "trajectory" and EACH not in column:
        return ""
    keys = [chosen[f] for f in ("trajectory_id", "task_id", "trial", "model") if f in chosen]
    seen: dict[str, set[float | None]] = defaultdict(set)
    for row in rows:
        seen[repr([lookup(row, key) for key in keys])].add(as_number(lookup(row, column)))
    if all(len(found - {None}) < 2 or found <= {0, 1, None} for found in seen.values()):
        return ""
    return (
        f"`{column}` changes from step to step, so it may not be the outcome; take its last value"
        f" with {flag('reward', column)}, or name another field with {flag('outcome', 'NAME')}"
    )


def _varies(rows: list[Json], chosen: dict[str, str]) -> bool:
    keys = [chosen[f] for f in ("trajectory_id", "task_id", "trial", "model") if f in chosen]
    seen: dict[str, set[bool | None]] = defaultdict(set)
    for row in rows:
        key = repr([lookup(row, column) for column in keys])
        seen[key].add(as_outcome(lookup(row, chosen["success"])))
    mixed = sum({True, False} <= outcomes for outcomes in seen.values())
    return mixed > 0.1 * len(seen) and "call_error" not in chosen and "step" in chosen
