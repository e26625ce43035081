"""Which tools get confused, misused or refused, and what in their definitions invites it?"""

import streamlit as st

from pages.tools_parts import catalogue, matrices, retrieval
from pages.tools_parts.matrices import address, opened
from workbench.analysis.tools.matrices import confusions
from workbench.analysis.tools.report import patched_catalogue
from workbench.analysis.tools.usage import use_members
from workbench.reports.material import Material
from workbench.reports.sections import tools
from workbench.reports.sections.tools import ASPECTS, EDITS, PER_TOOL
from workbench.ui import blocks, markup, page, session
from workbench.ui.listing import show_members
from workbench.ui.windows import window

_MORE_EDITS = 50


def show_edits(material: Material) -> None:
    """Draw the open edit with its trajectories if there is one, and else all the edits."""
    report, asked = material.tools, opened(EDITS, 1)
    if edit := next((one for one in report.edits if (one.action,) == asked), None):
        page.lead(markup.link("All edits", address(EDITS)))
        blocks.show([tools.revision(report, edit)])
        show_members(edit.members, key="edit-members", title="Where it showed")
        return
    if not report.edits:
        page.empty("No edit to propose", "It takes the same misuse of a tool several times.")
    elif report.defined:
        st.download_button(
            "Download the catalogue with the edits",
            lambda: patched_catalogue(material.selection),
            file_name="tools-patched.json",
            mime="application/json",
            icon=":material/download:",
            on_click="ignore",
        )
    blocks.show(tools.edits(material, _MORE_EDITS))


def show_usage(material: Material) -> None:
    """Draw the trajectories of the open figure if there is one, and else the table."""
    tool, asked, *name = opened(PER_TOOL, 3) or opened(PER_TOOL, 2) or ("", "")
    if aspect := next((one for one in ASPECTS if one == asked), None):
        back = markup.link("All tools", address(PER_TOOL))
        page.lead(markup.join([back, tool, ASPECTS[aspect], *name], " › "))
        members = session.cached(use_members, material.selection, tool, aspect, *name)
        show_members(members, key="uses")
    elif uses := material.tools.uses:
        with st.container(key="tool-table"):
            table = st.container()
        shown = window(uses, 0, key="tool-use", noun="Tools", size=30)
        with table:
            blocks.show([tools.per_tool(shown)])
    else:
        page.empty("No tool was called", "These trajectories hold no calls.")


def main() -> None:
    """Draw the page."""
    if not session.size(session.everything()):
        page.header(
            "Tools", "There are no runs yet, but tool definitions can be checked without any."
        )
        catalogue.show_catalogue(session.everything())
        return
    page.require_trajectories("Tools")
    selection = session.selection()
    material, confused = blocks.material(selection), session.cached(confusions, selection)
    page.header("Tools", tools.headline(material), " ", *matrices.confusion_finding(confused))
    idle = [] if confused.matrix.cells else [matrices.CONFUSION, retrieval.VIEW]
    page.tabs(
        {
            EDITS: lambda: show_edits(material),
            PER_TOOL: lambda: show_usage(material),
            matrices.CONFUSION: lambda: matrices.show_confusion(selection),
            matrices.TURNS: lambda: matrices.show_steps(selection),
            catalogue.VIEW: lambda: catalogue.show_catalogue(selection),
            retrieval.VIEW: lambda: retrieval.show_retrieval(selection),
        },
        idle=idle + [EDITS] * (not material.tools.edits),
    )


main()
