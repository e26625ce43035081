"""Reviews whose finding or trajectory is no longer in the workspace. They are never deleted."""

from typing import Literal

from classifiers.records import Record
from workbench.review.entries import Decided, MovedRoot, Review
from workbench.review.journal import Journal
from workbench.review.lookup import present, present_findings
from workbench.store.filters import Filter
from workbench.store.selection import Snapshot


class Orphan(Record, frozen=True):
    """A review with nothing to attach to."""

    entry: Review
    """The review."""
    gone: Literal["trajectory", "finding"]
    """What is missing."""


def find_orphans(snapshot: Snapshot) -> list[Orphan]:
    """Every such review, oldest first."""
    entries = Journal(snapshot.workspace).entries()
    everything = snapshot.select(Filter(raw=True))
    trajectories = present(everything, (entry.subject.trajectory_id for entry in entries))
    findings = {entry.key for entry in entries if entry.kind == "missed"}
    findings |= present_findings(everything, filter(None, map(finding_of, entries)))
    orphans = []
    for entry in entries:
        if entry.subject.trajectory_id not in trajectories:
            orphans.append(Orphan(entry, "trajectory"))
        elif (finding_id := finding_of(entry)) and finding_id not in findings:
            orphans.append(Orphan(entry, "finding"))
    return orphans


def finding_of(entry: Review) -> str | None:
    """The id of the finding that an entry depends on, if any."""
    if isinstance(entry.remark, MovedRoot):
        return entry.remark.finding_id
    return entry.key if isinstance(entry.remark, Decided) else None
