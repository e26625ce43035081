"""The native format: a record a trajectory, with its messages in any dialect."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from classifiers.records import Call, Catalogue, Message, Reference, Tool, Trajectory
from classifiers.text.literals import as_text
from workbench.importers.base.entries import NO_LOG, RecordError
from workbench.importers.base.fields import NAMES
from workbench.importers.base.shapes import Json, decoded, word
from workbench.importers.dialects.messages import is_message, read_messages
from workbench.importers.dialects.metering import usage_of
from workbench.importers.dialects.parts import content_text
from workbench.importers.dialects.tools import prompt_catalogue, read_catalogue
from workbench.importers.files.format import Format, each
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.chats.expectations import convert
from workbench.importers.formats.chats.labels import read_labels

EXPORTED_RUN = "exported_run"
"""In an export of several runs, the key that keeps them apart. It is read as metadata."""

_ERROR_LINE = re.compile(r"(?:[\w.]{0,60}(?:Error|Exception)|ERROR): \S")
_PLAIN_FIELDS = (
    *("task_id", "trial", "suite", "model", "reward", "error", "excluded", "match", "policy"),
    *("expected_outputs", "expected_answer", "milestones", "minefields", "retrieved_tools"),
    *(
        "scores",
        "usage",
        "setup",
        "metadata",
        "grader",
        "patch",
        "expected_patch",
        "started",
        "task_derived",
        "under_way",
        "gaps",
    ),
)


def read_native(record: Any) -> Trajectory:
    """Read one record. Raises `RecordError` or ValueError with the cause if it is not one."""
    if not isinstance(record, dict):
        raise RecordError("it is not a JSON object")
    values = read_labels(record)
    entries = decoded(record.get("messages"))
    if entries and not isinstance(entries, list):
        raise RecordError("`messages` is not a list")
    if not entries and "error" not in values and "indexed_calls" not in record:
        if values.get("outcome") is None:
            raise RecordError("it has no `messages`, and no outcome or `error`")
        values["error"] = None if values["outcome"] else NO_LOG
    if (system := record.get("system")) and "setup" not in values:
        values |= read_labels({"setup": {"instructions": content_text(system)}})
    catalogue = _catalogue(record)
    if "indexed_calls" in record:
        return Trajectory(
            *_indexed(entries, record["indexed_calls"]), catalogue=catalogue, **values
        )
    conversation = read_messages(entries or (), catalogue)
    catalogue = catalogue or prompt_catalogue(conversation.messages)
    if conversation.model:
        values.setdefault("model", conversation.model)
    if "usage" not in values and any(m.input_tokens for m in conversation.messages):
        values["usage"] = usage_of(conversation.messages, seconds=conversation.seconds)
    if not values.get("error") and not values.get("outcome"):
        values["error"] = _error_for_a_reply(values.get("metadata", {}), conversation.messages)
    return conversation.trajectory(catalogue=catalogue, **values)


def _error_for_a_reply(beside: Json, messages: Sequence[Message]) -> str | None:
    """A harness that catches an exception often saves it under the key of the final reply."""
    for key, value in beside.items():
        if isinstance(value, str) and _ERROR_LINE.match(value) and word(key) in NAMES["answer"]:
            # An agent may itself reply with such words.
            return None if any(value in one.content for one in messages) else value
    return None


def with_labels(trajectory: Trajectory, record: Json) -> Trajectory:
    """Apply a record's native keys, such as `task_id` and `success`, to what a dialect read."""
    values = read_labels(record)
    if trajectory.usage.input_tokens is not None:
        values.pop("usage", None)  # The dialect knows how its provider counts cached tokens.
    if "task_id" in values:
        values.setdefault("task_derived", False)
    values["metadata"] = trajectory.metadata | values.get("metadata", {})
    return replace(trajectory, **values)


def to_native(trajectory: Trajectory) -> Json:
    """The record that imports again as this trajectory."""
    fields = msgspec.json.decode(
        msgspec.json.encode(replace(trajectory, messages=(), calls=(), catalogue=None))
    )
    record = {key: fields[key] for key in _PLAIN_FIELDS if fields.get(key, {}) != {}}
    if trajectory.outcome is not None or trajectory.reward is not None:
        record["success"] = trajectory.outcome
    record |= _conversation(trajectory)
    if trajectory.catalogue:
        record["tools"] = [_definition(tool) for tool in trajectory.catalogue.tools]
        if trajectory.catalogue.supplied or not trajectory.catalogue.tools:
            record["tools_supplied"] = trajectory.catalogue.supplied
    references = [_reference(reference) for reference in trajectory.references]
    if len(references) == 1 and "learned_from" not in references[0]:
        record["expected_tool_calls"] = references[0]["calls"]
    elif references:
        record["references"] = references
    return record


def _catalogue(record: Json) -> Catalogue | None:
    supplied = record.get("tools_supplied")
    catalogue = read_catalogue(
        record.get("tools") or record.get("functions"), supplied=bool(supplied)
    )
    if catalogue is None and supplied is not None:
        return Catalogue.of((), supplied=bool(supplied))
    return catalogue


def _indexed(entries: Any, listed: Any) -> tuple[tuple[Message, ...], tuple[Call, ...]]:
    messages = tuple(convert(entry, Message, "messages") for entry in entries or ())
    calls = tuple(convert(call, Call, "indexed_calls") for call in listed or ())
    for call in calls:
        for index in (call.message, call.result_message or 0):
            if not 0 <= index < len(messages):
                raise RecordError(f"`indexed_calls` points at message {index}, which is not there")
    return messages, calls


def _conversation(trajectory: Trajectory) -> Json:
    """Chat messages where they say it all; else bare messages, with the calls listed apart."""
    chat = _chat(trajectory)
    read = read_messages(chat, trajectory.catalogue).trajectory(error=trajectory.error)
    same = (read.messages, read.calls) == (trajectory.messages, trajectory.calls)
    if chat and same and (trajectory.catalogue or not prompt_catalogue(read.messages)):
        executed = {} if read.executed == trajectory.executed else {"executed": trajectory.executed}
        return {"messages": chat, **executed}
    return {
        "messages": [msgspec.to_builtins(message) for message in trajectory.messages],
        "indexed_calls": [msgspec.to_builtins(call) for call in trajectory.calls],
        "executed": trajectory.executed,
    }


def _chat(trajectory: Trajectory) -> list[Json]:
    chat: list[Json] = [{"role": m.role, "content": m.content} for m in trajectory.messages]
    for entry, message in zip(chat, trajectory.messages, strict=True):
        if message.reasoning:
            entry["reasoning_content"] = message.reasoning
    for call in trajectory.calls:
        arguments = as_text(call.arguments) if call.raw is None else call.raw
        function = {"name": call.name, "arguments": arguments}
        request = {"id": call.id, "type": "function", "function": function}
        chat[call.message].setdefault("tool_calls", []).append(request)
        if call.result_message is not None:
            flag = {} if call.error is None else {"is_error": call.error}
            chat[call.result_message] |= {"content": call.result, "tool_call_id": call.id, **flag}
    return chat


def _definition(tool: Tool) -> Json:
    function: Json = {"name": tool.name, "description": tool.description}
    if tool.parameters is not None:
        function["parameters"] = tool.parameters
    if tool.read_only is not None:
        function["annotations"] = {"readOnlyHint": tool.read_only}
    return {"type": "function", "function": function}


def _reference(reference: Reference) -> Json:
    return {"calls": [], **msgspec.json.decode(msgspec.json.encode(reference))}


def _sniff(sample: Sample) -> bool:
    for record in sample.objects:
        messages = record.get("messages")
        if isinstance(messages, list) and any(map(is_message, messages[:5])):
            return True
        ended = record.get("error") or record.keys() & {"success", "reward"}
        crashed = ended and not messages and "messages" in record
        if crashed or "indexed_calls" in record:
            return True
    keys = [set(map(word, record)) for record in sample.objects]
    crash_keys = {"taskid", "error"}
    return bool(keys) and all(crash_keys <= found <= _CRASH_KEYS for found in keys)


_CRASH_KEYS = {word(key) for key in (*_PLAIN_FIELDS, "success", "expected_tool_calls", "tools")}

FORMAT = Format(
    name="native",
    title="Trajectory Workbench",
    sniff=_sniff,
    read=lambda file, options: each(file, read_native),
    independent=True,
    parse=read_native,
)
