"""BFCL's accepted answers, as references."""

from typing import Any

from classifiers.call_syntax.written import Tools, properties
from classifiers.records import ExpectedCall, Reference
from workbench.importers.dialects.fields import Json, fold, listed

_OMITTED = ""
"""Among an argument's accepted values, this one says that it may be left out."""


def read_reference(ground_truth: Any, tools: Tools) -> Reference:
    """A reference from `[{tool: {argument: [accepted value, ...]}}, ...]`."""
    return Reference(
        tuple(
            ExpectedCall(name, _members(arguments, properties(name, tools)))
            for call in listed(ground_truth)
            for name, arguments in call.items()
        )
    )


def _members(accepted: Json, schemas: Any) -> Json:
    schemas = schemas if isinstance(schemas, dict) else {}
    return {
        key: _accepted(listed(values), fold(schemas.get(key))) for key, values in accepted.items()
    }


def _accepted(values: list[Any], schema: Json) -> Any:
    choices = [_value(value, schema) for value in values if value != _OMITTED]
    if _OMITTED not in values:
        return choices[0] if len(choices) == 1 else {"$any_of": choices}
    # Passing an empty text or list is as good as leaving the argument out.
    if schema.get("type") == "array":
        choices += [] if [] in choices else [[]]
    elif schema.get("type", "string") == "string" or not choices:
        choices.append("")
    return {"$any_of": choices, "$optional": True}


def _value(value: Any, schema: Json) -> Any:
    if isinstance(value, list):
        return [_value(item, fold(schema.get("items"))) for item in value]
    if isinstance(value, dict) and all(isinstance(item, list) for item in value.values()):
        return _members(value, schema.get("properties"))
    return value
