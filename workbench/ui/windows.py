"""Showing a stretch of a very long list at a time."""

from collections.abc import Sequence
from typing import Any, TypeVar

import streamlit as st

from workbench.ui import markup

Item = TypeVar("Item")


def pager(total: int, size: int, *, key: str, noun: str = "", **options: Any) -> int:
    """Draw a pager if one is needed, and return the index of the chosen page's first item."""
    last = -(-total // size)
    if last <= 1:
        return 0
    if st.session_state.get(key, 1) > last:
        st.session_state[key] = last  # The list has shrunk.
    with st.container(horizontal=True, vertical_alignment="center"):
        start = (st.pagination(last, key=key, **options) - 1) * size
        shown = f"{noun} {start + 1:,} to {min(start + size, total):,} of {total:,}"
        markup.show(markup.styled(shown.strip(), "muted small"))
    return start


def pager_in_url(total: int, size: int, *, key: str, noun: str = "", **options: Any) -> int:
    """The same, with the page's number in the URL, so that Back and a reload keep it."""
    asked = st.query_params.get("page", "")
    st.session_state[key] = max(int(asked), 1) if asked.isdecimal() else 1

    def turn() -> None:
        st.query_params["page"] = str(st.session_state[key])

    return pager(total, size, key=key, noun=noun, on_change=turn, **options)


def window(
    items: Sequence[Item], focus: int, *, key: str, noun: str, size: int = 100
) -> Sequence[Item]:
    """The stretch to draw: at first the one that holds `focus`, then whichever is chosen."""
    last = -(-len(items) // size)
    start = pager(
        len(items),
        size,
        key=f"{key}-{focus}-{last}",
        noun=noun,
        default=focus // size + 1,
        width=min(last, 7) * 44 + 96,
    )
    return items[start : start + size]
