"""Arguments that break the tool's schema, or that an error and a corrected retry show up."""

import re
from collections.abc import Iterator
from typing import Any

from rapidfuzz import fuzz

from classifiers.detectors.base import NotChecked, error_of, on_call, require_arguments
from classifiers.detectors.evidence import ArgumentEvidence
from classifiers.facts.names import nearest
from classifiers.facts.schemas import Violation
from classifiers.findings import Difference, Finding, Severity, Trail
from classifiers.matching.case import Case
from classifiers.records import Call, Policy
from classifiers.taxonomy import Mode
from classifiers.text.values import differences, last_key, show, show_both, type_name

INCORRECT_ARGUMENT_NAME = Mode(
    "incorrect_argument_name",
    "Unknown argument",
    "The call passes an argument that its tool lacks.",
    "ToolScan IAN",
    family="argument",
    rank=120,
    phrases=(
        "{tool} is passed {argument}, an argument that it lacks",
        "Tools are passed arguments that they lack",
    ),
    fixes=(
        "Turn on strict schemas, or have the tools refuse an unknown argument and list the "
        "valid ones.",
    ),
    by_place=False,
)
INCORRECT_ARGUMENT_TYPE = Mode(
    "incorrect_argument_type",
    "Wrong type",
    "An argument's value has a type that its tool does not take.",
    "ToolScan IAT",
    family="argument",
    rank=130,
    phrases=(
        "{argument} has the wrong type in {tool}",
        "Arguments have the wrong type: they are sent as {key}",
        "Arguments have the wrong type",
    ),
    fixes=(
        "Turn on strict schemas, or convert values to their declared types before the tool runs.",
    ),
    by_place=False,
)

_WEB_ADDRESS = re.compile(r"https?://(?:www\.)?([^/?#]+)")
_TO_THE_LETTER = Policy(ignore_case=False, read_dates=False, ordered_lists=True)
_MODES = {
    "name": "incorrect_argument_name",
    "type": "incorrect_argument_type",
    "required": "incorrect_argument_value",
    "value": "incorrect_argument_value",
}


def schema_faults(case: Case) -> Iterator[Finding]:
    """Unknown, mistyped, absent and disallowed arguments."""
    require_arguments(case)
    if not case.toolbox.has_schemas:
        raise NotChecked("the log has no tool schemas")
    for index, call in enumerate(case.calls):
        violations = [] if call.parse_error else case.toolbox.violations(call.name, call.arguments)
        if not violations:
            continue
        # A misspelt argument also leaves the real one absent, which is the same fault.
        aimed_at = {_meant(v, violations) for v in violations if v.rule == "name"}
        mistyped = {v.path for v in violations if v.rule == "type"}
        for violation in violations:
            if violation.rule == "required" and last_key(violation.path) in aimed_at:
                continue
            if violation.rule == "value" and violation.path in mistyped:
                continue
            if finding := _describe(case, index, violation, violations):
                yield finding


def _meant(violation: Violation, violations: list[Violation]) -> str | None:
    """The nearest name or, where one is unknown and one required is absent, that one."""
    absent = [v.path for v in violations if v.rule == "required" and v.path in violation.wanted]
    swapped = len(absent) == sum(v.rule == "name" for v in violations) == 1
    return nearest(last_key(violation.path), violation.wanted) or (absent[0] if swapped else None)


def _describe(
    case: Case, index: int, violation: Violation, violations: list[Violation]
) -> Finding | None:
    severity = _severity(case, index, violation)
    if severity is None:
        return None
    path, used, wanted = violation.path, violation.used, violation.wanted
    name = case.calls[index].name
    evidence: ArgumentEvidence = {**error_of(case, index)}
    kind = meant = None
    if violation.rule == "name":
        meant = _meant(violation, violations)
        summary = f"{name} has no argument {path}" + (
            f"; the nearest is {meant}." if meant else "."
        )
    elif violation.rule == "type":
        types = " or ".join(dict.fromkeys(wanted))
        summary = f"{path} is the {type_name(used)} {show(used, quote=True)}; {name} takes {types}."
        evidence["expected_type"], kind = (
            types,
            f"{type_name(used)}_for_{wanted[0]}" if wanted else None,
        )
    elif violation.rule == "required":
        summary, kind = f"{name} requires {path}, which was left out.", "omitted"
    elif isinstance(wanted, list):
        summary = f"{path} is {show(used)}; {name} takes {show({'$any_of': wanted})}."
        evidence["allowed"], kind = wanted[:20], "not_allowed"
    else:
        summary, kind = (
            f"{path or 'The call'} breaks the schema of {name}: {wanted}.",
            "not_allowed",
        )
    mode = _MODES[violation.rule]
    return on_call(
        case,
        index,
        mode,
        severity,
        summary,
        path=path or None,
        kind=kind,
        evidence=evidence,
        trail=Trail(used=used, nearest=meant or None),
    )


def _severity(case: Case, index: int, violation: Violation) -> Severity | None:
    """None where the comparison with the reference describes the fault better."""
    severity, pair = case.severity_of_fault(index), case.pair_of.get(index)
    if pair and pair.relation == "stand_in" and pair.binding:
        return "hint"
    if pair and pair.relation == "differs" and pair.binding:
        if not any(_overlap(violation.path, found.path) for found in pair.differences):
            return "hint"  # The reference breaks the schema in the same way.
        if violation.rule in ("required", "value"):
            return None
    if severity == "waste" and case.steps[index].status == "ok" and violation.rule != "name":
        # The tool took it, so the schema may be stricter than the tool, or out of date.
        return "hint" if case.toolbox.supplied else "waste"
    return severity


def _overlap(first: str, second: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    return longer == shorter or longer.startswith((f"{shorter}.", f"{shorter}["))


def corrected_retries(case: Case) -> Iterator[Finding]:
    """A call that was refused, once or more, and worked when its arguments were changed."""
    calls = case.calls
    if not any(case.made_good):
        return
    steps = zip(case.fingerprints, case.steps, strict=True)
    worked = {key for key, step in steps if step.status == "ok"}
    tries: dict[int, list[int]] = {}
    for index, later in enumerate(case.made_good):
        if later is None or calls[later].name != calls[index].name or calls[index].parse_error:
            continue
        if case.is_command(index) or case.operations[index].name != case.operations[later].name:
            continue  # A script that fails and is mended is ordinary work.
        if case.fingerprints[index] in worked or index in case.transient:
            continue  # The arguments were not what was wrong.
        if case.severity_of_fault(index) == "recovered":
            tries.setdefault(later, []).append(index)
    for later, refused in tries.items():
        changes = ((index, _correction(calls[index], calls[later])) for index in refused)
        index, change = next(((i, change) for i, change in changes if change), (0, None))
        if change:
            yield _describe_correction(case, index, change, later, refused)


def _correction(refused: Call, accepted: Call) -> Difference | None:
    """The change that the error asked for; None if the later call is another job altogether."""
    changed = differences(refused.arguments, accepted.arguments, _TO_THE_LETTER)
    if any(_host(d.used) and _host(d.expected) not in ("", _host(d.used)) for d in changed):
        return None  # Another site is another source, and no better spelling of the first.
    error = (refused.result or "").lower()
    named = [d for d in changed if any(word in error for word in _mentions(d.path, d.used))]
    kept = any(value == accepted.arguments.get(key) for key, value in refused.arguments.items())
    is_script = any(isinstance(d.used, str) and " " in d.used for d in changed)
    if (
        is_script
        and all(fuzz.ratio(str(d.used), str(d.expected)) < 60 for d in changed)
        and not kept
    ):
        return None
    if not named and not kept and len(refused.arguments) > 1:
        return None
    return next(iter(named or changed), None)


def _host(value: Any) -> str:
    found = _WEB_ADDRESS.match(value) if isinstance(value, str) else None
    return found[1].lower() if found else ""


def _describe_correction(
    case: Case, index: int, change: Difference, later: int, refused: list[int]
) -> Finding:
    call = case.calls[index]
    before, accepted = show_both(change.used, change.expected)
    was = "was left out" if change.change == "omitted" else f"was {before}"
    then = "without it" if change.change == "added" else f"with {accepted}"
    after = f", after {len(refused)} refusals" if refused[1:] else ""
    mode = "incorrect_argument_type" if change.change == "type" else "incorrect_argument_value"
    # With no definition to go by, only the error shows that the tool has no such parameter.
    named = change.change == "added" and last_key(change.path) in (call.result or "")
    tool = case.toolbox.tool(call.name)
    return on_call(
        case,
        index,
        "incorrect_argument_name" if named and not (tool and tool.parameters) else mode,
        "recovered",
        f"{change.path} {was} and {call.name} refused it ({show(call.result)}); "
        f"it worked {then}{after}.",
        path=change.path,
        kind="corrected",
        evidence=ArgumentEvidence(made_good_by=later, **error_of(case, index)),
        trail=Trail(used=change.used, expected=change.expected),
    )


def _mentions(path: str, value: Any) -> list[str]:
    key = last_key(path).lower()
    return [
        key,
        key.replace("_", " "),
        *([str(value).lower()] if len(str(value)) > 2 and value else []),
    ]
