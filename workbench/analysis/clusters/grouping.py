"""Group a selection's failures into named clusters."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from hashlib import blake2b
from typing import Any
from uuid import uuid4

import msgspec

from classifiers.records import Record
from classifiers.taxonomy import Mode
from workbench.analysis.clusters.dot_map import project
from workbench.analysis.clusters.evidence import Evidence, Lookup, gather_evidence, skipped_lookups
from workbench.analysis.clusters.failures import Failures, failures_of
from workbench.analysis.clusters.linkage import Group, Linkage, fault_of, link
from workbench.analysis.clusters.naming import ClusterWords, variant_label
from workbench.analysis.clusters.phrases import CAUSES
from workbench.analysis.clusters.records import (
    DETAILS,
    Cluster,
    Clustering,
    Deferred,
    RunShare,
    Variant,
)
from workbench.analysis.clusters.signatures import GRADED, READ, Signature
from workbench.analysis.disk_cache import as_reviewed, cached_on_disk, everything
from workbench.analysis.outcomes import picks_by_result
from workbench.errors import WorkbenchError
from workbench.review.cluster_names import Naming, namings, replace_namings
from workbench.review.schema import now
from workbench.store.selection import Selection

_REMEMBERED_MEMBERS = 2_000
_FAILED_ITS_CHECKS = f"{GRADED}checks_failed"
# These judge where a run ended up, so any earlier fault can bring them about.
_CONSEQUENCES = (
    "misplaced_change",
    "missing_output",
    "missed_milestone",
    "false_success_claim",
    "missing_deliverable",
)


class ClusterOutline(Record, frozen=True):
    """Clusters without their costly parts. Its size does not grow with the number of failures."""

    clustering: Clustering
    """No cluster has members, examples or a position, and `common` tells only of signatures."""
    groups: list[Group]
    """The signatures of each cluster, the commonest first."""
    lookups: dict[int, Lookup]
    """The read that a cluster's members skip, by the cluster's index."""

    def sizes(self) -> list[dict[Signature, int]]:
        """For each cluster, how many members have each signature."""
        return [
            {one: variant.size for one, variant in zip(group, cluster.variants, strict=True)}
            for group, cluster in zip(self.groups, self.clustering.clusters, strict=True)
        ]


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
            **({"remainder": True} if cluster.remainder else {}),
            "members": [members[key] for key in cluster.members],
        }
        for cluster in clustering.clusters
    ]


def outline_of(selection: Selection, detail: int) -> ClusterOutline:
    """Cluster the failures."""
    return _outline(selection, detail, selection.workspace.context.embedder.name)


@cached_on_disk
def _outline(selection: Selection, detail: int, embedder_name: str) -> ClusterOutline:
    """The embedder's name keeps the cached results of two embedders apart."""
    context = selection.workspace.context
    failures = failures_of(selection)
    counts = failures.counts
    linkage = link(counts, detail, context.embedder)
    groups = [
        sorted(group, key=lambda signature: (-counts[signature], signature))
        for group in linkage.groups
    ]
    groups.sort(
        key=lambda group: (
            _is_remainder({one: counts[one] for one in group}, linkage, context.modes),
            -sum(counts[one] for one in group),
            group,
        )
    )
    lookups = skipped_lookups(selection, failures.sample(groups)) if groups else {}
    per_run = failures.tally("run")
    clusters = tuple(
        _cluster(group, linkage, failures, lookups.get(index), per_run, context.modes)
        for index, group in enumerate(groups)
    )
    embedder = context.embedder
    scored = 0 if picks_by_result(selection.filter) else failures.scored
    clustering = Clustering(clusters, scored, embedder.name, embedder.warning)
    return ClusterOutline(clustering, groups, lookups)


def _cluster(
    group: Sequence[Signature],
    linkage: Linkage,
    failures: Failures,
    lookup: Lookup | None,
    per_run: Mapping[str, int],
    modes: Mapping[str, Mode],
) -> Cluster:
    counts = {signature: failures.counts[signature] for signature in group}
    wording = ClusterWords(counts, modes)
    shown_as = _modes(counts)
    runs = failures.tally("run", group)
    alone, winnable = failures.count_alone(group, partial(_is_same_problem, counts))
    return Cluster(
        id=f"{_key(sorted(counts))}-{_key(group[0])}",
        name=wording.name(linkage.typical(counts)),
        cause=group[0].cause,
        mode=shown_as[0] if shown_as else None,
        modes=shown_as,
        owner=failures.tally("owner", group).most_common(1)[0][0],
        members=(),
        variants=tuple(
            Variant(variant_label(one, modes), size, _key(one)) for one, size in counts.items()
        ),
        alone=alone,
        winnable=winnable,
        runs=tuple(
            RunShare(run, runs[run], total) for run, total in per_run.items() if run in runs
        ),
        common=wording.facts(),
        fix=wording.fix(lookup.tool if lookup else None),
        tool=group[0].tool,
        remainder=_is_remainder(counts, linkage, modes),
    )


def _is_remainder(
    counts: Mapping[Signature, int], linkage: Linkage, modes: Mapping[str, Mode]
) -> bool:
    """Nothing explains the group, or a grader says no more of it than that it failed."""
    cause = next(iter(counts)).cause
    if cause == _FAILED_ITS_CHECKS:
        return ClusterWords(counts, modes).name(linkage.typical(counts)) == CAUSES[cause].names[-1]
    return cause == "unexplained"


def _key(value: object) -> str:
    return blake2b(msgspec.json.encode(value), digest_size=6).hexdigest()


def _modes(counts: Mapping[Signature, int]) -> tuple[str, ...]:
    sizes: Counter[str] = Counter()
    for signature, size in counts.items():
        sizes[signature.mode] += size
    return tuple(mode for mode, _ in sizes.most_common() if mode)


def _one_write(root: Signature, other: Signature) -> bool:
    """A broken rule never folds into another finding, so a forbidden write makes two."""
    modes = {root.mode, other.mode}
    return root.tool == other.tool and modes == {"rule_violation", "unrequested_action"}


def _is_same_problem(cluster: Mapping[Signature, int], root: Signature, other: Signature) -> bool:
    """Whether another decisive finding is this problem over again, or may follow from it."""
    everywhere = not CAUSES[root.cause].by_place
    return (
        other in cluster
        or other.mode in _CONSEQUENCES
        or (root.mode == "missing_deliverable" and other.mode == "premature_stop")
        or (root.mode == "misplaced_change" and other.mode in ("harness_failure", "premature_stop"))
        or _one_write(root, other)
        or (everywhere and fault_of(other) == fault_of(root))
    )


def place_names(selection: Selection, detail: int) -> dict[int, list[Naming]]:
    """The names of a selection's clusters by their index. Named problems can join, so a list.

    A name belongs to its members. At any grain it shows on the cluster that holds most of them
    and, under a filter, on the cluster that holds most of that one.
    """
    given = namings(selection.workspace)
    if not given:
        return {}
    whole = as_reviewed(selection)
    everyone, shown = outline_of(whole, detail), outline_of(selection, detail)
    # Reviews of a few members must not move a name, hence raw.
    now = _signatures_now(whole.narrow(raw=True), [naming.members for naming in given])
    claims = defaultdict(list)
    for naming, pairs in zip(given, now, strict=True):
        then = {Signature(*fields): size for fields, size in naming.signatures}
        named = {one: size for one, size in pairs if one.cause != "unexplained" or one in then}
        weights = then if any(one.cause == READ for one in then) else named or then
        if (home := _holder(everyone, weights)) is None:
            continue
        sizes = everyone.sizes()[home]
        if (
            index := _holder(shown, {one: weights.get(one, 0) + 1e-6 * sizes[one] for one in sizes})
        ) is None:
            continue
        # A few members that a narrow filter pools with others do not name the pool.
        inside = sum(size for one, size in shown.sizes()[index].items() if one in sizes)
        if 2 * inside >= shown.clustering.clusters[index].size:
            claims[index].append(naming)
    return {
        index: [one for one in found if one.detail in (detail, None)] or found
        for index, found in claims.items()
    }


def _holder(outline: ClusterOutline, weights: Mapping[Signature, float]) -> int | None:
    """The index of the cluster that holds most of some weight; None if none holds any."""
    held = [sum(weights.get(one, 0) for one in group) for group in outline.groups]
    return held.index(max(held)) if any(held) else None


@cached_on_disk
def _signatures_now(
    whole: Selection, members: Sequence[Sequence[str]]
) -> list[list[tuple[Signature, int]]]:
    failures = Failures(whole)
    return [list(failures.roots_of(some).items()) for some in members]
