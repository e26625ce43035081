"""An in-memory DuckDB over the files of one pinned manifest."""

import glob
import tempfile
import threading
import weakref
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb
import pyarrow as pa

from workbench.errors import WorkbenchError
from workbench.store.ids import key_of
from workbench.store.manifest import FILES
from workbench.store.pins import Pin
from workbench.store.schema import SLOT, TABLES
from workbench.store.shards import CATALOGUES, read_stored
from workbench.store.stored import Stored
from workbench.store.tables import arrow_table

# Past this, DuckDB spills to disk. It leaves room for the server and its frames within 2 GB.
_MEMORY_LIMIT = "900MB"
_REMEMBERED = 16
_FEW_RUNS = 64


class HeldTable:
    """A table in the engine, which is dropped some time after this object is gone."""

    def __init__(self, name: str, discarded: deque[str]) -> None:
        self.name = name
        weakref.finalize(self, discarded.append, name)


class Engine:
    """Runs queries, from any number of threads, on one unchanging state of the shards."""

    def __init__(self, folder: Path) -> None:
        self._pin = Pin(folder)
        self._files = folder / FILES
        self.manifest = self._pin.manifest
        self.run_names = {run.id: run.name for run in self.manifest.runs}
        self.key = key_of(self.run_names, self.manifest.shards)
        self._connection = _connect()
        self._lock = threading.RLock()
        self._numbers = count()
        self._discarded: deque[str] = deque()
        self._remembered: OrderedDict[str, HeldTable] = OrderedDict()
        self._check_files()
        runs = {"run_id": list(self.run_names), "run": list(self.run_names.values())}
        self._runs = self.hold(pa.table({k: pa.array(v, pa.string()) for k, v in runs.items()}))
        self._empty = {} if self.manifest.shards else self._empty_tables()

    def cursor(self) -> duckdb.DuckDBPyConnection:
        """A connection for one thread, with temporary views of its own."""
        with self._lock:
            while self._discarded:
                self._connection.execute(f"DROP TABLE IF EXISTS {self._discarded.pop()}")
            return self._connection.cursor()

    def source(self, table: str) -> str:
        """SQL that reads one file of every shard."""
        if self._empty:
            return self._empty[table].name
        return parquet_source(self._files / shard.file(table) for shard in self.manifest.shards)

    def with_run_names(self, source: str) -> str:
        """A query that gives a source the column `run`, in place of its slots."""
        columns = f"* EXCLUDE ({SLOT})"
        if not 0 < len(self.run_names) <= _FEW_RUNS:
            return f"SELECT {columns} FROM {source} JOIN {self._runs.name} USING (run_id)"
        # Unlike a join, this costs nothing in a query that does not use the column.
        names = (f"WHEN {literal(key)} THEN {literal(run)}" for key, run in self.run_names.items())
        return f"SELECT {columns}, CASE run_id {' '.join(names)} END AS run FROM {source}"

    def keep(
        self, cursor: duckdb.DuckDBPyConnection, query: str, params: Sequence[Any]
    ) -> HeldTable:
        """Store the result of a query."""
        table = HeldTable(f"kept_{next(self._numbers)}", self._discarded)
        cursor.execute(f"CREATE TABLE {table.name} AS {query}", params)
        return table

    def hold(self, rows: pa.Table) -> HeldTable:
        """Copy an Arrow table in."""
        with self.cursor() as cursor:
            cursor.register("arrow_rows", rows)
            return self.keep(cursor, "FROM arrow_rows", ())

    def remember(self, key: str, make: Callable[[], HeldTable]) -> HeldTable:
        """The table that `make` gives, made again only if it has not been used lately."""
        with self._lock:
            table = self._remembered.get(key)
        table = table or make()
        with self._lock:
            self._remembered[key] = table
            self._remembered.move_to_end(key)
            if len(self._remembered) > _REMEMBERED:
                self._remembered.popitem(last=False)
        return table

    def read(
        self,
        condition: str,
        params: Sequence[Any] = (),
        cursor: duckdb.DuckDBPyConnection | None = None,
    ) -> Iterator[Stored]:
        """Stream the trajectories, as the detectors left them, whose ids meet a condition."""
        if self._empty:
            return
        with cursor or self.cursor() as opened:
            places = opened.execute(
                f"SELECT file_index, list(file_row_number) FROM {self.source('trajectories')} "
                f"WHERE {condition} GROUP BY 1 ORDER BY 1",
                params,
            ).fetchall()
        for index, rows in places:
            shard = self.manifest.shards[index]
            yield from read_stored(self._files, shard, sorted(rows), self.run_names)

    def read_ids(self, ids: Sequence[str]) -> Iterator[Stored]:
        """The same for some ids. Those that are not stored are passed over."""
        return self.read("trajectory_id IN (SELECT unnest(?))", [ids]) if ids else iter(())

    def _check_files(self) -> None:
        missing = self.manifest.files - {path.name for path in self._files.glob("*")}
        if missing:
            raise WorkbenchError(f"The workspace is damaged: {self._files / min(missing)} is gone.")

    def _empty_tables(self) -> dict[str, HeldTable]:
        tables = {name: arrow_table(columns, []) for name, columns in TABLES.items()}
        tables["texts"] = tables["metadata"].rename_columns({"value": "text"})
        tables["catalogues"] = CATALOGUES.empty_table()
        return {name: self.hold(rows) for name, rows in tables.items()}


def literal(text: str) -> str:
    """Text as an SQL constant, for a view's definition, which cannot take parameters."""
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def parquet_source(paths: Iterable[Path]) -> str:
    """SQL that reads these very files, whatever characters their folder's name holds."""
    listed = ", ".join(literal(glob.escape(str(path))) for path in paths)
    return f"read_parquet([{listed}], hive_partitioning = false)"


def _connect() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "memory_limit": _MEMORY_LIMIT,
            "temp_directory": str(Path(tempfile.gettempdir(), f"workbench-spill-{uuid4().hex}")),
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
        }
    )
    connection.execute("SET GLOBAL parquet_metadata_cache = true")
    return connection
