import pytest

from tests.support import help_desk as desk
from tests.support.workspaces import rows_of, workspace_of
from workbench.analysis.causes.caps import capped_results
from workbench.analysis.causes.suspects import scores_without, suspect_of, suspect_references
from workbench.analysis.causes.twins import twin_gaps
from workbench.analysis.clusters.priorities import fix_first
from workbench.review.journal import Journal


def visits(model, late, tasks=4):
    return [*(desk.visit(n, late, model=model) for n in range(tasks)), desk.message(0, model=model)]


def runs_with(lateness, tasks=4):
    return {f"run{n}": visits(f"model{n}", late, tasks) for n, late in enumerate(lateness)}


def test_a_deviation_shared_by_most_runs_makes_the_reference_suspect(tmp_path):
    workspace = workspace_of(tmp_path, runs_with([1, 1, 1, 0]))
    snapshot = workspace.snapshot()
    selection = snapshot.select().narrow(runs=("run0",))
    [suspect] = suspect_references(selection)
    assert (suspect.tool, suspect.argument, suspect.deviation) == (
        "schedule_visit",
        "day",
        "1 day later",
    )
    assert (suspect.runs, suspect.attempting_runs, len(suspect.members)) == (3, 4, 4)
    [score] = scores_without(selection)
    assert (score.passes, score.trajectories) == (1, 5)
    assert (score.passes_without, score.trajectories_without) == (1, 1)

    ranked = fix_first(selection)
    assert not ranked.problems and [(one.size, one.owner) for one in ranked.suspect] == [
        (4, "task")
    ]
    assert rows_of(workspace, "verdict", runs=("run0",), failed=True) == [("fail",)] * 4
    [(passed,)] = rows_of(workspace, "trajectory_id", runs=("run0",), outcome="pass")
    assert suspect_of(snapshot, snapshot.load(suspect.members[0]), False).tasks == suspect.tasks
    assert suspect_of(snapshot, snapshot.load(passed), False) is None

    stored = snapshot.load(suspect.members[0], raw=True)
    Journal(workspace).decide(stored, dict.fromkeys(stored.finding_ids, "rejected"))
    assert suspect_of(workspace.snapshot(), workspace.snapshot().load(stored.id), False) is None


def test_a_call_with_a_second_fault_is_not_excused_by_the_reference(tmp_path):
    calls = [("schedule_visit", {"day": "2031-03-11", "crew": "north"}, "Scheduled.")]
    expected = [("schedule_visit", {"day": "2031-03-10", "crew": "south"})]
    tools = [desk.tool("schedule_visit", "Schedule a technician's visit on a day.", "day", "crew")]
    doubly = desk.record("visit-0", "Send a technician.", calls, expected, tools=tools)
    workspace = workspace_of(tmp_path, runs_with([1, 1, 1]) | {"doubly": [doubly]})
    ranked = fix_first(workspace.snapshot().select())
    assert [(one.name, one.owner) for one in ranked.problems] == [
        ("Wrong crew in schedule_visit", "agent")
    ]
    assert [one.size for one in ranked.suspect] == [12]


@pytest.mark.parametrize(
    "runs",
    [
        pytest.param(runs_with([1, 1]), id="too few runs"),
        pytest.param(runs_with([1, 1, 1], tasks=2), id="too few tasks"),
        pytest.param(runs_with([1, 2, 3]), id="each deviates in its own way"),
        pytest.param(runs_with([1, 1, 1, 0, 0, 0]), id="as many agree with the reference"),
        pytest.param({run: visits("one", 1) for run in "abc"}, id="one model"),
        pytest.param(
            {run: [desk.assignment(n, False, model=run) for n in range(4)] for run in "abc"},
            id="all make the value up",
        ),
    ],
)
def test_a_reference_is_not_suspect(tmp_path, runs):
    assert suspect_references(workspace_of(tmp_path, runs).snapshot().select()) == ()


def searches(lengths, misses):
    """Passes whose searches return these lengths, and failures that miss a row beyond the fifth."""
    passes = [desk.closing(number, rows) for number, rows in enumerate(lengths)]
    return {"a": [*passes, *(desk.closing(100 + number, 5, needed=7) for number in range(misses))]}


def test_lists_that_pile_up_and_lack_the_needed_id_are_capped(tmp_path):
    selection = workspace_of(tmp_path, searches([1, 2, 4, *[5] * 6], 3)).snapshot().select()
    [cap] = capped_results(selection)
    assert (cap.tool, cap.length, cap.full, cap.results) == ("search_tickets", 5, 9, 12)
    [problem] = fix_first(selection).problems
    assert "5 rows" in problem.name and sorted(problem.members) == sorted(cap.members)


@pytest.mark.parametrize(
    ("lengths", "misses"),
    [
        pytest.param([*[5] * 6, 9], 3, id="a longer list exists"),
        pytest.param([*[3] * 7, *[4] * 7, *[5] * 6], 3, id="no pile-up"),
        pytest.param([5] * 9, 0, id="nothing was missed"),
    ],
)
def test_no_cap_is_reported(tmp_path, lengths, misses):
    selection = workspace_of(tmp_path, searches(lengths, misses)).snapshot().select()
    assert capped_results(selection) == ()


@pytest.mark.parametrize("points_at_other", [False, True])
def test_a_hard_twin_that_fails_where_the_simple_one_passes_missed_the_intent(
    tmp_path, points_at_other
):
    def twin(number, wording, record):
        other = "hard" if wording == "simple" else "simple"
        key = f"{number}-{other}" if points_at_other else f"pair-{number}"
        return record | {
            "task_id": f"{number}-{wording}",
            "metadata": {"twin": key, "wording": wording},
        }

    right, other_tool = desk.message(0), desk.message(0, "send_notice")
    pairs = [
        *[(right, other_tool)] * 7,
        (desk.visit(0), desk.visit(0, late=1)),
        (other_tool, right),
        (other_tool, other_tool),
        (right, right),
    ]
    records = [
        twin(number, wording, record)
        for number, pair in enumerate(pairs)
        for wording, record in zip(("simple", "hard"), pair, strict=True)
    ]
    workspace = workspace_of(tmp_path, {"a": records, "untwinned": [right]})
    [gap] = twin_gaps(workspace.snapshot().select())
    assert (gap.run, gap.pairs, len(gap.hard_only), gap.simple_only) == ("a", 11, 8, 1)
    missed = desk.tasks_of(workspace, [pair.hard for pair in gap.intent_misses])
    assert missed == [f"{number}-hard" for number in range(7)]
    assert gap.p_value == pytest.approx(2 * 10 / 2**9)
