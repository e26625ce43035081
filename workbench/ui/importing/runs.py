"""The workspace's runs: renaming and deleting them."""

import streamlit as st

from workbench import wording
from workbench.errors import WorkbenchError
from workbench.ui import links, markup, session, text


def show_runs() -> None:
    """Draw the runs, and the controls that change one."""
    runs = {run.name: run for run in session.snapshot().runs}
    rows = [
        (
            markup.link(
                wording.shorten(name, 80),
                links.url("overview", links.NO_FILTER.replace(runs=(name,))),
            ),
            markup.link(
                f"{run.trajectories:,}", links.url("explore", links.NO_FILTER.replace(runs=(name,)))
            ),
            run.imported[:16].replace("T", " "),
        )
        for name, run in runs.items()
    ]
    if not rows:
        markup.show(markup.styled("No runs yet.", "muted"))
        return
    markup.table(
        ("Run", "Trajectories", "Imported (UTC)"), rows, ("Trajectories", "Imported (UTC)")
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Change a run", runs, key="changed-run")
        new = st.text_input("New name", key=f"name-{name}", live=True)
        renamed = st.button("Rename", disabled=not new.strip())
        with st.popover("Delete", key=f"delete-{name}"):
            size = wording.count(runs[name].trajectories, "trajectory")
            st.markdown(
                text.markdown(f"Remove {name} and its {size}? The log files and reviews stay.")
            )
            deleted = st.button("Delete this run", type="primary")
    try:
        if renamed:
            session.workspace().rename_run(name, new)
        if deleted:
            session.workspace().delete_run(name)
    except WorkbenchError as error:
        st.error(text.markdown(error))
        return
    if renamed or deleted:
        where = session.current_filter()
        session.set_filter(where.replace(runs=tuple(run for run in where.runs if run != name)))
        st.rerun()
