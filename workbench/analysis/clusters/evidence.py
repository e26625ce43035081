"""What the store can add about clusters: examples, shared metadata, and what passes did."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import pyarrow as pa

from workbench.analysis.clusters.failures import Failure
from workbench.analysis.clusters.records import Example
from workbench.analysis.disk_cache import everything
from workbench.store.selection import Selection

_EXAMPLES = 3
_SAMPLED = 500

# One from each of the commonest signatures, before a second from any. Those with a single fault
# come first, and the order of ids, which are hashes, mixes the runs.
_TYPICAL = f"""
    WITH firsts AS (
        SELECT * FROM trajectories JOIN members USING (trajectory_id)
        QUALIFY row_number() OVER (
            PARTITION BY cluster, suite, task_id ORDER BY variant, decisive, trajectory_id) = 1
    ), spread AS (
        SELECT *, row_number() OVER (
            PARTITION BY cluster, variant ORDER BY decisive, trajectory_id) AS turn
        FROM firsts
    )
    SELECT cluster, trajectory_id, run, task_id, trial, root_message,
           coalesce(root_summary, left(request, 200), '')
    FROM spread
    QUALIFY row_number() OVER (PARTITION BY cluster ORDER BY turn, variant) <= {_EXAMPLES}
    ORDER BY cluster, turn, variant
"""
_SHARED_METADATA = """
    WITH sizes AS (SELECT cluster, count(*) AS size FROM members GROUP BY 1),
    inside AS (
        SELECT cluster, key, value, count(*) AS count
        FROM metadata JOIN members USING (trajectory_id) GROUP BY ALL
    ),
    overall AS (
        SELECT key, value, count(*) / (SELECT count(*) FROM trajectories) AS usual FROM metadata
        SEMI JOIN inside USING (key, value) GROUP BY key, value
    )
    SELECT cluster, key, value, count / size AS share, usual
    FROM inside JOIN sizes USING (cluster) JOIN overall USING (key, value)
    WHERE size >= 5 AND share >= 0.8 AND share - usual >= 0.3 AND length(value) <= 60
    QUALIFY row_number() OVER (PARTITION BY cluster ORDER BY share - usual DESC, key) <= 2
    ORDER BY cluster, key
"""
# Like tasks are those whose references call the same tools. Each member is set against the passes
# on tasks like its own.
_SKIPPED_LOOKUPS = """
    WITH sorts AS (
        SELECT trajectory_id, bit_xor(DISTINCT hash(tool)) AS sort FROM expected
        WHERE binding GROUP BY 1
    ),
    passes AS (SELECT trajectory_id, sort FROM sorts JOIN trajectories USING (trajectory_id)
               WHERE NOT failed),
    totals AS (SELECT sort, count(*) AS total FROM passes GROUP BY 1 HAVING total >= 3),
    reads AS (SELECT DISTINCT trajectory_id, tool FROM calls
              WHERE effect = 'read' AND NOT coalesce(binding, false)),
    habits AS (
        SELECT sort, tool, count(*) / any_value(total) AS rate
        FROM passes JOIN totals USING (sort) JOIN reads USING (trajectory_id) GROUP BY sort, tool
    ),
    compared AS (
        SELECT cluster, trajectory_id, sort, count(*) OVER (PARTITION BY cluster) AS size
        FROM members JOIN sorts USING (trajectory_id) JOIN totals USING (sort)
    )
    SELECT cluster, tool, sum(rate) / size AS theirs, count(made) / size AS ours
    FROM compared JOIN habits USING (sort)
    LEFT JOIN (SELECT *, true AS made FROM reads) USING (trajectory_id, tool)
    WHERE size >= 5 GROUP BY cluster, tool, size HAVING theirs - ours >= 0.4
    QUALIFY row_number() OVER (PARTITION BY cluster ORDER BY round(theirs - ours, 6) DESC, tool) = 1
"""


class Evidence(NamedTuple):
    """What was found for one cluster."""

    examples: list[Example]
    facts: list[str]
    lookups: list[str]
    """A read that passes on like tasks make and the members mostly do not, if there is one."""


def gather_evidence(selection: Selection, clusters: Sequence[Sequence[Failure]]) -> list[Evidence]:
    """The evidence for each cluster, whose members come with the commonest signature first.

    A large cluster is sampled evenly.
    """
    found = [Evidence([], [], []) for _ in clusters]
    rows = [
        {"cluster": index, "trajectory_id": failure.id, "variant": variant}
        for index, members in enumerate(clusters)
        for variant, (_, alike) in enumerate(
            groupby(members[:: 1 + len(members) // _SAMPLED], key=lambda failure: failure.root)
        )
        for failure in alike
    ]
    if not rows:
        return found
    tables = {"members": pa.Table.from_pylist(rows)}
    for index, *example in selection.rows(_TYPICAL, tables=tables):
        found[index].examples.append(Example(*example))
    for index, key, value, share, usual in selection.rows(_SHARED_METADATA, tables=tables):
        fact = f"{key} is {value} in {share:.0%}, against {usual:.0%} of all trajectories"
        found[index].facts.append(fact)
    for index, tool, theirs, ours in everything(selection).rows(_SKIPPED_LOOKUPS, tables=tables):
        fact = f"{ours:.0%} call {tool}, against {theirs:.0%} of the passes on like tasks"
        found[index].facts.append(fact)
        found[index].lookups.append(tool)
    return found
