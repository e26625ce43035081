"""`workbench listen`, and the flags that `serve --listen` shares with it."""

import signal
import threading
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from workbench.cli.options import DEFAULT_WORKSPACE, WorkspaceOption, attributes_of
from workbench.cli.watching import KeepOption
from workbench.errors import WorkbenchError
from workbench.importers.base.limits import MEGABYTE
from workbench.importers.base.options import ImportOptions
from workbench.live.settings import Listening

if TYPE_CHECKING:
    from workbench.live.service import Listener
    from workbench.store.workspace import Workspace

DEFAULTS = Listening()
QuietOption = Annotated[
    float,
    typer.Option(
        min=0.0, metavar="SECONDS", help="Import a trace once it has been quiet for so long."
    ),
]
TokenOption = Annotated[
    str | None,
    typer.Option(
        envvar="WORKBENCH_TOKEN",
        metavar="TEXT",
        help="What senders of traces must present. It is needed beyond loopback.",
    ),
]


def listen(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = DEFAULTS.host,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port; 0 for any free one.")
    ] = DEFAULTS.port,
    run: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="One run for all traces; by default one for each service."
        ),
    ] = None,
    quiet_seconds: QuietOption = DEFAULTS.quiet_seconds,
    late_seconds: Annotated[
        float,
        typer.Option(
            min=0.0,
            metavar="SECONDS",
            help="Keep an imported trace's spans so long, for late ones to join.",
        ),
    ] = DEFAULTS.late_seconds,
    token: TokenOption = None,
    mask: Annotated[
        bool,
        typer.Option(
            "--mask", help="Replace API keys, tokens and passwords before anything is stored."
        ),
    ] = False,
    keep_days: KeepOption = None,
    attribute: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=NAME", help="The attribute that holds the task, trial, model or outcome."
        ),
    ] = None,
    max_body_mb: Annotated[
        float,
        typer.Option(min=0.001, metavar="MB", help="The largest request, packed or unpacked."),
    ] = DEFAULTS.body_bytes / MEGABYTE,
    max_queue_mb: Annotated[
        float,
        typer.Option(
            min=0.0, metavar="MB", help="With more waiting to be imported, senders get a 429."
        ),
    ] = DEFAULTS.queue_bytes / MEGABYTE,
) -> None:
    """Receive OpenTelemetry traces over HTTP, and diagnose each as it ends."""
    from workbench.store.workspace import Workspace

    options = ImportOptions(run, attributes=attributes_of(attribute or ()), mask=mask)
    sizes = (round(max_body_mb * MEGABYTE), round(max_queue_mb * MEGABYTE))
    settings = Listening(host, port, token, quiet_seconds, late_seconds, *sizes, keep_days, options)
    stop = threading.Event()
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: stop.set())
    with listener(Workspace(workspace), settings):
        stop.wait()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl+C leaves the rest spooled.


def listener(workspace: "Workspace", settings: Listening) -> "Listener":
    """Bind the listener, and say how to reach it."""
    from workbench.cli.terminal import err, plain
    from workbench.live.service import Listener

    if settings.options.run is not None and not settings.options.run.strip():
        raise WorkbenchError("A run's name cannot be empty.")
    _ = workspace.settings  # A broken setting is refused now, and not at the first trace.
    if any(run.masked for run in workspace.runs()):  # It stays on until it is taken off.
        settings = replace(settings, options=replace(settings.options, mask=True))
    bound = Listener(workspace, settings, lambda line: err.print(plain(line)))
    err.print(f"Listening for traces: set OTEL_EXPORTER_OTLP_ENDPOINT={bound.address}")
    if not settings.options.mask:
        err.print("They are stored as they come; --mask replaces secrets first.")
    return bound
