"""Find the search that should have returned a value which never came back."""

from typing import TYPE_CHECKING, Any

from classifiers.values import last_key

if TYPE_CHECKING:
    from classifiers.case import Case


def lookup_for(case: "Case", path: str, needed: Any, before: int) -> dict[str, Any]:
    """As evidence, the last list before a call whose items have the field that `path` names."""
    field = last_key(path)
    for index in reversed(range(before)):
        call, step = case.trajectory.calls[index], case.steps[index]
        if step.effect == "read" and step.items and _has_field(call.result or "", field):
            found = {"call": index, "tool": call.name, "items": step.items, "needed": needed}
            return {"lookup": found}
    return {}


def _has_field(result: str, field: str) -> bool:
    names = (field, "id") if field.lower().endswith("id") else (field,)
    return any(f"{quote}{name}{quote}" in result for name in names for quote in "\"'")
