"""What clustering gives back. Names, facts and fixes quote logs, so they are untrusted text."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from classifiers.records import Record
from workbench.analysis.clusters.signatures import GRADED, READ
from workbench.wording import count

DETAILS = {-1: "coarser", 0: "default", 1: "finer", 2: "finest"}
"""The levels of detail that clustering takes."""
LEVELS = {name: level for level, name in DETAILS.items()}

Item = TypeVar("Item")


class RunShare(Record, frozen=True):
    """A cluster's part in one run."""

    run: str
    """The run."""
    size: int
    """Its failures in the cluster."""
    failures: int
    """All its selected failures."""


class Member(Record, frozen=True):
    """One trajectory, with what went wrong in it."""

    trajectory_id: str
    """Its id."""
    run: str
    """Its run."""
    task_id: str
    """Its task."""
    trial: int
    """Its trial."""
    message: int | None
    """The message that shows the root cause."""
    summary: str
    """The root cause in a sentence; the request, where there is no root cause."""


class Variant(Record, frozen=True):
    """The members of a cluster that have the very same signature."""

    label: str
    """The signature in words."""
    size: int
    """How many they are."""
    key: str = ""
    """A hash of the signature."""


class Cluster(Record, frozen=True):
    """Failures that are the same failure.

    `members`, `common`, `examples` and `position` are costly, and are worked out when first read.
    """

    id: str
    """A hash of its signatures, and after a hyphen the key of its commonest variant."""
    name: str
    """What went wrong, in plain words, or the name that somebody gave it."""
    cause: str
    """Its key in `phrases.CAUSES`."""
    mode: str | None
    """The commonest mode of its root causes; None where no finding explains it."""
    modes: tuple[str, ...]
    """All their modes, the commonest first."""
    owner: str
    """The commonest owner; `task` for a suspect reference."""
    members: Sequence[str]
    """Trajectory ids, variant by variant."""
    variants: tuple[Variant, ...]
    """The commonest first."""
    alone: int
    """Members with no decisive finding of another cause: the most that fixing this could win."""
    winnable: int | None
    """Those of them that the log says failed; None if no member has a logged outcome."""
    runs: tuple[RunShare, ...]
    """Its part in each run that it occurs in."""
    common: Sequence[str]
    """Sentences on what the members share."""
    fix: str
    """A suggestion, drawn from the evidence."""
    examples: Sequence[Member] = ()
    """Typical members, from different tasks where possible."""
    position: Sequence[float] = ()
    """Its x and y, if it is among the largest: those with like signatures lie close."""
    tool: str = ""
    """The tool of its commonest variant."""
    remainder: bool = False
    """Whether its members share only that they failed, so that it is no problem to rank."""

    @property
    def read(self) -> bool:
        """Whether it is made of readings."""
        return self.cause == READ

    @property
    def size(self) -> int:
        """The number of failures in it."""
        return sum(variant.size for variant in self.variants)

    @property
    def grader(self) -> str | None:
        """The kind of the grader's evidence, if that is what its members share."""
        return self.cause.removeprefix(GRADED) if self.cause.startswith(GRADED) else None


class Clustering(Record, frozen=True):
    """Every failure of a selection, in exactly one cluster."""

    clusters: tuple[Cluster, ...]
    """The largest first, and the remainder last."""
    scored: int
    """The denominator of the success rate; 0 if the selection has no such rate."""
    embedder: str
    """The embedder that compared the signatures."""
    warning: str | None = None
    """Why the chosen embedding model was not used."""

    @property
    def failures(self) -> int:
        """The number of failures."""
        return sum(cluster.size for cluster in self.clusters)

    def find(self, cluster_id: str | None) -> Cluster | None:
        """The cluster with this id or, once that has grown, the one with its main variant."""
        whole, _, variant = (cluster_id or "").partition("-")
        for cluster in self.clusters:
            same = cluster.id.partition("-")[0] == whole
            if same or (variant and any(one.key == variant for one in cluster.variants)):
                return cluster
        return None

    def gain(self, cluster: Cluster) -> float | None:
        """The most that fixing this alone could add to the success rate, from 0 to 1."""
        if cluster.remainder or cluster.winnable is None or not self.scored:
            return None
        return cluster.winnable / self.scored

    def headline(self) -> str:
        """How far the failures boil down, in a sentence."""
        if self.failures < 2:
            return "There is one failure." if self.failures else "Nothing failed."
        named = [cluster for cluster in self.clusters if not cluster.remainder]
        left = self.failures - sum(cluster.size for cluster in named)
        if not named:
            return f"No cause is known for any of the {self.failures:,} failures."
        if left:
            return (
                f"{self.failures - left:,} of the {self.failures:,} failures are in "
                f"{count(len(named), 'cluster')}; the rest have no known cause."
            )
        if len(self.clusters) == 1:
            return f"All {self.failures:,} failures fall into one cluster."
        covering = self.covering(0.8)
        held = sum(cluster.size for cluster in self.clusters[:covering]) / self.failures
        largest = "the largest holds" if covering == 1 else f"the largest {covering:,} hold"
        start = f"{self.failures:,} failures fall into {len(self.clusters):,} clusters"
        return f"{start}, and {largest} {held:.0%} of them." if held < 1 else f"{start}."

    def covering(self, share: float) -> int:
        """How many of the largest clusters it takes to hold this share of the failures."""
        needed, taken = share * self.failures, 0
        for cluster in self.clusters:
            if needed <= 0:
                break
            needed, taken = needed - cluster.size, taken + 1
        return taken


class Deferred(Sequence[Item]):
    """Reads and compares like the tuple of what `load` gives. Unread, it costs nothing."""

    def __init__(self, load: Callable[[], Sequence[Item]]) -> None:
        self._load = load

    @cached_property
    def _items(self) -> tuple[Item, ...]:
        return tuple(self._load())

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items)

    def __contains__(self, item: object) -> bool:
        return item in self._items

    def __eq__(self, other: object) -> bool:
        return self._items == (other._items if isinstance(other, Deferred) else other)

    def __hash__(self) -> int:
        return hash(self._items)

    def __repr__(self) -> str:
        return repr(self._items)
