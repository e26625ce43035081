"""One conversation as it is logged: messages, executed calls, and what they cost."""

import json
from typing import Any, NamedTuple

from sample_traces.simulator.toolbox import RefusalError
from sample_traces.simulator.tools import TOOLS
from sample_traces.simulator.world import TODAY, Row, new_world

SYSTEM_PROMPT = (
    f"You assist the office staff of Larkspur Quay, a marina. Today is {TODAY:%A}, {TODAY}. "
    "Look up ids and contact details; never guess them. Get a yes before you cancel or refund. "
    "If the records contradict a request, or a detail is missing, say so and change nothing."
)
STEP_LIMIT = 12
_TOOL_TOKENS = 2100
_CHARACTERS_PER_TOKEN = 4


class Request(NamedTuple):
    """A call that the agent means to make."""

    tool: str
    arguments: Row
    text: str | None = None
    """The arguments as written, where that is not their JSON."""


class Failure(NamedTuple):
    """The result of a call that did not go through."""

    reason: str


class StoppedError(Exception):
    """The conversation ended before the task's routine did."""


class Conversation:
    """Runs an agent's calls on a world of its own, and logs them as OpenAI chat messages."""

    def __init__(self, request: str) -> None:
        self.world = new_world()
        self.messages: list[Row] = [{"role": "system", "content": SYSTEM_PROMPT}]
        self.requests: list[Request] = []
        self.replies: list[str] = []
        self.error: str | None = None
        self.outage: str | None = None
        """A tool that is out of service for now."""
        self.steps = self.input_tokens = self.output_tokens = 0
        self.hear(request)

    def hear(self, text: str) -> None:
        """Log a turn of the user's."""
        self.messages.append({"role": "user", "content": text})

    def say(self, text: str) -> None:
        """Log a reply to the user."""
        self._generate({"role": "assistant", "content": text})
        self.replies.append(text)

    def run(self, *requests: Request, aside: str | None = None) -> list[Any]:
        """Make these calls in one turn, and return a result or a `Failure` for each."""
        calls: list[Row] = [
            {
                "id": f"call_{len(self.requests) + place}",
                "type": "function",
                "function": {"name": tool, "arguments": text or _encode(arguments)},
            }
            for place, (tool, arguments, text) in enumerate(requests, 1)
        ]
        self._generate({"role": "assistant", "content": aside, "tool_calls": calls})
        self.requests += requests
        return [self._execute(call["id"], **call["function"]) for call in calls]

    def abort(self, error: str) -> StoppedError:
        """Note why the harness ended the run, and return the exception to raise."""
        self.error = error
        return StoppedError()

    def _generate(self, message: Row) -> None:
        if self.steps == STEP_LIMIT:
            raise self.abort(f"Stopped at the step limit of {STEP_LIMIT}")
        self.steps += 1
        self.input_tokens += _TOOL_TOKENS + len(_encode(self.messages)) // _CHARACTERS_PER_TOKEN
        self.output_tokens += len(_encode(message)) // _CHARACTERS_PER_TOKEN
        self.messages.append(message)

    def _execute(self, call_id: str, name: str, arguments: str) -> Any:
        try:
            if name == self.outage:
                raise RefusalError("the service is temporarily unavailable (503); try again")
            result = TOOLS.execute(self.world, name, arguments)
            content = _encode(result)
        except RefusalError as refusal:
            result, content = Failure(str(refusal)), f"Error: {refusal}"
        self.messages.append({"role": "tool", "tool_call_id": call_id, "content": content})
        return result


def _encode(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
