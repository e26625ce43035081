"""Figures that would mislead are withheld or qualified, alike on pages, in commands and reports."""

import json

import pytest
from msgspec.structs import replace

from tests.support.app import words
from tests.support.attempts import attempt, run_of
from tests.support.native import booking, bookings
from tests.support.reviewing import chosen
from tests.support.workspaces import workspace_of
from workbench.analysis.metrics.definitions import SUCCESS, find_metric, mode_metric
from workbench.analysis.metrics.estimates import estimate, estimate_by
from workbench.analysis.outcomes import PICKED
from workbench.analysis.overview import overview
from workbench.cli.main import main
from workbench.reports.export import export


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    sites = ["north"] * 12 + ["south"] * 10 + ["east"] * 2 + [None] * 12
    runs = {
        "a": [
            one | {"metadata": {"site": s} if s else {}}
            for one, s in zip(bookings(36), sites, strict=True)
        ],
        "b": bookings(36),
        "bare": bookings(9, success=None),
        "blind": bookings(9, success=None, expected_tool_calls=None, suite="blind"),
        "apart": run_of("1", "1", suite="other"),
        "scored": [booking(f"t{n}", scores={"f1": n / 1.01}) for n in range(2)],
    }
    return workspace_of(tmp_path_factory.mktemp("figures"), runs)


def command(workspace, capsys, *arguments):
    with pytest.raises(SystemExit):
        main([*arguments, "--workspace", str(workspace.path)])
    return capsys.readouterr()


@pytest.mark.parametrize("where", [{"outcome": "pass"}, {"search": "teal"}, {"verdict": "fail"}])
def test_no_rate_or_gain_under_a_filter_on_what_happened(open_app, workspace, where):
    for page in ("overview", "metrics"):
        shown = words(open_app(workspace, page, run="a", **where))
        assert PICKED in shown
        assert not any(claim in shown for claim in ("Success rate", "succeeds", " points"))
    assert " points" not in words(open_app(workspace, "clusters", run="a", **where))
    assert "biases the comparison" in words(open_app(workspace, "compare", run=["a", "b"], **where))


def test_the_commands_withhold_them_too(workspace, capsys):
    gains = [
        json.loads(command(workspace, capsys, "clusters", "--json", *more).out)[0]["max_gain"]
        for more in (["a"], ["a", "--outcome", "fail"], ["bare"], ["a", "bare"])
    ]
    assert gains == [pytest.approx(1 / 3), None, None, pytest.approx(1 / 3)]
    printed = command(workspace, capsys, "metrics", "a", "--outcome", "pass").out
    assert PICKED in printed and "Success rate" not in printed
    assert PICKED in command(workspace, capsys, "metrics", "a", "--outcome", "pass", "--json").err


def test_logged_failures_are_never_added_to_flagged_ones(open_app, workspace, tmp_path):
    blind = words(open_app(workspace, "explore", run="blind"))
    assert "No outcome is logged for 9 trajectories, and no fault was found" in blind
    assert " points" not in words(open_app(workspace, "overview", run="bare"))
    mixed = words(open_app(workspace, "overview", run=["a", "bare"]))
    assert "12 of 36 trajectories with an outcome failed. Of the 9 without one, 3 have" in mixed
    export(chosen(workspace, runs=("a", "bare")), tmp_path / "report.md")
    assert "without one, 3 have a decisive finding" in (tmp_path / "report.md").read_text()


def test_slices_hold_every_trajectory_and_say_which_they_skip(open_app, workspace):
    slices = estimate_by(chosen(workspace, runs=("a",)), SUCCESS, "site")
    sizes = {value: runs["a"].n for value, runs in slices.items()}
    assert sizes == {"east": 2, "north": 12, "south": 10, "(none)": 12}
    shown = words(open_app(workspace, "metrics", run="a", tab="Slices", by="site"))
    assert "That leaves out 1 slice of under 10 trajectories." in shown


def test_a_score_between_0_and_1_has_its_interval_there(workspace):
    selection = chosen(workspace, runs=("scored",))
    found = estimate(selection, [find_metric(selection, "benchmark.f1")])
    assert found["scored"]["benchmark.f1"].interval == (0, 1)


def test_runs_of_unrelated_suites_are_not_ranked(open_app, workspace):
    assert "rank nothing" in words(open_app(workspace, "metrics", run=["a", "apart"]))
    assert "the most of 2 runs" in words(open_app(workspace, "metrics", run=["a", "b"]))
    assert "lower is better" not in words(open_app(workspace, "metrics", tab="Milestones"))


def test_a_rate_counts_a_mode_only_where_it_was_checked(tmp_path):
    retried = attempt(
        ("book_room", {"room": "ambr"}, "Error: no room ambr"),
        ("book_room", {"room": "amber"}),
        "Done.",
    )
    runs = {"bare": [replace(retried, task_id=f"r{n}") for n in range(5)], "checked": bookings(6)}
    selection, mode = chosen(workspace_of(tmp_path, runs)), "incorrect_argument_value"
    found = estimate(selection, [mode_metric(selection, mode)])
    assert [(run, one.value, one.n) for run in found for one in found[run].values()] == [
        ("checked", pytest.approx(1 / 3), 6)
    ]
    [rate] = [rate for rate in overview(selection).modes if rate.mode == mode]
    assert (rate.trajectories, rate.found_in_checked, rate.checked) == (7, 2, 6)


def test_the_verdicts_are_scored_against_the_outcomes_everywhere(open_app, tmp_path, capsys):
    records = bookings(36)
    workspace = workspace_of(tmp_path, {"a": records})
    failed = sum(not one["success"] for one in records)
    [(flagged,)] = chosen(workspace).rows(
        "SELECT count(*) FROM trajectories WHERE NOT outcome AND verdict = 'fail'"
    )
    export(chosen(workspace), tmp_path / "report.md")
    shown = [
        words(open_app(workspace, "overview", tab="How far to trust the verdicts")),
        command(workspace, capsys, "analyze", str(tmp_path / "logs")).out,
        (tmp_path / "report.md").read_text(),
    ]
    assert flagged and all(f"({flagged} of {failed})" in text for text in shown)
    export(chosen(workspace, verdict="fail"), tmp_path / "picked.md")
    assert "Failures flagged" not in (tmp_path / "picked.md").read_text()


def test_success_is_given_with_and_without_the_environments_failures(open_app, tmp_path):
    down = booking("down", success=False, error="503 Service Unavailable: the sandbox is down")
    workspace = workspace_of(tmp_path, {"a": [booking("t1"), booking("t2"), booking("t3"), down]})
    assert "Success is 75.0% with it and 100.0% without" in words(open_app(workspace, "overview"))
