"""Making and reading reviews."""

from collections.abc import Iterable
from uuid import uuid4

from classifiers.findings import Finding, Owner, Severity
from workbench.errors import WorkbenchError
from workbench.review.entries import (
    Decided,
    Decision,
    Done,
    Kind,
    Missed,
    MovedRoot,
    Remark,
    Review,
    ReviewNote,
    RightWay,
    Subject,
    Tag,
)
from workbench.review.right_ways import obstacle_to_marking
from workbench.review.rows import delete_entry, read_entries, write_entries
from workbench.review.schema import now, prepared
from workbench.store.folder import Folder
from workbench.store.stored import Stored


class Journal:
    """A workspace's reviews. Each change is on disk when its method returns."""

    def __init__(self, workspace: Folder) -> None:
        self._workspace = workspace

    def entries(self, *kinds: Kind, trajectory_id: str | None = None) -> list[Review]:
        """The entries of these kinds (all, if none is named), oldest first."""
        with self._workspace.database() as connection:
            return read_entries(connection, kinds, trajectory_id)

    def tags(self) -> list[str]:
        """The tags in use."""
        query = "SELECT DISTINCT key FROM reviews WHERE kind = 'tag' ORDER BY lower(key)"
        with self._workspace.database() as connection:
            return [tag for (tag,) in prepared(connection).execute(query)]

    def decide(self, raw: Stored, decisions: dict[str, Decision], *, finish: bool = False) -> None:
        """Confirm or reject findings by id and, with `finish`, mark the trajectory as reviewed.

        Load the trajectory raw, or it lacks the findings that were rejected before.
        """
        rulings = [(key, _ruling(raw, key, decision)) for key, decision in decisions.items()]
        self._write(raw, [*rulings, ("", Done())] if finish else rulings)

    def add_missed(
        self, stored: Stored, mode: str, severity: Severity, summary: str, message: int | None
    ) -> str:
        """Add a finding that no detector made, and return its id."""
        _check_message(stored, message)
        summary = _required(summary, "Say in a sentence what went wrong.")
        calls = stored.trajectory.calls
        made = [index for index, call in enumerate(calls) if call.message == message]
        # Of several calls in one message, we cannot tell which is meant.
        call, tool = (made[0], calls[made[0]].name) if len(made) == 1 else (None, None)
        finding_id = uuid4().hex
        self._write(stored, [(finding_id, Missed(mode, severity, summary, message, call, tool))])
        return finding_id

    def move_root(
        self, stored: Stored, finding_id: str, origin: int | None, owner: Owner | None
    ) -> None:
        """Say which decisive finding is the root cause, where it entered and whose fault it is.

        An origin or an owner of None stays as the detectors, or an earlier review, have it.
        """
        _check_message(stored, origin)
        finding = _finding(stored, finding_id)
        if finding.severity != "decisive":
            raise WorkbenchError("Only a decisive finding can be the root cause.")
        for entry in self.entries("root_cause", trajectory_id=stored.id):
            earlier = entry.remark
            assert isinstance(earlier, MovedRoot)
            owner = owner or earlier.owner
            origin = (
                earlier.origin if origin is None and earlier.finding_id == finding_id else origin
            )
        self._write(stored, [("", MovedRoot(finding_id, finding.mode, origin, owner))])

    def add_note(self, stored: Stored, text: str, key: str | None = None) -> None:
        """Add a note, or reword the one with this key.

        Notes accumulate, so that two tabs cannot overwrite each other's.
        """
        self._write(
            stored, [(key or uuid4().hex, ReviewNote(_required(text, "The note is empty.")))]
        )

    def tag(self, stored: Stored, tag: str) -> None:
        """Give the trajectory a tag."""
        self._write(stored, [(_required(" ".join(tag.split()), "The tag is empty."), Tag())])

    def mark_right_way(self, stored: Stored) -> None:
        """Make an attempt the reference of its task. The next `refresh` acts on it."""
        if obstacle := obstacle_to_marking(stored, self._workspace.settings):
            raise WorkbenchError(obstacle)
        self._write(stored, [("", RightWay())])

    def remove(self, trajectory_id: str, kind: str, key: str = "") -> None:
        """Take a remark back."""
        with self._workspace.database() as connection:
            delete_entry(connection, trajectory_id, kind, key)

    def restore(self, entries: Iterable[Review]) -> None:
        """Put back entries that were removed or changed."""
        with self._workspace.database() as connection:
            write_entries(connection, entries)

    def _write(self, stored: Stored, remarks: Iterable[tuple[str, Remark]]) -> None:
        subject, moment, seen = Subject.of(stored), now(), len(stored.trajectory.messages)
        entries = [Review(subject, key, remark, moment, seen) for key, remark in remarks]
        with self._workspace.database() as connection:
            write_entries(connection, entries)


def revision(workspace: Folder) -> str:
    """A text that changes whenever a review or a cluster name does."""
    query = " UNION ALL ".join(
        f"SELECT count(*), max(updated) FROM {table}"
        for table in ("reviews", "cluster_names", "problem_names")
    )
    with workspace.database() as connection:
        return str(prepared(connection).execute(query).fetchall())


def _finding(stored: Stored, finding_id: str) -> Finding:
    if finding_id not in stored.finding_ids:
        raise WorkbenchError("That finding is no longer part of this trajectory's diagnosis.")
    return stored.diagnosis.findings[stored.finding_ids.index(finding_id)]


def _ruling(stored: Stored, finding_id: str, decision: Decision) -> Decided:
    finding = _finding(stored, finding_id)
    return Decided(decision, finding.mode, finding.summary)


def _check_message(stored: Stored, message: int | None) -> None:
    if message is not None and not 0 <= message < len(stored.trajectory.messages):
        raise WorkbenchError(f"This trajectory has no message {message}.")


def _required(text: str, complaint: str) -> str:
    if not text.strip():
        raise WorkbenchError(complaint)
    return text.strip()
