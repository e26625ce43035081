"""`workbench runs`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workbench.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, open_workspace

if TYPE_CHECKING:
    from workbench.store.workspace import Workspace

app = typer.Typer(
    help="List, rename or delete runs, or attach files to one.", rich_markup_mode=None
)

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
    from workbench.cli.terminal import err, print_json, print_table, say

    rows = _describe(open_workspace(workspace or context.obj))
    if as_json:
        print_json(rows)
    elif not rows:
        err.print("There are no runs yet; add some with `workbench import PATH`.")
    else:
        columns = ["Run", "Model", "Format", "Imported", "Trajectories", "Tasks", "Success"]
        print_table(columns, map(_cells, rows), text=4)
        say(*(row["not_in_rate"].sentence(row["name"]) for row in rows))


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
    open_workspace(workspace or context.obj)  # Its attempts are no longer evidence for others.
    print(plain(f"Deleted {run}."))


@app.command()
def attach(
    context: typer.Context,
    run: RunArgument,
    tools: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Tool definitions.")
    ] = None,
    references: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Expected calls.")
    ] = None,
    outcomes: Annotated[list[str] | None, typer.Option(metavar="FILE", help="Outcomes.")] = None,
    workspace: LateWorkspace = None,
) -> None:
    """Give a run tools, references or outcomes, in place of any that it was given before."""
    from workbench.cli.importing import print_warnings
    from workbench.cli.terminal import progress_bar
    from workbench.importers.base.options import ImportOptions
    from workbench.pipeline import attaching

    options = ImportOptions(
        tools=tuple(tools or ()), references=tuple(references or ()), outcomes=tuple(outcomes or ())
    )
    target = open_workspace(workspace or context.obj)
    with progress_bar() as progress:
        report = attaching.attach(target, run, options, progress)
    print_warnings(report)
    print(report.changes())


@app.command()
def detach(
    context: typer.Context,
    run: RunArgument,
    kind: Annotated[
        str, typer.Argument(metavar="WHAT", help="tools, references, outcomes, mapping or mask.")
    ],
    workspace: LateWorkspace = None,
) -> None:
    """Remove what was given beside a run's logs. What the logs themselves say comes back."""
    from workbench.cli.terminal import progress_bar
    from workbench.pipeline import attaching

    target = open_workspace(workspace or context.obj)
    with progress_bar() as progress:
        report = attaching.detach(target, run, kind, progress)
    later = f"The next import of its logs will not use the {kind}."
    print(later if kind in attaching.READINGS else report.changes())


def _describe(workspace: "Workspace") -> list[dict[str, Any]]:
    from workbench.analysis.outcomes import Unrated, unrated

    snapshot = workspace.snapshot()
    rows = snapshot.select().rows(
        "SELECT run_id, count(DISTINCT (suite, task_id)), "
        "avg(outcome::INT) FILTER (excluded IS NULL) FROM trajectories GROUP BY 1"
    )
    figures = {run_id: {"tasks": tasks, "success_rate": rate} for run_id, tasks, rate in rows}
    left_out = unrated(snapshot.select())
    return [
        {
            "name": run.name,
            "models": [model for model in run.models if model],
            "formats": run.formats,
            "imported": run.imported,
            "trajectories": run.trajectories,
            "attached": {one.kind: one.label for one in run.attachments},
            **figures[run.id],
            "not_in_rate": left_out.get(run.name, Unrated()),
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
