"""Keep the results of passes over the corpus in the workspace, so that they outlive a restart."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from hashlib import blake2b
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar, get_type_hints
from uuid import uuid4

import msgspec

from workbench.store.filters import Filter
from workbench.store.selection import Selection

_KEPT = 200
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def everything(selection: Selection) -> Selection:
    """The whole workspace, with reviews applied or ignored as they are in `selection`."""
    return selection.snapshot.select(Filter(raw=selection.filter.raw))


def cached_on_disk(
    compute: Callable[Concatenate[Selection, _Arguments], _Result],
) -> Callable[Concatenate[Selection, _Arguments], _Result]:
    """Cache a function of a selection and plain arguments. It must declare its return type."""

    @wraps(compute)
    def cached(
        selection: Selection, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> _Result:
        inputs = (_code(), selection.findings_key, everything(selection).findings_key, args, kwargs)
        name = f"{compute.__name__.strip('_')}-{_digest(msgspec.json.encode(inputs))}.msgpack"
        path = selection.workspace.cache_dir / "passes" / name
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.msgpack.decode(path.read_bytes(), type=get_type_hints(compute)["return"])
        result = compute(selection, *args, **kwargs)
        # A read-only or full disk only costs time.
        with suppress(OSError):
            _store(path, msgspec.msgpack.encode(result))
        return result

    return cached


def _store(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{uuid4().hex}")
    draft.write_bytes(content)
    draft.replace(path)
    for old in sorted(path.parent.iterdir(), key=lambda file: file.stat().st_mtime)[:-_KEPT]:
        old.unlink(missing_ok=True)


@cache
def _code() -> str:
    """A digest of the analysis code, so that no result outlives the rules that made it."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return _digest(b"".join(file.read_bytes() for file in files))


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=12).hexdigest()
