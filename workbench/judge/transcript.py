"""A conversation as the judge reads it: a line of JSON for each message, cut visibly to fit.

JSON keeps a log's text inside its string, so it cannot pose as another message or as our words.
"""

import json
from bisect import bisect_right
from collections import defaultdict
from typing import Any, NamedTuple

from classifiers.records import Call, Trajectory
from classifiers.text.literals import as_text
from workbench.masking import mask

_SHORTEST_TEXT = 160
"""Below this a text says too little, and whole messages are left out instead."""


class Excerpt(NamedTuple):
    """Text that fits its budget."""

    text: str
    shortened: bool


def transcript(trajectory: Trajectory, budget: int) -> Excerpt:
    """The conversation in at most `budget` characters, with each message under its own index."""
    return fit(_entries(trajectory), budget)


def fit(entries: list[dict[str, Any]], budget: int) -> Excerpt:
    """Write entries as lines. To fit, cut the longest texts first, and then the middle entries."""
    entries = mask(entries)
    whole = _lines(entries)
    if _size(whole) <= budget:
        return Excerpt("\n".join(whole), False)
    limits = range(_SHORTEST_TEXT, max(budget, _SHORTEST_TEXT + 1))
    fitting = bisect_right(limits, budget, key=lambda n: _size(_lines(_cut(entries, n))))
    lines = _lines(_cut(entries, limits[max(fitting - 1, 0)]))
    return Excerpt("\n".join(lines if fitting else _without_middle(lines, budget)), True)


def _entries(trajectory: Trajectory) -> list[dict[str, Any]]:
    made, answered = defaultdict(list), defaultdict(list)
    for call in trajectory.calls:
        made[call.message].append({"tool": call.name, "arguments": call.raw or call.arguments})
        if call.result is not None:
            place = call.message if call.result_message is None else call.result_message
            answered[place].append(_result(call))
    entries: list[dict[str, Any]] = []
    if trajectory.setup.instructions:
        entries.append({"agent_instructions": trajectory.setup.instructions})
    for index, message in enumerate(trajectory.messages):
        parts = {"text": message.content, "calls": made[index], "results": answered[index]}
        named = {"agent": message.agent} if message.agent else {}
        said = {key: value for key, value in parts.items() if value}
        entries.append({"message": index, "role": message.role, **named, **said})
    if trajectory.error:
        entries.append({"run_cut_short_by": trajectory.error})
    if not trajectory.executed:
        entries.append({"note": "The calls were only proposed. Nothing ran them."})
    return entries


def _result(call: Call) -> dict[str, Any]:
    return {"tool": call.name, "error" if call.error else "result": call.result}


def _cut(value: Any, limit: int, depth: int = 0) -> Any:
    """Cut every text to `limit`. Arguments count as one text, since they may nest without end."""
    if isinstance(value, list) and depth < 4:
        return [_cut(item, limit, depth + 1) for item in value]
    if isinstance(value, dict) and depth < 4:
        return {key: _cut(item, limit, depth + 1) for key, item in value.items()}
    text = as_text(value)
    if len(text) <= limit:
        return value
    tail = limit // 4
    return f"{text[: limit - tail]} [... {len(text) - limit} characters cut ...] {text[-tail:]}"


def _without_middle(lines: list[str], budget: int) -> list[str]:
    """Keep as much of both ends as fits: the request is at one, and the outcome at the other."""

    def keeping(count: int) -> list[str]:
        head, tail = lines[: (count + 1) // 2], lines[len(lines) - count // 2 :]
        return [*head, f"[... {len(lines) - count} lines cut ...]", *tail]

    fitting = bisect_right(range(len(lines)), budget, key=lambda count: _size(keeping(count)))
    return keeping(max(fitting - 1, 0))


def _lines(entries: list[dict[str, Any]]) -> list[str]:
    return [json.dumps(entry, ensure_ascii=False) for entry in entries]


def _size(lines: list[str]) -> int:
    return sum(map(len, lines)) + len(lines)
