"""Run the listener: an HTTP server in this process, and the importer in one of its own.

Both are bound by Python's one thread at a time, so together they would hold up acknowledgements.
"""

import errno
import multiprocessing
import signal
import socket
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

import uvicorn
from filelock import FileLock

from workbench.analysis.health import health
from workbench.errors import WorkbenchError
from workbench.live.importing import Importer
from workbench.live.receiving import Receiver
from workbench.live.settings import Listening, is_loopback
from workbench.live.spool import Spool
from workbench.pipeline.report import ImportReport
from workbench.pipeline.retention import expire
from workbench.store.filters import Filter
from workbench.store.workspace import Workspace
from workbench.wording import count

_TICK_SECONDS = 0.1
_TIDY_SECONDS = 5.0
_EXPIRY_SECONDS = 60.0
_RETRY_SECONDS = 2.0


class Listener:
    """A listener that is bound to its address. It runs while it is entered."""

    def __init__(
        self, workspace: Workspace, settings: Listening, say: Callable[[str], None]
    ) -> None:
        """`say` gets a line for each import and each trouble, from another thread."""
        if not (settings.token or is_loopback(settings.host)):
            raise WorkbenchError(
                f"Anyone who can reach {settings.host} could add traces, so it needs --token."
            )
        self._socket = _bound(settings.host, settings.port)
        self.port: int = self._socket.getsockname()[1]
        self._workspace, self._settings, self._say = workspace, settings, say
        self._spool = Spool(workspace.path)
        receiver = Receiver(self._spool, settings, say)
        self._server = uvicorn.Server(
            uvicorn.Config(
                receiver.app,
                http=receiver.http(),
                log_config=None,
                log_level="critical",
                lifespan="off",
                ws="none",
                server_header=False,
                timeout_graceful_shutdown=5,
            )
        )
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=self._server.run, args=([self._socket],), daemon=True),
            threading.Thread(target=self._supervise, daemon=True),
        ]

    @property
    def address(self) -> str:
        """What a sender names as its OTLP endpoint."""
        host = self._settings.host
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    def __enter__(self) -> "Listener":
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Stop taking requests, and import what has come."""
        self._server.should_exit = True
        self._threads[0].join()
        self._stopping.set()
        self._threads[1].join()
        self._spool.close()

    def _supervise(self) -> None:
        """Pass on what the importer says, and start it again if it dies."""
        while True:
            process, pipe = self._start_importer()
            told = False
            with pipe, suppress(EOFError, OSError):
                while True:
                    if self._stopping.is_set() and not told:
                        told = True
                        pipe.send(None)
                    if pipe.poll(_TICK_SECONDS):
                        self._say(pipe.recv())
            process.join()
            if told or self._stopping.wait(_RETRY_SECONDS):
                return
            self._say(f"The importer ended with status {process.exitcode}, and starts again.")

    def _start_importer(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        arguments = (self._workspace.path, self._workspace.settings_file, self._settings, theirs)
        process = context.Process(target=_import_forever, args=arguments, name="importer")
        process.start()
        theirs.close()
        return process, ours


def _bound(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise WorkbenchError(
                f"Port {port} is in use; name another for the listener."
            ) from error
        raise WorkbenchError(f"Cannot listen on {host}: {error.strerror}.") from error


def _import_forever(
    path: Path, settings_file: Path | None, settings: Listening, pipe: Connection
) -> None:
    """Import until told to finish, or until the listener is gone and its end of the pipe."""
    for ignored in (signal.SIGINT, signal.SIGTERM):  # A terminal sends these to both processes.
        signal.signal(ignored, signal.SIG_IGN)
    spool = Spool(path)
    lock = FileLock(spool.folder / "importer.lock")
    with suppress(EOFError, OSError):
        # Of two listeners on one workspace, one imports for both.
        while not _acquired(lock):
            if pipe.poll(_TICK_SECONDS):
                return
        _Loop(Workspace(path, settings_file), spool, settings, pipe).run()


def _acquired(lock: FileLock) -> bool:
    with suppress(TimeoutError):
        lock.acquire(blocking=False)
    return lock.is_locked


class _Loop:
    def __init__(
        self, workspace: Workspace, spool: Spool, settings: Listening, pipe: Connection
    ) -> None:
        self._workspace, self._settings, self._pipe = workspace, settings, pipe
        self._importer = Importer(workspace, spool, settings)
        self._runs: set[str] = set()
        self._tidied = self._expired = 0.0
        self._trouble = ""

    def run(self) -> None:
        pause = 0.0
        while not self._pipe.poll(pause):
            pause = _TICK_SECONDS if self._try(self._round) is not None else _RETRY_SECONDS
        self._pipe.recv()
        while self._try(lambda: self._report(self._importer.step(time.time(), flush=True))):
            pass
        self._try(lambda: self._tidy(time.time()))

    def _try(self, work: Callable[[], bool]) -> bool | None:
        """A full disk or a broken setting passes, and meanwhile the spans wait in the spool."""
        try:
            done, self._trouble = work(), ""
        except (WorkbenchError, sqlite3.Error) as error:
            if str(error) != self._trouble:
                self._trouble = str(error)
                self._pipe.send(f"Waiting: {error}")
            return None
        return done

    def _round(self) -> bool:
        now = time.time()
        imported = self._report(self._importer.step(now))
        if now - self._tidied >= min(_TIDY_SECONDS, self._settings.late_seconds):
            self._tidy(now)
        days = self._settings.keep_days
        if days is not None and self._runs and now - self._expired >= _EXPIRY_SECONDS:
            self._expired = now
            if removed := expire(self._workspace, self._runs, days):
                self._pipe.send(f"Removed {count(removed, 'trajectory')} past --keep-days.")
        return imported

    def _tidy(self, now: float) -> bool:
        self._tidied = now
        self._importer.tidy(now)
        return True

    def _report(self, report: ImportReport | None) -> bool:
        if report is None:
            return False
        for bad in report.bad_records:
            self._pipe.send(f"Set aside in {bad.file}: {bad.cause}")
        if report.added or report.updated:
            counts = f"{report.added:,} new, {report.updated:,} updated"
            self._pipe.send(f"{time.strftime('%H:%M:%S')} {', '.join(report.runs)}: {counts}.")
        if new := sorted(set(report.runs) - self._runs):
            self._runs |= set(new)
            for concern in health(self._workspace.snapshot().select(Filter(runs=tuple(new)))):
                if concern.flaw not in ("no_outcome", "no_results"):
                    self._pipe.send(f"Health check: {concern.sentence()}")
        return True
