"""Which trajectory the page shows, and moving to its neighbours within the filter."""

import streamlit as st

from workbench import wording
from workbench.analysis.explore import ids_at, place_of
from workbench.errors import WorkbenchError
from workbench.store.filters import Filter
from workbench.store.stored import Stored
from workbench.ui import links, markup, page, session


def current() -> Stored:
    """The trajectory that the URL names, or else the filter's first."""
    selection = session.selection()
    wanted = st.query_params.get("id")
    if not wanted:
        page.require_trajectories("Trajectory")
        wanted = session.cached(ids_at, selection, 0, 1, session.order())[0]
    try:
        return selection.snapshot.load(wanted, raw=selection.filter.raw)
    except WorkbenchError:
        page.header("Trajectory")
        page.empty(
            "This trajectory is not in the workspace",
            "Its run may have been deleted. ",
            markup.link("Choose another", links.explore()),
            ".",
        )
        st.stop()


def show_title(stored: Stored) -> None:
    """Draw the task, its run and outcome, and the previous and next buttons."""
    place = session.cached(place_of, session.selection(), stored.id, session.order())
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        markup.show(_title(stored))
        total = session.size(session.selection())
        words = f"{place.index + 1:,} of {total:,}" if place else "Outside the filter"
        with st.container(width="content"):
            markup.show(markup.link(words, links.url("explore", **session.list_order())))
        _button("Previous", "K", place.previous if place else None)
        _button("Next", "J", place.next if place else None)


def _title(stored: Stored) -> object:
    trajectory = stored.trajectory
    suites = (trajectory.suite,) if trajectory.suite else ()
    attempts = links.url("explore", Filter(tasks=(trajectory.task_id,), suites=suites))
    facts = [
        markup.link(
            wording.shorten(stored.run, 60), links.url("overview", Filter(runs=(stored.run,)))
        ),
        f"trial {trajectory.trial}",
        wording.count(len(trajectory.messages), "message"),
        wording.count(len(trajectory.calls), "call"),
        markup.link("all attempts at this task", attempts),
    ]
    return markup.render(
        "trajectory/title.html", trajectory=trajectory, facts=markup.join(facts, " · ")
    )


def _button(label: str, hotkey: str, target: str | None) -> None:
    st.button(
        label, shortcut=hotkey, disabled=target is None, on_click=session.move_to, args=(target,)
    )
