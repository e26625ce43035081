"""The matrix of last good step against first bad step."""

import streamlit as st

from workbench import palette
from workbench.analysis.tools.steps import turning_members, turning_points
from workbench.store.selection import Selection
from workbench.ui import markup, page, session
from workbench.ui.problems.members import show_members
from workbench.ui.tools.addresses import address, opened
from workbench.ui.tools.grid import show_grid
from workbench.wording import count

VIEW = "Where it turns"


def show_steps(selection: Selection) -> None:
    """Draw the open cell's trajectories if there is one, and else the matrix."""
    if cell := opened(VIEW, 2):
        good, bad = map(markup.code, cell)
        page.lead(markup.link("All steps", address(VIEW)), " › after ", good, " comes ", bad)
        show_members(session.cached(turning_members, selection, *cell), key="step-members")
        return
    matrix = session.cached(turning_points, selection)
    if not matrix.cells:
        page.empty("No failure with a root cause", "There is no bad step in these trajectories.")
        return
    top = matrix.cells[0]
    size = markup.link(count(top.size, "failure"), address(VIEW, top.row, top.column))
    good, bad = markup.code(top.row), markup.code(top.column)
    markup.show("Runs most often go wrong between ", good, " and ", bad, ": ", size, ".")
    with st.container(key="steps"):
        show_grid(
            matrix,
            rows="Last good step",
            columns="First bad step",
            address=lambda cell: address(VIEW, cell.row, cell.column),
            color=lambda _: palette.FAIL,
        )
