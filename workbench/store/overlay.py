"""What the database adds to the stored findings: corrections, readings, labels and scores.

The owner of some tables offers them by creating SQLite views with these names and columns:

    rejected_findings(finding_id, trajectory_id)
    added_findings(finding_id, trajectory_id, mode, severity, summary, message, call, tool)
    moved_roots(trajectory_id, finding_id, origin, owner)
    readings(trajectory_id, source, by, cause, message, quote, owner, fix, rejected, leads)
    labels_<anything>(trajectory_id, key, value)
    scores_<anything>(trajectory_id, name, value)
"""

import sqlite3
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

from classifiers.findings import Finding
from workbench.errors import WorkbenchError
from workbench.store.corrections import ChosenRoot, Correction
from workbench.store.database import BUSY_SECONDS, DATABASE
from workbench.store.ids import key_of

Row = tuple[Any, ...]


class Overlay:
    """The content of those views at one moment."""

    def __init__(self, connection: sqlite3.Connection | None = None) -> None:
        def read(pattern: str, columns: str) -> list[Row]:
            return _read_views(connection, pattern, columns) if connection else []

        self.corrections = _by_trajectory(
            read("rejected_findings", "trajectory_id, finding_id"),
            read(
                "added_findings",
                "trajectory_id, finding_id, mode, severity, summary, message, call, tool",
            ),
            read("moved_roots", "trajectory_id, finding_id, origin, owner"),
        )
        self.readings = [
            (*cells, bool(rejected), bool(leads))
            for *cells, rejected, leads in read(
                "readings",
                'trajectory_id, source, "by", cause, message, quote, owner, fix, rejected, leads',
            )
        ]
        self.labels = read("labels_*", "trajectory_id, CAST(key AS TEXT), CAST(value AS TEXT)")
        self.scores = read("scores_*", "trajectory_id, CAST(name AS TEXT), CAST(value AS REAL)")

    @cached_property
    def owned(self) -> dict[str, ChosenRoot]:
        """The root causes whose owner a review has set, by trajectory."""
        return {
            key: one.root for key, one in self.corrections.items() if one.root and one.root.owner
        }

    @cached_property
    def corrections_key(self) -> str:
        """A fingerprint of the corrections and the readings, which `raw` leaves out."""
        return key_of(self.corrections, self.readings)

    @cached_property
    def labels_key(self) -> str:
        """A fingerprint of the labels."""
        return key_of(self.labels)

    @cached_property
    def scores_key(self) -> str:
        """A fingerprint of the scores."""
        return key_of(self.scores)


class OverlayReader:
    """Reads a workspace's overlay again only when some process has committed to its database."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / DATABASE
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._version: int | None = None
        self._overlay = Overlay()

    def read(self) -> Overlay:
        """The present overlay; the same object for as long as the database is unchanged."""
        try:
            self._follow_file()
            if self._connection:
                self._update(self._connection)
        except sqlite3.DatabaseError as error:
            raise WorkbenchError(
                f"The database {self._path} could not be read: {error}."
            ) from error
        return self._overlay

    def _follow_file(self) -> None:
        inode = self._path.stat().st_ino if self._path.exists() else None
        if inode == self._inode:
            return
        if self._connection:
            self._connection.close()
        self._connection, self._inode, self._version, self._overlay = None, inode, None, Overlay()
        if inode is not None:
            self._connection = sqlite3.connect(self._path, BUSY_SECONDS, check_same_thread=False)

    def _update(self, connection: sqlite3.Connection) -> None:
        (version,) = connection.execute("PRAGMA data_version").fetchone()
        if version != self._version:
            with connection:
                connection.execute("BEGIN")
                self._overlay, self._version = Overlay(connection), version


def _read_views(connection: sqlite3.Connection, pattern: str, columns: str) -> list[Row]:
    names = connection.execute(
        "SELECT name FROM sqlite_master WHERE type IN ('view', 'table') AND name GLOB ? ORDER BY 1",
        (pattern,),
    ).fetchall()
    queries = [f'SELECT {columns} FROM "{name}" ORDER BY 1, 2' for (name,) in names]
    return [row for query in queries for row in connection.execute(query)]


def _by_trajectory(
    rejected: list[Row], added: list[Row], roots: list[Row]
) -> dict[str, Correction]:
    gone, new = defaultdict(list), defaultdict(list)
    for trajectory_id, finding_id in rejected:
        gone[trajectory_id].append(finding_id)
    for trajectory_id, finding_id, *fields in added:
        new[trajectory_id].append((finding_id, Finding(*fields)))
    moved = {trajectory_id: ChosenRoot(*fields) for trajectory_id, *fields in roots}
    return {
        key: Correction(tuple(gone[key]), tuple(new[key]), moved.get(key))
        for key in sorted({*gone, *new, *moved})
    }
