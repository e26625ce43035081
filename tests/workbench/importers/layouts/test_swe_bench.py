import os
import time

import pytest

from classifiers.records import FailedCheck
from tests.support.imports import load, saved
from tests.support.jobs import PATCH, mini, put, swe_report

A, B, C, D = (f"acme__shop-{number}" for number in range(1, 5))


@pytest.mark.parametrize("trajs", ["trajs/", ""])
def test_a_job_takes_outcomes_and_evidence_from_its_reports(tmp_path, trajs):
    job = tmp_path / "friday"
    for task, report in ((A, swe_report(["t1"])), (B, swe_report(["t1"], ["a.py::t2"]))):
        put(job / f"{trajs}{task}/{task}.traj.json", mini(task))
        put(job / f"logs/{task}/report.json", report)
    put(job / f"logs/{B}/test_output.txt", "FAILED a.py::t2 - KeyError: 'x'\n")
    put(job / f"{trajs}{C}/{C}.traj.json", mini(C, "", "LimitsExceeded"))
    patches = {A: PATCH, B: PATCH, C: "", D: "docker failed", "acme__shop-9": PATCH}
    put(job / "preds.json", {task: {"model_patch": patch} for task, patch in patches.items()})
    put(job / "notes/examples.json", [{"role": "user", "content": "Not an attempt."}])

    result = load(job)

    assert {source.run for source in result.plan.sources} == {"friday"}
    assert {t.task_id: (t.outcome, t.grader and t.grader.kind) for t in result.trajectories} == {
        A: (True, None),
        B: (False, "partly_fixed"),
        C: (False, "no_submission"),
        D: (False, "no_submission"),
    }
    passed, partly, limited, _ = sorted(result.trajectories, key=lambda t: t.task_id)
    assert (passed.patch, passed.suite) == (PATCH, "swe-bench")
    assert partly.grader.failed == (FailedCheck("a.py::t2", "KeyError: 'x'"),)
    assert "limit" in limited.error


def test_the_official_harness_keeps_its_reports_beside_the_jobs(tmp_path):
    for run, report in (("base", swe_report(["t"])), ("new", swe_report(["t"], broken=["u"]))):
        for task in (A, B):
            put(tmp_path / f"{run}/{task}/{task}.traj.json", mini(task))
        put(tmp_path / f"logs/run_evaluation/{run}/small/{A}/report.json", {A: report})
        put(tmp_path / f"logs/run_evaluation/{run}/small/{A}/patch.diff", PATCH)
    put(tmp_path / "small.new.json", {"resolved_ids": [], "error_ids": [B]})

    result = load(tmp_path)

    assert [(t.outcome, t.grader and t.grader.kind) for t in result.trajectories] == [
        (True, None),
        (None, None),
        (False, "regression"),
        (False, "grader_broke"),
    ]
    assert result.plan.skipped == ()


def test_a_job_that_was_never_graded_says_so(tmp_path):
    put(tmp_path / f"{A}/{A}.traj.json", mini(A))
    result = load(tmp_path)
    assert result.trajectories[0].outcome is None
    assert "no outcomes" in result.notes


def test_an_openhands_evaluation_is_read_once(tmp_path):
    history = [{"source": "user", "action": "message", "args": {"content": "Mend it."}}]
    rows = [
        {"instance_id": t, "history": history, "test_result": {"git_patch": PATCH}} for t in (A, B)
    ]
    saved(tmp_path / "job/output.jsonl", rows)
    saved(tmp_path / "job/output.critic_attempt_1.jsonl", rows)
    put(tmp_path / "job/report.json", {"resolved_ids": [A], "unresolved_ids": [B]})
    put(tmp_path / f"job/eval_outputs/{B}/report.json", {B: swe_report(unfixed=["t"])})

    first, second = load(tmp_path).trajectories
    assert (first.outcome, second.outcome, second.grader.kind) == (True, False, "none_fixed")


def test_a_graded_task_with_no_trajectory_counts(tmp_path):
    put(tmp_path / f"{A}/{A}.traj.json", mini(A))
    for task, report in ((A, swe_report(["t"])), (B, swe_report(unfixed=["t"]))):
        put(tmp_path / f"logs/{task}/report.json", report)
    put(tmp_path / "small.run.json", {"resolved_ids": [A, C], "unresolved_ids": [B]})
    found = {t.task_id: (t.outcome, bool(t.messages)) for t in load(tmp_path).trajectories}
    assert found == {A: (True, True), B: (False, False), C: (True, False)}


def test_a_report_that_is_cut_off_is_named_and_gives_no_outcome(tmp_path):
    put(tmp_path / f"{A}/{A}.traj.json", mini(A))
    put(tmp_path / f"logs/{A}/report.json", '{"resolved": tr')
    result = load(tmp_path)
    assert [t.outcome for t in result.trajectories] == [None]
    assert "It gives no outcome" in result.notes


def test_a_list_of_passes_fails_the_attempts_that_it_saw(tmp_path):
    for task in (A, B, C):
        put(tmp_path / f"{task}/{task}.traj.json", mini(task))
    put(tmp_path / "final.json", {"resolved": [A]})
    os.utime(tmp_path / f"{C}/{C}.traj.json", (time.time() + 600,) * 2)
    assert [t.outcome for t in load(tmp_path).trajectories] == [True, False, None]


def test_a_patch_that_did_not_apply_is_the_agents_failure(tmp_path):
    for task, log in ((A, ">>>>> Patch Apply Failed:\nmalformed patch"), (B, "no space left")):
        put(tmp_path / f"job/{task}/{task}.traj.json", mini(task))
        put(tmp_path / f"logs/run_evaluation/r/m/{task}/run_instance.log", log)
    put(tmp_path / "m.r.json", {"resolved_ids": [], "error_ids": [A, B]})
    assert [t.grader.kind for t in load(tmp_path).trajectories] == ["none_fixed", "grader_broke"]


@pytest.mark.parametrize("given", [False, True])
def test_an_attempt_has_its_patch_and_the_gold_one(tmp_path, given):
    put(tmp_path / f"job/{A}/{A}.traj.json", mini(A, ""))
    put(tmp_path / "job/preds.json", {A: {"model_patch": PATCH}})
    tasks = saved(tmp_path / "tasks.jsonl", [{"instance_id": A, "patch": "diff --git gold"}])
    result = load(tmp_path / "job", references=tasks) if given else load(tmp_path)
    assert [(t.patch, t.expected_patch) for t in result.trajectories] == [
        (PATCH, "diff --git gold")
    ]
