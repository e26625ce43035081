"""The matrix of expected against called tools, and the view of one pair."""

import streamlit as st

from classifiers.records import Tool
from workbench import palette
from workbench.analysis.tools.confusion import (
    NOT_CALLED,
    NOT_EXPECTED,
    Confusions,
    confused_pair,
    confusions,
)
from workbench.analysis.tools.definitions import parameters_of, telling_parameters
from workbench.analysis.tools.matrix import Cell
from workbench.store.selection import Selection
from workbench.ui import markup, page, session
from workbench.ui.problems.members import show_members
from workbench.ui.tools.addresses import address, opened
from workbench.ui.tools.grid import show_grid
from workbench.wording import count

VIEW = "Confusion"
_PAIRS_SHOWN = 15


def confusion_finding(found: Confusions) -> tuple[object, ...]:
    """The page's leading sentence."""
    if not found.pairs:
        return ("No tool was found to stand in for another.",)
    top = found.pairs[0]
    return (
        "The commonest mix-up is ",
        markup.code(top.column),
        " in place of ",
        markup.code(top.row),
        ", in ",
        markup.link(count(top.size, "trajectory"), pair_address(top)),
        f"; {count(len(found.pairs), 'pair')} in all." if found.pairs[1:] else ".",
    )


def show_confusion(selection: Selection) -> None:
    """Draw the open pair if there is one, and else the matrix and the list of pairs."""
    found = session.cached(confusions, selection)
    if cell := opened(VIEW, 2):
        _pair(selection, *cell)
    elif not found.matrix.cells:
        advice = "Telling which tool was expected takes a reference. Import with --references."
        page.empty("No expected calls in these trajectories", advice)
    else:
        with st.container(key="confusion"):
            show_grid(
                found.matrix, rows="Expected", columns="Called", address=pair_address, color=_color
            )
        _pairs(found)


def show_definitions(first: Tool, second: Tool, roles: tuple[str, str]) -> None:
    """Draw two definitions side by side, marking the parameters that tell them apart."""
    sides = [
        (first, telling_parameters(first, second)),
        (second, telling_parameters(second, first)),
    ]
    told = [f"{tool.name} by {', '.join(telling)}" for tool, telling in sides if telling]
    markup.show(
        f"Their parameters tell them apart: {'; '.join(told)}."
        if told
        else "They take the same parameters, so only their names and descriptions tell them apart."
    )
    for column, role, (tool, telling) in zip(st.columns(2), roles, sides, strict=True):
        with column:
            values = {"role": role, "tool": tool, "parameters": parameters_of(tool)}
            markup.show(markup.render("definition.html", telling=telling, **values))


def _pair(selection: Selection, expected: str, called: str) -> None:
    pair = session.cached(confused_pair, selection, expected, called)
    back = markup.link("All pairs", address(VIEW))
    page.lead(back, " › expected ", markup.code(expected), ", called ", markup.code(called))
    if expected not in (called, NOT_EXPECTED) and called != NOT_CALLED and pair.members:
        if pair.expected and pair.called:
            show_definitions(pair.expected, pair.called, ("Expected", "Called"))
        else:
            note = "The log does not define both tools. Import with --tools to compare them."
            markup.show(markup.styled(note, "muted"))
    show_members(pair.members, key="pair-members", title="Examples")


def _pairs(found: Confusions) -> None:
    if not found.pairs:
        return
    page.section("Commonest pairs")
    rows = [
        (
            markup.code(cell.row),
            markup.code(cell.column),
            markup.link(f"{cell.size:,}", pair_address(cell)),
        )
        for cell in found.pairs[:_PAIRS_SHOWN]
    ]
    markup.table(("Expected", "Called", "Trajectories"), rows, ["Trajectories"])


def pair_address(cell: Cell) -> str:
    """The view of one cell."""
    return address(VIEW, cell.row, cell.column)


def _color(cell: Cell) -> str:
    if cell.row == cell.column:
        return palette.PASS
    return (
        palette.NEUTRAL if cell.row == NOT_EXPECTED or cell.column == NOT_CALLED else palette.FAIL
    )
