"""Tell the values that must be looked up, such as ids and addresses, from those one can compose."""

import re
from functools import lru_cache
from typing import Any

from classifiers.text.dates import read_date
from classifiers.text.values import last_key
from classifiers.text.words import name_words

EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+", re.ASCII)

# A UUID, or a prefix and five digits or more: with four it may be a standard, as ISO-8601 is.
_UNMISTAKABLE = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?!iso|iec)[a-z]{1,4}[-_#]\d{5,}", re.I
)
_PHONE = re.compile(r"(?!\d\d-\d\d-\d{4})\+?(?:[ ()-]{0,2}\d){10,15}")
_ID_WORDS = frozenset("id ids uuid guid sku isbn iban phone number numbers".split())
_PLACEHOLDER = re.compile(r"<[\w .-]+>|\{\{?[\w .-]+\}?\}|\[[a-z][\w ]*\]", re.I)


@lru_cache(maxsize=4096)
def names_an_id(path: str) -> bool:
    """Whether an argument's name says that it holds an id."""
    words = name_words(last_key(path))
    return bool(words) and words[-1] in _ID_WORDS


def identifier_type(path: str, value: Any) -> str | None:
    """`address`, `phone`, `id` or `placeholder`; None for a value that one may well compose."""
    if type(value) is int:
        counted = "number" in last_key(path).lower()
        return "id" if value >= 100 and names_an_id(path) and not counted else None
    if not isinstance(value, str) or not 3 <= len(value) <= 100:
        return None
    if "@" in value and EMAIL.fullmatch(value):
        return "address"
    if value[0] in "+0(" and _PHONE.fullmatch(value):
        return "phone"
    if not names_an_id(path):
        return "id" if _UNMISTAKABLE.fullmatch(value) else None
    if _PLACEHOLDER.fullmatch(value):
        return "placeholder"
    # One lower-case word may be a convention of the tool's, as `me` and `primary` are.
    plain_word = value.isalpha() and not value.isupper()
    return None if plain_word or "," in value or read_date(value) else "id"


def shape(value: Any) -> str:
    """A made-up value with its particulars masked, so that like inventions group together."""
    text = str(value)
    if EMAIL.fullmatch(text):
        return "*@" + text.rpartition("@")[2].lower()
    if _PLACEHOLDER.fullmatch(text):
        return "<placeholder>"
    return re.sub(r"\d+", "#", text)[:40]


def is_traceable(value: Any) -> bool:
    """Whether a value is particular enough that finding it elsewhere is no accident."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return False
    return len(text := str(value)) >= (4 if text.isalpha() and not text.isupper() else 3)
