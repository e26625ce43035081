"""Another tool in the place of the needed one: a look-alike, an unfit one, or a plain wrong one."""

from collections.abc import Iterator

from classifiers.detectors.base import error_of, on_call, require_reference, spell_list
from classifiers.detectors.evidence import ChoiceEvidence
from classifiers.detectors.intent import serves_another_goal
from classifiers.detectors.syntax import is_unknown_tool
from classifiers.findings import Finding, Severity, Trail
from classifiers.matching.case import Case
from classifiers.matching.parameters import uncarried, unsupplied
from classifiers.records import ExpectedCall
from classifiers.taxonomy import Mode
from classifiers.text.identifiers import is_traceable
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
        "Have the descriptions of {tool} and {detail} name each other. The tool report has the "
        "wording.",
        "Have the descriptions of each pair name each other. The tool report has the wording.",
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
        "Say in each description which inputs the tool can and cannot take. The tool report has "
        "the wording for {tool} and {detail}.",
        "Say in each description which inputs the tool can and cannot take. The tool report "
        "has the wording.",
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
            yield swap(case, pair.call, case.expected[pair.expected], severity)


def swap(
    case: Case, index: int, needed: ExpectedCall, severity: Severity, may_decide: bool = False
) -> Finding:
    """The finding for a call that is known to stand in the place of a needed one."""
    call, thresholds = case.calls[index], case.context.settings.thresholds
    similarity, trail = case.similarity(call.name, needed.name), Trail(may_decide=may_decide)
    opposed = case.are_opposed(call.name, needed.name)
    summary = f"{call.name} was called in place of {needed.name}."
    # Any two tools differ in their parameters. That is the fault only if the description fitted.
    if similarity >= thresholds.related and not opposed:
        no_place, lacked = uncarried(case, index, needed), unsupplied(case, index, needed.name)
        if no_place or lacked:
            return unfit(case, index, needed.name, severity, summary, no_place, lacked, trail)
    evidence = ChoiceEvidence(expected_tool=needed.name, similarity=similarity)
    mode, also = "wrong_tool", ("intent_miss",) * serves_another_goal(case)
    if similarity >= thresholds.similar and not opposed and not _does_more(case, index, needed):
        mode, also = "similar_tool_confusion", ()
        summary += f" The two are look-alikes (similarity {similarity:.2f})."
    return on_call(case, index, mode, severity, summary, also=also, evidence=evidence, trail=trail)


def _does_more(case: Case, index: int, needed: ExpectedCall) -> bool:
    """Whether a write also does the job of another needed tool: another route, and no mix-up."""
    if case.alignment is None or case.alignment.match != "effects":
        return False
    own = argument_values(case.calls[index].arguments) - argument_values(needed.arguments)
    unused = {one.name for one in case.expected} - {needed.name, *(one.name for one in case.calls)}
    others = (one for one in case.expected if one.name in unused)
    writes = (one for one in others if case.operation(one).effect == "write")
    return any(any(map(is_traceable, own & argument_values(one.arguments))) for one in writes)


def unfit(
    case: Case,
    index: int,
    needed: str,
    severity: Severity,
    opening: str,
    no_place: list[str],
    lacked: list[str],
    trail: Trail,
) -> Finding:
    """A parameter-blind choice: the tool has no place for some values, or requires others."""
    called = case.calls[index].name
    flaws = [f"has no parameter for {spell_list(no_place)}"] if no_place else []
    flaws += [f"requires {spell_list(lacked)}, which nobody gave"] if lacked else []
    evidence = ChoiceEvidence(
        expected_tool=needed,
        similarity=case.similarity(called, needed),
        parameters=no_place + lacked,
        uncarried=no_place,
        unsupplied=lacked,
        **error_of(case, index),
    )
    alike = evidence["similarity"] >= case.context.settings.thresholds.similar
    return on_call(
        case,
        index,
        "parameter_blind_selection",
        severity,
        f"{opening} {called} {' and '.join(flaws)}.",
        kind="cannot_carry" if no_place else "requires_more",
        also=("similar_tool_confusion",) * alike,
        evidence=evidence,
        trail=trail,
    )
