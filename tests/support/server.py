"""A real `workbench serve` process on loopback, for browser tests and screenshots."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(workspace, *arguments):
    """Run `workbench serve ARGUMENTS` on this workspace, and yield its address."""
    port = free_port()
    command = [sys.executable, "-c", "from workbench.cli.main import main; main()", "serve"]
    options = ["--workspace", str(workspace), "--port", str(port), "--no-browser"]
    process = subprocess.Popen([*command, *map(str, arguments), *options])
    try:
        _wait_for(port, process)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()


def _wait_for(port, process):
    deadline = time.monotonic() + 300
    while process.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection(("127.0.0.1", port), timeout=1).close()
        except OSError:
            time.sleep(0.1)
        else:
            return
    raise RuntimeError(f"workbench serve did not start (exit status {process.poll()})")
