"""Following files as they are written, and removing what is old."""

import json
import subprocess
import sys
import time
from contextlib import closing

import pytest
from msgspec.structs import replace

from classifiers import Message, Trajectory
from tests.support.native import booking, bookings
from tests.support.reviewing import attempt
from tests.support.workspaces import contents_of, rows_of, write_log
from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.pipeline import staging
from workbench.pipeline.batches import store_batch
from workbench.pipeline.importing import import_logs
from workbench.pipeline.retention import expire
from workbench.pipeline.watching import watch
from workbench.review.journal import Journal
from workbench.store.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


def append(log, text):
    with log.open("a") as stream:
        stream.write(text)


def growing(workspace, path):
    return import_logs(workspace, [path], idle_seconds=3600)


def test_a_half_written_record_is_waited_for_but_not_for_ever(workspace, tmp_path):
    log, line = write_log(tmp_path / "run.jsonl", bookings(2)), json.dumps(booking("late"))
    append(log, f'{{"messages": 3}}\n{line[:90]}')
    assert [bad.line for bad in growing(workspace, log).bad_records] == [3]
    append(log, f"{line[90:]}\n{line[:90]}")
    report = growing(workspace, log)
    assert (report.added, report.bad_count) == (1, 1)
    assert [bad.line for bad in import_logs(workspace, [log]).bad_records] == [3, 5]


def test_a_conversation_is_under_way_until_its_file_is_idle(workspace, tmp_path):
    log = write_log(tmp_path / "one.jsonl", [booking("t", None, success=None)])
    several = write_log(tmp_path / "several.jsonl", bookings(2, success=None))
    import_logs(workspace, [log, several], idle_seconds=3600)
    states = [one.trajectory.under_way for one in workspace.snapshot().select().scan()]
    assert states == [True, False, False]
    assert import_logs(workspace, [log, several], idle_seconds=1e-6).updated == 1
    assert not attempt(workspace, "t").trajectory.under_way


def test_only_the_end_of_a_large_growing_file_is_read(workspace, tmp_path, monkeypatch):
    records = bookings(9, reply="Booked. " * 30_000)
    log = write_log(tmp_path / "run.jsonl", records[:5])
    growing(workspace, log)
    sizes, read = [], staging.read
    monkeypatch.setattr(staging, "read", lambda s, o: sizes.append(s.size) or read(s, o))
    rest = "".join(f"{json.dumps(record)}\n" for record in records[5:])
    for start in range(0, len(rest), 300_000):
        append(log, rest[start : start + 300_000])
        assert not growing(workspace, log).bad_count
    assert max(sizes) < 600_000
    assert workspace.snapshot().import_log().files[0].trajectories == 9
    import_logs(whole := Workspace(tmp_path / "whole"), [log])
    assert contents_of(workspace) == contents_of(whole)


def test_a_job_is_followed_from_an_empty_folder_to_its_outcomes(workspace, tmp_path):
    job = tmp_path / "job"
    with closing(watch(workspace, [job], ImportOptions(), 3600)) as results:
        assert isinstance(next(results), WorkbenchError)

        def after(path, content, wanted):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
            for _ in range(3):
                report = next(results)
                if (found := rows_of(workspace, "run, task_id, outcome")) == wanted:
                    break
            assert found == wanted
            return report

        texts = [json.dumps(one["messages"]) for one in bookings(6)]
        for number in range(4):
            (job / f"t{number}").mkdir(parents=True)
            (job / f"t{number}/messages.json").write_text(texts[number])
        rows = [("job", f"t{number}", None) for number in range(6)]
        after(job / "t4/messages.json", texts[4], rows[:5])
        report = after(job / "t5/messages.json", texts[5][:150], rows[:5])
        assert (report.bad_count, report.skipped) == (0, ())
        after(job / "t5/messages.json", texts[5], rows)
        after(job / "t0/result.json", '{"success": false}', [("job", "t0", False), *rows[1:]])


def test_the_command_keeps_importing(workspace, tmp_path):
    log = write_log(tmp_path / "logs/run.jsonl", bookings(1))
    command = [sys.executable, "-c", "from workbench.cli.main import main; main()", "import"]
    command += [log.parent, "--watch", "--workspace", workspace.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "Imported 1 trajectory" in process.stdout.readline()
            append(log, "".join(f"{json.dumps(booking(task))}\n" for task in "ab"))
            assert "Imported 2 trajectories" in process.stdout.readline()
        finally:
            process.terminate()


def test_retention_spares_reviews_other_runs_and_what_is_new(workspace, monkeypatch):
    now, day = time.time(), 86_400
    chat = Trajectory((Message("user", "Hello."), Message("assistant", "Hello.")))
    ages = {"old": now - 9 * day, "reviewed": now - 9 * day, "new": now + 7 * day, "untimed": None}
    logs = {task: replace(chat, task_id=task, started=at) for task, at in ages.items()}
    store_batch(workspace, {"live": logs, "kept": {"old": logs["old"]}}, "otel")
    Journal(workspace).add_note(attempt(workspace, "reviewed"), "Keep this.")
    assert [expire(workspace, ["live"], 7) for _ in range(2)] == [1, 0]
    monkeypatch.setattr(time, "time", lambda: now + 8 * day)
    assert expire(workspace, ["live"], 7) == 1
    assert rows_of(workspace, "run, task_id") == [
        ("live", "reviewed"),
        ("live", "new"),
        ("kept", "old"),
    ]
