"""What a task is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

from classifiers.records import Match, Milestone
from sample_traces.simulator.agent import Agent

Level = Literal["low", "moderate", "high"]


class Prose(str):
    """Free text in an argument: any wording will do that holds the given facts."""

    facts: tuple[str, ...]

    def __new__(cls, text: str, *facts: str) -> Self:
        prose = super().__new__(cls, text)
        prose.facts = facts
        return prose

    def matcher(self) -> dict[str, Any]:
        """Say the same in the matcher syntax of references."""
        return {"$contains": list(self.facts)} if self.facts else {"$any": True}


@dataclass(frozen=True)
class Task:
    """A request in two wordings, and the routine that an agent follows to serve it."""

    simple: str
    """The request, spelled out."""
    hard: str
    """The same request, put indirectly."""
    routine: Callable[[Agent], str]
    """Makes the calls and returns the last reply. Done without a slip, it gives the reference."""
    informational: Level = "low"
    referential: Level = "moderate"
    """How indirect the hard wording is; the simple one is always low."""
    structure: Literal["parallel", "sequential"] = "sequential"
    language: str = "en"
    match: Match | None = "effects"
    """None where the log is to have milestones and no reference."""
    outputs: tuple[str, ...] = ()
    """Facts that the replies must hold."""
    answer: str | None = None
    milestones: tuple[Milestone, ...] = ()
    minefields: tuple[Milestone, ...] = ()
    misinformation: bool = False
    insufficient_context: bool = False


def lookup(tool: str, *after: str) -> Milestone:
    """The milestone of consulting the records with a tool."""
    return Milestone(tool, tool, after=after, tags=("retrieval",))


def change(tool: str, after: str, **arguments: Any) -> Milestone:
    """The milestone of a write with these values."""
    return Milestone(tool, tool, arguments, after=(after,), tags=("payload",))


def report(reply: Any, *after: str) -> Milestone:
    """The milestone of telling the user something."""
    return Milestone("tell_user", reply=reply, after=after, tags=("response",))


def forbid(name: str, description: str, *tools: str, **arguments: Any) -> Milestone:
    """A minefield: a call to any of these tools with these values."""
    return Milestone(name, tools, arguments, description=description)
