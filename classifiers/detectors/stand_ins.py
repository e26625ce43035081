"""Another tool in the place of the needed one: a look-alike, an unfit one, or a plain wrong one."""

from collections.abc import Iterator

from classifiers.detectors.base import error_of, on_call, require_reference, spell_list
from classifiers.detectors.evidence import ChoiceEvidence
from classifiers.detectors.intent import serves_another_goal
from classifiers.detectors.syntax import is_unknown_tool
from classifiers.facts.names import nearest
from classifiers.facts.transcript import NOWHERE
from classifiers.findings import After, Finding, Severity, Trail
from classifiers.matching.case import Case
from classifiers.records import Call, ExpectedCall
from classifiers.taxonomy import Mode
from classifiers.text.dates import read_date
from classifiers.text.identifiers import is_traceable
from classifiers.text.matchers import is_optional
from classifiers.text.values import argument_values

SIMILAR_TOOL_CONFUSION = Mode(
    "similar_tool_confusion",
    "Similar-tool confusion",
    "A look-alike tool was used in place of the needed one.",
    "TRAJECT-Bench",
    family="tool_choice",
    rank=80,
    phrases=(
        "{tool} is called in place of {detail}",
        "Another tool is called in place of {detail}",
        "{tool} is called in place of the needed tool",
        "A look-alike tool is called in place of the needed one",
    ),
    fixes=(
        "Say in each description when to use the other tool. Start with {tool} and {detail}: "
        "the Tools page sets them side by side.",
        "Say in each description when to use the other tool. The Tools page lists the pairs.",
    ),
)
PARAMETER_BLIND_SELECTION = Mode(
    "parameter_blind_selection",
    "Parameter-blind selection",
    "The tool used instead cannot take the values that the request needs, or requires one that "
    "nobody gave.",
    "TRAJECT-Bench",
    family="tool_choice",
    rank=70,
    phrases=(
        "{tool} is called in place of {detail}",
        "Another tool is called in place of {detail}",
        "{tool} is called in place of the needed tool",
        "A tool is chosen whose parameters do not fit the request",
    ),
    fixes=(
        "Say in each description which inputs the tool can and cannot take. Start with {tool} "
        "and {detail}: the Tools page sets them side by side.",
        "Say in each description which inputs the tool can and cannot take. The Tools page "
        "lists the pairs.",
    ),
)
WRONG_TOOL = Mode(
    "wrong_tool",
    "Wrong tool",
    "A tool unlike the needed one was used in its place.",
    "τ-bench",
    family="tool_choice",
    rank=90,
    phrases=(
        "{tool} is called in place of {detail}",
        "Another tool is called in place of {detail}",
        "{tool} is called in place of the needed tool",
        "An unrelated tool is called in place of the needed one",
    ),
    fixes=(
        "Say in the instructions which tool serves this kind of request. Start with {tool} and "
        "{detail}: the Tools page sets them side by side.",
        "Say in the instructions which tool serves this kind of request. The Tools page lists "
        "the pairs.",
    ),
)


def stand_ins(case: Case) -> Iterator[Finding]:
    """Calls that the alignment found in the place of a reference call."""
    for pair in require_reference(case).pairs:
        if pair.relation != "stand_in" or pair.call is None or pair.expected is None:
            continue
        if not is_unknown_tool(case, pair.call):
            severity: Severity = "decisive" if pair.binding else "hint"
            yield _classify(case, pair.call, case.expected[pair.expected], severity)


def _classify(case: Case, index: int, expected: ExpectedCall, severity: Severity) -> Finding:
    call, thresholds = case.calls[index], case.context.settings.thresholds
    similarity = case.similarity(call.name, expected.name)
    opposed = case.are_opposed(call.name, expected.name)
    similar = similarity >= thresholds.similar and not opposed
    evidence: ChoiceEvidence = {"expected_tool": expected.name, "similarity": similarity}
    swap = f"{call.name} was called in place of {expected.name}"
    trail = Trail()
    if (tried := _failed_try(case, index, expected.name)) is not None:
        evidence = {**evidence, **error_of(case, tried)}
        trail = Trail(after=After(tried, expected.name))
        swap += ", which had failed"

    # Any two tools differ in their parameters. That is the fault only if the description fitted.
    shared = argument_values(call.arguments) & argument_values(expected.arguments)
    plausible = not opposed and (similarity >= thresholds.related + (0 if shared else 0.1))
    uncarried = _uncarried(case, call, expected) if plausible else []
    unsupplied = _unsupplied(case, index, expected) if plausible else []
    if uncarried or unsupplied:
        flaws = [f"has no parameter for {spell_list(uncarried)}"] if uncarried else []
        flaws += [f"requires {spell_list(unsupplied)}, which nobody gave"] if unsupplied else []
        evidence |= {
            "parameters": uncarried + unsupplied,
            "uncarried": uncarried,
            "unsupplied": unsupplied,
        }
        return on_call(
            case,
            index,
            "parameter_blind_selection",
            severity,
            f"{swap}. It {' and '.join(flaws)}.",
            kind="cannot_carry" if uncarried else "requires_more",
            also=("similar_tool_confusion",) if similar else (),
            evidence=evidence,
            trail=trail,
        )
    if similar:
        summary = f"{swap}. The two are look-alikes (similarity {similarity:.2f})."
        return on_call(
            case, index, "similar_tool_confusion", severity, summary, evidence=evidence, trail=trail
        )
    also = ("intent_miss",) if serves_another_goal(case) else ()
    return on_call(
        case, index, "wrong_tool", severity, f"{swap}.", also=also, evidence=evidence, trail=trail
    )


def _failed_try(case: Case, index: int, needed: str) -> int | None:
    """An earlier, failed call to the needed tool, for which the stand-in is the fallback."""
    for earlier, call in enumerate(case.calls[:index]):
        failed = case.steps[earlier].status == "failed"
        if (
            failed
            and case.made_good[earlier] in (None, index)
            and call.name == needed
            and case.pair_of[earlier].expected is None
        ):
            return earlier
    return None


def _uncarried(case: Case, call: Call, expected: ExpectedCall) -> list[str]:
    """The needed arguments that the stand-in has no parameter for, under any name."""
    signature = case.toolbox.signature(call.name)
    if signature is None or signature.tool.parameters is None:
        return []
    passed = argument_values(call.arguments)
    return [
        name
        for name, value in expected.arguments.items()
        if not is_optional(value)
        and (values := argument_values({name: value}))
        and not values & passed
        and nearest(name, list(signature.properties), 90) is None
    ]


def _unsupplied(case: Case, index: int, expected: ExpectedCall) -> list[str]:
    """The stand-in's required parameters for which neither the task nor the log has a value."""
    call = case.calls[index]
    signature = case.toolbox.signature(call.name)
    known = argument_values(expected.arguments)

    def lacks(name: str) -> bool:
        if nearest(name, list(expected.arguments), 90):
            return False
        values = argument_values({name: call.arguments.get(name)})
        # A date or a phrase may be the user's own, in another spelling.
        parts = [part for value in values if not read_date(value) for part in value.split()]
        parts = [part for part in parts if is_traceable(part) and not values & known]
        unseen = (case.transcript.supplied(part, index) is NOWHERE for part in parts)
        return not values or (bool(parts) and all(unseen))

    return [name for name in signature.required if lacks(name)] if signature else []
