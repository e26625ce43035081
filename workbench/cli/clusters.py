"""`workbench clusters`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from workbench.cli.options import (
    DEFAULT_WORKSPACE,
    JsonOption,
    RunsArgument,
    WorkspaceOption,
    select,
    with_filter,
)
from workbench.store.filters import Filter
from workbench.wording import count, percent

if TYPE_CHECKING:
    from workbench.analysis.clusters.records import Clustering
    from workbench.store.selection import Selection

_SHOWN = 20
_FIXES_SHOWN = 5

DetailOption = Annotated[
    Literal["coarser", "default", "finer", "finest"],
    typer.Option(help="From one cluster for each cause to one for each distinct signature."),
]


@with_filter
def clusters(
    where: Filter,
    runs: RunsArgument = None,
    detail: DetailOption = "default",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Group the failures into named problems, the largest first."""
    from workbench.analysis.clusters.grouping import clusters_as_json, find_clusters
    from workbench.analysis.clusters.records import LEVELS
    from workbench.cli.terminal import err, plain, print_json

    selection = select(workspace, where, runs)
    clustering = find_clusters(selection, LEVELS[detail])
    if clustering.warning:
        err.print(plain(clustering.warning))
    if as_json:
        print_json(clusters_as_json(selection, clustering))
    else:
        _print(selection, clustering, workspace)


def _print(selection: "Selection", clustering: "Clustering", workspace: Path) -> None:
    from workbench.analysis.clusters.priorities import points
    from workbench.analysis.outcomes import PICKED, log_alone_note, picks_by_result
    from workbench.cli.terminal import plain, print_table, say
    from workbench.store.labels import run_labels

    say(
        clustering.headline(), log_alone_note(selection), PICKED * picks_by_result(selection.filter)
    )
    if not clustering.clusters:
        return
    shown = list(enumerate(clustering.clusters[:_SHOWN], 1))
    rows = [
        (
            "–" if one.remainder else rank,
            one.name,
            one.owner,
            f"{one.size:,}",
            percent(one.size / clustering.failures),
            points(clustering.gain(one)),
        )
        for rank, one in shown
    ]
    print()
    print_table(("#", "Cluster", "Owner", "Failures", "Share", "Gain at most"), rows, text=3)
    if rest := len(clustering.clusters) - len(shown):
        print(f"and {count(rest, 'smaller cluster')}; --json lists them all.")
    print("\nWhat to try")
    for rank, one in shown[:_FIXES_SHOWN]:
        print(f"{'The rest' if one.remainder else rank}. {plain(one.fix)}")
        for example in one.examples[:1]:
            run = run_labels(selection.snapshot.runs)[example.run]
            flags = ["--trial", str(example.trial)] * bool(example.trial)
            flags += ["--workspace", str(workspace)] * (workspace != DEFAULT_WORKSPACE)
            say(f"   Read one: {shlex.join(['workbench', 'show', run, example.task_id, *flags])}")
