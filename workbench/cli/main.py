"""The `workbench` command."""

import gc
import os
import sys
from collections.abc import Callable

import typer

from workbench import trust
from workbench.cli import (
    allowing,
    analyze,
    clusters,
    compare,
    importing,
    judge,
    listening,
    metrics,
    readings,
    report,
    reviews,
    runs,
    serve,
    show,
    tools,
)
from workbench.errors import WorkbenchError

COMMANDS: dict[str, Callable[..., None] | typer.Typer] = {
    "serve": serve.serve,
    "import": importing.import_,
    "listen": listening.listen,
    "analyze": analyze.analyze,
    "runs": runs.app,
    "metrics": metrics.metrics,
    "compare": compare.compare,
    "clusters": clusters.clusters,
    "tools": tools.tools,
    "show": show.show,
    "report": report.report,
    "reviews": reviews.app,
    "judge": judge.judge,
    "readings": readings.app,
    "mcp": readings.mcp,
    "allow": allowing.allow,
}

_ALLOW_CODE = "--allow-code"
_BAD_INPUT = 2
_CLOSED_PIPE = 141

app = typer.Typer(
    help="Find out why tool-using LLM agents fail. With paths or nothing, it runs `serve`.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

for name, command in COMMANDS.items():
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name)
    else:
        app.command(name)(command)


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit with 0 if it is done, 1 if a gate failed or 2 on bad input."""
    given = sys.argv[1:] if arguments is None else arguments
    trust.ask = allowing.ask
    gc.set_threshold(5_000, 50, 100)
    if _ALLOW_CODE in given:  # Every command takes it, and so do the processes that it starts.
        os.environ[trust.VARIABLE] = "1"
    try:
        app(_with_command([one for one in given if one != _ALLOW_CODE]), prog_name="workbench")
    except SystemExit as stop:
        # Typer answers a closed pipe with the status that here means a failed gate.
        if isinstance(stop.__context__, BrokenPipeError):
            sys.exit(_CLOSED_PIPE)
        raise
    except (WorkbenchError, OSError) as error:
        _fail(str(error))
    except Exception as error:
        if os.environ.get("WORKBENCH_TRACEBACK"):
            raise
        _fail(
            f"Unexpected {type(error).__name__}: {error}. This is a bug; "
            "set WORKBENCH_TRACEBACK=1 to see where it arose."
        )


def _with_command(arguments: list[str]) -> list[str]:
    """Put `serve` in front unless the first argument is a command, or a mistyped one."""
    if arguments[:1] == ["--workspace"] and set(arguments[2:3]) & COMMANDS.keys():
        return [*arguments[2:], *arguments[:2]]
    first = arguments[0] if arguments else "."
    if first == "--version":
        from importlib.metadata import version

        print(f"workbench {version('trajectory-workbench')}")
        sys.exit(0)
    is_word = first.isalpha() and not os.path.lexists(first)
    return arguments if first in (*COMMANDS, "-h", "--help") or is_word else ["serve", *arguments]


def _fail(message: str) -> None:
    from workbench.cli.terminal import plain

    print(f"Error: {plain(message)}", file=sys.stderr)
    sys.exit(_BAD_INPUT)
