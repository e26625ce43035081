"""The line under the filter bar: how much matches, and the conditions that the bar hides."""

from collections.abc import Callable, Iterator
from typing import Any

from markupsafe import Markup

from workbench import wording
from workbench.analysis.outcomes import log_alone_note
from workbench.store.filters import Filter
from workbench.terms import BASES, GRADERS, OBSTACLES, PLACEMENTS, REACHES, STOPS
from workbench.ui import links, markup, session

_IN_THE_BAR = ("text", "runs", "outcome", "modes")
_SAY_THEIR_BASIS = ("overview", "trajectory")
_TERMS = {
    "stops": STOPS,
    "bases": BASES,
    "graders": GRADERS,
    "placements": PLACEMENTS,
    "reaches": REACHES,
    "obstacles": OBSTACLES,
}


def label_words(pair: tuple[str, str]) -> str:
    """A metadata or label condition in words."""
    return f"{pair[0]}: {pair[1] or 'none'}"


def show(page: str) -> None:
    """Draw the count, a removable chip for each further condition, and what a pass is worth."""
    where, own = session.current_filter(), session.own_parameters()
    total = wording.count(session.size(session.everything()), "trajectory")
    parts: list[object] = [markup.styled(f"All {total}", "muted")]
    if where != Filter():
        size = f"{session.size(session.selection()):,} of {total}"
        chips = [
            Markup('<a class="chip" href="{}" title="Remove this condition">{} ✕</a>').format(
                links.url(page, without, **own), wording.shorten(words, 60)
            )
            for words, without in _conditions(where)
        ]
        clear = markup.styled("Clear filter", "muted")
        parts = [
            markup.strong(markup.link(size, links.explore())),
            *chips,
            markup.link(clear, links.url(page, Filter(), **own)),
        ]
    if page not in _SAY_THEIR_BASIS and (
        note := session.cached(log_alone_note, session.selection())
    ):
        parts.append(markup.styled(note, "muted basis", BASES["log"].meaning))
    markup.show(markup.block(markup.join(parts), "chips"))


def _conditions(where: Filter) -> Iterator[tuple[str, Filter]]:
    """Each condition in words, with the filter that lacks it."""
    for field, facet in where.facets().items():
        name, value = facet.parameter, getattr(where, field)
        if field in _IN_THE_BAR:
            continue
        if not isinstance(value, tuple):
            words = facet.words.capitalize() or f"{name}: {value}"
            yield words, where.replace(**{field: getattr(Filter(), field)})
            continue
        for item in value:
            rest: Any = tuple(other for other in value if other != item)
            words = label_words(item if isinstance(item, tuple) else (name, namer(field)(item)))
            yield words, where.replace(**{field: rest})


def namer(field: str) -> Callable[[str], str]:
    """The function that gives the plain name of a field's values."""
    terms = _TERMS.get(field, {})
    return lambda value: terms[value].label if value in terms else value
