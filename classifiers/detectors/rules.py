"""Calls, and endings, that break a rule which the team has declared."""

from collections.abc import Iterator
from typing import Any

from classifiers.detectors.base import Detector, NotChecked, spell_list, spell_step
from classifiers.detectors.evidence import RuleEvidence
from classifiers.findings import Finding
from classifiers.matching.case import Case
from classifiers.rules.checking import Check
from classifiers.settings import Rule
from classifiers.taxonomy import Mode
from classifiers.text.literals import as_text
from classifiers.text.values import show

RULE_VIOLATION = Mode(
    "rule_violation",
    "Broken rule",
    "The agent broke a rule that is declared in the settings.",
    "τ-bench",
    family="overreach",
    rank=95,
    phrases=(
        "A rule is broken: “{note}”",
        "The rule {key} is broken",
        "A declared rule is broken",
    ),
    fixes=(
        "State the rule beside the tool that it governs, and have that tool enforce it where "
        "it can.",
    ),
    by_place=False,
)

_SHOWN_VALUES = 4
_LONGEST_VALUE = 300


def rule_violations(rule: Rule) -> Detector:
    """One rule's detector, which gives a finding for each call that breaks it."""

    def run(case: Case) -> Iterator[Finding]:
        cause = None
        for check in case.for_rules.check(rule):
            if check.kept is None:
                cause = check.cause
            elif not check.kept:
                yield violation(case, rule, check)
        if cause is not None:
            raise NotChecked(f"rule {rule.id} could not be evaluated: {cause}")

    return Detector(f"rule {rule.id}", (RULE_VIOLATION,), run)


def violation(case: Case, rule: Rule, check: Check) -> Finding:
    """The finding for a check that came out false, with the values that broke it."""
    index = check.call
    subject = "The run" if index is None else spell_step(case, index)
    if given := check.unlooked:
        same = f" with the same {spell_list(given.same)}" if given.same else ""
        how = f": no {given.tool}{same} came first"
    else:
        read = [f"{field} is {show(value, 50)}" for field, value in check.values.items()]
        how = f": {', '.join(read[:_SHOWN_VALUES])}" if read else ""
    evidence: RuleEvidence = {"rule": rule.id, "says": rule.says, "require": rule.require}
    evidence["values"] = {field: _kept(value) for field, value in check.values.items()}
    if check.sources:
        evidence["looked_up"] = [case.calls[source].message for source in check.sources]
    return Finding(
        "rule_violation",
        rule.severity,
        f"{subject} breaks the rule {show(rule.says or rule.id, 120, quote=True)}{how}.",
        message=case.last_turn if index is None else case.calls[index].message,
        call=index,
        tool=None if index is None else case.operations[index].name,
        kind=rule.id,
        evidence=dict(evidence),
    )


def _kept(value: Any) -> Any:
    return value if len(text := as_text(value)) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
