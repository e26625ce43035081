"""The SQLite tables that hold what people type. Later versions must keep reading them.

Every fact is one row and every change one statement, so two tabs never overwrite each other's
work on different facts, and a killed process leaves a change either whole or absent.
"""

import sqlite3
from datetime import UTC, datetime

_TABLES = (
    """CREATE TABLE IF NOT EXISTS reviews (
        trajectory_id TEXT NOT NULL,
        kind TEXT NOT NULL,     -- finding, missed, root_cause, note or tag
        key TEXT NOT NULL,      -- the finding's id, the note's id, the tag; '' for root_cause
        value TEXT NOT NULL,    -- a JSON object
        run TEXT NOT NULL,      -- this and the next three outlive the trajectory
        task_id TEXT NOT NULL,
        trial INTEGER NOT NULL,
        content TEXT NOT NULL,
        updated TEXT NOT NULL,  -- ISO 8601, UTC
        PRIMARY KEY (trajectory_id, kind, key)
    )""",
    """CREATE TABLE IF NOT EXISTS cluster_names (
        trajectory_id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        updated TEXT NOT NULL
    )""",
    """CREATE TABLE IF NOT EXISTS saved_views (
        name TEXT PRIMARY KEY,
        query TEXT NOT NULL,    -- the filter, as a URL's query string
        updated TEXT NOT NULL
    )""",
)


def prepared(connection: sqlite3.Connection) -> sqlite3.Connection:
    """Return the connection, having made any table that is missing."""
    for statement in _TABLES:
        connection.execute(statement)
    return connection


def now() -> str:
    """The present moment, in a spelling that sorts as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds")
