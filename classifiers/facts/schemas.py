"""Check a call's arguments against its tool's JSON Schema."""

import re
from collections.abc import Iterable, Iterator
from copy import copy
from functools import reduce
from typing import Any, Literal

import jsonschema_rs
from propcache import cached_property

from classifiers.records import Catalogue, Record, Tool
from classifiers.text.values import join

_EXAMPLE = re.compile(r"e\.g\.|such as|example\b(?!\.)|for instance|\blike\b")


class Violation(Record, frozen=True):
    """One way in which arguments break a schema."""

    rule: Literal["name", "type", "required", "value"]
    """An unknown argument, a wrong type, an absent argument, or any other constraint."""
    path: str
    """The argument."""
    used: Any = None
    """Its value."""
    wanted: Any = None
    """The known names, the accepted types, the allowed values, or the validator's words."""


class ToolSchema:
    """One tool definition, compiled."""

    def __init__(self, tool: Tool) -> None:
        self.tool = tool
        self.schema = tool.parameters or {}
        properties = self.schema.get("properties")
        self.properties: dict[str, Any] = properties if isinstance(properties, dict) else {}
        self.required = [name for name in _listed(self.schema, "required") if isinstance(name, str)]

    @cached_property
    def validator(self) -> Any:
        """None if there is no schema. Of one that is not valid, the sound parts are checked."""
        if self.tool.parameters is None:
            return None
        return _compile(self.schema) or _compile(_sound_parts(self.schema))

    def offers(self, name: str, value: Any) -> bool:
        """Whether the definition itself gives a value for a parameter, other than as an example."""
        schema = self.properties.get(name)
        if not isinstance(schema, dict):
            return False
        description = f"{self.tool.description} {schema.get('description', '')}".lower()
        stated = str(value).lower() in description and not _EXAMPLE.search(description)
        return stated or value == schema.get("default") or value in _listed(schema, "enum")

    def violations(self, arguments: dict[str, Any]) -> list[Violation]:
        """Everything that is wrong with these arguments."""
        found = list(_unknown_names(arguments, self.schema, ""))
        given = arguments
        if None in arguments.values():
            # Models send null for an optional argument that they do not want, and tools accept it.
            given = {key: value for key, value in arguments.items() if value is not None}
        try:
            if self.validator is not None and not self.validator.is_valid(given):
                found += [v for error in self.validator.iter_errors(given) for v in _read(error)]
        except ValueError:
            pass  # A value that JSON cannot hold, which no schema speaks of.
        return found and [
            v for v in found if not (v.rule == "required" and self._null_fits(v, arguments))
        ]

    def _null_fits(self, violation: Violation, arguments: dict[str, Any]) -> bool:
        return violation.path in arguments and "null" in str(self.properties.get(violation.path))


def _compile(schema: dict[str, Any]) -> Any:
    # Offline, a `$ref` fetches nothing. The first engine runs in linear time; the second, needed
    # for look-arounds, gives up after a bounded amount of backtracking.
    engines = jsonschema_rs.RegexOptions(), jsonschema_rs.FancyRegexOptions(backtrack_limit=10_000)
    for engine in engines:
        try:
            return jsonschema_rs.validator_for(
                schema, offline=True, validate_formats=False, pattern_options=engine
            )
        except (ValueError, jsonschema_rs.ReferencingError):
            continue
    return None


def _sound_parts(schema: Any) -> dict[str, Any]:
    """The types, enumerations and required names, which hand-written schemas mostly get right."""
    if not isinstance(schema, dict):
        return {}
    kept = {key: schema[key] for key in ("type", "enum", "required") if key in schema}
    kept = {key: value for key, value in kept.items() if _compile({key: value})}
    if isinstance(properties := schema.get("properties"), dict):
        kept["properties"] = {name: _sound_parts(inner) for name, inner in properties.items()}
    return kept | {"items": _sound_parts(schema.get("items"))}


def _listed(schema: dict[str, Any], key: str) -> list[Any]:
    return value if isinstance(value := schema.get(key), list) else []


def _unknown_names(value: Any, schema: Any, path: str) -> Iterator[Violation]:
    """JSON Schema allows unlisted keys by default, but a parameter list is meant as whole."""
    if not isinstance(schema, dict):
        return
    if isinstance(value, list):
        for index, item in enumerate(value):
            if isinstance(item, dict):
                yield from _unknown_names(item, schema.get("items"), join(path, index))
        return
    known = schema.get("properties")
    if not isinstance(known, dict) or not isinstance(value, dict) or (path and not known):
        return
    for key, item in value.items():
        if key not in known:
            closed = all(schema.get(opener) in (None, False) for opener in _OPENERS)
            if closed and key not in _listed(schema, "required"):
                yield Violation("name", join(path, key), item, list(known))
        elif isinstance(item, dict | list):
            yield from _unknown_names(item, known[key], join(path, key))


_OPENERS = ("additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref")


def _read(error: Any) -> Iterator[Violation]:
    path = reduce(join, error.instance_path, "")
    kind, facts = error.kind.name, error.kind.as_dict()
    if kind == "required":
        yield Violation("required", join(path, facts["property"]))
    elif error.instance is None:
        return  # A null inside an object means "none", as it does at the top.
    elif kind == "type":
        yield Violation("type", path, error.instance, facts["types"])
    elif kind == "enum":
        yield Violation("value", path, error.instance, facts["options"])
    elif kind in ("anyOf", "oneOfNotValid"):
        branches = [[v for inner in branch for v in _read(inner)] for branch in facts["context"]]
        fitting = [b for b in branches if not any(v.rule == "type" and v.path == path for v in b)]
        types = [name for b in branches for v in b if v.rule == "type" for name in v.wanted]
        yield from min(fitting, key=len, default=[Violation("type", path, error.instance, types)])
    elif kind not in ("additionalProperties", "backtrackLimitExceeded"):
        yield Violation("value", path, error.instance, error.message[:200])


class Toolbox:
    """A catalogue, ready for look-ups."""

    def __init__(self, catalogue: Catalogue | None) -> None:
        self.supplied = bool(catalogue and catalogue.supplied)
        self._signatures: dict[str, list[ToolSchema]] = {}
        for tool in catalogue.tools if catalogue else ():
            self._signatures.setdefault(tool.name, []).append(ToolSchema(tool))
        self.names = list(self._signatures)
        self.has_schemas = (
            any(t.parameters is not None for t in catalogue.tools) if catalogue else False
        )

    def with_found(self, tools: Iterable[Tool]) -> "Toolbox":
        """This one and the definitions that searches returned, which are never all there are."""
        wider = copy(self)
        wider._signatures = dict(self._signatures)
        for tool in tools:
            known = wider._signatures.get(tool.name, [])
            if all(signature.tool != tool for signature in known):
                wider._signatures[tool.name] = [*known, ToolSchema(tool)]
        wider.names, wider.has_schemas, wider.supplied = list(wider._signatures), True, True
        return wider

    def __contains__(self, name: str) -> bool:
        return name in self._signatures

    def signature(self, name: str) -> ToolSchema | None:
        """A tool's first definition."""
        found = self._signatures.get(name)
        return found[0] if found else None

    def tool(self, name: str) -> Tool | None:
        """A tool's first definition, as it was given."""
        signature = self.signature(name)
        return signature.tool if signature else None

    def violations(self, name: str, arguments: dict[str, Any]) -> list[Violation]:
        """What is wrong with a call, by whichever definition of its tool suits it best."""
        signatures = self._signatures.get(name, ())
        if len(signatures) == 1:
            return signatures[0].violations(arguments)
        return min((one.violations(arguments) for one in signatures), key=len, default=[])
