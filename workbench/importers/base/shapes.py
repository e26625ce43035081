"""Read the fields of decoded JSON whose shape nobody guarantees."""

import re
import unicodedata
from typing import Any

from classifiers.text.literals import parse_literal

Json = dict[str, Any]
_REMEMBERED_KEYS = 8192


class _Spellings(dict[str, str]):
    """Keys with their folded forms. Nothing is looked up more often, and a dict does it fastest."""

    def __missing__(self, key: str) -> str:
        if len(self) >= _REMEMBERED_KEYS:
            self.clear()
        folded = self[key] = re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", str(key))).lower()
        return folded


_FOLDED = _Spellings()


def fold(value: Any) -> Json:
    """An object with its keys in one spelling: `toolCalls` and `Tool_Calls` are `toolcalls`.

    Only the top level changes, since deeper keys may be a call's own arguments. Anything that is
    no object gives an empty one.
    """
    return {_FOLDED[k]: v for k, v in value.items()} if isinstance(value, dict) else {}


def word(value: Any) -> str:
    """A role or a type in the spelling that `fold` gives keys; empty if it is not text."""
    return _FOLDED[value].rstrip(".") if isinstance(value, str) and len(value) < 100 else ""


def dig(value: Any, *path: str) -> Any:
    """Follow folded keys through nested objects; None where the path ends."""
    for key in path:
        if not isinstance(value, dict):
            return None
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
    if isinstance(value, tuple):  # A record that is read again, as a table's row is, holds these.
        return list(value)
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
