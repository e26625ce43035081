"""Results of passes over the corpus, kept in the workspace so that they outlive a restart."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import pyarrow as pa

from workbench.store.durable import replacing
from workbench.store.folder import Folder
from workbench.store.ids import digest, key_of

_KEPT_PASSES = 200
_KEPT_TABLES = 16
_Result = TypeVar("_Result")


def cached(
    folder: Folder, name: str, inputs: Any, result_type: Any, compute: Callable[[], _Result]
) -> _Result:
    """The result of `compute`, which must depend on nothing but `inputs` (any JSON value)."""
    path = _path(folder, "passes", name, inputs)
    with suppress(OSError, msgspec.DecodeError):
        result = msgspec.msgpack.decode(path.read_bytes(), type=result_type)
        _mark_used(path)
        return result
    result = compute()
    _store(path, msgspec.msgpack.encode(result), _KEPT_PASSES)
    return result


def cached_table(
    folder: Folder, name: str, inputs: Any, compute: Callable[[], pa.Table]
) -> pa.Table:
    """The same for a large table. It is mapped into memory, so reading it costs next to nothing."""
    path = _path(folder, "tables", name, inputs)
    with suppress(OSError, pa.ArrowInvalid):
        table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
        _mark_used(path)
        return table
    table, content = compute().combine_chunks(), pa.BufferOutputStream()
    with pa.ipc.new_file(content, table.schema) as writer:
        writer.write_table(table)
    _store(path, content.getvalue(), _KEPT_TABLES)
    return table


@cache
def code_digest(package: Path) -> str:
    """A digest of a package's source, so that no result outlives the rules that made it."""
    return digest(b"".join(file.read_bytes() for file in sorted(package.rglob("*.py"))))


def _path(folder: Folder, kind: str, name: str, inputs: Any) -> Path:
    key = key_of(code_digest(Path(__file__).parent), inputs)
    return folder.cache_dir / kind / f"{name}-{key}.bin"


def _mark_used(path: Path) -> None:
    """What every filter needs must outlast what only one did."""
    with suppress(OSError):
        os.utime(path)


def _store(path: Path, content: bytes, kept: int) -> None:
    # A read-only or full disk only costs time.
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, durable=False) as draft:
            draft.write_bytes(content)
        for old in sorted(path.parent.iterdir(), key=lambda file: file.stat().st_mtime)[:-kept]:
            old.unlink(missing_ok=True)
