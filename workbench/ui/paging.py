"""Show a long list one page at a time."""

from collections.abc import Sequence
from typing import TypeVar

import streamlit as st

_Item = TypeVar("_Item")


def one_page(items: Sequence[_Item], key: str, size: int = 30) -> Sequence[_Item]:
    """Draw a pager if the list needs one, and return the items of the chosen page."""
    pages = -(-len(items) // size)
    first = (st.pagination(pages, key=f"{key}-{pages}") - 1) * size if pages > 1 else 0
    return items[first : first + size]
