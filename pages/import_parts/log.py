"""What was read, inferred and skipped."""

from collections import defaultdict
from collections.abc import Sequence

import streamlit as st

from pages.import_parts.uploads import as_named
from workbench import wording
from workbench.importers.base.entries import BadRecord, Note, merge_notes
from workbench.importers.formats.registry import FORMATS
from workbench.importers.sources import Skipped
from workbench.ui import links, markup, session, text
from workbench.ui.health import show_health
from workbench.ui.running import last_report
from workbench.ui.windows import window


def _file(label: str) -> object:
    name = as_named(label)
    return markup.styled(wording.tail(name, 60), "small", name)


def show_files() -> None:
    """Draw each imported file with its format and counts, then the remarks on them all."""
    log = session.snapshot().import_log()
    titles = {format.name: format.title for format in FORMATS}
    rows = [
        (
            _file(entry.label),
            titles.get(entry.format, entry.format),
            f"{entry.trajectories:,}",
            markup.styled(f"{entry.bad_records:,}", "bad" if entry.bad_records else "muted"),
        )
        for entry in window(log.files, 0, key="files", noun="Files")
    ]
    numbers = ("Trajectories", "Bad records")
    markup.table(("File", "Read as", *numbers), rows, numbers)
    bad = sum(entry.bad_records for entry in log.files)
    show_remarks(merge_notes(log.notes), log.skipped, log.bad_records, bad, key="all")


def show_remarks(
    notes: Sequence[Note],
    skipped: Sequence[Skipped],
    bad_records: Sequence[BadRecord],
    bad_count: int,
    key: str = "last",
) -> None:
    """Draw whichever of the notes, skipped files and bad records there are."""
    files_of = defaultdict(list)
    for note in notes:
        files_of[text.without_flags(as_named(note.text))].append(note.file)
    inferred = [
        (words, _file(files[0]) if len(files) == 1 else wording.count(len(files), "file"))
        for words, files in files_of.items()
    ]
    _table(("Inferred or not joined", "File"), inferred, key)
    _table(
        ("Skipped", "Why"),
        [(_file(one.file), text.without_flags(as_named(one.reason))) for one in skipped],
        key,
    )
    bad = [
        (_file(one.file), one.line, one.cause, markup.code(wording.shorten(one.text, 120)))
        for one in bad_records
    ]
    _table(("Bad record in", "Line", "Cause", "It begins"), bad, key)
    if bad_count > len(bad):
        markup.show(markup.styled(f"The first {len(bad):,} of {bad_count:,} are listed.", "muted"))


def _table(columns: Sequence[str], rows: Sequence[Sequence[object]], key: str) -> None:
    if rows:
        markup.table(columns, window(rows, 0, key=f"{key}-{columns[0]}", noun="Rows"))


def show_report() -> None:
    """Draw what this session's last import did, if there was one."""
    report = last_report()
    if report is None:
        return
    troubled = report.bad_count or report.skipped
    (st.warning if troubled else st.success)(text.markdown(report.sentence()))
    runs = [run.name for run in session.snapshot().runs]
    if touched := tuple(run for run in runs if run in report.runs):
        where = links.NO_FILTER.replace(runs=touched if len(touched) < len(runs) else ())
        address = links.url("overview", where)
        markup.show(markup.block(markup.link("See what was found →", address), "lead"))
        show_health(session.snapshot().select(links.NO_FILTER.replace(runs=touched)))
    show_remarks(report.notes, report.skipped, report.bad_records, report.bad_count)
