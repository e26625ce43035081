"""One trajectory with the facts that several detectors share, each worked out once."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from classifiers.alignment import argument_values, fingerprint
from classifiers.effects import UNKNOWN, action_of, halts
from classifiers.embedding import tool_text
from classifiers.endings import Stop, explain_stop, how_it_ended
from classifiers.findings import Alignment, Effect, Ending, Pair, Severity, Step
from classifiers.records import ExpectedCall, Tool, Trajectory
from classifiers.references import align, resolved
from classifiers.results import read_result, reports_success
from classifiers.text_calls import TextCall, find_call
from classifiers.transcript import Transcript
from classifiers.usage import ResultUse
from classifiers.values import leaves

if TYPE_CHECKING:
    from classifiers.context import Context


class Case:
    """What a detector is given. Custom detectors may rely on the three attributes below.

    Attributes:
        trajectory: What the log says.
        steps: The effect and status inferred for each call.
        alignment: The calls against the reference; None if there is none.
    """

    def __init__(self, trajectory: Trajectory, context: "Context") -> None:
        self.policy = context.settings.comparison.over(trajectory.policy)
        if self.policy is not trajectory.policy:
            trajectory = replace(trajectory, policy=self.policy)
        self.trajectory = trajectory
        self.context = context
        self.toolbox = context.toolbox(trajectory.catalogue)
        self.pending: set[str] = set()
        self.used_vectors = False
        self._effects: dict[str, Effect] = {}
        patterns = context.settings.results
        self.steps: tuple[Step, ...] = tuple(
            read_result(call, self.effect(call.name), patterns) for call in trajectory.calls
        )
        self.alignment: Alignment | None = align(self)
        pairs = self.alignment.pairs if self.alignment else ()
        self.pair_of: dict[int, Pair] = {p.call: p for p in pairs if p.call is not None}
        self.missing: list[int] = [
            p.expected for p in pairs if p.binding and p.call is None and p.expected is not None
        ]

    # Tools

    def effect(self, name: str) -> Effect:
        """A tool's effect. Where its words do not tell, what this trajectory shows of it does."""
        if name not in self._effects:
            effect, reason = self.context.effect(name, self.toolbox.tool(name))
            self._effects[name] = "write" if reason == UNKNOWN and self._acts(name) else effect
        return self._effects[name]

    def _acts(self, name: str) -> bool:
        trajectory = self.trajectory
        if any(c.name == name and reports_success(c.result) for c in trajectory.calls):
            return True
        listed = any(c.name == name for r in trajectory.references for c in r.calls)
        return listed and trajectory.match == "effects"

    def action(self, name: str) -> str | None:
        """The family of a tool's verb."""
        tool = self.toolbox.tool(name)
        return action_of(name, tool.description if tool else "")

    def are_opposed(self, first: str, second: str) -> bool:
        """Whether one tool removes what the other keeps. Such tools embed alike all the same."""
        removes = [self.action(name) == "delete" for name in (first, second)]
        return removes[0] != removes[1] and not halts(first if removes[1] else second)

    def meaning(self, name: str) -> str:
        """The text that is embedded for a tool."""
        return tool_text(self.toolbox.tool(name) or Tool(name))

    def similarity(self, first: str, second: str) -> float:
        """The cosine between two tools."""
        return self.closeness(self.meaning(first), self.meaning(second))

    def closeness(self, first: str, second: str) -> float:
        """The cosine between two texts. A vector that is not at hand is asked for in `pending`."""
        self.used_vectors = True
        cosine = self.context.cosine(first, second)
        if cosine is None:
            self.pending.update((first, second))
        return cosine or 0.0

    # The conversation

    @cached_property
    def transcript(self) -> Transcript:
        """The conversation, ready to be searched."""
        return Transcript(self.trajectory, self.steps)

    @cached_property
    def user_turns(self) -> list[int]:
        """The indices of the user's messages."""
        return [i for i, m in enumerate(self.trajectory.messages) if m.role == "user" and m.content]

    @cached_property
    def replies(self) -> list[int]:
        """The indices of the agent's messages that hold text."""
        messages = enumerate(self.trajectory.messages)
        return [i for i, m in messages if m.role == "assistant" and m.content]

    @cached_property
    def last_turn(self) -> int | None:
        """The agent's last message, or the last of all if the agent has none."""
        messages = self.trajectory.messages
        own = (i for i in reversed(range(len(messages))) if messages[i].role == "assistant")
        return next(own, len(messages) - 1 if messages else None)

    @cached_property
    def ending(self) -> Ending:
        """How the run ended."""
        return how_it_ended(self)

    @cached_property
    def unexecuted(self) -> list[tuple[int, TextCall]]:
        """The replies of an executed log that are shaped like a call to a known tool."""
        trajectory = self.trajectory
        names = {*self.toolbox.names, *(call.name for call in trajectory.calls)}
        names.update(call.name for call in self.expected)
        if not trajectory.executed:
            return []
        names.discard("")
        calling = {call.message for call in trajectory.calls}
        replies = (index for index in self.replies if index not in calling)
        found = ((i, find_call(trajectory.messages[i].content, names)) for i in replies)
        return [(index, written) for index, written in found if written]

    @cached_property
    def usage(self) -> ResultUse:
        """Which results were put to use."""
        return ResultUse(self)

    def is_copied(self, value: Any) -> bool:
        """Whether some tool result holds the value."""
        return any(place.source == "tool" for place in self.transcript.sightings(value))

    # Calls

    @cached_property
    def fingerprints(self) -> list[tuple[str, bytes]]:
        """For each call, a key that identical calls share."""
        return [
            fingerprint(call.name, {"": call.raw} if call.parse_error else call.arguments)
            for call in self.trajectory.calls
        ]

    @cached_property
    def leaves(self) -> list[list[tuple[str, Any]]]:
        """For each call, the scalars in its arguments with their paths."""
        return [leaves(call.arguments) for call in self.trajectory.calls]

    @cached_property
    def made_good(self) -> list[int | None]:
        """For each failed call, the later one that did its job; None for the others."""
        calls = self.trajectory.calls
        answers: list[int | None] = [None] * len(calls)
        by_name: dict[str, int] = {}
        following: int | None = None
        for index in reversed(range(len(calls))):
            if self.steps[index].status == "failed" or calls[index].parse_error:
                answers[index] = by_name.get(calls[index].name)
                if answers[index] is None and following and self._replaces(following, index):
                    answers[index] = following
            elif self.steps[index].status != "unknown" and self.steps[index].effect != "neutral":
                by_name[calls[index].name] = following = index
        return answers

    def _replaces(self, later: int, failed: int) -> bool:
        """Whether the next call that worked, to another tool, did what the failed one was for."""
        call, other = self.trajectory.calls[failed], self.trajectory.calls[later]
        if not call.name:
            return True
        values = argument_values(call.arguments)
        same_values = bool(values) and len(values & argument_values(other.arguments)) * 2 >= len(
            values
        )
        return same_values and self.steps[later].effect == self.steps[failed].effect

    # The reference

    @cached_property
    def expected(self) -> tuple[ExpectedCall, ...]:
        """The calls of the reference that was aligned with."""
        if not self.alignment:
            return ()
        return resolved(self, self.trajectory.references[self.alignment.reference])

    @cached_property
    def stop(self) -> Stop | None:
        """Why needed calls were left unmade; None if none were."""
        return explain_stop(self) if self.missing else None

    def severity_of_fault(self, index: int) -> Severity:
        """What a plain fault in a call comes to, given how the call and the task turned out."""
        pair, status = self.pair_of.get(index), self.steps[index].status
        if pair and pair.relation == "equal":
            return "hint"
        if pair and pair.binding and pair.expected is not None:
            return "decisive"
        if self.made_good[index] is not None:
            return "recovered"
        if self.stop and self.stop.cause == index and status != "empty":
            return "decisive"
        proposed_only = not self.trajectory.executed and status == "unknown"
        return "decisive" if proposed_only and not self.alignment else "waste"
