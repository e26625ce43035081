import gzip
import json
import shutil

import pytest

from tests.support.imports import lines, load, saved
from tests.support.native import TOOLS, booking, bookings
from workbench.errors import WorkbenchError


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "logs [old]"
    saved(root / "runs" / "gpt-3.5.jsonl", bookings(2))
    saved(root / "runs" / "large.jsonl.gz", gzip.compress(lines(bookings(3)).encode()))
    saved(root / "tools.json", json.dumps(TOOLS))
    saved(root / "README.md", "| tool | arguments |\n|---|---|\n| a | b |\n")
    saved(root / "chart.png", b"\x89PNG\r\n\x1a\n" + bytes(200))
    saved(root / "grades.csv", "task_id,success\nt0,pass\n")
    saved(root / "settings.json", '{"model": "m", "name": "Friday", "retries": 3}')
    saved(root / ".workbench" / "copy.jsonl", bookings(2))
    return root


@pytest.mark.parametrize("packed", [False, True])
def test_a_mixed_folder_gives_its_logs_and_lists_the_rest(folder, packed):
    result = load(shutil.make_archive(folder.parent / "all", "zip", folder) if packed else folder)
    assert [source.run for source in result.plan.sources] == ["gpt-3.5", "large"]
    skipped = {one.file.rpartition("/")[2]: one.reason for one in result.plan.skipped}
    assert set(skipped) == {"README.md", "chart.png", "grades.csv", "settings.json"}
    assert "--outcomes" in skipped["grades.csv"]
    assert [len(t.catalogue.tools) for t in result.trajectories] == [2] * 5
    assert "tools.json was used for the logs beside it" in result.notes


def test_a_nearby_catalogue_of_other_tools_is_not_used(folder):
    saved(folder / "tools.json", json.dumps(TOOLS).replace("_room", "_flight"))
    result = load(folder)
    assert {t.catalogue for t in result.trajectories} == {None}
    assert "no tool of tools.json; it was not used" in result.notes


def test_a_log_keeps_its_own_tools(folder):
    log = saved(folder / "own.jsonl", [booking("a", tools=TOOLS[1:]), booking("b")])
    own, given = (t.catalogue for t in load(log, tools=folder / "tools.json").trajectories)
    assert (len(own.tools), own.supplied, len(given.tools), given.supplied) == (1, False, 2, True)


def test_a_folder_may_be_both_the_logs_and_the_tools(folder):
    assert [len(t.catalogue.tools) for t in load(folder, tools=folder).trajectories] == [2] * 5


def test_a_catalogue_alone_is_imported_without_trajectories(folder):
    result = load(folder / "tools.json")
    assert not result.trajectories
    assert [tool.name for tool in result.catalogues[0].tools] == ["get_room", "book_room"]


def test_tools_that_are_none_are_refused(folder):
    with pytest.raises(WorkbenchError, match=r"settings\.json: it defines no tools"):
        load(folder / "runs", tools=saved(folder / "settings.json", '{"retries": 3}'))


def test_patterns_expand_and_no_file_is_read_twice(tmp_path):
    for name in ("a/results.jsonl", "b/results.jsonl", "b/other.jsonl"):
        saved(tmp_path / name, bookings(2))
    plan = load(tmp_path / "**" / "res*.jsonl", tmp_path / "a").plan
    assert [source.run for source in plan.sources] == ["a/results", "b/results"]


def test_many_files_of_one_trajectory_are_one_run(tmp_path):
    for record in bookings(5):
        saved(tmp_path / "friday" / f"{record['task_id']}.json", json.dumps(record, indent=1))
    result = load(tmp_path)
    assert {source.run for source in result.plan.sources} == {"friday"}
    assert {source.run for source in load(tmp_path, run="mine").plan.sources} == {"mine"}
    assert "5 files of one trajectory each" in result.notes


def test_the_fingerprint_follows_the_file_its_catalogue_and_the_options(folder):
    def fingerprint(**options):
        return load(folder, **options).plan.sources[0].fingerprint

    seen = [fingerprint(), fingerprint(run="x")]
    assert fingerprint() == seen[0]
    saved(folder / "tools.json", json.dumps(TOOLS[1:]))
    seen.append(fingerprint())
    saved(folder / "runs" / "gpt-3.5.jsonl", bookings(4))
    assert len({*seen, fingerprint()}) == 4


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("absent.jsonl", {}, "no such file or folder"),
        ("*.txt", {}, "No file matches"),
        ("empty", {}, "Found no logs in"),
        ("run.jsonl", {"format": "yaml"}, "no format 'yaml'; the formats are"),
    ],
)
def test_nothing_to_import_is_said_plainly(path, options, message, tmp_path):
    (tmp_path / "empty").mkdir()
    saved(tmp_path / "run.jsonl", bookings(1))
    with pytest.raises(WorkbenchError, match=message):
        load(tmp_path / path, **options)


def test_a_pattern_that_the_shell_expanded_skips_what_is_no_log(folder):
    result = load(*sorted(folder.glob("[!.]*")))
    assert len(result.trajectories) == 5
    skipped = {one.file.rpartition("/")[2] for one in result.plan.skipped}
    assert skipped == {"README.md", "chart.png", "grades.csv", "settings.json"}
    with pytest.raises(WorkbenchError, match=r"README\.md"):
        load(folder / "README.md")


@pytest.mark.parametrize(
    ("name", "content"), [("a.jsonl", ""), ("a.json", "not JSON"), ("a.log", "{oops")]
)
def test_a_damaged_log_among_named_files_stops_the_import(folder, name, content):
    with pytest.raises(WorkbenchError, match=name):
        load(folder / "runs", saved(folder / name, content))
