"""SWE-agent's `.traj` files: the model's `history`, and the `trajectory` of what was run."""

import re
import shlex
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

from classifiers.records import Trajectory, Usage
from classifiers.text.literals import as_text
from workbench.importers.base.shapes import Json, decoded, dig, first, fold, listed, objects
from workbench.importers.base.values import as_number, scalars, total
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.messages import add_message
from workbench.importers.dialects.parts import content_text
from workbench.importers.files.format import Format, each
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.agents.coding import patch_in, suite_of

# Its own commands, which it defines in the shell. Each is a tool, and the rest is `bash`.
_COMMANDS = {
    "open": ("path", "line_number"),
    "create": ("filename",),
    "goto": ("line_number",),
    "scroll_up": (),
    "scroll_down": (),
    "search_dir": ("search_term", "dir"),
    "search_file": ("search_term", "file"),
    "find_file": ("file_name", "dir"),
    "submit": (),
}
_KEYS = {"environment", "trajectory", "history", "info", "replay_config"}
_EDIT = re.compile(r"edit (\d+):(\d+)\s*?\n(.*?)\n?end_of_edit\s*", re.DOTALL)
_ENDINGS = {
    "exit_cost": "Cost limit reached",
    "exit_context": "Context window exceeded",
    "exit_format": "The harness stopped the run after repeated format errors",
    "exit_total_execution_time": "The run timed out",
    "exit_command_timeout": "The run timed out",
}


def _sniff(sample: Sample) -> bool:
    record = sample.first
    steps = objects(record.get("trajectory"))[:1] + objects(record.get("history"))[:6]
    acted = any("action" in step and ("thought" in step or "observation" in step) for step in steps)
    is_its = record.keys() <= _KEYS or "exit_status" in as_text(record.get("info"))
    return acted and is_its and ("environment" in record or any("role" in s for s in steps))


def _trajectory(name: str, raw: Any) -> Trajectory:
    record = fold(raw)
    info, steps = fold(record.get("info")), objects(record.get("trajectory"))
    stats, status = fold(info.get("modelstats")), as_text(info.get("exitstatus"))
    history = listed(record.get("history")) or _history(steps)
    model = dig(decoded(record.get("replayconfig")), "agent", "model", "name")
    return _conversation(history, steps).trajectory(
        task_id=name if suite_of(name) else "",
        suite=suite_of(name),
        model=as_text(model),
        error=_error(status),
        executed=True,
        patch=patch_in(as_text(info.get("submission"))) if status else None,
        usage=Usage(
            total([stats.get("tokenssent")]),
            total([stats.get("tokensreceived")]),
            as_number(stats.get("instancecost")),
        ),
        metadata=scalars({"agent": "swe-agent", "exit_status": status}),
    )


def _error(status: str) -> str | None:
    """At a limit it submits what there is, as in `submitted (exit_cost)`."""
    cause = status.removeprefix("submitted").strip(" ()")
    if cause in ("", "exit_command", "exit_forfeit"):
        return None
    return f"{_ENDINGS.get(cause, 'The run crashed')} ({cause})"


def _history(steps: list[Json]) -> list[Json]:
    turns = (
        ({**step, "role": "assistant"}, {"role": "user", "content": step.get("observation")})
        for step in steps
    )
    return list(chain.from_iterable(turns))


def _conversation(history: list[Any], steps: list[Json]) -> Conversation:
    conversation, ran = Conversation(), iter(steps)
    step: Json = {}
    for entry in history:
        message = fold(entry)
        text = content_text(message.get("content"))
        if message.get("isdemo"):
            conversation.say("system", text)  # An example of another task, which it never ran.
        elif message.get("role") == "assistant":
            step = next(ran, {})
            _add_reply(conversation, message, step)
        elif conversation.awaited:
            conversation.say("tool")
            conversation.answer(text, next(iter(listed(message.get("toolcallids"))), None))
        else:
            conversation.say(
                "user" if message.get("role") == "user" and not conversation.calls else "system",
                text,
            )
    if conversation.awaited and "observation" in step:
        conversation.answer(step["observation"])  # The model is never shown the last result.
    return conversation


def _add_reply(conversation: Conversation, message: Json, step: Json) -> None:
    action = as_text(message.get("action")).strip()
    if message.get("toolcalls"):
        add_message(conversation, {**message, "agent": None})
    else:
        prose = first(message, "thought", "content") if action else message.get("content")
        conversation.say("assistant", content_text(prose).strip())
        if action:
            conversation.add_call(*_call(action, fold(decoded(step.get("state")))))
    for index in conversation.latest_calls():
        conversation.amend(index, seconds=as_number(step.get("executiontime")))


def _call(action: str, state: Json) -> tuple[str, Json]:
    if edit := _EDIT.fullmatch(action):
        lines = {"start_line": int(edit[1]), "end_line": int(edit[2]), "replacement_text": edit[3]}
        return "edit", {"path": state["openfile"], **lines} if state.get("openfile") else lines
    name = action.split(maxsplit=1)[0]
    with suppress(ValueError):
        if name in _COMMANDS and len(words := shlex.split(action)[1:]) <= len(_COMMANDS[name]):
            return name, dict(zip(_COMMANDS[name], words, strict=False))
    return "bash", {"command": action}


FORMAT = Format(
    "swe-agent",
    "SWE-agent",
    sniff=_sniff,
    read=lambda file, options: each(file, partial(_trajectory, file.name.partition(".traj")[0])),
)
