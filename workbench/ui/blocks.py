"""The blocks of an answer, drawn on a page with their links."""

from collections.abc import Iterable

from markupsafe import Markup, escape

from workbench.analysis.overview import unchecked_set
from workbench.reports.document import AnyBlock, Bullets, Grid, Paragraph, Problems, Revision, Tiles
from workbench.reports.material import Material
from workbench.reports.text import PageLink, Stretch, spans_of
from workbench.store.filters import Filter
from workbench.store.selection import Selection
from workbench.ui import links, markup, session

_STYLES = {"lead": "lead", "note": "muted small", "warning": "advice", "plain": ""}


def material(selection: Selection) -> Material:
    """A selection's figures, shared by all tabs until the data change."""
    return Material(selection, remember=session.cached)


def show(blocks: Iterable[AnyBlock]) -> None:
    """Draw some blocks."""
    for block in blocks:
        if title := getattr(block, "title", ""):
            markup.show(markup.block(words(title), "eyebrow"))
        if note := getattr(block, "note", ""):
            markup.show(markup.styled(words(note), "muted"))
        match block:
            case Paragraph(text=text, style=style):
                markup.show(markup.block(words(text), _STYLES[style]))
            case Bullets(items=items):
                markup.show(*(markup.block(words(item)) for item in items))
            case Tiles(items=tiles):
                markup.tiles(
                    (session.with_labels(t.label), str(t.value), t.note, _address_of(t.value))
                    for t in tiles
                )
            case Grid(columns=columns, rows=rows):
                markup.table(
                    columns, ([*map(words, row)] for row in rows), columns[block.text_columns :]
                )
            case Revision():
                markup.show(markup.render("revision.html", block=block, words=words))
            case Problems():
                markup.show(
                    markup.render("problems.html", block=block, words=words, bar=markup.bar)
                )
            case _:
                raise TypeError(f"A page has no way to draw a {type(block).__name__}.")


def words(text: str) -> Markup:
    """Text with its links and looks."""
    return text if isinstance(text, Markup) else markup.join(map(_span, spans_of(text)), "")


def address(link: PageLink) -> str:
    """Where a link leads from the present filter."""
    where, current = dict(link.where), session.current_filter()
    if reason := where.pop("unchecked", None):
        where["ids"] = session.cached(unchecked_set, session.selection(), reason)
    if "ids" in where:
        return links.url(link.page, Filter(ids=where["ids"], raw=current.raw), **link.parameters)
    if link.page == "rules":  # A rule is tried on passes and failures alike.
        return links.url(link.page, Filter(runs=current.runs), **link.parameters)
    if link.page == "explore" and not link.parameters:
        return links.explore(**where)
    below = "#tabs" if link.page == "overview" and "tab" in link.parameters else ""
    return links.url(link.page, session.within(**where).filter, **link.parameters) + below


def _address_of(text: str) -> str | None:
    return next((address(span.link) for span in spans_of(text) if span.link), None)


def _span(span: Stretch) -> Markup:
    drawn = escape(span.text)
    if span.share is not None:
        drawn = markup.styled(
            markup.join([markup.bar(span.share, span.color), drawn]), "nowrap", span.meaning
        )
    elif span.color:
        drawn = markup.badge(span.text, span.color, span.meaning)
    elif span.style == "strong":
        drawn = markup.strong(drawn)
    elif span.style or span.meaning:
        drawn = markup.styled(drawn, span.style, span.meaning)
    return markup.link(drawn, address(span.link)) if span.link else drawn
