"""Writers of flat tables: CSV, Excel and Parquet. Each holds one batch of rows at a time."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from xlsxwriter import Workbook
    from xlsxwriter.worksheet import Worksheet

EXCEL_ROWS = 1_048_575
"""How many rows fit on a sheet, below its header."""
_EXCEL_CELL = 32_767
_PARQUET_ROWS = 20_000
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_WIDE_COLUMNS = frozenset({"request", "summary", "root_summary", "reviews", "notes", "remark"})


class Sheet(NamedTuple):
    """Rows that can be read once."""

    name: str
    columns: dict[str, type]
    """Each column's name and type: `str`, `int`, `float` or `bool`. Any cell may be None."""
    rows: Iterable[Sequence[Any]]


def write_csv(table: Sheet, file: IO[bytes]) -> None:
    """Write UTF-8 CSV in which no cell is a formula."""
    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    writer = csv.writer(text)
    writer.writerow(map(_inert, table.columns))
    writer.writerows(map(_inert, row) for row in table.rows)
    text.detach()


def _inert(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run, as OWASP advises."""
    if isinstance(cell, str) and (
        cell.startswith(("\t", "\r")) or cell.lstrip().startswith(_FORMULA_STARTS)
    ):
        return f"'{cell}"
    return cell


def write_parquet(table: Sheet, file: IO[bytes]) -> None:
    """Write Parquet with typed columns."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    schema = pa.schema([(name, types[kind]) for name, kind in table.columns.items()])
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in _batches(table.rows, _PARQUET_ROWS):
            writer.write_table(pa.table(list(zip(*batch, strict=True)), schema=schema))


def _batches(rows: Iterable[Sequence[Any]], size: int) -> Iterator[list[Sequence[Any]]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, size)):
        yield batch


def write_excel(tables: Iterable[Sheet], file: IO[bytes], sheet_rows: int = EXCEL_ROWS) -> None:
    """Write a sheet for each table; one too long for a sheet goes on in "Name 2" and so on."""
    from xlsxwriter import Workbook

    with Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        for table in tables:
            sheet = _add_sheet(book, table.name, table)
            for index, row in enumerate(table.rows):
                full, line = divmod(index, sheet_rows)
                if full and not line:
                    sheet = _add_sheet(book, f"{table.name} {full + 1}", table)
                for column, cell in enumerate(row):
                    _write_cell(sheet, line + 1, column, cell)


def _add_sheet(book: "Workbook", name: str, table: Sheet) -> "Worksheet":
    sheet = book.add_worksheet(name)
    header = book.add_format({"bold": True, "bottom": 1})
    for column, title in enumerate(table.columns):
        sheet.set_column(column, column, 60 if title in _WIDE_COLUMNS else max(14, len(title) + 4))
        sheet.write_string(0, column, title, header)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, 0, len(table.columns) - 1)
    return sheet


def _write_cell(sheet: "Worksheet", row: int, column: int, cell: Any) -> None:
    """Write by type, since `sheet.write` would make formulas and links out of text."""
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, int | float) and math.isfinite(cell):
        sheet.write_number(row, column, cell)
    elif cell is not None and cell != "":
        sheet.write_string(row, column, _plain(str(cell)))


def _plain(text: str) -> str:
    if len(text) > _EXCEL_CELL:
        return text[: _EXCEL_CELL - 1] + "…"
    # XlsxWriter takes text of this shape for rich-text XML, and copies it into the file as it is.
    return text + " " if text.startswith("<r>") and text.endswith("</r>") else text
