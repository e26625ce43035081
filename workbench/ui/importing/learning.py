"""Learning references from passing trials, on request."""

import streamlit as st

from workbench import wording
from workbench.analysis.inferences import reference_coverage
from workbench.pipeline.learning import forget_references, learn_references
from workbench.ui import markup, session
from workbench.ui.progress import progress_bar

_METHOD = (
    "Where a task has no reference but some of its trials passed, the writes that those trials "
    "agree on can stand in for one. No trajectory is judged against what was learned from it."
)


def show_learning() -> None:
    """Draw where each run's references come from, and the buttons to learn and forget them."""
    markup.show(markup.styled(_METHOD, "muted"))
    table = st.container()
    with st.container(horizontal=True):
        learn, forget = st.button("Learn references"), st.button("Forget learned references")
    with progress_bar() as progress:
        if learn:
            learned = learn_references(session.workspace(), progress=progress)
        if forget:
            forget_references(session.workspace(), progress=progress)
    if learn and learned.candidates:
        lacking = wording.count(learned.candidates, "trajectory")
        st.success(f"Learned references for {learned.trajectories:,} of {lacking} without one.")
    elif learn:
        st.info("Every trajectory has a reference already.")
    numbers = ("From the log", "Learned", "None")
    coverage = session.cached(reference_coverage, session.everything())
    with table:
        rows = [(run, *(f"{count:,}" for count in counts)) for run, *counts in coverage]
        markup.table(("Run", *numbers), rows, numbers)
