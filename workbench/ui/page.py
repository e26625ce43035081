"""How every page reads: its finding in a plain sentence, then the picture, then the table."""

from collections.abc import Callable, Collection, Mapping
from functools import wraps
from typing import ParamSpec

import streamlit as st

from workbench.analysis.outcomes import PICKED, picks_by_result
from workbench.errors import WorkbenchError
from workbench.ui import links, markup, navigation, session, text

Arguments = ParamSpec("Arguments")


def header(name: str, *finding: object) -> None:
    """Draw a page's title, the question it answers, and its finding (text or `markup`)."""
    entry = navigation.find(name.lower())
    with st.container(horizontal=True, vertical_alignment="bottom", key="page-title"):
        st.title(entry.name.capitalize(), anchor=False, width="content")
        markup.show(markup.styled(entry.question, "muted"))
    if finding:
        lead(*finding)


def lead(*finding: object) -> None:
    """Draw the sentence that a reader should take away."""
    markup.show(markup.block(markup.join(finding, ""), "lead"))


def section(title: str, *note: object) -> None:
    """Draw a heading of our own words, and under it a line of text or `markup`."""
    with st.container(gap=None, key=f"section-{title}"):
        st.subheader(title, anchor=False)
        if note:
            markup.show(markup.block(markup.join(note, ""), "muted"))


def empty(title: str, *advice: object) -> None:
    """Say that there is nothing to show, and what to do next."""
    markup.show(markup.render("empty.html", title=title, advice=markup.join(advice, "")))


def no_trajectories() -> None:
    """Say that the workspace is empty, and lead to the Import page."""
    start = markup.link("Import your logs or the samples", links.url("import"))
    empty("This workspace has no trajectories yet", start, " to begin.")


def tabs(parts: Mapping[str, Callable[[], object] | None], idle: Collection[str] = ()) -> None:
    """Draw the tabs that are not None. Only the open one runs, and the URL's `tab` names it.

    An `idle` tab has nothing to show. It appears only for a link to it, and then says why.
    """
    asked = st.query_params.get("tab")
    present = {
        name: draw for name, draw in parts.items() if draw and (name == asked or name not in idle)
    }
    names = list(present)
    key = f"tabs-{names[0]}"
    st.session_state[key] = asked if asked in names else names[0]

    def remember() -> None:
        st.query_params["tab"] = st.session_state[key]

    for tab, draw in zip(
        st.tabs(names, key=key, on_change=remember), present.values(), strict=True
    ):
        if tab.open:
            with tab:
                draw()


def require_trajectories(name: str) -> None:
    """Stop the page, with advice, if the workspace or the filter holds no trajectory."""
    if session.size(session.selection()):
        return
    header(name)
    if session.size(session.everything()):
        clear = markup.link("clear the filter", links.url(name.lower(), links.NO_FILTER))
        empty("No trajectory matches this filter", "Remove a condition above, or ", clear, ".")
    else:
        no_trajectories()
    st.stop()


def reporting(callback: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Make a callback show a `WorkbenchError` as a toast.

    A callback runs before the page, and so outside the handler that the page runs in.
    """

    @wraps(callback)
    def guarded(*arguments: Arguments.args, **named: Arguments.kwargs) -> None:
        try:
            callback(*arguments, **named)
        except WorkbenchError as error:
            st.toast(text.markdown(error), icon=":material/error:")

    return guarded


def note_if_picked(withheld: str) -> None:
    """Under a filter on what happened, say what is therefore not shown."""
    if picks_by_result(session.current_filter()):
        markup.show(markup.block(f"{PICKED} {withheld}", "advice small"))
