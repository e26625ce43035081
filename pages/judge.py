"""What does a model see that rules cannot?"""

from workbench.judge.summary import summarise
from workbench.ui import page, session
from workbench.ui.judge.controls import show_controls
from workbench.ui.judge.scores import show_summary

page.require_trajectories("Judge")
selection = session.selection()
summary = summarise(selection)

page.header("Judge", summary.sentence())
show_controls(selection)
show_summary(summary)
