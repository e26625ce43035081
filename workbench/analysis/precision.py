"""How often each detector was right, by the reviews of its findings."""

from collections import defaultdict

from classifiers.records import Record
from workbench.analysis.statistics import wilson
from workbench.review.entries import Decided
from workbench.review.journal import Journal
from workbench.store.selection import Selection


class Precision(Record, frozen=True):
    """The reviews of one mode's findings."""

    mode: str
    """The failure mode that the detector raises."""
    confirmed: int
    """Findings that a person agreed with."""
    reviewed: int
    """Findings that were confirmed or rejected."""
    trajectories: dict[str, frozenset[str]]
    """The ids of the trajectories that hold them, under `confirmed` and `rejected`."""

    @property
    def share(self) -> float:
        """The precision."""
        return self.confirmed / self.reviewed

    @property
    def interval(self) -> tuple[float, float] | None:
        """Its 95% Wilson interval."""
        return wilson(self.confirmed, self.reviewed)


def precisions(selection: Selection) -> list[Precision]:
    """The precision of each mode that has reviews in the selection, most reviewed first.

    Only findings that the detectors still make count: a false alarm that has since been mended
    says nothing about today's detector.
    """
    decisions = {
        entry.key: entry.remark.decision
        for entry in Journal(selection.workspace).entries("finding")
        if isinstance(entry.remark, Decided)
    }
    if not decisions:
        return []
    found = selection.narrow(raw=True).rows(
        "SELECT finding_id, mode, trajectory_id FROM findings "
        "WHERE finding_id IN (SELECT unnest(?))",
        [list(decisions)],
    )
    holders: dict[str, dict[str, list[str]]] = defaultdict(
        lambda: {"confirmed": [], "rejected": []}
    )
    for finding_id, mode, trajectory_id in found:
        holders[mode][decisions[finding_id]].append(trajectory_id)
    results = (
        Precision(
            mode,
            len(by["confirmed"]),
            len(by["confirmed"]) + len(by["rejected"]),
            {decision: frozenset(ids) for decision, ids in by.items()},
        )
        for mode, by in holders.items()
    )
    return sorted(results, key=lambda result: (-result.reviewed, result.mode))
