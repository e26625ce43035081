"""Logs that are easy to misread without a word."""

import base64
import json

import pytest

from tests.support.imports import load, saved
from tests.support.jobs import chat, put
from workbench.errors import WorkbenchError

TOOLS = "Write each call in <tool_call></tool_call> tags, or as Action and Action Input:"


def written(tmp_path, reply, result="<tool_response>ok</tool_response>", tools=None):
    turns = [("system", TOOLS), ("user", "Do it."), ("assistant", reply), ("user", result)]
    record = {"messages": [{"role": r, "content": text} for r, text in turns], "tools": tools}
    return load(put(tmp_path / "log.json", record)).trajectories[0].calls


@pytest.mark.parametrize(
    "text", ["End with </tool_call>.", "<tool_call> opens", "a <tool_response> b"]
)
@pytest.mark.parametrize(
    "form",
    [
        '<tool_call>{"name": "note", "arguments": {"text": "%s"}}</tool_call>',
        '<tool_call>note(text="%s")</tool_call>',
        '<function=note>{"text": "%s"}</function>',
    ],
)
def test_a_tag_within_a_quoted_argument_ends_nothing(tmp_path, form, text):
    calls = written(tmp_path, form % text)
    assert [(c.name, c.arguments, c.result) for c in calls] == [("note", {"text": text}, "ok")]


def test_rounds_after_the_models_own_observation_never_ran(tmp_path):
    reply = "Action: find\nAction Input: {}\nObservation: free\nAction: book\nAction Input: {}"
    calls = written(tmp_path, reply, "Observation: Error: offline")
    assert [(call.name, call.result) for call in calls] == [("find", "Error: offline")]


def test_xml_parameters_take_their_types_from_the_schema(tmp_path):
    optional = {"anyOf": [{"type": "string"}, {"type": "null"}]}
    schemas = {
        "zip": optional,
        "gone": optional,
        "level": {"enum": ["1", "2"]},
        "n": {"type": "integer"},
        "code": {"type": "string"},
    }
    tools = [{"name": "f", "parameters": {"type": "object", "properties": schemas}}]
    given = {
        "zip": "10115",
        "gone": "null",
        "level": "2",
        "n": "5",
        "code": "\n  a = '</parameter>'\n  b\n",
    }
    inner = "".join(f"<parameter={key}>{value}</parameter>" for key, value in given.items())

    (call,) = written(
        tmp_path, f"<tool_call><function=f>{inner}</function></tool_call>", tools=tools
    )

    assert call.arguments == {
        "zip": "10115",
        "gone": None,
        "level": "2",
        "n": 5,
        "code": "  a = '</parameter>'\n  b",
    }


@pytest.mark.parametrize(
    "wrap",
    [
        lambda data: [{"type": "image", "source": {"type": "base64", "data": data}}],
        lambda data: {"type": "computer_screenshot", "image_url": f"data:image/png;base64,{data}"},
        lambda data: json.dumps({"content": [{"type": "image", "data": data}]}),
    ],
)
def test_results_that_are_pictures_are_short_and_differ_as_the_pictures_do(tmp_path, wrap):
    def result(pixel):
        messages = chat()
        messages[2]["output"] = wrap(
            base64.b64encode(b"\x89PNG\r\n\x1a\n\0" + pixel * 900).decode()
        )
        return load(put(tmp_path / "log.json", messages)).trajectories[0].calls[0].result

    assert result(b"a") == result(b"a") != result(b"b")
    assert "[image " in result(b"a") and len(result(b"a")) < 80


def test_a_denied_call_is_flagged(tmp_path):
    call = {"type": "tool-call", "toolCallId": "a", "toolName": "cancel", "input": {}}
    denial = {**call, "type": "tool-result", "output": {"type": "execution-denied"}}
    messages = [{"role": "assistant", "content": [call]}, {"role": "tool", "content": [denial]}]
    assert load(put(tmp_path / "log.json", messages)).trajectories[0].calls[0].error is True


def span(name, parent, start, end, error=None, **attributes):
    return {
        "trace_id": "t",
        "span_id": name,
        "parent_span_id": parent,
        "name": name,
        "start_time": 1_700_000_000 + start,
        "end_time": 1_700_000_000 + end,
        "status": {"code": "ERROR", "message": error} if error else {},
        "attributes": {
            f"gen_ai.{key.replace('_', '.')}": value for key, value in attributes.items()
        },
    }


def model(name, parent, start, said, tool=None):
    part = {"type": "tool_call", "id": name, "name": tool, "arguments": {"n": 1}}
    reply = [
        {"role": "assistant", "parts": [part if tool else {"type": "text", "content": "Done."}]}
    ]
    request = [{"role": "user", "content": said}]
    return span(
        name,
        parent,
        start,
        start + 1,
        operation_name="chat",
        input_messages=request,
        output_messages=reply,
    )


def tool(name, parent, start, end, error=None):
    result = None if error else "ok"
    return span(
        name,
        parent,
        start,
        end,
        error,
        tool_name=name,
        tool_call_arguments={"n": 1},
        tool_call_result=result,
    )


def traced(tmp_path, *spans):
    (read,) = load(put(tmp_path / "trace.json", list(spans))).trajectories
    return read


@pytest.mark.parametrize("parent", ["mcp__boats__reserve", ""])
def test_a_call_that_two_layers_saw_is_one_call(tmp_path, parent):
    outer = tool("mcp__boats__reserve", "", 1, 4)
    read = traced(
        tmp_path, model("m", "", 0, "Go.", outer["name"]), outer, tool("reserve", parent, 2, 3)
    )
    assert [(call.name, call.result, call.seconds) for call in read.calls] == [
        (outer["name"], "ok", 3)
    ]


def test_a_pause_for_approval_is_no_failure(tmp_path):
    pause = "GraphInterrupt((Interrupt(value='Approve?'),))"
    opening = [span("run", "", 0, 3, pause, agent_id="a"), model("m", "run", 0, "Go.", "refund")]
    opening.append(tool("refund", "run", 1, 2, pause))

    waiting = traced(tmp_path, *opening)
    resumed = traced(tmp_path, *opening, tool("refund", "", 9, 10) | {"span_id": "again"})

    assert (waiting.error, waiting.under_way, waiting.calls[0].error) == (None, True, None)
    assert [(call.result, call.error) for call in resumed.calls] == [("ok", False)]
    assert not resumed.under_way


def test_a_model_under_a_tool_is_a_sub_agent(tmp_path):
    spans = [model("m", "", 0, "Go.", "scout"), tool("scout", "", 1, 6)]
    spans += [model("n", "scout", 2, "Look north.", "look"), tool("look", "scout", 3, 4)]

    read = traced(tmp_path, *spans)

    assert [m.content for m in read.messages if m.role == "user"] == ["Go."]
    assert [(m.agent, m.depth) for m in read.messages] == [(None, 0)] * 2 + [("scout", 1)] * 3 + [
        (None, 0)
    ]
    assert [(call.name, call.agent) for call in read.calls] == [("scout", None), ("look", "scout")]


def test_a_trace_that_spans_two_files_is_one_trajectory(tmp_path):
    put(tmp_path / "traces-1.json", [tool("look", "", 1, 2)])
    put(tmp_path / "traces-2.json", [model("m", "", 0, "Go.", "look")])
    (read,) = load(tmp_path).trajectories
    assert [(call.id, call.result) for call in read.calls] == [("m", "ok")]


def test_inspect_calls_that_are_only_in_events_count(tmp_path):
    def asks(call_id, name, said, within):
        message = {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"id": call_id, "function": name, "arguments": {"a": "Four."}}],
        }
        output = {"choices": [{"message": message}]}
        return {
            "event": "model",
            "span_id": within,
            "input": [{"role": "user", "content": said}],
            "output": output,
        }

    def runs(call_id, name, within):
        return {"event": "tool", "span_id": within, "id": call_id, "function": name, "result": name}

    events = [
        asks("a", "scout", "Go.", None),
        {"event": "span_begin", "id": "s", "type": "tool", "name": "scout"},
    ]
    events += [
        runs("a", "scout", None),
        asks("b", "look", "Look north.", "s"),
        runs("b", "look", "s"),
    ]
    events += [asks("c", "submit", "Go.", None), runs("c", "submit", None)]
    events += [
        {"event": "span_begin", "id": "g", "type": "scorers"},
        asks("d", "grade", "Grade.", "g"),
    ]
    sample = {"id": 1, "messages": [{"role": "user", "content": "Go."}], "events": events}

    (read,) = load(
        put(tmp_path / "log.json", {"eval": {}, "plan": {}, "samples": [sample]})
    ).trajectories

    assert [(c.name, c.agent, c.result_message) for c in read.calls] == [
        ("scout", None, 5),
        ("look", "scout", 4),
    ]
    assert [m.content for m in read.messages if m.role == "user"] == ["Go."]
    assert read.messages[-1].content == "Four."


ROWS = """\
A,1,{user},Where is boat 7?,,,no
A,2,{agent},,find_boat,"{{""id"": 7}}",no
A,3,{tool},At the north pontoon.,find_boat,{again},no
A,{n},{user},And boat 8?,,,no
A,{m},{agent},I do not know.,,,no
B,1,{user},Are you open?,,,yes
B,2,{agent},Yes we are.,,,yes
"""
HEADER = "conversation_id,step,role,content,tool_name,arguments,success\n"
PLAIN = {"user": "user", "agent": "assistant", "tool": "tool", "again": "", "n": 4, "m": 5}
NAMES = {"user": "Caller", "agent": "Copilot", "tool": "Backend"}


@pytest.mark.parametrize(
    ("header", "change"),
    [
        (HEADER, {"again": '"{""id"": 7}"'}),
        (HEADER, {"n": 1, "m": 2}),
        (HEADER, NAMES),
        ("Vorgang,Zeile,Wer,Gesagt,Werkzeug,Eingabe,Gut\n", NAMES),
    ],
)
def test_chat_tables_of_any_habit_give_the_same_conversations(tmp_path, header, change):
    def read(text):
        found = load(saved(tmp_path / "log.csv", text)).trajectories
        return [(t.task_id, t.outcome, t.messages, t.calls) for t in found]

    plain = read(HEADER + ROWS.format(**PLAIN))
    assert [(len(messages), len(calls)) for *_, messages, calls in plain] == [(5, 1), (2, 0)]
    assert read(header + ROWS.format(**PLAIN | change)) == plain


def test_speakers_can_be_mapped(tmp_path):
    log = saved(tmp_path / "log.csv", "who,said\nBot,Welcome.\nAda,Hello.\n")
    mapping = {"columns": {"role": "who", "content": "said"}, "speakers": {"Bot": "assistant"}}
    (read,) = load(log, mapping=str(put(tmp_path / "map.json", mapping))).trajectories
    assert [message.role for message in read.messages] == ["assistant", "user"]


def test_no_table_is_guessed_of_output_settings_or_a_dump(tmp_path):
    put(tmp_path / "log.json", chat())
    saved(tmp_path / "stdout.txt", HEADER + ROWS.format(**PLAIN))
    put(tmp_path / "config.json", {"task": "a", "tool": "bash", "args": {"x": 1}})
    events = [
        {"kind": "began", "task_id": "a"},
        {"kind": "ran", "task_id": "a", "tool": "ls", "args": {}},
    ]
    dump = saved(tmp_path / "events.jsonl", events)

    result = load(tmp_path)

    assert [source.format for source in result.plan.sources] == ["messages"]
    assert len(result.plan.skipped) == 3
    with pytest.raises(WorkbenchError, match="nothing was guessed"):
        load(dump)


@pytest.mark.parametrize(
    ("said", "response", "error"),
    [
        ("Connection error.", "Error: Connection error.", "Error: Connection error."),
        ("Let me look.", "httpx.ReadTimeoutException: 60 s", "httpx.ReadTimeoutException: 60 s"),
        ("KeyError: 'id' is the bug.", "KeyError: 'id' is the bug.", None),
        ("Done.", "Errors were found in two files.", None),
    ],
)
def test_an_error_saved_as_the_final_reply_is_the_runs_error(tmp_path, said, response, error):
    messages = [
        {"role": "user", "content": "Find the bug."},
        {"role": "assistant", "content": said},
    ]
    record = {"task_id": "a", "success": False, "messages": messages, "response": response}

    [read] = load(saved(tmp_path / "run.jsonl", [record])).trajectories

    assert read.error == error


def test_a_judges_reason_in_a_table_keeps_its_words(tmp_path):
    reason = "It never looked the price up. So the answer is a guess."
    rows = [
        {"task_id": task, "question": "Price?", "reply": "9", "success": False, "reason": reason}
        for task in "ab"
    ]

    [check] = load(saved(tmp_path / "run.jsonl", rows)).trajectories[0].grader.failed

    assert (check.name, check.message) == ("judge", reason)
