"""Find the cluster that each given name shows on.

A name belongs to its members. At any grain it shows on the cluster that holds most of them and,
under a filter, on the cluster that holds most of that one.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from workbench.analysis.clusters.failures import Failures
from workbench.analysis.clusters.outline import Outline, outline_of
from workbench.analysis.clusters.signatures import Signature
from workbench.analysis.disk_cache import as_reviewed, cached_on_disk
from workbench.review.cluster_names import Naming, namings
from workbench.store.selection import Selection


def place_names(selection: Selection, detail: int) -> dict[int, list[Naming]]:
    """The names of a selection's clusters by their index. Named problems can join, so a list."""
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
        weights = named or then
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


def _holder(outline: Outline, weights: Mapping[Signature, float]) -> int | None:
    """The index of the cluster that holds most of some weight; None if none holds any."""
    held = [sum(weights.get(one, 0) for one in group) for group in outline.groups]
    return held.index(max(held)) if any(held) else None


@cached_on_disk
def _signatures_now(
    whole: Selection, members: Sequence[Sequence[str]]
) -> list[list[tuple[Signature, int]]]:
    failures = Failures(whole)
    return [list(failures.roots_of(some).items()) for some in members]
