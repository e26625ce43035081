"""Timing a command, and watching the memory of it and its children."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import psutil

WORKBENCH = (sys.executable, "-c", "from workbench.cli.main import main; main()")

_SAMPLE_SECONDS = 0.2


class Cost(NamedTuple):
    """What one command took."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str
    errors: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU), {self.megabytes:,.0f} MB"


class Peak:
    """The most resident memory that a process and its descendants have held at once."""

    def __init__(self, pid: int) -> None:
        self.megabytes = 0.0
        self._process = psutil.Process(pid)

    def sample(self) -> None:
        """Look once. Pages that processes share count for each, so this errs high."""
        with suppress(psutil.Error):
            family = [self._process, *self._process.children(recursive=True)]
            held = sum(member.memory_info().rss for member in family)
            self.megabytes = max(self.megabytes, held / 2**20)


@contextmanager
def watching(pid: int) -> Iterator[Peak]:
    """Sample a process's memory for as long as the block runs."""
    peak, done = Peak(pid), threading.Event()

    def watch() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            peak.sample()

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield peak
    finally:
        done.set()
        thread.join()


def timed(*command: object, **environment: str) -> Cost:
    """Run a command to its end, from the start of its interpreter."""
    before, start = os.times(), time.perf_counter()
    process = subprocess.Popen(
        [str(part) for part in command],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
    )
    with watching(process.pid) as peak:
        output, errors = process.communicate()
        seconds, after = time.perf_counter() - start, os.times()
    if process.returncode:
        raise RuntimeError(f"{command} ended with status {process.returncode}:\n{errors}")
    # The last two of these times are those of children, workers included.
    return Cost(seconds, sum(after[2:4]) - sum(before[2:4]), peak.megabytes, output, errors)
