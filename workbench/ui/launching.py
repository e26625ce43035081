"""Starting Streamlit with settings that suit private logs and no login."""

import errno
import os
import socket
import threading
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from urllib.parse import urlencode

from workbench.errors import WorkbenchError
from workbench.live.settings import is_loopback
from workbench.store.filters import Filter
from workbench.ui.locations import ENTRY_SCRIPT

WORKSPACE_VARIABLE = "WORKBENCH_WORKSPACE"
"""The environment variable through which the app learns its workspace."""
DEFAULT_PORT = 8501

_SLOW_TO_LOAD = ("pandas", "scipy.cluster.hierarchy", "sklearn.manifold")
_OPTIONS = {
    "browser.gatherUsageStats": "false",
    "client.showErrorLinks": "false",
    "client.toolbarMode": "viewer",
    "global.developmentMode": "false",
    # Widgets are set from the URL on purpose.
    "global.disableWidgetStateDuplicationWarning": "true",
    "logger.enableRich": "false",
    "logger.hideWelcomeMessage": "true",
    "logger.level": "warning",
    "runner.magicEnabled": "false",
    # A full collection after each run costs more than most pages do.
    "runner.postScriptGC": "false",
    "server.enableCORS": "true",
    "server.enableXsrfProtection": "true",
    "server.fileWatcherType": "none",
    "server.maxUploadSize": "1024",
    "server.showEmailPrompt": "false",
}


def choose_port(host: str, wanted: int | None) -> int:
    """The wanted port, or without one the first free port from the default upwards."""
    for port in range(DEFAULT_PORT, DEFAULT_PORT + 100) if wanted is None else (wanted,):
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise WorkbenchError(f"Cannot listen on {host}: {error.strerror}.") from error
        else:
            return port
    raise WorkbenchError(f"Port {wanted or DEFAULT_PORT} is in use; name another with --port.")


def address(host: str, port: int, runs: Sequence[str] = ()) -> str:
    """Where a browser finds the app, showing these runs or else all."""
    root = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    return f"{root}/?{urlencode(Filter(runs=tuple(runs)).to_params(), True)}" if runs else root


def flags(host: str, port: int, *, browser: bool) -> list[str]:
    """Streamlit's options, as flags, because those override any configuration file."""
    options = _OPTIONS | {
        "server.address": host,
        "server.port": str(port),
        "server.headless": str(not browser).lower(),
    }
    # Without a list of hosts, any web page could reach a loopback server by DNS rebinding.
    hosts = dict.fromkeys(("localhost", "127.0.0.1", host)) if is_loopback(host) else ()
    listed = [f"--server.allowedHosts={name}" for name in hosts]
    return [f"--{name}={value}" for name, value in options.items()] + listed


def launch(workspace: Path, host: str, port: int, *, browser: bool, start: str) -> None:
    """Serve the app in this process until it is interrupted. The browser opens at `start`."""
    from streamlit import cli_util, net_util
    from streamlit.web import cli

    # On a request from an unknown origin, Streamlit asks a public service for this machine's
    # address. It has no option to stop that.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    # Nor has it one for the address that it opens.
    open_browser = cli_util.open_browser
    cli_util.open_browser = lambda url: open_browser(start)
    os.environ[WORKSPACE_VARIABLE] = str(workspace.resolve())
    arguments = ["run", str(ENTRY_SCRIPT), *flags(host, port, browser=browser)]
    threading.Thread(target=_load_libraries, daemon=True).start()
    cli.main(arguments, prog_name="streamlit", standalone_mode=False)


def _load_libraries() -> None:
    """While the browser fetches the app, load what would hold up the first visit to a page."""
    for module in _SLOW_TO_LOAD:
        import_module(module)
