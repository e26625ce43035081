import pytest

from tests.support.native import booking
from tests.support.workspaces import rows_of, workspace_of
from workbench.store.filters import Filter

COLUMNS = {
    "rejected_findings": "finding_id, trajectory_id",
    "added_findings": "finding_id, trajectory_id, mode, severity, summary, message, call, tool",
    "moved_roots": "trajectory_id, finding_id, origin, owner",
    "labels_mine": "trajectory_id, key, value",
    "scores_mine": "trajectory_id, name, value",
}
STATE = "verdict, decisive, root_mode, root_origin, root_owner"


@pytest.fixture
def workspace(tmp_path):
    return workspace_of(tmp_path, {"run": [booking("wrong", "teal"), booking("right")]})


@pytest.fixture
def wrong(workspace):
    """The ids of the failed trajectory and of its root cause."""
    return rows_of(workspace, "trajectory_id, root_finding_id")[0]


def record(workspace, table, *row):
    with workspace.database() as database:
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({COLUMNS[table]})")
        database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def test_a_rejected_finding_leaves_everything_but_the_raw_view(workspace, wrong):
    before, raw = workspace.snapshot().select(), rows_of(workspace, STATE)
    record(workspace, "rejected_findings", wrong[1], wrong[0])
    snapshot = workspace.snapshot()
    assert rows_of(workspace, STATE)[0] == ("pass", 0, None, None, None)
    assert rows_of(workspace, modes=("incorrect_argument_value",)) == []
    assert wrong[1] not in snapshot.load(wrong[0]).finding_ids
    assert wrong[1] in snapshot.load(wrong[0], raw=True).finding_ids
    assert rows_of(workspace, STATE, raw=True) == raw
    assert before.rows(f"SELECT {STATE} FROM trajectories ORDER BY position") == raw
    assert snapshot.select().findings_key != before.findings_key


def test_an_added_finding_can_become_the_root_cause(workspace, wrong):
    record(
        workspace,
        "added_findings",
        "new",
        wrong[0],
        "intent_miss",
        "decisive",
        "Off.",
        0,
        None,
        None,
    )
    assert rows_of(workspace, "decisive, root_finding_id")[0] == (2, wrong[1])
    record(workspace, "moved_roots", wrong[0], "new", None, "user")
    assert rows_of(workspace, STATE)[0] == ("fail", 2, "intent_miss", 0, "user")
    selection = workspace.snapshot().select(Filter(modes=("intent_miss",)))
    assert selection.rows("SELECT finding_id, added FROM findings WHERE is_root") == [("new", True)]
    assert [stored.diagnosis.root_cause.owner for stored in selection.scan()] == ["user"]


def test_labels_filter_and_scores_join_the_measures(workspace, wrong):
    before = workspace.snapshot().select()
    record(workspace, "labels_mine", wrong[0], "tag", "odd")
    record(workspace, "labels_mine", "deleted long ago", "tag", "odd")
    record(workspace, "scores_mine", wrong[0], "satisfaction", 3)
    after = workspace.snapshot().select()
    assert rows_of(workspace, "task_id", labels=(("tag", "odd"),)) == [("wrong",)]
    assert rows_of(workspace, "task_id", labels=(("tag", ""),)) == [("right",)]
    assert after.rows("SELECT run, value FROM labels") == [("run", "odd")]
    assert after.rows("SELECT name, value FROM measures WHERE source = 'judge'") == [
        ("satisfaction", 3.0)
    ]
    assert after.key != before.key
    assert after.findings_key == before.findings_key


def test_a_block_that_raises_commits_nothing(workspace, wrong):
    record(workspace, "labels_mine", wrong[0], "tag", "kept")
    with pytest.raises(KeyError), workspace.database() as database:
        database.execute("DELETE FROM labels_mine")
        raise KeyError
    assert workspace.snapshot().select().rows("SELECT value FROM labels") == [("kept",)]
