"""What to read first in a pile of conversations: those with the most signs of trouble."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa

from classifiers.findings import SIGNS
from workbench.analysis.disk_cache import cached_on_disk, everything
from workbench.store.selection import Selection

MOST_COMPARED = 20_000
"""Paths are compared among at most this many trajectories, the newest."""

ORDER = (
    f"attention + {SIGNS['rare_path'].weight} * (trajectory_id IN (FROM rare))::INT DESC, "
    "message_count DESC, position"
)
"""The rows of `trajectories` that most call for reading come first. It needs `rarities`."""

_NEIGHBOURS = 20
_FEWEST = 8
_ALIKE = 0.3
_USUAL = 0.5
_RARE = 0.1
_CHUNK = 500
_PATHS = """
    SELECT trajectory_id, request, coalesce(path, '') FROM trajectories LEFT JOIN (
        SELECT trajectory_id, array_to_string(list_sort(list(DISTINCT operation)), ', ') AS path
        FROM calls WHERE effect = 'write' AND status <> 'failed' GROUP BY trajectory_id
    ) USING (trajectory_id)
    WHERE request <> '' ORDER BY position DESC LIMIT ?
"""


@cached_on_disk
def rare_paths(selection: Selection) -> dict[str, str]:
    """The trajectories whose writes are rare among like requests, each with a sentence on that."""
    rows = selection.rows(_PATHS, [MOST_COMPARED])
    found = rare_among([row[1] for row in rows], [row[2] for row in rows])
    return {rows[index][0]: sentence for index, sentence in found.items()}


def rare_among(requests: Sequence[str], paths: Sequence[str]) -> dict[int, str]:
    """The positions at which most like requests took one path, and hardly any took this one."""
    found = {}
    for index, alike in enumerate(_neighbours(requests)):
        theirs = Counter(paths[other] for other in alike)
        if len(alike) < _FEWEST or theirs[paths[index]] > _RARE * len(alike):
            continue
        usual, count = theirs.most_common(1)[0]
        if count >= _USUAL * len(alike):
            found[index] = (
                f"It {_did(paths[index])}, where {count} of {len(alike)} like requests "
                f"{_did(usual)}."
            )
    return found


def _did(path: str) -> str:
    return f"made changes with {path}" if path else "changed nothing"


def _neighbours(requests: Sequence[str]) -> Iterator[list[int]]:
    """For each request, the others that share most of its words. Figures and ids are left out."""
    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = [re.sub(r"(?<!\S)[^\s\d]*\d\S*", " ", request) for request in requests]
    if not any(re.search(r"\w\w", text) for text in texts):
        return
    # Pieces of words serve languages without spaces too.
    spaced = sum(" " in request for request in requests) * 2 > len(requests)
    words = {} if spaced else {"analyzer": "char", "ngram_range": (2, 2)}
    vectors = TfidfVectorizer(sublinear_tf=True, dtype=np.float32, **words).fit_transform(texts)
    size = min(_NEIGHBOURS + 1, len(texts))
    for start in range(0, len(texts), _CHUNK):
        cosines = (vectors[start : start + _CHUNK] @ vectors.T).toarray()
        for own, row in enumerate(cosines, start):
            nearest = np.argpartition(-row, size - 1)[:size].tolist()
            yield [other for other in nearest if other != own and row[other] >= _ALIKE][
                :_NEIGHBOURS
            ]


def rarities(selection: Selection) -> dict[str, pa.Table]:
    """The table `rare` that `ORDER` reads. Like requests are sought in the whole workspace."""
    ids = list(rare_paths(everything(selection)))
    return {"rare": pa.table({"id": pa.array(ids, pa.string())})}


def reading_ranks(selection: Selection) -> pa.Table:
    """Each trajectory's place in that order."""
    query = f"""
        SELECT trajectory_id, row_number() OVER (ORDER BY {ORDER}) AS rank FROM trajectories"""
    return selection.table(query, tables=rarities(selection))
