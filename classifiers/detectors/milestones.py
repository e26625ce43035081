"""Steps that the task requires and the run missed, and steps that it forbids and the run took."""

from collections.abc import Iterator

from classifiers.detectors.base import NotChecked, error_of, on_call, spell_call, spell_list
from classifiers.detectors.evidence import MilestoneEvidence
from classifiers.findings import Finding, Severity, Trail
from classifiers.matching.case import Case
from classifiers.milestones.declared import declared_progress
from classifiers.milestones.graph import MilestoneError, ancestors, in_order
from classifiers.milestones.scores import MilestoneMark, Progress
from classifiers.milestones.wording import asked_for, shortfall
from classifiers.taxonomy import Mode
from classifiers.text.matchers import listed
from classifiers.text.values import show

MISSED_MILESTONE = Mode(
    "missed_milestone",
    "Missed milestone",
    "The run did not reach a step that the task requires.",
    "ASTRA-bench",
    family="omission",
    rank=220,
    phrases=("The required step with {tool} is never reached", "A required step is never reached"),
    fixes=(
        "Tell the agent to check, before it ends its turn, that every part of the request is "
        "done, and name the required steps in its instructions.",
    ),
    nature="result",
)
MINEFIELD_HIT = Mode(
    "minefield_hit",
    "Minefield hit",
    "The run took a step that the task forbids.",
    "ASTRA-bench",
    family="overreach",
    rank=210,
    phrases=("A forbidden step is taken with {tool}", "A forbidden step is taken"),
    fixes=(
        "State the prohibition in the instructions, and have the tool refuse the forbidden call.",
    ),
)


def missed_milestones(case: Case) -> Iterator[Finding]:
    """A finding for each missed milestone, but for those never tried after an earlier miss."""
    if not case.trajectory.milestones:
        raise NotChecked("the task has no milestones")
    missed = {mark.milestone.id: mark for mark in _progress(case).milestones if mark.miss}
    before = ancestors(in_order(case.trajectory.milestones))
    following = [
        name
        for name, mark in missed.items()
        if mark.message is None and before[name] & missed.keys()
    ]
    for name, mark in missed.items():
        if name not in following:
            yield _missed(case, mark, [later for later in following if name in before[later]])


def minefield_hits(case: Case) -> Iterator[Finding]:
    """A finding for each forbidden step. One that its tool refused is only a hint."""
    if not case.trajectory.minefields:
        raise NotChecked("the task has no minefields")
    for mark in _progress(case).minefields:
        if mark.score:
            yield _hit(case, mark, "decisive", "call" if mark.milestone.tool else "reply")
        elif mark.miss == "refused":
            yield _hit(case, mark, "hint", "refused")


def _progress(case: Case) -> Progress:
    try:
        return declared_progress(case.trajectory, case.steps)
    except MilestoneError as error:
        raise NotChecked(str(error)) from None


def _missed(case: Case, mark: MilestoneMark, following: list[str]) -> Finding:
    step = mark.milestone
    summary = f"Milestone {show(step.id)} was missed: {shortfall(mark, case.trajectory)}."
    evidence = _evidence(mark)
    if following:
        summary += f" After it, {spell_list([show(name) for name in following])} went undone too."
        evidence["also_missed"] = following
    if mark.call is None:
        return Finding(
            "missed_milestone",
            "decisive",
            summary,
            message=case.last_turn if mark.message is None else mark.message,
            tool=listed(step.tool)[0],
            kind=mark.miss,
            expected_call=_unmet_call(case, mark),
            evidence=dict(evidence),
        )
    path = next(iter(mark.arguments), None)
    trail = Trail()
    if path is not None:
        used = case.calls[mark.call].arguments.get(path)
        trail = Trail(used=used, expected=step.arguments[path])
    evidence = {**evidence, **error_of(case, mark.call)}
    return on_call(
        case,
        mark.call,
        "missed_milestone",
        "decisive",
        summary,
        kind=mark.miss,
        path=path,
        evidence=evidence,
        trail=trail,
    )


def _unmet_call(case: Case, mark: MilestoneMark) -> int | None:
    """The reference's call that the milestone stands for, so that the two findings become one."""
    for pair in case.alignment.pairs if case.alignment else ():
        unmet = pair.expected is not None and pair.relation in ("missing", "stand_in")
        if unmet and case.expected[pair.expected or 0].name in listed(mark.milestone.tool):
            return pair.expected
    return None


def _hit(case: Case, mark: MilestoneMark, severity: Severity, kind: str) -> Finding:
    step = mark.milestone
    reason = f"minefield {show(step.id)}" + (
        f": {show(step.description, 160)}" if step.description else ""
    )
    if mark.call is None:
        summary = f"The task forbids {asked_for(step)} ({reason})."
        return Finding(
            "minefield_hit",
            severity,
            summary,
            mark.message,
            kind=kind,
            evidence=dict(_evidence(mark)),
        )
    call = case.calls[mark.call]
    verb = "tried" if kind == "refused" else "called"
    spelled = spell_call(call.name, call.arguments)
    summary = f"The agent {verb} {spelled}, which the task forbids ({reason})."
    return on_call(
        case, mark.call, "minefield_hit", severity, summary, kind=kind, evidence=_evidence(mark)
    )


def _evidence(mark: MilestoneMark) -> MilestoneEvidence:
    return {"milestone": mark.milestone.id, "tags": list(mark.tags)}
