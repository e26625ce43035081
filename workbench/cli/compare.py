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
    from workbench.analysis.comparison.runs import compare_runs
    from workbench.analysis.comparison.verdicts import standings
    from workbench.cli.figures import print_comparison
    from workbench.cli.terminal import err, out, plain, print_json, say
    from workbench.store.labels import relabelled, run_labels

    selection = select(workspace, where, [base, *new])
    base, *new = (run_named(selection.snapshot, run) for run in (base, *new))
    comparisons = compare_runs(selection, base, new)
    labels = run_labels(selection.snapshot.runs)
    if as_json:
        print_json({"comparisons": [comparison.to_json() for comparison in comparisons]})
    elif len(comparisons) > 1:
        ranking = standings(selection, [one.verdict for one in comparisons])
        say(relabelled(ranking, labels), style="bold")
        out.print()
    for comparison in comparisons:
        verdict = comparison.verdict
        if not as_json:
            print_comparison(comparison, labels)
        for warning in verdict.footing.warnings:
            err.print(plain(relabelled(f"Warning ({verdict.new}): {warning}", labels)))
    worse = [one.verdict for one in comparisons if one.verdict.conclusion == "worse"]
    if gate and worse:
        err.print(plain("Regression: " + " ".join(verdict.headline for verdict in worse)))
        raise typer.Exit(1)
    untested = [one.verdict for one in comparisons if one.verdict.success is None]
    if gate and untested:
        reasons = " ".join(f"{verdict.headline} {verdict.evidence}" for verdict in untested)
        raise WorkbenchError(f"The gate could not check. {reasons}")
