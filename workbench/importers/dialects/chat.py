"""Messages that have a role: OpenAI Chat, and the dialects that only respell it."""

from typing import Any

from classifiers.records import Role
from classifiers.text.literals import as_text, parse_arguments
from workbench.importers.base.fields import NAMES
from workbench.importers.base.shapes import Json, decoded, first, fold, listed, word
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.metering import named_agent, note_details
from workbench.importers.dialects.parts import (
    Parts,
    Request,
    Result,
    content_text,
    error_flag,
    read_parts,
)

_SPELLINGS: dict[Role, str] = {
    "system": "system developer",
    "user": "user human customer",
    "assistant": "assistant ai model gpt agent bot chatbot toolcall",
    "tool": "tool function observation toolresponse toolresult functionresponse ipython"
    " environment env tooloutput functionresult",
}
ROLES: dict[str, Role] = {
    name: role for role, names in _SPELLINGS.items() for name in names.split()
}

_CONTENT_KEYS = ("content", "parts", "value", "text", "contents", "refusal")
_NAME_KEYS = ("name", "functionname", "toolname", "function", "tool", "action", "api")
_RESULT_KEYS = tuple(n for n in NAMES["result"] if n.startswith(("tool", "api", "function", "obs")))
_NO_CALLS = frozenset({*_CONTENT_KEYS, "tools", "functions", "expectedtoolcalls"})
_PLAIN_KEYS = frozenset({"role", "content", "tool_calls", "tool_call_id", "name"})


def add_plain_chat(conversation: Conversation, message: Json) -> bool:
    """Add a message if it is Chat to the letter, as nearly all are, without respelling its keys."""
    role, content = message.get("role"), message.get("content")
    if not (content is None or type(content) is str) or not _PLAIN_KEYS.issuperset(message):
        return False
    if role == "assistant" and "name" in message:
        return False
    if role == "tool":
        conversation.say(role)
        conversation.answer(content, message.get("tool_call_id"), message.get("name"))
    elif role == "assistant":
        conversation.say(role, content or "")
        for call in (calls := listed(decoded(message.get("tool_calls") or None))):
            _add_request(conversation, read_request(call))
        if calls and not (type(calls[0]) is dict and "function" in calls[0]):
            _add_own_results(conversation, calls, None)
    elif role == "system" or (role == "user" and not message.get("tool_calls")):
        conversation.say(role, content or "")
    else:
        return False
    return True


def add_chat(conversation: Conversation, message: Json, role: Role) -> None:
    """Add a folded message."""
    content = first(message, *_CONTENT_KEYS)
    parts = _tool_parts(message, content) if role == "tool" else read_parts(content)
    requests = _requests(message)
    listed_calls = listed(message.get("toolcalls"))
    if role == "assistant" and not (requests or parts.requests):
        listed_calls = _unfamiliar_calls(message)
        requests = list(map(read_request, listed_calls))
    if requests:
        # LangChain repeats in `tool_calls` the calls of a provider's own blocks.
        parts.requests = requests
    if parts.requests and not parts.results and role != "user":
        role = "assistant"
    elif parts.results and not parts.requests and not parts.text:
        role = "tool"
    action = message.get("action")
    if (
        role == "assistant"
        and isinstance(action, str)
        and not parts.requests
        and "Action:" not in parts.text
    ):
        parts.texts.append(action and f"Action: {action}")  # Kept apart, it is still written.
    reasoning = first(message, "reasoningcontent", "reasoning", "thinking")
    parts.thoughts.append(reasoning if isinstance(reasoning, str) else "")
    conversation.say(role, parts.text, "\n".join(filter(None, parts.thoughts)))
    if agent := named_agent(message, role):
        conversation.stamp(agent=agent)
    for request in parts.requests:
        if role == "user":
            conversation.extend(f"{as_text(request.name)}({as_text(request.arguments)})")
        else:
            _add_request(conversation, request)
    for result in parts.results:
        code = first(message, "exitcode", "returncode")
        conversation.answer(*result, exit_code=code if type(code) is int else None)
    if role == "assistant":
        _add_own_results(conversation, listed_calls, message)
    note_details(conversation, message)


def _add_own_results(conversation: Conversation, calls: list[Any], message: Json | None) -> None:
    """Some logs keep a result in its call, or in the reply that made the call."""
    made = conversation.latest_calls()
    for index, call in zip(made, calls if len(calls) == len(made) else (), strict=False):
        folded = fold(call)
        result = first(folded, *NAMES["result"])
        if result is None and message and len(made) == 1:
            result = first(message, *_RESULT_KEYS)
        if result is not None and conversation.calls[index].result is None:
            conversation.settle(index, content_text(result), error_flag(folded))


def read_request(raw: Any) -> Request:
    """One entry of `tool_calls`, wrapped in `function` or flat, or the JSON of one."""
    if type(raw) is str:
        raw = decoded(raw)
    if type(raw) is dict and type(function := raw.get("function")) is dict:
        name, arguments = function.get("name"), function.get("arguments")
        if name is not None and arguments is not None:
            return Request(name, arguments, raw.get("id"))
    if (
        type(raw) is dict
        and "arguments" in raw
        and (name := raw.get("function_name") or raw.get("tool_name"))
    ):
        return Request(name, raw["arguments"], raw.get("tool_call_id") or raw.get("id"))
    call = fold(raw)
    if not call:
        return Request("", raw)
    call_id = first(call, "id", "toolcallid", "callid")
    if custom := fold(call.get("custom")):
        return Request(custom.get("name"), {"input": custom.get("input")}, call_id)
    inner = fold(call.get("function")) or call
    name, arguments = first(inner, *_NAME_KEYS), first(inner, *NAMES["arguments"])
    return Request(name, arguments, call_id, as_text(call.get("parseerror")) or None)


def is_request(raw: Any) -> bool:
    """Whether a value has the shape of a call: a tool's name with arguments, and no definition."""
    call = fold(decoded(raw))
    inner = fold(call.get("function")) or call
    arguments = decoded(first(inner, *NAMES["arguments"]))
    is_named = isinstance(first(inner, *_NAME_KEYS), str) and "description" not in inner
    return is_named and isinstance(arguments, dict) and "properties" not in arguments


def _unfamiliar_calls(message: Json) -> list[Any]:
    """The calls that a reply holds under a key that no dialect has."""
    held = (
        listed(value)
        for key, value in message.items()
        if key not in _NO_CALLS and isinstance(value, dict | list)
    )
    return next((calls for calls in held if calls and all(map(is_request, calls))), [])


def _requests(message: Json) -> list[Request]:
    requests = [read_request(call) for call in listed(decoded(message.get("toolcalls") or None))]
    if message.get("functioncall") and not requests:
        requests.append(read_request(message["functioncall"]))
    for call in listed(message.get("invalidtoolcalls")):
        complaint = as_text(fold(call).get("error")) or "the framework could not parse the call"
        requests.append(read_request(call)._replace(complaint=complaint))
    return requests


def _add_request(conversation: Conversation, request: Request) -> None:
    name, arguments, call_id, complaint = request
    if complaint is None:
        conversation.call(name, arguments, call_id)
    else:
        cause = parse_arguments(arguments)[2] or complaint
        conversation.add_call(as_text(name), {}, as_text(arguments or complaint), cause, call_id)


def _tool_parts(message: Json, content: Any) -> Parts:
    """A tool's message is one result of any type, unless it is made of result blocks."""
    if isinstance(content, list) and (parts := read_parts(content)).results:
        return parts
    call_id = first(message, "toolcallid", "callid", "tooluseid", "toolcallids", "id")
    text, error = content_text(content), message.get("error")
    if not text and isinstance(error, dict | str) and word(error) != "false":
        text = as_text(fold(error).get("message") or error)
    name = first(message, "name", "function", "toolname")
    return Parts(
        results=[Result(text, next(iter(listed(call_id)), None), name, error_flag(message))]
    )
