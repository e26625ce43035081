"""`--watch` and `--keep-days`, which `import` and `serve` share."""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.wording import count

if TYPE_CHECKING:
    from workbench.pipeline.report import ImportReport
    from workbench.store.workspace import Workspace

WatchOption = Annotated[bool, typer.Option("--watch", help="Keep importing as the files grow.")]
IdleOption = Annotated[
    float,
    typer.Option(
        min=0.1, metavar="SECONDS", help="With --watch: a file unwritten for so long is finished."
    ),
]
KeepOption = Annotated[
    float | None,
    typer.Option(
        min=0.0,
        metavar="DAYS",
        help="Remove older trajectories from the runs that are fed, unless they were reviewed.",
    ),
]
IDLE_SECONDS = 120.0


def follow(
    workspace: "Workspace",
    paths: Sequence[str],
    options: ImportOptions,
    idle_seconds: float,
    keep_days: float | None,
    scheduler: str | None = None,
    each: Callable[[], None] = lambda: None,
) -> None:
    """Import the paths whenever they change, and say what is new. It never returns."""
    from workbench.cli.terminal import err, plain
    from workbench.pipeline.watching import watch

    said: set[str] = set()
    for result in watch(workspace, paths, options, idle_seconds, scheduler):
        if isinstance(result, WorkbenchError):
            lines = [f"Waiting: {result}"]
        else:
            lines = _remarks(result)
            # Most notes hold a count, which would change with every file. The Import page has all.
            lines += [f"Note: {note.text}" for note in result.notes if not said]
            if result.added or result.updated or not said:
                print(f"{time.strftime('%H:%M:%S')} {result.sentence()}", flush=True)
            try:
                remove_old(workspace, result.runs, keep_days)
            except WorkbenchError as error:
                lines.append(f"Waiting: {error}")
        lines.append("Watching for changes (Ctrl+C stops it).")
        for line in [line for line in lines if line not in said][-20:]:
            err.print(plain(line))
        said.update(lines)
        each()


def follow_beside(
    workspace: "Workspace",
    paths: Sequence[str],
    options: ImportOptions,
    idle_seconds: float,
    keep_days: float | None,
) -> None:
    """The same in a thread, which ends with the process. It returns after the first import."""
    from workbench.pipeline.watching import check_watchable

    if not paths:
        raise WorkbenchError("--watch needs a file, folder or pattern to watch.")
    check_watchable(paths)
    begun = threading.Event()

    def work() -> None:
        try:
            follow(workspace, paths, options, idle_seconds, keep_days, each=begun.set)
        finally:
            begun.set()

    threading.Thread(target=work, name="watch", daemon=True).start()
    begun.wait()


def remove_old(workspace: "Workspace", runs: Collection[str], days: float | None) -> None:
    """Apply a retention period, if there is one, and say what it removed."""
    from workbench.pipeline.retention import expire

    if days is not None and (removed := expire(workspace, runs, days)):
        print(f"Removed {count(removed, 'trajectory')} past --keep-days.", flush=True)


def _remarks(report: "ImportReport") -> list[str]:
    return [
        *(
            f"Note: {one.source} {one.reason()}."
            for one in report.answers
            if one.standing == "rerun"
        ),
        *(f"Skipped: {entry.file}: {entry.reason}" for entry in report.skipped),
        *(
            f"Set aside: {bad.file}, line {bad.line or '?'}: {bad.cause}"
            for bad in report.bad_records
        ),
    ]
