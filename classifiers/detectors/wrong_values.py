"""Arguments that differ from the reference's, with where each value came from."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec
from rapidfuzz import fuzz

from classifiers.detectors.base import (
    error_of,
    on_call,
    require_arguments,
    require_reference,
    spell_list,
)
from classifiers.detectors.evidence import ArgumentEvidence
from classifiers.facts.lookups import lookup_for
from classifiers.facts.transcript import NOWHERE, Sighting
from classifiers.findings import Difference, Finding, Trail
from classifiers.matching.case import Case
from classifiers.taxonomy import Mode
from classifiers.text.dates import date_offset, read_date
from classifiers.text.identifiers import identifier_type, is_traceable, names_an_id, shape
from classifiers.text.matchers import example, is_optional
from classifiers.text.values import last_key, leaves, show, show_both, type_name

INCORRECT_ARGUMENT_VALUE = Mode(
    "incorrect_argument_value",
    "Wrong value",
    "An argument has the wrong value, or a required one is absent.",
    "ToolScan IAV",
    family="argument",
    rank=150,
    phrases=(
        "Wrong {argument} in {tool}",
        "Wrong {noun} in {tool}",
        "Wrong {argument}",
        "Wrong values in {tool}",
        "Wrong argument values",
    ),
    fixes=(
        "Say in the description of {argument} how its value follows from the request, with an "
        "example; list the allowed values if they are few.",
        "Give each argument's description an example, and list the allowed values where they "
        "are few.",
    ),
)

_SHOWN_DIFFERENCES = 20
_LEADS = 4


def wrong_arguments(case: Case) -> Iterator[Finding]:
    """One finding for each needed call that was made with other arguments."""
    require_arguments(case)
    for pair in require_reference(case).pairs:
        if pair.binding and pair.relation == "differs" and pair.call is not None:
            ordered = sorted(pair.differences, key=partial(_prominence, case, pair.call))
            # What other attempts differ in anyway is set aside later, and then the next one leads.
            leads = {re.sub(r"\[\d+\]", "", one.path): one for one in reversed(ordered)}.values()
            for lead in sorted(leads, key=ordered.index)[
                : 1 if case.basis == "reference" else _LEADS
            ]:
                yield _describe(case, pair.call, [lead, *(d for d in ordered if d is not lead)])


def _describe(case: Case, index: int, ordered: list[Difference]) -> Finding:
    first = ordered[0]
    evidence: ArgumentEvidence = {}
    mode, kind, summary, trail = _explain(case, index, first, evidence)
    others = [found.path for found in ordered[1:]]
    if others:
        summary += f" {spell_list(others)} {'differ' if others[1:] else 'differs'} too."
    evidence["differences"] = [
        msgspec.structs.asdict(found) for found in ordered[:_SHOWN_DIFFERENCES]
    ]
    also = {_mode(case, index, found) for found in ordered} - {mode}
    if (
        case.steps[index].status == "failed"
        and case.alignment
        and case.alignment.match == "effects"
    ):
        summary += f" The tool refused it: {show(case.calls[index].result)}"
    evidence = {**evidence, **error_of(case, index)}
    return on_call(
        case,
        index,
        mode,
        "decisive",
        summary,
        path=first.path,
        kind=kind,
        also=tuple(sorted(also)),
        evidence=evidence,
        trail=trail,
    )


def _prominence(case: Case, index: int, found: Difference) -> tuple[bool, bool, bool]:
    """A wrong target explains the other differences, and an error names the one that mattered."""
    error = error_of(case, index).get("error", "").lower()
    blamed = last_key(found.path).replace("_", " ").lower() in error.replace("_", " ")
    is_id = names_an_id(found.path) or identifier_type(found.path, found.used) is not None
    return (
        not blamed,
        found.change != "added" or case.calls[index].name in case.toolbox,
        not is_id,
    )


def _mode(case: Case, index: int, found: Difference) -> str:
    if found.change == "type":
        return "incorrect_argument_type"
    signature = case.toolbox.signature(case.calls[index].name)
    if found.change == "added" and (signature is None or signature.tool.parameters is None):
        return "incorrect_argument_name"
    return "incorrect_argument_value"


def _explain(
    case: Case, index: int, found: Difference, evidence: ArgumentEvidence
) -> tuple[str, str | None, str, Trail]:
    """The mode, kind, summary and trail of a difference. Adds to `evidence` what shows it."""
    path, used, expected = found.path, found.used, example(found.expected)
    mode = _mode(case, index, found)
    trail = Trail(used=used, expected=expected)
    if found.change == "type":
        summary = (
            f"{path} is the {type_name(used)} {show(used, quote=True)}; "
            f"expected the {type_name(expected)} {show(expected, quote=True)}."
        )
        return mode, f"{type_name(used)}_for_{type_name(expected)}", summary, trail
    if found.change == "omitted":
        return mode, "omitted", f"{path} was left out; expected {show(found.expected)}.", trail
    if found.change == "added" or (is_optional(found.expected) and expected in (None, "")):
        lacks = "the reference has" if case.basis == "reference" else "the others give"
        return (
            mode,
            "unwanted",
            f"{path} is {show(used)}; {lacks} no such argument.",
            trail,
        )
    if isinstance(used, list) and isinstance(expected, list):
        return mode, "wrong_items", _list_summary(path, used, expected), trail

    seen, right = _first_seen(case, used, index), _first_supplied(case, expected, index)
    kind, remark = _kind(case, index, found, right, evidence)
    unretrieved = right is NOWHERE and identifier_type(path, expected)
    trail = msgspec.structs.replace(
        trail,
        used_seen=seen.seen(),
        expected_seen=right.seen(),
        made_up=used if kind == "invented" else None,
        lookup=lookup_for(case, path, expected, index) if unretrieved else None,
    )
    mine, wanted = show_both(used, found.expected)
    mine += f" ({evidence['offset']})" if kind == "offset" else ""
    return mode, kind, f"{path} is {mine}; expected {wanted}{remark}.", trail


def _first_seen(case: Case, value: Any, index: int) -> Sighting:
    return case.transcript.first(value, index) if is_traceable(value) else NOWHERE


def _first_supplied(case: Case, value: Any, index: int) -> Sighting:
    return case.transcript.supplied(value, index) if is_traceable(value) else NOWHERE


def _kind(
    case: Case, index: int, found: Difference, right: Sighting, evidence: ArgumentEvidence
) -> tuple[str, str]:
    """The kind of wrong value, and a remark for the summary. Adds to `evidence` what shows it."""
    path, used, expected = found.path, found.used, example(found.expected)
    if offset := _offset(path, used, expected):
        evidence["offset"] = offset
        return "offset", ""
    given = _first_supplied(case, used, index)
    is_lookup_value = identifier_type(path, used) or identifier_type(path, expected)
    if is_lookup_value and is_traceable(used) and given is NOWHERE:
        evidence["shape"] = shape(used)
        return "invented", ". Nothing before it gives that value"
    if identifier_type(path, expected):
        if right is NOWHERE:
            return "never_retrieved", ", which the agent never retrieved"
        return "other_chosen", ", which the agent had seen"
    if _reworded(used, expected):
        return "wording", ""
    if isinstance(used, str) and right.source in ("user", "tool") and given is not NOWHERE:
        return "other_chosen", ""
    return "other", ""


def _offset(path: str, used: Any, expected: Any) -> str | None:
    if isinstance(used, str) and isinstance(expected, str):
        return date_offset(used, expected)
    if type_name(used) != "number" or type_name(expected) != "number" or names_an_id(path):
        return None
    try:
        if abs(used - expected) == 1:
            return "1 too high" if used > expected else "1 too low"
        ratio = used / expected
    except (ZeroDivisionError, OverflowError):
        return None
    for factor in (10, 60, 100, 1000, 1_000_000):
        if abs(ratio / factor - 1) < 1e-9 or abs(ratio * factor - 1) < 1e-9:
            return f"{factor:,} times too {'large' if ratio > 1 else 'small'}"
    return "the wrong sign" if ratio == -1 else None


def _reworded(used: Any, expected: Any) -> bool:
    if not (isinstance(used, str) and isinstance(expected, str)) or read_date(expected):
        return False
    first, second = used[:2000].casefold(), expected[:2000].casefold()
    if min(first.count(" "), second.count(" ")) >= 4:
        return True
    same_figures = [c for c in first if c.isdigit()] == [c for c in second if c.isdigit()]
    return (
        same_figures
        and min(len(first), len(second)) > 2
        and fuzz.partial_ratio(first, second) >= 85
    )


def _list_summary(path: str, used: list[Any], expected: list[Any]) -> str:
    def key(item: Any) -> list[str]:
        return sorted(str(value).casefold() for _, value in leaves(item))

    have, want = [key(item) for item in used], [key(item) for item in expected]
    absent = [show(item, 50) for item, k in zip(expected, want, strict=True) if k not in have]
    surplus = [show(item, 50) for item, k in zip(used, have, strict=True) if k not in want]
    summary = (
        f"{path} has {len(used)} item{'' if len(used) == 1 else 's'}; expected {len(expected)}"
    )
    if absent:
        return f"{summary}. It lacks {spell_list(absent)}."
    return f"{summary}. It should not have {spell_list(surplus)}." if surplus else f"{summary}."
