"""Join signatures into clusters: alike in meaning, and never across causes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from classifiers.text.embedding import Embedder, NoModel
from classifiers.text.words import name_words
from workbench.analysis.clusters.phrases import CAUSES
from workbench.analysis.clusters.signatures import GRADED, READ, Signature

Group = list[Signature]

# The model may manage only 20 texts a second. Rarer texts than these are matched exactly.
_MOST_EMBEDDED = 300
_FEWEST_MEMBERS = 3
_KEYED = ("suspect", "rule_violation", "other")
# A tool repeats itself, and a test words its message anew for each task. A judge's prose gets no
# such slack: its verdicts all sound alike, and would make one catch-all group.
_TEST_SLACK = 2.0
_PROSE_WORDS = 14
# By detail: the mean cosine distance at which two groups of readers' causes stay apart.
_READ_APART = {-1: 0.6, 0: 0.42, 1: 0.3}
# Readers are shown the causes so far. Two that were each given again word for word were kept apart
# on purpose, so they join only within this share of the distance.
_REUSED_SHARE = 0.7
_MOST_READ = 2_000


class _Grain(NamedTuple):
    distance: float
    """The mean cosine distance at which two groups of signatures stay apart."""
    smallest: float
    """The share of all failures below which a group is pooled with the rest of its cause."""
    always_by_place: bool


_GRAINS = {0: _Grain(0.25, 0.005, False), 1: _Grain(0.12, 0.001, True)}


class Linkage(NamedTuple):
    """Signatures in groups."""

    groups: list[Group]
    vectors: Mapping[Signature, np.ndarray]
    """The embedding of each signature that had to be compared with another."""
    pooled: frozenset[Signature] = frozenset()
    """Those that share a group only because each was rare."""

    def typical(self, counts: Mapping[Signature, int]) -> str:
        """The detail nearest the middle of a group whose members mean alike; else empty."""
        if not self.pooled.isdisjoint(counts) or not all(one in self.vectors for one in counts):
            return ""
        middle = np.sum([self.vectors[one] * size for one, size in counts.items()], axis=0)
        if next(iter(counts)).cause == READ:
            return max(counts, key=lambda one: round(float(self.vectors[one] @ middle), 4)).detail
        # The shortest messages lie in the middle because they say nothing.
        usual = np.median([len(one.detail) for one in counts])
        telling = [one for one in counts if len(one.detail) >= usual]
        return max(telling, key=lambda one: round(float(self.vectors[one] @ middle), 4)).detail


def link(counts: Mapping[Signature, int], detail: int, embedder: Embedder) -> Linkage:
    """Cluster signatures that occur so many times. The result ignores their order.

    At `detail` -1 each cause is one cluster, and at 2 each signature is.
    """
    read = {one: size for one, size in counts.items() if one.cause == READ}
    found = _link_found({one: n for one, n in counts.items() if one not in read}, detail, embedder)
    if not read:
        return found
    # A reader's rare cause is a cause all the same, so these are never pooled.
    texts = {one: one.detail for one in sorted(read)}
    weights: Counter[str] = Counter()
    for one, size in read.items():
        weights[one.detail] += size
    compared = detail in _READ_APART and len(weights) > 1
    vectors = _embed_commonest(weights, embedder, _MOST_READ) if compared else {}
    reused = {text for text, size in weights.items() if size > 1}
    groups = _cluster(list(texts), texts, vectors, _READ_APART.get(detail, 0), reused)
    embedded = {one: vectors[text] for one, text in texts.items() if text in vectors}
    return Linkage(found.groups + groups, {**found.vectors, **embedded}, found.pooled)


def _link_found(counts: Mapping[Signature, int], detail: int, embedder: Embedder) -> Linkage:
    signatures = sorted(counts)
    if detail > max(_GRAINS):
        return Linkage([[signature] for signature in signatures], {})
    if detail < min(_GRAINS):
        return Linkage(_split(signatures, _broad_cause), {})
    grain = _GRAINS[detail]
    texts = {signature: _describe(signature, grain.always_by_place) for signature in signatures}
    faults = _split(signatures, fault_of)
    contested = [fault for fault in faults if len({texts[member] for member in fault}) > 1]
    weights: Counter[str] = Counter()
    for signature in (member for fault in contested for member in fault):
        weights[texts[signature]] += counts[signature]
    vectors = _embed_commonest(weights, embedder)
    groups = [
        group for fault in faults for group in _cluster(fault, texts, vectors, grain.distance)
    ]
    smallest = max(_FEWEST_MEMBERS, grain.smallest * sum(counts.values()))
    alike = {tuple(group) for group in groups}
    for key in (fault_of, _broad_cause):
        groups = _pool(groups, counts, smallest, key)
    pooled = frozenset(one for group in groups if tuple(group) not in alike for one in group)
    embedded = {one: vectors[text] for one, text in texts.items() if text in vectors}
    return Linkage(groups, embedded, pooled)


def fault_of(signature: Signature) -> tuple[str, str, str]:
    """The part of a signature that must be equal, and not merely alike."""
    return signature.cause, signature.key, signature.owner


def _describe(signature: Signature, with_place: bool) -> str:
    """The text that stands for a signature among those of the same fault."""
    cause = CAUSES[signature.cause]
    parts = [signature.detail if cause.by_error else " ".join(name_words(signature.detail))]
    if with_place or cause.by_place:
        parts += [" ".join(name_words(name)) for name in (signature.argument, signature.tool)]
    elif not cause.by_error:
        return ""
    return " in ".join(part for part in parts if part)


def _embed_commonest(
    weights: Mapping[str, int], embedder: Embedder, most: int = _MOST_EMBEDDED
) -> dict[str, np.ndarray]:
    """Vectors for as many of these texts as time allows, the heaviest first."""
    texts = sorted(filter(None, weights), key=lambda text: (-weights[text], text))[:most]
    try:
        return dict(zip(texts, embedder.embed(texts), strict=True))
    except NoModel:  # Only equal texts are then grouped, under the embedder's warning.
        return {}


def _broad_cause(signature: Signature) -> tuple[str, str, str]:
    """Suspect references, rules and custom modes have nothing in common but their key."""
    return signature.cause, signature.key if signature.cause in _KEYED else "", signature.owner


def _split(signatures: Iterable[Signature], key: Callable[[Signature], Hashable]) -> list[Group]:
    groups: dict[Hashable, Group] = defaultdict(list)
    for signature in signatures:
        groups[key(signature)].append(signature)
    return list(groups.values())


def _cluster(
    fault: Group,
    texts: Mapping[Signature, str],
    vectors: Mapping[str, np.ndarray],
    distance: float,
    reused: Container[str] = (),
) -> list[Group]:
    embedded = sorted({texts[signature] for signature in fault} & vectors.keys())
    labels: dict[str, int] = {}
    if fault[0].cause.startswith(GRADED):
        words = np.median([len(signature.detail.split()) for signature in fault])
        distance *= 1 if words >= _PROSE_WORDS else _TEST_SLACK
    if len(embedded) > 1:
        # scikit-learn's wrapper of this takes longer to import than a page may.
        from scipy.cluster.hierarchy import average, fcluster

        rows = np.stack([vectors[text] for text in embedded]).astype(float)
        # Rounding hides the last bits, which differ with the batch that a text was embedded in.
        distances = np.clip(1 - rows @ rows.T, 0, None).round(4)
        again = np.array([text in reused for text in embedded])
        # So far that no mean falls short of it: a third text cannot bridge the two.
        distances[np.outer(again, again) & (distances >= _REUSED_SHARE * distance)] = distances.size
        tree = average(distances[np.triu_indices(len(embedded), 1)])
        closer = fcluster(tree, np.nextafter(distance, 0), "distance")
        labels = dict(zip(embedded, closer.tolist(), strict=True))
    return _split(fault, lambda signature: labels.get(texts[signature], texts[signature]))


def _pool(
    groups: list[Group],
    counts: Mapping[Signature, int],
    smallest: float,
    key: Callable[[Signature], Hashable],
) -> list[Group]:
    """Merge the small groups that share a key, or a hundred rare tools would be a hundred rows."""
    large: list[Group] = []
    small: Group = []
    for group in groups:
        if sum(counts[signature] for signature in group) >= smallest:
            large.append(group)
        else:
            small.extend(group)
    return large + _split(small, key)
