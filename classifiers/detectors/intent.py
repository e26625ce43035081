"""Work that, as a whole, serves another goal than the request's."""

from collections.abc import Iterator

from classifiers.detectors.base import on_call, require_reference, spell_list
from classifiers.detectors.evidence import ChoiceEvidence
from classifiers.detectors.syntax import is_unknown_tool
from classifiers.findings import Finding, Pair, Trail
from classifiers.matching.case import Case
from classifiers.matching.topics import request_text, subject_of
from classifiers.operations.effects import is_conversational
from classifiers.taxonomy import Mode
from classifiers.text.identifiers import is_traceable
from classifiers.text.values import argument_values

INTENT_MISS = Mode(
    "intent_miss",
    "Missed intent",
    "The calls pursue a different goal from the one requested.",
    "TRAJECT-Bench",
    family="tool_choice",
    rank=40,
    phrases=("The agent pursues another goal than the request's",),
    fixes=(
        "Have the agent restate the goal before it picks tools, and add indirect requests to "
        "its examples.",
    ),
    by_place=False,
)

_MOST_TOOL_PAIRS = 100
# By how much the needed tools must fit the request better than the tools that were used.
_MARGIN = 0.1


def missed_intent(case: Case) -> Iterator[Finding]:
    """One finding in place of every call's own, where none of the work bears on the task."""
    pairs = [pair for pair in require_reference(case).pairs if pair.binding]
    if not serves_another_goal(case):
        return
    working, (called, needed) = _working(case), _tools(case)
    acted = [pair.call for pair in pairs if pair.call is not None]
    if len(working) == 1 and case.pair_of[working[0]].relation == "stand_in":
        return  # One call in the place of another is a wrong tool first.
    # Reads alone may only have prepared the right action, unless they stray from the request too.
    if not acted and not _strays(case, called, needed):
        return
    yield on_call(
        case,
        (acted or working)[0],
        "intent_miss",
        "decisive",
        f"The agent used {spell_list(called)}; the request needed {spell_list(needed)}.",
        evidence=ChoiceEvidence(expected_tool=needed[0]),
        trail=Trail(
            calls=working,
            expected_calls=[pair.expected for pair in pairs if pair.expected is not None],
        ),
        expected_call=None,
    )


def serves_another_goal(case: Case) -> bool:
    """Whether the agent's tools are all far from the needed ones, and work on other things."""
    called, needed = _tools(case)
    if not called or not needed or set(called) & set(needed) or case.trajectory.error:
        return False
    if any(subject_of(one) & subject_of(other) for one in called[:10] for other in needed[:10]):
        return False
    if not any(pair.binding and pair.expected is not None for pair in _pairs(case)):
        return False
    working = _working(case)
    if len(called) * len(needed) > _MOST_TOOL_PAIRS or case.unexecuted:
        return False
    if any(is_unknown_tool(case, index) for index in working):
        return False
    wanted = {value for call in case.expected for value in argument_values(call.arguments)}
    calls = (case.calls[index] for index in working)
    if any(is_traceable(value) for c in calls for value in argument_values(c.arguments) & wanted):
        return False
    closest = max(case.similarity(one, other) for one in called for other in needed)
    thresholds = case.context.settings.thresholds
    # Tools of one product all share a topic, so the line lies between related and alike.
    return not case.meanings.pending and closest < (thresholds.related + thresholds.similar) / 2


def _pairs(case: Case) -> tuple[Pair, ...]:
    return case.alignment.pairs if case.alignment else ()


def _working(case: Case) -> list[int]:
    calls = enumerate(case.calls)
    return [index for index, call in calls if call.name and not is_conversational(call.name)]


def _tools(case: Case) -> tuple[list[str], list[str]]:
    """The distinct tools that were used, and those that the reference has."""
    called = dict.fromkeys(case.calls[index].name for index in _working(case))
    return list(called), list(dict.fromkeys(call.name for call in case.expected))


def _strays(case: Case, called: list[str], needed: list[str]) -> bool:
    if any(step.status != "ok" for step in case.steps):
        return False  # A search that came to nothing does not show what the agent was after.
    wanted = (value for call in case.expected for value in argument_values(call.arguments))
    if any(is_traceable(value) and case.is_copied(value) for value in wanted):
        return False
    request = request_text(case)
    used, right = (
        max(case.meanings.closeness(case.tool_text(name), request) for name in names)
        for names in (called, needed)
    )
    return used + _MARGIN < right
