"""The other attempts vote on which tools a task takes, reads included."""

from collections.abc import Iterator

from classifiers.attempts.evidence import AttemptEvidence
from classifiers.attempts.holding import some_of, with_support
from classifiers.detectors.stand_ins import swap
from classifiers.detectors.syntax import is_unknown_tool
from classifiers.findings import Finding, Severity
from classifiers.matching.case import Case
from classifiers.matching.topics import better_fit
from classifiers.records import ExpectedCall
from classifiers.text.values import argument_values

_RARE = 1 / 4
# The needed tool's lead in votes, as a share, plus twice its lead in fitting the request.
_LEAD, _FIT_WEIGHT = 0.25, 2
_CLEAR_COUNT, _CLEAR_LEAD = 3, 0.6
_MOST_TOOLS = 12
_SHORT_DIALOGUE = 2


def usual_tools(evidence: AttemptEvidence) -> set[str]:
    """The tools that too many of the others use for them to be a slip."""
    return {name for name, votes in evidence.tools.items() if votes > _RARE * evidence.of}


def outvoted(case: Case, evidence: AttemptEvidence) -> dict[int, str]:
    """The calls that stand where most others use another tool, each with that tool."""
    if evidence.same and evidence.calls:
        return {}  # It did what the others did, by a way of its own.
    tried = {call.name for call in case.calls}
    lacking = [
        name
        for name, votes in evidence.tools.items()
        if votes > evidence.of / 2 and name not in tried
        if name in case.toolbox or not case.toolbox.names
    ]
    if not lacking or (evidence.of < 2 and evidence.basis != "reference"):
        return {}
    firsts = {call.name: index for index, call in reversed(list(enumerate(case.calls)))}
    odd = [
        index
        for name, index in firsts.items()
        if evidence.tools.get(name, 0) <= evidence.of / 2
        if case.operations[index].via in ("tool", "action") and not case.calls[index].parse_error
    ]
    ties = [
        (tie, index, name)
        for index in odd[:_MOST_TOOLS]
        for name in lacking[:_MOST_TOOLS]
        if (tie := _tie(case, index, name, evidence, _is_alone(case, index, lacking))) is not None
    ]
    found: dict[int, str] = {}
    for _, index, name in sorted(ties, reverse=True):
        if name not in found.values():
            found.setdefault(index, name)
    return found


def voted_swaps(lost: dict[int, str], evidence: AttemptEvidence, case: Case) -> Iterator[Finding]:
    """A finding for each outvoted call that is not already held against the others' writes."""
    for index, name in sorted(lost.items()):
        pair = case.pair_of.get(index)
        if (pair and pair.relation == "stand_in") or is_unknown_tool(case, index):
            continue
        votes = evidence.tools[name]
        clear = votes >= _CLEAR_COUNT and _lead(case, index, name, evidence) >= _CLEAR_LEAD
        severity: Severity = "hint"
        if clear:
            # Another read may have served as well. Where nothing ran, the choice is the answer.
            step = case.steps[index]
            wrote = step.effect == "write" and step.status == "ok"
            is_the_work = wrote or not case.trajectory.executed
            severity = "decisive" if is_the_work else "waste"
        finding = swap(case, index, _their_call(name, evidence), severity, may_decide=clear)
        yield with_support(finding, f"{some_of(votes, evidence)} called it.", votes, evidence)


def _is_alone(case: Case, index: int, lacking: list[str]) -> bool:
    """Whether one tool was used and one is lacking: of all, or of those that write."""
    used = {call.name for call in case.calls}
    if case.steps[index].effect == "write" and case.trajectory.executed:
        used = {name for name in used if case.effect(name) == "write"}
        lacking = [name for name in lacking if case.effect(name) == "write"]
    return len(used) == len(lacking) == 1


def _their_call(name: str, evidence: AttemptEvidence) -> ExpectedCall:
    return next((call for call in evidence.calls if call.name == name), ExpectedCall(name, {}))


def _lead(case: Case, index: int, name: str, evidence: AttemptEvidence) -> float:
    return (evidence.tools[name] - evidence.tools.get(case.calls[index].name, 0)) / evidence.of


def _tie(case: Case, index: int, name: str, evidence: AttemptEvidence, alone: bool) -> float | None:
    """How surely a call stands in for a tool; None if it does not. `alone`: there is no other."""
    call, effect = case.calls[index], case.steps[index].effect
    if case.trajectory.executed and (effect == "neutral" or effect != case.effect(name)):
        return None
    if effect != "write" and len(case.user_turns) > _SHORT_DIALOGUE and case.trajectory.executed:
        return None  # Each dialogue takes its own course, and asks for look-ups of its own.
    if not alone and evidence.tools[name] < _CLEAR_COUNT and evidence.basis != "reference":
        return None
    thresholds, similarity = case.context.settings.thresholds, case.similarity(call.name, name)
    shared = argument_values(call.arguments) & argument_values(
        _their_call(name, evidence).arguments
    )
    # Among several steps two tools of one product are always related, which shows nothing.
    tied = similarity >= (thresholds.related if alone else thresholds.similar) or bool(shared)
    if call.name in case.usual_tools:
        tied = similarity >= thresholds.similar
    if not tied:
        return None
    lead = _lead(case, index, name, evidence) + _FIT_WEIGHT * better_fit(case, index, name)
    return similarity + lead if lead >= _LEAD else None
