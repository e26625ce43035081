"""Saved views, for the filter bar."""

from urllib.parse import parse_qs, urlencode

import streamlit as st

from workbench.review.views import delete_view, list_views, save_view
from workbench.store.filters import Filter
from workbench.ui import markup, session, text
from workbench.ui.page import reporting


def saved_views() -> None:
    """Draw a button that opens, saves and deletes named filters."""
    menu = st.popover("Views", icon=":material/bookmarks:", key="saved-views", on_change="rerun")
    if not menu.open:
        return
    with menu.container(width=380, gap="xsmall"):
        views = list_views(session.workspace())
        for name, query in views.items():
            _row(name, query)
        if not views:
            markup.show(markup.styled("Name the present filter to come back to it.", "muted"))
        with (
            st.form("save-view", clear_on_submit=True, border=False),
            st.container(horizontal=True, gap="xsmall", vertical_alignment="bottom"),
        ):
            st.text_input("Save this filter as", key="view-name", max_chars=80)
            st.form_submit_button("Save", on_click=_save)


def _row(name: str, query: str) -> None:
    with st.container(horizontal=True, horizontal_alignment="distribute", gap="xsmall"):
        st.button(
            text.markdown(name),
            key=f"open-view-{name}",
            type="tertiary",
            on_click=_open,
            args=(query,),
        )
        st.button(
            "Delete",
            key=f"delete-view-{name}",
            type="tertiary",
            icon=":material/delete:",
            on_click=delete_view,
            args=(session.workspace(), name),
        )


@reporting
def _open(query: str) -> None:
    saved = parse_qs(query)
    session.set_filter(Filter.from_params(saved))
    st.query_params.pop("order", None)
    st.query_params.update({name: saved[name] for name in saved.keys() & {"order"}})
    st.session_state["saved-views"] = False


@reporting
def _save() -> None:
    query = urlencode(session.current_filter().to_params() | session.list_order(), doseq=True)
    save_view(session.workspace(), st.session_state["view-name"], query)
