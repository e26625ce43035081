"""How did each run do, why did it fail, and what should I fix first?"""

import streamlit as st

from workbench.analysis.overview import overview
from workbench.ui import links, markup, page, session
from workbench.ui.importing.running import offer_samples
from workbench.ui.overview import headline, pictures, tables
from workbench.ui.problems.causes import show_causes
from workbench.ui.problems.fix_first import show_fix_first

if not session.snapshot().runs:
    page.header("Overview", "Find out why your agents fail. This workspace has no runs yet.")
    page.empty(
        "Start with your own logs",
        markup.link("Import logs", links.url("import")),
        " here, or name them when you start: ",
        markup.code("workbench serve runs/"),
        ". Messages alone are enough; tools, outcomes and references let more be checked.",
    )
    offer_samples()
    st.stop()
page.require_trajectories("Overview")
selection = session.selection()
summary = session.cached(overview, selection)

page.header("Overview", *headline.finding(summary))
headline.show_figures(summary)
headline.show_warnings(summary)
priorities = st.container()

left, right = st.columns(2, gap="large")
with left:
    pictures.show_runs(summary)
with right:
    pictures.show_root_causes(summary)
with left if len(summary.runs) < 7 else right:
    pictures.show_owners(summary)

page.tabs(
    {
        "Runs": lambda: tables.show_runs_table(summary),
        "Kinds of root cause": (lambda: tables.show_kinds(summary)) if summary.causes else None,
        "All findings": lambda: tables.show_findings(summary),
        "Patterns": lambda: show_causes(selection),
        "Unexplained failures": tables.show_unexplained if summary.total("unexplained") else None,
        "Suspicious passes": tables.show_suspicious if summary.total("suspicious") else None,
        "Not checked": lambda: tables.show_gaps(summary),
    }
)

# Drawn last, so that the rest can be read while a large selection is grouped.
if summary.causes:
    with priorities:
        show_fix_first(selection)
