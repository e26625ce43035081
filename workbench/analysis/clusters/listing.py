"""Clusters as plain data, with each member's run, task and trial."""

from typing import Any

from workbench.analysis.clusters.records import Clustering
from workbench.store.selection import Selection


def clusters_as_json(selection: Selection, clustering: Clustering) -> list[dict[str, Any]]:
    """What `workbench clusters --json` prints."""
    query = "SELECT trajectory_id, run, task_id, trial FROM trajectories WHERE failed"
    members = {
        key: {"run": run, "task_id": task, "trial": trial}
        for key, run, task, trial in selection.rows(query)
    }
    return [
        {
            "name": cluster.name,
            "size": cluster.size,
            "mode": cluster.mode,
            "owner": cluster.owner,
            "max_gain": clustering.gain(cluster),
            "fix": cluster.fix,
            "members": [members[key] for key in cluster.members],
        }
        for cluster in clustering.clusters
    ]
