"""Which trajectories match this filter or search?"""

import streamlit as st

from workbench.analysis.explore import Order, root_cause_counts
from workbench.analysis.outcomes import outcomes
from workbench.reports.sections.opening import how_many_failed
from workbench.store.selection import Selection
from workbench.ui import blocks, links, markup, modes, page, session
from workbench.ui.download import download_menu
from workbench.ui.listing import trajectory_list

_ORDERS: dict[Order, str] = {
    "import": "In the log's order",
    "task": "By task",
    "cause": "By root cause",
    "findings": "Most findings first",
    "calls": "Most calls first",
    "signs": "What to read first",
}
_NAMED_CAUSES = 5


def show_breakdown(selection: Selection) -> None:
    """Draw how many failed, and their commonest causes as links that narrow the list."""
    by_reading = markup.link("By a reading", links.explore(explained=("reading",)))
    counts = session.cached(root_cause_counts, selection)[:_NAMED_CAUSES]
    causes = [
        markup.styled(
            markup.join([by_reading if read else modes.cause_badge(mode, grader), f"{count:,}"]),
            "nowrap",
        )
        for read, mode, grader, count in counts
    ]
    markup.show(
        markup.block(blocks.words(how_many_failed(session.cached(outcomes, selection))), "lead"),
        markup.block(markup.join(causes), "legend small"),
    )


def order_menu() -> None:
    """Draw the choice of order, which lives in the URL."""

    def apply() -> None:
        st.query_params.from_dict(
            session.current_filter().to_params() | {"order": [st.session_state["order"]]}
        )

    st.session_state["order"] = session.order()
    st.selectbox(
        "Order",
        _ORDERS,
        format_func=_ORDERS.__getitem__,
        key="order",
        on_change=apply,
        label_visibility="collapsed",
        width=180,
    )


def main() -> None:
    """Draw the page."""
    page.require_trajectories("Explore")
    selection = session.selection()

    page.header("Explore")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        show_breakdown(selection)
        order_menu()
        download_menu(selection)
    trajectory_list(selection, key="trajectories", size=25, order=session.order(), in_url=True)


main()
