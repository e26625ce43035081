"""Is the new run really better, where, and what broke?"""

import streamlit as st

from workbench.analysis.comparison.footing import suites_by_run
from workbench.analysis.comparison.verdicts import verdicts
from workbench.ui import links, markup, page, session
from workbench.ui.compare import shifts
from workbench.ui.compare.grid import show_grid
from workbench.ui.compare.lanes import show_lanes
from workbench.ui.compare.verdicts import choose_runs, choose_verdict, show_verdict
from workbench.ui.judge.scores import show_scores

if show_lanes():
    st.stop()
page.require_trajectories("Compare")
selection = session.selection()
runs = session.cached(suites_by_run, selection)

if len(runs) == 1:
    (only,) = runs
    more = markup.link("import another", links.url("import"))
    page.header(
        "Compare",
        f"Only {only} is selected. To compare runs, select or ",
        more,
        ". Where its trials of a task disagree, a passing and a failing one open in two lanes.",
    )
    show_grid(selection, only, only)
    st.stop()

page.header("Compare")
base, new_runs = choose_runs(runs)
compared = selection.narrow(runs=(base, *new_runs))
verdict = choose_verdict(session.cached(verdicts, compared, base, new_runs))
show_verdict(compared, verdict)

if verdict.footing.shared:
    page.tabs(
        {
            "Tasks": lambda: show_grid(compared, base, verdict.new),
            "Failure modes": lambda: shifts.show_modes(compared, base, verdict.new),
            "Behaviour": lambda: shifts.show_behaviour(compared, base, verdict.new),
            "Slices": lambda: shifts.show_slices(compared, base, verdict.new),
            "Judge": lambda: show_scores(compared, base),
        }
    )
