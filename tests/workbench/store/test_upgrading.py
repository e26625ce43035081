"""`version_1_reviewed` is a well-used workspace as the first release left it. Never write it again.

Its run `baseline` was imported as `monday.jsonl`; `tuesday` came with a file of outcomes.
"""

import json
import shutil
from pathlib import Path
from urllib.parse import parse_qs

import pytest

import workbench
from tests.support.native import booking, bookings
from tests.support.workspaces import rows_of, write_log
from workbench.pipeline.importing import import_logs
from workbench.pipeline.refreshing import refresh
from workbench.review.journal import Journal
from workbench.review.orphans import find_orphans
from workbench.review.views import list_views
from workbench.store.filters import Filter
from workbench.store.workspace import Workspace

FIXTURE = Path(__file__).with_name("version_1_reviewed")


@pytest.fixture
def workspace(tmp_path):
    """A copy, whose import log names the copies of its logs."""
    project = shutil.copytree(FIXTURE, tmp_path / "rooms")
    folder = project / "workspace"
    for path in (folder / "shards").iterdir():
        if path.suffix == ".json":
            path.write_text(path.read_text().replace("/tmp/rooms", project.as_posix()))
    return Workspace(folder)


def viewed(workspace, name):
    where = Filter.from_params(parse_qs(list_views(workspace)[name]))
    return (
        workspace.snapshot()
        .select(where)
        .rows("SELECT run, task_id FROM trajectories ORDER BY ALL")
    )


def assert_whole(workspace, first="baseline"):
    refresh(workspace)
    assert len(Journal(workspace).entries()) == 6
    assert find_orphans(workspace.snapshot()) == []
    assert rows_of(workspace, "task_id, verdict, root_owner", runs=(first,)) == [
        ("t0", "fail", "user"),
        ("t1", "fail", "undetermined"),
        ("t2", "pass", None),
        ("t3", "fail", "agent"),
        ("live", "pass", None),
    ]
    assert viewed(workspace, "Both") == [(r, t) for r in (first, "tuesday") for t in ("t0", "t3")]
    assert viewed(workspace, "Chosen") == [(first, "live")]
    assert "Teal again" in set(workbench.load(workspace.path).clusters()["name"])


def test_it_opens_whole_and_its_views_follow_a_rename(workspace):
    assert_whole(workspace)
    workspace.rename_run("baseline", "first")
    assert_whole(workspace, "first")


def test_a_run_is_deleted_whatever_tables_its_shards_have(workspace):
    workspace.delete_run("tuesday")
    refresh(workspace)
    assert {run for (run,) in rows_of(workspace, "run")} == {"baseline"}


def test_its_logs_are_read_again_and_nothing_is_lost(workspace):
    logs = workspace.path.parent
    write_log(logs / "monday.jsonl", [*bookings(4), booking("live", "teal", success=None)])
    report = import_logs(workspace, [logs / "monday.jsonl", logs / "tuesday.jsonl"])
    assert (report.added, report.runs) == (0, ("baseline", "tuesday"))
    assert len(workspace.snapshot().load("smjb25btbjbj").trajectory.messages) == 4
    assert_whole(workspace)
    assert json.loads((workspace.path / "manifest.json").read_text())["format"] == 3


def test_it_finds_the_settings_of_the_folder_where_it_was_made(workspace, tmp_path, monkeypatch):
    (workspace.path.parent / "workbench.toml").write_text('muted = ["loop"]')
    (tmp_path / "workbench.toml").write_text('muted = ["incorrect_argument_value"]')
    monkeypatch.chdir(tmp_path)
    assert workspace.settings.muted == ("loop",)
