"""Find the read that passes on like tasks make, and a cluster's members mostly do not."""

from typing import NamedTuple

import pyarrow as pa

from workbench.analysis.disk_cache import everything, table_on_disk
from workbench.store.filters import Filter
from workbench.store.selection import Selection

# Like tasks are those whose references call the same tools.
_SORTS = """
    SELECT position, bit_xor(hash(tool)) AS sort FROM (
        SELECT DISTINCT position, tool FROM expected JOIN trajectories USING (trajectory_id)
        WHERE binding
    ) GROUP BY 1
"""
_READS = """
    SELECT DISTINCT position, tool FROM calls JOIN trajectories USING (trajectory_id)
    WHERE effect = 'read' AND NOT coalesce(binding, false)
"""
# A sort whose passes read nothing keeps one row, without a tool.
_HABITS = """
    WITH passes AS (
        SELECT position, sort FROM sorts JOIN trajectories USING (position) WHERE NOT failed
    ),
    totals AS (SELECT sort, count(*) AS total FROM passes GROUP BY 1 HAVING total >= 3),
    made AS (SELECT sort, tool, count(*) AS count FROM passes JOIN reads USING (position)
             GROUP BY ALL)
    SELECT sort, tool, count / total AS rate FROM totals LEFT JOIN made USING (sort)
"""
# Each member is set against the passes on tasks like its own.
_SKIPPED = """
    WITH compared AS (
        SELECT cluster, position, sort, count(*) OVER (PARTITION BY cluster) AS size
        FROM sorts JOIN members USING (position) SEMI JOIN habits USING (sort)
    )
    SELECT cluster, tool, sum(rate) / size AS theirs, count(made) / size AS ours
    FROM compared JOIN habits USING (sort)
    LEFT JOIN (SELECT *, true AS made FROM reads SEMI JOIN members USING (position))
        USING (position, tool)
    WHERE size >= 5 AND rate IS NOT NULL GROUP BY cluster, tool, size HAVING theirs - ours >= 0.4
    QUALIFY row_number() OVER (PARTITION BY cluster ORDER BY round(theirs - ours, 6) DESC, tool) = 1
"""


class Lookup(NamedTuple):
    """A read that a cluster's members skip."""

    tool: str
    fact: str
    """The two rates, in a sentence."""


def skipped_lookups(selection: Selection, members: pa.Table) -> dict[int, Lookup]:
    """The lookup of each cluster that has one, from a `Failures.sample` of their members."""
    tables = _routes(selection) | {"habits": _habits(everything(selection)), "members": members}
    return {
        index: Lookup(
            tool, f"{ours:.0%} call {tool}, against {theirs:.0%} of the passes on like tasks"
        )
        for index, tool, theirs, ours in selection.rows(_SKIPPED, tables=tables)
    }


def _routes(selection: Selection) -> dict[str, pa.Table]:
    """No filter and no review changes what a trajectory called, or was meant to."""
    stored = selection.snapshot.select(Filter(raw=True))
    return {"sorts": _sorts(stored), "reads": _reads(stored)}


@table_on_disk
def _sorts(selection: Selection) -> pa.Table:
    return selection.table(_SORTS)


@table_on_disk
def _reads(selection: Selection) -> pa.Table:
    return selection.table(_READS)


@table_on_disk
def _habits(selection: Selection) -> pa.Table:
    return selection.table(_HABITS, tables=_routes(selection))
