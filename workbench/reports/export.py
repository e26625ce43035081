"""One way in to every kind of export and report, for the pages, the command line and notebooks."""

from pathlib import Path
from typing import IO

from workbench.errors import WorkbenchError
from workbench.reports.items import Items
from workbench.reports.options import FORMATS, ReportOptions
from workbench.reports.records import write_json, write_native
from workbench.reports.spreadsheets import write_csv, write_excel, write_parquet
from workbench.reports.tables import finding_table, review_table, trajectory_table
from workbench.store.durable import replacing
from workbench.store.selection import Selection


def export(selection: Selection, path: Path, options: ReportOptions | None = None) -> int:
    """Write a file in the format that its suffix names. It appears whole or not at all.

    Returns the number of trajectories in which something was masked.
    """
    suffix = format_of(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch, scratch.open("wb") as file:
            return write(selection, suffix, file, options)
    except OSError as error:
        raise WorkbenchError(f"{path} could not be written: {error.strerror or error}.") from error


def format_of(path: Path) -> str:
    """The key in `FORMATS` that a file's name asks for."""
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        known = ", ".join(f".{name}" for name in FORMATS)
        raise WorkbenchError(f"{path} does not name a format: end it in one of {known}.")
    return suffix


def write(
    selection: Selection, suffix: str, file: IO[bytes], options: ReportOptions | None = None
) -> int:
    """Stream one of `FORMATS` into an open file. Returns what `export` does."""
    options = options or ReportOptions()
    items = Items(selection, options.keep_secrets, options.order)
    table = finding_table if options.findings else trajectory_table
    match suffix:
        case "csv":
            write_csv(table(items), file)
        case "parquet":
            write_parquet(table(items), file)
        case "xlsx":
            write_excel((trajectory_table(items), finding_table(items), review_table(items)), file)
        case "json":
            write_json(items, file)
        case "jsonl":
            write_native(items, file)
        case _:
            # Only a document needs the statistics and the clustering, which are slow to import.
            from workbench.reports.contents import gather
            from workbench.reports.material import Material
            from workbench.reports.rendering import render

            material = Material(selection, options)
            file.write(render(gather(material), suffix).encode())
            items = material.items
    return len(items.masked)
