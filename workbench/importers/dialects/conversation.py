"""Build a trajectory's messages and calls, pairing each result with its call."""

from typing import Any

from msgspec.structs import replace

from classifiers.records import Call, Message, Role, Trajectory
from classifiers.text.literals import as_text, parse_arguments
from workbench.importers.base.entries import RecordError
from workbench.importers.base.limits import CALLS
from workbench.importers.base.values import elapsed
from workbench.importers.dialects.parts import without_pictures


class Conversation:
    """Messages and calls in the making. A call or a result belongs to the latest message."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.calls: list[Call] = []
        self.agent: str | None = None
        """The agent that the next messages belong to."""
        self.depth = 0
        """How far down among sub-agents they are."""
        self.model = ""
        """The first model that a message names."""
        self._clock: float | None = None
        self.answered: list[int] = []
        """The indexes of the calls whose results the latest message carries."""
        self._by_id: dict[str, list[int]] = {}
        self._turn: list[int] = []
        self._turn_over = False

    @property
    def awaited(self) -> int:
        """How many calls of the latest turn have no result yet."""
        return len(self._turn)

    @property
    def waiting(self) -> list[int]:
        """The indexes of those calls."""
        return list(self._turn)

    @property
    def seconds(self) -> float | None:
        """From the start of the first message to the end of the last; None without times."""
        timed = [m for m in self.messages if m.started is not None]
        return (
            elapsed(
                time for m in timed for time in (m.started, (m.started or 0) + (m.seconds or 0))
            )
            or None
        )

    def awaits(self, call_id: str) -> bool:
        """Whether a call of this id has no result yet."""
        return bool(self._by_id.get(call_id))

    def say(self, role: Role, content: str = "", reasoning: str = "") -> None:
        """Add the next message."""
        self.messages.append(Message(role, content, reasoning, self.agent, self.depth))
        self.answered = []
        if role != "assistant":
            self._turn_over = True

    def extend(self, content: str) -> None:
        """Add text to the latest message."""
        latest = self.messages[-1]
        joined = f"{latest.content}\n{content}" if latest.content else content
        self.messages[-1] = replace(latest, content=joined)

    def stamp(self, **fields: Any) -> None:
        """Set fields of the latest message, such as its tokens."""
        self.messages[-1] = replace(self.messages[-1], **fields)

    def amend(self, index: int, **fields: Any) -> None:
        """Set fields of the call at `index`, where they come apart from its result."""
        self.calls[index] = replace(self.calls[index], **fields)

    def logged_at(self, time: float | None) -> None:
        """Time the latest message, with its calls and results, by when the log wrote it down.

        A reply is written down once it is complete, so it began with the entry before it, and its
        calls begin now. A result ends its call.
        """
        if time is None:
            return
        before, self._clock = self._clock, time
        if self.messages[-1].role == "assistant" and before is not None and before <= time:
            self.stamp(started=before, seconds=round(time - before, 6))
        else:
            self.stamp(started=time)
        for index in self.answered:
            if (start := self.calls[index].started) is not None and start <= time:
                self.amend(index, seconds=round(time - start, 6))
        for index in self.latest_calls():
            self.amend(index, started=time)

    def latest_calls(self) -> range:
        """The indexes of the calls that the latest message made."""
        start = len(self.calls)
        while start and self.calls[start - 1].message == len(self.messages) - 1:
            start -= 1
        return range(start, len(self.calls))

    def include(self, inner: "Conversation", agent: str) -> None:
        """Add a sub-agent's whole conversation here, one level down. No user wrote its prompts."""
        offset = len(self.messages)
        for message in inner.messages:
            role = "system" if message.role == "user" else message.role
            owner = message.agent or agent
            self.messages.append(replace(message, role=role, agent=owner, depth=message.depth + 1))
        for call in inner.calls:
            carrier = None if call.result_message is None else call.result_message + offset
            moved = replace(call, message=call.message + offset, result_message=carrier)
            self.calls.append(replace(moved, agent=call.agent or agent))
        if len(self.calls) > CALLS:
            raise RecordError(f"it has more calls than the limit of {CALLS:,}")

    def as_context(self) -> None:
        """Keep what was said so far as text: its calls and tokens are another conversation's."""
        for index, message in enumerate(self.messages):
            results = (c.result or "" for c in self.calls if c.result_message == index)
            text = "\n".join(filter(None, (message.content, *results)))
            self.messages[index] = Message("system", text, started=message.started)
        self.calls, self._by_id, self._turn, self.answered = [], {}, [], []

    def call(self, name: Any, arguments: Any, call_id: Any = None) -> None:
        """Add a call whose arguments may still need decoding."""
        parsed, raw, error = parse_arguments(arguments)
        if not name and error is None:
            parsed, raw, error = {}, as_text(arguments), "the call names no tool"
        self.add_call(as_text(name), parsed, raw, error, call_id)

    def add_call(
        self,
        name: str,
        arguments: dict[str, Any],
        raw: str | None = None,
        parse_error: str | None = None,
        call_id: Any = None,
    ) -> None:
        """Add a call that is already parsed, or known to be malformed."""
        if len(self.calls) >= CALLS:
            raise RecordError(f"it has more calls than the limit of {CALLS:,}")
        if self._turn_over:
            self._turn, self._turn_over = [], False
        key = as_text(call_id) or None
        if key is not None:
            self._by_id.setdefault(key, []).append(len(self.calls))
        self._turn.append(len(self.calls))
        message = len(self.messages) - 1
        agent = self.messages[-1].agent if self.messages else None
        self.calls.append(
            Call(name, arguments, message, None, None, None, key, raw, parse_error, agent)
        )

    def answer(
        self,
        result: Any,
        call_id: Any = None,
        name: Any = None,
        error: bool | None = None,
        exit_code: int | None = None,
    ) -> int | None:
        """Give a result to its call, and return that call's index.

        A result that has no call stays as its message's text.
        """
        self._turn_over = True
        text = as_text(result)
        index = self._unanswered(as_text(call_id), name)
        if index is None:
            self.extend(text)
        else:
            self.settle(index, text, error, exit_code)
        return index

    def settle(
        self, index: int, result: str, error: bool | None = None, exit_code: int | None = None
    ) -> None:
        """Give a result to the call at `index`, which has had none."""
        call = self.calls[index]
        carrier, result = len(self.messages) - 1, without_pictures(result)
        self.calls[index] = replace(
            call, result=result, result_message=carrier, error=error, exit_code=exit_code
        )
        self.answered.append(index)
        asking, latest = self.messages[call.message], self.messages[-1]
        if latest.role == "tool" and (latest.agent, latest.depth) != (call.agent, asking.depth):
            self.stamp(agent=call.agent, depth=asking.depth)
        if call.id is not None and index in self._by_id.get(call.id, ()):
            self._by_id[call.id].remove(index)
        if index in self._turn:
            self._turn.remove(index)

    def _unanswered(self, call_id: str, name: Any) -> int | None:
        """Ids are reused, so take the latest call of that id; then go by name and order."""
        waiting = self._by_id.get(call_id)
        if waiting is None:
            waiting = self._turn
        elif len(waiting) > 1:
            latest = self.calls[waiting[-1]].message
            waiting = [index for index in waiting if self.calls[index].message == latest]
        if name and len(waiting) > 1:
            return next((index for index in waiting if self.calls[index].name == name), waiting[0])
        return waiting[0] if waiting else None

    def trajectory(self, **fields: Any) -> Trajectory:
        """Finish, with the trajectory's other fields.

        Unless `executed` is given, a log whose calls all lack results is taken to hold proposals.
        """
        if "executed" not in fields and self.calls and not fields.get("error"):
            fields["executed"] = any(call.result is not None for call in self.calls)
        if fields.get("started") is None:
            fields["started"] = next((m.started for m in self.messages if m.started), None)
        return Trajectory(tuple(self.messages), tuple(self.calls), **fields)
