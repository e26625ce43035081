import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifiers.records import (
    Call,
    Catalogue,
    ExpectedCall,
    FailedCheck,
    Grader,
    Message,
    Milestone,
    Policy,
    Reference,
    Setup,
    Tool,
    Trajectory,
    Usage,
)
from tests.support.imports import load, saved
from tests.support.native import booking
from workbench.importers.formats.chats.native import read_native, to_native

SCHEMA = {"type": "object", "properties": {"room": {"type": "string"}}, "required": ["room"]}
FULL = Trajectory(
    messages=(Message("user", "Book it."), Message("assistant", "", "Hm."), Message("tool")),
    calls=(Call("book", {"room": "007"}, 1, "No.", 2, error=True, id="a"),),
    task_id="007",
    trial=2,
    suite="rooms",
    model="m",
    outcome=False,
    reward=1.0,
    error="step limit",
    excluded="outage",
    executed=False,
    catalogue=Catalogue.of([Tool("book", "Books.", SCHEMA, False), Tool("wait")], supplied=True),
    references=(
        Reference((ExpectedCall("book", {"room": {"$any_of": ["1", "2"]}}, ("room",)),), ("x",)),
        Reference(),
    ),
    match="sequence",
    policy=Policy(ignore_case=False, extra_calls="fail"),
    expected_outputs=("booked",),
    expected_answer="It is booked.",
    milestones=(Milestone("a", ("book", "wait")), Milestone("b", reply="done", after=("a",))),
    minefields=(Milestone("c", "book", {"room": "9"}, tags=("payload",), description="Taken."),),
    retrieved_tools=(),
    scores={"similarity": 0.5},
    usage=Usage(10, 2, 0.01, 1.5),
    setup=Setup("You want a room.", ("A room is booked.",), "Be brief.", "u"),
    metadata={"site": "north", "floor": 3, "urgent": True, "a.b": 0.5},
    grader=Grader("regression", "One test broke.", (FailedCheck("test_a", "1 != 2"),)),
    expected_patch="diff --git b",
    patch="",
    started=1.7e9,
    task_derived=True,
    under_way=True,
    gaps=("history_trimmed",),
)


def again(trajectory):
    return read_native(json.loads(json.dumps(to_native(trajectory))))


def test_every_field_comes_back_from_a_file(tmp_path):
    assert set(msgspec.to_builtins(FULL)) == set(Trajectory.__struct_fields__) - {"displaced"}
    assert load(saved(tmp_path / "run.jsonl", [to_native(FULL)])).trajectories == [FULL]


def test_an_ordinary_trajectory_is_written_as_chat_messages():
    record = to_native(read_native(booking("a")))
    assert "indexed_calls" not in record
    assert record["messages"][1]["tool_calls"][0]["function"]["name"] == "book_room"
    assert record["expected_tool_calls"] == [{"name": "book_room", "arguments": {"room": "amber"}}]


TEXT = st.sampled_from(["", "a", '<tool_call>{"name": "a"}</tool_call>', '{"a": 1}'])
INDEX = st.integers(0, 2)
MESSAGES = st.builds(Message, st.sampled_from(["system", "user", "assistant", "tool"]), TEXT, TEXT)
CALLS = st.builds(
    Call,
    TEXT,
    st.dictionaries(TEXT, TEXT | st.integers()),
    INDEX,
    *(st.none() | value for value in (TEXT, INDEX, st.booleans(), TEXT, TEXT, TEXT)),
)


@given(st.tuples(MESSAGES, MESSAGES, MESSAGES), st.lists(CALLS, max_size=3), st.booleans())
def test_any_conversation_comes_back(messages, calls, executed):
    trajectory = Trajectory(messages, tuple(calls), executed=executed, reward=1.0)
    assert again(trajectory) == trajectory


def test_real_runs_of_every_format_come_back(data):
    for source in ("formats", "tau-bench", "bfcl/result/Team-ACE_ToolACE-2-8B"):
        for trajectory in load(data / source).trajectories[::3]:
            assert again(trajectory) == trajectory


def test_messages_may_be_in_another_dialect():
    use = {"type": "tool_use", "id": "1", "name": "book", "input": {"room": "a"}}
    result = {"type": "tool_result", "tool_use_id": "1", "content": "No.", "is_error": True}
    messages = [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    assert read_native({"messages": messages}).calls == (
        Call("book", {"room": "a"}, 0, "No.", 1, True, "1"),
    )


def test_unknown_plain_keys_become_metadata_but_secrets_and_configuration_do_not():
    record = booking(
        "a",
        temperature=0.2,
        max_tokens=50,
        api_key="anything",
        config={"retries": 3},
        metadata={"user": {"tier": "gold", "password": "x"}, "tags": ["a", "b"], "env": {"A": "b"}},
    )
    assert read_native(record).metadata == {
        "temperature": 0.2,
        "max_tokens": 50,
        "user.tier": "gold",
        "tags": "a, b",
    }


@pytest.mark.parametrize(
    ("keys", "task_id", "outcome"),
    [
        ({"taskId": 7.0, "reward": 1}, "7", True),
        ({"instance_id": "007", "passed": "FALSE"}, "007", False),
        ({"id": "chatcmpl-9x", "reward": "0,5"}, "", False),
        ({"metadata": {"task_id": "m"}, "reward": 7, "outcome": "refund issued"}, "m", None),
    ],
)
def test_common_names_stand_in_for_the_task_and_the_outcome(keys, task_id, outcome):
    trajectory = read_native({"messages": booking("a")["messages"], **keys})
    assert (trajectory.task_id, trajectory.outcome) == (task_id, outcome)


def test_an_empty_reference_is_not_an_absent_one():
    assert read_native(booking("a", expected_tool_calls=[])).references == (Reference(),)
    assert read_native(booking("a", expected_tool_calls=None)).references == ()


def test_a_record_with_an_error_and_no_messages_is_a_crashed_run(tmp_path):
    result = load(saved(tmp_path / "run.jsonl", [{"task_id": "a", "error": "Out of memory"}]))
    assert result.trajectories == [Trajectory((), task_id="a", error="Out of memory")]


def test_unnamed_tasks_pair_on_their_request(tmp_path):
    records = [booking("a", task_id=None), booking("a", "teal", task_id=None)]
    records.append(booking("b", task_id=None))
    first, second, other = load(saved(tmp_path / "run.jsonl", records)).trajectories
    assert first.task_id == second.task_id != other.task_id


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"milestones": [{"id": "a", "tool": "x", "after": "a"}]}, "cycle"),
        ({"minefields": [{"tool": "x", "argument": {}}]}, "unknown key 'argument'"),
        ({"match": "fuzzy"}, "it takes effects, calls, sequence"),
        ({"policy": {"extra_calls": "ignore"}}, "`policy` is not valid"),
        ({"expected_tool_calls": [{"arguments": {}}]}, "has no `name`"),
        ({"trial": 10**30}, "not a usable whole number"),
        ({"reward": "1,234"}, "could be thousands or a decimal"),
    ],
)
def test_a_faulty_key_is_named(keys, cause, tmp_path):
    result = load(saved(tmp_path / "run.jsonl", [booking("a"), booking("b", **keys)]))
    assert [bad.line for bad in result.bad] == [2]
    assert cause in result.bad[0].cause


def test_a_record_with_an_outcome_and_no_messages_counts(tmp_path):
    rows = [{"messages": [], "success": False}, {"task_id": "b", "reward": 0}]
    result = load(saved(tmp_path / "run.jsonl", rows))
    assert [(t.outcome, t.messages) for t in result.trajectories] == [(False, ())] * 2
