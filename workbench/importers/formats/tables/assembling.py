"""Build a trajectory from its rows, by way of a native record."""

import re
from itertools import pairwise
from typing import Any

from classifiers.records import Role, Scalar, Trajectory
from classifiers.text.literals import as_text
from workbench.importers.base.entries import RecordError
from workbench.importers.base.limits import METADATA_VALUE
from workbench.importers.base.shapes import Json, decoded, listed, word
from workbench.importers.base.values import (
    as_id,
    as_number,
    as_outcome,
    flatten_metadata,
    is_missing,
    require_number,
    require_outcome,
)
from workbench.importers.dialects.chat import read_request
from workbench.importers.formats.chats.expectations import written_calls
from workbench.importers.formats.chats.native import read_native
from workbench.importers.formats.tables.columns import EACH, lookup, squash
from workbench.importers.formats.tables.mapping import Mapping
from workbench.importers.formats.tables.speakers import speaker_roles

_COPIED = (
    *("task_id", "trial", "model", "suite", "error", "tools", "match", "milestones", "minefields"),
    *("expected_tool_calls", "expected_outputs", "expected_answer", "expected_patch"),
)
_USAGE = ("input_tokens", "output_tokens", "cost", "seconds")
_STEP = (
    *("role", "content", "thought", "step", "calls", "tool", "arguments", "result", "call_id"),
    *("call_error", "expected_tool", "expected_arguments"),
)
_SAYS_IT_WENT_WELL = re.compile(r"status|succe|ok$|pass|correct")
_CANONICAL_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{0,14}[1-9])?")


class Assembly:
    """The rows of one trajectory, seen through a mapping."""

    def __init__(self, rows: list[Json], mapping: Mapping, *, typed: bool = True) -> None:
        self._rows = rows
        self._columns = mapping.columns
        self._typed = typed
        self._speakers = mapping.speakers
        self._unanswered: list[Json] = []

    def trajectory(self) -> Trajectory:
        """Raises `RecordError` or ValueError with the cause if the rows make none."""
        record = self.labels()
        record["messages"] = self._messages()
        if not record["messages"] and not record.keys() & {"error", "success", "reward"}:
            raise RecordError("it has no request, message or call")
        return read_native(record)

    def labels(self) -> Json:
        """The native keys beside the messages."""
        record = {field: values[0] for field in _COPIED if (values := self.values(field))}
        if "task_id" not in record and "request" not in self._columns:
            record["task_id"] = next(iter(self.values("trajectory_id")), None)
        if rewards := self.values("reward"):
            record["reward"] = rewards[-1]
        if (outcome := self._outcome()) is not None:
            record["success"] = outcome
        if "expected_tool" in self._columns:
            record["expected_tool_calls"] = [
                {"name": step["expected_tool"], "arguments": step.get("expected_arguments")}
                for step in self._steps("expected_tool")
                if not is_missing(step.get("expected_tool"))
            ] or None
        record["usage"] = {field: self._spent(field) for field in _USAGE if field in self._columns}
        record["metadata"] = self._metadata()
        return record

    def values(self, field: str) -> list[Any]:
        """A field's values that are not empty, from each row."""
        column = self._columns.get(field)
        cells = (lookup(row, column) for row in self._rows) if column else ()
        return [cell for cell in cells if cell is not None and cell != ""]

    def _outcome(self) -> bool | None:
        column = self._columns.get("success", "")
        outcomes = {require_outcome(value, column) for value in self.values("success")} - {None}
        if len(outcomes) > 1:
            raise RecordError(
                f"its rows both pass and fail under `{column}`; map that column as the call's"
                " error flag, or map a column that tells trials apart"
            )
        return next(iter(outcomes), None)

    def _spent(self, field: str) -> float | None:
        """A figure that every row repeats is the total; figures that differ are summed."""
        column, whole = self._columns[field], field.endswith("tokens")
        numbers = [require_number(value, column, whole=whole) for value in self.values(field)]
        known = [number for number in numbers if number is not None]
        return sum(known) if len(set(known)) > 1 else next(iter(known), None)

    def _metadata(self) -> dict[str, Scalar]:
        """The plain values of unmapped columns, where the rows agree on them."""
        mapped = {squash(c) for field, c in self._columns.items() if field != "trajectory_id"}
        mapped |= {
            squash(column.partition(EACH)[0]) for column in self._columns.values() if EACH in column
        }
        agreed: dict[str, Scalar] = {}
        varying = set()
        for row in self._rows:
            cells = {k: decoded(v) for k, v in row.items() if squash(k) not in mapped}
            for key, value in flatten_metadata(cells).items():
                if agreed.setdefault(key, value) != value:
                    varying.add(key)
        return {
            _filter_name(key): self._scalar(value)
            for key, value in agreed.items()
            if key not in varying and squash(key) not in mapped
            if len(str(value)) <= METADATA_VALUE
        }

    def _scalar(self, value: Scalar) -> Scalar:
        """Give a text cell the type that it would have in JSON. `007` and `1.10` stay text."""
        if self._typed or not isinstance(value, str):
            return value
        if found := _CANONICAL_NUMBER.fullmatch(value):
            return float(value) if found[2] else int(value)
        return {"true": True, "false": False}.get(value.lower(), value)

    def _messages(self) -> list[Any]:
        if "messages" in self._columns:
            found = decoded(next(iter(self.values("messages")), []))
            if not isinstance(found, list):
                raise RecordError(f"`{self._columns['messages']}` is not a JSON list of messages")
            return found
        messages = self._said("system", "system") + self._said("request", "user")
        if "role" in self._columns:
            turns = self._steps("role")
            roles = speaker_roles(turns, self._speakers)
            steps = [m for step in turns for m in self._turn(step, roles[as_text(step["role"])])]
            return steps if any(m["role"] == "user" for m in steps) else messages + steps
        if "tool" in self._columns:
            messages += [m for step in self._steps("tool") for m in self._exchange(step)]
        else:
            messages += [m for calls in self.values("calls") for m in _listed_calls(calls)]
        return messages + self._said("answer", "assistant", -1)

    def _said(self, field: str, role: str, which: int = 0) -> list[Json]:
        values = self.values(field)
        return [{"role": role, "content": as_text(values[which])}] if values else []

    def _steps(self, lead: str) -> list[Json]:
        """The rows, or the items of the list that holds the field `lead`, by field, in order."""
        scope = (
            "".join(self._columns[lead].partition(EACH)[:2]) if EACH in self._columns[lead] else ""
        )
        columns = {
            field: column.removeprefix(scope)
            for field, column in self._columns.items()
            if field in _STEP and column.startswith(scope)
        }
        items = self._rows
        if scope:
            cells = (decoded(lookup(row, scope.removesuffix(EACH))) for row in self._rows)
            items = [item for cell in cells for item in listed(cell)]
            if not all(isinstance(item, dict) for item in items):
                raise RecordError(f"`{scope.removesuffix(EACH)}` is not a JSON list of objects")
        steps = [{field: lookup(item, c) for field, c in columns.items()} for item in items]
        numbers = [as_number(step.get("step")) for step in steps]
        restarts = any(a != b == numbers[0] for a, b in pairwise(numbers))
        if None not in numbers and not restarts:
            steps.sort(key=lambda step: as_number(step["step"]) or 0)
        return steps

    def _turn(self, step: Json, role: Role) -> list[Json]:
        content, called = step.get("content"), not is_missing(step.get("tool"))
        if role == "assistant" and called and step.get("result") is None:
            self._unanswered.append(step)
        if role == "tool" and (self._answers(step) or step.get("arguments") is None):
            return [self._result(step, step.get("result") if content is None else content)]
        if role == "tool":
            result = step.get("result") if content is None else content
            return self._exchange({**step, "content": None, "result": result}, answered=True)
        if role == "assistant" and called:
            return self._exchange(step, answered=step.get("result") is not None)
        message = {"role": role, "content": content, "reasoning": step.get("thought")}
        listed_calls = written_calls(step.get("calls") or [])
        self._unanswered += ({"tool": read_request(call).name} for call in listed_calls)
        return [{**message, "tool_calls": listed_calls}]

    def _answers(self, step: Json) -> bool:
        """Whether a tool's row answers a call of an earlier row, whatever it repeats of it."""
        alike = [call for call in self._unanswered if step.get("tool") in (None, call.get("tool"))]
        if alike:
            self._unanswered.remove(alike[0])
        return bool(alike)

    def _exchange(self, step: Json, *, answered: bool | None = None) -> list[Json]:
        """A call and, if the table has results, its result."""
        if is_missing(name := step.get("tool")):
            return []
        call = {"id": step.get("call_id"), "name": as_id(name), "arguments": step.get("arguments")}
        if call["arguments"] is None and "(" in as_id(name):
            call = written_calls(name)[0]
        request = {"role": "assistant", "content": step.get("content"), "tool_calls": [call]}
        request["reasoning"] = step.get("thought")
        if answered is None:
            answered = "result" in step or "call_error" in step
        return [request, self._result(step, step.get("result"))] if answered else [request]

    def _result(self, step: Json, result: Any) -> Json:
        flag, failed = step.get("call_error"), None
        if "call_error" in step:
            says = as_outcome(flag)
            if _SAYS_IT_WENT_WELL.search(squash(self._columns["call_error"])):
                failed = None if says is None else not says
            else:
                failed = not is_missing(flag) and (
                    says is not False or word(flag)[:3] in ("err", "fai")
                )
                result = flag if failed and says is None and result is None else result
        answer = {"role": "tool", "content": as_text(result), "is_error": failed}
        return {**answer, "tool_call_id": step.get("call_id"), "name": step.get("tool")}


def _filter_name(column: str) -> str:
    """`Task Type` and `task_type` are one filter."""
    return column.lower().replace(" ", "_").removeprefix("metadata.")


def _listed_calls(cell: Any) -> list[Json]:
    calls = written_calls(cell)
    return [{"role": "assistant", "tool_calls": calls}] if calls else []
