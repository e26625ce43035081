"""A watched folder's plan, extended by what has changed, is the plan of the whole folder."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.native import bookings
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.planning import plan_import
from workbench.pipeline.replanning import StandingPlan
from workbench.store.workspace import Workspace

SIZE = 40
LAYOUTS = {
    "flat": {"t{}.json": "record"},
    "beside": {"t{}.traj.json": "messages", "t{}.result.json": "result"},
    "folders": {"t{}/messages.json": "messages", "t{}/result.json": "result"},
}


def write_attempt(job, layout, number):
    record = bookings(number + 1)[number]
    parts = {"record": record, "messages": record["messages"], "result": {"success": True}}
    written = []
    for name, part in LAYOUTS[layout].items():
        written.append(path := job / name.format(number))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(parts[part]))
    return list(map(str, written))


def standing(tmp_path, layout):
    job = tmp_path / "job"
    for number in range(SIZE):
        write_attempt(job, layout, number)
    return job, StandingPlan(Workspace(tmp_path / "workspace"), [job], ImportOptions())


def by_file(planned):
    return {source.file: source for source in planned.plan.sources}


def whole(tmp_path):
    return plan_import(Workspace(tmp_path / "workspace"), [tmp_path / "job"], ImportOptions())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_new_and_rewritten_attempts_are_planned_as_with_all_the_others(tmp_path, layout):
    job, plan = standing(tmp_path, layout)
    for number, total in ((SIZE, SIZE + 1), (7, SIZE + 1), (SIZE + 1, SIZE + 2)):
        extended = by_file(plan.after(write_attempt(job, layout, number)))
        assert (len(extended), extended) == (total, by_file(whole(tmp_path)))


def test_a_file_written_under_another_name_first_needs_no_whole_plan(tmp_path):
    job, plan = standing(tmp_path, "flat")
    written = [str(job / "draft.tmp"), *write_attempt(job, "flat", SIZE)]
    assert by_file(plan.after(written)) == by_file(whole(tmp_path))


def test_a_removed_attempt_takes_a_whole_plan(tmp_path):
    job, plan = standing(tmp_path, "folders")
    shutil.rmtree(job / "t9")
    assert plan.after([str(job / "t9")]) is None


def test_another_run_takes_a_whole_plan(tmp_path):
    job, plan = standing(tmp_path, "flat")
    other = job / "other.jsonl"
    other.write_text("\n".join(map(json.dumps, bookings(60))))
    assert plan.after([str(other)]) is None


def test_attempts_that_a_table_of_results_lists_are_never_taken_for_lost(tmp_path):
    job = tmp_path / "job"
    for number in range(SIZE):
        path = Path(job, f"t{number}", "messages.json")
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(bookings(number + 1)[number]["messages"]))
    rows = (f"t{number},true\n" for number in range(SIZE))
    (job / "results.csv").write_text("task_id,success\n" + "".join(rows))
    plan = StandingPlan(Workspace(tmp_path / "workspace"), [job], ImportOptions())
    assert all(source.verdicts for source in plan.whole.plan.sources)
    path.write_text(path.read_text() + "\n")
    extended = plan.after([str(path)])
    assert extended is None or by_file(extended) == by_file(whole(tmp_path))
