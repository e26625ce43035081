"""Gemini CLI's saved sessions: one document, or in newer versions a line for each change."""

import re
from itertools import takewhile
from typing import Any

from classifiers.records import Trajectory
from classifiers.text.literals import as_text
from workbench.importers.base.shapes import Json, dig, first, fold, listed, objects
from workbench.importers.base.values import elapsed, moment
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.metering import note_tokens, usage_of
from workbench.importers.dialects.parts import error_flag, read_parts
from workbench.importers.files.format import Format, whole_file
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.agents.coding import disown_turn

_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,4})$", re.MULTILINE)


def _sniff(sample: Sample) -> bool:
    return sample.has("sessionId", "projectHash") or (
        sample.has("sessionId", "messages")
        and any(m.get("type") == "gemini" for m in objects(sample.first.get("messages")))
    )


def _replayed(records: list[Any]) -> tuple[Json, list[Json]]:
    """The session's own fields and its messages. A message is written again as it grows."""
    session: Json = {}
    messages: dict[str, Json] = {}
    for record in objects(records):
        if (point := as_text(record.get("$rewindto"))) in messages:
            messages = dict(takewhile(lambda pair: pair[0] != point, messages.items()))
        record = fold(record.get("$set")) or record
        session |= {} if "type" in record else record
        for message in [record] if "type" in record else objects(record.get("messages")):
            key = as_text(message.get("id")) or str(len(messages))
            is_change = message.get("type") == "message_update"
            messages[key] = {**message, **messages.get(key, {})} if is_change else message
    return session, list(messages.values())


def _trajectory(records: list[Any]) -> Trajectory:
    session, messages = _replayed(records)
    conversation = Conversation()
    for message in messages:
        parts = read_parts(message.get("content"))
        text = parts.text
        if message.get("type") == "gemini":
            _add_reply(conversation, message, text)
        elif text or not parts.results:  # Results alone repeat what their calls hold.
            conversation.say("user" if message.get("type") == "user" else "system", text)
            disown_turn(conversation)
            conversation.logged_at(moment(message.get("timestamp")))
    failed = bool(messages) and messages[-1].get("type") == "error"
    seconds = elapsed([session.get("starttime"), session.get("lastupdated")])
    return conversation.trajectory(
        task_id=as_text(session.get("sessionid")),
        task_derived=True,
        model=conversation.model,
        error=conversation.messages[-1].content
        if failed
        else None
        if messages
        else "The session ended before its first message",
        executed=True,
        usage=usage_of(conversation.messages, None, seconds),
    )


def _add_reply(conversation: Conversation, message: Json, text: str) -> None:
    thoughts = (as_text(thought.get("description")) for thought in objects(message.get("thoughts")))
    conversation.say("assistant", text, "\n".join(thoughts))
    conversation.model = conversation.model or as_text(message.get("model"))
    note_tokens(conversation, message.get("tokens"))
    calls = objects(message.get("toolcalls"))
    for call in calls:
        conversation.call(call.get("name"), call.get("args"), call.get("id"))
    conversation.logged_at(moment(message.get("timestamp")))
    for index, call in zip(conversation.latest_calls(), calls, strict=True):
        response = next(
            (
                fold(dig(part, "functionresponse", "response"))
                for part in listed(call.get("result"))
            ),
            {},
        )
        failed = error_flag(call)
        if not (response or failed):
            continue
        result = as_text(first(response, "output", "error") or response or call.get("status"))
        conversation.settle(index, result, failed)
        times = [message.get("timestamp"), call.get("timestamp")]
        code = _EXIT_CODE.search(result[-400:]) if "shell" in as_text(call.get("name")) else None
        conversation.amend(index, seconds=elapsed(times), exit_code=int(code[1]) if code else None)


FORMAT = Format(
    "gemini-cli",
    "Gemini CLI",
    sniff=_sniff,
    read=lambda file, options: whole_file(file, _trajectory),
    single=True,
)
