"""Looking up many trajectories or findings by id, in one pass over the workspace."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from workbench.store.selection import Selection, Snapshot
from workbench.store.stored import Stored


def present(selection: Selection, trajectory_ids: Iterable[str]) -> set[str]:
    """Those of the trajectories that the selection holds."""
    return _present(selection, "trajectories", "trajectory_id", trajectory_ids)


def present_findings(selection: Selection, finding_ids: Iterable[str]) -> set[str]:
    """Those of the findings that the selection holds."""
    return _present(selection, "findings", "finding_id", finding_ids)


def rows_at(selection: Selection, columns: Iterable[str], positions: Sequence[int]) -> list[Any]:
    """Some columns of the trajectories at a few positions. Only their shards are read."""
    if not positions:
        return []
    query = f"""
        SELECT position, {", ".join(columns)} FROM trajectories
        WHERE position IN ({", ".join(map(str, positions))})
    """
    found = {position: row for position, *row in selection.rows(query)}
    return [found[position] for position in positions]


def load_raw(snapshot: Snapshot, trajectory_ids: Iterable[str]) -> Iterator[Stored]:
    """Stream these trajectories, as the detectors left them, in the order of import."""
    if wanted := list(trajectory_ids):
        yield from snapshot.engine.read("trajectory_id IN (SELECT unnest(?))", [wanted])


def _present(selection: Selection, view: str, column: str, ids: Iterable[str]) -> set[str]:
    wanted = list(set(ids))
    if not wanted:
        return set()
    query = f"SELECT {column} FROM {view} WHERE {column} IN (SELECT unnest(?))"
    return {found for (found,) in selection.rows(query, [wanted])}
