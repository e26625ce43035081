"""Tell a chat table's speakers, and its columns, by what they do where their names say nothing."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from classifiers.records import Role
from classifiers.text.literals import as_text
from workbench.importers.base.entries import RecordError
from workbench.importers.base.shapes import Json, decoded, word
from workbench.importers.base.values import as_number, as_outcome, is_missing
from workbench.importers.dialects.chat import ROLES
from workbench.importers.formats.tables.columns import lookup
from workbench.importers.formats.tables.mapping import flag

_SIDES: tuple[Role, Role] = ("user", "assistant")
_MOST_SPEAKERS = 8
_IDENTIFIER = re.compile(r"[^\W\d][\w.:/-]*")


def speaker_roles(steps: list[Json], given: dict[str, Role]) -> dict[str, Role]:
    """The role of each speaker in one conversation's rows, as far as it can be told.

    Of those that nobody named, one that passes arguments is the agent and one that answers a call
    is a tool. The first of the rest is the user, and the next the agent, if there is none yet.
    """
    names = [as_text(step["role"]) for step in steps]
    roles = {n: role for n in names if (role := given.get(n) or ROLES.get(word(n)))}
    if "" in names:
        raise RecordError("a row has no speaker")
    awaited = False
    for name, step in zip(names, steps, strict=True):
        calls = not is_missing(step.get("tool")) or bool(step.get("calls"))
        if name not in roles and (awaited or calls):
            roles[name] = "tool" if awaited else "assistant"
        awaited = calls and roles.get(name) == "assistant" and step.get("result") is None
    open_roles: list[Role] = [r for r in _SIDES if r not in roles.values()]
    rest = [name for name in dict.fromkeys(names) if name not in roles]
    return roles | dict(zip(rest, open_roles, strict=False))


def untold(name: str) -> str:
    """The doubt about a speaker whose role nothing shows."""
    return (
        f"it is unclear what the speaker {name[:40]!r} is; say so with"
        f" {flag(f'speaker.{name[:40]}', 'user')}, or with assistant, tool or system"
    )


def chat_columns(columns: dict[str, list[Any]], rows: list[Json]) -> dict[str, str]:
    """The fields of a table with a row a message and calls in it; empty if it is no such table."""
    cells = {
        name: [decoded(lookup(row, name)) for row in rows] for name in columns if name in rows[0]
    }
    chosen: dict[str, str] = {}

    def choose(field: str, merit: Callable[[list[Any]], float]) -> list[Any]:
        best = max(cells, key=lambda name: merit(cells[name]), default=None)
        if best is None or merit(cells[best]) <= 0:
            return []
        chosen[field] = best
        return cells.pop(best)

    arguments = choose("arguments", lambda c: _all(c, lambda v: isinstance(v, dict)) and None in c)
    called = [index for index, value in enumerate(arguments) if value is not None]
    if not called or not choose(
        "tool", lambda c: None in c and _all(c, _is_name) and all(c[n] for n in called)
    ):
        return {}
    if not choose("role", _speakerness) or not choose("content", _wordiness):
        return {}
    ids = choose(
        "trajectory_id",
        lambda c: (
            0
            if None in c
            else _blocks(c)
            * (len(rows) > _blocks(c) == len(set(map(as_text, c))))
            * (not _all(c, _is_outcome))
        ),
    )
    choose(
        "success",
        lambda c: (
            bool(ids)
            and _all(c, _is_outcome)
            and len(set(zip(map(as_text, ids), map(as_text, c), strict=True))) == _blocks(ids)
        ),
    )
    return chosen


def _all(cells: list[Any], test: Callable[[Any], bool]) -> bool:
    filled = [cell for cell in cells if cell is not None]
    return bool(filled) and all(map(test, filled))


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(_IDENTIFIER.fullmatch(value))


def _is_outcome(value: Any) -> bool:
    return as_outcome(value) is not None


def _blocks(cells: list[Any]) -> int:
    """How many runs of equal cells a column has."""
    return 1 + sum(a != b for a, b in pairwise(cells))


def _speakerness(cells: list[Any]) -> float:
    """Speakers are few, fill every row, and take turns."""
    if not all(
        isinstance(cell, str) and len(cell) <= 40 and as_number(cell) is None for cell in cells
    ):
        return 0
    return _blocks(cells) - len(cells) / 2 if 2 <= len(set(cells)) <= _MOST_SPEAKERS else 0


def _wordiness(cells: list[Any]) -> float:
    return sum(cell.count(" ") for cell in cells if isinstance(cell, str))
