"""Masking of text that looks like an API key, a token or a password.

The aim is to catch what would hurt in a shared file while leaving evidence alone: ids, hashes and
page tokens look just as random as keys, so a match needs an issuer's prefix or a telling name.
"""

import re
from typing import Any

MASK = "[masked]"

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
_SECRET_NAME = re.compile(rf"(?:{_NAME}|authorization)$", re.IGNORECASE)
# A value must hold a digit, or "the password is incorrect" would be masked.
_VALUE = r"(?=[\w+/=.~!@#$%^*-]{0,64}\d)[\w+/=.~!@#$%^*-]{7,}[\w=!]"
_INTRODUCED = re.compile(
    rf"""((?:{_NAME})[\\"'`]*(?:\s*[:=]|\s+is:?)\s*[\\"'`]*|\bBearer\s+"""
    rf"""|Authorization[\\"':=\s]+(?:Basic|Token)\s+){_VALUE}""",
    re.IGNORECASE | re.ASCII,
)
_IN_ADDRESS = re.compile(r"(://[^\s/:@]{1,64}:)[^\s/@]{3,128}(?=@)")
# Far cheaper than the patterns, and most text holds none of these.
_ISSUED_CUES = (
    *("sk-", "k_live", "k_test", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_"),
    *("glpat-", "hf_", "gsk_", "r8_", "npm_", "xai-", "pplx-", "tvly-", "nvapi-", "pypi-"),
    *("lsv2_", "AKIA", "ASIA", "AIza", "ya29.", "xox", "xapp-", "SG.", "eyJ", "-----BEGIN"),
)
_ISSUED_CUE = re.compile("|".join(map(re.escape, _ISSUED_CUES)))
_NAME_CUES = ("key", "secret", "passw", "token", "bearer", "authorization")


def mask_text(text: str) -> str:
    """Replace whatever looks like a secret with `MASK`."""
    if len(text) < 12:
        return text
    if _ISSUED_CUE.search(text):
        text = _ISSUED.sub(MASK, text)
    lower = text.lower()
    if any(cue in lower for cue in _NAME_CUES):
        text = _INTRODUCED.sub(rf"\1{MASK}", text)
    return _IN_ADDRESS.sub(rf"\1{MASK}", text) if "://" in text else text


def mask(value: Any) -> Any:
    """Mask every text in a JSON value, and whole values whose key names a secret."""
    if isinstance(value, str):
        return mask_text(value)
    if isinstance(value, dict):
        return {mask(key): _mask_member(key, member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [mask(item) for item in value]
    return value


def _mask_member(key: object, value: Any) -> Any:
    named = isinstance(value, str) and len(value) >= 6 and _SECRET_NAME.search(str(key))
    return MASK if named else mask(value)
