"""Which trajectories match this filter or search?"""

import streamlit as st

from workbench.ui import page, session
from workbench.ui.explore import order_menu, show_breakdown
from workbench.ui.listing import trajectory_list
from workbench.ui.reports.download import download_menu

page.require_trajectories("Explore")
selection = session.selection()

page.header("Explore")
with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
    show_breakdown(selection)
    order_menu()
    download_menu(selection)
trajectory_list(selection, key="trajectories", size=25, order=session.order(), in_url=True)
