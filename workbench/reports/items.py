"""What is exported of one trajectory: itself, its diagnosis and what people said about it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from classifiers.records import Catalogue, Record
from workbench.analysis.explore import Order, ids_at
from workbench.masking import masked, secrets_in
from workbench.review.cluster_names import namings
from workbench.review.entries import Decided, Review, ReviewNote
from workbench.review.journal import Journal
from workbench.review.lookup import load_raw, present
from workbench.store.selection import Selection
from workbench.store.stored import Stored

_SORTED_AT_ONCE = 2000


class Exported(Record, frozen=True):
    """A trajectory with its reviews."""

    stored: Stored
    """The trajectory and its diagnosis."""
    entries: tuple[Review, ...] = ()
    """Its reviews, oldest first."""
    cluster_name: str | None = None
    """The name that a person gave to its cluster."""

    @property
    def tags(self) -> list[str]:
        """Its tags."""
        return [entry.key for entry in self.entries if entry.kind == "tag"]

    @property
    def notes(self) -> list[str]:
        """Its notes."""
        return [entry.remark.text for entry in self.entries if isinstance(entry.remark, ReviewNote)]

    @property
    def cause(self) -> str | None:
        """Its root cause in a sentence, or else what its grader said."""
        log, found = self.stored.trajectory, self.stored.diagnosis
        if found.root_cause:
            return found.findings[found.root_cause.finding].summary
        return log.grader.summary if log.grader else None

    def review_of(self, finding_id: str) -> str | None:
        """`confirmed`, `rejected` or `added`; None if nobody has looked at the finding."""
        for entry in self.entries:
            if entry.key == finding_id and entry.kind in ("finding", "missed"):
                return entry.remark.decision if isinstance(entry.remark, Decided) else "added"
        return None


class Items:
    """The items of a selection. Each pass over them streams from the workspace afresh."""

    def __init__(
        self, selection: Selection, keep_secrets: bool = False, order: Order = "import"
    ) -> None:
        self._order = order
        self.selection = selection
        self.keep_secrets = keep_secrets
        self.masked: set[str] = set()
        """Ids of the trajectories in which something has been masked so far."""
        self.secrets: dict[str, None] = {}
        """What was masked in them, in order."""
        self._catalogues: dict[str, Catalogue | None] = {}
        """The masked form of each, or None where it holds no secret."""
        self._names = _cluster_names(selection)
        self._entries: dict[str, list[Review]] = defaultdict(list)
        for entry in Journal(selection.workspace).entries():
            self._entries[entry.subject.trajectory_id].append(entry)

    def __iter__(self) -> Iterator[Exported]:
        return map(self._item, self.selection.scan()) if self._order == "import" else self._sorted()

    def _sorted(self) -> Iterator[Exported]:
        ids = ids_at(self.selection, 0, self.selection.count(), self._order)
        for start in range(0, len(ids), _SORTED_AT_ONCE):
            stretch = ids[start : start + _SORTED_AT_ONCE]
            items = {item.stored.id: item for item in self.only(stretch)}
            yield from (items[key] for key in stretch)

    def only(self, trajectory_ids: Iterable[str]) -> Iterator[Exported]:
        """The items of those of these trajectories that the selection holds."""
        snapshot, raw = self.selection.snapshot, self.selection.filter.raw
        for stored in load_raw(snapshot, present(self.selection, trajectory_ids)):
            yield self._item(stored if raw else snapshot.reviewed(stored))

    def reviewed(self) -> Iterator[Exported]:
        """The items that have a review."""
        return self.only(self._entries)

    def _item(self, stored: Stored) -> Exported:
        item = Exported(stored, tuple(self._entries.get(stored.id, ())), self._names.get(stored.id))
        if self.keep_secrets:
            return item
        # The tools are most of a trajectory's text and are shared, so each set is searched once.
        catalogue = stored.trajectory.catalogue
        if catalogue and catalogue.key not in self._catalogues:
            safe_tools = masked(catalogue)
            self._catalogues[catalogue.key] = None if safe_tools is catalogue else safe_tools
        bare = _with_catalogue(item, None)
        safe, tools = masked(bare), catalogue and self._catalogues[catalogue.key]
        if safe is bare and not tools:
            return item
        self.masked.add(stored.id)
        self.secrets.update(dict.fromkeys(secrets_in(bare)))
        return _with_catalogue(safe, tools or catalogue)


def _with_catalogue(item: Exported, catalogue: Catalogue | None) -> Exported:
    trajectory = replace(item.stored.trajectory, catalogue=catalogue)
    return replace(item, stored=replace(item.stored, trajectory=trajectory))


def _cluster_names(selection: Selection) -> dict[str, str]:
    if not namings(selection.workspace):
        return {}
    # Clustering is slow to import, and most workspaces have no names.
    from workbench.analysis.clusters.grouping import member_names

    return member_names(selection)
