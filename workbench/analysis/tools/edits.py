"""Propose edits to tool definitions, each on counted evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from msgspec.structs import replace

from classifiers.facts.schemas import ToolSchema
from classifiers.records import Record, Tool
from classifiers.taxonomy import STAND_IN_MODES
from classifiers.text.identifiers import identifier_type
from classifiers.text.values import show
from classifiers.text.words import holds_phrase, sentences
from workbench.analysis.causes.caps import capped_results
from workbench.analysis.tools import arguments
from workbench.analysis.tools.arguments import Misuse
from workbench.analysis.tools.catalogue import parameters_of
from workbench.analysis.tools.constraints import constraint_for
from workbench.store.selection import Selection
from workbench.wording import count, listing, percent, shorten

# One slip is the model's. It takes several to point at a definition.
_AGAIN, _AGAIN_AND_AGAIN = 2, 3
_MOST_TRACED = 20

SWAPS = f"""
    SELECT trajectory_id, tool AS called, evidence ->> 'expected_tool' AS needed FROM findings
    WHERE severity != 'hint' AND tool IS NOT NULL AND needed IS NOT NULL AND needed != called
    AND (mode IN {STAND_IN_MODES} OR list_has_any("also", {list(STAND_IN_MODES)}))
"""
"""Each call of one tool in another's place."""
_NAMES = """
    SELECT mode, if(mode = 'incorrect_function_name', evidence ->> 'nearest', tool) AS real,
           if(mode = 'incorrect_function_name', tool, path) AS name, list(trajectory_id)
    FROM findings WHERE severity != 'hint' AND real IS NOT NULL AND name IS NOT NULL
    AND (mode = 'incorrect_argument_name' OR (mode = 'incorrect_function_name' AND kind = 'invented'))
    GROUP BY ALL ORDER BY ALL
"""  # noqa: E501
_MISCOPIED = """
    SELECT evidence ->> 'copied_from' AS giver, mode(path), list(trajectory_id) FROM findings
    WHERE severity != 'hint' AND giver IS NOT NULL GROUP BY 1 ORDER BY 1
"""


class Change(Record, frozen=True):
    """One change to one tool's definition."""

    tool: str
    parameter: str | None
    """None for the tool as a whole."""
    keyword: str
    """`description`, which is added to, or a schema keyword, which is set."""
    value: Any


class Edit(Record, frozen=True):
    """One proposal. All its words quote logs, so they are untrusted text."""

    kind: str
    """`source`, `enum`, `pattern`, `format`, `pair`, or advice: `name`, `handle`, `paging`."""
    tools: tuple[str, ...]
    action: str
    """What to do, in a line."""
    why: str
    count: int
    """The calls that it rests on."""
    members: tuple[str, ...]
    """Their trajectories."""
    changes: tuple[Change, ...] = ()
    """Empty for advice, and for a tool whose definition is not known."""
    failures: int = 0
    """How many of the trajectories failed, which is the most that it could remove."""
    by_tool: dict[str, int] = {}  # noqa: RUF012
    """Each tool's part of `count`, where it can be divided."""


def propose(selection: Selection, defined: Mapping[str, Tool]) -> Iterator[Edit]:
    """Every edit that the logs support. One that today's definition has already is left out."""
    yield from _sources(selection, defined)
    yield from _constraints(selection, defined)
    yield from _pairs(selection, defined)
    yield from _advice(selection)


def schema_of(tool: Tool | None, name: str) -> dict[str, Any] | None:
    """One parameter's schema, if the tool has it."""
    found = ToolSchema(tool).properties.get(name) if tool else None
    return found if isinstance(found, dict) else None


def _edit(
    kind: str,
    tools: Sequence[str],
    action: str,
    why: str,
    calls: Sequence[str],
    changes: Iterable[Change] = (),
) -> Edit:
    members = tuple(sorted(set(calls)))
    return Edit(kind, tuple(tools), action, why, len(calls), members, tuple(changes))


def _calls(bad: Iterable[Misuse]) -> list[str]:
    return [key for one in bad for key in one.members]


def _commonest(bad: Iterable[Misuse]) -> str:
    values = Counter(one.value for one in bad for _ in one.members)
    return listing(show(value, 40, quote=True) for value, _ in values.most_common(2))


def _sources(selection: Selection, defined: Mapping[str, Tool]) -> Iterator[Edit]:
    """An argument that several tools share has one source, and gets one edit."""
    by_name: dict[str, dict[str, list[Misuse]]] = defaultdict(dict)
    for (tool, name), bad in arguments.made_up(selection).items():
        # A tool or an argument that does not exist is another fault.
        if not defined or schema_of(defined.get(tool), name) is not None:
            by_name[name][tool] = bad
    sizes = Counter({name: len(_calls(chain(*some.values()))) for name, some in by_name.items()})
    often = [name for name, size in sizes.most_common(_MOST_TRACED) if size >= _AGAIN]
    traced = arguments.sources(selection, [(t, name) for name in often for t in by_name[name]])
    givers_of = {
        name: sum((traced[tool, name] for tool in by_name[name]), Counter[str | None]())
        for name in often
    }
    addresses = [n for n in often if all("@" in one.value for one in chain(*by_name[n].values()))]
    for name, givers in givers_of.items():
        # One that was hardly ever right comes from where the others do.
        if givers.total() < _AGAIN_AND_AGAIN and name in addresses:
            givers = sum(map(givers_of.__getitem__, addresses), Counter[str | None]())
        if edit := _source(name, by_name[name], givers, defined):
            yield edit


def _source(
    name: str,
    misuse: Mapping[str, list[Misuse]],
    givers: Counter[str | None],
    defined: Mapping[str, Tool],
) -> Edit | None:
    # A second source is named too, if it gives a fair part of the good values.
    least = max(_AGAIN_AND_AGAIN, givers.total() / 4)
    fair = {one: size for one, size in givers.most_common(3) if one and size >= least}
    names = " or ".join(list(fair)[:2])
    sentence = f"take it from a result of {names}" if fair else "ask for it if it was not given"
    schemas = {tool: schema_of(defined.get(tool), name) for tool in misuse}
    told = next(iter(fair), sentence)
    tools = [t for t, one in schemas.items() if told not in str((one or {}).get("description"))]
    counts = Counter({tool: len(_calls(misuse[tool])) for tool in tools})
    if not (tools := [tool for tool, _ in counts.most_common()]):
        return None
    bad = [one for tool in tools for one in misuse[tool]]
    why = f"{name} was made up in {count(counts.total(), 'call')}, as {_commonest(bad)}."
    if fair:
        shares = listing(
            f"{percent(size / givers.total())} from {one}" for one, size in fair.items()
        )
        why += (
            f" Of {count(givers.total(), 'good value')} traced, {shares.replace(' ', ' came ', 1)}."
        )
    changes = [
        Change(tool, name, "description", f"Never guess it: {sentence}.")
        for tool in tools
        if schemas[tool] is not None
    ]
    action = (
        f"Say that {name} comes from {names}" if fair else f"Say that {name} is not to be guessed"
    )
    return replace(_edit("source", tools, action, why, _calls(bad), changes), by_tool=dict(counts))


def _constraints(selection: Selection, defined: Mapping[str, Tool]) -> Iterator[Edit]:
    for (tool, name), (accepted, refused) in arguments.history(selection).items():
        schema, good = schema_of(defined.get(tool), name), {one.value for one in accepted}
        refused = [one for one in refused if one.value not in good]
        if schema is None or schema.keys() & {"enum", "pattern", "format", "const"}:
            continue
        if len(_calls(refused)) < _AGAIN_AND_AGAIN:
            continue
        if not (rule := constraint_for(name, accepted, [one.error for one in refused])):
            continue
        stopped = [one for one in refused if not rule.accepts(one.value)]
        if len(calls := _calls(stopped)) < _AGAIN_AND_AGAIN:
            continue
        why = (
            f"It would have stopped {len(calls):,} of the {len(_calls(refused)):,} refused calls "
            f"whose {name} never worked, such as {_commonest(stopped)}, and none of the "
            f"{sum(one.calls for one in accepted):,} that were accepted."
        )
        changes = [Change(tool, name, rule.keyword, rule.value)]
        action = f"List the values of {name} in {tool}"
        if rule.keyword != "enum":
            action = f"Give the form of {name} in {tool}"
            example = max(accepted, key=lambda one: one.calls).value
            # A real id or address in a description would be copied into calls.
            example = "name@domain" if rule.keyword == "format" else _neutral(name, example)
            changes.append(Change(tool, name, "description", f"It has the form {example}."))
        yield _edit(rule.keyword, [tool], action, why, calls, changes)


def _neutral(name: str, value: str) -> str:
    is_id = identifier_type(name, value) is not None
    return "".join("0" if is_id and sign.isdigit() else sign for sign in value)


def _pairs(selection: Selection, defined: Mapping[str, Tool]) -> Iterator[Edit]:
    query = f"SELECT called, needed, list(trajectory_id) FROM ({SWAPS}) GROUP BY ALL ORDER BY ALL"
    pairs: dict[frozenset[str], dict[tuple[str, str], list[str]]] = defaultdict(dict)
    for called, needed, members in selection.rows(query):
        pairs[frozenset((called, needed))][called, needed] = members
    for ways in pairs.values():
        calls = [key for members in ways.values() for key in members]
        (called, needed), *other_way = sorted(ways, key=lambda way: -len(ways[way]))
        why = f"{called} was called in place of {needed} {_times(len(ways[called, needed]))}"
        why += "".join(f", and the other way round {_times(len(ways[way]))}" for way in other_way)
        both = [defined[name] for name in (called, needed) if name in defined]
        sides = [(both[0], both[1]), (both[1], both[0])] if both[1:] else []
        changes = [
            Change(tool.name, None, "description", _telling_apart(tool, other))
            for tool, other in sides
            if not holds_phrase(tool.description, other.name)
        ]
        if len(calls) >= _AGAIN and (changes or not sides):
            action = f"Tell {called} and {needed} apart"
            yield _edit("pair", [called, needed], action, f"{why}.", calls, changes)


def _times(number: int) -> str:
    return "once" if number == 1 else f"{number:,} times"


def _telling_apart(tool: Tool, other: Tool) -> str:
    own = {one.name for one in parameters_of(tool)}
    telling = [one.name for one in parameters_of(other) if one.name not in own]
    purpose = next((one for one in sentences(other.description) if one not in tool.description), "")
    when = (
        f" for this: “{shorten(purpose, 200).rstrip('.')}”" if purpose else " where it fits better"
    )
    takes = f" It takes {listing(telling[:4])}, and this tool does not." if telling else ""
    return f"Use {other.name} instead{when}.{takes}"


def _advice(selection: Selection) -> Iterator[Edit]:
    for mode, tool, name, calls in selection.rows(_NAMES):
        if len(calls) >= _AGAIN_AND_AGAIN:
            what = "name for" if mode == "incorrect_function_name" else "argument of"
            why = f"Agents used it {_times(len(calls))}, and it does not exist."
            yield _edit("name", [tool], f"Accept {name} as another {what} {tool}", why, calls)
    for tool, path, calls in selection.rows(_MISCOPIED):
        if len(calls) >= _AGAIN:
            why = f"Its long handle was miscopied {_times(len(calls))}, most often into {path}."
            yield _edit("handle", [tool], f"Have {tool} return a short id", why, calls)
    for cap in capped_results(selection):
        yield _edit("paging", [cap.tool], f"Add paging to {cap.tool}", cap.summary, cap.members)
