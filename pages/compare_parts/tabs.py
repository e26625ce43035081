"""Where two runs differ: task by task, and in modes, behaviour and slices."""

from collections.abc import Sequence
from typing import cast

import streamlit as st
from markupsafe import Markup

from workbench import wording
from workbench.analysis.comparison.grid import Group, TaskRow, group_sizes, task_rows
from workbench.analysis.comparison.runs import behaviour_shifts, mode_shifts, slice_shifts
from workbench.analysis.metrics.estimates import estimate
from workbench.analysis.metrics.pairing import Shift
from workbench.store.ids import key_of
from workbench.store.selection import Selection
from workbench.ui import choices, figures, links, markup, modes, page, session
from workbench.ui.figures import ShiftRow, shift_table, show_differences
from workbench.ui.windows import pager

_PAGE = 20
# With more runs than this, the grid shows only the two that are compared.
_MOST_COLUMNS = 6
_GROUPS: dict[Group, str] = {
    "broken": "Broken",
    "fixed": "Fixed",
    "flaky": "Pass and fail within a run",
    "neither": "Never solved",
    "all": "All",
}

_MOST_SLICES = 15


def show_grid(selection: Selection, base: str, new: str) -> None:
    """Draw a page of tasks with every selected run's trials. For one run, name it twice."""
    sizes = session.cached(group_sizes, selection, base, new)
    groups = [group for group, size in sizes.items() if size]
    if not groups:
        page.empty("There are no tasks to show")
        return
    chosen = st.segmented_control(
        "Tasks",
        format_func=lambda group: f"{_GROUPS[group]} ({sizes[group]:,})",
        label_visibility="collapsed",
        required=True,
        **choices.one_of("show", groups),
    )
    group, table = cast(Group, chosen), st.container()
    key = f"grid-{key_of(selection.filter)}-{base}-{new}-{group}"
    start = pager(sizes[group], _PAGE, key=key)
    rows = session.cached(task_rows, selection, base, new, group, start, _PAGE)
    with table:
        markup.show(
            markup.render(
                "task_grid.html",
                rows=rows,
                runs=list(dict.fromkeys([base, new, *selection.filter.runs]))[
                    : _MOST_COLUMNS if len(selection.filter.runs) <= _MOST_COLUMNS else 2
                ],
                compared=(base, new),
                run_name=figures.run_name,
                badge=modes.badge,
                trajectory_url=links.trajectory,
                lanes_url=_lanes_url,
            )
        )


def _lanes_url(row: TaskRow) -> str:
    lanes = {"left": [row.left.trajectory_id], "right": [row.right.trajectory_id]}
    return links.url("compare", None, **session.own_parameters() | lanes)


def show_modes(selection: Selection, base: str, new: str) -> None:
    """Draw every selected run's profile of failure modes, and what moved between two of them."""
    shifts = session.cached(mode_shifts, selection, base, (new,))[new]
    if not shifts:
        page.empty("No failure mode was found that could be looked for in both runs")
        return
    markup.show(markup.block(_moves([(one.metric.label, one) for one in shifts], "failure mode")))
    metrics = [shift.metric for shift in shifts]
    profiles = {
        run: [figures.dot(m, own[m.id], run) if m.id in own else None for m in metrics]
        for run, own in session.cached(estimate, selection, metrics).items()
    }
    figures.show_dots([metric.label for metric in metrics], profiles, key="profiles")
    rows: list[ShiftRow] = [
        (
            modes.badge(mode := shift.metric.stored_as),
            shift,
            links.explore(runs=(base,), modes=(mode,)),
            links.explore(runs=(new,), modes=(mode,)),
        )
        for shift in shifts
    ]
    shift_table(("Trajectories with", figures.run_name(base), figures.run_name(new)), rows)


def show_behaviour(selection: Selection, base: str, new: str) -> None:
    """Draw habits, effort and the measures that stand beside success."""
    shifts = session.cached(behaviour_shifts, selection, base, (new,))[new]
    markup.show(markup.block(_moves([(one.metric.label, one) for one in shifts], "measure")))
    rows: list[ShiftRow] = [
        (
            markup.styled(shift.metric.label, "", shift.metric.meaning),
            shift,
            links.url("metrics", behind=shift.metric.id, of=base),
            links.url("metrics", behind=shift.metric.id, of=new),
        )
        for shift in shifts
    ]
    shift_table(("Measure", figures.run_name(base), figures.run_name(new)), rows)


def show_slices(selection: Selection, base: str, new: str) -> None:
    """Draw the slices in which success differs most."""
    slices = session.cached(slice_shifts, selection, base, (new,))[new]
    if not slices:
        advice = "It takes outcomes, and metadata or references that split the shared tasks."
        page.empty("There is nothing to slice by", advice)
        return
    named = [(wording.shorten(one.label, 120), one.shift) for one in slices]
    markup.show(markup.block(_moves(named, "slice")))
    rows: list[ShiftRow] = []
    for (name, shift), one in zip(named[:_MOST_SLICES], slices, strict=False):
        asked = {"behind": shift.metric.id, "by": one.dimension, "value": one.value}
        before, after = (links.url("metrics", None, of=run, **asked) for run in (base, new))
        rows.append((name, shift, before, after))
    show_differences([(name, shift, url) for name, shift, _, url in rows], key="slice-differences")
    shift_table(("Success where", figures.run_name(base), figures.run_name(new)), rows)


def _moves(shifts: Sequence[tuple[str, Shift]], noun: str) -> Markup:
    tested = f"Corrected for {wording.count(len(shifts), noun)}, "
    clauses = [
        markup.join(
            [markup.strong(f"{way}: "), "; ".join(wording.shorten(n, 60) for n in names[:5])], ""
        )
        for way in ("fell", "rose")
        if (names := [name for name, shift in shifts if shift.direction == way])
    ]
    if not clauses:
        return markup.join([tested, "none moved by more than chance would explain."], "")
    return markup.join([tested, "these clearly ", markup.join(clauses, ". These "), "."], "")
