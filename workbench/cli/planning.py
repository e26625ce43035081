"""An import's plan and its health check, for the terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.importers.base.options import ImportOptions

if TYPE_CHECKING:
    from workbench.store.workspace import Workspace


def print_plan(workspace: "Workspace", paths: Sequence[str | Path], options: ImportOptions) -> None:
    """Say which files would make which runs. Nothing is stored."""
    from workbench.cli.terminal import err, out, plain, say
    from workbench.importers.outline import RECOGNISED
    from workbench.pipeline.importing import preview_import
    from workbench.pipeline.planning import plan_import
    from workbench.wording import count

    plan = plan_import(workspace, paths, options).plan
    names = [options.runs.get(run.name, options.run or run.name) for run in plan.runs]
    rows = [
        (
            name or f"({run.name}: left out)",
            run.layout or "Loose files",
            ", ".join(run.formats),
            run.contents(),
            run.folder,
        )
        for name, run in zip(names, plan.runs, strict=True)
    ]
    say(f"The plan: {count(len(set(names) - {''}), 'run')}. Nothing was imported.")
    for name, layout, formats, contents, folder in rows:
        out.print()
        say(name, style="bold")
        say(f"  {contents}", f"  {layout}; read as {formats}", f"  {folder}")
    if any(not run.layout for run in plan.runs):
        out.print()
        say("Loose files that hold several models get a run for each.")
    if workspace.runs():
        out.print()
        say(*(f"{one.source} {one.reason()}." for one in preview_import(workspace, paths, options)))
    for note in (note for note in plan.notes if not note.text.startswith(RECOGNISED)):
        err.print(f"Note: {plain(note.file)}: {plain(note.text)}")
    for skipped in plan.skipped:
        err.print(f"Skipped: {plain(skipped.file)}: {plain(skipped.reason)}")


def print_health(workspace: "Workspace", runs: Sequence[str]) -> None:
    """Say on standard error what is amiss in some runs' logs."""
    from workbench.analysis.health import health
    from workbench.cli.terminal import err, plain
    from workbench.store.filters import Filter

    if not runs:
        return
    concerns = health(workspace.snapshot().select(Filter(runs=tuple(runs))))
    # A script may take anything on standard error for a warning.
    all_clear = ["nothing is amiss."] if err.is_terminal else []
    for line in [concern.sentence() for concern in concerns] or all_clear:
        err.print(f"Health check: {plain(line)}")
