"""Read the keys beside a conversation: its task, model, outcome, cost and metadata."""

import re
from functools import lru_cache
from typing import Any, get_args

from classifiers.records import Gap, Scalar, Usage
from classifiers.text.literals import as_text
from workbench.importers.base.fields import MADE_UP_ID, NAMES
from workbench.importers.base.limits import METADATA_VALUE
from workbench.importers.base.shapes import Json, decoded, first, fold, listed, word
from workbench.importers.base.values import (
    as_id,
    as_number,
    as_outcome,
    flatten_metadata,
    is_missing,
    moment,
    outcome_of,
    require_count,
    require_number,
    require_outcome,
    scores,
)
from workbench.importers.formats.chats import expectations
from workbench.importers.graders.evidence import read_grader

KEYS = expectations.KEYS | {
    *("messages", "indexed_calls", "system", "tools", "tools_supplied", "task_id", "trial"),
    *("suite", "model", "success", "reward", "error", "excluded", "executed", "retrieved_tools"),
    *(
        "scores",
        "usage",
        "metadata",
        "grader",
        "patch",
        "started",
        "task_derived",
        "under_way",
        "gaps",
    ),
}
"""Every top-level key of the native format."""

_SPELLINGS = {word(key): key for key in KEYS} | {"expectedcalls": "expected_tool_calls"}
# Records that a mapping was not inferred from may still have keys that it did not see.
_STAND_INS = {
    "task_id": tuple(name for name in NAMES["task_id"] if name.endswith("id")),
    "success": NAMES["success"],
    "model": NAMES["model"][:3],
}
_NO = ("false", "no", "0")


def read_labels(record: Json) -> dict[str, Any]:
    """The fields of `Trajectory` that a record sets, but for its messages, calls and tools."""
    others: Json = {}
    if not KEYS.issuperset(record):
        record, others = _sorted_keys(record)
    values = expectations.read_expectations(record) | _result(record) | _circumstances(record)
    given = decoded(record.get("metadata"))
    for key in ("task_id", "suite", "model"):
        if text := _name(record.get(key)):
            values[key] = text
    if "task_id" not in values and (text := _name(fold(given).get("taskid"))):
        values["task_id"] = text
    if (trial := record.get("trial")) is not None:
        values["trial"] = _trial(trial)
    if (retrieved := record.get("retrieved_tools")) is not None:
        values["retrieved_tools"] = tuple(map(as_text, listed(retrieved)))
    if usage := record.get("usage"):
        values["usage"] = _usage(fold(usage))
    if isinstance(name := record.get("grader"), str) and "grader" not in values:
        others = {**others, "grader": name}
    if metadata := flatten_metadata(others) | flatten_metadata(given):
        values["metadata"] = metadata
    return values


def names_task(record: Json) -> bool:
    """Whether a record gives its task under a key that stands for `task_id`."""
    return "task_id" in _sorted_keys(record)[0] or "taskid" in fold(record.get("metadata"))


def _sorted_keys(record: Json) -> tuple[Json, Json]:
    """Part the native keys, under any of their spellings, from plain values that are metadata."""
    known = {}
    others = {}
    for key, value in record.items():
        name = _SPELLINGS.get(word(key))
        if name and (name == key or name not in record):
            known[name] = value
        elif isinstance(value, Scalar) and len(str(value)) <= METADATA_VALUE:
            others[key] = value
    for name, key in _stand_ins(tuple(others)):
        if name not in known and _can_stand_in(name, others[key]):
            known[name] = others.pop(key)
    return known, others


@lru_cache(maxsize=256)
def _stand_ins(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    by_word = {word(key): key for key in keys}
    return [(name, by_word[w]) for name, words in _STAND_INS.items() for w in words if w in by_word]


def _can_stand_in(name: str, value: Scalar) -> bool:
    if name == "success":
        return as_outcome(value) is not None
    return name != "task_id" or not MADE_UP_ID.fullmatch(str(value))


def _result(record: Json) -> dict[str, Any]:
    values: dict[str, Any] = {}
    if isinstance(reward := record.get("reward"), dict):
        values["scores"] = scores(reward)
    elif reward is not None:
        values["reward"] = require_number(reward, "reward")
        values["outcome"] = outcome_of(values["reward"])
    if "success" in record:
        values["outcome"] = require_outcome(record["success"], "success")
    for key in ("error", "excluded"):
        if (cause := record.get(key)) and not is_missing(cause) and word(cause) not in _NO:
            values[key] = f"the log sets `{key}`" if cause is True else as_text(cause)
    if (executed := as_outcome(record.get("executed"))) is not None:
        values["executed"] = executed
    if isinstance(logged := record.get("scores"), dict):
        numbers = {name: as_number(score) for name, score in logged.items()}
        values["scores"] = {name: score for name, score in numbers.items() if score is not None}
    return values


def _circumstances(record: Json) -> dict[str, Any]:
    """Other logs use these words in other senses, so a value of another shape is passed over."""
    values: dict[str, Any] = {}
    if grader := read_grader(record.get("grader")):
        values["grader"] = grader
    if isinstance(patch := record.get("patch"), str):
        values["patch"] = patch
    if (started := moment(record.get("started"))) is not None:
        values["started"] = started
    values |= {key: True for key in ("task_derived", "under_way") if record.get(key) is True}
    if gaps := tuple(gap for gap in listed(record.get("gaps")) if gap in get_args(Gap)):
        values["gaps"] = gaps
    return values


def _name(value: Any) -> str:
    """Some logs describe a model or a task by an object."""
    return as_id(first(fold(value), "id", "name", "model") if isinstance(value, dict) else value)


def _trial(value: Any) -> int:
    if isinstance(value, str) and (numbered := re.fullmatch(r"[A-Za-z]+[ _#-]*(\d+)", value)):
        value = numbered[1]
    return require_count(value, "trial") or 0


def _usage(usage: Json) -> Usage:
    return Usage(
        require_count(first(usage, "inputtokens", "prompttokens"), "input_tokens"),
        require_count(first(usage, "outputtokens", "completiontokens"), "output_tokens"),
        require_number(usage.get("cost"), "cost"),
        require_number(usage.get("seconds"), "seconds"),
    )
