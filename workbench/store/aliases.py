"""Keeping what the database holds on its trajectory and its step.

A trajectory's id never changes. But a new reading may number its steps otherwise, a live trace may
turn out to be a part of a session, and formats 1 and 2 gave a new id to a conversation that grew.
An import commits such moves as a file in the manifest. Whoever next opens that manifest applies
them to the database, once: so a kill at any moment loses no review.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import msgspec

from classifiers.records import Record
from workbench.store.database import DATABASE, open_database
from workbench.store.manifest import FILES, Manifest

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS aliases (old TEXT PRIMARY KEY, new TEXT NOT NULL)",
    "CREATE INDEX IF NOT EXISTS aliases_by_new ON aliases (new)",
    "CREATE TABLE IF NOT EXISTS applied_moves (name TEXT PRIMARY KEY)",
)
_KEPT_APPLIED = 100
_AT_ONCE = 500


class Move(Record, frozen=True):
    """A trajectory whose steps have shifted, or that has become a part of another."""

    old: str
    """Its former id."""
    new: str
    """Its id now."""
    task_id: str
    """Its task now."""
    content: str
    """The hash of its conversation now."""
    findings: dict[str, str] = {}  # noqa: RUF012
    """The id that each of its findings now has, or would have."""
    messages: dict[int, int] = {}  # noqa: RUF012
    """The new index of each message that has shifted."""
    calls: dict[int, int] = {}  # noqa: RUF012
    """The same for calls."""


class Moves(Record, frozen=True):
    """The moves of one commit."""

    after: str | None
    """The name of the file before this one, so that no two have the same."""
    moves: tuple[Move, ...]
    """The trajectories that were replaced."""
    revived: tuple[str, ...] = ()
    """In format 2: former ids that a trajectory has again."""


def apply_moves(folder: Path, manifest: Manifest) -> None:
    """Make all that the database holds follow a manifest's moves, unless it has."""
    name = manifest.moves
    if name is None:
        return
    with open_database(folder) as database:
        applied = "SELECT 1 FROM applied_moves WHERE name = ?"
        if _has(database, "applied_moves") and database.execute(applied, [name]).fetchone():
            return
        database.execute("BEGIN IMMEDIATE")
        for statement in _SCHEMA:
            database.execute(statement)
        if not database.execute("INSERT OR IGNORE INTO applied_moves VALUES (?)", [name]).rowcount:
            return
        database.execute(
            "DELETE FROM applied_moves WHERE rowid <= last_insert_rowid() - ?", [_KEPT_APPLIED]
        )
        _apply(database, msgspec.json.decode((folder / FILES / name).read_bytes(), type=Moves))


def present_ids(folder: Path, ids: Iterable[str]) -> dict[str, str]:
    """The present id of each of these that is a trajectory's former one."""
    found: dict[str, str] = {}
    with _if_any(folder, "aliases") as database:
        waiting = iter(ids)
        while database and (some := list(islice(waiting, _AT_ONCE))):
            marks = ", ".join("?" * len(some))
            found.update(database.execute(f"SELECT * FROM aliases WHERE old IN ({marks})", some))
    return found


def has_aliases(folder: Path) -> bool:
    """Whether any trajectory has had another id."""
    with _if_any(folder, "aliases") as database:
        return database is not None


def remarked_on(folder: Path) -> set[str]:
    """The ids of the trajectories that have reviews."""
    with _if_any(folder, "reviews") as database:
        rows = database.execute("SELECT DISTINCT trajectory_id FROM reviews") if database else ()
        return {key for (key,) in rows}


def tables_about_trajectories(database: sqlite3.Connection) -> list[str]:
    """The database's tables that have a `trajectory_id`, whichever module owns them."""
    query = (
        "SELECT m.name FROM sqlite_master m, pragma_table_info(m.name) c "
        "WHERE m.type = 'table' AND c.name = 'trajectory_id'"
    )
    return [name for (name,) in database.execute(query)]


def forget(folder: Path, ids: Sequence[str]) -> None:
    """Remove from the database all but the reviews of trajectories that are gone for good."""
    rows = [(key,) for key in ids]
    with open_database(folder) as database:
        database.execute("PRAGMA secure_delete = ON")
        for table in set(tables_about_trajectories(database)) - {"reviews"}:
            database.executemany(f'DELETE FROM "{table}" WHERE trajectory_id = ?', rows)
        if _has(database, "aliases"):
            database.executemany("DELETE FROM aliases WHERE new = ?", rows)


@contextmanager
def _if_any(folder: Path, table: str) -> Iterator[sqlite3.Connection | None]:
    if not (folder / DATABASE).exists():
        yield None
        return
    with open_database(folder) as database:
        yield database if _has(database, table) else None


def _has(database: sqlite3.Connection, table: str) -> bool:
    return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone())


def _apply(database: sqlite3.Connection, changes: Moves) -> None:
    tables, reviewed = tables_about_trajectories(database), _has(database, "reviews")
    database.executemany("DELETE FROM aliases WHERE old = ?", [(key,) for key in changes.revived])
    for move in changes.moves:
        if reviewed:
            _move_reviews(database, move)
        if move.new == move.old:
            continue
        pair = (move.new, move.old)
        for table in tables:
            query = f'UPDATE OR IGNORE "{table}" SET trajectory_id = ? WHERE trajectory_id = ?'
            database.execute(query, pair)
        database.execute("UPDATE aliases SET new = ? WHERE new = ?", pair)
        database.execute("INSERT OR REPLACE INTO aliases (new, old) VALUES (?, ?)", pair)
        database.execute("DELETE FROM aliases WHERE old = ?", [move.new])


def _move_reviews(database: sqlite3.Connection, move: Move) -> None:
    """Reviews also name findings, messages and calls."""
    renamed: dict[str, dict[int, int] | dict[str, str]] = {
        "finding_id": move.findings,
        "message": move.messages,
        "origin": move.messages,
        "call": move.calls,
    }
    # All are taken out first, since one finding may get the id that another had.
    query = "DELETE FROM reviews WHERE trajectory_id = ? RETURNING *"
    cursor = database.execute(query, [move.old])
    names = [column[0] for column in cursor.description]
    for row in [dict(zip(names, cells, strict=True)) for cells in cursor.fetchall()]:
        remark = msgspec.json.decode(row["value"])
        remark |= {f: new[remark[f]] for f, new in renamed.items() if remark.get(f) in new}
        row |= {"key": move.findings.get(row["key"], row["key"]), "task_id": move.task_id}
        row |= {"value": msgspec.json.encode(remark).decode(), "content": move.content}
        marks = ", ".join("?" * len(row))
        database.execute(f"INSERT OR IGNORE INTO reviews VALUES ({marks})", [*row.values()])
