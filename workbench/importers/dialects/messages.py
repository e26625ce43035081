"""Read a list of messages in any dialect, or in several."""

from collections.abc import Iterable
from typing import Any

from classifiers.records import Catalogue
from classifiers.text.call_syntax.objects import parse_objects
from classifiers.text.literals import as_text
from workbench.importers.base.shapes import Json, first, fold, word
from workbench.importers.dialects import frameworks, langchain, responses
from workbench.importers.dialects.chat import ROLES, add_chat, add_plain_chat
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.metering import note_details
from workbench.importers.dialects.text_turns import (
    add_results,
    add_written,
    calls_are_text,
    reread_as_text,
)

_SPEAKER_KEYS = ("role", "from", "speaker", "sender", "author")
_CONTENT_KEYS = ("content", "parts", "value", "text", "toolcalls", "functioncall")


def read_messages(
    entries: Iterable[Any], catalogue: Catalogue | None = None, *, text_calls: bool | None = None
) -> Conversation:
    """Read a log's message list, one message an entry; raise ValueError at an entry that is none.

    `text_calls` says whether calls are written as text. By default they are only if the log has
    no structured call and shows that convention.
    """
    conversation = Conversation()
    for entry in entries:
        add_message(conversation, entry)
    return with_text_calls(conversation, catalogue, text_calls=text_calls)


def with_text_calls(
    conversation: Conversation, catalogue: Catalogue | None, *, text_calls: bool | None = None
) -> Conversation:
    """The conversation, read again for calls written as text where that is its convention."""
    if conversation.calls or text_calls is False:
        return conversation
    if not text_calls and not calls_are_text(conversation.messages):
        return conversation
    tools = {tool.name: tool for tool in catalogue.tools} if catalogue else {}
    reread = reread_as_text(conversation.messages, tools)
    reread.model = conversation.model
    return reread


def add_message(conversation: Conversation, entry: Any) -> None:
    """Add one entry of a message list."""
    if type(entry) is dict and add_plain_chat(conversation, entry):
        return
    if (chat := frameworks.as_chat(fold(entry))) is not None:
        for message in chat:
            add_chat(conversation, message, message["role"])
        return
    message = _opened(entry)
    speaker = _speaker(message)
    if not speaker and responses.is_item(message):
        responses.add_item(conversation, message)
        note_details(conversation, message)
    elif speaker == "functioncall":
        _add_call_turn(conversation, as_text(first(message, "value", "content")))
    elif speaker == "observation":
        add_results(conversation, as_text(first(message, "value", "content")))
    elif speaker in ROLES:
        add_chat(conversation, message, ROLES[speaker])
    elif "parts" in message and not speaker:
        add_chat(conversation, message, "user")  # Gemini's default role.
    else:
        written = first(message, *_SPEAKER_KEYS)
        cause = "has no role" if written is None else f"has the unknown role {str(written)[:40]!r}"
        raise ValueError(f"message {len(conversation.messages)} {cause}")


def is_message(entry: Any) -> bool:
    """Whether a value is an entry of a message list, in any dialect."""
    if _is_plain(entry) or frameworks.as_chat(fold(entry)) is not None:
        return True
    message = _opened(entry) if isinstance(entry, dict) else {}
    speaker = _speaker(message)
    if speaker in ROLES or speaker == "functioncall":
        return any(key in message for key in _CONTENT_KEYS)
    return responses.is_item(message) or (not speaker and isinstance(message.get("parts"), list))


def speaker_of(entry: Any) -> str:
    """Who speaks in an entry of a list, as the log spells it."""
    return as_text(first(fold(entry), *_SPEAKER_KEYS))


def _is_plain(entry: Any) -> bool:
    """Whether it has a standard role and content under their standard keys, as nearly all do."""
    spoken = type(entry) is dict and entry.get("role") in ("user", "assistant", "tool", "system")
    return spoken and ("content" in entry or "parts" in entry)


def _opened(entry: Any) -> Json:
    if isinstance(entry, list) and len(entry) == 2:
        return {"role": entry[0], "content": entry[1]}
    message = fold(entry)
    if message.keys() & {"type", "kwargs", "additionalkwargs"} and not responses.is_item(message):
        return langchain.unwrap(message)
    return message


def _speaker(message: Json) -> str:
    speaker = first(message, *_SPEAKER_KEYS)
    speaker = fold(speaker).get("role", speaker)
    # Some tracers write an enum's repr, as in "MessageRole.USER".
    return word(speaker).rpartition(".")[2]


def _add_call_turn(conversation: Conversation, text: str) -> None:
    """ShareGPT's `function_call` speaker says nothing but JSON calls, perhaps after thinking."""
    thought, _, text = text.rpartition("</think>")
    prose, calls = parse_objects(text, {}, expected=True) or (text, [])
    conversation.say("assistant", prose, thought.replace("<think>", "").strip())
    add_written(conversation, calls)
