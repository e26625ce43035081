"""Read what a task expects, from the native keys that say so."""

import re
from typing import Any, TypeVar, get_args

import msgspec

from classifiers.milestones.graph import check_milestones
from classifiers.records import ExpectedCall, Match, Milestone, Policy, Reference, Setup
from classifiers.text.call_syntax.replies import parse_reply
from classifiers.text.literals import as_text, parse_arguments
from workbench.importers.base.entries import RecordError
from workbench.importers.base.shapes import Json, decoded, first, fold, listed
from workbench.importers.base.values import as_id, is_missing, plain

T = TypeVar("T", bound=msgspec.Struct)

KEYS = frozenset(
    {"expected_tool_calls", "references", "match", "policy", "expected_outputs"}
    | {"expected_answer", "milestones", "minefields", "setup", "expected_patch"}
)
_NAMES = re.compile(r"[\w\s.:/,;-]*")
_MATCHES = get_args(Match)
_ARGUMENT_KEYS = (
    *("arguments", "args", "kwargs", "parameters", "params", "input"),
    *("toolinput", "toolargs", "toolarguments", "actioninput", "inputparameters"),
)


def read_expectations(record: Json) -> dict[str, Any]:
    """The fields of `Trajectory` that a record's task sets."""
    values: dict[str, Any] = {}
    if references := _references(record):
        values["references"] = references
    if not is_missing(match := record.get("match")):
        values["match"] = _match(match)
    if isinstance(policy := record.get("policy"), dict):
        values["policy"] = convert(policy, Policy, "policy")
    if isinstance(setup := record.get("setup"), dict):
        values["setup"] = convert(setup, Setup, "setup", strict_keys=False)
    elif isinstance(policy, str):
        values["setup"] = Setup(instructions=policy)
    if outputs := record.get("expected_outputs"):
        values["expected_outputs"] = tuple(map(as_text, listed(decoded(outputs))))
    if (answer := record.get("expected_answer")) is not None:
        values["expected_answer"] = as_text(answer)
    if patch := record.get("expected_patch"):
        values["expected_patch"] = as_text(patch)
    if record.get("milestones") or record.get("minefields"):
        values["milestones"] = _milestones(record.get("milestones"), "milestone")
        values["minefields"] = _milestones(record.get("minefields"), "minefield")
        check_milestones(values["milestones"], values["minefields"])
    return values


def convert(value: Any, kind: type[T], name: str, *, strict_keys: bool = True) -> T:
    """Check an object against a record type. A misspelt key would be a rule silently lost."""
    if strict_keys and isinstance(value, dict):
        for key in value.keys() - set(kind.__struct_fields__):
            known = ", ".join(kind.__struct_fields__)
            raise RecordError(f"`{name}` has the unknown key {key[:40]!r} (it takes {known})")
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise RecordError(f"`{name}` is not valid ({error})") from None


def written_calls(value: Any) -> list[Any]:
    """A list of calls as objects, from JSON or from text such as `book(seat=4)`."""
    calls: list[Any] = []
    for item in listed(decoded(value)):
        if not isinstance(item, str):
            calls.append(item)
        elif _NAMES.fullmatch(item):
            calls += [
                {"name": name.strip()} for name in re.split("[,;]", item) if not is_missing(name)
            ]
        elif parsed := parse_reply(item).calls:
            calls += [{"name": c.name, "arguments": c.raw or c.arguments} for c in parsed]
        else:
            raise RecordError(f"{item[:60]!r} is not a list of calls")
    return calls


def _references(record: Json) -> tuple[Reference, ...]:
    found = []
    if not is_missing(calls := record.get("expected_tool_calls")):
        found.append(_reference(calls))
    # Other logs use this word for citations or model answers, so go by shape.
    for other in listed(record.get("references")):
        if isinstance(other, list):
            found.append(_reference(other))
        elif isinstance(other, dict) and "calls" in other:
            origins = tuple(map(as_id, listed(other.get("learned_from"))))
            found.append(Reference(_reference(other["calls"]).calls, origins))
    return tuple(found)


def _reference(calls: Any) -> Reference:
    return Reference(tuple(map(_expected_call, written_calls(calls))))


def _expected_call(raw: Any) -> ExpectedCall:
    if type(raw) is dict and len(raw) == 2:
        name, arguments = raw.get("name"), raw.get("arguments")
        if type(name) is str and name and type(arguments) is dict:
            return ExpectedCall(name, arguments)
    call = fold(raw)
    inner = fold(call.get("function")) or call
    name = first(inner, "name", "tool", "toolname", "function", "functionname", "action")
    if not isinstance(name, str) or not name:
        raise RecordError(f"the expected call {as_text(raw)[:60]!r} has no `name`")
    given = first(inner, *_ARGUMENT_KEYS)
    arguments, _, fault = parse_arguments(given)
    if fault:
        raise RecordError(f"the expected call to {name[:60]} cannot be read: {fault}")
    compare = first(call, "compare", "compareargs")
    if compare is None:
        # A call that is only named says nothing about its arguments.
        return ExpectedCall(name, arguments, () if given is None else None)
    return ExpectedCall(name, arguments, tuple(map(as_text, listed(compare))))


def _match(value: Any) -> str:
    if value in _MATCHES:
        return str(value)
    if (word := plain(str(value))) not in _MATCHES:
        raise RecordError(f"`match` is {str(value)[:40]!r}; it takes {', '.join(_MATCHES)}")
    return word


def _milestones(values: Any, noun: str) -> tuple[Milestone, ...]:
    steps = []
    for number, raw in enumerate(listed(decoded(values)), 1):
        if not isinstance(raw, dict):
            raise RecordError(f"{noun} {number} is not an object")
        step = {key: value for key, value in raw.items() if value is not None}
        step["id"] = as_id(step.get("id")) or f"{noun}-{number}"
        step["after"] = [as_id(name) for name in listed(step.get("after"))]
        step["tags"] = listed(step.get("tags"))
        steps.append(convert(step, Milestone, f"{noun} {number}"))
    return tuple(steps)
