"""`version_2` is a used workspace as the second release left it. Never write it again.

Its run `baseline` was imported as `monday.jsonl`, whose last conversation then grew and got a new
id. `tuesday` was uploaded with a file of outcomes, and its evidence was fixed by `workbench learn`.
"""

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
from workbench.store.workspace import Workspace

FORMER_ID, GROWN_ID = "smjb25btbjbj", "essvprb2eusg"


@pytest.fixture
def workspace(tmp_path):
    project = shutil.copytree(Path(__file__).with_name("version_2"), tmp_path / "rooms")
    for path in (project / "workspace").rglob("*.json"):
        path.write_text(path.read_text().replace("/tmp/rooms", project.as_posix()))
    (project / "workbench.toml").write_text("[attempts]\nuse = false")
    return Workspace(project / "workspace")


def assert_whole(workspace):
    refresh(workspace)
    assert workspace.snapshot().load(FORMER_ID).id == GROWN_ID
    [token] = parse_qs(list_views(workspace)["Chosen"])["ids"]
    assert rows_of(workspace, "task_id, verdict", ids=token) == [("live", "pass")]
    assert len(Journal(workspace).entries("finding", "note")) == 2
    assert find_orphans(workspace.snapshot()) == []
    assert "Teal again" in set(workbench.load(workspace.path).clusters()["name"])
    assert all(has for (has,) in rows_of(workspace, "catalogue NOTNULL", runs=("baseline",)))
    assert rows_of(workspace, "outcome, verdict, basis", runs=("tuesday",)) == [
        *[(True, "pass", "passing_attempts")] * 2,
        (False, "fail", "passing_attempts"),
    ]


def test_it_opens_whole(workspace):
    assert_whole(workspace)


def test_its_log_grows_and_its_upload_comes_again(workspace):
    project, live = workspace.path.parent, booking("live", "teal", success=None)
    live["messages"].append({"role": "user", "content": "Thanks."})
    log = write_log(project / "monday.jsonl", [*bookings(5), live])
    (again := workspace.cache_dir / "upload-ba9876543210").mkdir()
    report = import_logs(workspace, [log, shutil.copy(project / "tuesday.jsonl", again)])
    assert (report.added, report.runs) == (1, ("baseline", "tuesday"))
    assert len(workspace.snapshot().load(FORMER_ID).trajectory.messages) == 5
    assert_whole(workspace)


def test_a_rerun_of_its_log_is_a_new_run(workspace):
    log = write_log(workspace.path.parent / "monday.jsonl", bookings(4, reply="Again."))
    assert import_logs(workspace, [log]).runs == ("monday",)
    assert_whole(workspace)
