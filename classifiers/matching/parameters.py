"""Whether a tool's parameters can carry what a request needs, judged by what they mean."""

from typing import Any

from classifiers.facts.schemas import ToolSchema
from classifiers.facts.transcript import NOWHERE
from classifiers.matching.case import Case
from classifiers.records import ExpectedCall
from classifiers.text.dates import read_date
from classifiers.text.identifiers import identifier_type
from classifiers.text.matchers import example, is_optional
from classifiers.text.values import argument_values, leaves
from classifiers.text.words import name_words, pieces

# What an agent words for itself. A parameter that is close to one of these holds no given fact.
_SEARCHES = ("search query", "keywords", "question")
_COMPOSED = (*_SEARCHES, "title", "subject", "message text", "body", "description", "reason")
_MOST_PARAMETERS = 30


def uncarried(case: Case, index: int, needed: ExpectedCall) -> list[str]:
    """The needed arguments that the request states, and for which the called tool has no place."""
    call = case.calls[index]
    called, right = case.toolbox.signature(call.name), case.toolbox.signature(needed.name)
    if called is None or called.tool.parameters is None:
        return []
    taken = {name: value for name, value in call.arguments.items() if name in called.properties}
    passed = set(pieces(spelt := " ".join(argument_values(taken))))
    searches = any(_means_one_of(case, name, _SEARCHES) for name in _parameters(called))

    def has_place(name: str, value: Any) -> bool:
        text = " ".join(argument_values({name: value}))
        if text and (text in spelt or (set(pieces(text)) or {text}) <= passed):
            return True
        if searches and not identifier_type(name, value):
            return True
        return _has_counterpart(case, name, right, called)

    given = {n: example(v) for n, v in needed.arguments.items() if not is_optional(v)}
    return [
        name
        for name, value in given.items()
        if _is_stated(case, index, name, value) and not has_place(name, value)
    ]


def unsupplied(case: Case, index: int, needed: str) -> list[str]:
    """The facts that only the called tool requires, and that the agent left out or made up."""
    call = case.calls[index]
    called, right = case.toolbox.signature(call.name), case.toolbox.signature(needed)
    if called is None or right is None:
        return []

    def is_lacking(name: str) -> bool:
        if call.arguments.get(name) in (None, ""):
            misnamed = call.arguments.keys() - called.properties.keys()
            return not misnamed and not _means_one_of(case, name, _COMPOSED)
        return any(_is_made_up(case, index, *leaf) for leaf in leaves({name: call.arguments[name]}))

    # Many schemas list nothing as required. What a look-up was given then counts.
    given = (name for name, value in call.arguments.items() if value and name in called.properties)
    looks_up = case.steps[index].effect == "read"
    lacking = filter(is_lacking, called.required or (given if looks_up else ()))
    return [name for name in lacking if not _has_counterpart(case, name, called, right)]


def _is_made_up(case: Case, index: int, path: str, value: Any) -> bool:
    if isinstance(value, str) and read_date(value):
        # A date may be given in any spelling, or as "tomorrow" where today's is known.
        call, log = case.calls[index], case.trajectory
        told = (log.setup.instructions, *(one.content for one in log.messages[: call.message]))
        return not index and not any(sign.isdigit() for text in told for sign in text[:20_000])
    return bool(identifier_type(path, value)) and case.transcript.supplied(value, index) is NOWHERE


def _is_stated(case: Case, index: int, name: str, value: Any) -> bool:
    """Whether the user gave a value or, for a switch, spoke of what it turns on."""
    turns = (turn for turn in case.user_turns if turn < case.calls[index].message)
    asked = set(pieces(" ".join(case.trajectory.messages[turn].content[:4000] for turn in turns)))

    def holds(leaf: Any) -> bool:
        if isinstance(leaf, bool):
            return leaf and not asked.isdisjoint(pieces(" ".join(name_words(name)[-1:])))
        if any(place.source == "user" for place in case.transcript.sightings(leaf, index)):
            return True
        words = pieces(" ".join(name_words(str(leaf))))
        return bool(words) and not identifier_type(name, leaf) and asked.issuperset(words)

    return any(holds(leaf) for _, leaf in leaves({name: value}) if leaf not in (None, ""))


def _has_counterpart(case: Case, name: str, own: ToolSchema | None, other: ToolSchema) -> bool:
    """Whether another tool has a parameter that means the same, and that this one lacks."""
    mine, theirs = _parameters(own), _parameters(other)
    if name in theirs:
        return True
    text = mine.get(name) or " ".join(name_words(name))
    closeness = [case.meanings.closeness(text, theirs[one]) for one in theirs if one not in mine]
    return max(closeness, default=0) >= case.context.settings.thresholds.similar


def _means_one_of(case: Case, name: str, meanings: tuple[str, ...]) -> bool:
    words, similar = " ".join(name_words(name)), case.context.settings.thresholds.similar
    return max(case.meanings.closeness(words, one) for one in meanings) >= (1 + 2 * similar) / 3


def _parameters(tool: ToolSchema | None) -> dict[str, str]:
    """The text that stands for each of a tool's parameters, at any depth."""
    found: dict[str, str] = {}
    waiting = [tool.schema] if tool else []
    for schema in waiting:
        inner = schema.get("properties")
        for name, one in inner.items() if isinstance(inner, dict) else ():
            if isinstance(one, dict) and len(found) < _MOST_PARAMETERS:
                description = str(one.get("description") or "")[:120]
                found.setdefault(name, f"{' '.join(name_words(name))}. {description}".strip(". "))
                waiting += (part for part in (one, one.get("items")) if isinstance(part, dict))
    return found
