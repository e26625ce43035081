"""What the store can add about clusters: examples, shared metadata, and reads that they skip."""

from typing import NamedTuple

import pyarrow as pa

from workbench.analysis.clusters.records import Member
from workbench.analysis.disk_cache import everything, table_on_disk
from workbench.review.lookup import rows_at
from workbench.store.filters import Filter
from workbench.store.readings import EXPLAINING
from workbench.store.selection import Selection

_EXAMPLES = 3

# One from each of the commonest signatures, before a second from any. Those with a single fault
# come first, and the order of ids, which are hashes, mixes the runs.
_TYPICAL = f"""
    WITH firsts AS (
        SELECT cluster, variant, decisive, members.trajectory_id, position
        FROM trajectories JOIN members USING (position)
        QUALIFY row_number() OVER (PARTITION BY cluster, suite, task_id
                                   ORDER BY variant, decisive, members.trajectory_id) = 1
    ), spread AS (
        SELECT *, row_number() OVER (
            PARTITION BY cluster, variant ORDER BY decisive, trajectory_id) AS turn
        FROM firsts
    )
    SELECT cluster, position, read_at, said FROM spread LEFT JOIN (
        SELECT trajectory_id, message AS read_at, concat(
            cause, ' “' || nullif(quote, '') || '”', ' Read by ', "by",
            ' (', replace(source, 'sample', 'synthetic'), ').'
        ) AS said FROM ({EXPLAINING})
    ) USING (trajectory_id)
    QUALIFY row_number() OVER (PARTITION BY cluster ORDER BY turn, variant) <= {_EXAMPLES}
    ORDER BY cluster, turn, variant
"""
_SHOWN = (
    "trajectory_id, run, task_id, trial, root_message",
    "coalesce(root_summary, grader_summary, left(request, 200), '')",
)

_SHARED_METADATA = """
    WITH sizes AS (SELECT cluster, count(*) AS size FROM members GROUP BY 1),
    inside AS (
        SELECT cluster, key, value, count(*) AS count
        FROM metadata JOIN members USING (trajectory_id) GROUP BY ALL
    ),
    overall AS (
        SELECT key, value, count(*) / $selected AS usual FROM metadata
        SEMI JOIN inside USING (key, value) GROUP BY key, value
    )
    SELECT cluster, key, value, count / size AS share, usual
    FROM inside JOIN sizes USING (cluster) JOIN overall USING (key, value)
    WHERE size >= 5 AND share >= 0.8 AND share - usual >= 0.3 AND length(value) <= 60
    QUALIFY row_number() OVER (PARTITION BY cluster ORDER BY share - usual DESC, key) <= 2
    ORDER BY cluster, key
"""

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


class Evidence(NamedTuple):
    """What was found for one cluster."""

    examples: list[Member]
    facts: list[str]


def gather_evidence(selection: Selection, members: pa.Table, clusters: int) -> list[Evidence]:
    """The evidence for each cluster, from a `Failures.sample` of their members."""
    found = [Evidence([], []) for _ in range(clusters)]
    # The members are selected already, so filtering again would only take time.
    typical = everything(selection).rows(_TYPICAL, tables={"members": members})
    shown = rows_at(everything(selection), _SHOWN, [row[1] for row in typical])
    for (index, _, read_at, said), cells in zip(typical, shown, strict=True):
        found[index].examples.append(Member(*([*cells[:-2], read_at, said] if said else cells)))
    tables = {"members": members.drop_columns("position")}
    params = {"selected": selection.count()}
    for index, key, value, share, usual in selection.rows(_SHARED_METADATA, params, tables):
        fact = f"{key} is {value} in {share:.0%}, against {usual:.0%} of all trajectories"
        found[index].facts.append(fact)
    return found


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
