from collections import Counter

import pytest

from tests.support.imports import load, saved
from tests.support.jobs import asked, atif, attempt_folder, chat, put, ran
from tests.support.otlp import export, turn

TASKS = ("fees", "berths", "fuel", "lifts", "tides")


def runs_of(result):
    return Counter(source.run for source in result.plan.sources)


def test_servers_are_runs_and_numbered_folders_are_trials(tmp_path):
    for server in ("files", "mail"):
        put(tmp_path / server / "meta.json", {"name": server, "description": "A server."})
        for trial in (1, 2):
            for task in TASKS:
                folder = tmp_path / server / f"run-{trial}" / task
                attempt_folder(folder, True, model=f"small{'-0101' * (trial - 1)}")
    verifier = "✅ The table exists\n❌ Expected 7 rows, found 9\n"
    attempt_folder(tmp_path / "mail/run-2/fees", False, verification_output=verifier)
    attempt_folder(tmp_path / "mail/run-2/fuel", False, [], error_message="Connection closed")
    attempt_folder(tmp_path / "mail/run-3/fuel", False, [])
    (tmp_path / "mail/run-3/fuel/messages.json").unlink()

    result = load(tmp_path)

    assert runs_of(result) == {"files": 10, "mail": 11}
    assert result.plan.skipped == ()
    failures = {(t.task_id, t.trial): t for t in result.trajectories if not t.outcome}
    assert failures.keys() == {("fees", 1), ("fuel", 1), ("fuel", 2)}
    assert failures["fees", 1].grader.summary == "Expected 7 rows, found 9"
    assert (failures["fees", 1].error, failures["fuel", 1].error) == (None, "Connection closed")
    assert failures["fuel", 2].error
    first = result.trajectories[0]
    assert (first.model, first.usage.input_tokens) == ("small", 90)
    assert first.metadata == {"server": "boats"}


def test_trials_may_lie_below_their_task_and_a_log_deeper_in_its_folder(tmp_path):
    for task in TASKS[:3]:
        for trial in (0, 1):
            put(tmp_path / f"job/{task}/attempt_{trial}/out/{task}.json", chat(task))
            put(tmp_path / f"job/{task}/attempt_{trial}/reward.txt", str(trial))

    result = load(tmp_path)

    assert runs_of(result) == {"job": 6}
    found = {(t.task_id, t.trial, t.outcome) for t in result.trajectories}
    assert found == {(task, trial, bool(trial)) for task in TASKS[:3] for trial in (0, 1)}


def test_copies_of_an_attempt_count_once(tmp_path):
    for task in TASKS:
        put(tmp_path / f"job/{task}/messages.json", chat(task))
        put(tmp_path / f"job/{task}/backup.json", {"messages": chat(task)})
    assert sorted(t.task_id for t in load(tmp_path).trajectories) == sorted(TASKS)


@pytest.mark.parametrize(
    ("files", "records", "runs"),
    [
        (["results.jsonl"], 2, 5),
        (["task-1.json", "task-2.json"], 1, 5),
        (["north.json", "south.json"], 1, 5),
    ],
)
def test_folders_that_hold_the_same_tasks_are_a_run_each(tmp_path, files, records, runs):
    for model in "abcde":
        for name in files:
            saved(
                tmp_path / model / name, [{"messages": chat(f"{name} {n}")} for n in range(records)]
            )
    result = load(tmp_path)
    assert (len(runs_of(result)), len(result.trajectories)) == (runs, 10)


def test_four_folders_are_too_few_to_tell(tmp_path):
    for model in "abcd":
        put(tmp_path / model / "log.json", chat())
    assert len(runs_of(load(tmp_path))) == 4


def test_a_folder_may_hold_a_file_for_each_trial_of_its_task(tmp_path):
    for task in TASKS[:2]:
        for name in ("x7", "k2", "p9"):
            log = atif(asked(), ran(name), schema_version="converted")
            record = {"task_name": task, "trial_name": name, "reward": 1, "trajectory": log}
            put(tmp_path / f"job/{task}/{task}__{name}.json", record)

    result = load(tmp_path)

    assert runs_of(result) == {"job": 6}
    assert Counter((t.task_id, t.outcome) for t in result.trajectories) == {
        ("fees", True): 3,
        ("berths", True): 3,
    }


def test_a_plan_can_be_corrected(tmp_path):
    for name in ("a", "b", "c"):
        put(tmp_path / f"{name}.json", chat(name))
    assert runs_of(load(tmp_path, runs={"a": "both", "b": "both", "c": ""})) == {"both": 2}


def test_one_export_of_many_traces_is_no_single_attempt(tmp_path):
    for model in "abcde":
        put(tmp_path / model / "traces.json", export(turn(1) + turn(2)))
    assert len(runs_of(load(tmp_path))) == 5
