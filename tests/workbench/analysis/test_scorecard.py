from tests.support.trials import cancel, trial
from tests.support.workspaces import workspace_of
from workbench.analysis.scorecard import BasisScore, scorecard


def test_the_score_says_what_is_flagged_what_was_set_aside_and_whose_failures_they_are(tmp_path):
    records = [
        trial(cancel("W-17" if n else "W-71", wait=n), task=f"t{task}", success=bool(n))
        for task in range(6)
        for n in range(3)
    ]
    records += [
        trial(task="down", success=False, error="The sandbox is down"),
        trial(task="asked", success=False, reply="It is Lima.", expected_answer="Lima"),
    ]
    card = scorecard(workspace_of(tmp_path, {"run": records}).snapshot().select())
    assert card.by_basis == (
        BasisScore("passing_attempts", 6, 6, 12, 0),
        BasisScore("log", 2, 1, 0, 0),
    )
    assert {(one.mode, one.raised) for one in card.reweighed} == {
        ("incorrect_argument_value", False)
    }
    assert sum(one.passes for one in card.reweighed) == 12
    assert (card.environment_failures, card.suspect_grades) == (1, 1)
    assert (card.success_rate(), card.success_rate(without_environment=True)) == (12 / 20, 12 / 19)


def test_without_outcomes_there_is_no_score(tmp_path):
    card = scorecard(workspace_of(tmp_path, {"run": [trial()]}).snapshot().select())
    assert (card.by_basis, card.success_rate()) == ((), None)
