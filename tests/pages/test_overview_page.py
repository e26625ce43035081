import html
import re
from urllib.parse import parse_qs, urlsplit

import pytest

import workbench
from tests.support import help_desk as desk
from tests.support.app import addresses, html_of, words
from tests.support.library_logs import imported, library_runs, record
from tests.support.native import booking, bookings
from tests.support.reviewing import attempt
from tests.support.trials import trial
from tests.support.workspaces import rows_of, workspace_of
from workbench import allow_code
from workbench.cli.overview import print_summary
from workbench.pipeline.importing import import_logs
from workbench.reports.export import export
from workbench.review.journal import Journal
from workbench.store.workspace import Workspace
from workbench.ui.locations import SAMPLES

CHECKS = """
from classifiers import Finding, detector

@detector
def curt_goodbye(case):
    "The agent left abruptly."
    yield Finding("curt_goodbye", "waste", "It only said goodbye.")

@detector
def fragile(case):
    "Always raises."
    yield 1 / 0
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("library"), library_runs())


def test_it_leads_with_the_failures_and_their_commonest_cause(open_app, library):
    said = words(open_app(library))
    assert "4 of 12 trajectories failed. The commonest root cause is Wrong value (2)" in said
    assert "Unexplained failures 1 " in said
    assert "Suspicious passes 1 " in said


def test_causes_that_are_level_are_not_ranked(open_app, tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    import_logs(workspace, [SAMPLES / "sim-coder"])
    assert (
        "The commonest causes are False success claim (2) and Partly fixed (2, says the grader), "
        "level with 1 more."
    ) in words(open_app(workspace))


@pytest.mark.parametrize(
    ("tab", "task"), [("Unexplained failures", "unexplained"), ("Suspicious passes", "suspicious")]
)
def test_disagreements_with_the_outcome_are_listed(open_app, library, tab, task):
    drawn = html_of(open_app(library, tab=tab))
    assert re.findall(r'class="open"[^>]*>([^<]*)', drawn) == [task]


def test_a_failure_that_gives_the_expected_answer_is_listed_as_a_suspect_grade(open_app, tmp_path):
    records = [
        trial(task=reply, success=False, reply=f"It is {reply}.", expected_answer="Lima")
        for reply in ("Lima", "Quito")
    ]
    drawn = html_of(open_app(workspace_of(tmp_path, {"run": records}), tab="Suspect grades"))
    assert re.findall(r'class="open"[^>]*>([^<]*)', drawn) == ["Lima"]


@pytest.mark.parametrize("where", [{"run": "weak"}, {"mode": "insufficient_calls"}])
@pytest.mark.parametrize("tab", ["Runs", "All findings"])
def test_each_number_leads_to_that_many_trajectories(open_app, library, tab, where):
    drawn = html_of(open_app(library, tab=tab, **where))
    numbers = dict(re.findall(r'<td class="number"><a href="([^"]*)"[^>]*>(\d+)</a></td>', drawn))
    assert numbers
    for address, number in numbers.items():
        query = parse_qs(urlsplit(html.unescape(address)).query)
        assert f"{number} of 12 trajectories" in words(open_app(library, "explore", **query))


def test_the_owner_task_finds_the_failures_under_a_suspect_reference(open_app, tmp_path):
    def run(model):
        return [
            desk.assignment(0, False, model=model),
            *(desk.visit(n, 1, model=model) for n in range(3)),
        ]

    workspace = workspace_of(tmp_path, {name: run(name) for name in "abc"})
    visits = [(f"visit-{n}",) for n in range(3)]
    assert rows_of(workspace, "task_id", runs=("a",), owners=("task",)) == visits
    assert rows_of(workspace, owners=("user",)) == []

    app = open_app(workspace)
    assert "their other owner. 9" in words(app)
    [address] = [found for found in addresses(app) if "owner=task" in found]
    query = parse_qs(urlsplit(address).query)
    assert "9 of 12 trajectories" in words(open_app(workspace, "explore", **query))


def test_a_log_without_outcomes_or_references_says_what_that_means(open_app, tmp_path):
    workspace = imported(tmp_path, {"bare": [{"messages": record("a")["messages"]}]})
    said = words(open_app(workspace, tab="Not checked"))
    assert "These logs have no outcomes" in said
    assert "a pass means only that no fault was found" in said
    assert "Missing call" in said
    assert "Success rate" not in said


def test_an_empty_workspace_offers_the_samples(open_app, tmp_path):
    app = open_app(Workspace(tmp_path / "new"))
    assert [button.label for button in app.main.button] == ["Load the samples"]


@pytest.mark.filterwarnings("ignore:.*did not run")
def test_custom_detectors_appear_like_ours_and_a_crash_is_reported(open_app, tmp_path):
    workspace = imported(tmp_path, library_runs())
    (workspace.path / "workbench.toml").write_text('detectors = ["checks.py"]')
    (workspace.path / "checks.py").write_text(CHECKS)
    assert "checks.py did not run" in words(open_app(workspace))
    allow_code(workspace.path / "checks.py")
    said = words(open_app(workspace, tab="All findings"))
    assert "Curt goodbye 100.0%" in said
    assert "The detector fragile crashed" in said


def test_a_corrected_owner_reaches_every_figure(open_app, tmp_path):
    runs = {
        m: [desk.assignment(0, False, model=m), *(desk.visit(n, 1, model=m) for n in range(3))]
        for m in "abc"
    }
    workspace = workspace_of(tmp_path, runs)
    for task, owner in (("visit-0", "agent"), (runs["a"][0]["task_id"], "task")):
        stored = attempt(workspace, task, runs=("a",))
        finding = stored.finding_ids[stored.diagnosis.root_cause.finding]
        Journal(workspace).move_root(stored, finding, None, owner)

    blamed = rows_of(workspace, "task_id", runs=("a",), owners=("task",))
    assert blamed == [(runs["a"][0]["task_id"],), ("visit-1",), ("visit-2",)]
    clusters = workbench.load(workspace.path).clusters()
    assert sorted(zip(clusters["owner"], clusters["size"], strict=True)) == [
        ("agent", 1),
        ("agent", 2),
        ("task", 1),
        ("task", 8),
    ]
    export(workspace.snapshot().select(), tmp_path / "report.md")
    for said in (words(open_app(workspace)), (tmp_path / "report.md").read_text()):
        own, _, apart = said.partition("Probably the task's problem")
        assert "2 problems cause 3 of the 12 failures" in own
        assert "(by review: task)" in apart


def test_the_page_the_terminal_and_the_report_open_with_the_same_words(
    open_app, library, tmp_path, capsys
):
    selection = library.snapshot().select().narrow(runs=("weak",))
    print_summary(selection)
    headline = capsys.readouterr().out.splitlines()[0]
    export(selection, tmp_path / "report.md")
    assert "root cause" in headline
    assert headline in words(open_app(library, run="weak"))
    assert headline in (tmp_path / "report.md").read_text()


def test_a_crash_that_was_tried_again_is_in_no_count_of_failures(open_app, tmp_path):
    workspace = workspace_of(tmp_path, {"run": [*bookings(2), booking("t2", None, error="Died.")]})
    workspace_of(tmp_path, {"run": bookings(3)})
    app = open_app(workspace)
    assert "1 of 3 trajectories failed" in words(app)
    assert "Not in the rate: 1 excluded or tried again." in words(app)
    query = parse_qs(urlsplit(next(one for one in addresses(app) if "outcome=fail" in one)).query)
    assert "1 of 4 trajectories" in words(open_app(workspace, "explore", **query))
