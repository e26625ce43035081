"""Small batches keep a workspace small, and a trajectory that is sent again stays one."""

from msgspec.structs import replace

from classifiers import Message, Trajectory
from tests.support.native import booking
from tests.support.reviewing import attempt
from tests.support.workspaces import contents_of, rows_of, write_log
from workbench.pipeline.batches import store_batch, stored_at
from workbench.pipeline.importing import import_logs
from workbench.review.journal import Journal
from workbench.store.compaction import SMALL_SHARDS
from workbench.store.manifest import read_manifest
from workbench.store.workspace import Workspace


def chat(task, *turns):
    roles = ("user", "assistant")
    return Trajectory(tuple(Message(roles[n % 2], t) for n, t in enumerate(turns)), task_id=task)


def test_a_trajectory_is_replaced_under_its_name(tmp_path):
    workspace = Workspace(tmp_path)
    first = {"trace 1": chat("a", "Hello."), "trace 2": chat("a", "Hello.")}
    assert store_batch(workspace, {"shop": first}, "otel").added == 2
    Journal(workspace).tag(attempt(workspace, "a"), "seen")
    workspace.rename_run("shop", "front")
    grown = chat("b", "Hello, where is my order?", "On its way.")
    report = store_batch(workspace, {"shop": first | {"trace 1": grown}}, "otel")
    assert (report.runs, report.added, report.updated, report.unchanged) == (("front",), 0, 1, 1)
    assert rows_of(workspace, "task_id, message_count", labels=(("tag", "seen"),)) == [("b", 2)]
    held = stored_at(workspace, "shop", ["trace 1", "trace 3"])
    assert held == {"trace 1": replace(grown, trial=held["trace 1"].trial)}


def test_small_imports_are_merged_under_an_open_reader(tmp_path):
    small, whole = Workspace(tmp_path / "small"), Workspace(tmp_path / "whole")
    records, log = (
        [booking(f"t{n}", "teal" if n % 2 else "amber") for n in range(14)],
        tmp_path / "run.jsonl",
    )
    for count in range(1, 15):
        import_logs(small, [write_log(log, records[:count])])
        if count == 5:
            reader = small.snapshot().select()
    import_logs(whole, [log])
    assert len(read_manifest(small.path).shards) == SMALL_SHARDS
    assert contents_of(small) == contents_of(whole)
    assert [one.trajectory.task_id for one in reader.scan()] == [f"t{n}" for n in range(5)]
