"""The task × run grid, from which each task opens in two lanes."""

from typing import cast

import streamlit as st

from workbench.analysis.comparison.grid import Group, TaskRow, group_sizes, task_rows
from workbench.store.selection import Selection
from workbench.ui import links, markup, modes, page, session
from workbench.ui.metrics import choices, figures
from workbench.ui.windows import page_start

_PAGE = 20
_GROUPS: dict[Group, str] = {
    "broken": "Broken",
    "fixed": "Fixed",
    "flaky": "Pass and fail within a run",
    "neither": "Never solved",
    "all": "All",
}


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
    key = f"grid-{selection.key}-{base}-{new}-{group}"
    start = page_start(sizes[group], _PAGE, key=key)
    rows = session.cached(task_rows, selection, base, new, group, start, _PAGE)
    with table:
        markup.show(
            markup.render(
                "compare/grid.html",
                rows=rows,
                runs=list(dict.fromkeys([base, *selection.filter.runs, new])),
                run_name=figures.run_name,
                badge=modes.badge,
                trajectory_url=links.trajectory,
                lanes_url=_lanes_url,
            )
        )


def _lanes_url(row: TaskRow) -> str:
    lanes = {"left": [row.left.trajectory_id], "right": [row.right.trajectory_id]}
    return links.url("compare", None, **session.own_parameters() | lanes)
