"""Controls whose value lives in the URL, so that a view can be linked to."""

from collections.abc import Sequence
from typing import Any

import streamlit as st


def one_of(name: str, options: Sequence[str], default: str | None = None) -> dict[str, Any]:
    """The arguments that tie a select box or a segmented control to a URL parameter."""
    asked = st.query_params.get(name)
    return _bound(
        name, options, asked if asked is not None and asked in options else default or options[0]
    )


def some_of(name: str, options: Sequence[str], default: Sequence[str]) -> dict[str, Any]:
    """The same for a multiselect. An empty parameter means that it was cleared."""
    asked = [value for value in dict.fromkeys(st.query_params.get_all(name)) if value in options]
    return _bound(
        name, options, asked if asked or st.query_params.get(name) == "" else list(default)
    )


def _bound(name: str, options: Sequence[str], value: str | list[str]) -> dict[str, Any]:
    key = f"choice-{name}"
    st.session_state[key] = value

    def remember() -> None:
        st.query_params.pop("page", None)  # It was a page of the list that the old choice made.
        st.query_params[name] = st.session_state[key] or ""

    return {"options": options, "key": key, "on_change": remember}


def typed(name: str) -> dict[str, Any]:
    """The same for a box of text."""
    bound = _bound(name, (), st.query_params.get(name, ""))
    return {"key": bound["key"], "on_change": bound["on_change"]}
