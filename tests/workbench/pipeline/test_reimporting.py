import json
import shutil

import pytest

from tests.support.native import TOOLS, booking, bookings
from tests.support.workspaces import contents_of, rows_of, write_log
from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.pipeline import staging
from workbench.pipeline.importing import import_logs
from workbench.store.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "logs" / "nightly.jsonl", bookings(3))


def names(workspace):
    return [(run.name, run.trajectories) for run in workspace.runs()]


def test_an_unchanged_file_is_not_even_read(workspace, log, monkeypatch):
    import_logs(workspace, [log])
    manifest = (workspace.path / "manifest.json").read_bytes()
    monkeypatch.setattr(staging, "read", lambda *_: pytest.fail("it was read again"))
    report = import_logs(workspace, [log])
    assert (report.added, report.unchanged, report.runs) == (0, 3, ("nightly",))
    assert (workspace.path / "manifest.json").read_bytes() == manifest


def test_a_growing_file_adds_only_its_new_records(workspace, log):
    import_logs(workspace, [log])
    before = rows_of(workspace, "trajectory_id")
    report = import_logs(workspace, [write_log(log, bookings(5))])
    assert (report.added, report.unchanged) == (2, 3)
    assert rows_of(workspace, "trajectory_id")[:3] == before


def test_a_growing_folder_reads_only_its_new_files(workspace, log):
    import_logs(workspace, [log.parent])
    write_log(log.with_name("weekly.jsonl"), bookings(2))
    assert import_logs(workspace, [log.parent]).added == 2
    assert names(workspace) == [("nightly", 3), ("weekly", 2)]


def test_a_moved_copy_duplicates_nothing(workspace, log, tmp_path):
    import_logs(workspace, [log])
    assert import_logs(workspace, [shutil.copy(log, tmp_path)]).unchanged == 3
    assert names(workspace) == [("nightly", 3)]


def test_an_unrelated_file_of_the_same_name_gets_its_own_run(workspace, log, tmp_path):
    import_logs(workspace, [log])
    other = write_log(tmp_path / "other" / log.name, bookings(2, reply="Booked it."))
    report = import_logs(workspace, [other])
    assert names(workspace) == [("nightly", 3), ("nightly-2", 2)]
    assert "the run nightly holds another job" in report.notes[0].text


def test_a_named_run_collects_several_files_as_further_trials(workspace, log, tmp_path):
    import_logs(workspace, [log])
    other = write_log(tmp_path / "again.jsonl", bookings(1, reply="Booked it."))
    import_logs(workspace, [other], ImportOptions(run="nightly"))
    assert rows_of(workspace, tasks=("t0",)) == [("nightly", "t0", 0), ("nightly", "t0", 1)]


@pytest.mark.parametrize("first", [None, "mine"])
def test_a_renamed_run_is_found_again(workspace, log, first):
    import_logs(workspace, [log], ImportOptions(run=first))
    workspace.rename_run(first or "nightly", "baseline")
    import_logs(workspace, [write_log(log, bookings(4))])
    assert names(workspace) == [("baseline", 4)]


def test_new_tools_update_the_trajectories_and_are_remembered(workspace, log, tmp_path):
    tools = tmp_path / "tools.json"
    tools.write_text(json.dumps(TOOLS))
    import_logs(workspace, [log])
    before = rows_of(workspace, "trajectory_id, trial")
    report = import_logs(workspace, [log], ImportOptions(tools=(str(tools),)))
    assert (report.added, report.updated) == (0, 3)
    assert rows_of(workspace, "trajectory_id, trial") == before
    import_logs(workspace, [write_log(log, bookings(4))])
    assert rows_of(workspace, "catalogue IS NOT NULL") == [(True,)] * 4


def test_new_outcomes_update_only_the_trajectories_that_they_name(workspace, tmp_path):
    log = write_log(tmp_path / "bare.jsonl", bookings(3, success=None))
    import_logs(workspace, [log])
    before = rows_of(workspace, "trajectory_id")
    outcomes = write_log(tmp_path / "outcomes.jsonl", [{"task_id": "t1", "success": True}])
    report = import_logs(workspace, [log], ImportOptions(outcomes=(str(outcomes),)))
    assert (report.updated, report.unchanged) == (1, 2)
    assert rows_of(workspace, "trajectory_id") == before
    assert rows_of(workspace, "outcome") == [(None,), (True,), (None,)]
    assert any("joined 1 of 3" in note.text for note in workspace.snapshot().import_log().notes)


def test_a_conversation_that_went_on_replaces_its_beginning(workspace, tmp_path):
    whole = booking("t", "amber")
    log = write_log(tmp_path / "live.jsonl", [{**whole, "messages": whole["messages"][:2]}])
    import_logs(workspace, [log])
    report = import_logs(workspace, [write_log(log, [whole])])
    assert (report.added, report.updated) == (0, 1)
    assert rows_of(workspace, "trial, message_count") == [(0, 4)]


def test_an_overwritten_file_loses_nothing(workspace, log):
    import_logs(workspace, [log])
    report = import_logs(workspace, [write_log(log, bookings(1, reply="Another answer."))])
    assert names(workspace) == [("nightly", 3), ("nightly-2", 1)]
    assert "another job has taken the place of nightly" in report.notes[0].text


def test_repeats_are_numbered_without_displacing_logged_trials(workspace, tmp_path):
    records = [booking("t", reply=reply) for reply in "aab"] + [booking("t", reply="c", trial=1)]
    report = import_logs(workspace, [write_log(tmp_path / "run.jsonl", records)])
    replies = {
        stored.trajectory.trial: stored.trajectory.messages[-1].content
        for stored in workspace.snapshot().select().scan()
    }
    assert replies == {0: "a", 1: "c", 2: "b"}
    assert any("stored once: 1" in note.text for note in report.notes)


@pytest.mark.parametrize("seeds", ["abc", "aaa", "aba"])
def test_one_conversation_without_trial_numbers_is_several_trials(workspace, tmp_path, seeds):
    records = [booking("t", metadata={"seed": seed}) for seed in seeds]
    log = write_log(tmp_path / "run.jsonl", records)
    import_logs(
        workspace, [log, write_log(tmp_path / "copy.jsonl", records)], ImportOptions(run="run")
    )
    assert import_logs(workspace, [write_log(log, records)]).unchanged == 3
    assert rows_of(workspace, "trial") == [(0,), (1,), (2,)]


def test_a_file_of_several_models_is_split_unless_the_run_is_named(workspace, tmp_path):
    log = write_log(tmp_path / "mix.jsonl", bookings(2, model="a") + bookings(1, model="b"))
    import_logs(workspace, [log])
    import_logs(workspace, [log], ImportOptions(run="both"))
    assert names(workspace) == [("mix/a", 2), ("mix/b", 1), ("both", 3)]


def test_a_second_model_in_a_growing_file_duplicates_nothing(workspace, tmp_path):
    first = bookings(2, model="a")
    log = write_log(tmp_path / "mix.jsonl", first)
    import_logs(workspace, [log])
    import_logs(workspace, [write_log(log, first + bookings(1, model="b"))])
    assert names(workspace) == [("mix", 2), ("mix/b", 1)]


def test_a_deleted_run_comes_back_with_the_same_ids(workspace, log):
    other = write_log(log.with_name("weekly.jsonl"), bookings(2, reply="Booked."))
    import_logs(workspace, [log, other])
    before = rows_of(workspace, "trajectory_id, root_finding_id")
    workspace.delete_run("nightly")
    assert rows_of(workspace, "trajectory_id, root_finding_id") == before[3:]
    assert [entry.label for entry in workspace.snapshot().import_log().files] == [str(other)]
    assert import_logs(workspace, [log, other]).added == 3
    assert sorted(rows_of(workspace, "trajectory_id, root_finding_id")) == sorted(before)


def test_bad_records_are_set_aside_and_kept(workspace, log):
    lines = log.read_text().splitlines()
    log.write_text("\n".join([lines[0], '{"messages": [{"role": ', *lines[1:]]) + "\n")
    report = import_logs(workspace, [log])
    assert report.sentence() == "Imported 3 trajectories into 1 run; 1 bad record set aside."
    [record] = workspace.snapshot().import_log("nightly").bad_records
    assert (record.file, record.line) == (str(log), 2)


def test_a_named_file_without_one_good_record_imports_nothing(workspace, log):
    broken = write_log(log.with_name("broken.jsonl"), [{"messages": [{"content": 1}]}] * 2)
    with pytest.raises(WorkbenchError, match=r"broken\.jsonl"):
        import_logs(workspace, [log, broken], ImportOptions(format="native"))
    assert workspace.runs() == []
    report = import_logs(workspace, [log.parent], ImportOptions(format="native"))
    assert (report.added, [item.file for item in report.skipped]) == (3, [str(broken)])


def test_the_size_of_shards_changes_nothing_that_a_reader_sees(tmp_path, monkeypatch):
    log = write_log(tmp_path / "run.jsonl", bookings(7) + bookings(7, reply="Again."))
    whole, pieces = Workspace(tmp_path / "whole"), Workspace(tmp_path / "pieces")
    import_logs(whole, [log])
    monkeypatch.setattr(staging, "SHARD_ROWS", 3)
    import_logs(pieces, [log])
    assert len(list(pieces.path.rglob("*.records.parquet"))) == 5
    assert contents_of(pieces) == contents_of(whole)


def test_a_corrected_mapping_replaces_the_earlier_reading(workspace, tmp_path):
    table, mapping = tmp_path / "run.csv", tmp_path / "mapping.json"
    table.write_text("shelf,ticket,ask,tool\nS,A-1,Book a room.,book_room\n")
    for column in ("shelf", "ticket"):
        columns = {"task_id": column, "request": "ask", "tool": "tool"}
        mapping.write_text(json.dumps({"columns": columns}))
        import_logs(workspace, [table], ImportOptions(mapping=str(mapping)))
    assert rows_of(workspace) == [("run", "A-1", 0)]
