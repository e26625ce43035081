"""The health check, as the Import page and Overview show it."""

import streamlit as st

from workbench.analysis.health import health
from workbench.store.selection import Selection
from workbench.ui import links, markup, session, text

# With these, a clean result would mislead, so they are never folded away.
_GRAVE = ("calls_unread", "calls_as_text", "content_off", "language")


def show_health(selection: Selection, *, brief: bool = False) -> None:
    """Draw what is amiss in the logs. `brief` says nothing if all is well, and folds the rest."""
    concerns = session.cached(health, selection)
    if not concerns:
        if not brief:
            markup.show(markup.styled("Health check: nothing is amiss.", "muted"))
        return
    rows = [
        (
            markup.styled(concern.title, "warn" if concern.flaw in _GRAVE else ""),
            markup.link(
                concern.extent(session.run_label),
                links.url("explore", links.NO_FILTER.replace(runs=tuple(concern.runs))),
            ),
            markup.styled(text.without_flags(concern.advice), "muted"),
        )
        for concern in concerns
    ]
    titles = "; ".join(concern.title[0].lower() + concern.title[1:] for concern in concerns)
    is_open = not brief or any(concern.flaw in _GRAVE for concern in concerns)
    label = "Health check" if is_open else f"Health check: {titles}"
    with st.expander(label, expanded=is_open, icon=":material/stethoscope:"):
        markup.table(("What is amiss", "Where", "What follows"), rows)
