"""`workbench runs`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workbench.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, open_workspace

if TYPE_CHECKING:
    from workbench.store.workspace import Workspace

app = typer.Typer(help="List, rename or delete runs.", rich_markup_mode=None)

RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="The run's name.")]
# The flag may come before or after the subcommand.
LateWorkspace = Annotated[Path | None, typer.Option(metavar="FOLDER", help="The workspace.")]


@app.callback(invoke_without_command=True)
def runs(
    context: typer.Context,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Without a subcommand, list the runs."""
    context.obj = workspace
    if context.invoked_subcommand is None:
        list_runs(context, workspace, as_json)


@app.command("list")
def list_runs(
    context: typer.Context, workspace: LateWorkspace = None, as_json: JsonOption = False
) -> None:
    """List the runs."""
    from workbench.cli.terminal import err, print_json, print_table

    rows = _describe(open_workspace(workspace or context.obj))
    if as_json:
        print_json(rows)
    elif not rows:
        err.print("There are no runs yet; add some with `workbench import PATH`.")
    else:
        columns = ["Run", "Model", "Format", "Imported", "Trajectories", "Tasks", "Success"]
        print_table(columns, map(_cells, rows), text=4)


@app.command()
def rename(
    context: typer.Context,
    run: RunArgument,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its new name.")],
    workspace: LateWorkspace = None,
) -> None:
    """Rename a run. Its trajectories keep their ids and reviews."""
    from workbench.cli.terminal import plain
    from workbench.store.workspace import Workspace

    Workspace(workspace or context.obj).rename_run(run, name)
    print(plain(f"Renamed {run} to {name}."))


@app.command()
def delete(context: typer.Context, run: RunArgument, workspace: LateWorkspace = None) -> None:
    """Delete a run from the workspace. Its log files and its reviews are kept."""
    from workbench.cli.terminal import plain
    from workbench.store.workspace import Workspace

    Workspace(workspace or context.obj).delete_run(run)
    print(plain(f"Deleted {run}."))


def _describe(workspace: "Workspace") -> list[dict[str, Any]]:
    snapshot = workspace.snapshot()
    rows = snapshot.select().rows(
        "SELECT run_id, count(DISTINCT (suite, task_id)), "
        "avg(outcome::INT) FILTER (excluded IS NULL) FROM trajectories GROUP BY 1"
    )
    figures = {run_id: {"tasks": tasks, "success_rate": rate} for run_id, tasks, rate in rows}
    return [
        {
            "name": run.name,
            "models": [model for model in run.models if model],
            "formats": run.formats,
            "imported": run.imported,
            "trajectories": run.trajectories,
            **figures[run.id],
        }
        for run in snapshot.runs
    ]


def _cells(run: dict[str, Any]) -> list[str]:
    rate = run["success_rate"]
    return [
        run["name"],
        ", ".join(run["models"]),
        ", ".join(run["formats"]),
        run["imported"][:10],
        f"{run['trajectories']:,}",
        f"{run['tasks']:,}",
        "not logged" if rate is None else f"{rate:.1%}",
    ]
