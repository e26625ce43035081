"""`workbench import`."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.options import (
    DEFAULT_WORKSPACE,
    PathsArgument,
    WorkspaceOption,
    with_import_options,
)
from workbench.cli.planning import print_health, print_plan
from workbench.cli.watching import (
    IDLE_SECONDS,
    IdleOption,
    KeepOption,
    WatchOption,
    follow,
    remove_old,
)
from workbench.importers.base.options import ImportOptions

if TYPE_CHECKING:
    from workbench.pipeline.report import ImportReport
    from workbench.store.workspace import Workspace

_LISTED = 10


@with_import_options
def import_(
    paths: PathsArgument,
    options: ImportOptions,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="A Dask scheduler whose workers share these paths."),
    ] = None,
    watch: WatchOption = False,
    idle_seconds: IdleOption = IDLE_SECONDS,
    keep_days: KeepOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show which files make which runs, and store nothing.")
    ] = False,
) -> None:
    """Read logs, diagnose them and store them in the workspace."""
    from workbench.cli.terminal import suggest_next
    from workbench.store.workspace import Workspace

    target = Workspace(workspace)
    if dry_run:
        print_plan(target, paths, options)
    elif watch:
        follow(target, paths, options, idle_seconds, keep_days, scheduler)
    else:
        remove_old(target, run_import(target, paths, options, scheduler).runs, keep_days)
        suggest_next("`workbench clusters` ranks what to fix, and `workbench` opens the pages.")


def run_import(
    workspace: "Workspace | Path",
    paths: Sequence[str | Path],
    options: ImportOptions,
    scheduler: str | None = None,
) -> "ImportReport":
    """Import with a progress bar, and say what came of it."""
    from workbench.analysis.warming import warm
    from workbench.cli.terminal import progress_bar
    from workbench.pipeline.importing import import_logs
    from workbench.store.workspace import Workspace

    target = workspace if isinstance(workspace, Workspace) else Workspace(workspace)
    with progress_bar() as progress:
        report = import_logs(target, paths, options, progress, scheduler)
        warm(target, report.added + report.updated, progress)
    print_warnings(report)
    print(report.sentence(), flush=True)
    print_health(target, report.runs)
    return report


def print_warnings(report: "ImportReport") -> None:
    """List the notes, the skipped files and the bad records on standard error."""
    files = defaultdict(list)
    for note in report.notes:
        files[note.text].append(note.file)
    notes = [
        ": ".join(filter(None, (first + f" and {len(rest):,} like it" * bool(rest), text)))
        for text, (first, *rest) in files.items()
    ]
    skipped = [f"{entry.file}: {entry.reason}" for entry in report.skipped]
    bad = [
        f"{record.file}{f', line {record.line}' if record.line else ''}: {record.cause}"
        for record in report.bad_records
    ]
    _print_some("Note", notes, len(notes))
    _print_some("Skipped", skipped, len(skipped))
    _print_some("Set aside", bad, report.bad_count)


def _print_some(title: str, lines: list[str], total: int) -> None:
    from workbench.cli.terminal import err, plain

    for line in lines[:_LISTED]:
        err.print(f"{title}: {plain(line)}")
    if total > _LISTED:
        err.print(f"{title}: {total - _LISTED:,} more.")
