"""smolagents' memory: its steps, a run's result, or the messages that it makes of them.

A code agent's call is one block of code, under the name that smolagents gives it.
"""

import re
from collections.abc import Iterator
from itertools import repeat
from typing import Any

from msgspec.structs import replace

from classifiers.records import Gap, Tool, Trajectory
from classifiers.text.call_syntax.python import parse_python_calls
from classifiers.text.literals import as_text, parse_arguments
from workbench.importers.base.entries import Entry
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import Json, decoded, dig, first, fold, listed, objects, word
from workbench.importers.base.values import as_number, moment
from workbench.importers.dialects.chat import ROLES, read_request
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.metering import is_cut_off, note_tokens, usage_of
from workbench.importers.dialects.parts import Request, content_text
from workbench.importers.files.format import Format, each, whole_file
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.chats.native import with_labels

_INTERPRETER = "python_interpreter"
_ANSWERING = {"final_answer": Tool("final_answer", "", {"properties": {"answer": {}}})}
_REQUESTS = "Calling tools:"
_LABEL = re.compile(r"(?:Call id: (\S+)\n)?(Observation|Error):\n")
_ADVICE = "Now let's retry:"
_FAILED_CALL = re.compile(r"tool '([^']+)' with arguments (\{.*?\}): ", re.DOTALL)
_CODE = re.compile(r"<code>.*?(?:</code>|\Z)|```(?:py|python)\n.*?(?:```|\Z)", re.DOTALL)


def _is_step(row: Json) -> bool:
    return "stepnumber" in row and bool(row.keys() & {"modeloutputmessage", "modeloutput"})


def _sniff(sample: Sample) -> bool:
    rows = objects([entry for record in sample.records[:9] for entry in listed(record)[:9]])
    if any(map(_is_step, [*rows, *objects(fold(sample.first).get("steps"))])):
        return True
    return any(
        row.get("role") in ("tool-call", "tool-response") and isinstance(row.get("content"), list)
        for row in rows
    )


def _read(file: LogFile, options: ImportOptions) -> Iterator[Entry]:
    opening = next(file.items(), None)
    if "steps" in fold(getattr(opening, "value", None)):
        return each(file, _result)
    return whole_file(file, _memory)


def _memory(records: list[Any]) -> Trajectory:
    rows = objects([entry for record in records for entry in listed(record)])
    return _of_messages(rows) if "role" in rows[0] else _of_steps(rows)


def _result(record: Json) -> Trajectory:
    """Its `state` says whether the agent finished, and not whether it was right."""
    trajectory = _of_steps(objects(record["steps"]))
    if record.get("state") == "max_steps_error":
        trajectory = replace(trajectory, error="Step limit reached (max_steps_error)")
    own = ("steps", "state", "output", "messages", "token_usage", "timing")
    return with_labels(trajectory, {k: v for k, v in record.items() if k not in own})


def _of_steps(steps: list[Json]) -> Trajectory:
    conversation, error = Conversation(), None
    sent = (objects(step.get("modelinputmessages"))[:1] for step in steps if _is_step(step))
    for prompt in (m for m in next(sent, []) if m.get("role") == "system"):
        conversation.say("system", content_text(prompt.get("content")))
    for step in steps:
        if "task" in step:
            conversation.say("user", as_text(step["task"]))
        elif dig(step, "error", "type") == "AgentMaxStepsError":
            error = "Step limit reached (AgentMaxStepsError)"
            conversation.say("assistant", as_text(step.get("actionoutput")))
        elif "plan" in step or _is_step(step):
            _add_step(conversation, step)
    usage = usage_of(conversation.messages, seconds=conversation.seconds)
    return conversation.trajectory(
        model=conversation.model, error=error, executed=True, usage=usage
    )


def _add_step(conversation: Conversation, step: Json) -> None:
    reply, timing = fold(step.get("modeloutputmessage")), fold(step.get("timing"))
    # When a call raises, the step's own list stays empty.
    requests = [read_request(r) for r in listed(step.get("toolcalls") or reply.get("toolcalls"))]
    text = content_text(first(step, "plan", "modeloutput"))
    is_plan = "plan" in step
    conversation.say(
        "assistant", "" if is_plan else _prose(text, requests), text if is_plan else ""
    )
    _add_calls(conversation, requests)
    note_tokens(conversation, step.get("tokenusage"))
    choice = next(iter(objects(dig(reply, "raw", "choices"))), {})
    conversation.stamp(
        started=moment(timing.get("starttime")),
        seconds=as_number(timing.get("duration")),
        cut_off=is_cut_off(choice),
    )
    conversation.model = conversation.model or as_text(dig(reply, "raw", "model"))
    fault = as_text(dig(step, "error", "message"))
    if requests or fault:
        _add_outcome(conversation, as_text(step.get("observations")), fault)
    if step.get("isfinalanswer"):
        conversation.say("assistant", as_text(first(step, "actionoutput", "observations")))


def _prose(text: str, requests: list[Request]) -> str:
    is_code = any(request.name == _INTERPRETER for request in requests)
    return _CODE.sub("", text).strip() if is_code else text


def _add_calls(conversation: Conversation, requests: list[Request]) -> None:
    for name, arguments, call_id, _ in requests:
        is_code = name == _INTERPRETER and isinstance(arguments, str)
        parsed = parse_python_calls(arguments.strip(), _ANSWERING) if is_code else None
        if parsed and not parsed[0] and [call.name for call in parsed[1]] == list(_ANSWERING):
            conversation.call(parsed[1][0].name, parsed[1][0].arguments, call_id)
        else:
            conversation.call(name, {"code": arguments} if is_code else arguments, call_id)


def _add_outcome(conversation: Conversation, observed: str, fault: str) -> None:
    """One text holds all of a step's results, and an error names the call that raised."""
    waiting = conversation.waiting
    conversation.say("tool" if waiting else "system", "" if waiting else fault or observed)
    if waiting and fault:
        named = _FAILED_CALL.search(fault)
        given = (named[1], parse_arguments(named[2])[0]) if named else None
        calls = conversation.calls
        index = next(
            (i for i in waiting if (calls[i].name, calls[i].arguments) == given), waiting[0]
        )
        conversation.settle(index, f"{observed}\n{fault}".strip(), True)
        return
    lines = observed.split("\n")
    for index, text in zip(
        waiting, lines if len(lines) == len(waiting) else repeat(observed), strict=False
    ):
        conversation.settle(index, text, False)


def _of_messages(rows: list[Json]) -> Trajectory:
    conversation, gaps = Conversation(), set[Gap]()
    texts = [content_text(row.get("content")) for row in rows]
    for index, (row, text) in enumerate(zip(rows, texts, strict=True)):
        label = _LABEL.match(text)
        if row["role"] == "tool-call":
            conversation.say("assistant")
            _add_calls(conversation, _written(text))
        elif row["role"] != "tool-response" or not label:
            following = texts[index + 1] if index + 1 < len(rows) else ""
            conversation.say(ROLES[word(row["role"])], _prose(text, _written(following)))
        elif label[2] == "Observation":
            _add_outcome(conversation, text[label.end() :], "")
        else:
            gaps |= _add_error(conversation, text[label.end() :].partition(_ADVICE)[0].strip())
    return conversation.trajectory(executed=True, gaps=tuple(gaps))


def _written(text: str) -> list[Request]:
    calls = decoded(text.removeprefix(_REQUESTS).strip()) if text.startswith(_REQUESTS) else []
    return [read_request(call) for call in calls] if isinstance(calls, list) else []


def _add_error(conversation: Conversation, fault: str) -> set[Gap]:
    """The error follows what its step printed, or stands for calls that were never written down."""
    printed = conversation.answered[-1:]
    if (named := _FAILED_CALL.search(fault)) and not conversation.waiting:
        conversation.say("assistant")
        conversation.call(named[1], named[2])
        conversation.answer(fault, error=True)
        return {"history_trimmed"}  # Only the call that raised is known, and not those beside it.
    if printed and conversation.calls[printed[0]].name == _INTERPRETER:
        text = f"{conversation.calls[printed[0]].result}\n{fault}"
        conversation.say("tool")
        conversation.settle(printed[0], text, True)
    else:
        _add_outcome(conversation, "", fault)
    return set()


FORMAT = Format("smolagents", "smolagents", sniff=_sniff, read=_read, single=True)
