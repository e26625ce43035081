"""A tool that the agent gave up for a look-alike. This needs no reference."""

import re
from collections.abc import Iterator
from itertools import pairwise

from classifiers.detectors.base import error_of, on_call, spell_list
from classifiers.detectors.evidence import ChoiceEvidence
from classifiers.detectors.syntax import is_unknown_tool
from classifiers.facts.names import nearest
from classifiers.findings import Finding, Trail
from classifiers.matching.case import Case
from classifiers.text.identifiers import identifier_type
from classifiers.text.values import argument_values, last_key, names_a_path

# How validators name the argument that they lack.
_REQUIRED = re.compile(
    r"""['"`](\w+)['"`] is (?:a )?required|missing (?:\d+ )?required \w*\W?\w*\W+['"`](\w+)"""
    r"""|^(?:[\w.]+\.)?(\w+)\n\s+Field required""",
    re.I | re.M,
)


def abandoned_look_alikes(case: Case) -> Iterator[Finding]:
    """A call, or several tries, whose job a look-alike tool then did with the same arguments."""
    named = [op.via == "tool" or op.via == "action" for op in case.operations]
    working = [
        index
        for index, step in enumerate(case.steps)
        if step.effect != "neutral" and index not in case.listings
    ]
    switches: dict[tuple[str, int], list[int]] = {}
    for index, following in pairwise(working):
        later = case.made_good[index] or following
        if named[index] and named[later] and _is_switch(case, index, later):
            switches.setdefault((case.calls[index].name, later), []).append(index)
    for (name, later), tries in switches.items():
        similarity = case.similarity(name, case.calls[later].name)
        if finding := _unfit(case, tries, later, similarity) or _alike(
            case, tries, later, similarity
        ):
            yield finding


def _is_switch(case: Case, index: int, later: int) -> bool:
    call, other, steps = case.calls[index], case.calls[later], case.steps
    pair, refused = case.pair_of.get(index), steps[index].status == "failed"
    if call.name == other.name or call.message == other.message or steps[later].status != "ok":
        return False
    if steps[index].effect != steps[later].effect or (pair and pair.expected is not None):
        return False
    if (steps[index].effect != "read" and not refused) or index in case.transient:
        return False
    values, kept = argument_values(call.arguments), argument_values(other.arguments)
    same_file = (
        refused
        and "/" in (steps[index].target or "")
        and steps[index].target == steps[later].target
    )
    if not same_file and not (values and (values <= kept or (kept and kept <= values))):
        return False
    # Looking one record, or one file, up in two places is ordinary work.
    places = (
        identifier_type(*leaf) or names_a_path(last_key(leaf[0])) for leaf in case.leaves[index]
    )
    if not refused and all(places):
        return False
    return not (is_unknown_tool(case, index) or case.are_opposed(call.name, other.name))


def _unfit(case: Case, tries: list[int], later: int, similarity: float) -> Finding | None:
    """The dropped tool lacked a parameter that the other took, or wanted one that nobody had."""
    index, thresholds = tries[0], case.context.settings.thresholds
    call, other = case.calls[index], case.calls[later]
    if case.steps[index].status != "failed" or similarity < thresholds.related:
        return None
    faults = case.toolbox.violations(call.name, call.arguments)
    signature = case.toolbox.signature(call.name)
    own = list(signature.properties) if signature else []
    taken = [last_key(path) for path, _ in case.leaves[later]]
    uncarried = [
        v.path for v in faults if v.rule == "name" and v.path in taken and not nearest(v.path, own)
    ]
    required = [last_key(v.path) for v in faults if v.rule == "required"]
    for tried in tries:
        required += (
            "".join(found) for found in _REQUIRED.findall((case.calls[tried].result or "")[:600])
        )
    # An argument under a wrong name is both unknown and absent, and no fault of the choice.
    misnamed = any(v.rule == "name" for v in faults) and any(v.rule == "required" for v in faults)
    unsupplied = [
        name
        for name in dict.fromkeys(required)
        if not (nearest(name, taken, 70) or (names_a_path(name) and any(map(names_a_path, taken))))
    ]
    if misnamed or not (uncarried or unsupplied):
        return None
    flaws = [f"has no parameter for {spell_list(uncarried)}"] if uncarried else []
    flaws += [f"requires {spell_list(unsupplied)}, which nobody gave"] if unsupplied else []
    evidence = ChoiceEvidence(
        expected_tool=other.name,
        similarity=similarity,
        parameters=uncarried + unsupplied,
        uncarried=uncarried,
        unsupplied=unsupplied,
        **error_of(case, index),
    )
    return on_call(
        case,
        index,
        "parameter_blind_selection",
        "recovered",
        f"{call.name} was tried where {other.name} then did the job. It {' and '.join(flaws)}.",
        kind="cannot_carry" if uncarried else "requires_more",
        also=("similar_tool_confusion",) if similarity >= thresholds.similar else (),
        evidence=evidence,
        trail=Trail(calls=tries[1:] or None),
    )


def _alike(case: Case, tries: list[int], later: int, similarity: float) -> Finding | None:
    index, step = tries[0], case.steps[tries[0]]
    if similarity < case.context.settings.thresholds.similar or case.usage.is_used(index):
        return None
    confirmed = step.status == "failed" and (
        step.effect == "read" or not case.user_spoke_between(index, later)
    )
    call, other = case.calls[index], case.calls[later]
    return on_call(
        case,
        index,
        "similar_tool_confusion",
        "recovered" if confirmed else "hint",
        f"{call.name} was dropped for the look-alike {other.name}, with the same arguments.",
        kind="abandoned",
        evidence=ChoiceEvidence(
            expected_tool=other.name, similarity=similarity, **error_of(case, index)
        ),
        trail=Trail(calls=tries[1:] or None),
    )
