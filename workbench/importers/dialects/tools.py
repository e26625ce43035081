"""Tool definitions: OpenAI, Anthropic, Gemini, Bedrock, MCP, BFCL and TRAJECT-Bench."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import msgspec

from classifiers.records import Catalogue, Message, Tool
from classifiers.text.literals import as_text, bracket_end
from workbench.importers.base.shapes import Json, decoded, first, fold, listed, objects, word
from workbench.importers.dialects.schemas import parameters_schema

_LIST_KEYS = ("tools", "functions", "functiondeclarations", "result")
_SERVER_LISTS = {*_LIST_KEYS, "resources", "resourcetemplates", "prompts", "tags"}
_TASK_KEYS = {"taskid", "messages", "input", "query", "prompt", "question", "success", "error"}
_NAME_KEYS = ("name", "toolname", "nameformodel")
SCHEMA_KEYS = ("parametersjsonschema", "inputschema", "parameters", "argsschema", "params")
DESCRIPTION_KEYS = ("description", "tooldescription", "descriptionformodel")
_TOOLS_TAG = re.compile(r"<tools>([^<].*?)(?:</tools>|\Z)", re.DOTALL)
_HOSTED_VERSION = re.compile(r"_preview.*|_\d{4}_?\d\d_?\d\d$")


def read_catalogue(definitions: Any, *, supplied: bool = False) -> Catalogue | None:
    """The catalogue that a value defines; None if it defines no tool.

    Logs repeat one catalogue in every record, so equal definitions are converted once.
    """
    if not definitions:
        return None
    return _catalogue(msgspec.json.encode(definitions), supplied)


@lru_cache(maxsize=256)
def _catalogue(encoded: bytes, supplied: bool) -> Catalogue | None:
    distinct = {msgspec.json.encode(t): t for t in read_tools(msgspec.json.decode(encoded))}
    if not distinct:
        return None
    return Catalogue.of(distinct.values(), supplied=supplied, written=encoded.decode())


def read_tools(definitions: Any) -> Iterator[Tool]:
    """The tools of a definition, a list of them, an object that holds such a list, or its JSON."""
    for raw in listed(decoded(definitions)):
        raw = decoded(raw)
        item = fold(raw)
        inner = first(item, *_LIST_KEYS)
        if isinstance(raw, list) or isinstance(inner, dict | list):
            yield from read_tools(raw if isinstance(raw, list) else inner)
        elif tool := _tool(item):
            yield tool
        elif item and all(_has_schema(fold(value)) for value in raw.values()):
            yield from read_tools([{"name": name, **value} for name, value in raw.items()])


def is_catalogue(value: Any) -> bool:
    """Whether a value is a catalogue, or a part of one, and nothing else."""
    item = fold(value[0] if isinstance(value, list) and value else value)
    if isinstance(inner := first(item, *_LIST_KEYS), dict | list):
        # A log's record may list its tools too, beside a task or a conversation.
        lists = {key for key, value in item.items() if isinstance(value, list)}
        return lists <= _SERVER_LISTS and not item.keys() & _TASK_KEYS and is_catalogue(inner)
    item = _unwrapped(item)
    described = "description" in item or "tooldescription" in item or "inputschema" in item
    schema = fold(first(item, *SCHEMA_KEYS))
    named = isinstance(first(item, *_NAME_KEYS), str)
    is_call = item.keys() & {"result", "output", "taskid"}
    return named and _has_schema(item) and not is_call and (described or "properties" in schema)


def prompt_catalogue(messages: Iterable[Message]) -> Catalogue | None:
    """The tools that a prompt lists between `<tools>` tags, as a list or one after another."""
    for message in messages:
        if message.role == "assistant":
            break
        if "<tools>" in message.content:
            text = "\n".join(_TOOLS_TAG.findall(message.content))
            return read_catalogue(list(_bracketed(text)))
    return None


def _bracketed(text: str) -> Iterator[str]:
    position = 0
    while opening := re.compile(r"[\[{]").search(text, position):
        position = bracket_end(text, opening.start()) or len(text)
        yield text[opening.start() : position]


def _unwrapped(item: Json) -> Json:
    inner = first(item, "function", "toolspec", "custom")
    return fold(inner) if isinstance(inner, dict) else item


def _has_schema(item: Json) -> bool:
    return any(key in item for key in (*SCHEMA_KEYS, "requiredparameters"))


def _tool(item: Json) -> Tool | None:
    kind = item.get("type")
    item = _unwrapped(item)
    name = first(item, *_NAME_KEYS)
    if name is None and isinstance(kind, str) and word(kind) not in ("function", "mcp", "object"):
        return Tool(_HOSTED_VERSION.sub("", kind))
    if not isinstance(name, str) or not name:
        return None
    hint = fold(item.get("annotations")).get("readonlyhint", item.get("readonly"))
    description = as_text(first(item, *DESCRIPTION_KEYS))
    return Tool(name, description, _parameters(item), hint if isinstance(hint, bool) else None)


def _parameters(item: Json) -> Json | None:
    if "requiredparameters" in item or "optionalparameters" in item:
        return _listed_parameters(item)
    schema = decoded(first(item, *SCHEMA_KEYS))
    if isinstance(schema, dict) and set(schema) == {"json"}:
        schema = decoded(schema["json"])
    return parameters_schema(schema)


def _listed_parameters(item: Json) -> Json | None:
    """RapidAPI's two lists. Their `default` is mostly a sample value, so it is kept as one."""
    properties = {}
    for key in ("requiredparameters", "optionalparameters"):
        for parameter in objects(item.get(key)):
            sample = parameter.get("default")
            properties[as_text(parameter.get("name"))] = {
                "type": parameter.get("type"),
                "description": parameter.get("description") or None,
                "examples": None if sample in (None, "") else [sample],
                "required": key == "requiredparameters",
            }
    return parameters_schema({"type": "object", "properties": properties})
