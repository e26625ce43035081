"""The command-line agents' own OpenTelemetry, put in the GenAI convention by a table of names."""

from hashlib import blake2b
from typing import Any

from classifiers.text.literals import as_text
from workbench.importers.base.shapes import Json, decoded, dig, first, fold, listed
from workbench.importers.base.values import as_number, as_outcome, total

FROM_A_LOG = "workbench.from_a_log"
"""Marks a span that was made of a log record."""

_OPERATION = "gen_ai.operation.name"
# By an event's name without its program's, or by a span's type.
_OPERATIONS = {
    **dict.fromkeys(("user_prompt", "api_request", "api_response", "llm_request"), "chat"),
    **dict.fromkeys(("response.completed", "llm_call"), "chat"),
    **dict.fromkeys(("tool_result", "tool_call", "tool"), "execute_tool"),
    "interaction": "invoke_agent",
}
_NAMES = {
    "gen_ai.conversation.id": ("conversation.id", "session.id"),
    "gen_ai.request.model": ("model",),
    "gen_ai.tool.name": ("tool_name", "function_name"),
    "gen_ai.tool.call.id": ("tool_use_id", "call_id", "gen_ai.tool.call_id"),
    "gen_ai.tool.call.arguments": ("tool_input", "arguments", "function_args", "tool_parameters"),
    "gen_ai.tool.call.result": ("output", "content"),
    "gen_ai.usage.output_tokens": ("output_tokens", "output_token_count"),
    "gen_ai.usage.cost": ("cost_usd",),
    "input.value": ("user_prompt", "prompt"),
}
_INPUT_TOKENS = ("input_tokens", "input_token_count", "cache_read_tokens", "cache_creation_tokens")
_ARGUMENTS = {"full_command": "command", "file_path": "file_path"}
_WITHHELD = ("<REDACTED>", "[REDACTED]")


def span_of_event(name: str, attributes: Json, time: float | None) -> tuple[str, Json] | None:
    """A log record as a span, with its session in place of a trace; None if it is of no step."""
    session = as_text(first(attributes, *_NAMES["gen_ai.conversation.id"]))
    kind = attributes.get("event.kind") if name.endswith("_event") else name.rpartition(".")[2]
    if not session or kind not in _OPERATIONS:
        return None
    seconds = (as_number(attributes.get("duration_ms")) or 0) / 1000
    return session, {
        "id": blake2b(
            as_text([time, attributes]).encode(errors="replace"), digest_size=8
        ).hexdigest(),
        "parent": "",
        "name": name,
        "start": time and time - seconds,
        "end": time,
        "error": None,
        "attributes": attributes | {"span.type": kind, FROM_A_LOG: True},
        "events": [],
    }


def operation_of(span: Json) -> str | None:
    """What an agent's own span is of; None for any other span."""
    attributes = span["attributes"]
    is_own = FROM_A_LOG in attributes or span["name"].startswith("claude_code.")
    if is_own:
        return _OPERATIONS.get(
            as_text(attributes.get("span.type")) or span["name"].partition(".")[2]
        )
    named = attributes.get(_OPERATION)
    return _OPERATIONS[named] if named in ("llm_call", "tool_call") else None


def in_convention(spans: list[Json]) -> list[Json]:
    """The spans of a trace, with those of a command-line agent under the convention's names."""
    runs = {span["parent"]: span for span in spans if span["name"].endswith(".tool.execution")}
    return [
        _translated(span, operation, runs.get(span["id"]))
        if (operation := operation_of(span))
        else span
        for span in spans
    ]


def _translated(span: Json, operation: str, run: Json | None) -> Json:
    """A tool's result may be in an event of its span, and how it went on a child span."""
    own = {k: v for holder in (*span["events"], span["attributes"]) for k, v in holder.items()}
    own |= {
        key: run["attributes"][key]
        for key in ("success", "error")
        if run and key in run["attributes"]
    }
    common = {
        name: value
        for name, keys in _NAMES.items()
        if (value := first(own, *keys)) is not None and value not in _WITHHELD
    }
    if (tokens := total(own.get(key) for key in _INPUT_TOKENS)) is not None:
        common["gen_ai.usage.input_tokens"] = tokens
    error = span["error"]
    if operation == "execute_tool":
        arguments = {name: own[key] for key, name in _ARGUMENTS.items() if key in own}
        result, failed = _wrapped_result(own.get("gen_ai.output.messages"))
        told = {
            "gen_ai.tool.call.arguments": arguments
            or dig(decoded(own.get("gen_ai.input.messages")), "args"),
            "gen_ai.tool.call.result": result,
        }
        common = {name: value for name, value in told.items() if value is not None} | common
        if failed or as_outcome(own.get("success")) is False:
            error = as_text(own.get("error"))
        # A result that is not recorded still came.
        common.setdefault("gen_ai.tool.call.result", error or "")
    return span | {
        "error": error,
        "attributes": common | span["attributes"] | {_OPERATION: operation},
    }


def _wrapped_result(written: Any) -> tuple[Any, bool]:
    call = fold(decoded(written))
    parts = listed(dig(call, "response", "responseparts"))
    response = fold(dig(next(iter(parts), None), "functionresponse", "response"))
    return first(response, "output", "error") or response or None, call.get("status") in (
        "error",
        "cancelled",
    )
