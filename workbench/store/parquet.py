"""Reading a file of records, staged or stored."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq


def read_file(path: Path, columns: list[str] | None = None) -> pa.Table:
    """Read a Parquet file."""
    with pq.ParquetFile(path) as file:
        return file.read(columns, use_threads=False)


def read_rows(
    path: Path, rows: Sequence[int], columns: list[str] | None = None
) -> Iterator[dict[str, Any]]:
    """Stream some rows of a file, which must be in rising order."""
    with pq.ParquetFile(path) as file:
        size = file.metadata.row_group(0).num_rows
        for group, members in groupby(rows, lambda row: row // size):
            table = file.read_row_group(group, columns, use_threads=False)
            yield from table.take([row % size for row in members]).to_pylist()


def catalogues_beside(records: Path) -> Path:
    """The file that holds the catalogues of a file of records."""
    return records.with_name(records.name.replace(".records.", ".catalogues."))
