"""Build a trajectory from its rows, by way of a native record."""

import re
from itertools import pairwise
from typing import Any

from msgspec import to_builtins

from classifiers.records import Role, Scalar, Trajectory
from classifiers.text.literals import as_text
from workbench.importers.base.entries import RecordError
from workbench.importers.base.fields import squash
from workbench.importers.base.limits import METADATA_VALUE
from workbench.importers.base.shapes import Json, decoded, first, fold, listed, word
from workbench.importers.base.values import (
    as_id,
    as_number,
    as_outcome,
    flatten_metadata,
    is_missing,
    outcome_of,
    require_number,
    require_outcome,
)
from workbench.importers.dialects.actions import action_call
from workbench.importers.dialects.chat import read_request
from workbench.importers.dialects.messages import speaker_of
from workbench.importers.dialects.metering import read_usage
from workbench.importers.formats.chats.expectations import written_calls
from workbench.importers.formats.chats.native import read_native
from workbench.importers.formats.tables.choosing import flattened
from workbench.importers.formats.tables.columns import EACH, lookup
from workbench.importers.formats.tables.mapping import JOINED, Mapping, UnclearError
from workbench.importers.formats.tables.outcomes import off_scale, outcome_in
from workbench.importers.formats.tables.speakers import speaker_roles, untold
from workbench.importers.graders.evidence import of_text, read_grader

_COPIED = (
    *("task_id", "trial", "model", "suite", "error", "tools", "match", "milestones", "minefields"),
    *("expected_tool_calls", "expected_outputs", "expected_answer", "expected_patch", "started"),
)
_USAGE = ("input_tokens", "output_tokens", "cost", "seconds")
_STEP = (
    *("role", "content", "thought", "step", "calls", "tool", "arguments", "result", "call_id"),
    *("call_error", "expected_tool", "expected_arguments"),
)
_IN_WORDS = re.compile(r"\s*(?:[^\W\d][\w.-]*(?:[(\[]|:? +[^\s,;])|[<`{])")
_CUT_SHORT = re.compile(r"max|limit|time[d _-]*out|exceed|budget|overflow|error|crash|abort", re.I)
_SAYS_IT_WENT_WELL = re.compile(r"status|succe|ok$|pass|correct")
_CANONICAL_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{0,14}[1-9])?")


class Assembly:
    """The rows of one trajectory, seen through a mapping."""

    def __init__(
        self, rows: list[Json], mapping: Mapping, *, typed: bool = True, label: str = ""
    ) -> None:
        self._rows = rows
        self._columns = mapping.columns
        self._typed = typed
        self._speakers = mapping.speakers
        self._passing = mapping.passing
        self._label = label
        self._is_worded = False
        self._unanswered: list[Json] = []

    def trajectory(self) -> Trajectory:
        """Raises `RecordError` or ValueError with the cause if the rows make none."""
        record = self.labels() | {"metadata": self.metadata()}
        record["messages"] = self.messages()
        if not record["messages"] and not record.keys() & {"error", "success", "reward"}:
            raise RecordError("it has no request, message or call")
        if self._is_worded:
            record["executed"] = True  # A history of actions is of what was done, results or not.
        return read_native(record)

    def labels(self) -> Json:
        """The native keys beside the messages, but for the metadata."""
        record = {field: values[0] for field in _COPIED if (values := self.values(field))}
        if (
            "task_id" not in record
            and "request" not in self._columns
            and "trajectory_id" in self._columns
        ):
            record["task_id"] = next(iter(self.values("trajectory_id")), None)
        record |= self._result_fields()
        if "expected_tool" in self._columns:
            record["expected_tool_calls"] = [
                {"name": step["expected_tool"], "arguments": step.get("expected_arguments")}
                for step in self._steps("expected_tool")
                if not is_missing(step.get("expected_tool"))
            ] or None
        record["usage"] = {field: self._spent(field) for field in _USAGE if field in self._columns}
        if blocks := self.values("usage"):
            record["usage"] = to_builtins(read_usage(map(decoded, blocks[-1:]))) | record["usage"]
        return record

    def values(self, field: str) -> list[Any]:
        """A field's values that are not empty, from each row."""
        columns = self._columns[field].split(JOINED) if field in self._columns else ()
        cells = (lookup(row, column) for row in self._rows for column in columns)
        return [cell for cell in cells if cell is not None and cell != ""]

    def _result_fields(self) -> Json:
        record: Json = {}
        if rewards := self.values("reward"):
            record["reward"], column = rewards[-1], self._columns["reward"]
            if self._passing and "success" not in self._columns:
                record["success"] = outcome_in(rewards[-1], self._passing)
            elif (
                (as_number(rewards[-1]) or 0) > 1
                and squash(column) != "reward"
                and "success" not in self._columns
            ):
                raise UnclearError(self._label, off_scale(column, rewards[-1]))
        if (outcome := self._outcome()) is not None:
            record["success"] = outcome
        if errors := self.values("error"):
            record["error"] = first(fold(errors[0]), "message", "error") or errors[0]
        elif (endings := self.values("ending")) and _CUT_SHORT.search(as_text(endings[-1])):
            record["error"] = endings[-1]
        passed = record.get("success", outcome_of(as_number(record.get("reward"))))
        if passed is False and (reasons := list(map(decoded, self.values("grader")))):
            texts = dict.fromkeys(reason for reason in reasons if isinstance(reason, str))
            found = of_text("\n".join(reversed(texts))) if texts else read_grader(reasons[0])
            record["grader"] = to_builtins(found)
        return record

    def _passes(self, value: Any, column: str) -> bool | None:
        value = next(reversed(value), None) if isinstance(value, list) else value
        if self._passing:
            return outcome_in(value, self._passing)
        is_number = not isinstance(value, bool) and as_number(value) is not None
        if is_number and squash(column) != "success" and as_outcome(value) is None:
            if (number := as_number(value) or 0) > 1:
                raise UnclearError(self._label, off_scale(column, value))
            return outcome_of(number)
        return require_outcome(value, column)

    def _outcome(self) -> bool | None:
        column = self._columns.get("success", "")
        outcomes = {self._passes(value, column) for value in self.values("success")} - {None}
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

    def metadata(self) -> dict[str, Scalar]:
        """The plain values of unmapped columns, where the rows agree on them."""
        kept = ("trajectory_id", "ending")
        mapped = {
            squash(n) for f, c in self._columns.items() if f not in kept for n in c.split(JOINED)
        }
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

    def messages(self) -> list[Any]:
        """The conversation, as Chat messages."""
        if "messages" in self._columns:
            lists = list(map(decoded, self.values("messages")))
            if not all(isinstance(entries, list) for entries in lists):
                raise RecordError(f"`{self._columns['messages']}` is not a JSON list of messages")
            found = [self._cast(entry) for entries in lists for entry in flattened(entries)]
            # Calls that are listed apart came before the last reply, as far as anything says.
            calls = self._listed_calls() if "calls" in self._columns else []
            return self._said("request", "user") + found[:-1] + calls + found[-1:] if found else []
        messages = self._said("system", "system") + self._said("request", "user")
        if "role" in self._columns:
            turns = self._steps("role")
            roles = self.roles()
            for name in {as_text(turn["role"]) for turn in turns} - roles.keys():
                raise UnclearError(self._label, untold(name))
            steps = [m for step in turns for m in self._turn(step, roles[as_text(step["role"])])]
            return steps if any(m["role"] == "user" for m in steps) else messages + steps
        if "tool" in self._columns:
            messages += [m for step in self._steps("tool") for m in self._exchange(step)]
        elif EACH in self._columns.get("calls", ""):
            messages += [m for step in self._steps("calls") for m in self._several(step)]
        else:
            messages += self._listed_calls()
        return messages + self._said("answer", "assistant", -1)

    def roles(self) -> dict[str, Role]:
        """The roles that these rows show of their speakers."""
        return speaker_roles(self._steps("role"), self._speakers)

    def _cast(self, entry: Any) -> Any:
        """An entry of a list of messages, with the role that its speaker was given."""
        role = self._speakers.get(speaker_of(entry)) if self._speakers else None
        return {**entry, "role": role} if role else entry

    def _listed_calls(self) -> list[Json]:
        """A list of calls, or of actions in words, with any lists that run beside it."""
        cell = decoded(next(iter(self.values("calls")), None))
        items = listed(cell)
        beside = {
            field: found
            for field in ("result", "thought")
            if len(found := listed(decoded(next(iter(self.values(field)), None)))) == len(items)
        }
        worded = isinstance(cell, list) and any(
            isinstance(item, str) and _IN_WORDS.match(item) for item in items
        )
        self._is_worded = worded
        if not worded and not beside:
            calls = written_calls(cell)
            return [{"role": "assistant", "tool_calls": calls}] if calls else []
        steps = ({field: found[n] for field, found in beside.items()} for n in range(len(items)))
        return [
            m
            for item, step in zip(items, steps, strict=True)
            for m in self._several({**step, "calls": [item]})
        ]

    def _several(self, step: Json) -> list[Json]:
        """A step's calls, and its result, or its results if it has one for each."""
        calls = [
            call
            for item in listed(decoded(step.get("calls")))
            for call in (_worded(item) if isinstance(item, str) else [item])
        ]
        request = {"role": "assistant", "reasoning": step.get("thought"), "tool_calls": calls}
        results = decoded(step.get("result"))
        if not (isinstance(results, list) and len(results) == len(calls)):
            results = [] if results is None else [step["result"]]
        return [request, *(self._result(step, result) for result in results)] if calls else []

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
        if scope and _observes_first(items, columns, lead):
            for step, following in pairwise([*steps, {}]):
                step["result"] = following.get("result")
        return steps

    def _turn(self, step: Json, role: Role) -> list[Json]:
        content, called = step.get("content"), not is_missing(step.get("tool"))
        if role == "assistant" and called and step.get("result") is None:
            self._unanswered.append(step)
        if role == "tool" and (self._answers(step) or not called):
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
        if "arguments" not in step and _IN_WORDS.match(as_id(name)):
            call = _worded(as_id(name))[0]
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


def _worded(action: str) -> list[Json]:
    return [{"name": c.name, "arguments": c.raw or c.arguments} for c in action_call(action, {})]


def _observes_first(items: list[Json], columns: dict[str, str], lead: str) -> bool:
    """A step that lists an observation ahead of its action holds the result of the step before."""
    keys, seen, done = list(next(iter(items), ())), columns.get("result", ""), columns[lead]
    is_both = lead != "role" and seen.startswith("obs") and seen in keys and done in keys
    return is_both and keys.index(seen) < keys.index(done)
