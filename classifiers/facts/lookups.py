"""Find the search that should have returned a value which never came back."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from classifiers.findings import MissedLookup
from classifiers.text.values import last_key

if TYPE_CHECKING:
    from classifiers.matching.case import Case


def lookup_for(case: Case, path: str, needed: Any, before: int) -> MissedLookup | None:
    """The last list before a call whose items have the field that `path` names."""
    field = last_key(path)
    for index in reversed(range(before)):
        call, step = case.calls[index], case.steps[index]
        if step.effect == "read" and step.items and _has_field(call.result or "", field):
            return MissedLookup(index, call.name, step.items, needed)
    return None


def _has_field(result: str, field: str) -> bool:
    names = (field, "id") if field.lower().endswith("id") else (field,)
    return any(f"{quote}{name}{quote}" in result for name in names for quote in "\"'")
