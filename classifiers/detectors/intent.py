"""Work that, as a whole, serves another goal than the request's."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from classifiers.detectors.base import on_call, require_reference, spell_list
from classifiers.detectors.syntax import is_unknown_tool
from classifiers.findings import Finding
from classifiers.topics import request_text

if TYPE_CHECKING:
    from classifiers.case import Case


def missed_intent(case: "Case") -> Iterator[Finding]:
    """No needed tool was tried, and every tool that was is far from all of them."""
    pairs = [
        pair for pair in require_reference(case).pairs if pair.binding and pair.expected is not None
    ]
    calls = case.trajectory.calls
    working = [i for i, step in enumerate(case.steps) if step.effect != "neutral" and calls[i].name]
    if not pairs or not working or case.trajectory.error or case.unexecuted:
        return
    needed = list(dict.fromkeys(wanted.name for wanted in case.expected))
    called = list(dict.fromkeys(calls[index].name for index in working))
    if set(needed) & set(called) or any(is_unknown_tool(case, index) for index in working):
        return
    if len(needed) * len(called) > 100:
        return
    closest = max(case.similarity(one, other) for one in called for other in needed)
    if case.pending or closest >= case.context.settings.thresholds.related:
        return
    acted = [p.call for p in case.pair_of.values() if p.binding and p.call is not None]
    # Reads alone may only have prepared the right action, unless they stray from the request too.
    if not acted and not _strays(case, called, needed):
        return
    if len(acted) == 1 and len(working) == 1 and case.pair_of[acted[0]].relation == "stand_in":
        return  # One call in the place of another is a wrong tool, and says no more than that.
    yield on_call(
        case,
        (acted or working)[0],
        "intent_miss",
        "decisive" if acted else "hint",
        f"The agent used {spell_list(called)}; the request needed {spell_list(needed)}.",
        evidence={
            "expected_tool": needed[0],
            "similarity": closest,
            "calls": working,
            "expected_calls": [pair.expected for pair in pairs],
        },
        expected_call=None,
    )


def _strays(case: "Case", called: list[str], needed: list[str]) -> bool:
    if any(case.usage.feeds_a_call(index) for index in range(len(case.steps))):
        return False
    request = request_text(case)
    fit = [
        max(case.closeness(case.meaning(name), request) for name in names)
        for names in (called, needed)
    ]
    return fit[0] + 0.2 < fit[1]
