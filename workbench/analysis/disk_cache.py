"""Decorators that keep an analysis of a selection in the workspace's cache."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar, get_type_hints

import pyarrow as pa

from workbench.store.cache import cached, cached_table, code_digest
from workbench.store.filters import Filter
from workbench.store.selection import Selection

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def everything(selection: Selection) -> Selection:
    """The whole workspace, with reviews applied or ignored as they are in `selection`."""
    return selection.snapshot.select(Filter(raw=selection.filter.raw))


def as_reviewed(selection: Selection) -> Selection:
    """`everything`, under the cache key of the raw workspace while nobody has had a say."""
    overlay = selection.snapshot.overlay
    raw = selection.filter.raw or not (overlay.corrections or overlay.readings)
    return selection.snapshot.select(Filter(raw=raw))


def cached_on_disk(
    compute: Callable[Concatenate[Selection, _Arguments], _Result],
) -> Callable[Concatenate[Selection, _Arguments], _Result]:
    """Cache a function of a selection and plain arguments. It must declare its return type."""

    @wraps(compute)
    def kept(
        selection: Selection, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> _Result:
        return cached(
            selection.workspace,
            compute.__name__.strip("_"),
            _inputs(selection, args, kwargs, selection.snapshot.overlay.scores_key),
            get_type_hints(compute)["return"],
            lambda: compute(selection, *args, **kwargs),
        )

    return kept


def table_on_disk(compute: Callable[[Selection], pa.Table]) -> Callable[[Selection], pa.Table]:
    """Cache a large table. It is mapped into memory, so reading it again costs next to nothing."""

    @wraps(compute)
    def kept(selection: Selection) -> pa.Table:
        name, inputs = compute.__name__.strip("_"), _inputs(selection)
        return cached_table(selection.workspace, name, inputs, lambda: compute(selection))

    return kept


def _inputs(selection: Selection, *arguments: object) -> tuple[object, ...]:
    code = code_digest(Path(__file__).parent)
    return code, selection.findings_key, everything(selection).findings_key, arguments
