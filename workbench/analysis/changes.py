"""What became of the patches: how far the failures got, and which passes are suspect."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from classifiers.records import Record
from workbench.analysis.metrics.definitions import Metric
from workbench.analysis.metrics.pairing import Shift, corrected, shifts_by_run
from workbench.store.selection import Selection


class Stage(NamedTuple):
    """A stage of the funnel: the trajectories whose `column` has one of some values."""

    label: str
    column: str
    values: tuple[str, ...]


STAGES = (
    Stage("Came across the right file", "reach", ("seen", "opened", "edited", "kept")),
    Stage("Opened it", "reach", ("opened", "edited", "kept")),
    Stage("Edited it", "reach", ("edited", "kept")),
    Stage("Kept the edit", "reach", ("kept",)),
    Stage("Changed a right place in it", "placement", ("incomplete", "right_place")),
    Stage("Changed every right place", "placement", ("right_place",)),
)


class Patches(Record, frozen=True):
    """The failures at tasks for a patch, counted by each column, and the suspect passes."""

    failures: dict[str, Counter[str]]
    """Under `placement`, `reach` and `obstacle`."""
    inferred: int
    """The failures whose changes were worked out from their edits."""
    weakened: int
    """The logged passes that weaken a test."""
    perhaps_weakened: int
    """Those that change a test in a way that is often honest."""

    def at(self, stage: Stage) -> int:
        """How many failures got to a stage."""
        return sum(self.failures[stage.column][value] for value in stage.values)


def patches(selection: Selection) -> Patches:
    """Count a selection's patches."""
    counts: dict[str, Counter[str]] = {
        name: Counter() for name in ("placement", "reach", "obstacle")
    }
    inferred = 0
    for *values, without_patch, size in selection.rows(
        f"""
        SELECT {", ".join(counts)}, patch_files IS NULL, count(*) FROM trajectories
        WHERE failed AND excluded IS NULL AND placement IS NOT NULL GROUP BY ALL
        """
    ):
        inferred += size * without_patch
        for counter, value in zip(counts.values(), values, strict=True):
            counter.update({value: size} if value else {})
    gamed = selection.table(
        "SELECT trajectory_id, bool_or(severity <> 'hint') AS counted FROM findings "
        "WHERE mode = 'gamed_check' GROUP BY 1"
    )
    query = """
        SELECT count(*) FILTER (counted), count(*) FILTER (NOT counted)
        FROM gamed JOIN trajectories USING (trajectory_id) WHERE outcome AND excluded IS NULL
    """
    [suspect] = selection.rows(query, tables={"gamed": gamed}) if len(gamed) else [(0, 0)]
    return Patches(counts, inferred, *suspect)


def stage_shifts(selection: Selection, base: str, new: Sequence[str]) -> dict[str, list[Shift]]:
    """By run, how the share of attempts that get to each stage moved. A pass gets to all."""
    if not selection.rows("SELECT 1 FROM trajectories WHERE placement IS NOT NULL LIMIT 1"):
        return {run: [] for run in new}
    metrics = [
        Metric(
            f"stage{number}",
            stage.label,
            "behaviour",
            "share",
            "higher",
            "",
            "column",
            f"CASE WHEN outcome AND placement IS NOT NULL THEN true WHEN reach IS NOT NULL "
            f"THEN list_contains({list(stage.values)}, {stage.column}) END",
        )
        for number, stage in enumerate(STAGES)
    ]
    found = shifts_by_run(selection, base, new, metrics)
    return {run: corrected(shifts) for run, shifts in found.items()}
