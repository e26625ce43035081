"""What the store can add about clusters: examples, and the metadata that members share."""

from typing import NamedTuple

import pyarrow as pa

from workbench.analysis.clusters.records import Example
from workbench.analysis.disk_cache import everything
from workbench.store.selection import Selection

_EXAMPLES = 3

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
        SELECT key, value, count(*) / $selected AS usual FROM metadata
        SEMI JOIN inside USING (key, value) GROUP BY key, value
    )
    SELECT cluster, key, value, count / size AS share, usual
    FROM inside JOIN sizes USING (cluster) JOIN overall USING (key, value)
    WHERE size >= 5 AND share >= 0.8 AND share - usual >= 0.3 AND length(value) <= 60
    QUALIFY row_number() OVER (PARTITION BY cluster ORDER BY share - usual DESC, key) <= 2
    ORDER BY cluster, key
"""


class Evidence(NamedTuple):
    """What was found for one cluster."""

    examples: list[Example]
    facts: list[str]


def gather_evidence(selection: Selection, members: pa.Table, clusters: int) -> list[Evidence]:
    """The evidence for each cluster, from a `Failures.sample` of their members."""
    found = [Evidence([], []) for _ in range(clusters)]
    tables = {"members": members.drop_columns("position")}
    # The members are selected already, so filtering again would only take time.
    for index, *example in everything(selection).rows(_TYPICAL, tables=tables):
        found[index].examples.append(Example(*example))
    params = {"selected": selection.count()}
    for index, key, value, share, usual in selection.rows(_SHARED_METADATA, params, tables):
        fact = f"{key} is {value} in {share:.0%}, against {usual:.0%} of all trajectories"
        found[index].facts.append(fact)
    return found
