"""What happened here, where did it go wrong, and what was expected?"""

import streamlit as st

from workbench.ui import page
from workbench.ui.compare.lanes import lanes_link
from workbench.ui.judge.judgements import show_judgements
from workbench.ui.metrics.milestones import show_milestones
from workbench.ui.problems.similar import show_similar
from workbench.ui.review.controls import review_panel
from workbench.ui.trajectory import stepper
from workbench.ui.trajectory.alignment import show_alignment
from workbench.ui.trajectory.conversation import show_conversation
from workbench.ui.trajectory.details import show_details
from workbench.ui.trajectory.summary import show_summary

stored = stepper.current()
stepper.show_title(stored)
show_summary(stored)


def conversation() -> None:
    steps, side = st.columns([3, 1], gap="medium")
    with steps:
        show_conversation(stored)
    with side:
        lanes_link(stored)
        show_details(stored)


page.tabs(
    {
        "Conversation": conversation,
        "Against the reference": lambda: show_alignment(stored),
        "Milestones": lambda: show_milestones(stored),
        "Similar failures": lambda: show_similar(stored.id),
        "Review": lambda: review_panel(stored),
        "Judge": lambda: show_judgements(stored),
    }
)
