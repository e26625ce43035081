"""The two matrices, the view of one pair, and the addresses that open a cell or a figure."""

from collections.abc import Callable
from math import sqrt

import streamlit as st

from classifiers.records import Tool
from workbench import palette
from workbench.analysis.tools.catalogue import parameters_of, telling_parameters
from workbench.analysis.tools.matrices import (
    NOT_CALLED,
    NOT_EXPECTED,
    Confusions,
    Matrix,
    MatrixCell,
    confused_pair,
    confusions,
    turning_members,
    turning_points,
)
from workbench.store.selection import Selection
from workbench.ui import links, markup, page, session
from workbench.ui.listing import show_members
from workbench.wording import count, tail

_LONGEST_LABEL = 36

CONFUSION = "Confusion"
_PAIRS_SHOWN = 15

TURNS = "Where it turns"


def address(view: str, *opened: str) -> str:
    """The page on one of its views, with something open."""
    return links.url("tools", tab=view, open=(view, *opened) if opened else ())


def opened(view: str, parts: int) -> tuple[str, ...] | None:
    """What `address` opened on this view, if anything."""
    owner, *values = st.query_params.get_all("open") or [""]
    return tuple(values) if owner == view and len(values) == parts else None


def show_grid(
    matrix: Matrix,
    *,
    rows: str,
    columns: str,
    address: Callable[[MatrixCell], str],
    color: Callable[[MatrixCell], str],
) -> None:
    """Draw the matrix. `rows` and `columns` say what they are. Each colour has its own scale."""
    largest: dict[str, int] = {}
    for cell in matrix.cells:
        largest.setdefault(color(cell), cell.size)
    cells = {
        (cell.row, cell.column): {
            "size": cell.size,
            "address": address(cell),
            "color": color(cell),
            "strength": round(12 + 58 * sqrt(cell.size / largest[color(cell)])),
        }
        for cell in matrix.cells
    }
    table = markup.render(
        "matrix.html",
        matrix=matrix,
        cells=cells,
        rows=rows,
        columns=columns,
        tail=lambda name: tail(name, _LONGEST_LABEL),
        longest=max(len(tail(column, _LONGEST_LABEL)) for column in matrix.columns),
    )
    hidden = f" Not shown: {count(matrix.hidden, 'smaller cell')}." if matrix.hidden else ""
    note = f"A cell counts trajectories; click it for them.{hidden}"
    markup.show(table, markup.block(note, "muted small"))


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
    if cell := opened(CONFUSION, 2):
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
    back = markup.link("All pairs", address(CONFUSION))
    page.lead(back, " › expected ", markup.code(expected), ", called ", markup.code(called))
    if expected not in (called, NOT_EXPECTED) and called != NOT_CALLED and pair.members:
        if pair.expected and pair.called:
            show_definitions(pair.expected, pair.called, ("Expected", "Called"))
        else:
            note = "The log does not define both tools. Import with --tools to compare them."
            markup.show(markup.styled(note, "muted"))
    show_members(pair.members, key="pair-members", title="Examples", reasons=pair.reasons)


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


def pair_address(cell: MatrixCell) -> str:
    """The view of one cell."""
    return address(CONFUSION, cell.row, cell.column)


def _color(cell: MatrixCell) -> str:
    if cell.row == cell.column:
        return palette.PASS
    return (
        palette.NEUTRAL if cell.row == NOT_EXPECTED or cell.column == NOT_CALLED else palette.FAIL
    )


def show_steps(selection: Selection) -> None:
    """Draw the open cell's trajectories if there is one, and else the matrix."""
    if cell := opened(TURNS, 2):
        good, bad = map(markup.code, cell)
        page.lead(markup.link("All steps", address(TURNS)), " › after ", good, " comes ", bad)
        show_members(session.cached(turning_members, selection, *cell), key="step-members")
        return
    matrix = session.cached(turning_points, selection)
    if not matrix.cells:
        page.empty("No failure with a root cause", "There is no bad step in these trajectories.")
        return
    top = matrix.cells[0]
    size = markup.link(count(top.size, "failure"), address(TURNS, top.row, top.column))
    good, bad = markup.code(top.row), markup.code(top.column)
    markup.show("Runs most often go wrong between ", good, " and ", bad, ": ", size, ".")
    with st.container(key="steps"):
        show_grid(
            matrix,
            rows="Last good step",
            columns="First bad step",
            address=lambda cell: address(TURNS, cell.row, cell.column),
            color=lambda _: palette.FAIL,
        )
