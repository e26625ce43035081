import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.log_files import WEATHER, calls_of, chat_call, chat_result, roles_of, said
from workbench.importers.dialects.messages import read_messages
from workbench.importers.dialects.tools import prompt_catalogue

OSLO = {"city": "Oslo"}
TEXT = json.dumps(OSLO)
OBJECT = json.dumps({"name": "forecast", "arguments": OSLO})
LANGCHAIN_CALL = {"content": "", "tool_calls": [{"name": "forecast", "args": OSLO, "id": "c1"}]}
LANGCHAIN_RESULT = {"content": "rain", "tool_call_id": "c1", "status": "success"}

EXCHANGES = {
    "chat": (chat_call("forecast", TEXT), chat_result([{"type": "text", "text": "rain"}])),
    "old chat": (
        {"role": "assistant", "function_call": {"name": "forecast", "arguments": TEXT}},
        {"role": "function", "name": "forecast", "content": "rain"},
    ),
    "letter case": (
        {
            "Role": "ＡＳＳＩＳＴＡＮＴ.",
            "ToolCalls": [{"ID": "c1", "Function": {"Name": "forecast", "Arguments": TEXT}}],
        },
        {"ROLE": "Tool", "Tool_Call_Id": "c1", "Content": "rain"},
    ),
    "responses": (
        {
            "type": "function_call",
            "id": "fc",
            "call_id": "c1",
            "name": "forecast",
            "arguments": TEXT,
        },
        {"type": "function_call_output", "id": "fo", "call_id": "c1", "output": "rain"},
    ),
    "anthropic": (
        said("assistant", [{"type": "tool_use", "id": "c1", "name": "forecast", "input": OSLO}]),
        said("user", [{"type": "tool_result", "tool_use_id": "c1", "content": "rain"}]),
    ),
    "gemini": (
        {
            "role": "model",
            "parts": [{"functionCall": {"name": "forecast", "args": OSLO, "id": "c1"}}],
        },
        {
            "role": "user",
            "parts": [
                {"text": None, "function_response": {"name": "forecast", "response": "rain"}}
            ],
        },
    ),
    "bedrock": (
        said("assistant", [{"toolUse": {"toolUseId": "c1", "name": "forecast", "input": OSLO}}]),
        said("user", [{"toolResult": {"toolUseId": "c1", "content": [{"text": "rain"}]}}]),
    ),
    "ai sdk": (
        said(
            "assistant",
            [{"type": "tool-call", "toolCallId": "c1", "toolName": "forecast", "input": OSLO}],
        ),
        said(
            "tool",
            [
                {
                    "type": "tool-result",
                    "toolCallId": "c1",
                    "output": {"type": "text", "value": "rain"},
                }
            ],
        ),
    ),
    "langchain flat": ({"type": "ai", **LANGCHAIN_CALL}, {"type": "tool", **LANGCHAIN_RESULT}),
    "langchain data": (
        {"type": "ai", "data": LANGCHAIN_CALL},
        {"type": "tool", "data": LANGCHAIN_RESULT},
    ),
    "langchain constructor": (
        {
            "lc": 1,
            "type": "constructor",
            "id": ["langchain", "AIMessageChunk"],
            "kwargs": LANGCHAIN_CALL,
        },
        {
            "lc": 1,
            "type": "constructor",
            "id": ["langchain", "ToolMessage"],
            "kwargs": LANGCHAIN_RESULT,
        },
    ),
    "sharegpt": (
        {"from": "function_call", "value": OBJECT},
        {"from": "observation", "value": "rain"},
    ),
    "hermes": (
        {"from": "gpt", "value": f"<tool_call>{OBJECT}</tool_call>"},
        {
            "from": "tool",
            "value": '<tool_response>{"name": "forecast", "content": "rain"}</tool_response>',
        },
    ),
    "react": (
        said("assistant", f"Action: forecast\nAction Input: {TEXT}"),
        said("user", "Observation: rain"),
    ),
    "tau-bench react": (said("assistant", f"Action:\n{OBJECT}"), said("user", "API output: rain")),
}


@pytest.mark.parametrize("dialect", EXCHANGES)
def test_each_dialect_gives_the_same_conversation(dialect):
    read = read_messages([said("user", "Oslo?"), *EXCHANGES[dialect], said("assistant", "Wet.")])
    assert roles_of(read) == ["user", "assistant", "tool", "assistant"]
    assert [message.content for message in read.messages] == ["Oslo?", "", "", "Wet."]
    assert calls_of(read) == [("forecast", OSLO, "rain")]
    assert (read.calls[0].message, read.calls[0].result_message) == (1, 2)


def test_a_reused_id_goes_to_the_latest_unanswered_call():
    entries = [chat_call("a", ""), said("user", "Well?"), chat_call("b", ""), chat_result("B")]
    read = read_messages([*entries, chat_call("c", ""), chat_result("C")])
    assert [call.result for call in read.calls] == [None, "B", "C"]


def test_results_without_ids_pair_by_name_and_then_by_order():
    requests = [{"functionCall": {"name": name, "args": {}}} for name in "aba"]
    results = [{"functionResponse": {"name": n, "response": r}} for n, r in ("b2", "a1", "a3")]
    read = read_messages([{"role": "model", "parts": requests}, {"role": "user", "parts": results}])
    assert [call.result for call in read.calls] == ["1", "2", "3"]


@given(st.permutations(range(5)))
def test_parallel_results_pair_by_id_in_any_order(order):
    requests = [{"id": f"c{n}", "function": {"name": "f", "arguments": ""}} for n in range(5)]
    results = [chat_result(str(n), f"c{n}") for n in order]
    read = read_messages([{"role": "assistant", "tool_calls": requests}, *results])
    assert [call.result for call in read.calls] == list("01234")


def test_a_result_without_a_call_stays_as_text():
    read = read_messages([chat_call("a", ""), chat_result("one"), chat_result("again")])
    assert (read.calls[0].result, read.messages[2].content) == ("one", "again")


@pytest.mark.parametrize(
    "value", [[1, 2], {"ok": True}, 3.5, False, [], [{"type": "text", "size": 3}]]
)
def test_a_result_may_be_any_value(value):
    assert read_messages([chat_call("a", ""), chat_result(value)]).calls[0].result == json.dumps(
        value
    )


@pytest.mark.parametrize(
    ("result", "flag"),
    [
        (chat_result("Error: no"), None),
        (said("user", [{"type": "tool_result", "tool_use_id": "c1", "is_error": True}]), True),
        (said("user", [{"type": "tool_result", "tool_use_id": "c1", "status": "failed"}]), True),
        ({"type": "tool", "content": "Error: no", "status": "success"}, False),
        ({"parts": [{"functionResponse": {"name": "a", "response": {"error": "no"}}}]}, True),
    ],
)
def test_the_error_flag_is_the_logs_own(result, flag):
    assert read_messages([chat_call("a", ""), result]).calls[0].error is flag


def test_langchain_counts_a_repeated_call_once_and_keeps_invalid_ones():
    repeated = {"tool_calls": chat_call("forecast", TEXT)["tool_calls"]}
    invalid = [{"name": "forecast", "args": '{"city', "id": "c2", "error": "bad JSON"}]
    entry = {
        "type": "ai",
        **LANGCHAIN_CALL,
        "additional_kwargs": repeated,
        "invalid_tool_calls": invalid,
    }
    good, bad = read_messages([entry]).calls
    assert (good.arguments, bad.raw, bool(bad.parse_error)) == (OSLO, '{"city', True)


def test_hosted_and_custom_tools_of_the_responses_api():
    items = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]},
        {"type": "mcp_call", "id": "m", "name": "ask", "arguments": "{}", "error": "down"},
        {"type": "web_search_call", "id": "w", "status": "completed", "action": {"query": "x"}},
        {"type": "custom_tool_call", "call_id": "c", "name": "sql", "input": "SELECT 1"},
        {"type": "custom_tool_call_output", "call_id": "c", "output": "1"},
    ]
    read = read_messages(items)
    assert (read.messages[0].reasoning, len(read.messages), read.calls[0].error) == ("Hm.", 5, True)
    assert calls_of(read) == [
        ("ask", {}, "down"),
        ("web_search", {"action": {"query": "x"}}, "completed"),
        ("sql", {"input": "SELECT 1"}, "1"),
    ]


def test_thinking_and_images_stay_out_of_the_text():
    blocks = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "image", "source": {"data": "AAAA"}},
    ]
    (message,) = read_messages([said("assistant", blocks)]).messages
    assert (message.content, message.reasoning) == ("[image]", "Hm.")


@pytest.mark.parametrize("before", [[], [chat_call("a", ""), chat_result("ok")]])
def test_a_written_call_stays_text_unless_that_is_the_convention(before):
    written = f"Action:\n{OBJECT}\nObservation: made up"
    read = read_messages([said("user", "Oslo?"), *before, said("assistant", written)])
    assert "forecast" not in [call.name for call in read.calls]
    assert read.messages[-1].content == written


def test_a_hermes_prompt_gives_the_tools_and_its_sample_tag_is_no_call():
    prompt = f"See <tools></tools>: <tools>\n{json.dumps(WEATHER)}\n</tools>"
    prompt += f"<tool_call>{OBJECT}</tool_call>"
    read = read_messages(
        [said("system", prompt), said("assistant", f"<tool_call>{OBJECT}</tool_call>")]
    )
    assert [call.message for call in read.calls] == [1]
    assert [tool.name for tool in prompt_catalogue(read.messages).tools] == ["forecast"]
    assert not read.trajectory().executed


def test_a_whole_react_episode_in_one_reply():
    episode = "Action: look[a]\nObservation: A\nThought: more\n"
    episode += "Action: look[b]\nObservation: B\nFinal Answer: AB"
    read = read_messages([said("system", "Use Action Input: ..."), said("assistant", episode)])
    assert calls_of(read) == [("look", {"input": "a"}, "A"), ("look", {"input": "b"}, "B")]
    assert read.messages[1].content.endswith("Final Answer: AB")


def test_parallel_sharegpt_calls_share_one_observation():
    turns = [
        {"from": "function_call", "value": f"[{OBJECT}, {OBJECT}]"},
        {"from": "observation", "value": '["a", "b"]'},
    ]
    assert [call.result for call in read_messages(turns).calls] == ["a", "b"]


def test_an_unknown_role_is_refused_by_place():
    with pytest.raises(ValueError, match="message 1 has the unknown role 'narrator'"):
        read_messages([said("user", "Hi"), said("narrator", "Later")])
