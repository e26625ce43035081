"""How do I hand this to my team?"""

import streamlit as st
from msgspec.structs import replace

from workbench import wording
from workbench.reports.contents import gather
from workbench.reports.document import Document
from workbench.reports.material import Material, runs_of, usual_base
from workbench.reports.options import DATA, ReportOptions
from workbench.reports.rendering import render
from workbench.review.journal import revision
from workbench.store.selection import Selection
from workbench.ui import choices, markup, page, session
from workbench.ui.download import download_button, explain_limit

_PREVIEW_HEIGHT = 900


def choose_options(selection: Selection) -> ReportOptions:
    """Draw the controls, and return what they say."""
    runs = session.cached(runs_of, selection)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = st.text_input(
            "Title", placeholder="Made from the runs' names", **choices.typed("title")
        )
        sizes = [str(size) for size in range(1, 31)]
        top = int(st.selectbox("Problems to list", width=150, **choices.one_of("top", sizes, "5")))
        base = _choose_base(selection, runs) if len(runs) > 1 else None
        masked = st.toggle("Mask API keys", True, key="report-mask")
    return ReportOptions(title, base, top, keep_secrets=not masked)


def _choose_base(selection: Selection, runs: list[str]) -> str:
    """The base run, or "" for no comparison. A link can name it as `base`."""
    usual = session.cached(usual_base, selection, runs)
    return st.selectbox(
        "Compare against",
        format_func=lambda run: session.run_label(run) or "No comparison",
        width=280,
        **choices.one_of("base", ["", *runs], usual),
    )


def show_document(selection: Selection, options: ReportOptions, suffix: str) -> None:
    """Draw the download button for HTML or Markdown, and under it the preview."""
    with st.spinner("Writing the report"):
        document = session.cached(_document, selection, options, revision(selection.workspace))
    if suffix == "md":
        label = "Download Markdown"
        download_button(selection, "md", options, label=label, icon=":material/download:")
        st.code(render(document, "md"), language=None, wrap_lines=True, height=_PREVIEW_HEIGHT)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        style = {"label": "Download HTML", "icon": ":material/download:", "type": "primary"}
        download_button(selection, "html", options, **style)
        markup.show(markup.styled("One file that opens offline. Print it for a PDF.", "muted"))
    # In a frame, a bare anchor would be taken as an address of the app around it.
    framed = render(document, "html").replace('href="#', 'href="about:srcdoc#')
    with st.container(border=True, key="report-preview"):
        st.iframe(framed, height=_PREVIEW_HEIGHT)


def _document(selection: Selection, options: ReportOptions, _revision: str) -> Document:
    """Notes and cluster names are no part of a selection's key, so the cache needs the revision."""
    return gather(Material(selection, options))


def show_data(selection: Selection, options: ReportOptions) -> None:
    """Draw a download button for each data format, beside what it holds."""
    for suffix, kind in DATA.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            download_button(selection, suffix, options, icon=":material/download:", width=190)
            markup.show(kind.holds)
    with st.container(horizontal=True, vertical_alignment="center"):
        by_finding = replace(options, findings=True)
        style = {"label": "Findings as CSV", "icon": ":material/download:", "width": 190}
        download_button(selection, "csv", by_finding, **style)
        markup.show("A row for each finding")
    explain_limit(selection)


def main() -> None:
    """Draw the page."""
    page.require_trajectories("Reports")
    selection = session.selection()
    size = wording.count(session.size(selection), "trajectory")
    page.header("Reports", f"Send a report on {size}, or export their data.")

    options = choose_options(selection)
    page.tabs(
        {
            "Report": lambda: show_document(selection, options, "html"),
            "Markdown": lambda: show_document(selection, options, "md"),
            "Data": lambda: show_data(selection, options),
        }
    )


main()
