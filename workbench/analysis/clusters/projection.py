"""Project clusters onto a plane, so that those with like signatures lie close."""

from collections.abc import Mapping, Sequence

import numpy as np

from workbench.analysis.clusters.signatures import Signature

_MOST_PLACED = 80
_FEWEST_PROJECTED = 5


def project(
    groups: Sequence[Sequence[Signature]], vectors: Mapping[Signature, np.ndarray]
) -> list[tuple[float, float]]:
    """A point for each of the first groups, from the first signature of each."""
    typical = [group[0] for group in groups[:_MOST_PLACED]]
    if len(typical) < _FEWEST_PROJECTED:
        return [(float(index), 0.0) for index in range(len(typical))]
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    none = np.zeros_like(next(iter(vectors.values()), np.zeros(1)))
    rows = np.stack([vectors.get(signature, none) for signature in typical]).astype(float)
    distances = np.clip(1 - rows @ rows.T, 0, None).round(4)
    for field in ("mode", "cause"):
        values = np.array([getattr(signature, field) for signature in typical])
        distances += values[:, None] != values
    np.fill_diagonal(distances, 0)
    model = TSNE(
        perplexity=min(12, len(typical) - 2),
        metric="precomputed",
        init=PCA(2, svd_solver="full").fit_transform(distances) / 100,
        learning_rate=5.0,
        early_exaggeration=4.0,
        method="exact",
        max_iter=500,
        random_state=0,
    )
    return [(x, y) for x, y in model.fit_transform(distances).tolist()]
