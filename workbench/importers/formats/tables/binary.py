"""Read the rows of Excel workbooks and of Parquet files."""

import datetime
import decimal
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from workbench.importers.base import limits
from workbench.importers.base.entries import Item
from workbench.importers.files.containers import (
    TOO_PACKED,
    FileError,
    open_bytes,
    seekable,
    unpacked_limit,
)
from workbench.importers.files.decoding import scrub
from workbench.importers.files.logfile import LogFile
from workbench.importers.formats.tables.grids import HEADER_SEARCH, find_header

WORKBOOK = "xl/workbook.xml"

_EXCEL_ROWS = 1 << 20
_BATCH_BYTES = 16 * limits.MEGABYTE


def sheet_names(file: LogFile) -> list[str]:
    """A workbook's sheets that hold a table, the likeliest to be a log first."""
    merits = {}
    with _workbook(file) as book:
        for sheet in book.worksheets:
            grid = [row.value for row in islice(_cells(sheet), HEADER_SEARCH)]
            if len(grid) > 1:
                index, known = find_header(grid)
                merits[sheet.title] = (known, len(grid[index]))
    return sorted(merits, key=merits.__getitem__, reverse=True)


def sheet_cells(file: LogFile, name: str) -> Iterator[Item]:
    """Each row of a sheet that is not empty, as a list, with its number."""
    with _workbook(file) as book:
        yield from _cells(book[name])


def parquet_rows(file: LogFile) -> Iterator[Item]:
    """Each row of a Parquet file as an object, with its number."""
    import pyarrow.parquet

    with _opened(file, "Parquet file") as stream:
        table = pyarrow.parquet.ParquetFile(stream)
        groups = [table.metadata.row_group(n) for n in range(table.metadata.num_row_groups)]
        size = sum(group.total_byte_size for group in groups)
        left = unpacked_limit(file.size)
        batch_rows = max(1, min(256, _BATCH_BYTES * table.metadata.num_rows // max(size, 1)))
        number = 0
        for batch in table.iter_batches(batch_rows) if size <= left else ():
            if (left := left - batch.nbytes) < 0:
                break
            for row in batch.to_pylist(maps_as_pydicts="lossy"):
                yield Item(number := number + 1, _plain(row))
        if number < table.metadata.num_rows:
            raise FileError(file.label, TOO_PACKED)


@contextmanager
def _opened(file: LogFile, kind: str) -> Iterator[Any]:
    with open_bytes(file.path, file.inner, file.label) as stream:
        try:
            yield seekable(stream)
        except FileError:
            raise
        except Exception as error:  # Both libraries raise errors of many types for a damaged file.
            detail = " ".join(str(error).split())[:120]
            if isinstance(error, UnicodeError):
                detail = "a name or a text in it is not valid UTF-8"
            elif isinstance(error, zlib.error):
                detail = "it cannot be unpacked"
            raise FileError(file.label, f"the {kind} is damaged ({detail})") from error


@contextmanager
def _workbook(file: LogFile) -> Iterator[Any]:
    import openpyxl

    file.members()  # Checks the size that it unpacks to.
    with _opened(file, "workbook") as stream:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        try:
            yield book
        finally:
            book.close()


def _cells(sheet: Any) -> Iterator[Item]:
    sheet.reset_dimensions()  # Some writers declare a size that is too small.
    for number, row in enumerate(islice(sheet.iter_rows(), _EXCEL_ROWS), 1):
        if any(cell.value is not None for cell in row):
            yield Item(number, [_shown(cell) for cell in row])


def _shown(cell: Any) -> Any:
    value = cell.value
    if type(value) is int and len(style := cell.number_format) > 1 and not style.strip("0"):
        return str(value).zfill(len(style))  # An id that the sheet shows with leading zeros.
    return scrub(value).strip() if isinstance(value, str) else _plain(value)


def _plain(value: Any) -> Any:
    """A value as JSON would hold it. A struct has every key of its column, so nulls are dropped."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float | decimal.Decimal):
        return scrub(float(value))
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
