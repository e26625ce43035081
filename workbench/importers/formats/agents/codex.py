"""Codex CLI's rollouts, and the events that `codex exec --json` prints.

A rollout holds the Responses API's items, among the program's own events.
"""

import re
import shlex
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from classifiers.records import Trajectory
from classifiers.text.literals import as_text
from workbench.importers.base.shapes import Json, decoded, dig, first, fold, objects
from workbench.importers.base.values import moment, total
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.messages import add_message, is_message
from workbench.importers.dialects.metering import read_usage, usage_of
from workbench.importers.dialects.parts import content_text
from workbench.importers.files.format import Format, whole_file
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.agents.coding import (
    disown_turn,
    exit_code_in,
    is_programs,
    replayed,
)

_NO_MESSAGE = "The session ended before its first message"
_SHELL = re.compile(r"\S*sh -l?c ")


def _sniff(sample: Sample) -> bool:
    """Rollouts of 2025 hold the items bare, between marks of the state."""
    rows = sample.objects
    wrapped = any(
        r.get("type") in ("session_meta", "response_item") and "payload" in r for r in rows
    )
    return wrapped or any(row == {"record_type": "state"} or _opens_stream(row) for row in rows)


def _opens_stream(row: Json) -> bool:
    return row.get("type") == "thread.started" and "thread_id" in row


def _trajectory(file: LogFile, lines: list[Any]) -> Trajectory:
    if opening := next((r for r in lines[:50] if isinstance(r, dict) and _opens_stream(r)), None):
        return _of_stream(as_text(opening["thread_id"]), objects(lines))
    conversation, error = Conversation(), None
    session: Json = {}
    totals: Any = None
    rows = objects(lines)
    inherited = _inherited(file, rows)
    before: Any = None
    for place, row in _kept(rows):
        kind, payload = row.get("type"), fold(row.get("payload")) or row
        if inherited and place >= inherited:
            conversation.as_context()
            inherited, before, error = 0, totals, None
        if kind == "session_meta" and not session:
            session = payload
            prompt = dig(payload, "baseinstructions", "text") or payload.get("instructions")
            if prompt:
                conversation.say("system", as_text(prompt))
        elif kind == "turn_context":
            conversation.model = conversation.model or as_text(payload.get("model"))
        elif kind == "compacted":
            conversation.say("system", as_text(payload.get("message")) or "[compaction]")
        elif kind == "event_msg":
            error = _failure(payload) or error
            totals = _count_tokens(conversation, fold(payload.get("info")), totals)
        elif is_message(payload) and _add_item(conversation, payload):
            conversation.logged_at(moment(row.get("timestamp")))
            error = None if conversation.messages[-1].role == "assistant" else error
    if inherited:
        conversation.as_context()
        before = totals
    if isinstance(before, dict) and isinstance(totals, dict):  # A fork's totals run on.
        totals = {key: count - before.get(key, 0) for key, count in totals.items()}
    seconds = conversation.seconds
    return conversation.trajectory(
        task_id=as_text(session.get("id")) or file.stem,
        task_derived=True,
        model=conversation.model,
        error=error or (None if conversation.messages else _NO_MESSAGE),
        executed=True,
        usage=read_usage([totals], None, seconds)
        if totals
        else usage_of(conversation.messages, None, seconds),
    )


def _inherited(file: LogFile, rows: list[Json]) -> int:
    """How many of a fork's rows replay its parent's. With no parent at hand they count here."""
    parent = as_text(dig(next(iter(rows), None), "payload", "forkedfromid"))
    if not re.fullmatch(r"[\w-]+", parent):
        return 0
    # Sessions lie in a folder for each year, month and day.
    places = ("", "../../../*/*/*/") if file.parts[-2].isdigit() else ("",)
    found = (other for place in places for other in file.glob(f"{place}*{parent}.jsonl*"))
    told = (objects(other.values()) for other in found if other != file)
    items = [n for n, row in enumerate(rows) if row.get("type") == "response_item"]
    earlier = (row.get("payload") for row in next(told, []) if row.get("type") == "response_item")
    count = replayed(earlier, (rows[n].get("payload") for n in items))
    return count and [*items, len(rows)][count]


def _kept(rows: list[Json]) -> list[tuple[int, Json]]:
    """The numbered rows, less the turns that were rolled back. Their tokens were still spent."""
    kept: list[tuple[int, Json]] = []
    turns: list[int] = []
    for place, row in enumerate(rows):
        payload = fold(row.get("payload"))
        if payload.get("role") == "user" and not is_programs(content_text(payload.get("content"))):
            turns.append(len(kept))
        if payload.get("type") == "thread_rolled_back" and (
            count := total([payload.get("numturns")])
        ):
            start, turns = [*turns[-count:], len(kept)][0], turns[:-count]
            kept[start:] = [
                r for r in kept[start:] if dig(r[1], "payload", "type") == "token_count"
            ]
        kept.append((place, row))
    return kept


def _add_item(conversation: Conversation, item: Json) -> bool:
    if item.get("type") == "reasoning" and not (item.get("summary") or item.get("content")):
        return False  # It is encrypted.
    add_message(conversation, item)
    disown_turn(conversation)
    for index in conversation.answered:
        result = conversation.calls[index].result or ""
        code = dig(decoded(result), "metadata", "exitcode")
        conversation.amend(index, exit_code=code if type(code) is int else exit_code_in(result))
    return True


def _failure(event: Json) -> str | None:
    if event.get("type") == "turn_aborted":
        return f"The turn was stopped from outside ({as_text(event.get('reason'))})"
    holder = event if event.get("type") == "error" else None
    if event.get("type") in ("task_complete", "turn.failed"):
        holder = event.get("error")
    message = as_text(dig(holder, "message"))
    return as_text(dig(decoded(message), "error", "message")) or message or None


def _count_tokens(conversation: Conversation, info: Json, totals: Any) -> Any:
    """Put a count on the reply that it follows, and return the session's totals so far."""
    latest = info.get("totaltokenusage")
    replies = (
        n
        for n in range(len(conversation.messages) - 1, -1, -1)
        if conversation.messages[n].role == "assistant"
    )
    # An event is sent again, unchanged, whenever the rate limits change.
    if info and (latest is None or latest != totals) and (index := next(replies, None)) is not None:
        spent = read_usage([info.get("lasttokenusage")])
        reply = conversation.messages[index]
        conversation.messages[index] = replace(
            reply,
            input_tokens=total([reply.input_tokens, spent.input_tokens]),
            output_tokens=total([reply.output_tokens, spent.output_tokens]),
        )
    return latest or totals


def _of_stream(thread: str, events: list[Json]) -> Trajectory:
    """The stream holds neither the request nor the model's own calls, only what came of them."""
    conversation, error = Conversation(), None
    for event in events:
        item, is_over = fold(event.get("item")), event.get("type") == "item.completed"
        if event.get("type") in ("turn.failed", "turn.completed"):
            error = _failure(event)
        elif item.get("type") == "agent_message" and is_over:
            conversation.say("assistant", as_text(item.get("text")))
        elif item.get("type") == "reasoning" and is_over:
            conversation.say("assistant", "", as_text(item.get("text")))
        elif request := _request(item):
            _add_event(conversation, item, request, is_over=is_over)
    return conversation.trajectory(
        task_id=thread,
        task_derived=True,
        error=error or (None if conversation.messages else _NO_MESSAGE),
        executed=True,
        usage=read_usage(e.get("usage") for e in events if e.get("type") == "turn.completed"),
    )


def _request(item: Json) -> tuple[Any, Any] | None:
    kind = item.get("type")
    if kind == "command_execution":
        command = as_text(item.get("command"))
        with suppress(ValueError, IndexError):
            command = shlex.split(command)[2] if _SHELL.match(command) else command
        return "shell", {"command": command}
    if kind == "file_change":
        paths = [change.get("path") for change in objects(item.get("changes"))]
        return "apply_patch", {"path": paths[0]} if len(paths) == 1 else {"paths": paths}
    if kind == "mcp_tool_call":
        return item.get("tool"), item.get("arguments")
    return ("web_search", {"query": item.get("query")}) if kind == "web_search" else None


def _add_event(
    conversation: Conversation, item: Json, request: tuple[Any, Any], *, is_over: bool
) -> None:
    if not conversation.awaits(as_text(item.get("id"))):
        conversation.say("assistant")
        conversation.call(*request, item.get("id"))
    if is_over:
        code = item.get("exitcode") if type(item.get("exitcode")) is int else None
        result = first(item, "aggregatedoutput", "result", "error", "status")
        failed = item.get("status") in ("failed", "declined") and not code
        conversation.say("tool")
        conversation.answer(result, item.get("id"), error=failed or None, exit_code=code)


FORMAT = Format(
    "codex",
    "Codex CLI",
    sniff=_sniff,
    read=lambda file, options: whole_file(file, partial(_trajectory, file)),
    single=True,
)
