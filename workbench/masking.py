"""Masking of text that looks like an API key, a token or a password.

The aim is to catch what would hurt in a shared file while leaving evidence alone: ids, hashes and
page tokens look just as random as keys, so a match needs an issuer's prefix or a telling name.
"""

import re
from collections.abc import Iterable, Iterator
from os.path import commonprefix
from typing import Any, TypeVar

import msgspec

from workbench.secret_forms import InPlace, has_cue, is_secret_under, secrets_in_text

_Record = TypeVar("_Record")
_CUT = re.compile(r"…|\Z")
_SHORTEST_PART = 5


def mask(value: Any, known: Iterable[str] = ()) -> Any:
    """A JSON value or a record's builtins, with every secret in it replaced wherever it occurs.

    Different secrets get different masks (`[masked]`, `[masked 2]`), so that a wrong key still
    differs from the expected one. A value without secrets is returned as it is. `known` has
    secrets of the logs that the value quotes.
    """
    found = dict.fromkeys([*_secrets(value), *known])
    masks = {text: f"[masked {n}]" if n > 1 else "[masked]" for n, text in enumerate(found, 1)}
    return with_masks(value, masks)


def masked(record: _Record, known: Iterable[str] = ()) -> _Record:
    """`mask` for a record."""
    if not known and not may_hold_secrets(record):
        return record
    plain = msgspec.to_builtins(record)
    safe = mask(plain, known)
    return record if safe is plain else msgspec.convert(safe, type(record))


def secrets_in(value: Any) -> list[str]:
    """The distinct secrets of a JSON value or a record, in order."""
    return list(dict.fromkeys(_secrets(msgspec.to_builtins(value))))


def with_masks(value: Any, masks: dict[str, str]) -> Any:
    """A JSON value in which each of some secrets is replaced by its mask, wherever it occurs."""
    if not masks:
        return value
    pattern = re.compile("|".join(map(re.escape, sorted(masks, key=len, reverse=True))))
    shown = {
        secret: secret.with_mask(mask) if isinstance(secret, InPlace) else mask
        for secret, mask in masks.items()
    }
    whole = {secret: mask for secret, mask in masks.items() if not isinstance(secret, InPlace)}

    def replaced(part: Any) -> Any:
        if isinstance(part, str):
            return _without_parts(pattern.sub(lambda match: shown[match[0]], part), whole)
        if isinstance(part, list | tuple):
            return [replaced(item) for item in part]
        if isinstance(part, dict):
            return {replaced(key): replaced(member) for key, member in part.items()}
        return part

    return replaced(value)


def mask_text(text: str) -> str:
    """`mask` for one text."""
    return str(mask(text))


def may_hold_secrets(value: Any) -> bool:
    """A quick test on anything that msgspec encodes. If it is False, `mask` changes nothing."""
    return has_cue(msgspec.json.encode(value).decode())


def _secrets(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from secrets_in_text(value)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _secrets(item)
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from secrets_in_text(str(key))
            yield from _secrets(member)
            if isinstance(member, str) and is_secret_under(str(key), member):
                yield member


def _without_parts(text: str, masks: dict[str, str]) -> str:
    """A text in which no secret's start or end is left where the text was shortened."""
    for cut in reversed([found.start() for found in _CUT.finditer(text)]):
        shortest = _SHORTEST_PART if cut < len(text) else 2 * _SHORTEST_PART
        for secret, mask in masks.items():
            after = text[cut + 1 : cut + 1 + _SHORTEST_PART]
            if len(after) == _SHORTEST_PART and (at := secret.find(after)) >= 0:
                size = len(commonprefix([secret[at:], text[cut + 1 :]]))  # noqa: RUF071
                text = f"{text[: cut + 1]}{mask}{text[cut + 1 + size :]}"
            start = text.find(secret[:shortest], max(cut - len(secret), 0), cut)
            if start >= 0 and secret.startswith(text[start:cut]):
                text = f"{text[:start]}{mask}{text[cut:]}"
                break
    return text
