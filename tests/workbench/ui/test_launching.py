import socket

import pytest

from workbench.errors import WorkbenchError
from workbench.ui import launching


@pytest.mark.parametrize(
    ("host", "local"),
    [("127.0.0.1", True), ("::1", True), ("localhost", True), ("0.0.0.0", False), ("", False)],
)
def test_only_loopback_counts_as_local(host, local):
    assert launching.is_loopback(host) is local


def test_a_taken_default_port_gives_way_but_a_named_one_is_refused(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(launching, "DEFAULT_PORT", port)
        assert launching.choose_port("127.0.0.1", None) > port
        with pytest.raises(WorkbenchError, match=f"Port {port} is in use"):
            launching.choose_port("127.0.0.1", port)


def test_the_launcher_turns_off_telemetry_and_limits_hosts():
    flags = launching.flags("127.0.0.1", 8000, browser=False)
    assert "--browser.gatherUsageStats=false" in flags
    assert "--server.address=127.0.0.1" in flags
    hosts = [flag.partition("=")[2] for flag in flags if "allowedHosts" in flag]
    assert hosts == ["localhost", "127.0.0.1"]
