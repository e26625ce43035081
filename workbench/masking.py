"""Masking of text that looks like an API key, a token or a password.

The aim is to catch what would hurt in a shared file while leaving evidence alone: ids, hashes and
page tokens look just as random as keys, so a match needs an issuer's prefix or a telling name.
"""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

_Record = TypeVar("_Record")

_ISSUED = re.compile(
    r"""(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:
      sk-(?=[\w-]*[0-9A-Z])[\w-]{16,}               # OpenAI, Anthropic and their imitators
    | [sr]k_(?:live|test)_\w{12,} | whsec_\w{20,}   # Stripe
    | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{18,}
    | (?:hf|gsk|r8|npm)_[A-Za-z0-9]{30,} | (?:xai|pplx|tvly|nvapi|pypi)-[\w-]{30,}
    | lsv2_\w{30,}
    | (?:AKIA|ASIA)[A-Z0-9]{16}                     # AWS
    | AIza[\w-]{30,} | ya29\.[\w.-]{20,}            # Google
    | xox[abeprs]-[\w-]{10,} | xapp-[\w-]{20,}      # Slack
    | SG\.[\w-]{16,}\.[\w-]{16,}                    # SendGrid
    | eyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]*)?       # JSON Web Token
    | -----BEGIN[A-Z ]*PRIVATE\ KEY-----.*?(?:-----END[A-Z ]*PRIVATE\ KEY-----|\Z)
    )""",
    re.VERBOSE | re.ASCII | re.DOTALL,
)
_NAME = (
    r"(?:api|access|secret|private|subscription)[_ -]?key|secret|password|passwd"
    r"|(?:api|access|auth|refresh|session|bot|bearer)[_ -]?token"
)
# Names that give a secret away only as a URL's parameter or in an environment variable.
_IN_CONTEXT = r"[?&](?:key|token)(?==[\w-]{20})|(?-i:[A-Z]_(?:KEY|TOKEN))(?==)"
_NAMED_ANYWHERE = ("secret", "password", "passwd", "bearer", "authorization", "key=", "token=")
# Traces count tokens on every span. A pattern that opens with a word is searched far faster.
_NAMED_BY_PREFIX = (
    (re.compile("key"), re.compile(r"(?:api|access|private|subscription)[_ -]?$")),
    (re.compile("token"), re.compile(r"(?:api|access|auth|refresh|session|bot)[_ -]?$")),
)
_SECRET_NAME = re.compile(rf"(?:{_NAME}|authorization)$", re.IGNORECASE)
# A value must hold a digit, or "the password is incorrect" would be masked.
_VALUE = r"(?=[\w+/=.~!@#$%^*-]{0,64}\d)([\w+/=.~!@#$%^*-]{7,}[\w=!])"
_INTRODUCED = re.compile(
    rf"""(?:(?:{_NAME}|{_IN_CONTEXT})[\\"'`]*(?:\s*[:=]|\s+is:?)\s*[\\"'`]*|\bBearer\s+"""
    rf"""|Authorization[\\"':=\s]+(?:Basic|Token)\s+){_VALUE}""",
    re.IGNORECASE | re.ASCII,
)
_IN_ADDRESS = re.compile(r"://[^\s/:@\"]{1,64}:([^\s/@\"]{3,128})@")
_SHORTEST = 6
"""Masking a shorter value wherever it occurs would blank ordinary words and numbers."""

# Looking for these is far cheaper than the patterns, and most text holds none of them.
_ISSUED_CUES = (
    *("k_live", "k_test", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_"),
    *("glpat-", "hf_", "gsk_", "r8_", "npm_", "xai-", "pplx-", "tvly-", "nvapi-", "pypi-"),
    *("lsv2_", "AKIA", "ASIA", "AIza", "ya29.", "xox", "xapp-", "SG.", "eyJ", "-----BEGIN"),
)
_SK_CUE = re.compile(r"sk-[\w-]{16}")  # "sk-" alone would match every "task-1".
_NAME_CUES = ("key", "secret", "passw", "token", "bearer", "authorization")


def mask(value: Any) -> Any:
    """A JSON value or a record's builtins, with every secret in it replaced wherever it occurs.

    Different secrets get different masks (`[masked]`, `[masked 2]`), so that a wrong key still
    differs from the expected one. A value without secrets is returned as it is.
    """
    found = secrets_in(value)
    masks = {text: f"[masked {n}]" if n > 1 else "[masked]" for n, text in enumerate(found, 1)}
    return with_masks(value, masks)


def masked(record: _Record) -> _Record:
    """`mask` for a record."""
    if not may_hold_secrets(record):
        return record
    return msgspec.convert(mask(msgspec.json.decode(msgspec.json.encode(record))), type(record))


def secrets_in(value: Any) -> list[str]:
    """The distinct secrets of a JSON value, in order."""
    return list(dict.fromkeys(_secrets(value)))


def with_masks(value: Any, masks: dict[str, str]) -> Any:
    """A JSON value in which each of some secrets is replaced by its mask, wherever it occurs."""
    if not masks:
        return value
    longest_first = sorted(masks, key=len, reverse=True)
    return _replaced(value, re.compile("|".join(map(re.escape, longest_first))), masks)


def mask_text(text: str) -> str:
    """`mask` for one text."""
    return str(mask(text))


def may_hold_secrets(value: Any) -> bool:
    """A quick test on anything that msgspec encodes. If it is False, `mask` changes nothing."""
    text = msgspec.json.encode(value).decode()
    lower = text.lower()
    return bool(
        _has_issued_cue(text)
        or any(cue in lower for cue in _NAMED_ANYWHERE)
        or any(
            prefix.search(lower, max(found.start() - 13, 0), found.start())
            for word, prefix in _NAMED_BY_PREFIX
            for found in word.finditer(lower)
        )
        or ("://" in text and "@" in text)
    )


def _has_issued_cue(text: str) -> bool:
    return any(cue in text for cue in _ISSUED_CUES) or bool(_SK_CUE.search(text))


def _secrets(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from _in_text(value)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _secrets(item)
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from _in_text(str(key))
            yield from _secrets(member)
            if isinstance(member, str) and _SECRET_NAME.search(str(key)) and _is_opaque(member):
                yield member


def _is_opaque(text: str) -> bool:
    """Whether a value under a telling name is a secret, and not a word such as "required"."""
    plain_word = text.isalpha() and len(text) < 16 and text in (text.lower(), text.title())
    return len(text) >= _SHORTEST and " " not in text and not plain_word


def _in_text(text: str) -> Iterator[str]:
    if _has_issued_cue(text):
        yield from _ISSUED.findall(text)
    lower = text.lower()
    if any(cue in lower for cue in _NAME_CUES):
        yield from _INTRODUCED.findall(text)
    # With its neighbours, since a password in an address is often a common word.
    yield from (f":{password}@" for password in _IN_ADDRESS.findall(text))


def _replaced(value: Any, pattern: re.Pattern[str], masks: dict[str, str]) -> Any:
    if isinstance(value, str):
        return pattern.sub(lambda match: _mask_of(match[0], masks), value)
    if isinstance(value, list | tuple):
        return [_replaced(item, pattern, masks) for item in value]
    if isinstance(value, dict):
        return {
            _replaced(key, pattern, masks): _replaced(member, pattern, masks)
            for key, member in value.items()
        }
    return value


def _mask_of(secret: str, masks: dict[str, str]) -> str:
    in_address = secret.startswith(":") and secret.endswith("@")
    return f":{masks[secret]}@" if in_address else masks[secret]
