"""Diagnoses follow the attempts as runs come and go, and only like tasks are pooled."""

import pytest

import workbench
from tests.support.trials import cancel, held, root, trial, verdicts
from tests.support.workspaces import contents_of, rows_of, workspace_of, write_log
from workbench.pipeline import diagnosing, staging
from workbench.pipeline.importing import import_logs
from workbench.pipeline.refreshing import refresh
from workbench.review.journal import Journal


def right(**fields):
    return trial(cancel("W-17"), success=True, **fields)


def wrong(**fields):
    return trial(cancel("W-71"), success=False, **fields)


def configure(workspace, text):
    (workspace.path / "workbench.toml").write_text(f"[attempts]\n{text}")
    refresh(workspace)


def test_only_the_touched_task_follows_a_run_that_comes_and_goes(tmp_path, monkeypatch):
    workspace = workspace_of(tmp_path, {"old": [right(task="u"), wrong(), wrong(task="u")]})
    before, tasks, diagnose = contents_of(workspace), [], diagnosing.observe
    monkeypatch.setattr(
        diagnosing, "observe", lambda log, *rest: tasks.append(log.task_id) or diagnose(log, *rest)
    )
    workspace_of(tmp_path, {"new": [right()]})
    assert rows_of(workspace, "basis, verdict", runs=("old",))[1] == ("passing_attempts", "fail")
    assert set(tasks) == {"t"}
    workspace.delete_run("new")
    assert refresh(workspace) == 1
    assert contents_of(workspace) == before


def test_the_order_and_the_size_of_imports_change_no_diagnosis(tmp_path, monkeypatch):
    runs = {
        f"run{n}": [
            trial(cancel("W-71" if n == t or n > 4 else "W-17"), task=f"t{t}") for t in range(4)
        ]
        for n in range(8)
    }
    logs = [write_log(tmp_path / f"logs/{name}.jsonl", records) for name, records in runs.items()]
    at_once = workbench.analyze(logs).findings.drop(columns=["finding"])
    monkeypatch.setattr(staging, "SHARD_ROWS", 3)
    for log in reversed(logs):
        workbench.import_logs(log, tmp_path / "workspace")
    by_steps = workbench.load(tmp_path / "workspace").findings.drop(columns=["finding"])
    assert len(at_once) > 4
    assert at_once.sort_values("finding_id").astype(str).values.tolist() == (
        by_steps.sort_values("finding_id").astype(str).values.tolist()
    )


@pytest.mark.parametrize(
    ("ask", "fields", "basis"),
    [
        ("My order W-17 or W-71 is late, so I'd like it cancelled.", {}, "passing_attempts"),
        ("Please cancel my late order. It is K-20 or K-02.", {}, "log"),
        ("Book a table for two at the harbour tonight.", {}, "log"),
        ("Hello!", {"suite": "shop"}, "passing_attempts"),
    ],
)
def test_without_a_suite_the_requests_must_mean_the_same(tmp_path, ask, fields, basis):
    workspace = workspace_of(tmp_path, {"a": [right(**fields)], "b": [wrong(ask=ask, **fields)]})
    assert rows_of(workspace, "basis", runs=("b",)) == [(basis,)]


def test_a_shared_opening_is_no_shared_task_unless_a_setting_says_so(tmp_path):
    workspace = workspace_of(tmp_path, {"run": [right(task=None), wrong(task=None)]})
    assert verdicts(held(workspace)) == "pp"
    configure(workspace, "pool_by_request = true")
    assert verdicts(held(workspace)) == "pf"


def test_a_setting_turns_it_off(tmp_path):
    workspace = workspace_of(tmp_path, {"run": [right(), right(), wrong()]})
    configure(workspace, "use = false")
    assert rows_of(workspace, "basis, verdict") == [("log", "pass")] * 3


def test_a_referenced_attempt_is_evidence_and_keeps_its_own_reference(tmp_path):
    wanted = {"expected_tool_calls": [{"name": "cancel_order", "arguments": {"order_id": "W-17"}}]}
    workspace = workspace_of(tmp_path, {"given": [right(**wanted)], "bare": [wrong()]})
    assert rows_of(workspace, "basis, verdict, reference_calls") == [
        ("reference", "pass", 1),
        ("passing_attempts", "fail", None),
    ]


def test_a_mark_settles_its_task_against_the_majority_and_follows_a_longer_log(tmp_path):
    lone, crowd = trial(cancel("W-17")), [trial(cancel("W-71")) for _ in range(4)]
    log = write_log(tmp_path / "run.jsonl", [lone, *crowd])
    import_logs(workspace := workspace_of(tmp_path, {}), [log])
    assert verdicts(held(workspace)) == "fpppp"
    Journal(workspace).mark_right_way(held(workspace)[0])
    assert refresh(workspace) == 5
    lone["messages"].append({"role": "user", "content": "Thanks."})
    import_logs(workspace, [write_log(log, [lone, *crowd])])
    first, second, *_ = found = held(workspace)
    assert (verdicts(found), second.diagnosis.basis, refresh(workspace)) == (
        "pffff",
        "reference",
        0,
    )
    assert "The attempt marked as right called" in root(second.diagnosis).summary
    Journal(workspace).remove(first.id, "right_way")
    refresh(workspace)
    assert verdicts(held(workspace)) == "fpppp"


def test_a_thousand_attempts_are_each_diagnosed_once(tmp_path, monkeypatch):
    records = [
        trial(cancel(f"W-{n if n % 2 else 0}"), ask=f"Cancel W-0, not W-{n}.", success=not n % 2)
        for n in range(1000)
    ]
    calls, diagnose = [], diagnosing.observe
    monkeypatch.setattr(diagnosing, "observe", lambda *all: calls.append(1) or diagnose(*all))
    found = held(workspace_of(tmp_path, {"run": records}))
    assert (verdicts(found), len(calls)) == ("pf" * 500, 1000)
    assert "All 500 passing attempts" in root(found[1].diagnosis).summary
