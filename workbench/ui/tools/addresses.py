"""The Tools page keeps its view, and the cell or figure that is open, in the URL."""

import streamlit as st

from workbench.ui import links


def address(view: str, *opened: str) -> str:
    """The page on one of its views, with something open."""
    return links.url("tools", tab=view, open=(view, *opened) if opened else ())


def opened(view: str, parts: int) -> tuple[str, ...] | None:
    """What `address` opened on this view, if anything."""
    owner, *values = st.query_params.get_all("open") or [""]
    return tuple(values) if owner == view and len(values) == parts else None
