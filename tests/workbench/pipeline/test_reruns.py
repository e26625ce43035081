"""A run is one job or one stream, and what came with a source stays with it."""

import json
import os
import shutil
import time

import pytest

from tests.support.native import TOOLS, booking, bookings
from tests.support.reviewing import attempt
from tests.support.workspaces import files_of, rows_of, write_log
from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.attaching import attach, detach
from workbench.pipeline.importing import import_logs, preview_import
from workbench.review.journal import Journal
from workbench.store.workspace import Workspace

SECRET = "sk-proj-4f9Kq2Lx8Zt1Vb7Nw3Hs"


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


def rates(workspace):
    return (
        workspace.snapshot()
        .select()
        .rows(
            "SELECT run, count(outcome), count_if(outcome) FROM trajectories "
            "WHERE excluded IS NULL GROUP BY run ORDER BY min(position)"
        )
    )


def outcomes(path, *passed):
    rows = [{"task_id": f"t{n}", "success": one} for n, one in enumerate(passed)]
    return ImportOptions(outcomes=(str(write_log(path, rows)),))


def chat(request, *replies, **fields):
    said = [{"role": "assistant", "content": reply} for reply in replies]
    return {"messages": [{"role": "user", "content": request}, *said], **fields}


def write_job(folder, records):
    for record in records:
        place = folder / record["task_id"]
        write_log(place / "messages.json", [{"messages": record["messages"]}])
        write_log(place / "result.json", [{"success": record["success"]}])
    return folder


def test_a_job_with_equal_conversations_and_other_labels_is_another_run(workspace, tmp_path):
    for prompt in ("short", "long"):
        records = bookings(3, metadata={"prompt": prompt})
        import_logs(workspace, [write_log(tmp_path / prompt / "run.jsonl", records)])
    assert rates(workspace) == [("run", 3, 2), ("run-2", 3, 2)]
    assert rows_of(workspace, "run", metadata=(("prompt", "short"),)) == [("run",)] * 3


def test_a_rerun_does_not_join_the_run_that_was_named(workspace, tmp_path):
    log = write_log(tmp_path / "results.jsonl", bookings(3))
    import_logs(workspace, [log], ImportOptions(run="baseline"))
    write_log(log, [booking("t0"), *bookings(3)[1:]])
    [answer] = preview_import(workspace, [log], ImportOptions())
    assert (answer.run, answer.standing, answer.earlier) == ("results", "rerun", "baseline")
    assert rates(workspace) == [("baseline", 3, 2)]
    import_logs(workspace, [log])
    assert rates(workspace) == [("baseline", 3, 2), ("results", 3, 3)]


def test_a_rerun_of_a_job_that_names_no_tasks_is_a_new_run(workspace, tmp_path):
    log = tmp_path / "run.jsonl"
    for reply in ("Done.", "Booked."):
        import_logs(workspace, [write_log(log, bookings(3, task_id=None, reply=reply))])
    assert [run.trajectories for run in workspace.runs()] == [3, 3]


def test_a_rotating_log_without_ids_counts_each_conversation_once(workspace, tmp_path):
    log = tmp_path / "logs" / "app.jsonl"
    for day in range(3):
        if day:
            log.rename(log.with_name(f"app-{day}.jsonl"))
        write_log(log, [chat(f"Question {n} of day {day}, if I may?", "Yes.") for n in range(2)])
        import_logs(workspace, [log.parent])
    assert [(run.name, run.trajectories) for run in workspace.runs()] == [("app", 6)]


def test_an_older_export_of_a_session_takes_nothing_from_it(workspace, tmp_path):
    for name, replies in (("late", ("Looking.", "Found it.")), ("early", ("Looking.",))):
        session = chat("Where has my parcel got to today?", *replies, session_id="s1")
        import_logs(workspace, [write_log(tmp_path / f"{name}.jsonl", [session])])
    assert rows_of(workspace, "run, message_count") == [("late", 3)]


def test_a_beginning_that_two_conversations_share_is_neither_of_them(workspace, tmp_path):
    log, request = tmp_path / "app.jsonl", "Where has my parcel got to today?"
    import_logs(workspace, [write_log(log, [chat(request, "Looking."), chat("Hi.", "Hello.")])])
    first = rows_of(workspace, "trajectory_id")[0]
    grown = [chat(request, "Looking.", end) for end in ("Found.", "Lost.")]
    import_logs(workspace, [write_log(log, [*grown, chat("Hi.", "Hello.")])])
    assert {2} == {
        size
        for key, size in rows_of(workspace, "[trajectory_id], message_count")
        if tuple(key) == first
    }


@pytest.mark.parametrize("run", [None, "both"])
def test_outcomes_never_pass_to_a_later_job(workspace, tmp_path, run):
    log = write_log(tmp_path / "run.jsonl", bookings(2, success=None))
    failing = outcomes(tmp_path / "graded" / "outcomes.jsonl", False, False)
    import_logs(workspace, [log], ImportOptions(run, outcomes=failing.outcomes))
    write_log(log, [booking("t0", reply="Again."), booking("t1", reply="Again.", success=None)])
    import_logs(workspace, [log], ImportOptions(run))
    assert rows_of(workspace, "outcome") == [(False,), (False,), (True,), (None,)]
    attach(workspace, run or "run-2", outcomes(tmp_path / "later.jsonl", True, True))
    assert rows_of(workspace, "outcome") == [(False,), (False,), (True,), (True,)]


def test_outcomes_that_could_be_either_jobs_are_refused(workspace, tmp_path):
    for name in ("one", "two"):
        log = write_log(tmp_path / f"{name}.jsonl", bookings(2, reply=name))
        import_logs(workspace, [log], ImportOptions(run="both"))
    with pytest.raises(WorkbenchError, match=r"both .*one\.jsonl and .*two\.jsonl"):
        attach(workspace, "both", outcomes(tmp_path / "outcomes.jsonl", True, True))


def test_a_log_that_is_regraded_overrules_an_earlier_file_of_outcomes(workspace, tmp_path):
    log = write_log(tmp_path / "run.jsonl", bookings(2, success=None))
    import_logs(workspace, [log], outcomes(tmp_path / "outcomes.jsonl", False, False))
    import_logs(workspace, [write_log(log, bookings(2, success=True))])
    assert rates(workspace) == [("run", 2, 2)]


def test_a_rerun_gets_the_tools_as_their_file_now_has_them(workspace, tmp_path):
    tools, log = tmp_path / "side" / "tools.json", write_log(tmp_path / "run.jsonl", bookings(1))
    write_log(tools, []).write_text(json.dumps(TOOLS))
    import_logs(workspace, [log], ImportOptions(tools=(str(tools),)))
    tools.write_text(json.dumps(TOOLS[1:]))
    import_logs(workspace, [write_log(log, bookings(1, reply="Again."))])
    stored = workspace.snapshot().select().scan()
    assert [len(one.trajectory.catalogue.tools) for one in stored] == [2, 1]


def test_a_crash_keeps_its_note_outside_the_rate_of_a_resumed_job(workspace, tmp_path):
    crash = booking("t1", None, error="The sandbox died.")
    crash["messages"] = crash["messages"][:1]
    log = write_log(tmp_path / "run.jsonl", [booking("t0"), crash])
    import_logs(workspace, [log])
    Journal(workspace).add_note(attempt(workspace, "t1"), "Out of memory.")
    report = import_logs(workspace, [write_log(log, [booking("t0"), booking("t1")])])
    assert [answer.standing for answer in report.answers] == ["resumed"]
    assert rates(workspace) == [("run", 2, 2)]
    assert rows_of(workspace, "error, trial", labels=(("review", "note"),)) == [
        ("The sandbox died.", 1)
    ]


def test_a_folder_in_which_one_attempt_was_redone_is_a_whole_new_run(workspace, tmp_path):
    job = write_job(tmp_path / "job", bookings(6))
    import_logs(workspace, [job])
    import_logs(workspace, [write_job(job, [booking("t0")])])
    assert rates(workspace) == [("job", 6, 4), ("job-2", 6, 5)]
    assert import_logs(workspace, [shutil.copytree(job, tmp_path / "kept" / "copy")]).added == 0


def test_a_watched_folder_that_is_written_over_makes_one_new_run(workspace, tmp_path):
    job = write_job(tmp_path / "job", bookings(6))
    for file in job.rglob("*.json"):
        os.utime(file, (time.time() - 60,) * 2)
    import_logs(workspace, [job], idle_seconds=1e-6)
    for number in range(6):
        write_job(job, [booking(f"t{number}", reply="Again." if number != 2 else "Done.")])
        import_logs(workspace, [job], idle_seconds=1e-6)
        assert rates(workspace) == [("job", 6, 4), ("job-2", number + 1, number + 1)]


def test_a_mapping_stays_with_its_source_until_it_is_taken_off(workspace, tmp_path):
    table, mapping = tmp_path / "logs" / "run.csv", tmp_path / "mapping.json"
    text = "task_id,ticket,request,tool\nS,A-1,Book a room.,book_room\n"
    write_log(table, []).write_text(text)
    columns = {"task_id": "ticket", "request": "request", "tool": "tool"}
    mapping.write_text(json.dumps({"columns": columns}))
    import_logs(workspace, [table], ImportOptions(mapping=str(mapping)))
    mapping.unlink()
    import_logs(workspace, [write_log(table.with_name("other.jsonl"), bookings(1))])
    table.write_text(text + "T,A-2,Hi.,get_room\n")
    import_logs(workspace, [table.parent])
    assert rows_of(workspace, "task_id", runs=("run",)) == [("A-1",), ("A-2",)]
    detach(workspace, "run", "mapping")
    import_logs(workspace, [table])
    assert rows_of(workspace, "task_id", runs=("run",)) == [("S",), ("T",)]


def test_masking_stays_with_its_source_until_it_is_taken_off(workspace, tmp_path):
    def texts():
        return str([one.trajectory for one in workspace.snapshot().select().scan()])

    log = write_log(tmp_path / "logs" / "run.jsonl", bookings(1, reply=f"Used {SECRET}."))
    import_logs(workspace, [log])
    write_log(log, bookings(2, reply=f"Used {SECRET}."))
    import_logs(workspace, [log], ImportOptions(mask=True))
    import_logs(workspace, [write_log(log, bookings(3, reply=f"Used {SECRET}."))])
    import_logs(workspace, [shutil.copy(log, tmp_path / "archived.jsonl")])
    assert (rates(workspace), SECRET in texts()) == ([("run", 3, 2)], False)
    assert not any(SECRET.encode() in content for content in files_of(workspace.path).values())
    detach(workspace, "run", "mask")
    import_logs(workspace, [log])
    assert (rates(workspace), texts().count(SECRET)) == ([("run", 3, 2)], 3)


def test_a_catalogue_that_comes_after_its_log_is_applied_where_it_fits(workspace, tmp_path):
    import_logs(workspace, [write_log(tmp_path / "rooms.jsonl", bookings(2))])
    import_logs(workspace, [write_log(tmp_path / "cars.jsonl", bookings(1, tool="hire_car"))])
    (tools := tmp_path / "tools.json").write_text(json.dumps(TOOLS))
    report = import_logs(workspace, [tools])
    assert report.sentence() == "Imported 1 tool catalogue, applied to 1 run; 2 updated."
    assert rows_of(workspace, "run, catalogue IS NULL") == [("rooms", False)] * 2 + [("cars", True)]
