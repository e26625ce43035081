"""Put any embedding model's cosines on the default model's scale.

Models differ widely in what they give to unrelated texts: about 0.1 for the default, and 0.8 for
the E5 family. So each is measured on tools that are known to be alike and known to be unrelated.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

# Each two are look-alikes, and unrelated to all the rest.
ANCHORS = (
    "get tide table. Get the tide times for a beach.",
    "get surf report. Get the wave height for a beach.",
    "send invoice. Send an invoice to a client.",
    "send quote. Send a price estimate to a client.",
    "find recipe. Find a recipe by its ingredients.",
    "search dishes. Search for dishes by cuisine.",
    "restart server. Restart a virtual machine.",
    "stop server. Shut a virtual machine down.",
    "list podcasts. List the episodes of a podcast.",
    "list audiobooks. List the chapters of an audiobook.",
    "book vaccination. Book a vaccination at a clinic.",
    "book checkup. Book a health check with a doctor.",
)
_UNRELATED, _ALIKE = 0.13, 0.60
"""What the default model gives these, on average."""


class Scale(NamedTuple):
    """A linear map of cosines."""

    slope: float
    offset: float

    def __call__(self, cosine: Any) -> Any:
        """A cosine, or an array of them, on the default model's scale."""
        return self.slope * cosine + self.offset


SAME = Scale(1, 0)


def scale_of(vectors: Sequence[np.ndarray]) -> Scale:
    """The scale of the model that gave these vectors for `ANCHORS`."""
    rows, pair = np.stack(vectors), np.arange(len(vectors)) // 2
    cosines = rows @ rows.T
    alike = float(np.diagonal(cosines, 1)[::2].mean())
    unrelated = float(cosines[pair[:, None] != pair].mean())
    slope = (_ALIKE - _UNRELATED) / max(alike - unrelated, 0.01)
    return Scale(slope, _UNRELATED - slope * unrelated)
