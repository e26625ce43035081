"""Choosing what to import, and importing it."""

import streamlit as st

from workbench.errors import WorkbenchError
from workbench.importers.options import ImportOptions
from workbench.importers.registry import FORMATS
from workbench.pipeline.importing import import_logs
from workbench.pipeline.report import ImportReport
from workbench.ui import links, markup, session, text
from workbench.ui.importing import log, uploads
from workbench.ui.locations import SAMPLES
from workbench.ui.mapping import import_choices
from workbench.ui.progress import progress_bar

_SIDECARS = {
    "tools": "Tool definitions: lets calls be checked against their schemas.",
    "references": "Expected calls: lets missing calls and wrong values be found.",
    "outcomes": "Pass or fail for each task: gives success rates.",
}
_REPORT = "import-report"


def offer_samples() -> None:
    """Draw the offer to load the samples."""
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        markup.show(
            markup.strong("No logs at hand? "),
            "The samples are three simulated agents with different weaknesses on the same tasks.",
        )
        wanted = st.button("Load the samples", icon=":material/science:")
    if wanted and _import([str(SAMPLES)], ImportOptions()):
        links.follow(links.url("overview", links.NO_FILTER))


def show_form() -> None:
    """Draw the inputs, import on request, and say what the last import did."""
    with st.container(border=True):
        advice = "JSON, JSON Lines, traces, tables or archives, told apart by their content."
        paths = [*uploads.uploader("Log files", "import-logs", advice), *_server_paths()]
        with st.expander("Tools, references, outcomes and options"):
            given = _options()
        mappings = session.workspace().path / "mappings"
        options = import_choices(paths, given, mappings) if paths else None
        start = st.button("Import", type="primary", disabled=options is None)
    if start and options is not None:
        _import(paths, options)
    if report := st.session_state.get(_REPORT):
        _show_report(report)


def _server_paths() -> list[str]:
    """Paths on the server's disk, which only someone at that machine may name."""
    if not session.is_local():
        return []
    path = st.text_input(
        "Or a file, folder or pattern on this machine",
        placeholder="runs/*.jsonl",
        key="import-path",
        live=True,
        help="Read in place, so this suits large logs. Files that have not changed are skipped.",
    )
    return [path.strip()] if path.strip() else []


def _options() -> ImportOptions:
    tools, references, outcomes = (
        tuple(uploads.uploader(meaning, f"import-{name}")) for name, meaning in _SIDECARS.items()
    )
    titles = {format.name: format.title for format in FORMATS if format.holds != "tasks"}
    left, right = st.columns(2)
    run = left.text_input("Run name", placeholder="Each file's name", key="import-run")
    chosen = right.selectbox(
        "Format", titles, index=None, format_func=titles.__getitem__, placeholder="Told by content"
    )
    return ImportOptions(run.strip() or None, chosen, tools, references, outcomes)


def _import(paths: list[str], options: ImportOptions) -> bool:
    st.session_state.pop(_REPORT, None)
    try:
        with progress_bar() as progress:
            st.session_state[_REPORT] = import_logs(session.workspace(), paths, options, progress)
    except WorkbenchError as error:
        st.error(text.markdown(uploads.as_named(str(error))), icon=":material/error:")
        return False
    return True


def _show_report(report: ImportReport) -> None:
    troubled = report.bad_count or report.skipped
    (st.warning if troubled else st.success)(text.markdown(report.sentence()))
    present = tuple(run.name for run in session.snapshot().runs if run.name in report.runs)
    if present:
        address = links.url("overview", links.NO_FILTER.replace(runs=present))
        markup.show(markup.block(markup.link("See what was found →", address), "lead"))
    log.show_remarks(report.notes, report.skipped, report.bad_records, report.bad_count)
