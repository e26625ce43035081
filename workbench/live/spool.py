"""Where spans wait, on disk, from before they are acknowledged until no more can join them.

It is one SQLite file, so that the receiver and the importer can each be killed at any moment.
"""

import secrets
import sqlite3
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import zstandard

from workbench.importers.base.shapes import Json

FOLDER = "live"
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS pieces (trace TEXT NOT NULL, content BLOB NOT NULL);
    CREATE INDEX IF NOT EXISTS pieces_of ON pieces (trace);
    CREATE TABLE IF NOT EXISTS traces (
        trace TEXT PRIMARY KEY,
        run TEXT,                  -- Null until a span of a model, a tool or an agent has come.
        place TEXT NOT NULL,       -- The conversation that it belongs to.
        since REAL,                -- When the span that named its session began.
        stored_in TEXT,            -- The conversation that it was last imported in.
        heard REAL NOT NULL,
        waiting INTEGER NOT NULL,  -- Bytes that came after it was last imported.
        waiting_from REAL NOT NULL,
        unfinished INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX IF NOT EXISTS waiting_traces ON traces (heard, waiting) WHERE waiting > 0;
    CREATE INDEX IF NOT EXISTS traces_by_time ON traces (heard);
    CREATE INDEX IF NOT EXISTS traces_in ON traces (place);
    CREATE TABLE IF NOT EXISTS beginnings (
        run TEXT, place TEXT, content BLOB, PRIMARY KEY (place, run)
    );
    CREATE TABLE IF NOT EXISTS salt (value BLOB NOT NULL);
"""
# A later span may name the run or the session. Of several sessions, the outermost span's holds.
_HEARD = """
    INSERT INTO traces (trace, run, place, since, heard, waiting, waiting_from)
    VALUES (:trace, :run, :place, :since, :now, :size, :now)
    ON CONFLICT (trace) DO UPDATE SET
        run = coalesce(run, :run),
        place = iif(:since < coalesce(since, 1e18), :place, place),
        since = iif(:since < coalesce(since, 1e18), :since, since),
        heard = :now,
        waiting_from = iif(waiting, waiting_from, :now),
        waiting = waiting + :size
"""
_FORGET_BEGINNINGS = """
    DELETE FROM beginnings WHERE place NOT IN (
        SELECT place FROM traces UNION SELECT stored_in FROM traces WHERE stored_in IS NOT NULL
    )
"""
_PACK = msgspec.json.Encoder().encode
_UNPACK = msgspec.json.Decoder().decode


class ReceivedTrace(NamedTuple):
    """What one request brought of one trace."""

    trace: str
    pieces: list[Json]
    run: str | None
    session: str | None
    since: float | None


class Trace(NamedTuple):
    """A trace in the spool."""

    trace: str
    run: str | None
    place: str
    stored_in: str | None
    heard: float
    waiting: int


_COLUMNS = ", ".join(Trace._fields)


def place_of(trace: str, session: str | None = None) -> str:
    """The name under which the store keeps a trace's conversation."""
    return f"otlp:session:{session}" if session else f"otlp:trace:{trace}"


class Spool:
    """One connection to a workspace's spool. Use it from one thread at a time."""

    def __init__(self, workspace: Path) -> None:
        self.folder = workspace / FOLDER
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / "spool.sqlite"
        path.touch(0o600)
        self._db = sqlite3.connect(path, timeout=60, check_same_thread=False)
        self._db.isolation_level = "IMMEDIATE"
        self._compress = zstandard.ZstdCompressor(level=1).compress
        self._decompress = zstandard.ZstdDecompressor().decompress
        for pragma in ("auto_vacuum = INCREMENTAL", "journal_mode = WAL", "synchronous = FULL"):
            self._db.execute(f"PRAGMA {pragma}")
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        """Let go of the file."""
        self._db.close()

    def salt(self) -> bytes:
        """Random bytes that stay with the workspace."""
        with self._db:
            fresh = (secrets.token_bytes(16),)
            self._db.execute(
                "INSERT INTO salt SELECT ? WHERE NOT EXISTS (SELECT 1 FROM salt)", fresh
            )
        return bytes(self._db.execute("SELECT value FROM salt").fetchone()[0])

    def add(self, arrivals: Sequence[ReceivedTrace], now: float) -> None:
        """Write a request's spans. They are on disk when this returns."""
        contents = [_PACK(arrival.pieces) for arrival in arrivals]
        pieces = [(a.trace, self._compress(c)) for a, c in zip(arrivals, contents, strict=True)]
        heard = [
            {**a._asdict(), "place": place_of(a.trace, a.session), "now": now, "size": len(content)}
            for a, content in zip(arrivals, contents, strict=True)
        ]
        with self._db:
            self._db.executemany("INSERT INTO pieces VALUES (?, ?)", pieces)
            self._db.executemany(_HEARD, heard)

    def backlog(self) -> int:
        """The bytes, unpacked, that wait to be imported."""
        return int(
            self._db.execute("SELECT total(waiting) FROM traces WHERE waiting > 0").fetchone()[0]
        )

    def due(self, quiet_since: float, waiting_since: float, most: int) -> list[Trace]:
        """The traces with something new that have gone quiet, or have waited long enough."""
        where = "waiting > 0 AND (heard <= ? OR waiting_from <= ?) ORDER BY heard LIMIT ?"
        return self._traces(where, quiet_since, waiting_since, most, index="waiting_traces")

    def members(self, run: str | None, place: str) -> list[Trace]:
        """The traces of one conversation."""
        return self._traces("place = ? AND run IS ?", place, run)

    def pieces(self, trace: str) -> list[Json]:
        """All that has come of a trace."""
        rows = self._db.execute(
            "SELECT content FROM pieces WHERE trace = ? ORDER BY rowid", (trace,)
        )
        return [piece for (content,) in rows for piece in _UNPACK(self._decompress(content))]

    def beginning(self, run: str, place: str) -> bytes | None:
        """What the store held of a conversation before the spans that are here; None if unknown."""
        query = "SELECT content FROM beginnings WHERE place = ? AND run = ?"
        row = self._db.execute(query, (place, run)).fetchone()
        return row[0] if row else None

    def keep_beginnings(self, run: str, contents: dict[str, bytes]) -> None:
        """Note those before the store changes, so that importing again gives the same."""
        with self._db:
            rows = [(run, place, content) for place, content in contents.items()]
            self._db.executemany("INSERT OR IGNORE INTO beginnings VALUES (?, ?, ?)", rows)

    def imported(self, traces: Sequence[Trace], unfinished: Collection[str] = ()) -> None:
        """Note that these traces, as they were when they were listed, are in the store."""
        query = """
            UPDATE traces SET waiting = max(waiting - ?, 0), stored_in = ?, unfinished = ?
            WHERE trace = ?
        """
        with self._db:
            self._db.executemany(
                query, [(t.waiting, t.place, t.trace in unfinished, t.trace) for t in traces]
            )

    def separate(self, traces: Sequence[Trace]) -> None:
        """Make each of these traces a conversation by itself, whatever session it names."""
        with self._db:
            rows = [(place_of(t.trace), t.trace) for t in traces]
            self._db.executemany("UPDATE traces SET place = ?, since = -1 WHERE trace = ?", rows)

    def wake_unfinished(self, before: float) -> None:
        """Have the traces whose outermost span never came imported once more, as they are."""
        with self._db:
            self._db.execute(
                "UPDATE traces SET waiting = 1 WHERE heard <= ? AND unfinished AND waiting = 0",
                (before,),
            )

    def clear(self, before: float) -> int:
        """Remove the conversations that are imported and were last heard before a time."""
        old = """
            SELECT DISTINCT place FROM traces AS t WHERE heard <= :before AND NOT EXISTS (
                SELECT 1 FROM traces WHERE place = t.place
                AND (heard > :before OR waiting > 0 OR unfinished)
            )
        """
        if not self._db.execute(f"{old} LIMIT 1", {"before": before}).fetchone():
            return 0
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            places = self._db.execute(old, {"before": before}).fetchall()
            of_place = "trace IN (SELECT trace FROM traces WHERE place = ?)"
            self._db.executemany(f"DELETE FROM pieces WHERE {of_place}", places)
            self._db.executemany("DELETE FROM traces WHERE place = ?", places)
            self._db.execute(_FORGET_BEGINNINGS)
        self._db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")
        return len(places)

    def _traces(self, where: str, *values: object, index: str = "traces_in") -> list[Trace]:
        query = f"SELECT {_COLUMNS} FROM traces INDEXED BY {index} WHERE {where}"
        return [Trace(*row) for row in self._db.execute(query, values)]
