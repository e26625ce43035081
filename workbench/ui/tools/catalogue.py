"""The check of the catalogue by itself: look-alike pairs and missing descriptions."""

import streamlit as st

from workbench import palette
from workbench.analysis.tools.catalogue import CatalogueCheck, catalogues_of, check_catalogues
from workbench.store.selection import Selection
from workbench.ui import links, markup, page, session, text
from workbench.ui.windows import window
from workbench.ui.progress import progress_bar
from workbench.ui.tools.addresses import address, opened
from workbench.ui.tools.confusion import show_definitions
from workbench.wording import count

VIEW = "Catalogue"


def show_catalogue(selection: Selection) -> None:
    """Draw what the selection's tool definitions invite, whether or not anything has run."""
    check = _check(selection)
    if not check.tools:
        start = markup.link("Import a file of tool definitions", links.url("import"))
        page.empty("No tool definitions", start, ". It can be checked before any run.")
        return
    if check.warning:
        st.warning(text.markdown(check.warning))
    names = opened(VIEW, 2)
    if pair := next((p for p in check.look_alikes if (p.first.name, p.second.name) == names), None):
        page.lead(markup.link("All pairs", address(VIEW)), f" › similarity {pair.similarity:.2f}")
        show_definitions(pair.first, pair.second, ("One", "The other"))
        return
    skipped = f" Not checked: {count(check.unchecked, 'rarely used catalogue')}."
    markup.show(
        f"Among {count(check.tools, 'tool')}: {count(len(check.look_alikes), 'look-alike pair')} "
        f"and {count(len(check.gaps), 'gap')} in the definitions.{skipped * bool(check.unchecked)}"
    )
    left, right = st.columns([3, 2], gap="large")
    with left:
        _look_alikes(check)
    with right:
        _gaps(check)


def _check(selection: Selection) -> CatalogueCheck:
    # A cached function may not draw into a bar that was made outside it, so the session keeps it.
    if st.session_state.get("catalogue-key") != selection.findings_key:
        with progress_bar() as progress:
            context = session.workspace().context
            st.session_state["catalogue"] = check_catalogues(
                catalogues_of(selection), context, progress
            )
        st.session_state["catalogue-key"] = selection.findings_key
    return st.session_state["catalogue"]


def _look_alikes(check: CatalogueCheck) -> None:
    page.section("Look-alike pairs", f"Cosine of name and description, by {check.embedder}.")
    table = st.container()
    rows = [
        (
            markup.code(pair.first.name),
            markup.code(pair.second.name),
            markup.bar(pair.similarity, palette.ACCENT)
            + markup.link(
                f"{pair.similarity:.2f}", address(VIEW, pair.first.name, pair.second.name)
            ),
        )
        for pair in window(check.look_alikes, 0, key="look-alikes", noun="Pairs", size=15)
    ]
    with table:
        if rows:
            markup.table(("Tool", "Look-alike", "Similarity"), rows, ["Similarity"])
        else:
            markup.show("No two tools of a catalogue read alike.")


def _gaps(check: CatalogueCheck) -> None:
    page.section("Gaps", "Missing descriptions, and names that are defined twice.")
    table = st.container()
    rows = [(markup.code(gap.tool), gap.problem) for gap in window(check.gaps, 0, key="gaps", noun="Gaps", size=15)]
    with table:
        if rows:
            markup.table(("Tool", "Gap"), rows)
        else:
            markup.show("Every tool and parameter has a description.")
