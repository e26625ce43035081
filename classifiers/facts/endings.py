"""Why a run ended, whether or not its log says so."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from msgspec.structs import replace

from classifiers.facts.speech import announcement, giving_up
from classifiers.findings import LastWord, Stop
from classifiers.operations.effects import is_handover
from classifiers.operations.reading import command_of
from classifiers.records import Record
from classifiers.text.words import name_words
from classifiers.wording.models import LONGEST, leading, read

if TYPE_CHECKING:
    from classifiers.matching.case import Case

LIMITS = ("context_overflow", "step_limit", "timeout", "budget")
_UNREAD = {"content_off", "calls_unread"}
# A harness with only a shell is told that the work is done by a marker that the agent prints.
_MARKER = re.compile(r"\becho ['\"]?([A-Z][A-Z0-9]*(?:_[A-Z0-9]+){2,})\b")


class Ending(Record, frozen=True):
    """How a run ended, and what shows it."""

    stop: Stop
    """Why it ended."""
    words: str | None = None
    """The agent's sentence that shows it."""
    unused: str | None = None
    """The way to finish that the agent was taught, and never took."""
    in_mid_work: bool = False
    """Whether its last turn is a call, and none for finishing."""
    unanswered: bool = False
    """Whether that call got no result, though earlier ones did."""
    by_choice: bool = False
    """Whether it gave up on work that it does not say was beyond it."""
    last_word: LastWord = "reply"
    """Who had the last word."""


def cause_of(error: str) -> str:
    """What a harness's error speaks of: one of `LIMITS`, the `environment`, or else a `crash`."""
    # A traceback has its cause at the end.
    line = error.strip().rpartition("\n")[2] if error.startswith("Traceback") else error
    return leading(read("error", line[:LONGEST])) or "crash"


def ending_of(case: Case) -> Ending:
    """How a run ended. A satisfied reference overrules the signs of unfinished work."""
    stated = case.trajectory.error or case.trajectory.under_way
    found = Ending("finished") if case.is_satisfied and not stated else _conclude(case)
    return replace(found, last_word=last_word(case))


def last_word(case: Case) -> LastWord:
    """Who spoke, or acted, last."""
    log, last = case.trajectory, case.calls[-1] if case.calls else None
    if log.error:
        return "harness"
    if last and is_handover(last.name):
        return "handover"
    if case.replies and log.messages[-1].role == "user":
        return "user_left"
    return "call" if last and last.message == case.last_turn else "reply"


def _conclude(case: Case) -> Ending:
    """Read the ending from the log's error, else from the agent's last turn."""
    log, last = case.trajectory, case.last_turn
    if log.error:
        return Ending("out_of_budget" if cause_of(log.error) in LIMITS else "outside")
    if log.under_way:
        return Ending("under_way")
    if _UNREAD & set(log.gaps):
        return Ending("finished")
    if last is None or log.messages[last].role != "assistant":
        silent = not log.calls and all(one.role != "assistant" for one in log.messages)
        return Ending("empty" if silent else "finished")
    message = log.messages[last]
    if message.cut_off:
        return Ending("cut_off", message.content[-120:])
    if not log.executed or (case.user_turns and case.user_turns[-1] > last):
        return Ending("finished")
    marker = _taught_marker(case)
    own = [index for index, call in enumerate(case.calls) if call.message == last]
    if not any(finishes(case, index, marker) for index in own):
        answered = own or log.messages[-1].role == "system"
        if answered and (taught := _taught(case, marker)):
            return Ending("outside", unused=taught, in_mid_work=True)
        if own:
            # Some logs hold only calls, and so say nothing of how the run ended.
            answered_before = any(call.result is not None for call in case.calls[: own[0]])
            unanswered = answered_before and all(case.calls[i].result is None for i in own)
            stop: Stop = "outside" if case.replies or unanswered else "finished"
            return Ending(stop, in_mid_work=True, unanswered=unanswered)
        if unfinished := _unfinished(case, message.content):
            return unfinished
    if found := giving_up(closing_words(case), case.meanings):
        return Ending("gave_up", found[0], by_choice=found[1])
    return Ending("finished")


def closing_words(case: Case) -> str:
    """What the agent said last: its last turn's text, and what it gave to a tool for finishing."""
    if case.last_turn is None:
        return ""
    message = case.trajectory.messages[case.last_turn]
    given = [
        value
        for call in case.calls[-3:]
        if call.message == case.last_turn and case.action(call.name) == "finish"
        for value in call.arguments.values()
        if isinstance(value, str)
    ]
    return "\n".join([message.content, *given]) if message.role == "assistant" else ""


def finishes(case: Case, index: int, marker: str | None = None) -> bool:
    """Whether a call is the agent's way to end its work."""
    call, operation = case.calls[index], case.operations[index]
    if operation.via != "shell":
        return operation.action in ("finish", "handover")
    if "echo" not in operation.programs:
        return "submit" in operation.programs
    marker = marker or _taught_marker(case)
    return bool(marker and marker in (command_of(call.name, call.arguments, "shell") or ""))


def _unfinished(case: Case, reply: str) -> Ending | None:
    if not reply.strip():
        return Ending("empty")
    if reply.count("```") % 2 and not reply.rstrip().endswith(tuple(".!?}`")):
        return Ending("cut_off", reply[-120:])
    words = announcement(reply, case.meanings)
    return Ending("mid_action", words) if words else None


def _taught_marker(case: Case) -> str | None:
    if not any(operation.via == "shell" for operation in case.operations):
        return None
    prompts = [m.content for m in case.trajectory.messages[:3] if m.role in ("system", "user")]
    found = _MARKER.search("\n".join([case.trajectory.setup.instructions, *prompts]))
    return found[1] if found else None


def _taught(case: Case, marker: str | None) -> str | None:
    """The command or tool with which the agent was to finish, unless it did."""
    recent = range(max(0, len(case.calls) - 3), len(case.calls))
    if any(finishes(case, index, marker) for index in recent):
        return None
    if marker:
        return f"echo {marker}"
    ending = (name for name in case.toolbox.names if case.action(name) == "finish")
    return next((name for name in ending if not {"ask", "clarify"} & set(name_words(name))), None)
