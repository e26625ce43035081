"""Showing a stretch of a very long list at a time."""

from collections.abc import Sequence
from typing import TypeVar

import streamlit as st

from workbench.ui import markup

Item = TypeVar("Item")

WINDOW = 100


def window(items: Sequence[Item], focus: int, *, key: str, noun: str) -> Sequence[Item]:
    """The stretch to draw: at first the one that holds `focus`, then whichever is chosen."""
    if len(items) <= WINDOW:
        return items
    with st.container(horizontal=True, vertical_alignment="center"):
        last = -(-len(items) // WINDOW)
        number = st.pagination(last, default=focus // WINDOW + 1, key=f"{key}-{focus}")
        start, end = (number - 1) * WINDOW, min(number * WINDOW, len(items))
        markup.show(markup.styled(f"{noun} {start + 1:,} to {end:,} of {len(items):,}", "muted"))
    return items[start:end]
