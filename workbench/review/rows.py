"""Entries to and from the rows of the `reviews` table."""

import sqlite3
from collections.abc import Iterable, Sequence

import msgspec

from workbench.review.entries import Kind, Remark, Review, Subject
from workbench.review.schema import prepared


class _Seen(msgspec.Struct):
    seen: int | None = None


_REMARK = msgspec.json.Decoder(Remark)
_SEEN = msgspec.json.Decoder(_Seen)


def read_entries(
    connection: sqlite3.Connection, kinds: Sequence[Kind] = (), trajectory_id: str | None = None
) -> list[Review]:
    """The entries of these kinds (all, if none is named), oldest first."""
    conditions, parameters = ["TRUE"], list[str](kinds)
    if kinds:
        conditions.append(f"kind IN ({', '.join('?' * len(kinds))})")
    if trajectory_id is not None:
        conditions.append("trajectory_id = ?")
        parameters.append(trajectory_id)
    rows = prepared(connection).execute(
        "SELECT key, value, updated, trajectory_id, run, task_id, trial, content FROM reviews "
        f"WHERE {' AND '.join(conditions)} ORDER BY updated, key",
        parameters,
    )
    return [
        Review(Subject(*subject), key, _REMARK.decode(value), updated, _SEEN.decode(value).seen)
        for key, value, updated, *subject in rows
    ]


def write_entries(
    connection: sqlite3.Connection, entries: Iterable[Review], *, only_if_newer: bool = False
) -> int:
    """Store entries, each in place of any with its key, and return how many were written."""
    return (
        prepared(connection)
        .executemany(
            "INSERT INTO reviews (kind, key, value, updated, trajectory_id, run, task_id, trial, "
            "content) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE "
            "SET value = excluded.value, updated = excluded.updated, run = excluded.run "
            + ("WHERE excluded.updated > reviews.updated" if only_if_newer else ""),
            map(_row, entries),
        )
        .rowcount
    )


def delete_entry(connection: sqlite3.Connection, trajectory_id: str, kind: str, key: str) -> None:
    """Remove one entry, if it is there."""
    prepared(connection).execute(
        "DELETE FROM reviews WHERE trajectory_id = ? AND kind = ? AND key = ?",
        (trajectory_id, kind, key),
    )


def _row(entry: Review) -> tuple[object, ...]:
    value = msgspec.json.encode(msgspec.to_builtins(entry.remark) | {"seen": entry.seen}).decode()
    return (entry.kind, entry.key, value, entry.updated, *msgspec.structs.astuple(entry.subject))
