from typer.testing import CliRunner

import workbench
from tests.support.trials import cancel, trial
from tests.support.workspaces import workspace_of, write_log
from workbench.analysis.scorecard import BasisScore, scorecard
from workbench.cli.main import app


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
    assert (card.environment_failures, len(card.suspect_grades)) == (1, 1)
    assert (card.success_rate(), card.success_rate(without_environment=True)) == (12 / 20, 12 / 19)


def test_without_outcomes_there_is_no_score(tmp_path):
    card = scorecard(workspace_of(tmp_path, {"run": [trial()]}).snapshot().select())
    assert (card.by_basis, card.success_rate()) == ((), None)


def test_a_lenient_grader_opens_no_gate(tmp_path):
    guesses = [trial(cancel("W-99999"), task=f"t{n}", success=True) for n in range(20)]
    log = write_log(tmp_path / "run.jsonl", guesses)
    assert set(workbench.analyze([log]).trajectories["verdict"]) == {"pass"}
    gated = CliRunner().invoke(app, ["analyze", str(log), "--fail-on", "ungrounded_argument"])
    assert gated.exit_code == 1, gated.output
