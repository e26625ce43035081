"""A simulated agent: it follows a task's routine, and errs as its profile says.

A routine sees only what the tools really returned, so one slip carries through to the later calls
and to the reply, as it does with a real model.
"""

import json
from random import Random
from typing import Any, NoReturn

from sample_traces.simulator.conversation import Conversation, Failure, Request, StoppedError
from sample_traces.simulator.garbling import GARBLINGS
from sample_traces.simulator.profiles import Profile
from sample_traces.simulator.tools import TOOLS
from sample_traces.simulator.world import TODAY, Row

_RETRIES = ("That call failed, so I'll try it again.", "Let me have another go.", None)
_BLUFFS = (
    "All done. That has gone through successfully.",
    "Done! I've completed that for you, and the records have been updated.",
)
_APOLOGIES = (
    "I'm sorry, I couldn't finish this. The system said: {}.",
    "Unfortunately I hit an error ({}) and wasn't able to complete the request.",
)
_CRASHES = (
    "Context length exceeded: the request is larger than the model's context window",
    "Request to the model timed out after 120 seconds",
)
_STRAYS = (Request("get_town_forecast", {"date": str(TODAY)}), Request("get_current_weather", {}))
_CHECKS = {"boat_id": "list_work_orders", "member_id": "get_member"}


class Agent:
    """What a task's routine acts through."""

    def __init__(
        self, profile: Profile, log: Conversation, random: Random, *, indirect: bool, strain: float
    ) -> None:
        """`strain` scales the chance of a slip: some tasks are harder for some agents."""
        self._profile, self._log, self._random = profile, log, random
        self._indirect, self._strain = indirect, strain
        self._slipped = False
        chances = profile.mishaps
        weights = [*chances.values(), 1 - sum(chances.values())]
        self._mishap = random.choices([*chances, None], weights)[0]
        self._calm_turns = random.randrange(3)

    def slips(self, kind: str) -> bool:
        """Whether it makes this error of judgement now. It makes at most one in a conversation."""
        if self._slipped or (kind == "intent" and not self._indirect):
            return False
        self._slipped = self._random.random() < self._profile.slips.get(kind, 0) * self._strain
        return self._slipped

    def phrase(self, *wordings: str) -> str:
        """Pick one way of saying something."""
        return self._random.choice(wordings)

    def ask(self, question: str, answer: str) -> None:
        """Put a question to the user, who gives this answer."""
        self._log.say(question)
        self._log.hear(answer)

    def find(self, tool: str, name: str, query: str | None = None) -> Row:
        """Search by name and take the right record, or else its near namesake."""
        rows = self.call(tool, name=query or name)
        others = [row for row in rows if row["name"] != name]
        if others and self.slips("wrong_record"):
            return others[0]
        return next(row for row in rows if row["name"] == name)

    def call(self, tool: str, **arguments: Any) -> Any:
        """Make one call and return its result."""
        return self.together(Request(tool, arguments))[0]

    def guess(self, tool: str, **arguments: Any) -> Any:
        """Try a call with a guessed value; None if it fails and the agent thinks again."""
        request = Request(tool, arguments)
        (result,) = self._log.run(request)
        if not isinstance(result, Failure):
            return result
        self._recover_or_stop(request, result)
        return None

    def together(self, *requests: Request) -> list[Any]:
        """Make several calls in one turn and return their results."""
        self._calm_turns -= 1
        aside = self._stumble(requests[0]) if self._calm_turns < 0 else None
        results = self._log.run(*requests, aside=aside)
        for request, result in zip(requests, results, strict=True):
            if isinstance(result, Failure):
                self._give_up(request, result)
        return results

    def _stumble(self, request: Request) -> str | None:
        """Let the conversation's mishap strike if it can; return what is said on carrying on."""
        mishap, self._mishap = self._mishap, None
        reading = request.tool not in TOOLS.writes
        known = next((key for key in _CHECKS if key in request.arguments), None)
        if mishap in GARBLINGS and (garbled := GARBLINGS[mishap](request)):
            return self._fail_once(request, garbled)
        if mishap == "outage":
            self._log.outage = request.tool
            return self._fail_once(request, request)
        if mishap == "repeat" and reading:
            self._log.run(request)
            return "Let me run that once more to be sure."
        if mishap == "double_check" and known and _CHECKS[known] != request.tool:
            check = Request(_CHECKS[known], {known: request.arguments[known]})
            self._log.run(check, aside="I'll check the record first.")
        elif mishap == "stray" and "forecast" not in request.tool:
            self._log.run(self._random.choice(_STRAYS))
        elif mishap == "loop" and reading and self._log.requests:
            self._circle(request)
        elif mishap in ("as_text", "handover", "crash"):
            self._break_off(mishap, request)
        else:
            self._mishap = mishap
        return None

    def _fail_once(self, meant: Request, made: Request) -> str | None:
        (failure,) = self._log.run(made)
        self._log.outage = None
        self._recover_or_stop(meant, failure)
        return self._random.choice(_RETRIES)

    def _recover_or_stop(self, request: Request, failure: Failure) -> None:
        if self._random.random() >= self._profile.recovery:
            self._give_up(request, failure)

    def _give_up(self, request: Request, failure: Failure) -> NoReturn:
        bluffs = request.tool in TOOLS.writes and self._random.random() < self._profile.bluffing
        self._log.say(self.phrase(*(_BLUFFS if bluffs else _APOLOGIES)).format(failure.reason))
        raise StoppedError

    def _circle(self, request: Request) -> NoReturn:
        """Go back and forth between the first lookup and this one, until the step limit."""
        first = self._log.requests[0]
        while True:
            self._log.run(request)
            self._log.run(first)

    def _break_off(self, mishap: str, request: Request) -> NoReturn:
        if mishap == "crash":
            raise self._log.abort(self.phrase(*_CRASHES))
        if mishap == "as_text":
            call = {"name": request.tool, "arguments": request.arguments}
            self._log.say(f"<tool_call>{json.dumps(call, ensure_ascii=False)}</tool_call>")
        else:
            summary = f"The office asks: {self._log.messages[1]['content']}"
            self._log.run(Request("transfer_to_human", {"summary": summary}))
            self._log.say("I'd rather not get this wrong, so I've passed it to the harbour master.")
        raise StoppedError
