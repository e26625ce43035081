"""What was given beside a log stays until it is replaced or removed."""

import json
import shutil

import pytest

from tests.support.native import TOOLS, booking, bookings
from tests.support.reviewing import attempt, flagged
from tests.support.workspaces import rows_of, write_log
from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.attaching import attach, detach
from workbench.pipeline.importing import import_logs
from workbench.review.journal import Journal
from workbench.store.workspace import Workspace

BARE = {"success": None, "expected_tool_calls": None, "match": None}
GIVEN = "outcome, reference_calls, catalogue IS NOT NULL"


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


def side_files(folder, passed=(False, True)):
    wanted = [{"name": "book_room", "arguments": {"room": "amber"}}]
    contents = {
        "tools": TOOLS,
        "outcomes": [{"task_id": f"t{n}", "success": one} for n, one in enumerate(passed)],
        "references": [
            {
                "task_id": f"t{n}",
                "query": log["messages"][0]["content"],
                "expected_tool_calls": wanted,
            }
            for n, log in enumerate(bookings(2))
        ],
    }
    folder.mkdir(parents=True)
    for kind, content in contents.items():
        (folder / f"{kind}.json").write_text(json.dumps(content))
    return {kind: (str(folder / f"{kind}.json"),) for kind in contents}


@pytest.mark.parametrize("ids", [{}, {"task_id": None}], ids=["by id", "by request"])
def test_they_outlast_their_files_and_a_copy_of_the_log(workspace, tmp_path, ids):
    records, files = bookings(2, **BARE, **ids), side_files(tmp_path / "first")
    tools = files.pop("tools")
    import_logs(
        workspace, [write_log(tmp_path / "first/run.jsonl", records)], ImportOptions(**files)
    )
    tools = (shutil.copy(tools[0], tmp_path),)
    shutil.rmtree(tmp_path / "first")
    again = write_log(tmp_path / "second/run.jsonl", records)
    report = import_logs(workspace, [again], ImportOptions(tools=tools))
    assert (report.added, report.updated) == (0, 2)
    assert rows_of(workspace, GIVEN) == [(False, 1, True), (True, 1, True)]
    assert import_logs(workspace, [write_log(tmp_path / "third/run.jsonl", records)]).unchanged == 2


def test_a_catalogue_that_lay_beside_the_log_stays(workspace, tmp_path):
    log = write_log(tmp_path / "logs/run.jsonl", bookings(2))
    (log.parent / "tools.json").write_text(json.dumps(TOOLS))
    import_logs(workspace, [log.parent])
    import_logs(workspace, [write_log(log, bookings(3))])
    assert rows_of(workspace, "catalogue IS NOT NULL") == [(True,)] * 3


def test_another_log_of_the_run_gets_references_but_no_outcomes(workspace, tmp_path):
    log = write_log(tmp_path / "a/one.jsonl", bookings(2, **BARE))
    import_logs(workspace, [log], ImportOptions(run="run", **side_files(tmp_path / "side")))
    other = write_log(tmp_path / "b/two.jsonl", bookings(1, reply="Again.", **BARE))
    import_logs(workspace, [other], ImportOptions(run="run"))
    assert rows_of(workspace, GIVEN)[2] == (None, 1, True)


def test_attaching_replacing_and_removing(workspace, tmp_path):
    records = [booking("t0", "teal", **BARE), booking("t1", **BARE | {"success": True})]
    log = write_log(tmp_path / "run.jsonl", records)
    import_logs(workspace, [log])
    before = rows_of(workspace, f"trajectory_id, {GIVEN}")
    attach(workspace, "run", ImportOptions(**side_files(tmp_path / "a", (False, False))))
    assert rows_of(workspace, GIVEN) == [(False, 1, True)] * 2
    assert flagged(workspace) == ["t0"]

    outcomes = side_files(tmp_path / "b", (True,))["outcomes"]
    report = attach(workspace, "run", ImportOptions(outcomes=outcomes))
    assert "joined 1 of 2" in report.notes[0].text
    assert import_logs(workspace, [log]).unchanged == 2
    assert rows_of(workspace, "outcome") == [(True,), (True,)]

    for kind in ("outcomes", "tools", "references"):
        detach(workspace, "run", kind)
    assert import_logs(workspace, [log]).unchanged == 2
    assert rows_of(workspace, f"trajectory_id, {GIVEN}") == before
    with pytest.raises(WorkbenchError, match="no attached tools"):
        detach(workspace, "run", "tools")


def test_a_review_follows_when_references_name_the_task(workspace, tmp_path):
    log = write_log(tmp_path / "run.jsonl", bookings(1, task_id=None, **BARE))
    import_logs(workspace, [log])
    Journal(workspace).tag(next(workspace.snapshot().select().scan()), "odd")
    attach(workspace, "run", ImportOptions(references=side_files(tmp_path / "a")["references"]))
    assert Journal(workspace).entries(trajectory_id=attempt(workspace, "t0").id)
    assert import_logs(workspace, [log]).unchanged == 1
