"""What one log shows by itself of a wrong choice among look-alikes."""

import re
from collections.abc import Iterator
from itertools import pairwise

from classifiers.detectors.base import error_of, on_call, spell_list
from classifiers.detectors.evidence import ChoiceEvidence
from classifiers.detectors.stand_ins import unfit
from classifiers.detectors.syntax import is_unknown_tool
from classifiers.facts.names import nearest
from classifiers.findings import Finding, Trail
from classifiers.matching.case import Case
from classifiers.matching.parameters import uncarried, unsupplied
from classifiers.matching.topics import better_fit
from classifiers.records import ExpectedCall
from classifiers.text.values import argument_values, last_key, names_a_path

# How validators name the argument that they lack.
_REQUIRED = re.compile(
    r"""['"`](\w+)['"`] is (?:a )?required|missing (?:\d+ )?required \w*\W?\w*\W+['"`](\w+)"""
    r"""|^(?:[\w.]+\.)?(\w+)\n\s+Field required""",
    re.I | re.M,
)
# Finding nothing and then looking elsewhere is ordinary, unless the request points elsewhere.
_CLEARLY_BETTER = 0.1


def abandoned_look_alikes(case: Case) -> Iterator[Finding]:
    """A refused or empty call, or several, whose job a look-alike then did with the same values."""
    working = [
        index
        for index, step in enumerate(case.steps)
        if step.effect != "neutral" and index not in case.listings
    ]
    switches: dict[tuple[str, int], list[int]] = {}
    for index, following in pairwise(working):
        if case.steps[index].status in ("failed", "empty"):
            later = case.made_good[index] or following
            if _is_switch(case, index, later):
                switches.setdefault((case.calls[index].name, later), []).append(index)
    for (_, later), tries in switches.items():
        if finding := _dropped(case, tries, later):
            yield finding


def _is_switch(case: Case, index: int, later: int) -> bool:
    call, other, steps = case.calls[index], case.calls[later], case.steps
    if call.name == other.name or call.message == other.message or steps[later].status != "ok":
        return False
    if steps[index].effect != steps[later].effect or index in case.transient:
        return False
    if not (_may_be_accused(case, index) and case.operations[later].via in ("tool", "action")):
        return False
    if any(one.name == call.name for one in case.calls[later:]):
        return False  # It was not given up: the other call only cleared its way.
    values, kept = argument_values(call.arguments), argument_values(other.arguments)
    same_file = "/" in (steps[index].target or "") and steps[index].target == steps[later].target
    another_job = case.action(call.name) != case.action(other.name)
    if another_job and steps[index].effect == "write" and not same_file:
        return False
    if not same_file and not (values and (values <= kept or (kept and kept <= values))):
        return False
    return not case.are_opposed(call.name, other.name)


def _may_be_accused(case: Case, index: int) -> bool:
    """Whether a call is to a real tool that neither the task nor the other attempts want."""
    name, pair = case.calls[index].name, case.pair_of.get(index)
    if name in case.wanted_tools or (pair and pair.expected is not None):
        return False
    return case.operations[index].via in ("tool", "action") and not is_unknown_tool(case, index)


def _dropped(case: Case, tries: list[int], later: int) -> Finding | None:
    index, thresholds = tries[0], case.context.settings.thresholds
    call, other = case.calls[index], case.calls[later]
    similarity, refused = (
        case.similarity(call.name, other.name),
        case.steps[index].status != "empty",
    )
    if similarity < thresholds.related:
        return None
    opening = f"{call.name} was tried where {other.name} then did the job."
    trail = Trail(calls=tries[1:] or None)
    # An argument under a wrong name is both unknown and absent, and no fault of the choice.
    faults = {fault.rule for fault in case.toolbox.violations(call.name, call.arguments)}
    if refused and not faults >= {"name", "required"}:
        no_place = uncarried(case, index, ExpectedCall(other.name, other.arguments))
        lacked = unsupplied(case, index, other.name) or _said_to_lack(case, tries, later)
        # That the next step takes more arguments shows nothing, unless this one was given them.
        no_place = [name for name in no_place if name in call.arguments]
        if no_place or lacked:
            return unfit(case, index, other.name, "recovered", opening, no_place, lacked, trail)
    if similarity < thresholds.similar or case.user_spoke_between(index, later):
        return None
    if better_fit(case, index, other.name) <= (0 if refused else _CLEARLY_BETTER):
        return None
    return on_call(
        case,
        index,
        "similar_tool_confusion",
        "recovered",
        f"{opening} The two are look-alikes, and the second fits the request better.",
        kind="abandoned",
        evidence=ChoiceEvidence(
            expected_tool=other.name, similarity=similarity, **error_of(case, index)
        ),
        trail=trail,
    )


def _said_to_lack(case: Case, tries: list[int], later: int) -> list[str]:
    """Without a schema: what the errors ask for, and the tool that worked did without."""
    if case.calls[tries[0]].name in case.toolbox:
        return []
    taken = [last_key(path) for path, _ in case.leaves[later]]
    errors = ((case.calls[index].result or "")[:600] for index in tries)
    asked = dict.fromkeys("".join(found) for error in errors for found in _REQUIRED.findall(error))
    return [
        name
        for name in asked
        if not (nearest(name, taken, 70) or (names_a_path(name) and any(map(names_a_path, taken))))
    ]


def borrowed_arguments(case: Case) -> Iterator[Finding]:
    """A call whose arguments do not fit its tool, and do fit a look-alike."""
    seen: set[str] = set()
    for index, call in enumerate(case.calls):
        own = case.toolbox.signature(call.name)
        if not own or call.arguments.keys() <= own.properties.keys() or call.name in seen:
            continue
        faults = case.toolbox.violations(call.name, call.arguments)
        foreign = [fault.path for fault in faults if fault.rule == "name"]
        mended = (later := case.made_good[index]) and case.calls[later].name == call.name
        if not foreign or mended or not _may_be_accused(case, index):
            continue
        if (meant := _owner(case, index)) is None:
            continue
        seen.add(call.name)
        severity = case.severity_of_fault(index)
        # Under a decisive fault in its arguments, this says what may lie behind it.
        severity = "waste" if severity == "decisive" else severity
        opening = f"{call.name} was given {spell_list(foreign)}, which only {meant} takes."
        wanted = ExpectedCall(meant, call.arguments)
        if no_place := uncarried(case, index, wanted):
            yield unfit(case, index, meant, severity, opening, no_place, [], Trail())
            continue
        evidence = ChoiceEvidence(expected_tool=meant, similarity=case.similarity(call.name, meant))
        summary = f"{opening} The two are look-alikes."
        mode = "similar_tool_confusion"
        yield on_call(case, index, mode, severity, summary, kind="borrowed", evidence=evidence)


def _owner(case: Case, index: int) -> str | None:
    """The look-alike that takes exactly a call's arguments, and fits the request no worse."""
    call, toolbox = case.calls[index], case.toolbox
    alike = [
        name
        for name in toolbox.names
        if (tool := toolbox.signature(name)) and call.arguments.keys() <= tool.properties.keys()
        if not toolbox.violations(name, call.arguments) and not case.are_opposed(call.name, name)
        if case.similarity(call.name, name) >= case.context.settings.thresholds.similar
    ]
    fits = {name: better_fit(case, index, name) for name in alike}
    return max((name for name in alike if fits[name] > 0), key=fits.__getitem__, default=None)
