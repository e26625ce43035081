import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench
from tests.support.judging import parcel_run
from tests.support.logs import agent, call, log, user
from tests.support.readings import KEY, WRONG_PAGE, quiz, quizzes, read
from tests.support.reviewing import attempt, chosen
from tests.support.workspaces import rows_of, workspace_of, write_log
from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.importing import import_logs
from workbench.review.quotes import quote_fault
from workbench.review.readings import readings_of, reject_reading
from workbench.review.samples import add_sample_readings
from workbench.review.transfer import export_reviews, import_reviews
from workbench.store.workspace import Workspace
from workbench.ui.locations import SAMPLES


@pytest.fixture
def workspace(tmp_path):
    return workspace_of(tmp_path, {"a": [*quizzes(3), quiz("fine", success=True)]})


def tasks(workspace, **where):
    return [task for (task,) in rows_of(workspace, "task_id", **where)]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"quote": "the last page"}, "does not stand in message 1. Copy"),
        ({"quote": "opened in 1932"}, "It stands in message 3"),
        ({"quote": " I "}, "too short"),
        ({"message": 4}, "no message 4; they run from 0 to 3"),
        ({"message": -1}, "no message -1"),
        ({"cause": " "}, "what the cause was"),
        ({"cause": "x" * 301}, "the most is 300"),
        ({"owner": "fate"}, "owner must be one of agent"),
        ({"by": ""}, "Name the reader"),
        ({"task": "fine"}, "passed"),
    ],
)
def test_a_reading_is_refused_with_its_reason(workspace, changes, reason):
    with pytest.raises(WorkbenchError, match=reason):
        read(workspace, **{"task": "q0"} | changes)
    assert readings_of(workspace) == []


@pytest.mark.parametrize(
    ("message", "quote"),
    [
        (1, '"query": "Emma"'),
        (1, "search_books"),
        (2, r"two\nlines"),
        (3, "I’ll use key [masked] …"),
        (4, ""),
    ],
)
def test_a_quote_may_be_spelled_as_a_reader_saw_it(message, quote):
    turns = call("search_books", "two\nlines", query="Emma"), agent(f"I'll use key {KEY} now")
    assert quote_fault(log(user("Find it."), *turns, agent("")), message, quote) is None


@given(st.text("abc XYZ\n\"'é北", max_size=20), st.text("abcXYZé北", min_size=4), st.text("ab \n"))
def test_any_stretch_of_a_message_stands_in_it_and_in_no_other(before, stretch, after):
    conversation = log(user("123456"), agent(before + stretch + after))
    assert quote_fault(conversation, 1, stretch) is None
    assert "stands in message 1" in quote_fault(conversation, 0, stretch)


def test_a_person_comes_before_a_finding_and_a_finding_before_a_model(tmp_path):
    workspace = workspace_of(tmp_path, {"a": parcel_run(3, failing={0, 1})})
    verdicts = rows_of(workspace, "verdict, outcome")
    read(workspace, "t0", quote="York")
    read(workspace, "t1", "Misheard the town", "person", quote="York", owner="user")
    read(workspace, "t1", quote="York", by="later")

    assert tasks(workspace, explained=("finding",)) == ["t0"]
    assert tasks(workspace, explained=("reading",)) == tasks(workspace, owners=("user",)) == ["t1"]
    assert "Misheard the town" in set(workbench.load(workspace.path).clusters()["name"])
    assert rows_of(workspace, "verdict, outcome") == verdicts


def test_a_rejected_reading_explains_nothing_even_if_given_again(workspace):
    reading = read(workspace, "q0")
    assert tasks(workspace, reading="NAMESAKE") == ["q0"]
    assert tasks(workspace, explained=("reading",), raw=True) == []

    reject_reading(workspace, attempt(workspace, "q0").id, reading.key)
    read(workspace, "q0")

    assert tasks(workspace, reading="namesake") == []
    assert tasks(workspace, explained=("nothing",)) == ["q0", "q1", "q2"]


def test_a_reading_survives_a_new_import_and_a_new_analysis(workspace, tmp_path):
    read(workspace, "q0")
    grown = quiz("q0")
    grown["messages"].append({"role": "user", "content": "Thanks."})
    again = write_log(tmp_path / "logs" / "0.jsonl", [grown, *quizzes(3)[1:], quiz("fine", True)])

    import_logs(workspace, [again], ImportOptions(run="a"))
    (workspace.path / "workbench.toml").write_text('muted = ["loop"]')

    found = workbench.load(workspace.path).readings
    assert found[["task_id", "message", "leads"]].to_numpy().tolist() == [["q0", 1, True]]
    assert rows_of(workspace, "message_count", explained=("reading",)) == [(5,)]


def test_readings_travel_with_the_reviews_and_without_secrets(tmp_path):
    records = [quiz("q0", said=f"I used {KEY} for it.")]
    ours = workspace_of(tmp_path / "ours", {"a": records})
    theirs = workspace_of(tmp_path / "theirs", {"renamed": records})
    read(ours, "q0", message=3, quote=f"used {KEY}")

    import_reviews(theirs, export_reviews(ours), "file")

    assert chosen(theirs).rows("SELECT run, cause, quote FROM readings") == [
        ("renamed", WRONG_PAGE, "used [masked]")
    ]


def test_a_root_cause_that_format_2_stored_is_kept_as_a_reading(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "store" / "version_2", tmp_path / "old")
    columns = ["task_id", "source", "by", "cause", "message", "owner"]
    cause = "It booked the room that the user had ruled out."

    found = workbench.load(folder / "workspace").readings

    assert found[columns].to_numpy().tolist() == [["t3", "judge", "stand-in", cause, 1, "agent"]]
    reject_reading(Workspace(folder / "workspace"), found["trajectory_id"][0], "judge:stand-in")
    assert list(workbench.load(folder / "workspace").readings["rejected"]) == [True]


def test_the_samples_come_with_synthetic_readings(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    import_logs(workspace, [str(SAMPLES / "sim-coder")])

    add_sample_readings(workspace)

    assert [one.reader for one in readings_of(workspace)] == ["the samples (synthetic)"] * 4
    clusters = workbench.load(workspace.path).clusters()
    assert list(clusters[clusters["name"].str.match("Ran|Changed")]["size"]) == [2, 2]
