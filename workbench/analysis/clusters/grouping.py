"""Group a selection's failures into named clusters."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from itertools import zip_longest

import msgspec

from classifiers.taxonomy import Mode
from workbench.analysis.clusters.evidence import Evidence, gather_evidence
from workbench.analysis.clusters.failures import Failure, read_failures
from workbench.analysis.clusters.linkage import fault_of, link
from workbench.analysis.clusters.naming import Wording, variant_label
from workbench.analysis.clusters.phrases import CAUSES
from workbench.analysis.clusters.projection import project
from workbench.analysis.clusters.records import DETAILS, Cluster, Clustering, RunShare, Variant
from workbench.analysis.clusters.signatures import Signature
from workbench.analysis.disk_cache import cached_on_disk
from workbench.errors import WorkbenchError
from workbench.review.cluster_names import given_names, majority_name
from workbench.store.selection import Selection

# These judge where a run ended up, so any earlier fault can bring them about.
_CONSEQUENCES = ("missing_output", "missed_milestone", "false_success_claim")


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
    clustering = _clustering(selection, detail, selection.workspace.context.embedder.name)
    given = given_names(selection.workspace)
    if not given:
        return clustering
    renamed = tuple(
        msgspec.structs.replace(cluster, name=majority_name(given, cluster.members) or cluster.name)
        for cluster in clustering.clusters
    )
    return msgspec.structs.replace(clustering, clusters=_told_apart(renamed))


@cached_on_disk
def _clustering(selection: Selection, detail: int, embedder_name: str) -> Clustering:
    context = selection.workspace.context
    failures = read_failures(selection)
    by_signature: dict[Signature, list[Failure]] = defaultdict(list)
    for failure in failures:
        by_signature[failure.root].append(failure)
    counts = {signature: len(members) for signature, members in by_signature.items()}
    linkage = link(counts, detail, context.embedder)
    groups = [
        sorted(group, key=lambda signature: (-counts[signature], signature))
        for group in linkage.groups
    ]
    groups.sort(key=lambda group: (-sum(counts[signature] for signature in group), group))
    members = [[failure for one in group for failure in by_signature[one]] for group in groups]
    per_run = Counter(failure.run for failure in failures)
    clusters = [
        _cluster(group, evidence, position, per_run, context.modes)
        for group, evidence, position in zip_longest(
            members, gather_evidence(selection, members), project(groups, linkage.vectors)
        )
    ]
    [(trajectories,)] = selection.rows("SELECT count(*) FROM trajectories WHERE excluded IS NULL")
    embedder = context.embedder
    return Clustering(_told_apart(clusters), trajectories, embedder.name, embedder.warning)


def _cluster(
    members: Sequence[Failure],
    evidence: Evidence,
    position: tuple[float, float] | None,
    per_run: Mapping[str, int],
    modes: Mapping[str, Mode],
) -> Cluster:
    counts = Counter(failure.root for failure in members)
    wording = Wording(counts, modes)
    shown_as = Counter(failure.root.mode for failure in members if failure.root.mode).most_common()
    runs = Counter(failure.run for failure in members)
    return Cluster(
        id=blake2b(msgspec.json.encode(sorted(counts)), digest_size=6).hexdigest(),
        name=wording.name(),
        cause=members[0].root.cause,
        mode=shown_as[0][0] if shown_as else None,
        modes=tuple(mode for mode, _ in shown_as),
        owner=Counter(failure.owner for failure in members).most_common(1)[0][0],
        members=tuple(failure.id for failure in members),
        variants=tuple(Variant(variant_label(one, modes), size) for one, size in counts.items()),
        alone=sum(_has_one_cause(failure, counts) for failure in members),
        runs=tuple(
            RunShare(run, runs[run], total) for run, total in per_run.items() if run in runs
        ),
        common=(*wording.facts(), *evidence.facts),
        fix=wording.fix(*evidence.lookups),
        examples=tuple(evidence.examples),
        position=position,
    )


def _has_one_cause(failure: Failure, cluster: Mapping[Signature, int]) -> bool:
    """Whether its other decisive findings are this problem over again, or may follow from it."""
    everywhere = not CAUSES[failure.root.cause].by_place
    return all(
        other in cluster
        or other.mode in _CONSEQUENCES
        or (everywhere and fault_of(other) == fault_of(failure.root))
        for other in failure.others
    )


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
