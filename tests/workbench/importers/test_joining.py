"""Outcomes and references from a separate file."""

import json

import pytest

from classifiers.records import ExpectedCall, Reference
from tests.support.imports import lines, load, saved
from tests.support.native import booking
from workbench.errors import WorkbenchError

AMBER = [{"name": "book_room", "arguments": {"room": "amber"}}]
REFERENCE = Reference((ExpectedCall("book_room", {"room": "amber"}),))


def bare(task, **fields):
    return booking(task, success=None, expected_tool_calls=None, **fields)


@pytest.fixture
def log(tmp_path):
    return saved(tmp_path / "run.jsonl", [bare("007"), bare("008"), bare("009")])


@pytest.mark.parametrize(
    "content",
    [
        "task_id,success\n007,TRUE\n008,0\n9,pass\n",
        "Grades, Friday\n\nTask ID;Result\n007;Passed\n008;failed\n9;passed\n",
        "id\tscore\n007\t1\n008\t0,5\n9\t1\n",
        '{"007": true, "008": false, "9": true}',
        '{"results": [{"id": "007", "pass": 1}, {"id": "008", "pass": 0}, {"id": 9, "pass": 1}]}',
        lines([booking("007"), booking("008", "teal"), booking("9")]),
    ],
)
def test_outcomes_join_on_task_id_and_the_rest_is_counted(content, log, tmp_path):
    result = load(log, outcomes=saved(tmp_path / "grades", content))
    assert [t.outcome for t in result.trajectories] == [True, False, None]
    assert result.notes == (
        "Outcomes joined 2 of 3 trajectories; 1 did not join (such as task '009');"
        " 1 of 3 entries matched no trajectory."
    )


def test_outcomes_go_to_their_own_trial_and_run(tmp_path):
    logs = [saved(tmp_path / f"{run}.jsonl", [bare("a"), bare("a", trial=1)]) for run in "xy"]
    grades = "run,task_id,trial,success\nx,a,0,1\nx,a,1,0\ny,a,0,0\ny,a,1,1\n"
    result = load(*logs, outcomes=saved(tmp_path / "grades.csv", grades))
    assert [t.outcome for t in result.trajectories] == [True, False, False, True]
    assert result.notes == "Outcomes joined 4 of 4 trajectories."


@pytest.mark.parametrize(
    ("grades", "outcomes"),
    [
        ("task_id,success\na,1\na,0\n", [None, None]),
        ("task_id,trial,success\na,0,1\na,1,0\n", [True, None]),
    ],
)
def test_an_outcome_that_could_be_another_attempts_is_not_joined(grades, outcomes, tmp_path):
    log = saved(tmp_path / "run.jsonl", [bare("a"), bare("a", reply="Booked.")])
    result = load(log, outcomes=saved(tmp_path / "grades.csv", grades))
    assert [t.outcome for t in result.trajectories] == outcomes
    assert "unclear whose they are" in result.notes


@pytest.mark.parametrize(
    "content",
    [
        lines([{"task_id": "007", "expected_tool_calls": AMBER}]),
        lines([{"task_id": "007", "references": [AMBER]}]),
        lines([{"query": "book the amber room,  not the teal one (007).", "calls": AMBER}]),
        json.dumps({"007": AMBER, "other": []}),
        'task_id,tool,arguments\n007,book_room,"{""room"": ""amber""}"\n',
        "task_id,expected_calls\n007,book_room(room='amber')\n",
        lines([booking("007")]),
    ],
)
def test_references_join_on_task_id_or_on_the_request(content, log, tmp_path):
    result = load(log, references=saved(tmp_path / "tasks", content))
    assert [t.references for t in result.trajectories] == [(REFERENCE,), (), ()]
    assert [t.outcome for t in result.trajectories] == [None] * 3
    assert "References joined 1 of 3 trajectories; 2 did not join" in result.notes


def test_several_entries_for_a_task_are_several_references(log, tmp_path):
    tasks = [
        {"task_id": "007", "expected_tool_calls": calls, "match": "calls", "level": "hard"}
        for calls in (AMBER, [], AMBER)
    ]
    first = load(log, references=saved(tmp_path / "tasks", tasks)).trajectories[0]
    assert first.references == (REFERENCE, Reference())
    assert (first.match, first.metadata) == ("calls", {"level": "hard"})


def test_a_bad_row_is_reported_and_a_useless_file_refused(log, tmp_path):
    grades = saved(tmp_path / "grades.csv", "task_id,success\n007,1\n008,maybe\n")
    assert "1 of its records could not be read: at line 3" in load(log, outcomes=grades).notes
    with pytest.raises(WorkbenchError, match=r"grades\.csv: it holds no references"):
        load(log, references=grades)


def test_a_separate_file_in_the_folder_is_not_listed_as_skipped(log, tmp_path):
    grades = saved(tmp_path / "grades.csv", "task_id,success\n007,1\n")
    assert load(tmp_path, outcomes=grades).plan.skipped == ()
