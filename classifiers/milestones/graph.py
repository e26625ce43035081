"""Check that milestones form a graph that can be scored, and put them in order."""

from collections import Counter
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from classifiers.records import Milestone


class MilestoneError(ValueError):
    """Milestones that cannot be scored. The message says which and why."""


def check_milestones(milestones: Sequence[Milestone], minefields: Sequence[Milestone]) -> None:
    """Refuse a repeated or unknown id, a cycle, or a step that is not one call or one reply."""
    milestone_ids = {milestone.id for milestone in milestones}
    minefield_ids = {minefield.id for minefield in minefields}
    _check_list("milestone", milestones, milestone_ids)
    _check_list("minefield", minefields, milestone_ids | minefield_ids)


def _check_list(noun: str, steps: Sequence[Milestone], known: set[str]) -> None:
    for name, count in Counter(step.id for step in steps).items():
        if count > 1:
            raise MilestoneError(f"{count} {noun}s have the id {name!r}")
    for step in steps:
        if bool(step.tool) == (step.reply not in (None, "", [])):
            raise MilestoneError(f"{noun} {step.id!r} needs either `tool` or `reply`")
        if step.arguments and not step.tool:
            raise MilestoneError(f"{noun} {step.id!r} has `arguments` but no `tool`")
        for name in step.after:
            if name not in known:
                raise MilestoneError(f"{noun} {step.id!r} comes after {name!r}, an unknown id")
    in_order(steps)


def in_order(steps: Sequence[Milestone]) -> list[Milestone]:
    """The steps, each after those of them that it must follow."""
    by_id = {step.id: step for step in steps}
    seen: set[str] = set()
    for step in steps:
        if any(name in by_id and name not in seen for name in step.after):
            return [by_id[name] for name in _sorted_ids(by_id)]
        seen.add(step.id)
    return list(steps)


def _sorted_ids(by_id: dict[str, Milestone]) -> list[str]:
    graph = {name: [a for a in step.after if a in by_id] for name, step in by_id.items()}
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        cycle = " → ".join(error.args[1])
        raise MilestoneError(f"`after` goes round in a cycle: {cycle}") from None


def ancestors(ordered: Sequence[Milestone]) -> dict[str, set[str]]:
    """For each step of a list in graph order, the ids of all that must come before it."""
    before: dict[str, set[str]] = {}
    for step in ordered:
        before[step.id] = set(step.after).union(*(before[name] for name in step.after))
    return before
