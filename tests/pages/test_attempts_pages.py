"""The other attempts, as the pages and Compare show them."""

import pytest

import workbench
from tests.support.app import addresses, words
from tests.support.trials import cancel, held, trial, verdicts
from tests.support.workspaces import workspace_of

LOOKUP = ("get_order", {"order_id": "W-17"})


def tried(task, marks):
    """A trial for each character: 1 passes, 0 cancels the wrong order and ? has no outcome."""
    return [
        trial(
            LOOKUP,
            cancel("W-71" if mark == "0" else "W-17"),
            task=task,
            success={"1": True, "0": False}.get(mark),
        )
        for mark in marks
    ]


@pytest.fixture
def workspace(tmp_path):
    tasks = {"never": ("00", "0"), "flaky": ("10", "1"), "some": ("0", "1"), "open": ("?", "")}
    runs = {
        run: [one for task, marks in tasks.items() for one in tried(task, marks[side])]
        for side, run in enumerate("ab")
    }
    return workspace_of(tmp_path, runs)


def test_a_failure_links_its_support_and_lies_beside_a_pass(open_app, workspace):
    passed, failed, other = held(workspace, tasks=("flaky",))
    app = open_app(workspace, "trajectory", id=failed.id, tab="Beside a pass")
    shown = words(app)
    assert "Both passing attempts called cancel_order(order_id=W-17) instead." in shown
    assert "The first step that mattered" in shown
    assert "1 row before or after is left out" in shown
    assert {f"./trajectory?id={one.id}" for one in (passed, other)} <= set(addresses(app))


def test_tasks_are_grouped_by_who_solves_them_and_split_into_ways(open_app, workspace):
    shown = words(open_app(workspace, "tasks", show="flaky"))
    assert "4 tasks: 1 never solved, 1 both passed and failed within a run, 1 solved by" in shown
    assert "1/2 ✓ Wrong value see the failure order_id is W-71; expected W-17" in shown
    ways = words(open_app(workspace, "tasks", open=["flaky"]))
    assert "3 attempts went 2 ways, of which 1 passed." in ways
    assert "cancel_order order_id: W-71" in ways
    assert ways.index("2 passed") < ways.index("W-17)") < ways.index("1 failed")


def test_the_button_marks_the_right_way_and_takes_it_back(open_app, workspace):
    first = held(workspace, tasks=("some",))[0]
    app = open_app(workspace, "trajectory", id=first.id)
    app.button(key="right-way-side").click().run()
    assert verdicts(held(workspace, tasks=("some",))) == "pf"
    assert app.button(key="right-way-side").label == "Unmark as the right way"
    app.button(key="right-way-side").click().run()
    assert verdicts(held(workspace, tasks=("some",))) == "fp"


def test_an_identical_log_is_no_gain(tmp_path):
    records = [one for task in range(12) for one in tried(f"t{task}", "1100")]
    workspace = workspace_of(tmp_path, {"old": records, "new": records})
    [found] = workbench.load(workspace.path).compare("old", "new").to_dict("records")
    moves = [one["difference"] for kind in ("modes", "behaviour") for one in found[kind].values()]
    assert moves
    assert not any(moves)
