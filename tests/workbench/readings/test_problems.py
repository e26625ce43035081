import pytest

import workbench
from classifiers.records import Grader
from tests.support.logs import agent, log, user
from tests.support.readings import WRONG_PAGE, quiz, quizzes, read
from tests.support.reviewing import chosen
from tests.support.workspaces import workspace_of
from workbench.analysis.clusters.grouping import find_clusters, name_cluster
from workbench.analysis.clusters.priorities import fix_first
from workbench.cli.main import main

CENTRAL = "Answered from memory without searching"
CAUSES = [
    ("Answered from memory and never searched for the fact", "Require a search."),
    (CENTRAL, "Ask for a source."),
    ("Gave an answer from memory instead of searching", "Ask for a source."),
    ("Skipped one of the requested files", ""),
]


@pytest.fixture
def workspace(tmp_path):
    workspace = workspace_of(tmp_path, {"a": quizzes(9), "b": quizzes(9, success=True)})
    for number, (cause, fix) in enumerate(CAUSES):
        read(workspace, f"q{number}", cause, fix=fix)
    return workspace


def test_causes_that_mean_the_same_are_one_problem_and_the_rest_is_no_problem(workspace):
    ranking = fix_first(chosen(workspace))

    assert [(one.name, one.size) for one in ranking.problems] == [(CENTRAL, 3), (CAUSES[3][0], 1)]
    assert ranking.problems[0].fix == "Ask for a source."
    assert "“the first page” Read by m (assistant)" in ranking.problems[0].examples[0].summary
    assert [one.remainder for one in ranking.clustering.clusters] == [False, False, True]
    assert ranking.unexplained == 5


def test_a_problem_of_readings_keeps_the_name_that_it_is_given(workspace):
    name_cluster(chosen(workspace), 0, find_clusters(chosen(workspace)).clusters[0].id, "Guessing")
    read(workspace, "q5", CENTRAL)

    first = find_clusters(chosen(workspace)).clusters[0]
    assert (first.name, first.size) == ("Guessing", 4)


def test_a_report_counts_readings_and_gives_their_source(workspace, tmp_path):
    with pytest.raises(SystemExit, match="0"):
        main(["report", "-o", str(tmp_path / "r.md"), "--workspace", str(workspace.path)])

    report = (tmp_path / "r.md").read_text().replace("\\", "")
    for words in ("Readings explain 4", "4 by m (assistant)", "3 of 4 read", "“the first page”"):
        assert words in report
    assert "Causes that readers found" in report


def test_failing_its_checks_is_the_remainder_and_a_reading_comes_before_it(tmp_path):
    turns = user("Do it."), agent("I go by the first page.")
    graded = {"outcome": False, "grader": Grader("checks_failed", "")}
    workspace = workspace_of(tmp_path, {"a": [log(*turns, task_id=t, **graded) for t in "wxyz"]})
    read(workspace, "w")

    ranking = fix_first(chosen(workspace))

    assert ([one.name for one in ranking.problems], ranking.assorted) == ([WRONG_PAGE], 3)
    counts = workbench.load(workspace.path).explained().iloc[0]
    assert list(counts[["finding", "reading", "grader", "nothing"]]) == [0, 1, 3, 0]


def test_the_next_failures_are_spread_over_tasks_and_stay_so_as_they_are_read(tmp_path):
    runs = {name: [quiz(f"q{n}", said=name) for n in range(6)] for name in "abc"}
    workspace = workspace_of(tmp_path, runs)
    results = workbench.load(workspace.path)
    order = results.unread()
    task_of = dict(results.trajectories[["trajectory_id", "task_id"]].to_numpy())

    for key in order[:3]:
        results.add_reading(key, cause=WRONG_PAGE, message=1, quote="first page", by="m")

    assert len({task_of[key] for key in order[:6]}) == 6
    assert workbench.load(workspace.path).unread() == order[3:]


@pytest.mark.parametrize(
    ("causes", "sizes"),
    [
        ([CENTRAL] * 3 + [CAUSES[0][0]] * 2, [3, 2]),
        ([CENTRAL] * 3 + [CAUSES[0][0]], [4]),
        ([CENTRAL] * 3 + [CAUSES[2][0]] * 2, [5]),
        (
            [
                "Answered without reading any page that the search found",
                "Read an irrelevant page instead of the top search result",
            ],
            [1, 1],
        ),
    ],
    ids=["both reused", "one reworded once", "reused and nearly the same", "only one subject"],
)
def test_causes_that_a_reader_keeps_apart_stay_apart(tmp_path, causes, sizes):
    workspace = workspace_of(tmp_path, {"a": quizzes(len(causes))})
    for number, cause in enumerate(causes):
        read(workspace, f"q{number}", cause)

    assert [one.size for one in find_clusters(chosen(workspace)).clusters] == sizes
