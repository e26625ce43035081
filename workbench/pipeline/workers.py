"""Where jobs run: in this process, on every core, or on a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager
from importlib import import_module
from itertools import islice
from typing import Any, Protocol, TypeVar

import pyarrow as pa

from classifiers.engine.context import Context
from workbench.errors import WorkbenchError
from workbench.pipeline.progress import Progress, silent

Job = TypeVar("Job")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
_THREADED = frozenset(("onnxruntime", "torch", "tokenizers", "sklearn", "streamlit"))
"""Libraries that keep threads which Python does not count."""


class Workers(Protocol):
    """Runs a function on jobs. A job may be run more than once, so it must be repeatable."""

    def map(
        self, work: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[int, Result]]:
        """Each job's index and result, as they finish."""


@contextmanager
def workers_for(
    parallel: bool, scheduler: str | None = None, progress: Progress = silent
) -> Iterator[Workers]:
    """The cluster if one is named, else the cores if the work repays starting processes."""
    if scheduler:
        with _cluster(scheduler, progress) as workers:
            yield workers
    elif parallel:
        with _cores() as workers:
            yield workers
    else:
        yield InProcess()


def until_embedded(
    work: Callable[[Job], tuple[Result, list[str]]],
    jobs: Sequence[Job],
    context: Context,
    workers: Workers,
    progress: Progress,
) -> Iterator[tuple[int, Result]]:
    """Run jobs that may answer with texts whose vectors they lack, until each has a result.

    The texts are embedded here, in one process, and those jobs are run again.
    """
    waiting, embedded = list(range(len(jobs))), set[str]()
    while waiting:
        again, needed = [], set[str]()
        for index, (result, texts) in workers.map(work, [jobs[index] for index in waiting]):
            if texts:
                again.append(waiting[index])
                needed.update(texts)
            else:
                yield waiting[index], result
        if needed:
            progress("Embedding tools and requests", 0, 0)
            context.prepare(needed)
            # Workers that cannot see this process's vector cache would ask for ever.
            workers = InProcess() if needed & embedded else workers
            embedded |= needed
        waiting = sorted(again)


class InProcess:
    """Runs the jobs here, one after another."""

    def map(
        self, work: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[int, Result]]:
        return enumerate(map(work, jobs))


class _Processes:
    def __init__(self, pool: Executor, size: int) -> None:
        self._pool = pool
        self._size = size

    def map(
        self, work: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[int, Result]]:
        # A few at a time: with a backlog, loky prints a traceback when it is interrupted.
        waiting = enumerate(jobs)
        running: dict[Future[Result], int] = {}
        while True:
            for index, job in islice(waiting, 2 * self._size - len(running)):
                is_last = index >= len(jobs) - self._size
                running[self._pool.submit(_tidily, work, job, is_last)] = index
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


def _tidily(work: Callable[[Job], Result], job: Job, is_last: bool) -> Result:
    """Give memory back at the end of a stage. Between jobs, getting it again costs a twentieth."""
    try:
        return work(job)
    finally:
        if is_last:
            pa.system_memory_pool().release_unused()


class _Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client

    def map(
        self, work: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[int, Result]]:
        from distributed import as_completed

        submitted = (self._client.submit(work, job, pure=False) for job in jobs)
        running = {future: index for index, future in enumerate(submitted)}
        for future in as_completed(list(running), loop=self._client.loop):
            yield running.pop(future), future.result()


@contextmanager
def _cores() -> Iterator[Workers]:
    # Unlike the standard pool, loky need not fork a threaded server and never runs the caller's
    # script again, so it works from Streamlit, notebooks and scripts without a main guard.
    from joblib.externals import loky

    if loky.cpu_count() == 1:
        yield InProcess()
        return
    forking = can_fork()
    if forking:
        _preload()
    pool = loky.ProcessPoolExecutor(
        loky.cpu_count(),
        context=multiprocessing.get_context("fork") if forking else None,
        initializer=_start_worker,
        initargs=(os.getpid(),),
        env=_WORKER_ENVIRONMENT,
    )
    try:
        pool.submit(int)  # The workers start now, while the files are still being split.
        yield _Processes(pool, loky.cpu_count())
    except BrokenExecutor:
        raise WorkbenchError(
            "A worker process died, perhaps for lack of memory; the workspace is as it was."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def can_fork() -> bool:
    """A fork saves each worker importing everything again. It is safe only without threads."""
    alone = threading.active_count() == 1 and _THREADED.isdisjoint(sys.modules)
    return sys.platform == "linux" and alone


def _preload() -> None:
    # Arrow imports pandas on first use.
    for module in ("workbench.pipeline.writing", "workbench.pipeline.diagnosing", "pandas"):
        import_module(module)


def _start_worker(parent: int) -> None:
    from joblib.externals.loky import process_executor

    _follow_parent(parent)
    _preload()
    # Loky takes a worker that holds a shard for one that leaks, and has no option against that. Its
    # replacement would be a fork of a parent that by then is large, and has threads.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own allocator keeps 50 MB more.
    gc.freeze()


def _follow_parent(parent: int) -> None:
    """Leave interrupts to the parent, and end when it does."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str, progress: Progress) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise WorkbenchError(
            "--scheduler needs Dask: run pip install '.[dask]' in the project's clone."
        ) from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WorkbenchError(
            f"The Dask scheduler at {address} cannot be reached: {error}."
        ) from None

    try:
        if not client.nthreads():
            progress(f"Waiting for a worker to join the Dask scheduler at {address}", 0, 0)
            client.wait_for_workers(1)
        yield _Cluster(client)
    except (distributed.KilledWorker, distributed.CancelledError) as error:
        raise WorkbenchError(
            f"The cluster at {address} gave up on a job; the workspace is as it was: {error}"
        ) from None
    finally:
        client.close()
