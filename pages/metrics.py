"""What do the benchmarks' own measures say, by slice?"""

import streamlit as st

from workbench.analysis.metrics.reliability import reliability
from workbench.ui import page, session
from workbench.ui.judge.scores import show_scores
from workbench.ui.metrics import families, success
from workbench.ui.metrics.behind import show_behind
from workbench.ui.metrics.slices import show_slices

page.require_trajectories("Metrics")
selection = session.selection()
if show_behind(selection):
    st.stop()

runs = session.cached(reliability, selection)
page.header("Metrics", *success.finding(runs))


def other_scores() -> None:
    families.show_logged(selection)
    show_scores(selection)


page.tabs(
    {
        "Success": lambda: success.show_success(selection, runs),
        "Slices": lambda: show_slices(selection, any(run.scored for run in runs.values())),
        "TRAJECT-Bench": lambda: families.show_traject(selection),
        "ToolScan": lambda: families.show_toolscan(selection),
        "Milestones": lambda: families.show_milestone_scores(selection),
        "Effort and behaviour": lambda: families.show_effort(selection),
        "Judged and logged scores": other_scores,
    }
)
