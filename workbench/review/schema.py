"""The SQLite tables that hold what people type. Later versions must keep reading them.

Every fact is one row and every change one statement, so two tabs never overwrite each other's
work on different facts, and a killed process leaves a change either whole or absent.
"""

import sqlite3
from datetime import UTC, datetime

_TABLES = (
    """CREATE TABLE IF NOT EXISTS reviews (
        trajectory_id TEXT NOT NULL,
        kind TEXT NOT NULL,     -- finding, missed, root_cause, note, tag, done, right_way, reading
        key TEXT NOT NULL,      -- the finding's id, the note's id, the tag, the reader; else ''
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
    """CREATE TABLE IF NOT EXISTS problem_names (
        key TEXT PRIMARY KEY,
        value TEXT NOT NULL,    -- a `Naming`, as JSON
        updated TEXT NOT NULL
    )""",
    """CREATE TABLE IF NOT EXISTS saved_views (
        name TEXT PRIMARY KEY,
        query TEXT NOT NULL,    -- the filter, as a URL's query string
        updated TEXT NOT NULL
    )""",
)

# The store finds these by name and lays them over the detectors' findings.
_VIEWS = (
    """CREATE VIEW IF NOT EXISTS rejected_findings AS
        SELECT key AS finding_id, trajectory_id FROM reviews
        WHERE kind = 'finding' AND json_extract(value, '$.decision') = 'rejected'""",
    """CREATE VIEW IF NOT EXISTS added_findings AS
        SELECT key AS finding_id, trajectory_id,
            json_extract(value, '$.mode') AS mode, json_extract(value, '$.severity') AS severity,
            json_extract(value, '$.summary') AS summary,
            json_extract(value, '$.message') AS message,
            json_extract(value, '$.call') AS call, json_extract(value, '$.tool') AS tool
        FROM reviews WHERE kind = 'missed'""",
    """CREATE VIEW IF NOT EXISTS moved_roots AS
        SELECT trajectory_id, json_extract(value, '$.finding_id') AS finding_id,
            json_extract(value, '$.origin') AS origin, json_extract(value, '$.owner') AS owner
        FROM reviews WHERE kind = 'root_cause'""",
    """CREATE VIEW IF NOT EXISTS readings AS
        SELECT *, NOT rejected AND row_number() OVER (
            PARTITION BY trajectory_id ORDER BY rejected, source <> 'person', updated DESC
        ) = 1 AS leads FROM (
            SELECT trajectory_id, updated, json_extract(value, '$.source') AS source,
                json_extract(value, '$.by') AS "by", json_extract(value, '$.cause') AS cause,
                json_extract(value, '$.message') AS message,
                json_extract(value, '$.quote') AS quote, json_extract(value, '$.owner') AS owner,
                json_extract(value, '$.fix') AS fix,
                coalesce(json_extract(value, '$.rejected'), 0) AS rejected
            FROM reviews WHERE kind = 'reading')""",
    """CREATE VIEW IF NOT EXISTS labels_reviews AS
        SELECT trajectory_id, 'tag' AS key, key AS value FROM reviews WHERE kind = 'tag'
        UNION SELECT trajectory_id, 'review', CASE kind
            WHEN 'finding' THEN json_extract(value, '$.decision')
            WHEN 'missed' THEN 'added' WHEN 'root_cause' THEN 'moved' ELSE kind END
        FROM reviews WHERE kind <> 'tag'""",
)


def prepared(connection: sqlite3.Connection) -> sqlite3.Connection:
    """Return the connection, having made any table or view that is missing."""
    for statement in (*_TABLES, *_VIEWS):
        connection.execute(statement)
    return connection


def now() -> str:
    """The present moment, in a spelling that sorts as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds")
