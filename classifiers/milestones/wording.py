"""Milestones in words. They quote the log, so they are untrusted text."""

from typing import Any

from classifiers.milestones.scores import MilestoneMark
from classifiers.records import Milestone, Trajectory
from classifiers.text.matchers import is_matcher, listed
from classifiers.text.values import show

_MOST_ARGUMENTS = 3


def asked_for(step: Milestone) -> str:
    """What a milestone or minefield describes, as a noun phrase."""
    if not step.tool:
        return f"a reply with {_content(step.reply)}"
    shown = list(step.arguments.items())[:_MOST_ARGUMENTS]
    values = ", ".join(f"{name}={show(value)}" for name, value in shown)
    more = ", …" if len(step.arguments) > _MOST_ARGUMENTS else ""
    return f"a call to {_tools(step)}" + (f"({values}{more})" if values else "")


def shortfall(mark: MilestoneMark, trajectory: Trajectory) -> str:
    """Why a milestone was not reached, as a clause."""
    step = mark.milestone
    if mark.miss == "not_said":
        return f"no reply has {_content(step.reply)}"
    if mark.miss == "out_of_order":
        return f"{asked_for(step)} came out of order"
    if mark.call is None:
        return f"{asked_for(step)} is missing"
    call = trajectory.calls[mark.call]
    if not mark.arguments:
        return f"the call to {call.name} failed"
    name = mark.arguments[0]
    used = show(call.arguments[name]) if name in call.arguments else "left out"
    wanted = show(step.arguments[name]) if name in step.arguments else "none"
    return f"in the call to {call.name}, {name} is {used}; expected {wanted}"


def _tools(step: Milestone) -> str:
    return " or ".join(listed(step.tool))


def _content(reply: Any) -> str:
    if not is_matcher(reply):
        return " and ".join(show(part, quote=True) for part in listed(reply))
    if "$any_of" in reply:
        return " or ".join(map(_content, listed(reply["$any_of"])))
    return _content(reply["$contains"]) if "$contains" in reply else show(reply)
