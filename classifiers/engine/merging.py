"""One fault makes one finding: fold the findings that describe the same fault into the best one."""

from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from classifiers.detectors.registry import MODES
from classifiers.findings import Finding
from classifiers.taxonomy import ARGUMENT_FORM_MODES, SEVERITIES

Subject = tuple[str, int]
AnyFinding = TypeVar("AnyFinding", bound=Finding)

_SEVERITY_RANK = {severity: rank for rank, severity in enumerate(SEVERITIES)}
# What a folded finding knows that is still worth showing and grouping by.
_INHERITED_EVIDENCE = ("shape", "error")
_INHERITED_TRAIL = ("made_up", "claim", "lookup", "support")


def merge(findings: Iterable[AnyFinding], setback: Subject | None = None) -> list[AnyFinding]:
    """Keep the leading finding about each call, and list the others' modes under its `also`.

    `setback` is the failed or unexecuted call with which the agent's work ended, if any.
    """
    kept: list[AnyFinding] = []
    owners: dict[Subject, int] = {}
    results: list[AnyFinding] = []
    cut_short = False
    for finding in sorted(findings, key=_rank):
        nature = MODES[finding.mode].nature
        if cut_short and nature != "act":
            continue
        own, covered = _subjects(finding)
        owner = next((owners[subject] for subject in own if subject in owners), None)
        if owner is None and nature == "result" and finding.call is None:
            results.append(finding)
            continue
        if owner is None:
            owner = len(kept)
            kept.append(finding)
            cut_short |= finding.severity == "decisive" and _cuts_short(finding)
        else:
            kept[owner] = _fold(kept[owner], finding)
        for subject in own + covered:
            owners.setdefault(subject, owner)
    for finding in results:
        _attribute(finding, kept, owners.get(setback) if setback else None)
    return kept


def _attribute(result: AnyFinding, kept: list[AnyFinding], setback: int | None) -> None:
    """Put an unmet requirement down to the fault before it. With no such fault, it is one."""
    earlier = [
        (finding.message or 0, index)
        for index, finding in enumerate(kept)
        if finding.severity == "decisive" and (finding.message or 0) <= (result.message or 0)
    ]
    cause = min(earlier)[1] if earlier else setback
    # Two requirements that nothing else explains are two faults.
    if cause is None or (kept[cause].mode == result.mode and kept[cause].call is None):
        kept.append(result)
    else:
        kept[cause] = _fold(replace(kept[cause], severity="decisive"), result)


def without(findings: Sequence[AnyFinding], muted: Collection[str]) -> Sequence[AnyFinding]:
    """Take the muted modes out, ahead of merging. A fault that another mode describes stays."""
    if not muted:
        return findings
    kept = []
    for finding in findings:
        if modes := [mode for mode in (finding.mode, *finding.also) if mode not in muted]:
            kind = finding.kind if modes[0] == finding.mode else None
            kept.append(replace(finding, mode=modes[0], kind=kind, also=tuple(modes[1:])))
    return kept


def informed(finding: Finding, others: Iterable[Finding]) -> Finding:
    """A finding with what the others about the same call know, as merging would leave it."""
    own = set(_subjects(finding)[0])
    for other in others if own else ():
        known = other.trail.made_up is not None or other.trail.lookup
        if known and other.severity != "hint" and not own.isdisjoint(_subjects(other)[0]):
            finding = _inherit(finding, other)
    return finding


def _inherit(lead: AnyFinding, other: Finding) -> AnyFinding:
    lacking = (name for name in _INHERITED_TRAIL if getattr(lead.trail, name) is None)
    return replace(lead, trail=replace(lead.trail, **{n: getattr(other.trail, n) for n in lacking}))


def _rank(finding: Finding) -> tuple[int, int]:
    return _SEVERITY_RANK[finding.severity], MODES[finding.mode].rank


def _cuts_short(finding: Finding) -> bool:
    return finding.mode == "harness_failure" or finding.kind == "not_executed"


def _subjects(finding: Finding) -> tuple[list[Subject], list[Subject]]:
    """What a finding is about, and the further calls that it accounts for."""
    trail = finding.trail
    own = [
        (kind, index)
        for kind, index in (
            ("call", finding.call),
            ("expected", finding.expected_call),
            ("call", trail.after.call if trail.after else None),
            ("reply", trail.unexecuted),
        )
        if index is not None
    ]
    covered = [("call", index) for index in trail.calls or ()]
    return own, covered + [("expected", index) for index in trail.expected_calls or ()]


def _fold(lead: AnyFinding, other: Finding) -> AnyFinding:
    if other.severity == "hint" and lead.severity != "hint":
        return lead
    if lead.severity == "recovered" and other.mode == "unrecovered_tool_error":
        return lead
    inherited = {key: other.evidence[key] for key in _INHERITED_EVIDENCE if key in other.evidence}
    evidence = inherited | lead.evidence
    lead = _inherit(lead, other)
    # A misnamed or mistyped argument also lacks its right value, which is no second fault.
    same_argument = other.path is not None and other.path in (lead.path, lead.trail.nearest)
    if (
        same_argument
        and lead.mode in ARGUMENT_FORM_MODES
        and other.mode == "incorrect_argument_value"
    ):
        return replace(lead, evidence=evidence)
    if other.mode != lead.mode:
        evidence["also"] = {other.mode: other.summary} | evidence.get("also", {})
    modes = (mode for mode in (*lead.also, other.mode, *other.also) if mode != lead.mode)
    return replace(lead, also=tuple(dict.fromkeys(modes)), evidence=evidence)
