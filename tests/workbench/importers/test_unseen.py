"""Harnesses that have no format: each is read right, or the import stops and says how."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.imports import load, saved
from tests.support.log_files import TASKS, calls_of, said, talk
from workbench.errors import WorkbenchError
from workbench.importers.dialects.actions import action_call


@pytest.mark.parametrize("key", ["messages", "rollout"])
@pytest.mark.parametrize(
    "labels",
    [
        lambda won: {"pass": won, "feedback": "The fee is wrong."},
        lambda won: {"utility": float(won), "security": True, "reason": "The fee is wrong."},
        lambda won: {"a": {"b": {"c": {"score": int(won), "message": "The fee is wrong."}}}},
        lambda won: {"judge": {"x": "PASS" if won else "FAIL", "reasoning": "The fee is wrong."}},
        lambda won: {"metadata": {"is_solved": won, "explanation": "The fee is wrong."}},
        lambda won: {
            "tests_passed": won,
            "status": "success",
            "grader_output": "The fee is wrong.",
        },
    ],
)
def test_an_outcome_is_found_at_any_depth_with_the_graders_words(tmp_path, key, labels):
    rows = [{key: talk(), **labels(won)} for won in (True, False)]
    passed, failed = load(saved(tmp_path / "run.jsonl", rows)).trajectories
    assert (passed.outcome, passed.grader, len(passed.calls)) == (True, None, 1)
    assert (failed.outcome, failed.grader.summary) == (False, "The fee is wrong.")


@pytest.mark.parametrize("key", ["messages", "rollout"])
@pytest.mark.parametrize(
    ("labels", "message", "flags"),
    [
        (
            lambda n: {"won": n > 0, "eval": {"pass": n > 1}},
            "`won` and `eval.pass`",
            {"outcome": "eval.pass"},
        ),
        (
            lambda n: {"success": True, "score": n // 2},
            "`success` and `score`",
            {"outcome": "score"},
        ),
        (
            lambda n: {"verdict": ["bad", "meh", "good"][n]},
            "'bad', 'good', 'meh'",
            {"outcome": "verdict", "pass": "good"},
        ),
        (lambda n: {"score": 40 * n}, "reaches 80", {"outcome": "score", "pass": "50"}),
        (
            lambda n: {"task_completed": n > 1},
            "`task_completed` may be",
            {"outcome": "task_completed"},
        ),
    ],
)
def test_an_unclear_outcome_stops_with_the_flag_that_settles_it(
    tmp_path, key, labels, message, flags
):
    log = saved(tmp_path / "run.jsonl", [{key: talk(), **labels(n)} for n in range(3)])
    with pytest.raises(WorkbenchError, match=f"{message}.*--field outcome={flags['outcome']}"):
        load(log)
    assert [t.outcome for t in load(log, attributes=flags).trajectories] == [False, False, True]
    assert {t.outcome for t in load(log, attributes={"outcome": "none"}).trajectories} == {None}


def test_a_field_that_no_log_has_is_refused(tmp_path):
    with pytest.raises(WorkbenchError, match="no `wno`"):
        load(saved(tmp_path / "run.jsonl", [{"messages": talk()}]), attributes={"outcome": "wno"})


def test_a_prompt_and_its_completion_are_one_conversation(tmp_path):
    request, call, *rest = talk()
    call["tool_calls"] = [json.dumps(call["tool_calls"][0])]
    row = {"example_id": 3, "prompt": [request], "completion": [call, *rest], "answer": "Nine"}
    saved(tmp_path / "a1/results.jsonl", [row | {"reward": 1}] * 2)
    saved(tmp_path / "a1/metadata.json", [{"model": "heron-2"}])
    result = load(tmp_path)
    found = result.trajectories[0]
    assert (result.plan.sources[0].run, found.task_id, found.expected_answer) == (
        "heron-2",
        "3",
        "Nine",
    )
    assert calls_of(found) == [("look_up", {"what": "fees"}, "ok")]
    assert "messages = prompt + completion" in result.notes


def test_a_record_may_list_several_attempts(tmp_path):
    attempts = [{"chat": talk(), "won": won} for won in (True, False)]
    log = saved(tmp_path / "run.jsonl", [{"task_id": t, "attempts": attempts} for t in "ab"])
    found = [(t.task_id, t.outcome) for t in load(log).trajectories]
    assert found == [(task, won) for task in "ab" for won in (True, False)]


def test_a_second_conversation_stops_the_import(tmp_path):
    other = [said("user", "Check it."), said("assistant", "It is fine.")]
    log = saved(tmp_path / "run.jsonl", [{"id": 1, "worker": talk(), "reviewer": other}])
    with pytest.raises(WorkbenchError, match=r"`reviewer`.*`worker`.*--field ignore=reviewer"):
        load(log)
    assert len(load(log, attributes={"ignore": "reviewer"}).trajectories[0].calls) == 1


@pytest.mark.parametrize("key", ["messages", "dialog"])
def test_calls_beside_a_conversation_that_has_none_stop_the_import(tmp_path, key):
    calls = [{"tool": "look_up", "args": {"what": "fees"}}]
    log = saved(tmp_path / "run.jsonl", [{key: talk()[::3], "invocations": calls}])
    with pytest.raises(WorkbenchError, match="--field calls=invocations"):
        load(log)
    (found,) = load(log, attributes={"calls": "invocations"}).trajectories
    assert (calls_of(found), found.messages[-1].content) == (
        [("look_up", {"what": "fees"}, None)],
        "Done.",
    )


@pytest.mark.parametrize("role", ["user", "environment"])
@pytest.mark.parametrize(
    ("written", "call"),
    [
        ("<think>Hm.</think><action>go to shelf 1</action>", ("go", {"input": "to shelf 1"})),
        ("Thought: Hm.\nAction: Click [7]", ("Click", {"input": "7"})),
        ("THOUGHT: Hm.\nACTION: open drawer 2", ("open", {"input": "drawer 2"})),
        ("Hm.\nAction: fill('7', 'tea')", ("fill", {"input": "'7', 'tea'"})),
        ("Hm.\nMove: north", ("Move", {"input": "north"})),
        ("Hm. <search>tide tables</search>", ("search", {"input": "tide tables"})),
        ("<read_file>\n<path>a.txt</path>\n</read_file>", ("read_file", {"path": "a.txt"})),
        ("Hm.\n```bash\nls -l\n```", ("bash", {"command": "ls -l"})),
        ("So the next step is ```click [7]```", ("click", {"input": "7"})),
        ('{"tool": "look", "args": {"at": 1}}', ("look", {"at": 1})),
    ],
)
def test_actions_in_text_are_calls_with_their_results(tmp_path, role, written, call):
    turn = [said("assistant", written), said(role, "You see a shelf.")]
    episodes = [[said("user", "Find it."), *turn * n, said("assistant", "Found.")] for n in (3, 1)]
    long, short = load(saved(tmp_path / "run.jsonl", [{"log": e} for e in episodes])).trajectories
    assert calls_of(long) == [(*call, "You see a shelf.")] * 3
    assert len(short.calls) == 1


def test_code_that_a_person_answers_is_no_call(tmp_path):
    turn = [said("assistant", "Try:\n```bash\nls\n```"), said("user", "Thanks, and hidden ones?")]
    log = saved(tmp_path / "run.jsonl", [{"messages": [said("user", "How to list?"), *turn * 3]}])
    assert load(log).trajectories[0].calls == ()


def test_a_history_of_actions_has_its_thoughts_and_its_ending(tmp_path):
    row = {"task": "Find a job in town.", "action_history": ['Type "jobs"', "Press ENTER"]}
    row |= {"thoughts": ["", "Go."], "result_status": "error_max_turns"}
    (found,) = load(saved(tmp_path / "run.json", [row])).trajectories
    assert calls_of(found) == [
        ("Type", {"input": "jobs"}, None),
        ("Press", {"input": "ENTER"}, None),
    ]
    assert (found.outcome, found.error, found.messages[2].reasoning) == (
        None,
        "error_max_turns",
        "Go.",
    )


def test_steps_with_an_action_in_words_are_calls(tmp_path):
    steps = [{"observation": f"Room {n}", "action": f"go to room {n + 1}"} for n in (0, 1)]
    (found,) = load(
        saved(tmp_path / "a.json", [{"goal": "Walk.", "steps": steps, "won": 1}])
    ).trajectories
    assert calls_of(found)[0] == ("go", {"input": "to room 1"}, "Room 1")


def test_tool_rows_with_no_tool_name_stop_the_import(tmp_path):
    content = "chat_id,role,text,what\n1,user,Fees?,\n1,assistant,Looking.,find\n1,tool,9,\n"
    log = saved(tmp_path / "run.csv", content)
    with pytest.raises(WorkbenchError, match="--field tool=COLUMN"):
        load(log)
    assert calls_of(load(log, attributes={"tool": "what"}).trajectories[0]) == [("find", {}, "9")]


def test_a_speaker_who_first_appears_late_stops_the_import(tmp_path):
    rows = [f"{n},{who},Hello there" for n in range(80) for who in ("user", "assistant")]
    log = saved(tmp_path / "run.csv", "\n".join(["chat_id,role,text", *rows, "79,Boss,Stop it\n"]))
    with pytest.raises(WorkbenchError, match=r"--field speaker\.Boss=user"):
        load(log)
    last = load(log, attributes={"speaker.Boss": "system"}).trajectories[-1]
    assert [message.role for message in last.messages] == ["user", "assistant", "system"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("ab ([{<`'\":=,>}])\n", max_size=30))
def test_any_action_gives_a_call(text):
    assert action_call(text, {})


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("wiki-search", (6, 600, 2448, 487)),
        ("mind2web", (1, 300, 6145, 0)),
        ("swe-agent/runs", (3, 341, 3333, 60)),
        ("bfcl-multi-turn", (2, 400, 2578, 165)),
    ],
)
def test_real_jobs(data, name, counts):
    result = load(data / name)
    calls = sum(len(t.calls) for t in result.trajectories)
    passed = sum(t.outcome is True for t in result.trajectories)
    assert (len(result.plan.runs), len(result.trajectories), calls, passed) == counts


def test_a_list_of_requests_that_grow_is_one_conversation(tmp_path):
    log = saved(tmp_path / "a.json", [{"win": True, "gen": {"requests": [talk()[:2], talk()]}}])
    (found,) = load(log).trajectories
    assert (len(found.calls), len(found.messages), found.outcome) == (1, 4, True)


def test_a_best_reward_may_be_the_outcome(tmp_path):
    history = {"actions": ["ls -l"], "observations": ["a.txt"]}
    rows = {n: {"query": "List.", "turns": history, "max_reward": n} for n in (0.5, 1)}
    log = saved(tmp_path / "run.json", [rows])
    with pytest.raises(WorkbenchError, match="--field outcome=max_reward"):
        load(log)
    found = load(log, attributes={"outcome": "max_reward"}).trajectories
    assert [(t.outcome, t.calls[0].result) for t in found] == [(False, "a.txt"), (True, "a.txt")]


def test_a_reward_for_each_step_is_not_taken_for_the_outcome(tmp_path):
    for n in range(5):
        saved(tmp_path / f"t{n}.csv", "Action,Observation,Reward\ngo on,wall,0\ngo on,key,0.8\n")
        saved(tmp_path / f"t{n}.json", [{"progression": n / 4}])
    with pytest.raises(WorkbenchError, match="`Reward` changes from step to step"):
        load(tmp_path)
    found = load(tmp_path, attributes={"outcome": "result.progression"}).trajectories
    assert [t.outcome for t in found] == [False] * 4 + [True]


def test_a_bare_list_of_named_speakers_is_a_group_chat(tmp_path):
    turns = [said("human", "Fees?"), said("Planner", "Look."), said("Clerk", "Nine.")]
    (found,) = load(saved(tmp_path / "a.json", json.dumps(turns))).trajectories
    assert [message.agent for message in found.messages] == [None, "Planner", "Clerk"]


def test_several_unread_files_that_look_like_logs_stop_the_import(tmp_path):
    saved(tmp_path / "run.jsonl", [{"messages": talk()}] * 2)
    for name in "abc":
        saved(tmp_path / f"{name}.json", [{"steps": [{"tool": "go", "args": {"to": name}}]}])
    with pytest.raises(WorkbenchError, match=r"2 files like it.*--format table"):
        load(tmp_path)


def episode(n):
    return {"id": n, "log": talk(str(n)), "won": n == 0}


@pytest.mark.parametrize(
    "rows",
    [
        [{"run": {"data": {"episodes": [episode(0), episode(1)]}}}],
        [{"heron": [episode(0)], "owl": [episode(1)]}],
        [{"messages": talk()[:1], "completion": talk()[1:], "reward": n} for n in (1, 0)],
        [
            {
                "history": [
                    said("user", "Go."),
                    said("assistant", "") | {"action": "ls", "thought": ""},
                    said("user", "a"),
                ],
                "resolved": won,
            }
            for won in (True, False)
        ],
    ],
)
def test_other_shapes_of_two_attempts(tmp_path, rows):
    found = load(saved(tmp_path / "run.json", rows)).trajectories
    assert [(t.outcome, len(t.calls)) for t in found] == [(True, 1), (False, 1)]


def test_what_first_appears_late_in_a_file_is_read(tmp_path):
    acted = [said("assistant", "<action>go on</action>"), said("user", "A wall.")]
    rows = [{"messages": talk()[::3]}] * 150
    rows += [{"messages": talk()[:1] + acted * 2, "eval": {"pass": True}}]
    last = load(saved(tmp_path / "run.jsonl", rows)).trajectories[-1]
    assert (last.outcome, len(last.calls)) == (True, 2)


@pytest.mark.parametrize(
    ("grades", "message"),
    [
        ([{"passed": True}, {"passed": False}], "no task ids"),
        ([{"id": "x", "passed": True}, {"id": "y", "passed": False}], "name no task of the run"),
        ([{"id": "a", "trial": n, "passed": n > 0} for n in (0, 1)], "by trial"),
    ],
)
def test_results_that_do_not_join_stop_the_import(tmp_path, grades, message):
    saved(tmp_path / "run.jsonl", [{"id": "a", "chat": talk()}] * 2)
    saved(tmp_path / "grades.jsonl", grades)
    with pytest.raises(WorkbenchError, match=message):
        load(tmp_path)


@pytest.mark.parametrize("key", ["messages", "chat"])
@pytest.mark.parametrize("name", ["scenario", "task_name"])
def test_a_name_that_many_requests_share_is_no_task(tmp_path, key, name):
    rows = [{name: "refunds", key: talk(task)} for task in TASKS]
    assert len({t.task_id for t in load(saved(tmp_path / "a.jsonl", rows)).trajectories}) == 4
