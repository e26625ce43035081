"""The problems to fix first, each with the most that fixing it alone could gain."""

from classifiers.records import Record
from workbench.analysis.clusters.grouping import find_clusters
from workbench.analysis.clusters.naming import NO_CAUSE
from workbench.analysis.clusters.records import Cluster, Clustering
from workbench.analysis.clusters.signatures import BROKEN
from workbench.analysis.disk_cache import cached_on_disk
from workbench.store.selection import Selection
from workbench.wording import percent

SHOWN = 5
"""How many problems lead the list."""


class FixFirst(Record, frozen=True):
    """A selection's failures, as problems ranked by how many of them each causes."""

    problems: tuple[Cluster, ...]
    """What the agent, its tools or its harness should do better."""
    suspect: tuple[Cluster, ...]
    """Probably the task's problem: its reference is in doubt, or its grader broke."""
    leads: tuple[Cluster, ...]
    """Unexplained failures that share a lesser finding, which may be why they failed."""
    unexplained: int
    """Failures with neither a root cause nor a grader's evidence."""
    assorted: int
    """Failures of which a grader says only that they failed its checks."""
    clustering: Clustering
    """All the clusters, with their gains."""

    @property
    def failures(self) -> int:
        """All failures."""
        return self.clustering.failures

    def headline(self, top: int = 5) -> str:
        """What the first problems come to, in a sentence."""
        if not self.failures:
            return "Nothing failed, so there is nothing to fix."
        first = self.problems[:top]
        if not first and self.unexplained + self.assorted == self.failures:
            return "No cause is known yet, so there is no problem to rank."
        if not first:
            return "No failure could be traced to the agent, its tools or its harness."
        caused = sum(problem.size for problem in first)
        subject = "One problem causes" if len(first) == 1 else f"{len(first)} problems cause"
        if caused == self.failures:
            return f"{subject} {'the only failure' if caused == 1 else f'all {caused:,} failures'}."
        share = percent(caused / self.failures)
        return f"{subject} {caused:,} of the {self.failures:,} failures ({share})."


def fix_first(selection: Selection) -> FixFirst:
    """Rank the selection's problems. They are its clusters, at the default detail."""
    clustering = find_clusters(selection)
    clusters = clustering.clusters
    return FixFirst(
        problems=tuple(c for c in clusters if not c.remainder and not _is_apart(c)),
        suspect=tuple(filter(_is_apart, clusters)),
        leads=tuple(c for c in clusters if c.cause == "unexplained" and _share_a_clue(c)),
        unexplained=sum(c.size for c in clusters if c.cause == "unexplained"),
        assorted=sum(c.size for c in clusters if c.remainder and c.grader),
        clustering=clustering,
    )


def member_sets(selection: Selection, ranked: FixFirst) -> dict[str, str]:
    """The token of each leading cluster's stored members, by the cluster's id."""
    leading = (*ranked.problems[:SHOWN], *ranked.suspect[:SHOWN], *ranked.leads[:SHOWN])
    return _member_sets(selection, sorted(cluster.id for cluster in leading))


@cached_on_disk
def _member_sets(selection: Selection, ids: list[str]) -> dict[str, str]:
    chosen = (cluster for cluster in find_clusters(selection).clusters if cluster.id in ids)
    return {cluster.id: selection.workspace.save_ids(cluster.members) for cluster in chosen}


def _is_apart(cluster: Cluster) -> bool:
    """Whether a problem is not the agent's to mend."""
    return cluster.owner == "task" or cluster.cause == BROKEN


def _share_a_clue(cluster: Cluster) -> bool:
    alike = len(cluster.variants) == 1 and cluster.variants[0].label != NO_CAUSE
    return alike and cluster.size > 1


def points(gain: float | None) -> str:
    """A gain in the success rate, in percentage points; a dash if it is undefined."""
    if gain is None:
        return "–"
    return "<0.1 points" if 0 < gain < 0.0005 else f"+{100 * gain:.1f} points"
