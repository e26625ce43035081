"""A trajectory that grows or is read anew stays the one that people reviewed."""

import json

import pytest
from msgspec.structs import replace

from tests.support.library_logs import exchange
from tests.support.native import booking, bookings
from tests.support.readings import read as add_reading
from tests.support.reviewing import attempt, decide, flagged
from tests.support.workspaces import rows_of, write_log
from workbench.importers.base.options import ImportOptions
from workbench.importers.files import format as formats
from workbench.importers.files.logfile import LogFile
from workbench.pipeline import staging
from workbench.pipeline.importing import import_logs
from workbench.review.journal import Journal
from workbench.review.orphans import find_orphans
from workbench.review.transfer import export_reviews, import_reviews
from workbench.store import transaction
from workbench.store.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


def so_far(count, **fields):
    whole = booking("t", "teal", success=None, **fields)
    whole["messages"] += [{"role": "user", "content": "Thanks."}]
    return {**whole, "messages": whole["messages"][:count]}


def test_reviews_sets_and_old_ids_follow_a_conversation_as_it_grows(workspace, tmp_path):
    log = tmp_path / "live.jsonl"
    import_logs(workspace, [write_log(log, [so_far(3), booking("other")])])
    first = attempt(workspace, "t")
    decide(workspace, "t", "rejected")
    token, exported = workspace.save_ids([first.id]), export_reviews(workspace)
    for count in (4, 5):
        import_logs(workspace, [write_log(log, [so_far(count), booking("other")])])
    Journal(workspace).add_note(first, "Typed in a page that was opened earlier.")
    assert import_reviews(workspace, exported, "reviews.json").reviews == 0

    now = workspace.snapshot().load(first.id)
    assert (len(now.trajectory.messages), now.position) == (5, first.position)
    assert (flagged(workspace), find_orphans(workspace.snapshot())) == ([], [])
    assert len(Journal(workspace).entries(trajectory_id=now.id)) == 2
    assert rows_of(workspace, "trajectory_id", ids=token) == [(now.id,)]
    assert now.id == first.id


@pytest.mark.parametrize("task", ["t", None])
def test_a_reply_that_was_read_half_written_is_no_second_trial(workspace, tmp_path, task):
    log = tmp_path / "live.jsonl"
    for reply in ("", "I have boo", "I have booked it."):
        record = {**so_far(4, reply=reply), "task_id": task}
        import_logs(workspace, [write_log(log, [record])])
    assert [
        one.trajectory.messages[-1].content for one in workspace.snapshot().select().scan()
    ] == ["I have booked it."]


@pytest.mark.parametrize("killed", [False, True], ids=["whole", "killed after the commit"])
def test_a_mended_reader_reaches_an_unchanged_file(workspace, tmp_path, monkeypatch, killed):
    record = booking("t", "teal")
    record["messages"][1:1] = exchange("get_room", {"room": "amber"}, "Free.", 7)
    log = write_log(tmp_path / "run.jsonl", [booking("other"), record])
    blind = write_log(tmp_path / "blind.jsonl", [booking("other"), booking("t", "teal")])
    read = staging.read
    with monkeypatch.context() as earlier:
        earlier.setattr(formats, "_code_digest", lambda: "earlier")
        earlier.setattr(
            staging,
            "read",
            lambda source, options: read(replace(source, file=LogFile(str(blind))), options),
        )
        import_logs(workspace, [log])
    decide(workspace, "t", "rejected")
    Journal(workspace).add_missed(attempt(workspace, "t"), "loop", "waste", "Slow.", 1)
    add_reading(workspace, "t", quote="book_room")
    if killed:
        monkeypatch.setattr(transaction, "apply_moves", lambda *_: None)

    report = import_logs(workspace, [log])
    assert (report.added, report.updated, report.unchanged) == (0, 1, 1)
    assert (flagged(workspace), find_orphans(workspace.snapshot())) == ([], [])
    [missed] = Journal(workspace).entries("missed")
    assert (missed.remark.message, missed.remark.call) == (3, 1)
    assert Journal(workspace).entries("reading")[0].remark.message == 3


def test_reviews_follow_a_mapping_that_is_changed_and_changed_back(workspace, tmp_path):
    table, mapping = tmp_path / "run.csv", tmp_path / "mapping.json"
    table.write_text("shelf,ticket,ask,tool\nS,A-1,Book a room.,book_room\nT,A-2,Hi.,get_room\n")
    for column, task in (("shelf", "T"), ("ticket", "A-2"), ("shelf", "T")):
        columns = {"task_id": column, "request": "ask", "tool": "tool"}
        mapping.write_text(json.dumps({"columns": columns}))
        import_logs(workspace, [table], ImportOptions(mapping=str(mapping)))
        Journal(workspace).add_note(attempt(workspace, task), column)
    assert len(Journal(workspace).entries(trajectory_id=attempt(workspace, "T").id)) == 3


def test_files_that_turn_out_to_be_one_run_are_gathered(workspace, tmp_path):
    folder = tmp_path / "job"
    for number, record in enumerate(bookings(6)):
        (folder / f"{number}.json").parent.mkdir(exist_ok=True)
        (folder / f"{number}.json").write_text(json.dumps(record))
        import_logs(workspace, [folder])
        if not number:
            decide(workspace, "t0", "rejected")
    assert [(run.name, run.trajectories) for run in workspace.runs()] == [("job", 6)]
    assert flagged(workspace) == ["t3"]
    import_logs(workspace, [folder / "2.json"])
    assert [(run.name, run.trajectories) for run in workspace.runs()] == [("job", 6)]
