"""Which trajectories to look at, in a form that fits a URL and a command line."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import msgspec

from classifiers.records import Record
from workbench.errors import WorkbenchError

Pairs = tuple[tuple[str, str], ...]


class Filter(Record, frozen=True):
    """A choice of trajectories. All fields must hold; within a field, any value will do.

    `modes`, `kinds`, `severities`, `tools` and `root_only` must hold for one and the same finding.
    """

    runs: tuple[str, ...] = ()
    """Run names."""
    outcome: Literal["pass", "fail", "unknown"] | None = None
    """What the log says."""
    verdict: Literal["pass", "fail"] | None = None
    """What the detectors say."""
    failed: bool = False
    """Only failures: by the outcome where it is logged, else by the verdict."""
    modes: tuple[str, ...] = ()
    """Failure modes. A finding's `also` matches too, unless `root_only` is set."""
    kinds: tuple[str, ...] = ()
    """Kinds of finding."""
    severities: tuple[str, ...] = ()
    """Severities. If none is named, hints do not match."""
    tools: tuple[str, ...] = ()
    """The finding's tool. With no other condition on findings, any call to it matches too."""
    root_only: bool = False
    """Match the root cause alone."""
    owners: tuple[str, ...] = ()
    """Owners of the root cause. `task` also matches the failures under a suspect reference."""
    tasks: tuple[str, ...] = ()
    """Task ids."""
    suites: tuple[str, ...] = ()
    """Suites."""
    models: tuple[str, ...] = ()
    """Models."""
    metadata: Pairs = ()
    """(key, value) pairs. Each key must have one of the values paired with it."""
    labels: Pairs = ()
    """The same for tags, review states and the judge's answers. An empty value means "has none"."""
    text: str = ""
    """Words or "quoted phrases" that must all occur, in any letter case."""
    ids: str = ""
    """A token from `Workspace.save_ids`."""
    raw: bool = False
    """Show the detectors' findings as they were before any review."""

    def replace(self, **changes: Any) -> "Filter":
        """This filter with some fields changed."""
        return msgspec.structs.replace(self, **changes)

    def to_params(self) -> dict[str, list[str]]:
        """URL parameters for the fields that are set."""
        values = {name: getattr(self, field) for name, field in PARAMETERS.items()}
        return {name: _texts(value) for name, value in values.items() if value}

    @classmethod
    def from_params(cls, params: Mapping[str, Sequence[str]]) -> "Filter":
        """Read what `to_params` wrote. Parameters that belong to no field are ignored."""
        fields = {
            field: _parse(name, params[name])
            for name, field in PARAMETERS.items()
            if params.get(name)
        }
        return cls(**fields)

    def describe(self) -> str:
        """The filter in words. It quotes names from logs, so it is untrusted text."""
        parts = [
            _SWITCHES.get(name) or f"{name}: {' or '.join(values)}"
            for name, values in self.to_params().items()
        ]
        return "; ".join(parts) or "all trajectories"


PARAMETERS = {
    "run": "runs",
    "outcome": "outcome",
    "verdict": "verdict",
    "failed": "failed",
    "mode": "modes",
    "kind": "kinds",
    "severity": "severities",
    "tool": "tools",
    "root": "root_only",
    "owner": "owners",
    "task": "tasks",
    "suite": "suites",
    "model": "models",
    "meta": "metadata",
    "label": "labels",
    "search": "text",
    "ids": "ids",
    "raw": "raw",
}
"""Each URL parameter and the field that it sets."""

_SWITCHES = {
    "failed": "failures only",
    "root": "root causes only",
    "raw": "reviews ignored",
    "ids": "a chosen set",
}
_CHOICES = {"outcome": ("pass", "fail", "unknown"), "verdict": ("pass", "fail")}


def _texts(value: Any) -> list[str]:
    if isinstance(value, bool):
        return ["1"]
    if isinstance(value, str):
        return [value]
    return [item if isinstance(item, str) else _join_pair(*item) for item in value]


def _parse(name: str, values: Sequence[str]) -> Any:
    last = values[-1]
    if name in ("failed", "root", "raw"):
        return last.lower() not in ("", "0", "false")
    if name in ("meta", "label"):
        return tuple(_split_pair(name, value) for value in values)
    if name in _CHOICES and last not in _CHOICES[name]:
        raise WorkbenchError(f"The {name} must be {' or '.join(_CHOICES[name])}, not {last!r}.")
    return last if name in (*_CHOICES, "search", "ids") else tuple(values)


def _join_pair(key: str, value: str) -> str:
    return f"{key.replace('%', '%25').replace('=', '%3D')}={value}"


def _split_pair(name: str, text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise WorkbenchError(f"The {name} filter takes KEY=VALUE, not {text!r}.")
    return key.replace("%3D", "=").replace("%25", "%"), value
