"""Read the fields of decoded JSON whose shape nobody guarantees."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from classifiers.literals import parse_literal
from classifiers.records import Scalar

Json = dict[str, Any]


@lru_cache(maxsize=4096)
def _fold_key(key: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", str(key))).lower()


def fold(value: Any) -> Json:
    """An object with its keys in one spelling: `toolCalls` and `Tool_Calls` are `toolcalls`.

    Only the top level changes, since deeper keys may be a call's own arguments. Anything that is
    no object gives an empty one.
    """
    return {_fold_key(k): v for k, v in value.items()} if isinstance(value, dict) else {}


def word(value: Any) -> str:
    """A role or a type in the spelling that `fold` gives keys; empty if it is not text."""
    return _fold_key(value).rstrip(".") if isinstance(value, str) and len(value) < 100 else ""


def dig(value: Any, *path: str) -> Any:
    """Follow folded keys through nested objects; None where the path ends."""
    for key in path:
        value = fold(value).get(key)
    return value


def first(item: Json, *keys: str) -> Any:
    """The value of the first of these keys that is not null."""
    for key in keys:
        if (value := item.get(key)) is not None:
            return value
    return None


def listed(value: Any) -> list[Any]:
    """A list as it is, nothing for null, and any other value as a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def objects(value: Any) -> list[Json]:
    """The objects of a list, folded."""
    return [fold(item) for item in listed(value) if isinstance(item, dict)]


def decoded(value: Any) -> Any:
    """The object or list that text spells, through two encodings; any other value as it is."""
    inner = value
    for _ in range(2):
        if not isinstance(inner, str) or not inner.lstrip().startswith(("{", "[", '"')):
            break
        try:
            inner = parse_literal(inner)
        except ValueError:
            break
    return inner if isinstance(inner, dict | list) else value


def number(value: Any) -> float | None:
    """A finite number, also from its text; None for anything else."""
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return result if math.isfinite(result) else None


def total(values: Iterable[Any]) -> int | None:
    """The sum of the counts that are logged; None if none is."""
    counts = [count for value in values if (count := number(value)) is not None]
    return int(sum(counts)) if counts else None


def moment(value: Any) -> float | None:
    """Seconds since 1970, from ISO text or from a count of seconds down to nanoseconds."""
    if (count := number(value)) is not None:
        while count > 1e11:
            count /= 1000
        return count
    try:
        time = datetime.fromisoformat(value)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    except (TypeError, ValueError, OverflowError):
        return None


def elapsed(times: Iterable[Any]) -> float | None:
    """Seconds from the first of these times to the last; None without two of them."""
    moments = [seconds for time in times if (seconds := moment(time)) is not None]
    return round(max(moments) - min(moments), 3) if len(moments) > 1 else None


def scalars(value: Any) -> dict[str, Scalar]:
    """The short plain values of an object, which can serve as filters."""
    items = value.items() if isinstance(value, dict) else ()
    return {
        str(key): item
        for key, item in items
        if (isinstance(item, str) and 0 < len(item) <= 200)
        or (isinstance(item, int | float) and number(item) is not None)
    }


def scores(value: Any) -> dict[str, float]:
    """The numbers and booleans of an object."""
    return {key: float(v) for key, v in scalars(value).items() if not isinstance(v, str)}
