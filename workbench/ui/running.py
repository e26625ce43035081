"""Running an import from a page."""

from collections.abc import Callable

import streamlit as st

from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.importing import import_logs
from workbench.pipeline.report import ImportReport
from workbench.review.samples import add_sample_readings
from workbench.ui import links, markup, session, text
from workbench.ui.locations import SAMPLES
from workbench.ui.progress import progress_bar

_REPORT = "import-report"


def offer_samples() -> None:
    """Draw the offer to load the samples."""
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        markup.show(
            markup.strong("No logs at hand? "),
            "The samples are three simulated agents on the same office tasks, and a coding job.",
        )
        wanted = st.button("Load the samples", icon=":material/science:")
    if wanted and start_import([str(SAMPLES)], ImportOptions()):
        add_sample_readings(session.workspace())
        links.follow(links.url("overview", links.NO_FILTER))


def start_import(
    paths: list[str], options: ImportOptions, as_named: Callable[[str], str] = str
) -> bool:
    """Import with a progress bar, or say why that failed. Return whether it worked.

    `as_named` rewrites the paths in an error as the user knows them.
    """
    st.session_state.pop(_REPORT, None)
    try:
        with progress_bar(
            "Using the app meanwhile stops the import, and stores nothing."
        ) as progress:
            progress("Looking at the files", 0, 0)
            st.session_state[_REPORT] = import_logs(session.workspace(), paths, options, progress)
    except WorkbenchError as error:
        st.error(text.markdown(as_named(str(error))), icon=":material/error:")
        return False
    return True


def last_report() -> ImportReport | None:
    """What this session's last import did, if there was one."""
    return st.session_state.get(_REPORT)
