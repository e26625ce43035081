"""Calls inside tags or after a marker token, as JSON, Python or one of the XML spellings."""

import re
from itertools import islice
from typing import Any

from classifiers.text.call_syntax.objects import parse_objects
from classifiers.text.call_syntax.python import parse_python_calls
from classifiers.text.call_syntax.written import Parsed, TextCall, Tools, properties, text_call
from classifiers.text.literals import bracket_end, parse_literal

_BLOCK = re.compile(
    r"<(?P<tag>tool_calls?|function_calls?|functioncall|toolcall|tool_use)>"
    r"(?P<body>.*?)(?:</(?P=tag)>|(?=<(?P=tag)>)|\Z)"
    r"|(?:\[TOOL_CALLS\]|<\|python_tag\|>|<\|tool_call\|>)"
    r"(?P<marked>.*?)(?:<\|eo[mt]_id\|>|(?=\[TOOL_CALLS\])|\Z)"
    r"|(?P<bare><function=.*?(?:</function>|\Z)|<invoke name=.*?(?:</invoke>|\Z))",
    re.DOTALL | re.IGNORECASE,
)
_FUNCTION = re.compile(
    r"""<(?:function=|invoke name=)["']?([^<>"'\n]+)["']?>(.*?)(?:</(?:function|invoke)>|\Z)""",
    re.DOTALL,
)
_PARAMETER = re.compile(
    r"""<parameter(?:=| name=)["']?([^<>"'\n]+)["']?>(.*?)"""
    r"(?:</parameter>(?=\s*(?:<parameter|\Z))|(?=<parameter[= ])|\Z)",
    re.DOTALL,
)
_KEY_VALUE = re.compile(
    r"<arg_key>([^<]*)</arg_key>\s*<arg_value>(.*?)(?:</arg_value>|\Z)", re.DOTALL
)
_TAGGED_VALUE = re.compile(
    r"<(?:tool_calls?|function_calls?|functioncall|toolcall|tool_use|function=[^<>\n]{1,200})>"
    r"\s{0,40}(?:```json\s{1,40})?[\w.\-]{0,200}\s{0,40}(?=[{\[(])",
    re.IGNORECASE,
)
_OBJECT = re.compile(r"""\{\s{0,40}["']""")
_MOST_OBJECTS = 100
_SHIELD = "\uf8fe"
"""A character for private use, which stands for `<` while the tags around it are found."""
_NAME_FIRST = re.compile(r"([\w.\-]+)\s*(?:\[ARGS\])?(?=\{|<arg_key>|\Z)")


def parse_tags(text: str, tools: Tools) -> Parsed | None:
    """Read every tagged call in `text`; None if it has none."""
    calls: list[TextCall] = []

    def take(block: re.Match[str]) -> str:
        body = (
            (block["body"] or block["marked"] or block["bare"] or "").strip().replace(_SHIELD, "<")
        )
        closed = block["tag"] and block.group().lower().endswith(f"</{block['tag'].lower()}>")
        found = _body(body, tools)
        if not found and not (closed and body):
            return block.group()  # Prose that only mentions a tag.
        calls.extend(found or [TextCall("", {}, body, "the tag holds no call")])
        return ""

    prose = _BLOCK.sub(take, _shielded(text)).replace(_SHIELD, "<")
    return (prose.strip(), calls) if calls else None


def is_quoted(text: str, start: int, position: int) -> bool:
    """Whether a place in a text is within a tagged call, or an object that opens after `start`."""
    if text[position] == "<" and _shielded(text)[position] == _SHIELD:
        return True
    for opening in islice(_OBJECT.finditer(text, start, position), _MOST_OBJECTS):
        end = bracket_end(text, opening.start())
        if end is not None and end > position and _is_value(text[opening.start() : end]):
            return True
    return False


def _shielded(text: str) -> str:
    """Hide the tags within a well-formed call's arguments, so that they end nothing."""
    pieces, position = [], 0
    for opening in islice(_TAGGED_VALUE.finditer(text), _MOST_OBJECTS):
        start = opening.end()
        end = bracket_end(text, start) if start >= position else None
        if end and "<" in text[start:end] and (text[start] == "(" or _is_value(text[start:end])):
            pieces += [text[position:start], text[start:end].replace("<", _SHIELD)]
            position = end
    return "".join([*pieces, text[position:]])


def _is_value(text: str) -> bool:
    try:
        parse_literal(text)
    except ValueError:
        return False
    return True


def _body(body: str, tools: Tools) -> list[TextCall]:
    body = body.removeprefix("```json").strip("`\n ")
    if body.startswith("<"):
        return [_xml_call(name.strip(), inner, tools) for name, inner in _FUNCTION.findall(body)]
    if named := _NAME_FIRST.match(body):
        return [_xml_call(named.group(1), body[named.end() :], tools)]
    parsed = parse_python_calls(body, tools)
    if parsed is None and body.startswith(("{", "[")) and body != "[]":
        parsed = parse_objects(body, tools, expected=True)
    return parsed[1] if parsed else []


def _xml_call(name: str, body: str, tools: Tools) -> TextCall:
    pairs = _PARAMETER.findall(body) or _KEY_VALUE.findall(body)
    if not pairs:
        return text_call(name, body)
    declared = properties(name, tools)
    return TextCall(name, {k.strip(): xml_value(v, declared.get(k.strip())) for k, v in pairs})


def xml_value(text: str, schema: Any) -> Any:
    """XML quotes nothing, so only the schema can tell the string 5 from the number."""
    kinds, bare = _kinds(schema), text.strip()
    if "null" in kinds and bare in ("null", "None"):
        return None
    if "string" in kinds:
        # Templates put a line break on each side of a value. Indentation is the value's own.
        return text.removeprefix("\n").removesuffix("\n") if "\n" in bare else bare
    if "boolean" in kinds and bare.lower() in ("true", "false"):
        return bare.lower() == "true"
    try:
        value = parse_literal(bare)
    except ValueError:
        return bare
    # With no schema, text that a number would not give back, such as 1.10 or 1e5, stays text.
    return bare if not kinds and type(value) in (int, float) and str(value) != bare else value


def _kinds(schema: Any) -> set[str]:
    """The types that a schema allows, through its unions and its lists of values."""
    if not isinstance(schema, dict):
        return set()
    declared = schema.get("type")
    kinds = {
        k for k in (declared if isinstance(declared, list) else [declared]) if isinstance(k, str)
    }
    for key in ("anyOf", "oneOf", "allOf"):
        for member in schema[key] if isinstance(schema.get(key), list) else ():
            kinds |= _kinds(member)
    values = schema["enum"] if isinstance(schema.get("enum"), list) else [schema.get("const")]
    return kinds | ({"string"} if any(isinstance(value, str) for value in values) else set())
