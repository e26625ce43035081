import gc
import json
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.native import booking, bookings
from tests.support.workspaces import contents_of, files_of, rows_of, workspace_of, write_log
from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.importing import import_logs
from workbench.pipeline.refreshing import WAITING
from workbench.store.manifest import read_manifest
from workbench.store.transaction import transaction
from workbench.store.workspace import Workspace

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and file size limits")


@pytest.fixture
def workspace(tmp_path):
    return workspace_of(tmp_path, {"old": bookings(3)})


@pytest.fixture
def change(tmp_path, workspace):
    """An import that both updates a stored trajectory and adds one."""
    log = write_log(tmp_path / "change.jsonl", [booking("t1", success=False), booking("new")])
    return lambda: import_logs(Workspace(workspace.path), [log], ImportOptions(run="old"))


def in_child(work):
    """Run a function in a copy of this process, and return its exit status."""
    if (child := os.fork()) == 0:
        try:
            work()
        except WorkbenchError:
            os._exit(2)
        except BaseException:
            os._exit(1)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def leftovers(workspace):
    names = {path.name for path in (workspace.path / "shards").iterdir()}
    return names - read_manifest(workspace.path).files | set(workspace.path.glob("staging-*"))


def test_an_import_killed_at_any_rename_leaves_the_workspace_as_it_was(workspace, change):
    before, manifest = contents_of(workspace), read_manifest(workspace.path)
    stored = files_of(workspace.path / "shards")

    def killed_after(allowed):
        rename, left = Path.replace, iter(range(allowed, -1, -1))

        def counted(path, target):
            if next(left) == 0:
                os.kill(os.getpid(), signal.SIGKILL)
            return rename(path, target)

        Path.replace = counted
        change()

    kills = 0
    while in_child(lambda: killed_after(kills)) == -signal.SIGKILL:  # noqa: B023
        assert read_manifest(workspace.path) == manifest
        assert stored.items() <= files_of(workspace.path / "shards").items()
        kills += 1
    assert kills > 20
    assert contents_of(workspace) != before
    assert rows_of(workspace, "task_id, outcome")[1::2] == [("t1", False), ("new", True)]


@pytest.mark.parametrize("room", [0, 1_000, 6_000])
def test_a_full_disk_leaves_the_workspace_as_it_was(workspace, change, room):
    import resource

    def without_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        change()

    before = contents_of(workspace)
    assert in_child(without_room) == 2
    assert contents_of(workspace) == before
    assert not leftovers(workspace)


def test_a_second_import_waits_for_the_first(workspace, tmp_path):
    logs = [write_log(tmp_path / f"{name}.jsonl", bookings(2, reply=name)) for name in "ab"]
    waiting = threading.Semaphore(0)

    def progress(stage, *_):
        if stage == WAITING:
            waiting.release()

    with ThreadPoolExecutor() as pool:
        with transaction(workspace.path):
            imports = [pool.submit(import_logs, workspace, [log], None, progress) for log in logs]
            assert all(waiting.acquire(timeout=60) for _ in logs)
        assert [done.result().added for done in imports] == [2, 2]
    assert sorted(run.name for run in workspace.runs()) == ["a", "b", "old"]
    assert len(set(rows_of(workspace, "position"))) == 7


def test_an_open_snapshot_outlives_the_deletion_of_its_run(workspace, change):
    selection = workspace.snapshot().select()
    workspace.delete_run("old")
    assert workspace.snapshot().select().count() == 0
    assert len(list(selection.scan())) == 3
    del selection
    gc.collect()
    change()
    assert not leftovers(workspace)


def test_a_newer_format_is_refused_and_untouched(workspace, change):
    (workspace.path / "manifest.json").write_text(json.dumps({"format": 4, "runs": "other"}))
    before = files_of(workspace.path)
    for attempt in (change, workspace.snapshot, lambda: workspace.delete_run("old")):
        with pytest.raises(WorkbenchError, match=r"format version 4.*upgrade"):
            attempt()
    assert files_of(workspace.path) == before


def test_damage_is_named(workspace, tmp_path):
    next(workspace.path.rglob("*.records.parquet")).unlink()
    with pytest.raises(WorkbenchError, match=r"records\.parquet is gone"):
        workspace.snapshot()
    (workspace.path / "manifest.json").write_text("{")
    with pytest.raises(WorkbenchError, match=r"manifest\.json is damaged"):
        Workspace(workspace.path)
    with pytest.raises(WorkbenchError, match="not a folder"):
        Workspace(workspace.path / "manifest.json")


def test_files_of_others_are_never_swept(workspace, change):
    note = workspace.path / "shards" / "notes.parquet"
    note.write_text("mine")
    change()
    assert note.read_text() == "mine"
