"""`workbench readings` and `workbench mcp`: an assistant's tools, in a shell and as a server."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from classifiers.findings import Owner
from workbench.cli.options import (
    DEFAULT_WORKSPACE,
    JsonOption,
    WorkspaceOption,
    select,
    with_filter,
)
from workbench.cli.runs import LateWorkspace
from workbench.store.filters import Filter

if TYPE_CHECKING:
    from workbench.assistant.desk import Desk

app = typer.Typer(
    help="List readings, or read failures and record their causes. Start with `readings prompt`.",
    rich_markup_mode=None,
)

Id = Annotated[str, typer.Argument(metavar="ID", help="A trajectory's id.")]
Run = Annotated[str | None, typer.Argument(metavar="RUN", help="All runs by default.")]
Offset = Annotated[int, typer.Option(min=0, metavar="N", help="Go on from here.")]
Limit = Annotated[int, typer.Option(min=1, max=50, metavar="N", help="How many to list.")]


def mcp(workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Serve the workspace to a coding assistant, over MCP on standard input and output."""
    from workbench.assistant.server import server_for

    server_for(workspace.absolute()).run()


@app.callback(invoke_without_command=True)
def readings(
    context: typer.Context,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Without a subcommand, list the readings."""
    context.obj = workspace
    if context.invoked_subcommand is not None:
        return
    from workbench.api import Results
    from workbench.cli.terminal import err, print_json, print_table

    results = Results(select(workspace))
    found = results.readings.astype(object)
    rows = found.where(found.notna(), None).to_dict("records")
    rows = results.masked(rows, list(found["trajectory_id"]))
    if as_json:
        print_json(rows)
    elif rows:
        columns = (
            "trajectory_id",
            "task_id",
            "source",
            "by",
            "owner",
            "cause",
            "rejected",
            "message",
        )
        print_table(columns, ([row[name] for name in columns] for row in rows), text=7)
    else:
        err.print("There are no readings yet; `workbench readings prompt` says how to make some.")


@app.command()
def prompt(run: Run = None, workspace: LateWorkspace = None) -> None:
    """Print the whole job, for an assistant to follow."""
    from workbench.assistant.briefing import SHELL, briefing

    print(f"{briefing(run or '')}\n\n{SHELL}")


@app.command()
def problems(
    context: typer.Context, run: Run = None, offset: Offset = 0, workspace: LateWorkspace = None
) -> None:
    """Print the runs, what explains their failures, and their problems."""
    _show(_desk(context, workspace).problems(run, offset))


@app.command()
@with_filter
def search(
    context: typer.Context,
    where: Filter,
    run: Run = None,
    offset: Offset = 0,
    limit: Limit = 20,
    workspace: LateWorkspace = None,
) -> None:
    """List the trajectories that match the filter flags."""
    where = where.replace(runs=(run,) if run else ())
    filters = {field: getattr(where, field) for field in where.facets()}
    _show(_desk(context, workspace).search(filters, offset, limit))


@app.command("next")
def next_(
    context: typer.Context,
    run: Run = None,
    offset: Offset = 0,
    limit: Limit = 20,
    workspace: LateWorkspace = None,
) -> None:
    """List the next failures to read, and the causes given so far."""
    _show(_desk(context, workspace).next_failures(run, limit, offset))


@app.command()
def outline(
    context: typer.Context,
    trajectory_id: Id,
    start: Annotated[int | None, typer.Option(metavar="N", help="From this message on.")] = None,
    workspace: LateWorkspace = None,
) -> None:
    """Print one trajectory in brief, each step in a line."""
    _show(_desk(context, workspace).outline(trajectory_id, start))


@app.command()
def messages(
    context: typer.Context,
    trajectory_id: Id,
    start: Annotated[int, typer.Argument(metavar="START", help="The first message.")],
    end: Annotated[int | None, typer.Argument(metavar="END", help="The last one.")] = None,
    offset: Offset = 0,
    workspace: LateWorkspace = None,
) -> None:
    """Print some messages in full."""
    _show(_desk(context, workspace).messages(trajectory_id, start, end, offset))


@app.command()
def compare(context: typer.Context, base: str, new: str, workspace: LateWorkspace = None) -> None:
    """Say whether one run is better than another, and which tasks broke."""
    _show(_desk(context, workspace).compare(base, new))


@app.command()
def tools(
    context: typer.Context, run: Run = None, offset: Offset = 0, workspace: LateWorkspace = None
) -> None:
    """Print each tool's calls, failures and wrong arguments."""
    _show(_desk(context, workspace).tool_report(run, offset))


@app.command()
def add(
    context: typer.Context,
    trajectory_id: Id,
    cause: Annotated[str, typer.Option(help="One sentence, without this task's particulars.")],
    message: Annotated[int, typer.Option(metavar="N", help="The message where it went wrong.")],
    quote: Annotated[str, typer.Option(help="A phrase copied from that message.")],
    by: Annotated[str, typer.Option(metavar="NAME", help="The model that read it.")],
    owner: Annotated[Owner, typer.Option(help="Whose fault it was.")] = "agent",
    fix: Annotated[str, typer.Option(help="What to change.")] = "",
    workspace: LateWorkspace = None,
) -> None:
    """Record why an attempt failed. It is refused unless the quote stands in the message."""
    desk = _desk(context, workspace)
    _show(desk.add_reading(trajectory_id, cause, message, quote, owner, by, fix))


def _desk(context: typer.Context, workspace: Path | None) -> "Desk":
    from workbench.assistant.desk import Desk

    return Desk(workspace or context.obj)


def _show(text: str) -> None:
    from workbench.cli.terminal import plain

    print("\n".join(map(plain, text.expandtabs().split("\n"))))
