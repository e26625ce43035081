"""`workbench serve`: import some logs, then open the app."""

from contextlib import nullcontext
from typing import Annotated

import typer

from workbench.cli.listening import DEFAULTS, QuietOption, TokenOption, listener
from workbench.cli.options import DEFAULT_WORKSPACE, WorkspaceOption, with_import_options
from workbench.cli.watching import (
    IDLE_SECONDS,
    IdleOption,
    KeepOption,
    WatchOption,
    follow_beside,
    remove_old,
)
from workbench.importers.base.options import ImportOptions
from workbench.live.settings import Listening


@with_import_options
def serve(
    options: ImportOptions,
    paths: Annotated[
        list[str] | None, typer.Argument(help="Files, folders or globs to import first.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    samples: Annotated[bool, typer.Option("--samples", help="Import the samples first.")] = False,
    host: Annotated[
        str, typer.Option(help="The address to listen on. There is no login.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="The port. By default, the first free one from 8501."),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Do not open a browser.")
    ] = False,
    watch: WatchOption = False,
    idle_seconds: IdleOption = IDLE_SECONDS,
    keep_days: KeepOption = None,
    listen: Annotated[
        bool, typer.Option("--listen", help="Receive OpenTelemetry traces too.")
    ] = False,
    listen_port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="PORT", help="The port for traces.")
    ] = DEFAULTS.port,
    quiet_seconds: QuietOption = DEFAULTS.quiet_seconds,
    token: TokenOption = None,
) -> None:
    """Import the paths, if any, and open the workbench in a browser."""
    from workbench.cli.importing import run_import
    from workbench.cli.terminal import err
    from workbench.review.samples import add_sample_readings
    from workbench.store.workspace import Workspace
    from workbench.ui import launching
    from workbench.ui.locations import SAMPLES

    # Refuse a bad address before a long import, not after it.
    launching.choose_port(host, port)
    opened = Workspace(workspace)
    _ = opened.context  # Any question about its Python files is asked while the terminal is free.
    if samples:
        run_import(opened, [str(SAMPLES)], ImportOptions())
        add_sample_readings(opened)
    shown: tuple[str, ...] = ()
    if watch:
        follow_beside(opened, paths or (), options, idle_seconds, keep_days)
    elif paths:
        named = run_import(opened, paths, options).runs
        remove_old(opened, named, keep_days)
        # Earlier imports, such as the samples, must not be counted in with the logs just named.
        if not (samples or listen) and {run.name for run in opened.runs()} > set(named):
            shown = tuple(named)
    if not launching.is_loopback(host):
        err.print(f"There is no login: anyone who can reach {host} can read and change the runs.")
    settings = Listening(
        host, listen_port, token, quiet_seconds, keep_days=keep_days, options=options
    )
    with listener(opened, settings) if listen else nullcontext():
        port = launching.choose_port(host, port)
        start = launching.address(host, port, shown)
        err.print(f"Trajectory Workbench is at {start} (Ctrl+C stops it).")
        launching.launch(opened.path, host, port, browser=not no_browser, start=start)
