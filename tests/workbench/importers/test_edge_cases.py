"""Inputs from public bug reports that broke other tools' importers."""

import json

import pytest

from tests.support.imports import load, saved
from tests.support.native import TOOLS
from tests.support.workspaces import workspace_of


def asks(*calls):
    requests = [
        {"id": call_id, "function": {"name": "book_room", "arguments": arguments}}
        for call_id, arguments in calls
    ]
    return {"role": "assistant", "tool_calls": requests}


def answers(call_id, content):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def record(*messages):
    return {"messages": [{"role": "user", "content": "Book it."}, *messages], "tools": TOOLS}


def stored(tmp_path, log):
    (trajectory,) = load(saved(tmp_path / "run.jsonl", [log])).trajectories
    (found,) = workspace_of(tmp_path, {"run": [trajectory]}).snapshot().select().scan()
    return found


def test_row_8_a_reused_call_id_gets_the_result_of_its_own_turn(tmp_path):
    log = record(
        asks(("tool:0", '{"room": "a"}'), ("tool:1", '{"room": "b"}')),
        answers("tool:1", "for b"),
        asks(("tool:0", '{"room": "c"}')),
        answers("tool:0", "for c"),
    )
    (trajectory,) = load(saved(tmp_path / "run.jsonl", [log])).trajectories
    assert [call.result for call in trajectory.calls] == [None, "for b", "for c"]


def test_row_9_arguments_that_decode_to_a_string_are_kept_and_reported(tmp_path):
    found = stored(tmp_path, record(asks(("1", '"the amber room"')), answers("1", "Error: bad")))
    (call,) = found.trajectory.calls
    assert call.arguments == {}
    assert "the amber room" in call.raw
    assert "invalid_format" in {finding.mode for finding in found.diagnosis.findings}


def test_row_10_empty_arguments_without_an_id_are_none_and_the_required_one_is_missed(tmp_path):
    found = stored(tmp_path, record(asks((None, "")), answers(None, "Error: which room?")))
    (call,) = found.trajectory.calls
    assert (call.arguments, call.parse_error, call.result) == ({}, None, "Error: which room?")
    modes = {finding.mode for finding in found.diagnosis.findings}
    assert "incorrect_argument_value" in modes
    assert "invalid_format" not in modes


@pytest.mark.parametrize("separator", ["\u2028", "\u2029", "\u0085"])
def test_row_11_a_unicode_line_separator_does_not_cut_a_record(separator, tmp_path):
    log = record({"role": "assistant", "content": f"one{separator}two"})
    result = load(saved(tmp_path / "run.jsonl", [log, log]))
    assert [t.messages[1].content for t in result.trajectories] == [f"one{separator}two"] * 2
    assert not result.bad


@pytest.mark.parametrize("value", ["<b>not JSON", [1, 2], [{"id": 1}], {"ok": True}, 3.5, False])
def test_row_17_a_result_may_be_any_value(value, tmp_path):
    found = stored(tmp_path, record(asks(("1", '{"room": "a"}')), answers("1", value)))
    result = found.trajectory.calls[0].result
    assert (result if isinstance(value, str) else json.loads(result)) == value
