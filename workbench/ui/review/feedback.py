"""Errors raised in a widget's callback, which runs before the page and outside its handler."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import streamlit as st

from workbench.errors import WorkbenchError
from workbench.ui import text

Arguments = ParamSpec("Arguments")


def reporting(callback: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Make a callback show a `WorkbenchError` as a toast."""

    @wraps(callback)
    def guarded(*arguments: Arguments.args, **named: Arguments.kwargs) -> None:
        try:
            callback(*arguments, **named)
        except WorkbenchError as error:
            st.toast(text.markdown(error), icon=":material/error:")

    return guarded
