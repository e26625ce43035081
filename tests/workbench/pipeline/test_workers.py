import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.support.native import bookings
from tests.support.trials import cancel, trial
from tests.support.workspaces import contents_of, rows_of, write_log
from workbench.errors import WorkbenchError
from workbench.pipeline import importing, staging
from workbench.pipeline.importing import import_logs
from workbench.store.workspace import Workspace


@pytest.fixture
def logs(tmp_path, monkeypatch):
    """Logs that make a dozen jobs, with repeats whose numbering depends on the order."""
    monkeypatch.setattr(staging, "_SMALLEST_JOB", 5_000)
    for name in ("a", "b"):
        write_log(tmp_path / "logs" / f"{name}.jsonl", bookings(120) + bookings(120, reply=name))
    # Attempts without references: held against passes at some tasks, and a consensus at others.
    for name in "cdef":
        records = [
            trial(
                cancel("W-71" if name == "cdef"[n % 4] else "W-17"),
                task=f"u{n}",
                success=name != "cdef"[n % 4] if n % 3 == 0 else None,
            )
            for n in range(40)
        ]
        write_log(tmp_path / "logs" / f"{name}.jsonl", records)
    return tmp_path / "logs"


@pytest.fixture
def alone(tmp_path, logs):
    workspace = Workspace(tmp_path / "alone")
    import_logs(workspace, [logs])
    return workspace


def assert_equal(one, other):
    assert len(one.snapshot().engine.manifest.shards) > 8
    assert one.snapshot().engine.manifest.shards == other.snapshot().engine.manifest.shards
    assert contents_of(one) == contents_of(other)
    assert len(set(rows_of(one, "basis", verdict="fail"))) == 3


def test_every_core_gives_what_one_process_gives(tmp_path, logs, alone, monkeypatch):
    monkeypatch.setattr(importing, "_PARALLEL_BYTES", 0)
    shared = Workspace(tmp_path / "shared")
    import_logs(shared, [logs])
    assert_equal(shared, alone)


@pytest.fixture
def cluster():
    """A scheduler's address, and the processes of its two workers by their addresses."""
    distributed = pytest.importorskip("distributed")
    with ExitStack() as stack:
        local = distributed.LocalCluster(
            n_workers=0, host="127.0.0.1", protocol="tcp://", dashboard_address=None
        )
        address = stack.enter_context(local).scheduler_address
        workers = []
        for name in ("0", "1"):
            flags = ["--no-nanny", "--no-dashboard", "--nthreads=1", "--host=127.0.0.1"]
            command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *flags]
            worker = subprocess.Popen([*command, "--name", name], stderr=subprocess.DEVNULL)
            stack.callback(worker.wait)
            stack.callback(worker.kill)
            workers.append(worker)
        local.wait_for_workers(2, timeout=120)
        yield local, workers


def test_a_cluster_that_loses_a_worker_gives_what_one_process_gives(tmp_path, logs, alone, cluster):
    local, workers = cluster
    killed = []

    def kill_a_busy_worker(stage, done, total):
        busy = [state for state in local.scheduler.workers.values() if state.processing]
        if stage == "Diagnosing" and 0 < done < total and busy and not killed:
            killed.append(workers[int(busy[0].name)])
            killed[0].kill()

    shared = Workspace(tmp_path / "shared")
    import_logs(shared, [logs], progress=kill_a_busy_worker, scheduler=local.scheduler_address)
    assert [worker.wait(10) < 0 for worker in killed] == [True]
    assert_equal(shared, alone)


def test_a_scheduler_without_workers_is_waited_for_aloud(tmp_path, logs):
    distributed = pytest.importorskip("distributed")
    said = []

    def give_up_waiting(stage, done, total):
        said.append(stage)
        if stage.startswith("Waiting"):
            raise KeyboardInterrupt

    flags = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=0, **flags) as local, pytest.raises(KeyboardInterrupt):
        address = local.scheduler_address
        import_logs(Workspace(tmp_path / "none"), [logs], None, give_up_waiting, address)
    assert said == [f"Waiting for a worker to join the Dask scheduler at {address}"]


def test_a_scheduler_that_cannot_be_reached_is_named(tmp_path, logs):
    pytest.importorskip("distributed")
    workspace = Workspace(tmp_path / "none")
    with pytest.raises(WorkbenchError, match="scheduler at nonsense://here cannot be reached"):
        import_logs(workspace, [logs], scheduler="nonsense://here")
    assert workspace.runs() == []
