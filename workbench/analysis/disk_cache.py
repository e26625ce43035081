"""Keep the results of passes over the corpus in the workspace, so that they outlive a restart."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from hashlib import blake2b
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar, get_type_hints

import msgspec
import pyarrow as pa

from workbench.store.durable import replacing
from workbench.store.filters import Filter
from workbench.store.selection import Selection

_KEPT_PASSES = 200
_KEPT_TABLES = 12
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def everything(selection: Selection) -> Selection:
    """The whole workspace, with reviews applied or ignored as they are in `selection`."""
    return selection.snapshot.select(Filter(raw=selection.filter.raw))


def as_reviewed(selection: Selection) -> Selection:
    """`everything`, under the cache key of the raw workspace while no review changes a finding."""
    raw = selection.filter.raw or not selection.snapshot.overlay.corrections
    return selection.snapshot.select(Filter(raw=raw))


def cached_on_disk(
    compute: Callable[Concatenate[Selection, _Arguments], _Result],
) -> Callable[Concatenate[Selection, _Arguments], _Result]:
    """Cache a function of a selection and plain arguments. It must declare its return type."""

    @wraps(compute)
    def cached(
        selection: Selection, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> _Result:
        path = _path(selection, "passes", compute.__name__, args, kwargs)
        with suppress(OSError, msgspec.DecodeError):
            result = msgspec.msgpack.decode(
                path.read_bytes(), type=get_type_hints(compute)["return"]
            )
            _mark_used(path)
            return result
        result = compute(selection, *args, **kwargs)
        # A read-only or full disk only costs time.
        with suppress(OSError):
            _store(path, msgspec.msgpack.encode(result), _KEPT_PASSES)
        return result

    return cached


def table_on_disk(compute: Callable[[Selection], pa.Table]) -> Callable[[Selection], pa.Table]:
    """Cache a large table. It is mapped into memory, so reading it again costs next to nothing."""

    @wraps(compute)
    def cached(selection: Selection) -> pa.Table:
        path = _path(selection, "tables", compute.__name__)
        with suppress(OSError, pa.ArrowInvalid):
            table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
            _mark_used(path)
            return table
        table, content = compute(selection).combine_chunks(), pa.BufferOutputStream()
        with pa.ipc.new_file(content, table.schema) as writer:
            writer.write_table(table)
        with suppress(OSError):
            _store(path, content.getvalue(), _KEPT_TABLES)
        return table

    return cached


def _path(selection: Selection, folder: str, name: str, *arguments: object) -> Path:
    inputs = (_code(), selection.findings_key, everything(selection).findings_key, arguments)
    digest = _digest(msgspec.json.encode(inputs))
    return selection.workspace.cache_dir / folder / f"{name.strip('_')}-{digest}.bin"


def _mark_used(path: Path) -> None:
    """What every filter needs must outlast what only one did."""
    with suppress(OSError):
        os.utime(path)


def _store(path: Path, content: bytes, kept: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, durable=False) as draft:
        draft.write_bytes(content)
    for old in sorted(path.parent.iterdir(), key=lambda file: file.stat().st_mtime)[:-kept]:
        old.unlink(missing_ok=True)


@cache
def _code() -> str:
    """A digest of the analysis code, so that no result outlives the rules that made it."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return _digest(b"".join(file.read_bytes() for file in files))


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=12).hexdigest()
