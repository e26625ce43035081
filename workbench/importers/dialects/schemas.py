"""Rewrite the schemas of benchmarks and providers as standard JSON Schema."""

import re
from typing import Any

from workbench.importers.base.shapes import Json, listed

_SPELLINGS = {
    "string": "string str text char enum date time datetime",
    "integer": "integer int long short byte bigint",
    "number": "number float double decimal",
    "boolean": "boolean bool",
    "array": "array list tuple set arraylist queue stack",
    "object": "object dict hashmap hashtable map",
    "null": "null none",
}
_TYPES = {name: kind for kind, names in _SPELLINGS.items() for name in names.split()}
_ONE_SCHEMA = ("items", "additionalProperties", "not")
_SCHEMA_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
_SCHEMA_MAPS = ("properties", "$defs", "definitions")
_RENAMED = {"any_of": "anyOf", "additional_properties": "additionalProperties"}


def standard_schema(schema: Any) -> Any:
    """A schema with standard type names at every depth. An unknown type allows any value."""
    if not isinstance(schema, dict):
        return schema if isinstance(schema, bool) else {}
    # SDK dumps spell out every unset field as null.
    result: Json = {
        _RENAMED.get(key) or key: value
        for key, value in schema.items()
        if value is not None or key in ("default", "const")
    }
    if isinstance(result.get("items"), list):
        result["prefixItems"] = result.pop("items")
    for key in _ONE_SCHEMA:
        if key in result:
            result[key] = standard_schema(result[key])
    for key in _SCHEMA_LISTS:
        if key in result:
            result[key] = [standard_schema(item) for item in listed(result[key])]
    _standardise_required(result)
    for key in _SCHEMA_MAPS:
        if isinstance(members := result.pop(key, None), dict):
            # A table's column gives each tool the others' parameters too, as nulls.
            result[key] = {
                name: standard_schema(member)
                for name, member in members.items()
                if member is not None or name in result.get("required", ())
            }
    _standardise_type(result)
    return result


def parameters_schema(parameters: Any) -> Json | None:
    """The schema of a tool's arguments, also from a bare map or list of its parameters."""
    if isinstance(parameters, list):
        parameters = {str(p["name"]): p for p in parameters if isinstance(p, dict) and "name" in p}
    elif not isinstance(parameters, dict):
        return None
    if all(isinstance(v, dict) for v in parameters.values()) and "properties" not in parameters:
        parameters = {"type": "object", "properties": parameters}
    return standard_schema(parameters)


def _standardise_required(schema: Json) -> None:
    """Some catalogues mark each property as required, in place of listing them."""
    names = schema.pop("required", None)
    required = [name for name in names if isinstance(name, str)] if isinstance(names, list) else []
    members = schema.get("properties")
    for name, member in members.items() if isinstance(members, dict) else ():
        if isinstance(member, dict) and member.get("required") is True and name not in required:
            required.append(name)
    if required or isinstance(names, list):
        schema["required"] = required


def _standardise_type(schema: Json) -> None:
    written = listed(schema.pop("type", None))
    if "anyOf" in schema and written == ["STRING"]:
        return  # ADK fills in this type where a union has none.
    # The first word decides: "DATE (YYYY-MM-DD)", "List[int]", "str, optional".
    kinds = [_TYPES.get(re.split(r"\W", str(name).strip().lower())[0]) for name in written]
    if not kinds or None in kinds:
        return
    if schema.pop("nullable", None) is True:
        kinds.append("null")
    kinds = list(dict.fromkeys(kinds))
    schema["type"] = kinds[0] if len(kinds) == 1 else kinds
