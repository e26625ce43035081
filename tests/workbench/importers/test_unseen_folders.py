"""Folders of a harness that has no format: runs, tasks and results come from the paths."""

import json
from collections import Counter, defaultdict

import pytest

from tests.support.imports import load, saved
from tests.support.log_files import TASKS, talk
from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.importers.reading import read

MODELS = ("heron-2", "heron-2-mini", "plain_owl")


def passes(model, task):
    return TASKS.index(task) <= MODELS.index(model)


def by_run(path):
    runs = defaultdict(dict)
    for source in load(path).plan.sources:
        for entry in read(source, ImportOptions()):
            if hasattr(entry, "messages"):
                runs[source.run][entry.task_id] = entry.outcome
    return runs


RIGHT = {model: {task: passes(model, task) for task in TASKS} for model in MODELS}


@pytest.mark.parametrize("key", ["messages", "dialogue"])
@pytest.mark.parametrize(
    "path",
    [
        "{model}_{task}.json",
        "{task}__{model}.json",
        "{model}/{task}.json",
        "{model}/{suite}/{task}/log.json",
        "{model}/trajs/{task}_traj.json",
        "{model}/{stamp}/{task}.json",
        "{task}/{model}.json",
        "{model}_{task}/out.json",
    ],
)
def test_paths_give_a_run_for_each_model_and_the_task(tmp_path, path, key):
    for model in MODELS:
        for task in TASKS:
            name = path.format(model=model, task=task, suite=task[0] == "f", stamp=len(model))
            saved(tmp_path / name, [{key: talk(task), "won": passes(model, task)}])
    assert by_run(tmp_path) == RIGHT


@pytest.mark.parametrize(
    ("log", "result"),
    [
        ("{model}/{task}.json", "{model}/{task}_result.json"),
        ("trajs/{model}/{task}.json", "evals/{model}/{task}.json"),
        ("{model}/{task}/messages.json", "{model}/{task}/grade.json"),
        ("{model}/{task}/traj.json", "{model}/{task}/result.txt"),
    ],
)
def test_a_result_of_the_same_name_counts_with_its_log_or_without(tmp_path, log, result):
    for model in MODELS:
        for task in TASKS:
            won = passes(model, task)
            content = [{"checks": {"utility": won}}] if result.endswith("json") else f"{won:d}"
            saved(tmp_path / result.format(model=model, task=task), content)
            if (model, task) != (MODELS[0], TASKS[3]):
                saved(tmp_path / log.format(model=model, task=task), json.dumps(talk(task)))
    assert by_run(tmp_path) == RIGHT


@pytest.mark.parametrize("name", ["results.csv", "results.json", "passes.json"])
def test_a_table_of_results_beside_the_logs_gives_their_outcomes(tmp_path, name):
    for model, right in RIGHT.items():
        logged = TASKS[:3] if name != "passes.json" else TASKS
        saved(tmp_path / model / f"{model}.jsonl", [{"id": t, "turns": talk(t)} for t in logged])
        content = {
            "results.csv": "task,verdict\n" + "".join(f"{t},{o}\n" for t, o in right.items()),
            "results.json": [{t: {"score": int(o)} for t, o in right.items()}],
            "passes.json": [{"solved": [t for t in right if right[t]]}],
        }
        saved(tmp_path / model / name, content[name])
    assert {run.rpartition("/")[2]: found for run, found in by_run(tmp_path).items()} == RIGHT


def test_results_that_could_be_either_runs_stop_the_import(tmp_path):
    for model in MODELS:
        saved(tmp_path / f"{model}.jsonl", [{"id": t, "messages": talk(t)} for t in TASKS])
    saved(tmp_path / "grades.csv", "id,passed\nfees_1,yes\nfees_2,no\n")
    with pytest.raises(WorkbenchError, match=r"grades\.csv.*--outcomes"):
        load(tmp_path)


def test_a_file_for_each_category_makes_one_run_of_a_models_folder(tmp_path):
    for model in MODELS:
        for category in ("boats", "cars"):
            rows = [{"id": n, "chat": talk(f"{category} {n}"), "pass": n} for n in (0, 1)]
            saved(tmp_path / model / f"{category}.jsonl", rows)
    right = {f"{category}/{n}": bool(n) for category in ("boats", "cars") for n in (0, 1)}
    assert by_run(tmp_path) == dict.fromkeys(MODELS, right)


def test_a_crash_that_left_a_file_with_no_conversation_counts(tmp_path):
    for n in range(6):
        record = {"case_id": n, "dialog": talk(str(n)) if n else [], "solved": n > 3}
        saved(tmp_path / f"{n}.json", [record])
    assert Counter(t.outcome for t in load(tmp_path).trajectories) == {False: 4, True: 2}


def test_trials_in_a_files_name_are_trials(tmp_path):
    for task in TASKS:
        for trial in (1, 2):
            saved(tmp_path / f"{task}_trial{trial}.json", [{"messages": talk(task)}])
    found = {(t.task_id, t.trial) for t in load(tmp_path).trajectories}
    assert found == {(task, trial) for task in TASKS for trial in (0, 1)}
