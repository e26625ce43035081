"""The entry script: the frame that every page is drawn in."""

import streamlit as st

from workbench.errors import WorkbenchError
from workbench.pipeline.refreshing import refresh
from workbench.ui import links, markup, navigation, session, text
from workbench.ui.filter_bar import filter_bar
from workbench.ui.following import follow_changes
from workbench.ui.locations import ENTRY_SCRIPT, expose_pages
from workbench.ui.new_data import offer_new_data
from workbench.ui.progress import progress_bar


def main() -> None:
    """Draw the sidebar, the filter bar and the page that the URL names."""
    logo = str(ENTRY_SCRIPT.parent / "assets" / "logo.svg")
    st.set_page_config(page_icon=logo, layout="wide", initial_sidebar_state=210)
    expose_pages()
    current = navigation.route(session.filter_parameters() | session.list_order())
    links.follow_pending()
    st.set_page_config(page_title=f"{current.title} · Trajectory Workbench")
    markup.install()
    try:
        with progress_bar() as progress:
            refresh(session.workspace(), progress)
        follow_changes()
        name = navigation.find(current.url_path).name
        if name != "import":
            offer_new_data()
        if name != "import" and session.snapshot().runs:
            filter_bar(name)
        current.run()
    except WorkbenchError as error:
        st.error(text.markdown(error), icon=":material/error:")
        if session.filter_parameters():
            markup.show(markup.link("Clear the filter", links.url("overview", links.NO_FILTER)))


# The worker processes of an import load this file too, under another name.
if __name__ == "__main__":
    main()
