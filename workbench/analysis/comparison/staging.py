"""How two runs' tool definitions and system prompts differ, following a renamed tool."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import Any, Literal

from msgspec.structs import replace
from rapidfuzz import fuzz

from classifiers.facts.schemas import ToolSchema
from classifiers.records import Catalogue, Record, Tool
from classifiers.text.values import show
from classifiers.text.words import name_words, sentences
from workbench.analysis.metrics.pairing import PAIRS
from workbench.review.lookup import load_raw
from workbench.store.selection import Selection
from workbench.store.subjects import first_message

# The mean likeness of names, descriptions and parameters, from which two tools are one.
_RENAMED = 0.55
_MOST_SENTENCES = 2000

_DIFFERING = f"""
    WITH sides AS MATERIALIZED (
        SELECT run, suite, task_id, min(catalogue) AS tools, min(policy_hash) AS policy,
               arg_min(trajectory_id, policy_hash) AS id
        FROM trajectories GROUP BY run, suite, task_id
    ), pairs AS MATERIALIZED (
        SELECT n.run, b.tools AS old, n.tools AS new, b.policy, n.policy AS other, [b.id, n.id] AS ids
        {PAIRS}
    )
    SELECT run, 'tools', [old, new], count(*) FROM pairs WHERE old <> new GROUP BY ALL
    UNION ALL (
        SELECT run, 'prompt', min(ids), count(*) AS size FROM pairs WHERE policy <> other
        GROUP BY run, policy, other
        QUALIFY row_number() OVER (PARTITION BY run ORDER BY size DESC, policy, other) = 1
    ) ORDER BY 4 DESC, 3
"""  # noqa: E501

Reworded = tuple[str, str, str]
"""A place, what stood there, and what does now. Either may be empty."""


class ToolChange(Record, frozen=True):
    """How one tool differs in the new run."""

    tool: str
    """Its name in the base run or, if it was added, in the new one."""
    change: Literal["edited", "renamed", "added", "removed"]
    new_name: str
    differences: tuple[Reworded, ...] = ()
    tasks: int = 0
    """The shared tasks on which it differs so."""


class Staging(Record, frozen=True):
    """What a run was given that the base run was not, or the other way round."""

    tools: tuple[ToolChange, ...] = ()
    prompt: tuple[Reworded, ...] = ()
    """The sentences that differ, in the commonest pair of differing prompts."""


def stagings(selection: Selection, base: str, new: Sequence[str]) -> dict[str, Staging]:
    """For each new run that was staged otherwise than the base, how."""
    sides = {"base": base, "new": list(new)}
    rows = selection.narrow(runs=(base, *new)).rows(_DIFFERING, sides)
    if not rows:
        return {}
    catalogues = selection.snapshot.catalogues()
    quoted = {key for _, what, keys, _ in rows if what == "prompt" for key in keys}
    prompts = {
        one.id: one.trajectory.setup.instructions or first_message(one.trajectory, "system")
        for one in load_raw(selection.snapshot, quoted)
    }

    @cache
    def changes(old: str, new: str) -> list[ToolChange]:
        return list(tool_changes(catalogues[old], catalogues[new]))

    tasks: dict[str, Counter[ToolChange]] = defaultdict(Counter)
    reworded = {}
    for run, what, (old, other), size in rows:
        if what == "prompt":
            reworded[run] = tuple(prompt_changes(prompts[old], prompts[other]))
        else:
            tasks[run].update(dict.fromkeys(changes(old, other), size))
    found = {run: Staging(_counted(tasks[run]), reworded.get(run, ())) for run in new}
    return {run: one for run, one in found.items() if one.tools or one.prompt}


def _counted(tasks: Counter[ToolChange]) -> tuple[ToolChange, ...]:
    """Where a tool differs in several ways on different tasks, the commonest stands for them."""
    found: dict[str, ToolChange] = {}
    for one, size in tasks.most_common():
        found.setdefault(one.tool, replace(one, tasks=size))
    return tuple(sorted(found.values(), key=lambda one: (not one.differences, one.tool)))


def tool_changes(before: Catalogue, after: Catalogue) -> Iterator[ToolChange]:
    """The tools that differ. One that went and a like one that came are one, renamed."""
    old, new = ({tool.name: tool for tool in reversed(one.tools)} for one in (before, after))
    gone, come = sorted(old.keys() - new.keys()), sorted(new.keys() - old.keys())
    likeness = ((_likeness(old[one], new[other]), one, other) for one in gone for other in come)
    renamed: dict[str, str] = {}
    for score, one, other in sorted(likeness, reverse=True):
        if score >= _RENAMED and other not in renamed.values():
            renamed.setdefault(one, other)
    for name, tool in old.items():
        if (now := renamed.get(name, name)) not in new:
            yield ToolChange(name, "removed", name)
        elif differences := tuple(_differences(_parts(tool), _parts(new[now]))):
            yield ToolChange(name, "edited" if now == name else "renamed", now, differences)
    yield from (ToolChange(name, "added", name) for name in come if name not in renamed.values())


def _likeness(one: Tool, other: Tool) -> float:
    names = fuzz.token_set_ratio(*(" ".join(name_words(tool.name)) for tool in (one, other)))
    words = fuzz.token_set_ratio(one.description[:1000], other.description[:1000])
    mine, theirs = (set(ToolSchema(tool).properties) for tool in (one, other))
    shared = len(mine & theirs) / len(mine | theirs) if mine or theirs else 0.5
    # Unrelated texts score about 40 by their letters alone.
    return (sum(max(score - 40, 0) / 60 for score in (names, words)) + shared) / 3


def _parts(tool: Tool) -> dict[str, str]:
    """A definition as texts, by their places."""
    schema = dict(tool.parameters or {})
    required = schema.pop("required", None) or ()
    parts: dict[str, Any] = {"name": tool.name, "description": tool.description}
    for name, one in ToolSchema(tool).properties.items():
        keywords = (one if isinstance(one, dict) else {}) | {"required": name in required}
        parts |= {f"{name}: {key}": value for key, value in keywords.items()}
    parts |= {key: value for key, value in schema.items() if key not in ("properties", "type")}
    return {place: one if isinstance(one, str) else show(one, 2000) for place, one in parts.items()}


def _differences(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Reworded]:
    for place in {**old, **new}:
        if (before := old.get(place, "")) != (after := new.get(place, "")):
            yield place, before, after


def prompt_changes(before: str, after: str) -> Iterator[Reworded]:
    """Each stretch of sentences that differs."""
    old, new = (sentences(text)[:_MOST_SENTENCES] for text in (before, after))
    for tag, start, end, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
        if tag != "equal":
            yield f"sentence {start + 1}", " ".join(old[start:end]), " ".join(new[first:last])
