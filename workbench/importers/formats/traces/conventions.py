"""What a span's attributes mean: OTel GenAI in each version, OpenInference, and their kin."""

import re
from contextlib import suppress
from typing import Any

from classifiers.text.literals import as_text, parse_literal
from workbench.importers.base.shapes import Json, decoded, first, fold, listed, word
from workbench.importers.base.values import as_number
from workbench.importers.dialects.payloads import offered_tools, request_entries
from workbench.importers.dialects.tools import is_catalogue
from workbench.importers.formats.traces.assistants import operation_of
from workbench.importers.formats.traces.envelopes import nest, subtree
from workbench.importers.formats.traces.spans import Kind, Span, cut_short

_KIND_KEYS = ("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind")
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(
        (
            "llm",
            "chat",
            "chatmodel",
            "generation",
            "textcompletion",
            "generatecontent",
            "completion",
        ),
        "model",
    ),
    **dict.fromkeys(("tool", "executetool"), "tool"),
    **dict.fromkeys(("agent", "invokeagent"), "agent"),
}
_TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_CALL_ID = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
_INPUT = (
    *("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "tool_arguments"),
    *("ai.toolCall.args", "ai.toolCall.input", "input.value", "traceloop.entity.input"),
)
_OUTPUT = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "tool_response"),
    *("ai.toolCall.result", "ai.toolCall.output", "output.value", "traceloop.entity.output"),
)
_MODEL = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "ai.model.id")
_INPUT_TOKENS = (
    "gen_ai.usage.input_tokens",
    "gen_ai.usage.prompt_tokens",
    "llm.token_count.prompt",
)
_OUTPUT_TOKENS = (
    "gen_ai.usage.output_tokens",
    "gen_ai.usage.completion_tokens",
    "llm.token_count.completion",
)
_DEFINITIONS = ("gen_ai.tool.definitions", "llm.request.functions", "ai.prompt.tools")
_OWN_NAMES = {
    "mlflow.spanType": "openinference.span.kind",
    "mlflow.spanInputs": "input.value",
    "mlflow.spanOutputs": "output.value",
    "mlflow.llm.model": "llm.model_name",
    "mlflow.chat.tools": "gen_ai.tool.definitions",
    "mlflow.chat.tokenUsage": "usage",
    "mlflow.trace.session": "session.id",
    "tool_call_id": "tool.id",
    "langfuse.observation.type": "openinference.span.kind",
    "langfuse.observation.input": "input.value",
    "langfuse.observation.output": "output.value",
    "langfuse.observation.model.name": "llm.model_name",
    "langfuse.observation.usage_details": "usage",
    "langfuse.observation.metadata.tool_call_id": "tool.id",
    "langfuse.session.id": "session.id",
}
_MESSAGES = ("gen_ai.input.messages", "gen_ai.output.messages", "ai.prompt.messages")
_NUMBERED = re.compile(r"(?:llm\.input_messages|gen_ai\.prompt)\.(\d{1,6})\.")
_HIDDEN = "__REDACTED__"


def read_span(plain: Json) -> Span:
    """Interpret a span that `envelopes.find_spans` found."""
    attributes = {key: value for key, value in plain["attributes"].items() if value != _HIDDEN}
    # Logfire keeps the events of the 1.28 convention in an attribute.
    events = [*plain["events"], *listed(decoded(attributes.get("events")))]
    events = [event for event in events if isinstance(event, dict)]
    attributes = _in_common_terms(attributes)
    for event in events:
        if "exception.type" in event:
            attributes.setdefault("exception.type", event["exception.type"])
        if event.get("event.name") == "gen_ai.client.inference.operation.details":
            attributes = event | attributes
    span = Span(plain["id"], plain["parent"], _kind(attributes), plain["name"])
    # The tracer writes these as JSON itself, so if one breaks off, the tracer cut it.
    whole = {key: found for key in _MESSAGES if (found := cut_short(attributes.get(key)))}
    attributes |= whole
    numbers = [int(found[1]) for found in map(_NUMBERED.match, attributes) if found]
    if whole:
        span.gap = "values_cut"
    elif span.kind != "other" and (plain.get("dropped") or min(numbers, default=0)):
        span.gap = "history_trimmed"
    span.start, span.end, span.error = plain["start"], plain["end"], plain["error"]
    span.attributes, span.model = attributes, as_text(first(attributes, *_MODEL))
    span.input, span.output = first(attributes, *_INPUT), first(attributes, *_OUTPUT)
    span.agent = as_text(first(attributes, "gen_ai.agent.name", "agent.name")) or None
    if word(attributes.get("langfuse.observation.level")) == "error" and span.error is None:
        span.error = as_text(attributes.get("langfuse.observation.status_message"))
    if span.kind == "agent":
        span.name = span.name.removeprefix("invoke_agent").removesuffix(".run").strip()
    if span.kind == "tool":
        _read_tool(span, events)
    else:
        _read_exchange(span, events)
    return span


def is_agent_work(plain: Json) -> bool:
    """Whether a span or a log record is of a model, a tool or an agent, and not mere plumbing."""
    if "event" in plain or operation_of(plain):
        return True
    return _kind(_in_common_terms(plain["attributes"])) != "other"


def _in_common_terms(attributes: Json) -> Json:
    """MLflow and Langfuse have names of their own, and MLflow writes every value as JSON."""
    if "mlflow.spanType" in attributes:
        attributes = {key: _unquoted(value) for key, value in attributes.items()}
    elif "langfuse.observation.type" not in attributes:
        return attributes
    own = {common: attributes[key] for key, common in _OWN_NAMES.items() if key in attributes}
    return {key: _unquoted(value) for key, value in own.items()} | attributes


def _unquoted(value: Any) -> Any:
    if isinstance(value, str) and (value.startswith('"') or value == "null"):
        with suppress(ValueError):
            return parse_literal(value)
    return value


def _kind(attributes: Json) -> Kind:
    if as_text(attributes.get("gen_ai.tool.name")).startswith("(merged"):
        return "other"  # ADK sums up parallel calls in one more span.
    declared = [word(attributes[key]) for key in _KIND_KEYS if key in attributes]
    if kind := next((_KINDS[name] for name in declared if name in _KINDS), None):
        return kind
    if attributes.get("mcp.method.name") == "tools/call":
        return "tool"
    if "gen_ai.tool.name" in attributes or "ai.toolCall.name" in attributes:
        return "tool"
    content = ("gen_ai.prompt", "gen_ai.completion", "gen_ai.input.", "ai.prompt.messages")
    asked = attributes.get("gcp.vertex.agent.llm_request") not in (None, "{}")
    if not declared and (asked or any(key.startswith(content) for key in attributes)):
        return "other" if word(attributes.get("llm.request.type")) == "embedding" else "model"
    return "other"


def _read_tool(span: Span, events: list[Json]) -> None:
    attributes = span.attributes
    span.name = as_text(first(attributes, *_TOOL_NAME)) or span.name.removeprefix("execute_tool ")
    span.call_id = as_text(first(attributes, *_CALL_ID))
    span.name = span.name.removeprefix("tools/call ")
    if span.name.startswith("handoff to ") and not span.call_id:
        span.input = span.output = None  # They name the two agents, and are not the call's own.
    for event in events:
        if event.get("event.name") == "gen_ai.tool.message" and span.input is None:
            span.input = event.get("content")
        elif event.get("event.name") == "gen_ai.choice" and span.output is None:
            span.output = event.get("message")
    schema = decoded(first(attributes, "gen_ai.tool.json_schema", "tool.parameters"))
    # One instrumentor puts the call's arguments where the others put the schema.
    if isinstance(schema, dict) and schema != decoded(span.input):
        description = first(attributes, "gen_ai.tool.description", "tool.description")
        span.tools = [{"name": span.name, "description": description, "parameters": schema}]


def _read_exchange(span: Span, events: list[Json]) -> None:
    attributes = span.attributes
    request = _first_tree(attributes, "gcp.vertex.agent.llm_request") or span.input
    history = _history(attributes, events)
    if history:
        system = decoded(attributes.get("gen_ai.system_instructions"))
        span.input = {"system": system, "messages": history}
    else:
        span.input = request
    span.output = _reply(attributes, events) or span.output
    span.tools = span_definitions(attributes) or listed(offered_tools(decoded(request)))
    if span.kind == "model" and "langfuse.observation.type" in attributes and not span.tools:
        span.tools = [
            c for entry in request_entries(request) if is_catalogue(c := fold(entry).get("content"))
        ]
    tokens = first(attributes, *_INPUT_TOKENS), first(attributes, *_OUTPUT_TOKENS)
    span.usage = (
        {"input": tokens[0], "output": tokens[1]}
        if tokens != (None, None)
        else decoded(attributes.get("usage"))
    )
    span.cost = as_number(
        first(attributes, "llm.cost.total", "gen_ai.usage.cost", "operation.cost")
    )


def span_definitions(attributes: Json) -> list[Any]:
    """The tools that a model's span says were on offer."""
    tools = [_field(entry, "tool") for entry in listed(subtree(attributes, "llm.tools"))]
    settings = fold(
        _first_tree(attributes, "model_request_parameters", "llm.invocation_parameters")
    )
    return (
        listed(_first_tree(attributes, *_DEFINITIONS))
        or [tool["json_schema"] for tool in tools if "json_schema" in tool]
        or [
            t
            for key in ("functiontools", "outputtools", "tools")
            for t in listed(settings.get(key))
        ]
    )


def _first_tree(attributes: Json, *prefixes: str) -> Any:
    return next(filter(None, (subtree(attributes, prefix) for prefix in prefixes)), None)


def _history(attributes: Json, events: list[Json]) -> list[Any]:
    written = _first_tree(
        attributes, "gen_ai.input.messages", "gen_ai.prompt", "ai.prompt.messages"
    )
    return (
        [_openinference(entry) for entry in listed(subtree(attributes, "llm.input_messages"))]
        or [_with_parts(entry) for entry in request_entries(written)]
        or [_event_message(e) for e in events if as_text(e.get("event.name")).endswith(".message")]
    )


def _reply(attributes: Json, events: list[Json]) -> Any:
    if messages := listed(subtree(attributes, "llm.output_messages")):
        return [_openinference(entry) for entry in messages]
    if "ai.response.text" in attributes or "ai.response.toolCalls" in attributes:
        calls = attributes.get("ai.response.toolCalls")
        return {"content": attributes.get("ai.response.text"), "tool_calls": calls}
    written = _first_tree(
        attributes, "gen_ai.output.messages", "gen_ai.completion", "gcp.vertex.agent.llm_response"
    )
    if isinstance(written, list):
        return [
            _with_parts({"role": "assistant"} | m) if isinstance(m, dict) else m for m in written
        ]
    choices = [event for event in events if event.get("event.name") == "gen_ai.choice"]
    return written or next((_choice(choice) for choice in choices), None)


def _choice(event: Json) -> Any:
    message = decoded(event.get("message"))
    return _with_parts(
        {"role": "assistant"} | (message if isinstance(message, dict) else {"content": message})
    )


def _event_message(event: Json) -> Any:
    role = as_text(event["event.name"]).split(".")[-2]
    return _with_parts({"role": role, **event})


def _with_parts(message: Any) -> Any:
    """An attribute holds only text, so a message's blocks and calls may be written as JSON."""
    if not isinstance(message, dict):
        return message
    blocks = decoded(message.get("content"))
    kinds = {"type", "text", "toolUse", "toolResult"}
    if (
        isinstance(blocks, list)
        and blocks
        and all(isinstance(b, dict) and b.keys() & kinds for b in blocks)
    ):
        is_data = message.get("role") == "tool" and "toolResult" not in blocks[0]
        message = message if is_data else {**message, "content": blocks}
    return message


def _field(entry: Any, name: str) -> Json:
    """OpenInference's `entry.name`, whether its keys are nested already or still dotted."""
    inner = fold(nest(entry)).get(word(name)) if isinstance(entry, dict) else None
    return inner if isinstance(inner, dict) else {}


def _openinference(entry: Any) -> Json:
    message = _field(entry, "message")
    calls = [_field(call, "tool_call") for call in listed(message.get("tool_calls"))]
    if name := message.get("function_call_name"):
        calls = calls or [{"name": name, "arguments": message.get("function_call_arguments_json")}]
    parts = [_field(part, "message_content") for part in listed(message.get("contents"))]
    texts = [part for part in parts if word(part.get("type")) != "tooluse"]
    return {
        **message,
        "content": message.get("content") or texts or None,
        "contents": None,
        "tool_calls": calls,
    }
