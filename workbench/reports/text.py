"""Words that know where they lead. A page draws the links; anywhere else they are plain text."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple


class Link(NamedTuple):
    """A page, under the reader's filter and some further conditions."""

    page: str = "explore"
    where: Mapping[str, Any] = {}
    """Fields of `Filter`."""
    parameters: Mapping[str, Any] = {}
    """The page's own."""


class Span(NamedTuple):
    """A stretch of words."""

    text: str
    link: Link | None = None
    style: str = ""
    """`strong`, or any of `muted`, `small`, `warn`, `pill` and `nowrap`."""
    color: str = ""
    """The colour that stands for it, as for a failure mode."""
    meaning: str = ""
    share: float | None = None
    """The length of a small bar before it."""


class Text(str):
    """A string that remembers its spans."""

    spans: tuple[Span, ...]

    def __new__(cls, spans: Iterable[Span]) -> "Text":
        listed = tuple(spans)
        text = super().__new__(cls, "".join(span.text for span in listed))
        text.spans = listed
        return text


def spans_of(text: str) -> tuple[Span, ...]:
    """The spans of any string."""
    return text.spans if isinstance(text, Text) else (Span(text),)


def span(text: str, link: Link | None = None, **look: Any) -> Text:
    """Words with a link, or a look."""
    return Text([Span(text, link, **look)])


def joined(*parts: str, between: str = "") -> Text:
    """Those of some parts that are not empty, one after the other."""
    spans = [one for part in parts if part for one in (Span(between), *spans_of(part))]
    return Text(one for one in spans[1:] if one.text)


def number(size: int, **where: Any) -> Text:
    """A count that leads to the trajectories behind it."""
    return span(f"{size:,}", Link(where=where)) if size else span("0", style="muted")
