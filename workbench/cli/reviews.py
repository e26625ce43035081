"""`workbench reviews`."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli.options import DEFAULT_WORKSPACE, WorkspaceOption, open_workspace
from workbench.cli.runs import LateWorkspace
from workbench.errors import WorkbenchError
from workbench.wording import count, interval, percent

app = typer.Typer(help="Show each detector's precision, or move reviews.", rich_markup_mode=None)

FileArgument = Annotated[Path, typer.Argument(metavar="FILE", help="A JSON file of reviews.")]


@app.callback(invoke_without_command=True)
def reviews(context: typer.Context, workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Without a subcommand, show each detector's precision by the reviews."""
    context.obj = workspace
    if context.invoked_subcommand is not None:
        return
    from workbench.analysis.precision import precisions
    from workbench.cli.terminal import err, print_table
    from workbench.review.orphans import find_orphans

    snapshot = open_workspace(workspace).snapshot()
    rows = [
        [
            one.mode,
            f"{one.confirmed:,} of {one.reviewed:,}",
            percent(one.share),
            interval(one.interval),
        ]
        for one in precisions(snapshot.select())
    ]
    if rows:
        print_table(["Detector", "Confirmed", "Precision", "95% interval"], rows)
    else:
        err.print("No finding has been confirmed or rejected yet; that is done on the Review page.")
    if orphans := find_orphans(snapshot):
        err.print(
            f"Kept, though their finding or trajectory is gone: {count(len(orphans), 'review')}."
        )


@app.command()
def export(
    context: typer.Context,
    file: FileArgument,
    keep_secrets: Annotated[
        bool, typer.Option("--keep-secrets", help="Leave in keys and passwords.")
    ] = False,
    workspace: LateWorkspace = None,
) -> None:
    """Write all reviews, readings, notes, tags, cluster names and saved views to a file."""
    from workbench.cli.terminal import err, plain
    from workbench.review.transfer import export_reviews
    from workbench.store.durable import replacing

    folder = workspace or context.obj
    if not folder.is_dir():
        raise WorkbenchError(f"There is no workspace at {folder}.")
    content = export_reviews(open_workspace(folder), keep_secrets)
    try:
        with replacing(file) as scratch:
            scratch.write_bytes(content)
    except OSError as error:
        raise WorkbenchError(f"{file} could not be written: {error.strerror}.") from error
    err.print(plain(f"Wrote {file}."))


@app.command("import")
def import_(context: typer.Context, file: FileArgument, workspace: LateWorkspace = None) -> None:
    """Merge a file of reviews into the workspace. Of two versions, the later one wins."""
    from workbench.review.transfer import import_reviews

    try:
        content = file.read_bytes()
    except OSError as error:
        raise WorkbenchError(f"{file} could not be read: {error.strerror}.") from error
    print(import_reviews(open_workspace(workspace or context.obj), content, str(file)).sentence())
