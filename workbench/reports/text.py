"""Words that know where they lead. A page draws the links; anywhere else they are plain text."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple


class PageLink(NamedTuple):
    """A page, under the reader's filter and some further conditions."""

    page: str = "explore"
    where: Mapping[str, Any] = {}
    """Fields of `Filter`."""
    parameters: Mapping[str, Any] = {}
    """The page's own."""


class Stretch(NamedTuple):
    """A stretch of words."""

    text: str
    link: PageLink | None = None
    style: str = ""
    """`strong`, or any of `muted`, `small`, `warn`, `pill` and `nowrap`."""
    color: str = ""
    """The colour that stands for it, as for a failure mode."""
    meaning: str = ""
    share: float | None = None
    """The length of a small bar before it."""


class Text(str):
    """A string that remembers its spans."""

    spans: tuple[Stretch, ...]

    def __new__(cls, spans: Iterable[Stretch]) -> "Text":
        listed = tuple(spans)
        text = super().__new__(cls, "".join(span.text for span in listed))
        text.spans = listed
        return text


def spans_of(text: str) -> tuple[Stretch, ...]:
    """The spans of any string."""
    return text.spans if isinstance(text, Text) else (Stretch(text),)


def span(text: str, link: PageLink | None = None, **look: Any) -> Text:
    """Words with a link, or a look."""
    return Text([Stretch(text, link, **look)])


def joined(*parts: str, between: str = "") -> Text:
    """Those of some parts that are not empty, one after the other."""
    spans = [one for part in parts if part for one in (Stretch(between), *spans_of(part))]
    return Text(one for one in spans[1:] if one.text)


def number(size: int, **where: Any) -> Text:
    """A count that leads to the trajectories behind it."""
    return span(f"{size:,}", PageLink(where=where)) if size else span("0", style="muted")
