"""What real tools write: late results, replayed history, tracers' losses and telemetry."""

import json
from pathlib import Path

import pytest

from classifiers import diagnose_all
from tests.support.imports import load, saved
from tests.support.log_files import calls_of, chat_call, chat_result, said

SEEDS = Path(__file__).parents[2] / "seeds"


def exchange(name, arguments, result, call_id):
    return [chat_call(name, json.dumps(arguments), call_id), chat_result(result, call_id)]


def read(tmp_path, *messages, **options):
    record = {"messages": [said("user", "Mend it and run the tests."), *messages]}
    return load(saved(tmp_path / "run.jsonl", [record]), **options).trajectories[0]


def modes(trajectory):
    return {finding.mode for finding in next(iter(diagnose_all([trajectory]))).findings}


@pytest.mark.parametrize(
    "sequel",
    [
        exchange("poll", {"id": "b7"}, "Process exited with code 1\n1 failed", "c2"),
        [said("system", "<task-id>b7</task-id><status>failed</status>")],
    ],
)
def test_a_later_result_joins_its_call(tmp_path, sequel):
    started = exchange(
        "bash", {"command": "pytest"}, "Command running in background with ID: b7", "c1"
    )
    found = read(tmp_path, *started, *sequel, said("assistant", "All tests pass."))
    assert found.calls[0].exit_code == 1
    assert "false_success_claim" in modes(found)


def test_a_scripts_calls_count_as_what_they_are(tmp_path):
    script = 'text(await tools.patch(`a`)); text(await tools.run({cmd: "for: x", ms: 5}));'
    printed = 'Script completed\nWall time 1 s\nOutput:\n{}\n{"exit_code": 2}'
    found = read(tmp_path, *exchange("exec", {"input": script}, printed, "c1"))
    assert [(c.name, c.arguments, c.exit_code) for c in found.calls] == [
        ("patch", {"input": "a"}, None),
        ("run", {"cmd": "for: x", "ms": 5}, 2),
    ]


def test_code_that_prints_an_old_log_runs_no_test(tmp_path):
    edit = exchange("edit_file", {"path": "a.py", "new": "x"}, "Edited.", "c0")
    shown = exchange(
        "run_python", {"code": "print(open('old.txt').read())"}, "11 passed in 0.5s", "c1"
    )
    found = read(tmp_path, *edit, *shown, said("assistant", "All tests pass."))
    assert "false_success_claim" in modes(found)


def test_values_in_xml_take_their_types_from_a_separate_catalogue(tmp_path):
    schema = {"properties": {"zip": {"type": "string"}, "days": {"type": "integer"}}}
    tools = saved(
        tmp_path / "tools.json", [{"name": "forecast", "description": "", "parameters": schema}]
    )
    written = (
        "<function=forecast><parameter=zip>12345</parameter>"
        "<parameter=days>2</parameter></function>"
    )
    found = read(tmp_path, said("assistant", written), said("tool", "Rain"), tools=tools)
    assert calls_of(found) == [("forecast", {"zip": "12345", "days": 2}, "Rain")]


def row(uuid, parent, role, content, session="s1"):
    message = {"role": role, "content": content}
    return {
        "type": role,
        "uuid": uuid,
        "parentUuid": parent,
        "sessionId": session,
        "message": message,
    }


def use(name):
    return [{"type": "tool_use", "id": name, "name": name, "input": {}}]


def test_a_rewound_turn_and_a_forks_history_count_once_or_not_at_all(tmp_path):
    start = [row("1", None, "user", "Look."), row("2", "1", "assistant", use("look"))]
    rewound = [row("3", "2", "user", "Burn it."), row("4", "3", "assistant", use("burn"))]
    kept = [row("5", "2", "user", "Keep it."), row("6", "5", "assistant", use("keep"))]
    fork = [row("7", "2", "user", "Sell it.", "s2"), row("8", "7", "assistant", use("sell"), "s2")]
    saved(tmp_path / "s1.jsonl", start + rewound + kept)
    saved(tmp_path / "s2.jsonl", start + fork)
    found = [[call.name for call in t.calls] for t in load(tmp_path).trajectories]
    assert found == [["look", "keep"], ["sell"]]


CASES = {
    # Trajectories, calls, calls flagged as failed, and tokens in and out.
    "claude-rewind-branch": (1, 2, 0),
    "codex-fork-replay": (2, 2, 0, 4300, 130),
    "codex-rolled-back-turn": (1, 2, 0),
    "result-in-next-trace": (1, 1, 1),
    "bedrock-cache-write": (1, 1, 0, 1000, 20),
    "claude-code-otel-logs": (1, 1, 1, 100, 10),
    "claude-code-otel-traces": (1, 1, 1, 100, 10),
    "codex-otel-logs": (1, 1, 1, 100, 10),
    "crashed-sessions": (2, 1, 0),
    "gemini-cli-otel": (1, 1, 1, 200, 20),
    "harbor-resumed-trial": (1, 3, 0, 300, 30),
    "langfuse-pages": (1, 1, 0, 200, 20),
    "mini-swe-rejected-reply": (1, 1, 0, 200, 20),
    "xai-reasoning-tokens": (1, 1, 0, 100, 250),
}


def case(name):
    result = load(SEEDS / name)
    assert (result.bad, result.plan.skipped) == ([], ())
    return result.trajectories


@pytest.mark.parametrize("name", CASES)
def test_counts(name):
    found = case(name)
    calls = [call for trajectory in found for call in trajectory.calls]
    tokens = (
        sum(getattr(t.usage, side) or 0 for t in found)
        for side in ("input_tokens", "output_tokens")
    )
    counts = (len(found), len(calls), sum(bool(call.error) for call in calls), *tokens)
    assert counts[: len(CASES[name])] == CASES[name]


@pytest.mark.parametrize(
    ("name", "turns"),
    [
        ("gemini-injected-context", ["How many lines does dial.py have?"]),
        ("langsmith-query-runs", ["When is high tide?"]),
        (
            "message-typed-mid-turn",
            ["Check the delivery rounds for today.", "Also cancel order FL-20931, please."],
        ),
    ],
)
def test_the_users_turns_are_the_users(name, turns):
    assert [m.content for m in case(name)[0].messages if m.role == "user"] == turns


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("codex-code-mode", "false_success_claim"),
        ("codex-late-test-result", "false_success_claim"),
        ("background-test-result", "false_success_claim"),
        ("turn-cap-attachment", "harness_failure"),
        ("smolagents-final-answer", "false_success_claim"),
        ("smolagents-code-final-answer", "false_success_claim"),
    ],
)
def test_how_it_ended(name, mode):
    assert mode in modes(case(name)[0])


@pytest.mark.parametrize(
    ("name", "gap"),
    [("tracer-cut-arguments", "values_cut"), ("tracer-dropped-attributes", "history_trimmed")],
)
def test_what_the_tracer_lost_is_a_gap_and_no_fault(name, gap):
    (found,) = case(name)
    assert (found.gaps, len(found.calls), modes(found)) == ((gap,), 1, set())


def test_an_export_that_stops_at_a_cursor_says_so():
    assert "incomplete" in load(SEEDS / "langfuse-pages/page-1.json").notes
    assert "incomplete" not in load(SEEDS / "langfuse-pages").notes
