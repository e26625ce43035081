"""Find the trajectories that are most like a given one."""

import pyarrow as pa

from classifiers.records import Record
from workbench.analysis.clusters.grouping import find_clusters
from workbench.analysis.clusters.records import Cluster
from workbench.store.selection import Selection

_MOST_RANKED = 5000
_LEAST_OVERLAP = 0.5

# A trajectory is the set of the tools that it called and the faults that were found in it.
_CLOSEST = f"""
    WITH pool AS (FROM trajectories WHERE $all OR trajectory_id IN (SELECT id FROM candidates)
                  OR trajectory_id = $id),
    traits AS (
        SELECT trajectory_id, tool AS trait FROM calls SEMI JOIN pool USING (trajectory_id)
        UNION SELECT trajectory_id, concat_ws(' ', mode, kind, tool) FROM findings
            SEMI JOIN pool USING (trajectory_id) WHERE severity != 'hint'
        UNION SELECT trajectory_id, concat_ws(' ', failed, ending) FROM pool
    ),
    own AS (SELECT trait FROM traits WHERE trajectory_id = $id),
    overlaps_ AS (
        SELECT trajectory_id, count(own.trait) AS shared,
               shared / (count(*) + (SELECT count(*) FROM own) - shared) AS overlap
        FROM traits LEFT JOIN own USING (trait) WHERE trajectory_id != $id GROUP BY 1
    )
    SELECT trajectory_id, run, task_id, trial,
           coalesce(root_summary, grader_summary, left(request, 200), '')
    FROM overlaps_ JOIN pool USING (trajectory_id) LEFT JOIN candidates ON id = trajectory_id
    WHERE NOT $all OR overlap >= {_LEAST_OVERLAP}
    ORDER BY tier, overlap DESC, position LIMIT $limit
"""
_REASONS = ("Same signature", "Same cluster", "Same cause")
_SAME_WAY = "Like calls and findings"


class Match(Record, frozen=True):
    """A trajectory like the given one."""

    reason: str
    """What makes it alike."""
    trajectory_id: str
    """Its id."""
    run: str
    """Its run."""
    task_id: str
    """Its task."""
    trial: int
    """Its trial."""
    summary: str
    """Its root cause or else its request, from the log."""


class Similar(Record, frozen=True):
    """What is like one trajectory."""

    cluster: Cluster | None
    """Its cluster, if it is a failure with a root cause."""
    matches: tuple[Match, ...]
    """The most alike first."""


def find_similar(selection: Selection, trajectory_id: str, limit: int = 8) -> Similar:
    """Failures with the same root cause or, for any other trajectory, those that went the same way.

    Within each degree of likeness they are ordered by the tools and findings that they share.
    """
    clusters = [one for one in find_clusters(selection).clusters if not one.remainder]
    own = next((cluster for cluster in clusters if trajectory_id in cluster.members), None)
    tiers = _tiers(trajectory_id, own, clusters) if own else {}
    candidates = pa.table(
        {"id": pa.array(tiers, pa.string()), "tier": pa.array(tiers.values(), pa.int8())}
    )
    params = {"id": trajectory_id, "all": own is None, "limit": limit}
    rows = selection.rows(_CLOSEST, params, {"candidates": candidates})
    reasons = {key: _REASONS[tier] for key, tier in tiers.items()}
    return Similar(own, tuple(Match(reasons.get(row[0], _SAME_WAY), *row) for row in rows))


def _tiers(trajectory_id: str, own: Cluster, clusters: list[Cluster]) -> dict[str, int]:
    """Candidates, each with an index into `_REASONS`."""
    place, start = own.members.index(trajectory_id), 0
    for variant in own.variants:
        if place < start + variant.size:
            break
        start += variant.size
    alike = [] if own.read else [one for one in clusters if one.cause == own.cause]
    kin = [member for one in alike for member in one.members]
    tiers: dict[str, int] = {}
    for tier, members in enumerate((own.members[start : start + variant.size], own.members, kin)):
        for member in members[:_MOST_RANKED]:
            tiers.setdefault(member, tier)
    return tiers
