"""Decide: turn an observation into a diagnosis. This is cheap, and reads no conversation."""

import sys
from collections.abc import Sequence

from msgspec.structs import replace

from classifiers.engine.context import Context
from classifiers.engine.merging import merge, without
from classifiers.engine.observation import BUILT_IN, Candidate, Observation, Origin
from classifiers.engine.rulings import NO_RULING, REASONS, Ruling, kind_of, place_in
from classifiers.findings import Diagnosis, Link, RootCause, printed
from classifiers.text.values import show

_NO_RULES = "no rules are declared"


def decide(observed: Observation, context: Context, ruling: Ruling = NO_RULING) -> Diagnosis:
    """Mute, apply what the other tasks' outcomes say, merge, and name the root cause."""
    muted, reports = context.settings.muted, observed.reports.values()
    findings = _findings(observed, muted, ruling)
    root_cause = _root_cause(findings)
    ruled = ruling.set_aside or ruling.varies or ruling.raised
    built_in = _findings(observed, muted, Ruling(capped=ruling.capped)) if ruled else findings
    rules = [] if "rule_violation" in muted else [one for one in reports if one.rule]
    return Diagnosis(
        verdict="fail" if root_cause else "pass",
        findings=tuple(map(printed, findings)),
        root_cause=root_cause,
        steps=observed.facts.steps,
        alignment=observed.alignment,
        ending=observed.ending.last_word,
        stop="out_of_budget" if ruling.capped else observed.ending.stop,
        not_checked=not_checked(unable(observed), context),
        crashed=context.plugins.failures | {k: v for r in reports for k, v in r.crashed.items()},
        embedder=observed.embedder,
        basis=observed.basis,
        support=observed.support,
        signs=observed.signs,
        change=observed.change,
        rules_applied=tuple(str(one.rule) for one in rules),
        rules_unchecked=tuple(str(one.rule) for one in rules if one.not_checked),
        built_in_modes=tuple(
            sorted({m for f in built_in if f.severity != "hint" for m in (f.mode, *f.also)})
        ),
    )


def unable(observed: Observation) -> dict[str, str]:
    """The modes that the detectors could not check, each with the reason."""
    reasons: dict[str, str] = {}
    for name, report in observed.reports.items():
        reasons.pop(name, None)  # A custom detector may check a mode that ours could not.
        for mode, reason in report.not_checked.items():
            reasons[mode] = f"{reasons[mode]}; {reason}" if mode in reasons else reason
    return reasons


def not_checked(reasons: dict[str, str], context: Context) -> dict[str, str]:
    """Those, and the modes that the settings leave unchecked."""
    settings = context.settings
    no_rules = {} if settings.rules else {"rule_violation": _NO_RULES}
    return reasons | no_rules | dict.fromkeys(settings.muted, "muted in workbench.toml")


def _findings(observed: Observation, muted: Sequence[str], ruling: Ruling) -> list[Candidate]:
    ours = without(observed.reports[BUILT_IN].candidates, muted)
    ours = [_ruled(one, ruling) for one in ours if _holds(one, ruling)]
    rules: list[Candidate] = []
    custom: list[Candidate] = []
    for name, report in observed.reports.items():
        if name != BUILT_IN:
            (rules if report.rule else custom).extend(without(report.candidates, muted))
    merged = merge((one for one in ours if not one.last_resort), observed.setback)
    taken = {one.call for one in merged if one.severity == "decisive"}
    spare = (one for one in ours if one.last_resort and one.call not in taken)
    merged += [one for one in spare if one.call is not None or not taken]
    # Ahead of the others, a broken rule is the root cause where it shares their message.
    findings = rules + merged + custom
    return sorted(findings, key=lambda one: sys.maxsize if one.message is None else one.message)


def _holds(candidate: Candidate, ruling: Ruling) -> bool:
    """A cap, where the run shows one, takes the place of any other guess at why it broke off."""
    return candidate.mode != "harness_failure" or candidate.trail.if_capped == ruling.capped


def _ruled(candidate: Candidate, ruling: Ruling) -> Candidate:
    if not candidate.inferred or ruling is NO_RULING:
        return candidate
    kind, built_in = kind_of(candidate), candidate.severity
    if candidate.trail.may_decide and kind in ruling.raised:
        return replace(candidate, severity="decisive", built_in=built_in)
    varies = place_in(candidate) in ruling.varies
    if built_in != "decisive" or not (varies or kind in ruling.set_aside):
        return candidate
    why = "varies" if varies else "unproven" if kind in ruling.unproven else "common"
    return replace(
        candidate,
        severity="hint",
        built_in=built_in,
        summary=f"{candidate.summary} {REASONS[why]}",
        evidence=candidate.evidence | {"set_aside": why},
    )


def _root_cause(findings: Sequence[Candidate]) -> RootCause | None:
    index = next((i for i, one in enumerate(findings) if one.severity == "decisive"), None)
    if index is None:
        return None
    finding = findings[index]
    origin = finding.origin or Origin(finding.message, "undetermined")
    notes = {link.message: link for link in origin.links}
    if claim := finding.trail.claim:
        said = f"The agent claims success: {show(claim.text, 120)}"
        notes[claim.message] = Link(claim.message, said)
    if finding.message is not None:
        notes[finding.message] = Link(finding.message, finding.summary)
    chain = tuple(notes[message] for message in sorted(notes))
    return RootCause(index, finding.mode, finding.message, origin.message, origin.owner, chain)
