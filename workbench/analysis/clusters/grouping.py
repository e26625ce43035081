"""Group a selection's failures into named clusters."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any
from uuid import uuid4

import msgspec

from workbench.analysis.clusters.dot_map import project
from workbench.analysis.clusters.evidence import Evidence, gather_evidence
from workbench.analysis.clusters.failures import Failures, failures_of
from workbench.analysis.clusters.given import place_names
from workbench.analysis.clusters.linkage import link
from workbench.analysis.clusters.outline import outline_of
from workbench.analysis.clusters.records import DETAILS, Cluster, Clustering, Deferred
from workbench.analysis.disk_cache import cached_on_disk, everything
from workbench.errors import WorkbenchError
from workbench.review.cluster_names import Naming, replace_namings
from workbench.review.schema import now
from workbench.store.selection import Selection

_REMEMBERED_MEMBERS = 2_000


def find_clusters(selection: Selection, detail: int = 0) -> Clustering:
    """Cluster the failures by their root causes. The same input gives the same clusters.

    Args:
        selection: The trajectories. Those that success rates leave out are left out here too.
        detail: From -1, one cluster for each cause, to 2, one for each distinct signature.
    """
    if detail not in DETAILS:
        raise WorkbenchError(
            f"The detail must be from {min(DETAILS)} to {max(DETAILS)}, not {detail}."
        )
    source = _Source(selection, detail)
    clustering = source.outline.clustering
    clusters = _told_apart([source.cluster(index) for index in range(len(clustering.clusters))])
    given = place_names(selection, detail)
    named = tuple(_renamed(one, given.get(index, ())) for index, one in enumerate(clusters))
    return msgspec.structs.replace(clustering, clusters=named)


def name_cluster(selection: Selection, detail: int, cluster_id: str, name: str) -> None:
    """Name one of `find_clusters`, in place of any name that it shows. An empty name removes it."""
    source, name = _Source(selection, detail), " ".join(name.split())
    clustering = source.outline.clustering
    if (cluster := clustering.find(cluster_id)) is None:
        raise WorkbenchError("That cluster has changed meanwhile. Open it again to name it.")
    index = clustering.clusters.index(cluster)
    # A name that was given at another grain stays there, unless it is being removed.
    shown = place_names(selection, detail).get(index, [])
    old = [naming for naming in shown if not name or naming.detail in (detail, None)]
    sizes = {tuple(one): size for one, size in source.outline.sizes()[index].items()}
    members = source.cluster(index).members
    sample = tuple(members[:: 1 + len(members) // _REMEMBERED_MEMBERS])
    key = next((naming.key for naming in old if naming.key), uuid4().hex)
    new = Naming(key, name, detail, tuple(sizes.items()), sample, now())
    replace_namings(selection.workspace, old, [new] if name else [])


def member_names(selection: Selection) -> dict[str, str]:
    """The given name of each failure's cluster; that of the default detail where it has several."""
    names: dict[str, str] = {}
    whole = everything(selection)
    for detail in sorted(DETAILS, key=abs, reverse=True):
        for index, given in place_names(whole, detail).items():
            cluster = _renamed(_Source(whole, detail).cluster(index), given)
            names |= dict.fromkeys(cluster.members, cluster.name)
    return names


class _Source:
    """Supplies the costly parts of a selection's clusters, each kind when it is first read."""

    def __init__(self, selection: Selection, detail: int) -> None:
        self._selection = selection
        self._settings = (detail, selection.workspace.context.embedder.name)
        self.outline = outline_of(selection, detail)

    def cluster(self, index: int) -> Cluster:
        """One cluster of the outline, made whole."""
        cluster, lookup = self.outline.clustering.clusters[index], self.outline.lookups.get(index)
        skipped = [lookup.fact] if lookup else []
        return msgspec.structs.replace(
            cluster,
            members=Deferred(lambda: self._failures.ids(self.outline.groups[index])),
            common=Deferred(lambda: [*cluster.common, *self._evidence[index].facts, *skipped]),
            examples=Deferred(lambda: self._evidence[index].examples),
            position=Deferred(lambda: self._positions.get(index, ())),
        )

    @cached_property
    def _failures(self) -> Failures:
        return failures_of(self._selection)

    @cached_property
    def _evidence(self) -> list[Evidence]:
        return _evidence(self._selection, *self._settings)

    @cached_property
    def _positions(self) -> dict[int, tuple[float, float]]:
        return dict(enumerate(_positions(self._selection, *self._settings)))


@cached_on_disk
def _evidence(selection: Selection, detail: int, embedder_name: str) -> list[Evidence]:
    groups = outline_of(selection, detail).groups
    return gather_evidence(selection, failures_of(selection).sample(groups), len(groups))


@cached_on_disk
def _positions(selection: Selection, detail: int, embedder_name: str) -> list[tuple[float, float]]:
    found = outline_of(selection, detail)
    counts = {signature: size for sizes in found.sizes() for signature, size in sizes.items()}
    return project(found.groups, link(counts, detail, selection.workspace.context.embedder).vectors)


def _renamed(cluster: Cluster, given: Sequence[Naming]) -> Cluster:
    name = " / ".join(dict.fromkeys(naming.name for naming in given))
    return msgspec.structs.replace(cluster, name=name or cluster.name)


def _told_apart(clusters: Sequence[Cluster]) -> tuple[Cluster, ...]:
    """Where clusters share a name, add to each its commonest variant."""
    uses = Counter(cluster.name for cluster in clusters)
    return tuple(
        msgspec.structs.replace(cluster, name=f"{cluster.name} ({_sample(cluster)})")
        if uses[cluster.name] > 1
        else cluster
        for cluster in clusters
    )


def _sample(cluster: Cluster) -> str:
    first, *rest = cluster.variants
    if 4 * first.size < cluster.size:
        return f"{len(cluster.variants):,} rarer cases"
    return f"such as {first.label}" if rest else first.label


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
