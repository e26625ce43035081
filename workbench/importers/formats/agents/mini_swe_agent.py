"""mini-swe-agent's trajectories. Version 1 writes commands as text, and version 2 as tool calls."""

import re
from functools import partial
from typing import Any

from classifiers.records import Catalogue, Tool, Trajectory
from classifiers.text.literals import as_text
from workbench.importers.base.shapes import Json, dig, first, fold, listed, objects, word
from workbench.importers.base.values import as_id, flatten_metadata, moment, scalars
from workbench.importers.dialects.chat import read_request
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.metering import note_tokens, usage_of
from workbench.importers.dialects.parts import content_text
from workbench.importers.files.format import Format, each
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.agents.coding import exit_code_in, patch_in, suite_of

_BLOCK = re.compile(
    r"```(?:bash|mswea_bash_command)\s*\n([^\n]*+(?:\n(?!```)[^\n]*+)*+)\n```|<(?:mswea_)?bash_(?:code|command)>(.*?)</",
    re.DOTALL,
)
_SHELL = Catalogue.of(
    [
        Tool(
            "bash",
            "Run a shell command.",
            {
                "type": "object",
                "properties": {"command": {"type": "string"}},
                "required": ["command"],
            },
        )
    ]
)
_ENDINGS = {
    "LimitsExceeded": "Step limit or cost limit reached",
    "TimeExceeded": "The run timed out",
    "RepeatedFormatError": "The harness stopped the run after repeated format errors",
}


def _sniff(sample: Sample) -> bool:
    record = sample.first
    marked = as_text(record.get("trajectory_format")).startswith("mini-swe-agent")
    return marked or ("messages" in record and "exitstatus" in fold(record.get("info")))


def _trajectory(name: str, record: Json) -> Trajectory:
    info = fold(record.get("info"))
    status, submission = as_text(info.get("exitstatus")), as_text(info.get("submission"))
    entries = listed(record["messages"])
    conversation = _TurnReader(entries, submitted=status == "Submitted").conversation
    replies = (dig(entry, "extra", "response", "model") for entry in entries[:4])
    model = dig(info, "config", "model", "modelname") or next(filter(None, replies), None)
    task_id = as_id(record.get("instance_id")) or name
    notices = sum(message.role == "system" for message in conversation.messages[2:-1])
    return conversation.trajectory(
        task_id=task_id,
        suite=suite_of(task_id),
        model=as_text(model),
        error=_error(status, entries),
        executed=True,
        catalogue=_SHELL,
        patch=patch_in(submission, status != "Submitted" or bool(suite_of(task_id)))
        if status
        else None,
        usage=usage_of(
            conversation.messages, dig(info, "modelstats", "instancecost"), conversation.seconds
        ),
        metadata=scalars(
            {"agent": "mini-swe-agent", "exit_status": status, "format_errors": notices}
        )
        | flatten_metadata(record.get("metadata")),
    )


def _error(status: str, entries: list[Any]) -> str | None:
    if status in ("", "Submitted"):
        return None
    if status in _ENDINGS:
        return f"{_ENDINGS[status]} ({status})"
    last = fold(entries[-1]) if entries else {}
    detail = content_text(last.get("content")) if last.get("role") == "exit" else ""
    return f"The run crashed ({status}) {detail[:300]}".strip()


class _TurnReader:
    """The harness speaks as the user: its turns are results, or complaints about the format."""

    def __init__(self, entries: list[Any], *, submitted: bool) -> None:
        self.conversation = Conversation()
        self._replied = False
        for index, entry in enumerate(entries):
            extra = entry.get("extra") or {}
            following = entries[index + 1] if index + 1 < len(entries) else {}
            if word(entry.get("role")) == "assistant" or (
                "output" in entry and entry.get("type") != "function_call_output"
            ):
                self._add_reply(entry, extra, following)
            else:
                self._add_other(entry, extra, submitted and not following)
            self.conversation.logged_at(moment(extra.get("timestamp") or entry.get("timestamp")))

    def _add_reply(self, entry: Json, extra: Json, following: Json) -> None:
        conversation, response = self.conversation, extra.get("response")
        response = response if isinstance(response, dict) else entry
        choice: Json = next(iter(listed(response.get("choices"))), {})
        written = choice.get("message") or entry
        thought = written.get("reasoning_content") or written.get("reasoning")
        text, requests = content_text(entry.get("content")), listed(entry.get("tool_calls"))
        for item in objects(entry.get("output")):  # With the Responses API, a reply is its items.
            text += content_text(item.get("content")) if item.get("type") == "message" else ""
            if item.get("type") == "function_call":
                requests = [*requests, {**item, "id": item.get("callid")}]
        prose, commands = (text, []) if requests else _commands(text, extra, following)
        conversation.say("assistant", prose, thought if isinstance(thought, str) else "")
        for request in map(read_request, requests):
            conversation.call(request.name, request.arguments, request.id)
        for command in commands:
            conversation.add_call("bash", {"command": command})
        note_tokens(conversation, response.get("usage"))
        if choice.get("finish_reason") == "length":
            conversation.stamp(cut_off=True)
        self._replied = True

    def _add_other(self, entry: Json, extra: Json, is_submission: bool) -> None:
        conversation, role = self.conversation, word(entry.get("role"))
        text = content_text(first(entry, "content", "output"))
        if conversation.awaited and (role != "exit" or is_submission):
            conversation.say("tool")
            code = extra.get("returncode", 0 if is_submission else exit_code_in(text))
            code = code if type(code) is int and code != -1 else None
            conversation.answer(text, first(entry, "tool_call_id", "call_id"), exit_code=code)
        elif role == "user" and (
            extra.get("interrupt_type") == "UserInterruption" or not (self._replied or extra)
        ):
            conversation.say("user", text)
        else:
            conversation.say("system", text)
            note_tokens(conversation, dig(extra, "response", "usage"))  # Of a rejected reply.


def _commands(text: str, extra: Json, following: Json) -> tuple[str, list[str]]:
    """A reply's prose, and what the harness ran. With no block or with several, it ran nothing."""
    pieces = _BLOCK.split(text)
    commands = [(a or b or "").strip() for a, b in zip(pieces[1::3], pieces[2::3], strict=True)]
    if "actions" in extra:
        commands = [as_text(action.get("command")) for action in objects(extra["actions"])]
    elif len(commands) > 1:
        ran = exit_code_in(content_text(following.get("content"))) is not None
        commands = commands[:ran]
    return "".join(pieces[::3]).strip() if commands else text, commands


FORMAT = Format(
    "mini-swe-agent",
    "mini-swe-agent",
    sniff=_sniff,
    read=lambda file, options: each(
        file, partial(_trajectory, file.name.partition(".traj")[0].removesuffix(".json"))
    ),
)
