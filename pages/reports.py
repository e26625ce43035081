"""How do I hand this to my team?"""

from workbench import wording
from workbench.ui import page, session
from workbench.ui.reports.preview import choose_options, show_data, show_document

page.require_trajectories("Reports")
selection = session.selection()
size = wording.count(session.size(selection), "trajectory")
page.header("Reports", f"Send a report on {size}, or export their data.")

options = choose_options(selection)
page.tabs(
    {
        "Report": lambda: show_document(selection, options, "html"),
        "Markdown": lambda: show_document(selection, options, "md"),
        "Data": lambda: show_data(selection, options),
    }
)
