"""Which tools get confused, misused or refused, and what in their definitions invites it?"""

from workbench.analysis.tools.confusion import confusions
from workbench.ui import page, session
from workbench.ui.tools import catalogue, confusion, retrieval, steps, usage

if not session.size(session.everything()):
    page.header("Tools", "There are no runs yet, but tool definitions can be checked without any.")
    catalogue.show_catalogue(session.everything())
else:
    page.require_trajectories("Tools")
    selection = session.selection()
    page.header("Tools", *confusion.confusion_finding(session.cached(confusions, selection)))
    page.tabs(
        {
            confusion.VIEW: lambda: confusion.show_confusion(selection),
            usage.VIEW: lambda: usage.show_usage(selection),
            steps.VIEW: lambda: steps.show_steps(selection),
            catalogue.VIEW: lambda: catalogue.show_catalogue(selection),
            retrieval.VIEW: lambda: retrieval.show_retrieval(selection),
        }
    )
