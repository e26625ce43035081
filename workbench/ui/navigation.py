"""The list of pages, and the sidebar that carries the filter from one to the next."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlencode

import streamlit as st

from workbench.ui import markup
from workbench.ui.locations import PAGES


class MenuItem(NamedTuple):
    """One page."""

    name: str
    """Its address, and what `workbench.ui.links` calls it."""
    script: str
    icon: str
    """The name of a Material Symbol."""
    group: str
    question: str
    """What it answers."""


ENTRIES = (
    MenuItem("overview", "overview.py", "dashboard", "Diagnose", "How did each run do, why did it fail, and what should I fix first?"),
    MenuItem("explore", "explore.py", "search", "Diagnose", "Which trajectories match this filter or search?"),
    MenuItem("trajectory", "trajectory.py", "timeline", "Diagnose", "What happened here, where did it go wrong, and what was expected?"),
    MenuItem("clusters", "clusters.py", "bubble_chart", "Diagnose", "Which failures are the same failure?"),
    MenuItem("tasks", "tasks.py", "grid_view", "Diagnose", "Which tasks does nobody solve, which are flaky, and where do attempts split?"),
    MenuItem("tools", "tools.py", "build", "Diagnose", "Which tools get confused, misused or refused, and what invites it?"),
    MenuItem("rules", "rules.py", "policy", "Diagnose", "Which of our policies get broken, and which should we declare?"),
    MenuItem("compare", "compare.py", "compare_arrows", "Measure", "Is the new run really better, where, and what broke?"),
    MenuItem("metrics", "metrics.py", "monitoring", "Measure", "What do the benchmarks' own measures say, by slice?"),
    MenuItem("judge", "judge.py", "gavel", "Measure", "What does a model see that rules cannot?"),
    MenuItem("review", "review.py", "fact_check", "Share", "Do I agree with the diagnosis?"),
    MenuItem("reports", "reports.py", "description", "Share", "How do I hand this to my team?"),
    MenuItem("import", "import_logs.py", "upload", "Data", "How do I get my logs in, and what was read, inferred and skipped?"),
)  # fmt: skip


def page(entry: MenuItem) -> st.Page:
    """Streamlit's handle on a page."""
    return st.Page(
        PAGES / entry.script,
        title=entry.name.capitalize(),
        url_path=entry.name,
        default=entry is ENTRIES[0],
    )


def find(name: str) -> MenuItem:
    """The page at this address; the first page has the empty one too."""
    return next(entry for entry in ENTRIES if entry.name == (name or ENTRIES[0].name))


def address(name: str, parameters: Mapping[str, object]) -> str:
    """A page's relative address."""
    path = "" if name == ENTRIES[0].name else name
    return f"./{path}?{urlencode(parameters, doseq=True)}".removesuffix("?")


def route(parameters: Mapping[str, object]) -> st.Page:
    """Draw the sidebar, whose links keep `parameters`, and return the page to run."""
    # Streamlit's own menu drops the query string, and with it the filter.
    current = st.navigation([page(entry) for entry in ENTRIES], position="hidden")
    items = [(entry, address(entry.name, parameters)) for entry in ENTRIES]
    with st.sidebar:
        markup.show(markup.render("menu.html", items=items, current=find(current.url_path)))
    return current
