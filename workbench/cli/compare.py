"""`workbench compare`."""

from typing import Annotated

import typer

from workbench.cli.options import (
    DEFAULT_WORKSPACE,
    JsonOption,
    WorkspaceOption,
    run_named,
    select,
    with_filter,
)
from workbench.errors import WorkbenchError
from workbench.store.filters import Filter

GateOption = Annotated[
    bool,
    typer.Option("--fail-on-regression", help="Exit with 1 if a run is significantly worse."),
]


@with_filter
def compare(
    where: Filter,
    base: Annotated[str, typer.Argument(metavar="BASE", help="The run to beat.")],
    new: Annotated[list[str], typer.Argument(metavar="NEW...", help="The runs to test.")],
    as_json: JsonOption = False,
    gate: GateOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Say whether runs are really better than a base run, where, and what broke."""
    from workbench.cli.drawing import draw
    from workbench.cli.terminal import err, plain, print_json
    from workbench.reports.material import Material
    from workbench.reports.options import ReportOptions
    from workbench.reports.sections import comparison
    from workbench.store.labels import relabelled

    selection = select(workspace, where, [base, *new])
    material = Material(selection, ReportOptions(base=run_named(selection.snapshot, base)))
    comparisons = material.comparisons
    if as_json:
        print_json({"comparisons": [one.to_json() for one in comparisons]})
    else:
        answer = [*comparison.opening(material), *comparison.details(material)]
        answer += comparison.what_changed(material)
        draw((one for one in answer if getattr(one, "style", "") != "warning"), material.labels)
    for verdict in (one.verdict for one in comparisons):
        for warning in verdict.overlap.warnings:
            err.print(plain(relabelled(f"Warning ({verdict.new}): {warning}", material.labels)))
    worse = [one.verdict for one in comparisons if one.verdict.conclusion == "worse"]
    if gate and worse:
        err.print(plain("Regression: " + " ".join(verdict.headline for verdict in worse)))
        raise typer.Exit(1)
    untested = [one.verdict for one in comparisons if one.verdict.success is None]
    if gate and untested:
        reasons = " ".join(f"{verdict.headline} {verdict.evidence}" for verdict in untested)
        raise WorkbenchError(f"The gate could not check. {reasons}")
