"""BFCL's multi-turn categories, in which the calls run and the end state is checked."""

import re
from typing import Any

from classifiers.records import ExpectedCall, Reference, Trajectory
from classifiers.text.call_syntax.python import parse_python_calls
from classifiers.text.call_syntax.replies import split_reasoning
from classifiers.text.call_syntax.written import TextCall, Tools
from classifiers.text.literals import as_text
from workbench.importers.base.entries import RecordError
from workbench.importers.base.shapes import Json, listed, objects, word
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.text_turns import add_written
from workbench.importers.dialects.tools import read_catalogue
from workbench.importers.files.logfile import LogFile

# A class's file is named after it, but for these.
_FILES = {
    "twitterapi": "postingapi",
    "travelapi": "travelbooking",
    "vehiclecontrolapi": "vehiclecontrol",
}
_FORCED_TO_QUIT = re.compile(r"forced to quit after (\d+) steps")


def definition_files(questions: LogFile | None) -> list[LogFile]:
    """The files that define each class's tools."""
    return questions.glob("multi_turn_func_doc/*.json") if questions else []


def read_classes(questions: LogFile | None) -> dict[str, list[Json]]:
    """The tools' definitions, by the folded name of their file."""
    return {word(file.stem): file.values() for file in definition_files(questions)}


def read_turns(
    record: Json, question: Json, answer: Json | None, classes: dict[str, list[Json]]
) -> Trajectory:
    """The conversation in a result's `inference_log`, with the calls that the harness decoded."""
    names = map(word, listed(question.get("involvedclasses")))
    withheld = listed(question.get("excludedfunction"))
    offered = (tool for name in names for tool in classes.get(_FILES.get(name, name), ()))
    catalogue = read_catalogue([tool for tool in offered if tool.get("name") not in withheld])
    tools = {tool.name: tool for tool in catalogue.tools} if catalogue else {}
    error = record["result"] if isinstance(record["result"], str) else None
    if not error and "inference_log" not in record:
        raise RecordError("it has no `inference_log`, which holds the calls' results")
    conversation = Conversation()
    turns = (turn for turn in listed(record.get("inference_log")) if isinstance(turn, dict))
    for entry in (entry for turn in turns for step in turn.values() for entry in objects(step)):
        error = _add_entry(conversation, entry, tools) or error
    truth = [c for turn in (answer or {}).get("groundtruth", ()) for c in _calls(turn, tools)]
    reference = Reference(tuple(ExpectedCall(call.name, call.arguments) for call in truth))
    return conversation.trajectory(
        error=error,
        executed=True,
        catalogue=catalogue,
        references=(reference,) if answer else (),
        match="effects",
    )


def _add_entry(conversation: Conversation, entry: Json, tools: Tools) -> str | None:
    """Add an entry of a step, and return the limit that it reports."""
    role, text = entry.get("role"), as_text(entry.get("content"))
    if role == "assistant":
        conversation.say("assistant", *split_reasoning(text))
    elif role == "tool":
        conversation.say("tool")
        conversation.answer(text)
    elif role in ("user", "system"):
        conversation.say(role, text)
    elif calls := _calls(entry.get("modelresponsedecoded"), tools):
        conversation.stamp(content="")  # The reply was these calls.
        add_written(conversation, calls)
    elif role == "handler_log" and (forced := _FORCED_TO_QUIT.search(text)):
        return f"Step limit reached after {forced[1]} steps"
    return None


def _calls(written: Any, tools: Tools) -> list[TextCall]:
    calls = []
    for text in map(as_text, listed(written)):
        parsed = parse_python_calls(text, tools)
        calls += (
            parsed[1]
            if parsed
            else [TextCall(text.partition("(")[0], {}, text, "the call is not valid Python")]
        )
    return calls
