"""Deciding again gives what a fresh import gives, and repeats no more than it must."""

import random

import pytest

from benchmarks.figures.corpora import read_logs
from classifiers import diagnose_all
from tests.support.trials import cancel, held, trial
from tests.support.workspaces import contents_of, rows_of, workspace_of, write_log
from workbench.importers.base.options import ImportOptions
from workbench.pipeline import deciding, diagnosing
from workbench.pipeline.importing import import_logs
from workbench.pipeline.refreshing import refresh
from workbench.store.workspace import Workspace

MUTES = ["", 'muted = ["incorrect_argument_value"]', 'muted = ["rule_violation", "loop"]']
RULES = [
    '[[rules]]\nid = "low"\non = "cancel_*"\nrequire = "args.order_id == \'W-17\'"',
    '[[rules]]\nid = "quiet"\nat = "end"\nrequire = "size(before) < 2"',
    '[[rules]]\nid = "odd"\non = "refund_order"\nrequire = "args.absent"',
]


def noisy(seed):
    """Passes that differ in a time-out, and failures that differ in the order too."""
    rng = random.Random(seed)
    refund = [("refund_order", {"order_id": "W-17"})]
    return [
        trial(
            cancel("W-17" if number else "W-71", wait=rng.randrange(99)),
            *refund * (task % 3 == 0),
            task=f"t{task}",
            success=bool(number),
        )
        for task in range(8)
        for number in range(3)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_any_series_of_settings_ends_as_a_fresh_import_does(tmp_path, seed):
    rng, log = random.Random(seed), write_log(tmp_path / "run.jsonl", noisy(seed))
    workspace = Workspace(tmp_path / "changed")
    import_logs(workspace, [log])
    for number in range(4):
        fresh = Workspace(tmp_path / f"fresh{number}")
        fresh.path.mkdir()
        settings = "\n".join([rng.choice(MUTES), *(one for one in RULES if rng.random() < 0.5)])
        for one in (workspace, fresh):
            (one.path / "workbench.toml").write_text(settings)
        refresh(workspace)
        import_logs(fresh, [log])
        assert contents_of(workspace) == contents_of(fresh), settings


def test_muting_reads_no_conversation_and_a_rule_only_those_with_its_call(tmp_path, monkeypatch):
    workspace, read, decode = workspace_of(tmp_path, {"run": noisy(0)}), [], deciding.trajectory_of
    monkeypatch.delattr(diagnosing, "observe")
    monkeypatch.setattr(deciding, "trajectory_of", lambda *row: read.append(1) or decode(*row))
    (workspace.path / "workbench.toml").write_text(MUTES[1])
    refresh(workspace)
    assert (read, rows_of(workspace, verdict="fail")) == ([], [])
    (workspace.path / "workbench.toml").write_text(f"{MUTES[1]}\n{RULES[2]}")
    assert (refresh(workspace), len(read)) == (9, 9)


def test_a_search_finds_the_words_of_a_rule_that_was_added_later(tmp_path):
    workspace = workspace_of(tmp_path, {"run": noisy(0)})
    (workspace.path / "workbench.toml").write_text(RULES[0])
    refresh(workspace)
    assert len(rows_of(workspace, text='"breaks the rule" late')) == 8


def test_the_library_alone_gives_the_workspaces_findings(tmp_path):
    stored = held(workspace_of(tmp_path, {"run": noisy(1)}))
    logs = [log for _, log in read_logs(tmp_path / "logs", ImportOptions())]

    def gist(found):
        return found.basis, [(one.summary, one.severity) for one in found.findings]

    assert list(map(gist, diagnose_all(logs))) == [gist(one.diagnosis) for one in stored]
    assert {one.diagnosis.basis for one in stored} == {"passing_attempts"}
