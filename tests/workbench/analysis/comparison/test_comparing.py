import pytest

from tests.support.attempts import run_of
from tests.support.native import TOOLS, booking
from tests.support.workspaces import workspace_of
from workbench.analysis.comparison.grid import counterpart, group_sizes, task_rows
from workbench.analysis.comparison.runs import compare_runs
from workbench.errors import WorkbenchError


def floors(records, **more):
    return [r | {"metadata": {"floor": n // 10, **more}} for n, r in enumerate(records)]


def staged(user, policy, tools):
    return run_of(*"10", setup={"user_model": user, "instructions": policy}, tools=tools)


@pytest.fixture(scope="module")
def selection(tmp_path_factory):
    runs = {
        "old": floors(run_of(*"0000000001" + "1111100000"), prompt="v1"),
        "new": floors(run_of(*"1111111110" + "1111100000", reply='{"say": "Done."}'), prompt="v2"),
        "short": run_of(*"100"),
        "elsewhere": run_of(*"11", suite="other"),
        "unscored": run_of(*"11", success=None),
        "few": run_of("0000", "0000", "0001"),
        "many": run_of("1111", "1101", "1111"),
        "staged": staged("kind", "Be brief.", TOOLS),
        "restaged": staged("rude", "Be thorough.", TOOLS[1:]),
    }
    return workspace_of(tmp_path_factory.mktemp("compare"), runs).snapshot().select()


def compared(selection, base, *new):
    return compare_runs(selection, base, new)[0]


@pytest.fixture(scope="module")
def better(selection):
    return compared(selection, "old", "new")


def test_a_better_run(better):
    found = better.to_json()
    assert (found["tasks"], found["broken"], len(found["fixed"])) == (20, ["t9"], 9)
    assert (found["difference"], found["conclusion"]) == (0.4, "better")
    assert found["p_value"] == pytest.approx(22 / 1024)
    assert 0 < found["interval"][0] < 0.4 < found["interval"][1]
    assert found["warnings"] == []
    assert better.verdict.other_settings == "The runs also differ in prompt (v1 → v2)."


def test_what_moved(better):
    assert (better.modes[0].metric.label, better.modes[0].direction) == ("Wrong value", "fell")
    assert better.habits == ["new wraps its replies in JSON: 100.0% of them, against 0.0% for old."]
    assert [(one.label, one.shift.test.difference) for one in better.slices] == [
        ("floor: 0", 0.8),
        ("floor: 1", 0),
    ]
    assert better.slices[0].shift.p_corrected == pytest.approx(44 / 1024)
    assert better.do_nothing == 0


def test_testing_more_runs_takes_more_evidence(selection):
    found = compared(selection, "old", "new", "short", "few").to_json()
    assert found["p_corrected"] == pytest.approx(3 * found["p_value"])
    assert found["conclusion"] == "too close to call"


def test_trials_of_a_task_are_not_independent_evidence(selection):
    found = compared(selection, "few", "many")
    assert (found.verdict.success.tasks, found.verdict.conclusion) == (3, "too close to call")
    assert found.verdict.sensitivity.startswith("So few tasks")


def test_only_shared_tasks_count(selection):
    verdict = compared(selection, "old", "short").verdict
    assert (verdict.success.tasks, verdict.success.base) == (3, 0)
    assert verdict.left_out == "Left out: 17 tasks only in old."


@pytest.mark.parametrize(
    ("new", "tasks", "reason"),
    [("elsewhere", 0, "share no task"), ("unscored", 2, "none has a logged outcome in both")],
)
def test_runs_that_cannot_be_tested_get_an_explanation(selection, new, tasks, reason):
    found = compared(selection, "old", new).to_json()
    assert (found["tasks"], found["conclusion"]) == (tasks, "not comparable")
    assert found["difference"] is found["interval"] is found["p_value"] is None
    assert reason in found["summary"]
    assert bool(found["modes"]) == bool(tasks)


def test_confounds_are_named(selection):
    user, policy, tools = compared(selection, "staged", "restaged").verdict.overlap.warnings
    assert "kind in staged, rude in restaged" in user
    assert ("policies" in policy, "tools" in tools) == (True, True)
    assert compared(selection, "old", "staged").verdict.overlap.warnings == ()
    [biased] = compared(selection.narrow(outcome="fail"), "old", "new").verdict.overlap.warnings
    assert "biases" in biased


def test_a_confound_on_some_tasks_says_how_many(tmp_path):
    narrowed = [booking("t0", tools=TOOLS), booking("t1", tools=TOOLS[1:])]
    workspace = workspace_of(tmp_path, {"a": run_of(*"11", tools=TOOLS), "b": narrowed})
    [warning] = compared(workspace.snapshot().select(), "a", "b").verdict.overlap.warnings
    assert warning == "The runs were offered different tools on 1 of 2 shared tasks."


def test_metadata_about_the_attempt_is_not_sliced_by(tmp_path):
    def run(marks):
        return [r | {"metadata": {"went": r["success"]}} for r in run_of(*marks)]

    workspace = workspace_of(tmp_path, {"a": run("0" * 8 + "1" * 8), "b": run("1" * 8 + "0" * 8)})
    assert compared(workspace.snapshot().select(), "a", "b").slices == []


def test_an_excluded_trial_breaks_no_task(tmp_path):
    lost = booking("t0", None, excluded="infrastructure error")
    workspace = workspace_of(tmp_path, {"a": run_of(*"11"), "b": [lost, booking("t1")]})
    found = compared(workspace.snapshot().select(), "a", "b")
    assert found.broken == []
    assert found.verdict.left_out == (
        "Left out: 1 task not scored in both. Not in the rate of b: 1 excluded or tried again."
    )


@pytest.mark.parametrize("new", [["absent"], ["old"], []])
def test_bad_run_names(selection, new):
    with pytest.raises(WorkbenchError):
        compare_runs(selection, "old", new)


def test_the_grid_picks_the_trials_that_show_the_change(selection):
    both = selection.narrow(runs=("few", "many"))
    assert group_sizes(both, "many", "few") == {
        "broken": 3,
        "fixed": 0,
        "flaky": 2,
        "neither": 0,
        "all": 3,
    }
    rows = task_rows(both, "many", "few", "broken", 0, 2)
    assert [(r.left.task_id, len(r.trials), r.left.outcome, r.right.outcome) for r in rows] == [
        ("t0", 8, True, False),
        ("t1", 8, True, False),
    ]
    [flaky] = task_rows(both, "few", "few", "flaky", 0, 5)
    assert (flaky.left.run, flaky.left.trial, flaky.right.run, flaky.right.trial) == (
        "few",
        3,
        "few",
        0,
    )
    assert counterpart(flaky.trials, flaky.right.trajectory_id) == flaky.left


def test_runs_that_are_compared_together_get_what_each_gets_alone(tmp_path):
    runs = {"old": run_of(*"1100110011"), "few": run_of(*"0011"), "all": run_of(*"1111111110")}
    runs["apart"] = run_of(*"10", suite="other")
    selection = workspace_of(tmp_path, runs).snapshot().select()
    together = compare_runs(selection, "old", ["few", "all", "apart"])
    assert [one.verdict.overlap.shared for one in together] == [4, 10, 0]
    for one in together:
        alone = compare_runs(selection, "old", [one.verdict.new])[0].to_json()
        same = [key for key in alone if key not in ("p_corrected", "summary", "conclusion")]
        assert [one.to_json()[key] for key in same] == [alone[key] for key in same]
