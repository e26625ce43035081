"""A team's own importer."""

import sys

import pytest

from tests.support.imports import load, saved
from workbench.errors import WorkbenchError
from workbench.importers.formats import own

IMPORTER = """
from classifiers import Message, Trajectory

def read(path):
    if path.suffix == ".log":
        for line in path.read_text().splitlines():
            task, mark = line.split()
            yield Trajectory((Message("user", task),), task_id=task, outcome=mark == "+")
"""


@pytest.fixture
def importers(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_ALLOW_CODE", "1")
    return (str(saved(tmp_path / "mine.py", IMPORTER)),)


def test_it_reads_its_files_and_leaves_the_others(tmp_path, importers):
    saved(tmp_path / "a.log", "fees +\nfuel -\n")
    saved(tmp_path / "b.jsonl", [{"task_id": "x", "messages": [], "success": False}])
    found = [(t.task_id, t.outcome) for t in load(tmp_path, importers=importers).trajectories]
    assert found == [("fees", True), ("fuel", False), ("x", False)]


def test_its_failure_names_the_file_and_its_line(tmp_path, importers):
    with pytest.raises(WorkbenchError, match=r"a\.log.*ValueError.*mine\.py, line 7"):
        load(saved(tmp_path / "a.log", "fees +\nbroken\n"), importers=importers)


def test_it_does_not_run_without_leave(tmp_path, importers, monkeypatch):
    monkeypatch.delenv("WORKBENCH_ALLOW_CODE")
    with pytest.raises(WorkbenchError, match="not a log of any known format"):
        load(saved(tmp_path / "a.log", "fees +\n"), importers=importers)


def test_a_file_without_the_function_is_refused(tmp_path, importers):
    with pytest.raises(WorkbenchError, match="defines no function"):
        load(tmp_path, importers=(str(saved(tmp_path / "mine.py", "x = 1")),))


def test_an_installed_package_needs_no_setting(tmp_path, importers, monkeypatch, request):
    saved(tmp_path / "mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    points = f"[{own.ENTRY_POINT_GROUP}]\nmine = mine:read\n"
    saved(tmp_path / "mine-1.dist-info/entry_points.txt", points)
    monkeypatch.syspath_prepend(tmp_path)
    own._load.cache_clear()
    request.addfinalizer(lambda: (own._load.cache_clear(), sys.modules.pop("mine")))
    assert load(saved(tmp_path / "a.log", "fees +\n")).trajectories[0].outcome is True
