"""`workbench analyze`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.importing import print_warnings
from workbench.cli.options import DEFAULT_WORKSPACE, PathsArgument, with_import_options
from workbench.cli.planning import print_health
from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions

if TYPE_CHECKING:
    from workbench.store.selection import Selection
    from workbench.store.workspace import Workspace

_CRASHED = "SELECT DISTINCT json_keys(crashed) FROM trajectories WHERE crashed IS NOT NULL"


@with_import_options
def analyze(
    paths: PathsArgument,
    options: ImportOptions,
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help="Print a line of JSON for each trajectory.")
    ] = False,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODE", help="Exit with 1 if this mode is found, hints aside. May be repeated."
        ),
    ] = None,
    workspace: Annotated[
        Path, typer.Option(metavar="FOLDER", help="The workspace whose settings apply.")
    ] = DEFAULT_WORKSPACE,
) -> None:
    """Diagnose logs and print a summary. Nothing is stored."""
    from workbench.cli.terminal import err, print_json, progress_bar, suggest_next
    from workbench.jsonlines import to_json
    from workbench.pipeline.importing import import_logs
    from workbench.pipeline.scratch import scratch_workspace
    from workbench.wording import count

    with scratch_workspace(like=workspace.absolute()) as scratch:
        _require_modes(fail_on or [], scratch)
        with progress_bar() as progress:
            report = import_logs(scratch, paths, options, progress)
        print_warnings(report)
        print_health(scratch, report.runs)
        if report.bad_count:
            err.print(f"{count(report.bad_count, 'bad record')} set aside.")
        selection = scratch.snapshot().select()
        if jsonl:
            for stored in selection.scan():
                print_json(to_json(stored), indent=0)
        else:
            from workbench.cli.overview import print_summary

            print_summary(selection)
            suggest_next(
                "`workbench import` stores this; `workbench clusters` then ranks what to fix."
            )
        _apply_gate(fail_on or [], selection)


def _require_modes(modes: list[str], workspace: "Workspace") -> None:
    """A gate that cannot fail would pass in silence."""
    from workbench.config import nearest_words

    for mode in modes:
        if mode not in (known := list(workspace.context.modes)):
            raise WorkbenchError(f"--fail-on: {mode!r} is no mode.{nearest_words(mode, known)}")
        if mode in workspace.settings.muted:
            raise WorkbenchError(f"--fail-on: {mode} is muted in the settings.")
        if mode == "rule_violation" and not workspace.settings.rules:
            raise WorkbenchError("--fail-on: no workbench.toml in force declares a rule.")


def _apply_gate(modes: list[str], selection: "Selection") -> None:
    """Exit with 1 if a mode was found, else with 2 if it could not be looked for."""
    from classifiers.detectors.registry import DETECTORS
    from workbench.cli.terminal import err
    from workbench.wording import count

    query = """
        SELECT count_if(list_contains(built_in_modes, $mode)), count(not_checked ->> $mode),
               mode(not_checked ->> $mode)
        FROM trajectories"""
    failed, blind = False, []
    crashed = {name for (names,) in selection.rows(_CRASHED) for name in names}
    detectors = (*DETECTORS, *selection.workspace.context.plugins.detectors)
    broken = {mode.id for one in detectors if one.name in crashed for mode in one.modes}
    for mode in modes:
        [(found, unchecked, reason)] = selection.rows(query, {"mode": mode})
        if found:
            failed = True
            err.print(f"Gate failed: {mode} was found in {count(found, 'trajectory')}.")
        if unchecked:
            err.print(
                f"{mode} was not checked on {count(unchecked, 'trajectory')}: {reason}.",
                markup=False,
            )
        if mode in broken:
            blind.append(f"the detector of {mode} crashed")
        elif unchecked == selection.count():
            blind.append(f"{mode} could be checked on no trajectory")
    if failed:
        raise typer.Exit(1)
    if blind:
        raise WorkbenchError(f"The gate could not check: {'; '.join(blind)}.")
