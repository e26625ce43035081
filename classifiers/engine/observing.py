"""Observe: run the detectors on one trajectory, and trace what they find to its origin.

This is pure, and never loads an embedding model.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import astuple, replace

from classifiers.attempts.choices import outvoted, usual_tools, voted_swaps
from classifiers.attempts.evidence import AttemptEvidence
from classifiers.attempts.holding import as_hint, beyond_writes, departs, places_of, supported
from classifiers.detectors.base import Detector, NoReference, NotChecked
from classifiers.detectors.registry import DETECTORS, MODES
from classifiers.detectors.rules import rule_violations
from classifiers.engine.context import Context
from classifiers.engine.merging import informed, merge
from classifiers.engine.observation import BUILT_IN, Candidate, Observation, Report
from classifiers.engine.root_cause import trace
from classifiers.facts.calls import Facts
from classifiers.facts.signs import read_signs
from classifiers.findings import Finding, Sign, Support
from classifiers.matching.case import Case
from classifiers.records import Match, Reference, Trajectory
from classifiers.settings import Rule
from classifiers.taxonomy import Mode
from classifiers.text.embedding import NoModel

_REQUIRED = ("missing_output", "missed_milestone", "minefield_hit")


def observe(
    trajectory: Trajectory,
    context: Context,
    evidence: AttemptEvidence | None = None,
    facts: Facts | None = None,
) -> Observation:
    """`evidence` is what the other attempts did, which serves if the task has no reference.

    `facts` are the trajectory's own, where comparing the attempts has worked them out already.
    """
    if trajectory.references or not evidence:
        case, crashed = _aligned(trajectory, context, facts)
        found, report = _run(case, DETECTORS, context.version)
        report = replace(report, crashed=crashed | report.crashed)
        return _observation(case, context, report, found)
    support = Support(evidence.of, evidence.count, evidence.attempts)
    hints: list[Finding] = []
    pending: set[str] = set()
    # A majority may be wrong alike, so agreeing with it excuses nothing that the log shows.
    excuses = evidence.basis != "consensus"
    if evidence.compared and (excuses or not evidence.same):
        way = Reference(evidence.calls, learned_from=evidence.attempts)
        match: Match = "effects" if trajectory.executed or evidence.only_looked else "calls"
        case, found, report = _held(
            _with_reference(trajectory, way, match), context, evidence, facts
        )
        found = list(filter(None, (supported(case, one, evidence) for one in found)))
        departures = merge(filter(departs, found))
        agreed = any(departs(one) and one.trail.place in evidence.agreed for one in found)
        if agreed:
            found = [f for f in found if not departs(f) or f.trail.place in evidence.agreed]
        if (evidence.firm or agreed) if departures else excuses:
            more = list(beyond_writes(case, evidence))
            return _observation(case, context, report, found, more, replace(support, reference=way))
        hints = [as_hint(min(departures, key=lambda one: one.message or 0))] if departures else []
        facts, pending = case.facts, case.meanings.pending
    case, found, report = _held(trajectory, context, evidence, facts)
    case.meanings.pending |= pending
    voted = {one.call for one in found if one.trail.support}
    hints = [one for one in hints if one.call is None or one.call not in voted]
    more = [*hints, *beyond_writes(case, evidence)]
    return _observation(case, context, report, found, more, support)


def _held(
    trajectory: Trajectory, context: Context, evidence: AttemptEvidence, facts: Facts | None
) -> tuple[Case, list[Finding], Report]:
    """Run the detectors with what the other attempts say of patches and tools."""
    case = Case(trajectory, context, facts, evidence.basis)
    case.passing_patches, case.usual_tools = evidence.patches, usual_tools(evidence)
    lost: dict[int, str] = {}
    with suppress(NoModel):  # The detectors that need the model then say so.
        lost = outvoted(case, evidence)
    case.outvoted = lost if evidence.basis == "consensus" else None
    vote = Detector("voted_swaps", (), partial(voted_swaps, lost, evidence))
    return case, *_run(case, (*DETECTORS, vote), context.version, compared=True)


def observe_again(earlier: Observation, trajectory: Trajectory, context: Context) -> Observation:
    """Run only the rules and custom detectors that are new or have changed since."""
    if earlier.alignment and (way := earlier.support and earlier.support.reference):
        trajectory = _with_reference(trajectory, way, earlier.alignment.match)
    case = Case(trajectory, context, earlier.facts, earlier.basis)
    case.alignment = earlier.alignment
    reports = {BUILT_IN: earlier.reports[BUILT_IN]} | _declared(case, context, earlier.reports)
    return replace(earlier, reports=reports, pending=tuple(sorted(case.meanings.pending)))


def _aligned(
    trajectory: Trajectory, context: Context, facts: Facts | None
) -> tuple[Case, dict[str, str]]:
    try:
        case = Case(trajectory, context, facts)
        _ = case.alignment
    except Exception as error:  # A reference that cannot be aligned leaves the other checks.
        return Case(replace(trajectory, references=()), context), {"alignment": _said(error)}
    return case, {}


def _with_reference(trajectory: Trajectory, way: Reference, match: Match) -> Trajectory:
    return replace(trajectory, references=(way,), match=match)


def _run(
    case: Case, detectors: Iterable[Detector], version: str, compared: bool = False
) -> tuple[list[Finding], Report]:
    """Every attempt that was `compared` with others counts as checked, departing or not."""
    findings: list[Finding] = []
    checked: list[Mode] = []
    reasons: dict[str, str] = {}
    crashed: dict[str, str] = {}
    for name, modes, run, custom in detectors:
        before = len(findings)
        try:
            findings.extend(run(case))
        except (NotChecked, NoModel) as reason:
            if custom:  # What ours had found stands, though part of the log could not be checked.
                del findings[before:]
            for mode in () if compared and isinstance(reason, NoReference) else modes:
                reasons.setdefault(mode.id, str(reason))
        except (Exception, SystemExit) as error:  # One detector's bug must not cost the others.
            del findings[before:]
            crashed[name] = _said(error)
            reasons |= {mode.id: f"the detector {name} crashed" for mode in modes}
        else:
            checked += modes
    for mode in checked:
        reasons.pop(mode.id, None)
    return findings, Report(version, (), reasons, crashed)


def _observation(
    case: Case,
    context: Context,
    report: Report,
    found: Sequence[Finding],
    last_resorts: Sequence[Finding] = (),
    support: Support | None = None,
) -> Observation:
    basis = case.basis if support or case.alignment else "log"
    setback = case.setback if found else None
    # An unmet requirement makes the setback before it decisive.
    unmet = setback and any(MODES[one.mode].nature == "result" for one in found)

    def candidate(finding: Finding, last_resort: bool) -> Candidate:
        traced = finding.severity == "decisive" or finding.trail.may_decide or unmet
        origin = trace(case, informed(finding, found), found) if traced else None
        inferred = basis != "reference" and _is_inferred(finding)
        return Candidate(*astuple(finding), origin, inferred, last_resort)  # type: ignore[call-arg]

    candidates = [candidate(one, False) for one in found]
    candidates += [candidate(one, True) for one in last_resorts]
    not_checked, crashed = report.not_checked, dict(report.crashed)
    if "calls_unread" in case.trajectory.gaps:
        unread = (mode for mode in MODES if mode != "harness_failure")
        not_checked |= dict.fromkeys(unread, "the agent's calls are in text that could not be read")
    signs = _signs(case, crashed)
    reports = {BUILT_IN: Report(report.version, tuple(candidates), not_checked, crashed)}
    return Observation(
        case.facts,
        case.ending,
        reports | _declared(case, context, {}),
        basis,
        case.alignment,
        support,
        setback,
        signs,
        turns=case.turns,
        places=places_of(case) if support else (),
        names=tuple(sorted(case.for_rules.by_name)),
        change=None if "misplaced_change" in crashed else case.change,
        embedder=case.meanings.embedder,
        pending=tuple(sorted(case.meanings.pending)),
    )


def _is_inferred(finding: Finding) -> bool:
    """A logged crash, and what the task itself requires, are not for the outcomes to overrule."""
    if finding.mode == "harness_failure":
        return finding.trail.error is None
    return bool(finding.trail.support) or finding.mode not in _REQUIRED


def _declared(case: Case, context: Context, earlier: dict[str, Report]) -> dict[str, Report]:
    """The reports of the user's own detectors and rules. Those that are current are kept."""
    reports = {}
    for name, (version, check) in context.declared.items():
        if name in earlier and earlier[name].version == version:
            reports[name] = earlier[name]
        elif isinstance(check, Rule):
            reports[name] = _rule_report(case, check, version)
        else:
            reports[name] = _traced(case, *_run(case, [check], version))
    return reports


def _rule_report(case: Case, rule: Rule, version: str) -> Report:
    if not (rule.at or case.for_rules.successes(rule.on)):
        return Report(version)
    report = _traced(case, *_run(case, [rule_violations(rule)], version))
    return replace(report, rule=rule.id)


def _traced(case: Case, found: list[Finding], report: Report) -> Report:
    candidates = (
        Candidate(*astuple(one), trace(case, one, found) if one.severity == "decisive" else None)  # type: ignore[call-arg]
        for one in found
    )
    return replace(report, candidates=tuple(candidates))


def _signs(case: Case, crashed: dict[str, str]) -> tuple[Sign, ...]:
    if any(not reference.learned_from for reference in case.trajectory.references):
        return ()
    try:
        return read_signs(case)
    except Exception as error:  # Like a detector's crash, it is shown and stops nothing else.
        crashed["signs"] = _said(error)
        return ()


def _said(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
