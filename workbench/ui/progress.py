"""A progress bar for imports and re-analysis, which appears only once there is work to show."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from workbench.ui import text


@contextmanager
def progress_bar(note: str = "") -> Iterator[Callable[[str, int, int], None]]:
    """Yield the `progress(stage, done, total)` callback that the pipeline takes."""
    place = st.empty()

    def report(stage: str, done: int, total: int) -> None:
        place.progress(min(done / total, 1.0) if total else 0.0, text.markdown(f"{stage}… {note}"))

    try:
        yield report
    finally:
        place.empty()
