"""Lists of trajectories: one page of rows, a row's neighbours, and what can be filtered on."""

from typing import Literal

from classifiers.records import Record
from workbench.store.filters import Filter
from workbench.store.selection import Selection

Order = Literal["import", "task", "findings", "calls", "cause"]

ORDERS: dict[Order, str] = {
    "import": "position",
    "task": "suite, length(task_id), task_id, position",
    "findings": "decisive DESC, finding_count DESC, position",
    "calls": "call_count DESC, position",
    "cause": "root_mode NULLS LAST, root_kind, root_tool, position",
}
MAX_VALUES = 1000
"""How many values of one facet are offered. The commonest are kept."""


class Row(Record, frozen=True):
    """What a list shows of a trajectory. The fields are columns of `trajectories`."""

    trajectory_id: str
    run: str
    task_id: str
    trial: int
    outcome: bool | None
    verdict: str
    root_mode: str | None
    root_summary: str | None
    modes: list[str]
    finding_count: int
    call_count: int
    request: str | None


class Place(Record, frozen=True):
    """Where a trajectory stands in a list."""

    index: int
    """Counted from 0."""
    previous: str | None
    """The id before it."""
    next: str | None
    """The id after it."""


def page_of_rows(selection: Selection, page: int, size: int, order: Order = "import") -> list[Row]:
    """The rows of one page, counted from 0."""
    # Sorting ids alone, then fetching the few rows, keeps long texts out of the sort.
    ids = ids_at(selection, page * size, size, order)
    if not ids:
        return []
    marks = ", ".join("?" * len(ids))
    found = selection.snapshot.select(Filter(raw=selection.filter.raw)).rows(
        f"SELECT {', '.join(Row.__struct_fields__)} FROM trajectories "
        f"WHERE trajectory_id IN ({marks})",
        ids,
    )
    return sorted((Row(*row) for row in found), key=lambda row: ids.index(row.trajectory_id))


def ids_at(selection: Selection, start: int, count: int, order: Order = "import") -> list[str]:
    """The ids at a stretch of the list."""
    query = f"SELECT trajectory_id FROM trajectories ORDER BY {ORDERS[order]} LIMIT ? OFFSET ?"
    return [row[0] for row in selection.rows(query, [count, start])]


def place_of(selection: Selection, trajectory_id: str, order: Order = "import") -> Place | None:
    """A trajectory's place in the list; None if the selection does not hold it."""
    found = selection.rows(
        f"""
        SELECT row_number() OVER list - 1, lag(trajectory_id) OVER list,
               lead(trajectory_id) OVER list
        FROM trajectories WINDOW list AS (ORDER BY {ORDERS[order]})
        QUALIFY trajectory_id = ?
        """,
        [trajectory_id],
    )
    return Place(*found[0]) if found else None


def tool_names(selection: Selection) -> list[str]:
    """The tools that were called or expected."""
    return _commonest(selection, "SELECT tool FROM calls UNION ALL SELECT tool FROM expected")


def metadata_keys(selection: Selection) -> list[str]:
    """The keys that can be filtered on."""
    return _commonest(selection, "SELECT key FROM metadata")


def metadata_values(selection: Selection, key: str) -> list[str]:
    """The values of one key."""
    return _commonest(selection, "SELECT value FROM metadata WHERE key = ?", key)


def label_pairs(selection: Selection) -> list[tuple[str, str]]:
    """The tags, review states and judge's answers in use."""
    return selection.rows(f"SELECT DISTINCT key, value FROM labels ORDER BY ALL LIMIT {MAX_VALUES}")


def _commonest(selection: Selection, values: str, *parameters: str) -> list[str]:
    query = f"""
        SELECT name FROM (
            SELECT name FROM ({values}) AS found(name) WHERE name <> ''
            GROUP BY name ORDER BY count(*) DESC, name LIMIT {MAX_VALUES}
        ) ORDER BY try_cast(name AS DOUBLE), lower(name)
    """
    return [row[0] for row in selection.rows(query, list(parameters))]
