"""Write small logs and import them as a user would, with no format named."""

import json

from classifiers.records import Trajectory
from workbench.importers.base.options import ImportOptions
from workbench.importers.discovery import discover
from workbench.importers.reading import read

WEATHER_SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "days": {"type": "integer"}},
    "required": ["city"],
}
WEATHER = {"name": "forecast", "description": "Get the weather.", "parameters": WEATHER_SCHEMA}

TASKS = ("fees_1", "fees_2", "berth-north", "tide_table")


def write_json(path, *values):
    """Write each value on a line of its own."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(value) + "\n" for value in values), encoding="utf-8")
    return path


def read_entries(path, **options):
    """Everything that reading gives, notes and bad records included."""
    chosen = ImportOptions(**options)
    return [entry for source in discover([path], chosen).sources for entry in read(source, chosen)]


def read_trajectories(path, **options):
    return [entry for entry in read_entries(path, **options) if isinstance(entry, Trajectory)]


def read_one(tmp_path, *values, **options):
    """The one trajectory of a file that holds these values."""
    (trajectory,) = read_entries(write_json(tmp_path / "log.json", *values), **options)
    return trajectory


def run_names(path):
    return sorted({source.run for source in discover([path], ImportOptions()).sources})


def calls_of(conversation):
    return [(call.name, call.arguments, call.result) for call in conversation.calls]


def roles_of(conversation):
    return [message.role for message in conversation.messages]


def chat_call(name, arguments, call_id="c1"):
    """An assistant's message in OpenAI Chat."""
    function = {"name": name, "arguments": arguments}
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": call_id, "function": function}],
    }


def chat_result(content, call_id="c1"):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def said(role, content):
    return {"role": role, "content": content}


def talk(task="fees"):
    """A short conversation with one call."""
    call = chat_call("look_up", json.dumps({"what": task}))
    return [said("user", f"Sort out {task}."), call, chat_result("ok"), said("assistant", "Done.")]
