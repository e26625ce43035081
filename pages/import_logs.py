"""Which trajectories match this filter or search?"""

from workbench.ui import page, session
from workbench.ui.listing import trajectory_list

page.require_trajectories("Explore")
page.header("Explore")
trajectory_list(session.selection(), key="trajectories", size=25, in_url=True)
