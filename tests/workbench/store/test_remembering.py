"""A workspace remembers its settings, and its views follow their runs."""

import shutil
from urllib.parse import parse_qs

import pytest

import workbench
from tests.support.native import bookings
from tests.support.reviewing import flagged
from tests.support.workspaces import rows_of, workspace_of, write_log
from workbench.errors import WorkbenchError
from workbench.pipeline.refreshing import refresh
from workbench.review.views import list_views, save_view
from workbench.store.workspace import Workspace

MUTING = 'muted = ["incorrect_argument_value"]'


def in_folder(monkeypatch, folder, settings=None):
    folder.mkdir(exist_ok=True)
    monkeypatch.chdir(folder)
    if settings:
        (folder / "workbench.toml").write_text(settings)


def test_another_folders_settings_are_not_picked_up(tmp_path, monkeypatch):
    in_folder(monkeypatch, tmp_path / "home")
    path = workspace_of(tmp_path, {"run": bookings(2)}).path
    in_folder(monkeypatch, tmp_path / "elsewhere", MUTING)
    assert (refresh(Workspace(path)), flagged(Workspace(path))) == (0, ["t0"])
    analysed = workbench.analyze(write_log(tmp_path / "log.jsonl", bookings(2)))
    assert set(analysed.trajectories["verdict"]) == {"pass"}
    (tmp_path / "home/workbench.toml").write_text(MUTING)
    assert (refresh(Workspace(path)), flagged(Workspace(path))) == (1, [])


def test_its_settings_go_with_it(tmp_path, monkeypatch):
    in_folder(monkeypatch, tmp_path / "home", MUTING)
    workspace_of(tmp_path / "home", {"run": bookings(2)})
    in_folder(monkeypatch, tmp_path / "elsewhere")
    project = (tmp_path / "home").rename(tmp_path / "moved")
    assert Workspace(project / "workspace").settings_file == project / "workbench.toml"
    alone = Workspace(shutil.move(project / "workspace", tmp_path / "alone"))
    assert (refresh(alone), flagged(alone)) == (0, [])


def test_views_follow_their_runs_even_when_names_are_swapped(tmp_path):
    workspace = workspace_of(tmp_path, {"a": bookings(1), "b": bookings(2, reply="Booked.")})
    save_view(workspace, "Mine", "run=a&outcome=fail")
    workspace.rename_run("a", "spare")
    assert len(rows_of(workspace, runs=("a", "b"))) == 3
    with pytest.raises(WorkbenchError, match="now called 'spare'"):
        workspace.delete_run("a")
    workspace.rename_run("b", "a")
    workspace.rename_run("spare", "b")
    assert parse_qs(list_views(workspace)["Mine"]) == {"run": ["b"], "outcome": ["fail"]}
