"""What is exported of one trajectory: itself, its diagnosis and what people said about it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from classifiers.records import Record
from workbench.reports.secrets import mask, may_hold_secrets
from workbench.review.cluster_names import given_names
from workbench.review.entries import Entry, Note, Ruling
from workbench.review.journal import Journal
from workbench.store.selection import Selection
from workbench.store.stored import Stored


class Item(Record, frozen=True):
    """A trajectory with its reviews."""

    stored: Stored
    """The trajectory and its diagnosis."""
    entries: tuple[Entry, ...] = ()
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
        return [entry.remark.text for entry in self.entries if isinstance(entry.remark, Note)]

    def review_of(self, finding_id: str) -> str | None:
        """`confirmed`, `rejected` or `added`; None if nobody has looked at the finding."""
        for entry in self.entries:
            if entry.key == finding_id and entry.kind in ("finding", "missed"):
                return entry.remark.decision if isinstance(entry.remark, Ruling) else "added"
        return None


class Items:
    """The items of a selection. Each pass over them streams from the workspace afresh."""

    def __init__(self, selection: Selection, keep_secrets: bool = False) -> None:
        self.selection = selection
        self.keep_secrets = keep_secrets
        self.masked: set[str] = set()
        """Ids of the trajectories in which something has been masked so far."""
        self._names = given_names(selection.workspace)
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        for entry in Journal(selection.workspace).entries():
            self._entries[entry.subject.trajectory_id].append(entry)

    def __iter__(self) -> Iterator[Item]:
        return map(self._item, self.selection.scan())

    def only(self, trajectory_ids: Iterable[str]) -> Iterator[Item]:
        """The items of these trajectories."""
        load, raw = self.selection.snapshot.load, self.selection.filter.raw
        return (self._item(load(trajectory_id, raw)) for trajectory_id in trajectory_ids)

    def reviewed(self) -> Iterator[Item]:
        """The items that have a review."""
        query = (
            "SELECT trajectory_id FROM trajectories "
            "WHERE trajectory_id IN (SELECT unnest(?::TEXT[])) ORDER BY position"
        )
        return self.only(found for (found,) in self.selection.rows(query, [list(self._entries)]))

    def _item(self, stored: Stored) -> Item:
        item = Item(stored, tuple(self._entries.get(stored.id, ())), self._names.get(stored.id))
        if self.keep_secrets or not may_hold_secrets(item):
            return item
        plain = msgspec.to_builtins(item)
        safe = mask(plain)
        if safe is plain:
            return item
        self.masked.add(stored.id)
        return msgspec.convert(safe, Item)
