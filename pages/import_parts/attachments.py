"""What each run was given beside its logs, and the controls that add to it or remove it."""

import streamlit as st

from pages.import_parts import log, uploads
from workbench import wording
from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.attaching import attach, detach
from workbench.pipeline.report import ImportReport
from workbench.store.manifest import Run
from workbench.ui import markup, session, text
from workbench.ui.progress import progress_bar

_KINDS = {"tools": "Tool definitions", "references": "Expected calls", "outcomes": "Outcomes"}
_REPORT = "attachment-report"


def show_attachments() -> None:
    """Draw each run's attached files, and the form that changes one run's."""
    note = "What you give beside a log stays with its run until you replace or remove it."
    markup.show(markup.styled(note, "muted"))
    runs = {run.name: run for run in session.snapshot().runs}
    rows = [
        (wording.shorten(name, 60), *(_labels(run, kind) for kind in _KINDS))
        for name, run in runs.items()
        if run.attachments
    ]
    if rows:
        markup.table(("Run", *_KINDS.values()), rows)
    if runs:
        _change(runs)
    if report := st.session_state.pop(_REPORT, None):
        (st.success if report.updated else st.warning)(report.changes())
        log.show_remarks(report.notes, (), (), 0)


def _labels(run: Run, kind: str) -> str:
    return wording.shorten(", ".join(one.label for one in run.attachments if one.kind == kind), 60)


def _change(runs: dict[str, Run]) -> None:
    with st.container(border=True):
        left, right = st.columns(2)
        name = left.selectbox("Run to attach to", runs, key="attached-run")
        kind = right.selectbox("What to attach", _KINDS, format_func=_KINDS.__getitem__)
        files = tuple(uploads.uploader(f"{_KINDS[kind]} to attach", f"attach-{kind}"))
        with st.container(horizontal=True):
            adding = st.button("Attach", disabled=not files)
            removing = st.button(
                f"Remove the attached {_KINDS[kind].lower()}",
                disabled=not _labels(runs[name], kind),
            )
    if not adding and not removing:
        return
    try:
        st.session_state[_REPORT] = _changed(name, kind, files if adding else ())
    except WorkbenchError as error:
        st.error(text.markdown(uploads.as_named(str(error))), icon=":material/error:")
    else:
        uploads.empty_boxes()
        st.rerun()


def _changed(run: str, kind: str, files: tuple[str, ...]) -> ImportReport:
    with progress_bar() as progress:
        if not files:
            return detach(session.workspace(), run, kind, progress)
        options = ImportOptions(**{kind: files})  # type: ignore[arg-type]
        return attach(session.workspace(), run, options, progress)
