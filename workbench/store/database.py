"""The SQLite database for what people type and what the judge says."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from workbench.errors import WorkbenchError

DATABASE = "workbench.sqlite"
BUSY_SECONDS = 30


@contextmanager
def open_database(folder: Path) -> Iterator[sqlite3.Connection]:
    """Give a connection, and commit its changes unless the block raises."""
    path = folder / DATABASE
    try:
        if not path.exists():
            _create(path)
        with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as connection, connection:
            yield connection
    except sqlite3.DatabaseError as error:
        if type(error) not in (sqlite3.DatabaseError, sqlite3.OperationalError):
            raise
        raise WorkbenchError(f"The database {path} could not be used: {error}.") from error


def _create(path: Path) -> None:
    # Switching to WAL does not wait for other connections, so nobody sees the file until then.
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if path.exists():
            return
        scratch = path.with_suffix(".new")
        with closing(sqlite3.connect(scratch)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
        scratch.replace(path)
