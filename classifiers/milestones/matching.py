"""Place as many milestones as the graph's order allows."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from heapq import nlargest

from classifiers.milestones.graph import ancestors, in_order
from classifiers.records import Milestone

# The search is exact while no more partial matchings than this differ in what they still allow.
# Beyond it, the best so far go on, so that a tangled graph cannot stall an import.
_WIDEST_SEARCH = 2000

Floors = tuple[int, ...]
"""For each milestone still to be placed, the earliest position that it may take."""


def best_matching(
    milestones: Sequence[Milestone], positions: Mapping[str, Sequence[int]]
) -> dict[str, int]:
    """Choose among each milestone's ascending `positions`, so that the most are placed.

    No milestone may be placed before one that it follows, directly or not. As in ToolSandbox, a
    missed milestone does not cost those after it, and two may share a position, unless they ask
    for the very same thing twice.
    """
    ordered = in_order(milestones)
    before = ancestors(ordered)
    states: dict[Floors, dict[str, int]] = {(0,) * len(ordered): {}}
    for index, milestone in enumerate(ordered):
        gaps = [
            int(_same(milestone, later)) if milestone.id in before[later.id] else None
            for later in ordered[index + 1 :]
        ]
        states = _advance(states, milestone.id, positions[milestone.id], gaps)
    return states[()]


def _same(first: Milestone, second: Milestone) -> bool:
    asked = (first.tool, first.arguments, first.reply)
    return asked == (second.tool, second.arguments, second.reply)


def _advance(
    states: dict[Floors, dict[str, int]],
    name: str,
    positions: Sequence[int],
    gaps: Sequence[int | None],
) -> dict[Floors, dict[str, int]]:
    """Extend each partial matching by placing one milestone as early as can be, or skipping it."""
    following: dict[Floors, dict[str, int]] = {}
    for (floor, *rest), placed in states.items():
        options = [(tuple(rest), placed)]
        if (first := bisect_left(positions, floor)) < len(positions):
            at = positions[first]
            raised = tuple(
                old if gap is None else max(old, at + gap)
                for old, gap in zip(rest, gaps, strict=True)
            )
            options.insert(0, (raised, {**placed, name: at}))
        for floors, matching in options:
            if floors not in following or len(matching) > len(following[floors]):
                following[floors] = matching
    if len(following) > _WIDEST_SEARCH:
        return dict(nlargest(_WIDEST_SEARCH, following.items(), key=lambda item: len(item[1])))
    return following
