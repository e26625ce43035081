"""Lists of trajectories: one page of rows, a row's neighbours, and what can be filtered on."""

from collections.abc import Mapping
from typing import Any, Literal

from classifiers.records import Record
from workbench.analysis import read_first
from workbench.review.lookup import rows_at
from workbench.store.filters import Filter
from workbench.store.readings import EXPLAINED
from workbench.store.selection import Selection, Tables

Order = Literal["import", "task", "findings", "calls", "cause", "signs"]

ORDERS: dict[Order, str] = {
    "import": "position",
    "task": "suite, length(task_id), task_id, position",
    "findings": "decisive DESC, finding_count DESC, position",
    "calls": "call_count DESC, position",
    "cause": "root_mode NULLS LAST, root_kind, root_tool, position",
    "signs": read_first.ORDER,
}
_ON_FINDINGS = {"modes", "kinds", "severities", "tools", "root_only"}
MAX_VALUES = 1000
"""How many values of one facet are offered. The commonest are kept."""


class ListRow(Record, frozen=True):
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
    basis: str
    stop: str
    grader_kind: str | None
    grader_summary: str | None
    sign_kinds: list[str]
    first_sign: str | None


class ListPlace(Record, frozen=True):
    """Where a trajectory stands in a list."""

    index: int
    """Counted from 0."""
    previous: str | None
    """The id before it."""
    next: str | None
    """The id after it."""


def can_narrow(where: Filter, changes: Mapping[str, Any]) -> bool:
    """Whether `where.replace(**changes)` means "`where` and these conditions too".

    It does not if a condition would be overwritten, or if two conditions that may concern
    different findings would have to hold for the same one.
    """
    added = {field: value for field, value in changes.items() if value}
    on_findings = added.keys() & _ON_FINDINGS and any(getattr(where, f) for f in _ON_FINDINGS)
    if on_findings and not (where.root_only and added.get("root_only")):
        return False
    return all(_implies(field, value, getattr(where, field)) for field, value in added.items())


def _implies(field: str, new: Any, old: Any) -> bool:
    if not old or new == old:
        return True
    if field in ("metadata", "labels"):
        return set(old) <= set(new)
    return isinstance(new, tuple) and set(new) <= set(old)


def as_stored_set(selection: Selection) -> str:
    """Store the selection's ids, and return the token for `Filter.ids`."""
    rows = selection.rows("SELECT trajectory_id FROM trajectories")
    return selection.workspace.save_ids(row[0] for row in rows)


def page_of_rows(
    selection: Selection, page: int, size: int, order: Order = "import"
) -> list[ListRow]:
    """The rows of one page, counted from 0."""
    # Sorting positions alone, then fetching the few rows, keeps long texts out of the sort.
    positions = _stretch(selection, "position", page * size, size, order)
    return [ListRow(*row) for row in rows_at(selection, ListRow.__struct_fields__, positions)]


def ids_at(selection: Selection, start: int, count: int, order: Order = "import") -> list[str]:
    """The ids at a stretch of the list."""
    return _stretch(selection, "trajectory_id", start, count, order)


def _stretch(selection: Selection, column: str, start: int, count: int, order: Order) -> list[Any]:
    query = f"SELECT {column} FROM trajectories ORDER BY {ORDERS[order]} LIMIT ? OFFSET ?"
    return [row[0] for row in selection.rows(query, [count, start], _needed(selection, order))]


def _needed(selection: Selection, order: Order) -> Tables:
    return read_first.rarities(selection) if order == "signs" else None


def place_of(selection: Selection, trajectory_id: str, order: Order = "import") -> ListPlace | None:
    """A trajectory's place in the list; None if the selection does not hold it."""
    found = selection.rows(
        f"""
        SELECT row_number() OVER list - 1, lag(trajectory_id) OVER list,
               lead(trajectory_id) OVER list
        FROM trajectories WINDOW list AS (ORDER BY {ORDERS[order]})
        QUALIFY trajectory_id = ?
        """,
        [trajectory_id],
        _needed(selection, order),
    )
    return ListPlace(*found[0]) if found else None


def root_cause_counts(selection: Selection) -> list[tuple[bool, str | None, str | None, int]]:
    """The failures by whether a reading explains them, else by mode, else by the grader's kind."""
    return selection.rows(
        f"""
        SELECT read, if(read, NULL, root_mode),
               if(read OR root_mode IS NOT NULL, NULL, grader_kind), count(*)
        FROM (SELECT *, {EXPLAINED} = 'reading' AS read FROM trajectories WHERE failed)
        GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3
        """
    )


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


def has_excluded(selection: Selection) -> bool:
    """Whether success rates leave out any trajectory."""
    return bool(selection.rows("SELECT 1 FROM trajectories WHERE excluded IS NOT NULL LIMIT 1"))


def has_graders(selection: Selection) -> bool:
    """Whether any trajectory has a grader's evidence."""
    return bool(selection.rows("SELECT 1 FROM trajectories WHERE grader_kind IS NOT NULL LIMIT 1"))


def agent_names(selection: Selection) -> list[str]:
    """The agents that the logs name."""
    return _commonest(selection, "SELECT unnest(agents) FROM trajectories")


def operation_names(selection: Selection) -> list[str]:
    """What calls did, where that is not just their tool."""
    return _commonest(selection, "SELECT operation FROM calls WHERE operation <> tool")


def values_in_use(selection: Selection, column: str) -> list[str]:
    """The values of a column of `trajectories`."""
    return _commonest(selection, f"SELECT {column} FROM trajectories")


def matching_findings(
    selection: Selection, ids: list[str], where: Filter
) -> dict[str, tuple[str, str]]:
    """By trajectory, the mode and summary of the first finding that `where` names."""
    query = """
        SELECT trajectory_id, arg_min(mode, (NOT is_root, finding)),
               arg_min(summary, (NOT is_root, finding))
        FROM findings WHERE trajectory_id IN (SELECT unnest($ids))
          AND (len($modes::TEXT[]) = 0 OR list_has_any(list_prepend(mode, "also"), $modes))
          AND (len($kinds::TEXT[]) = 0 OR list_contains($kinds, kind))
          AND (len($tools::TEXT[]) = 0 OR list_contains($tools, tool))
          AND if(len($severities::TEXT[]) = 0, severity <> 'hint',
                 list_contains($severities, severity))
        GROUP BY 1
    """
    named = {name: list(getattr(where, name)) for name in ("modes", "kinds", "tools", "severities")}
    if not any(named.values()) or where.root_only:
        return {}
    return {key: (mode, words) for key, mode, words in selection.rows(query, named | {"ids": ids})}
