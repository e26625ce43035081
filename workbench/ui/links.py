"""Addresses of views. They serve in `markup.link`, in chart marks and with `follow`."""

from collections.abc import Iterable, Sequence
from typing import Any, NoReturn
from urllib.parse import parse_qs, urlencode, urlsplit

import streamlit as st

from workbench.analysis.explore import can_narrow, has_excluded
from workbench.store.filters import Filter
from workbench.ui import navigation, session

NO_FILTER = Filter()
_PENDING = "pending-address"


def url(page: str, /, where: Filter | None = None, **parameters: str | int | Sequence[str]) -> str:
    """A page's address with a filter (by default the current one) and parameters of its own."""
    query = (session.current_filter() if where is None else where).to_params() | parameters
    return navigation.address(page, query)


def explore(**changes: Any) -> str:
    """Explore, on the trajectories that match the current filter and these further conditions."""
    where = session.current_filter()
    counts_failures = "outcome" in changes or "failed" in changes
    if counts_failures and session.cached(has_excluded, session.everything()):
        changes["counted"] = True
    if can_narrow(where, changes):
        return url("explore", where.replace(**changes))
    outer = urlencode(where.to_params(), doseq=True)
    return url("explore", Filter(runs=where.runs, raw=where.raw).replace(**changes), within=outer)


def chosen(trajectory_ids: Iterable[str], page: str = "explore") -> str:
    """A page on exactly these trajectories. The set is stored, so the address lasts."""
    token = session.workspace().save_ids(list(trajectory_ids))
    return url(page, Filter(ids=token, raw=session.current_filter().raw))


def trajectory(trajectory_id: str, where: Filter | None = None) -> str:
    """One trajectory. Previous and next move within the filter."""
    return url("trajectory", where, id=trajectory_id)


def step(trajectory_id: str, message: int) -> str:
    """One message of a trajectory, scrolled into view."""
    address = url("trajectory", **session.list_order(), id=trajectory_id, message=message)
    return f"{address}#message-{message}"


def is_address(value: str) -> bool:
    """Whether this is an address of one of our pages."""
    name = value.partition("?")[0]
    return name == "./" or any(name == f"./{entry.name}" for entry in navigation.ENTRIES)


def follow(address: str) -> NoReturn:
    """Leave the page for an address, as after a click on a button or a table row."""
    parts = urlsplit(address)
    target = navigation.page(navigation.find(parts.path.removeprefix("./")))
    st.switch_page(target, query_params=parse_qs(parts.query))


def follow_soon(address: str) -> None:
    """`follow` for a widget's callback, which runs before the app knows its pages."""
    st.session_state[_PENDING] = address


def follow_pending() -> None:
    """Go where `follow_soon` asked to, if it did."""
    if address := st.session_state.pop(_PENDING, None):
        follow(address)
