"""What a page works on: the workspace, and the selection that the URL's filter makes of it."""

import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qs

import streamlit as st

from workbench.analysis.explore import ORDERS, Order, as_stored_set, can_narrow
from workbench.config import DEFAULT_WORKSPACE
from workbench.errors import WorkbenchError
from workbench.live.settings import is_loopback
from workbench.store.filters import PARAMETERS, Filter
from workbench.store.labels import relabelled, run_labels
from workbench.store.manifest import Run
from workbench.store.selection import Selection, Snapshot
from workbench.store.workspace import Workspace
from workbench.ui.launching import WORKSPACE_VARIABLE

Result = TypeVar("Result")

# These point into the list that the old filter made.
_LOST_WITH_FILTER = ("id", "message", "page", "within")
_LAST_SHOWN = "last-shown"


@lru_cache(maxsize=4)
def _open(path: str) -> Workspace:
    return Workspace(Path(path))


def workspace() -> Workspace:
    """The workspace that the server was started on."""
    return _open(os.environ.get(WORKSPACE_VARIABLE, str(DEFAULT_WORKSPACE)))


def snapshot() -> Snapshot:
    """The workspace as it is now."""
    return workspace().snapshot()


def run_label(name: str) -> str:
    """What pages call a run: its name, or a short label where that is long."""
    return _labels(tuple(snapshot().runs)).get(name, name)


def with_labels(words: str) -> str:
    """A sentence that names runs, as pages call them."""
    return relabelled(words, _labels(tuple(snapshot().runs)))


@lru_cache(maxsize=4)
def _labels(runs: tuple[Run, ...]) -> dict[str, str]:
    return run_labels(runs)


def current_filter() -> Filter:
    """The filter in the URL. Its `within` parameter holds a second filter that must hold too."""
    where = _parse(filter_parameters())
    if outer := st.query_params.get("within"):
        return _inside(_parse(parse_qs(outer)), where)
    return where


def _inside(outer: Filter, where: Filter) -> Filter:
    if where.ids:
        return where
    return where.replace(ids=cached(as_stored_set, snapshot().select(outer)))


def _parse(parameters: dict[str, list[str]]) -> Filter:
    """A parameter that makes no sense is ignored, and the rest kept."""
    return Filter.from_params({k: v for k, v in parameters.items() if _readable(k, v)})


def _readable(name: str, values: list[str]) -> bool:
    try:
        Filter.from_params({name: values})
    except WorkbenchError:
        return False
    return True


def filter_parameters() -> dict[str, list[str]]:
    """The filter as the URL spells it."""
    names = (name for name in st.query_params if name in (*PARAMETERS, "within"))
    return {name: st.query_params.get_all(name) for name in names}


def own_parameters() -> dict[str, list[str]]:
    """The page's URL parameters that outlast a change of filter."""
    names = (name for name in st.query_params if name not in (*PARAMETERS, *_LOST_WITH_FILTER))
    return {name: st.query_params.get_all(name) for name in names}


def set_filter(where: Filter) -> None:
    """Put a filter in the URL. Call it from a widget's callback, or before `st.rerun()`."""
    st.query_params.from_dict(where.to_params() | own_parameters())


def move_to(trajectory_id: str | None) -> None:
    """Name another trajectory in the URL, or none, and keep the rest. For a widget's callback."""
    st.session_state.pop(_LAST_SHOWN, None)
    kept = current_filter().to_params() | own_parameters()
    st.query_params.from_dict(kept | ({"id": [trajectory_id]} if trajectory_id else {}))


def staying(page: str, first: Callable[[], str | None]) -> str | None:
    """The trajectory that the URL names or else the `first`, which new data does not displace."""
    if asked := st.query_params.get("id"):
        return asked
    place = (page, current_filter(), order(), "clean" in st.query_params)
    shown_at, shown = st.session_state.get(_LAST_SHOWN, (None, None))
    query = "SELECT 1 FROM trajectories WHERE trajectory_id = ?"
    if shown_at != place or not shown or not everything().rows(query, [shown]):
        shown = first()
        st.session_state[_LAST_SHOWN] = (place, shown)
    return shown


def order() -> Order:
    """The order of lists that the URL asks for."""
    return next((name for name in ORDERS if name == st.query_params.get("order")), "import")


def list_order() -> dict[str, Any]:
    """That order as URL parameters, for links that must keep it."""
    return {} if order() == "import" else {"order": order()}


def selection() -> Selection:
    """The trajectories that match the filter."""
    return snapshot().select(current_filter())


def within(**changes: Any) -> Selection:
    """The trajectories that match the filter and these further conditions."""
    where = current_filter()
    if can_narrow(where, changes):
        return snapshot().select(where.replace(**changes))
    return snapshot().select(_inside(where, Filter(raw=where.raw).replace(**changes)))


def everything() -> Selection:
    """All trajectories of the workspace."""
    return snapshot().select(Filter())


def cached(function: Callable[..., Result], chosen: Selection, *arguments: Any) -> Result:
    """`function(chosen, *arguments)`, computed once for all tabs until the data or filter change.

    The function must be a module-level one, and the result is shared: do not change it.
    """
    # Every page runs as the module `__main__`, so the file tells their functions apart.
    name = f"{function.__code__.co_filename}:{function.__module__}.{function.__qualname__}"
    key = (name, str(chosen.workspace.path), chosen.key, repr(arguments))
    return _remember(key, lambda: function(chosen, *arguments))


@st.cache_resource(max_entries=256, show_spinner=False)
def _remember(key: tuple[str, ...], _compute: Callable[[], Any]) -> Any:
    return _compute()


def size(chosen: Selection) -> int:
    """The number of trajectories in a selection."""
    return cached(Selection.count, chosen)


def is_local() -> bool:
    """Whether only this machine can connect, so that a page may read the server's files."""
    return is_loopback(st.get_option("server.address") or "")
