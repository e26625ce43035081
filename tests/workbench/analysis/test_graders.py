import pytest

from tests.support.coding import EDIT, TEST, graded, session
from tests.support.reviewing import chosen
from tests.support.workspaces import workspace_of
from workbench.analysis.causes.contrasts import SAME_TASK, contrasts
from workbench.analysis.clusters.priorities import fix_first
from workbench.analysis.overview import overview
from workbench.analysis.tools.usage import tool_use
from workbench.reports.export import export

ABSENT = [
    "File /app/out.csv does not exist",
    "The file /app/a.txt does not exist",
    "Output file /app/r.json is missing",
]
SLOW = ["Took 12 s, too slow", "The query is too slow: 40 s", "Solution too slow, took 9 s"]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    attempts = [
        *(session(f"p{n}", EDIT, TEST) for n in range(8)),
        *(graded(f"r{n}", "regression") for n in range(4)),
        *(graded(f"c{n}", "checks_failed", said) for n, said in enumerate(ABSENT + SLOW)),
        graded("b", "grader_broke", "uvx: command not found"),
        session("u", EDIT, TEST, outcome=False),
    ]
    return workspace_of(tmp_path_factory.mktemp("graded"), {"job": attempts})


def test_failures_cluster_by_the_graders_kind_and_meaning(workspace):
    ranked = fix_first(chosen(workspace))
    first, *by_meaning = ranked.problems
    assert (first.name, first.size) == ("The change breaks tests that passed before", 4)
    assert [("slow" in one.name, one.size) for one in by_meaning] == [(True, 3)]
    assert ranked.assorted == len(ABSENT)  # Their paths set these apart, so they are the remainder.
    [broken] = ranked.suspect
    assert (broken.grader, broken.owner, ranked.unexplained) == ("grader_broke", "environment", 1)


def test_a_broken_grader_has_the_rate_with_and_without_it(workspace):
    figures = overview(chosen(workspace))
    assert "40.0% with it and 42.1% without (8 of 19)" in figures.broken_note()
    assert (figures.total("graded"), figures.total("unexplained")) == (11, 1)
    assert chosen(workspace, outcome="fail", graders=("none",)).count() == 1


def test_a_report_carries_the_basis_and_the_grader(workspace, tmp_path):
    export(chosen(workspace), tmp_path / "report.md")
    report = (tmp_path / "report.md").read_text()
    for words in (
        "only that no fault was found",
        "42.1% without",
        "| Regression |",
        "Failed: test_total",
    ):
        assert words in report


def test_tools_are_told_by_operation_with_their_latency(workspace):
    uses = {use.tool: use for use in tool_use(chosen(workspace))}
    assert set(uses) == {"sed", "pytest"}
    assert (uses["sed"].via, uses["sed"].calls, uses["sed"].seconds) == ("bash", 20, (0.5, 0.5))


def test_conduct_is_compared_within_a_task(tmp_path):
    """Unchecked edits fail at every task. Length only marks out the hard tasks."""
    attempts = [
        session(
            f"t{task}",
            *[(f"cat part{n}.py", "x") for n in range(6 * (task < 4) + trial % 2)],
            *steps,
            outcome=passed,
            trial=trial,
        )
        for task in range(12)
        for trial, (steps, passed) in enumerate(
            [((EDIT, TEST), True)] * 2 + [((TEST, EDIT), False)] * (4 if task < 4 else 2)
        )
    ]
    [found] = contrasts(chosen(workspace_of(tmp_path, {"job": attempts}))).clear()
    assert (found.behaviour, found.tasks) == ("run no check after their last edit", SAME_TASK)
    assert (found.difference, len(found.present.members)) == (pytest.approx(-1), 32)
