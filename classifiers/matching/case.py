"""All that the detectors share about one trajectory. Each piece is worked out when first needed."""

import math
from bisect import bisect_right
from collections.abc import Collection, Mapping
from typing import Any

from msgspec.structs import replace
from propcache import cached_property

from classifiers.changes.files import AcceptedPatch, FileChange, touched_by
from classifiers.changes.placing import change_of
from classifiers.facts.calls import CallReader, Facts
from classifiers.facts.endings import Ending, ending_of
from classifiers.facts.knowledge import Knowledge
from classifiers.facts.meanings import Meanings
from classifiers.facts.recovery import find_recoveries
from classifiers.facts.transcript import Transcript
from classifiers.facts.usage import ResultUse
from classifiers.findings import Alignment, Basis, CodeChange, Effect, Pair, Severity
from classifiers.matching.references import align, resolved
from classifiers.matching.shortfall import Shortfall, explain_stop, final_setback
from classifiers.operations.dispatch import route
from classifiers.operations.effects import halts
from classifiers.operations.operation import Operation, same_target
from classifiers.records import Call, ExpectedCall, Tool, Trajectory
from classifiers.rules.checking import RuleSubject
from classifiers.text.call_syntax.replies import TextCall, find_call
from classifiers.text.embedding import tool_text
from classifiers.text.values import fingerprint, leaves
from classifiers.text.words import holds_phrase


class Case:
    """What a detector is given. Custom detectors may rely on the three attributes below.

    Attributes:
        trajectory: What the log says.
        steps: The effect and status inferred for each call.
        alignment: The calls against the reference; None if there is none.
    """

    def __init__(
        self,
        trajectory: Trajectory,
        context: Knowledge,
        facts: Facts | None = None,
        basis: Basis = "reference",
    ) -> None:
        """`facts` saves reading the calls again. `basis` says whose word the reference is."""
        self.policy = context.settings.comparison.over(trajectory.policy)
        if self.policy is not trajectory.policy:
            trajectory = replace(trajectory, policy=self.policy)
        self.trajectory, self.context, self.basis = trajectory, context, basis
        self.meanings = Meanings(trajectory, context)
        self._reader = reader = CallReader(trajectory, context, self.meanings, facts)
        self.calls, self.toolbox, self.listings = reader.calls, reader.toolbox, reader.listings
        self.facts = facts = reader.facts
        self.operations, self.steps = facts.operations, facts.steps
        self.passing_patches: tuple[AcceptedPatch, ...] = ()
        self.transient = set(facts.transient)
        self.usual_tools: Collection[str] = ()
        """The tools that other attempts at the task use as a matter of course."""
        self.outvoted: Mapping[int, str] | None = None
        """Under a reference from other attempts: the only calls that may stand in, and for what."""
        self.meanings.embedder, self.meanings.unread = facts.embedder, facts.unread

    # Tools

    def operation(self, call: Call | ExpectedCall) -> Operation:
        """What any call would do, such as one of the reference's."""
        return self._reader.operation(call)

    def effect(self, name: str) -> Effect:
        """A tool's effect. Where its verbs do not tell, its meaning and its results do."""
        return self._reader.tool(name)[0]

    def action(self, name: str) -> str | None:
        """The family of a tool's verb."""
        return self._reader.tool(name)[1]

    def are_opposed(self, first: str, second: str) -> bool:
        """Whether one tool removes what the other keeps. Such tools embed alike all the same."""
        removes = [self.action(name) == "delete" for name in (first, second)]
        return removes[0] != removes[1] and not halts(first if removes[1] else second)

    def tool_text(self, name: str) -> str:
        """The text that is embedded for a tool."""
        return tool_text(self.toolbox.tool(name) or Tool(name))

    def similarity(self, first: str, second: str) -> float:
        """The cosine between two tools."""
        return self.meanings.closeness(self.tool_text(first), self.tool_text(second))

    # The conversation

    @cached_property
    def transcript(self) -> Transcript:
        """The conversation, ready to be searched."""
        return Transcript(self.trajectory, self.calls, self.steps)

    @cached_property
    def user_turns(self) -> list[int]:
        """The indices of the user's messages."""
        return [i for i, m in enumerate(self.trajectory.messages) if m.role == "user" and m.content]

    @cached_property
    def replies(self) -> list[int]:
        """The indices of the agent's messages that hold text. A sub-agent's reach no user."""
        messages = enumerate(self.trajectory.messages)
        return [i for i, m in messages if m.role == "assistant" and m.content and not m.depth]

    @cached_property
    def last_turn(self) -> int | None:
        """The agent's last message, or the last of all if the agent has none."""
        messages = self.trajectory.messages
        backwards = reversed(range(len(messages)))
        own = (i for i in backwards if messages[i].role == "assistant" and not messages[i].depth)
        return next(own, len(messages) - 1 if messages else None)

    @cached_property
    def turns(self) -> int:
        """How many turns the agent took."""
        return sum(m.role == "assistant" and not m.depth for m in self.trajectory.messages)

    @cached_property
    def ending(self) -> Ending:
        """How the run ended, whether or not its log says so."""
        return ending_of(self)

    @cached_property
    def unexecuted(self) -> list[tuple[int, TextCall]]:
        """The replies of an executed log that are shaped like a call to a known tool."""
        trajectory = self.trajectory
        if not trajectory.executed:
            return []
        names = {*self.toolbox.names, *(call.name for call in self.calls)}
        names.update(call.name for call in self.expected)
        names.discard("")
        calling = {call.message for call in self.calls}
        replies = (index for index in self.replies if index not in calling)
        found = ((i, find_call(trajectory.messages[i].content, names)) for i in replies)
        return [(index, written) for index, written in found if written]

    def user_spoke_between(self, first: int, last: int) -> bool:
        """Whether the user had a turn between two calls."""
        turns = self.user_turns
        before, after = self.calls[first].message, self.calls[last].message
        return bisect_right(turns, before) < bisect_right(turns, after)

    def user_said(self, phrase: str | None) -> bool:
        """Whether any turn of the user's holds a phrase, in any letter case."""
        turns = (self.trajectory.messages[turn].content.casefold() for turn in self.user_turns)
        return any(holds_phrase(text, phrase.casefold()) for text in turns) if phrase else False

    def is_copied(self, value: Any) -> bool:
        """Whether some tool result holds the value."""
        return any(place.source == "tool" for place in self.transcript.sightings(value))

    # Calls

    @cached_property
    def fingerprints(self) -> list[tuple[str, bytes]]:
        """For each call, a key that identical calls share."""
        return list(map(_identity, self.calls, self.trajectory.calls))

    @cached_property
    def twins(self) -> dict[tuple[str, bytes], list[int]]:
        """The calls that have each fingerprint, in order."""
        found: dict[tuple[str, bytes], list[int]] = {}
        for index, key in enumerate(self.fingerprints):
            found.setdefault(key, []).append(index)
        return found

    @cached_property
    def leaves(self) -> list[list[tuple[str, Any]]]:
        """For each call, the scalars in its arguments with their paths."""
        return [leaves(call.arguments) for call in self.calls]

    @cached_property
    def made_good(self) -> list[int | None]:
        """For each failed call, the later one that did its job; None for the others."""
        return find_recoveries(self)

    @cached_property
    def first_gap(self) -> float:
        """The message after which a result, which may have held any value, is not in the log."""
        if self.trajectory.gaps:
            return -1
        return min((call.message for call in self.calls if call.result is None), default=math.inf)

    @cached_property
    def first_job(self) -> float:
        """The first call that left a job running, after which files change by themselves."""
        return next((i for i, one in enumerate(self.operations) if one.detaches), math.inf)

    @cached_property
    def usage(self) -> ResultUse:
        """Which results were put to use."""
        return ResultUse(self)

    @cached_property
    def for_rules(self) -> RuleSubject:
        """The trajectory as declared rules see it."""
        return RuleSubject(self)

    def is_command(self, index: int) -> bool:
        """Whether a call is a command line or free code, whose text is no argument to check."""
        return self.operations[index].via in ("shell", "code")

    def written(self, index: int) -> str:
        """The text of a call's arguments."""
        return "\n".join(value for _, value in self.leaves[index] if isinstance(value, str))

    def calls_changing(self, path: str) -> list[int]:
        """The calls that changed a file."""
        steps = enumerate(self.steps)
        return [i for i, step in steps if any(same_target(path, file) for file in step.changed)]

    @cached_property
    def touched(self) -> dict[str, FileChange]:
        """Every file that a call wrote or tried to write, whatever became of it."""
        return touched_by(self)

    @cached_property
    def change(self) -> CodeChange | None:
        """The patch against the accepted one; None where the task is not one for a patch."""
        return change_of(self)

    # The reference

    @cached_property
    def alignment(self) -> Alignment | None:
        """The calls against the reference that fits them best."""
        return align(self)

    @cached_property
    def pair_of(self) -> dict[int, Pair]:
        """Each call's row of the alignment."""
        pairs = self.alignment.pairs if self.alignment else ()
        return {pair.call: pair for pair in pairs if pair.call is not None}

    @cached_property
    def missing(self) -> list[int]:
        """The needed calls of the reference that nothing was aligned with."""
        pairs = self.alignment.pairs if self.alignment else ()
        return [
            p.expected for p in pairs if p.binding and p.call is None and p.expected is not None
        ]

    @cached_property
    def expected(self) -> tuple[ExpectedCall, ...]:
        """The calls of the reference that was aligned with."""
        if not self.alignment:
            return ()
        return resolved(self, self.trajectory.references[self.alignment.reference])

    @cached_property
    def wanted_tools(self) -> set[str]:
        """The tools that the task is known to take. A call to one stands in for nothing."""
        listed = (call for way in self.trajectory.references for call in resolved(self, way))
        return {*self.usual_tools, *(call.name for call in listed)}

    @cached_property
    def expected_values(self) -> set[str]:
        """Every value in those calls, without its letter case."""
        return {str(v).casefold() for call in self.expected for _, v in leaves(call.arguments)}

    @cached_property
    def has_own_reference(self) -> bool:
        """Whether a reference can say that the work is done. One learned from other attempts at a
        coding task cannot, since a file may be touched and still be unfinished."""
        if not self.alignment:
            return False
        learned = self.trajectory.references[self.alignment.reference].learned_from
        return not (learned and any(op.changed or op.runs for op in self.operations))

    @cached_property
    def is_satisfied(self) -> bool:
        """Whether there is such a reference, and every call that it needs was made as it asks."""
        pairs = self.alignment.pairs if self.alignment else ()
        needed = (pair for pair in pairs if pair.binding and pair.expected is not None)
        return self.has_own_reference and all(pair.relation == "equal" for pair in needed)

    @cached_property
    def shortfall(self) -> Shortfall | None:
        """Why needed calls were left unmade; None if none were."""
        return explain_stop(self) if self.missing else None

    @cached_property
    def setback(self) -> tuple[str, int] | None:
        """The reply that was a call, or the failed call, with which the agent's work ended."""
        if self.unexecuted and self.unexecuted[-1][0] == self.last_turn:
            return "reply", self.unexecuted[-1][0]
        return None if (call := final_setback(self)) is None else ("call", call)

    def severity_of_fault(self, index: int) -> Severity:
        """What a plain fault in a call comes to, given how the call and the task turned out."""
        pair, status = self.pair_of.get(index), self.steps[index].status
        if pair and pair.relation == "equal":
            return "hint"
        if pair and pair.binding and pair.expected is not None:
            return "decisive"
        if self.made_good[index] is not None:
            return "recovered"
        if self.shortfall and self.shortfall.cause == index and status != "empty":
            return "decisive"
        proposed_only = not self.trajectory.executed and status == "unknown"
        return "decisive" if proposed_only and not self.alignment else "waste"


def _identity(call: Call, logged: Call) -> tuple[str, bytes]:
    if call.parse_error:
        return fingerprint(call.name, {"": call.raw})
    if call.name == logged.name:
        return fingerprint(call.name, call.arguments)
    return fingerprint(call.name, {"route": route(logged.arguments), "given": call.arguments})
