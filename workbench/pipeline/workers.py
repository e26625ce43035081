"""Where jobs run: in this process, on every core, or on a Dask cluster."""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Protocol, TypeVar

from workbench.errors import WorkbenchError

Job = TypeVar("Job")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Each job needs about the memory that the last one freed, so the allocators should keep it.
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MIMALLOC_PURGE_DELAY": "5000",
}


class Workers(Protocol):
    """Runs a function on jobs. A job may be run more than once, so it must be repeatable."""

    def map(
        self, work: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[int, Result]]:
        """Each job's index and result, as they finish."""


@contextmanager
def workers_for(parallel: bool, scheduler: str | None = None) -> Iterator[Workers]:
    """The cluster if one is named, else the cores if the work repays starting processes."""
    if scheduler:
        with _cluster(scheduler) as workers:
            yield workers
    elif parallel:
        with _cores() as workers:
            yield workers
    else:
        yield InProcess()


class InProcess:
    """Runs the jobs here, one after another."""

    def map(
        self, work: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[int, Result]]:
        return enumerate(map(work, jobs))


class _Pool:
    def __init__(self, submit: Callable[..., Any], finished: Callable[..., Any]) -> None:
        self._submit = submit
        self._finished = finished

    def map(
        self, work: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[int, Result]]:
        futures = {self._submit(work, job): index for index, job in enumerate(jobs)}
        for future in self._finished(list(futures)):
            yield futures.pop(future), future.result()


@contextmanager
def _cores() -> Iterator[Workers]:
    # Unlike the standard pool, loky neither forks a threaded server nor runs the caller's script
    # again, so it works from Streamlit, notebooks and scripts without a main guard.
    from joblib.externals import loky

    if loky.cpu_count() == 1:
        yield InProcess()
        return
    pool = loky.ProcessPoolExecutor(
        loky.cpu_count(),
        initializer=_start_worker,
        initargs=(os.getpid(),),
        env=_WORKER_ENVIRONMENT,
    )
    try:
        pool.submit(int)  # The workers start now, while the files are still being split.
        yield _Pool(pool.submit, as_completed)
    except BrokenExecutor:
        raise WorkbenchError(
            "A worker process died, perhaps for lack of memory; the workspace is as it was."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    _follow_parent(parent)
    import_module("workbench.pipeline.importing")
    # Jobs make millions of short-lived objects and hardly any cycles.
    gc.freeze()
    gc.set_threshold(100_000)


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
def _cluster(address: str) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise WorkbenchError(
            "--scheduler needs Dask: pip install 'trajectory-workbench[dask]'."
        ) from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WorkbenchError(
            f"The Dask scheduler at {address} cannot be reached: {error}."
        ) from None

    def submit(work: Callable[[Job], Result], job: Job) -> Any:
        return client.submit(work, job, pure=False)

    def finished(futures: list[Any]) -> Any:
        return distributed.as_completed(futures, loop=client.loop)

    try:
        yield _Pool(submit, finished)
    except (distributed.KilledWorker, distributed.CancelledError) as error:
        raise WorkbenchError(
            f"The cluster at {address} gave up on a job; the workspace is as it was: {error}"
        ) from None
    finally:
        client.close()
