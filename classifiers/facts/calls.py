"""Read each call as it is judged: its operation, its effect and how it turned out."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

from msgspec.structs import replace
from propcache import cached_property

from classifiers.facts.commands import read_command
from classifiers.facts.envelopes import open_result
from classifiers.facts.knowledge import Knowledge
from classifiers.facts.meanings import Meanings
from classifiers.facts.names import NO_SUCH_TOOL
from classifiers.facts.results import (
    changed_no_rows,
    is_transient,
    read_result,
    status_set_for,
    was_not_applied,
)
from classifiers.facts.unfamiliar import effect_by_meaning, is_named_in
from classifiers.findings import Effect, Step
from classifiers.operations.authored import with_authored
from classifiers.operations.dispatch import dispatched, listed_tools
from classifiers.operations.effects import action_of, effect_set_for
from classifiers.operations.operation import Operation
from classifiers.operations.reading import carried_operation, find_target
from classifiers.records import Call, ExpectedCall, Record, Tool, Trajectory
from classifiers.text.values import names_a_path
from classifiers.text.words import name_words
from classifiers.wording.models import LONGEST, Scores

_STOCK_FROM, _STOCK_ODDS = 3, 8
_COMMANDS = ("shell", "code")


def unwrapped(call: ExpectedCall) -> ExpectedCall:
    """A reference's call without the dispatcher that carries it."""
    inner = dispatched(call.name, call.arguments)
    return call if inner is None else ExpectedCall(*inner)


class Facts(Record, frozen=True):
    """What a trajectory's calls did. This takes most of the reading, so it is worked out once."""

    operations: tuple[Operation, ...] = ()
    """What each call did."""
    steps: tuple[Step, ...] = ()
    """Each call's effect and status."""
    transient: tuple[int, ...] = ()
    """The calls whose failure is the kind that passes, so that trying again is right."""
    embedder: str | None = None
    """The model whose vectors that took."""
    unread: bool = False
    """Whether a result was in a language that no model at hand reads."""


class CallReader:
    """Takes calls out of their dispatchers and results out of their envelopes, and judges them.

    Attributes:
        calls: One for each call of the log.
        toolbox: The catalogue, and the definitions that searches for tools returned.
        listings: The calls that returned tool definitions.
        facts: What the calls did; as given, if that was known already.
    """

    def __init__(
        self, trajectory: Trajectory, context: Knowledge, meanings: Meanings, known: Facts | None
    ) -> None:
        self.trajectory, self.context, self.meanings = trajectory, context, meanings
        self.toolbox = context.toolbox(trajectory.catalogue)
        self.listings: set[int] = set()
        self._read = partial(meanings.scores, "result")
        self._transient: list[int] = []
        self._tools: dict[str, tuple[Effect, str | None]] = {}
        bare = [self._without_dispatcher(call) for call in trajectory.calls]
        carried = known.operations if known else [self._carried(c.name, c.arguments) for c in bare]
        self.calls: tuple[Call, ...] = tuple(map(self._opened, bare, carried))
        if any(call is not logged for call, logged in zip(bare, trajectory.calls, strict=True)):
            self._learn_definitions()
        self.facts = known or self._judge(carried)

    def _judge(self, carried: Sequence[Operation | None]) -> Facts:
        if self.listings:  # A definition that was found may show a tool to be a shell.
            carried = [self._carried(call.name, call.arguments) for call in self.calls]
        told = [
            inside or self._plain(call.name, call.arguments)
            for call, inside in zip(self.calls, carried, strict=True)
        ]
        operations = tuple(with_authored(self.calls, told))
        steps = tuple(map(self._step, range(len(operations)), operations))
        meanings = self.meanings
        return Facts(operations, steps, tuple(self._transient), meanings.embedder, meanings.unread)

    def operation(self, call: Call | ExpectedCall) -> Operation:
        """What any call would do, such as one of the reference's."""
        return self._carried(call.name, call.arguments) or self._plain(call.name, call.arguments)

    def _without_dispatcher(self, call: Call) -> Call:
        inner = dispatched(call.name, call.arguments)
        return call if inner is None else replace(call, name=inner[0], arguments=inner[1])

    def _opened(self, call: Call, carried: Operation | None) -> Call:
        if not call.result:
            return call
        text, failed, code = open_result(call.result, bool(carried and carried.via in _COMMANDS))
        if text is call.result:
            return call
        return replace(
            call,
            result=text,
            error=call.error or (call.error if failed is None else failed),
            exit_code=code if call.exit_code is None else call.exit_code,
        )

    def _learn_definitions(self) -> None:
        found: list[Tool] = []
        for index, (call, logged) in enumerate(zip(self.calls, self.trajectory.calls, strict=True)):
            if call.name == logged.name and (tools := listed_tools(call.result or "")):
                self.listings.add(index)
                self._tools[call.name] = "read", "read"
                found += tools
        if found:
            self.toolbox = self.toolbox.with_found(found)

    def _carried(self, name: str, arguments: dict[str, Any]) -> Operation | None:
        tool = self.toolbox.tool(name)
        operation = carried_operation(name, arguments, tool.description if tool else "")
        if operation and (overrides := self.context.settings.effects):
            effect = effect_set_for(operation.name, overrides) or effect_set_for(name, overrides)
            return replace(operation, effect=effect) if effect else operation
        return operation

    def _plain(self, name: str, arguments: dict[str, Any]) -> Operation:
        effect, action = self.tool(name)
        key, target = (effect != "neutral" and find_target(name, arguments, action)) or ("", None)
        words = name_words(name)
        if "open" in words[:1] and names_a_path(key):  # Unlike an account, a file is only shown.
            effect, action = "read", "read"
        changed = (target,) if target and effect == "write" and names_a_path(key) else ()
        checks = effect != "write" and words[-2:] in (("run", "tests"), ("run", "test"))
        waits = effect == "neutral" and ("wait" in words or "sleep" in words)
        return Operation(name, effect, action, target, "tool", changed, checks, False, waits)

    def tool(self, name: str) -> tuple[Effect, str | None]:
        """A tool's effect, and the family of its verb."""
        if name not in self._tools:
            tool = self.toolbox.tool(name)
            effect = self.context.effect(name, tool)[0]
            if (
                effect == "unknown"
                and name
                and not effect_set_for(name, self.context.settings.effects)
            ):
                effect = self._unfamiliar(tool or Tool(name))
            self._tools[name] = effect, action_of(name, tool.description if tool else "")
        return self._tools[name]

    def _unfamiliar(self, tool: Tool) -> Effect:
        trajectory = self.trajectory
        listed = (c.name == tool.name for r in trajectory.references for c in r.calls)
        if trajectory.match == "effects" and any(listed) and self._lists_only_writes():
            return "write"
        if not trajectory.executed and trajectory.match in ("calls", "sequence"):
            return "unknown"  # Nothing ran and every call counts, so no verdict depends on it.
        own = islice((call for call in self.calls if call.name == tool.name), 20)
        results = [
            c.result for c in own if c.result and read_result(c, "read", self._read)[0] != "failed"
        ]
        requests = [m.content[:300] for m in trajectory.messages if m.role == "user"]
        return effect_by_meaning(tool, results, requests, self.meanings)

    def _lists_only_writes(self) -> bool:
        """Whether the references, which are matched by effect, name no tool that plainly reads."""
        names = {call.name for reference in self.trajectory.references for call in reference.calls}
        return all(
            self.context.effect(name, self.toolbox.tool(name))[0] != "read" for name in names
        )

    @cached_property
    def _stock_answers(self) -> set[str]:
        """The sentences that came back, word for word, from several different calls."""
        if len(self.calls) < _STOCK_FROM:
            return set()
        short = (c for c in self.calls if c.result and len(c.result) < LONGEST and " " in c.result)
        asked = {(c.result or "", c.name, str(c.arguments)) for c in short}
        counts = Counter(result for result, *_ in asked)
        return {result for result, count in counts.items() if count >= _STOCK_FROM}

    def _read_warily(self, answer: str, text: str) -> Scores:
        """An answer that takes no notice of what was asked is the likelier to be a refusal."""
        if answer not in self._stock_answers:
            return self._read(text)
        odds = {k: v * (_STOCK_ODDS if k == "failed" else 1) for k, v in self._read(text).items()}
        return {label: one / sum(odds.values()) for label, one in odds.items()}

    def _step(self, index: int, operation: Operation) -> Step:
        call = self.calls[index]
        items = colour = None
        if operation.via in _COMMANDS or operation.checks:
            status, colour = read_command(call, operation)
        else:
            head = (call.result or "")[:LONGEST]
            echoes = is_named_in(call.name, head) and self.meanings.is_foreign(head)
            judge = partial(self._read_warily, head)
            status, items = read_result(call, operation.effect, judge, echoes)
            if operation.changed and was_not_applied((call.result or "")[-LONGEST * 2 :]):
                status = "failed"  # An editor may first show what the edit would have given.
            if call.name not in self.toolbox and call.name in head and NO_SUCH_TOOL.search(head):
                status = "failed" if self.toolbox.names else status
            if operation.name in ("update", "delete") and operation.via == "sql":
                status = "failed" if changed_no_rows(call) else status
        logged = self.trajectory.calls[index]
        patterns = self.context.settings.results
        if logged.result is not None and (patterns.ok or patterns.failed or patterns.empty):
            status = status_set_for(logged.result.strip(), patterns) or status
        if status == "failed" and not call.exit_code and is_transient(call.result, self._read):
            self._transient.append(index)
        name = None if operation.name == logged.name else operation.name
        changed = () if status == "failed" else operation.changed
        return Step(operation.effect, status, items, name, operation.target, colour, changed)
