"""A finding's evidence in words."""

from collections.abc import Callable
from typing import Any

from markupsafe import Markup

from classifiers.findings import Finding
from classifiers.values import show
from workbench.ui import markup, text

StepLink = Callable[[int], Markup]

_SOURCES = {
    "user": "the user's words",
    "system": "the system prompt",
    "tool": "a tool result",
    "assistant": "the agent's own words",
}
_LABELS = {
    "used_seen": "Used value first seen",
    "expected_seen": "Expected value first seen",
    "shape": "Pattern",
    "nearest": "Nearest real name",
    "similarity": "Similarity of the tools",
    "lookup": "Should have come from",
    "after": "Followed",
}
# The marked calls beside the finding already show these.
_SHOWN_AS_CALLS = ("differences", "arguments")


def facts(finding: Finding, step: StepLink) -> list[tuple[str, object]]:
    """Each piece of evidence as a name and a value. A custom detector's keys appear as they are."""
    return [
        (_LABELS.get(key) or key.replace("_", " ").capitalize(), _words(key, value, step))
        for key, value in finding.evidence.items()
        if value not in (None, [], {})
        and (key not in _SHOWN_AS_CALLS or finding.expected_call is None)
    ]


def _words(key: str, value: Any, step: StepLink) -> object:
    if isinstance(value, dict) and "source" in value and key.endswith("_seen"):
        place = _SOURCES.get(value["source"], "nowhere in the conversation")
        message = value.get("message")
        return place if message is None else markup.join([place, step(message)], ", ")
    if isinstance(value, dict) and "tool" in value and key in ("lookup", "after"):
        items = value.get("items")
        size = "" if items is None else f", which returned {text.count(items, 'item')}"
        return markup.join([markup.code(value["tool"]), size], "")
    if key == "similarity" and isinstance(value, float):
        return f"{value:.2f}"
    if key in ("offset", "error") and isinstance(value, str):
        return text.shorten(value, 400)
    return markup.code(show(value, 300))
