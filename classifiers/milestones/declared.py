"""Score the milestones and minefields that a task declares."""

from collections.abc import Collection, Sequence
from typing import Any

from classifiers.findings import Step
from classifiers.milestones.graph import check_milestones, in_order
from classifiers.milestones.matching import best_matching
from classifiers.milestones.scores import MilestoneMark, Miss, Progress, tags_of
from classifiers.records import Call, Milestone, Policy, Trajectory
from classifiers.text.matchers import is_matcher, is_optional, listed
from classifiers.text.values import matches, plain
from classifiers.text.words import holds_phrase

Event = tuple[int, int]
"""A message and a call in it, or -1 for its text, which thus sorts before its calls."""

_TEXT = -1


def declared_progress(trajectory: Trajectory, steps: Sequence[Step]) -> Progress:
    """Match the trajectory to its task's graph. Raises `MilestoneError` for a broken graph."""
    check_milestones(trajectory.milestones, trajectory.minefields)
    timeline = _Timeline(trajectory, steps)
    positions = {step.id: timeline.positions(step) for step in trajectory.milestones}
    placed = best_matching(trajectory.milestones, positions)
    milestones = tuple(
        timeline.taken(step, placed[step.id])
        if step.id in placed
        else timeline.missed(step, positions[step.id], placed.values())
        for step in trajectory.milestones
    )
    return Progress(milestones, _minefields(trajectory.minefields, timeline, placed))


def says(text: str, wanted: Any, policy: Policy) -> bool:
    """Whether a reply holds a phrase, all phrases of a list, or what a matcher accepts."""
    if isinstance(wanted, list | tuple):
        return all(says(text, part, policy) for part in wanted)
    if not is_matcher(wanted):
        # Commas go, as in τ-bench, so that "1,200" holds "1200".
        text, phrase = (plain(one.replace(",", ""), policy) for one in (text, str(wanted)))
        return holds_phrase(text, phrase, policy.whole_phrases)
    if "$any_of" in wanted:
        return any(says(text, option, policy) for option in listed(wanted["$any_of"]))
    return matches(text, wanted, policy)


def _minefields(
    minefields: Sequence[Milestone], timeline: "_Timeline", reached: dict[str, int]
) -> tuple[MilestoneMark, ...]:
    """Each minefield stands alone, unless its `after` arms it only once other steps are taken."""
    taken, marks = dict(reached), {}
    for step in in_order(minefields):
        positions = timeline.positions(step)
        armed = max((taken.get(name, float("inf")) for name in step.after), default=-1)
        at = next((position for position in positions if position > armed), None)
        if at is None:
            marks[step.id] = timeline.missed(step, positions)
        else:
            marks[step.id] = timeline.taken(step, at)
            taken.setdefault(step.id, at)
    return tuple(marks[step.id] for step in minefields)


class _Timeline:
    """The agent's replies and calls in one order; a position is an index into it."""

    def __init__(self, trajectory: Trajectory, steps: Sequence[Step]) -> None:
        self._trajectory, self._steps = trajectory, steps
        replies = [
            (index, _TEXT)
            for index, message in enumerate(trajectory.messages)
            if message.role == "assistant" and message.content
        ]
        calls = [(call.message, index) for index, call in enumerate(trajectory.calls)]
        self._events: list[Event] = sorted(replies + calls)

    def positions(self, step: Milestone) -> list[int]:
        """Every position at which the step is taken, whatever the order."""
        return [at for at, event in enumerate(self._events) if self._takes(step, event)]

    def taken(self, step: Milestone, position: int) -> MilestoneMark:
        """The mark for a step taken at this position."""
        return self._mark(step, self._events[position])

    def missed(
        self, step: Milestone, positions: Sequence[int], used: Collection[int] = ()
    ) -> MilestoneMark:
        """The mark for a step that was not placed, with the nearest attempt at it alone."""
        if spare := [position for position in positions if position not in used]:
            return self._mark(step, self._events[spare[0]], "out_of_order")
        served = {self._events[position] for position in used}
        if not step.tool:
            return MilestoneMark(step, 0.0, tags_of(step), miss="not_said")
        attempts = {
            (call.message, index): self._mismatches(step, call)
            for index, call in enumerate(self._trajectory.calls)
            if call.name in listed(step.tool) and (call.message, index) not in served
        }
        if not attempts:
            return MilestoneMark(step, 0.0, tags_of(step), miss="not_called")
        event = min(reversed(attempts), key=lambda attempt: len(attempts[attempt]))
        wrong = attempts[event]
        return self._mark(step, event, "wrong_arguments" if wrong else "refused", wrong)

    def _mark(
        self, step: Milestone, event: Event, miss: Miss | None = None, wrong: tuple[str, ...] = ()
    ) -> MilestoneMark:
        message, index = event
        call = None if index == _TEXT else index
        return MilestoneMark(step, 0.0 if miss else 1.0, tags_of(step), message, call, miss, wrong)

    def _takes(self, step: Milestone, event: Event) -> bool:
        message, index = event
        if index == _TEXT:
            text = self._trajectory.messages[message].content
            return not step.tool and says(text, step.reply, self._trajectory.policy)
        call = self._trajectory.calls[index]
        return (
            call.name in listed(step.tool)
            and not call.parse_error
            and self._steps[index].status != "failed"
            and not self._mismatches(step, call)
        )

    def _mismatches(self, step: Milestone, call: Call) -> tuple[str, ...]:
        def fits(used: Any, wanted: Any) -> bool:
            if used is None:
                return is_optional(wanted)
            return matches(used, wanted, self._trajectory.policy)

        arguments = step.arguments.items()
        return tuple(name for name, want in arguments if not fits(call.arguments.get(name), want))
