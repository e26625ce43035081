"""Small pieces of HTML. Every plain string is escaped; only `Markup` passes as it is."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from workbench import palette, wording
from workbench.ui.locations import PAGES

_FOLDER = Path(__file__).parent


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader([_FOLDER / "templates", PAGES / "templates"]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        shorten=wording.shorten, count=wording.count, percent=wording.percent
    )
    return environment


def install() -> None:
    """Add the style sheets, and the scripts for links, keys and new data."""
    assets = _FOLDER / "assets"
    styles = "".join(sheet.read_text("utf-8") for sheet in sorted(assets.glob("*.css")))
    script = "".join(file.read_text("utf-8") for file in sorted(assets.glob("*.js")))
    with st.container(key="shell-script"):
        st.html(f"<style>{styles}</style><script>{script}</script>", unsafe_allow_javascript=True)


def show(*parts: object) -> None:
    """Draw the parts as one element."""
    st.html(str(Markup('<div class="wb">{}</div>').format(join(parts, ""))))


def render(template: str, **values: Any) -> Markup:
    """Fill a template of `workbench/ui/templates` or `pages/templates`."""
    return Markup(_templates().get_template(template).render(**values))


def join(parts: Iterable[object], separator: str = " ") -> Markup:
    """Put text and markup side by side."""
    return Markup(separator).join(map(escape, parts))


def link(label: object, url: str, title: str = "") -> Markup:
    """A link to an address made by `workbench.ui.links`."""
    return Markup('<a href="{}" title="{}">{}</a>').format(url, title, label)


def styled(value: object, style: str, title: str = "") -> Markup:
    """Text in any of the styles muted, small, good, bad, warn and nowrap, with a tooltip."""
    tooltip = Markup(' title="{}"').format(title) if title else ""
    return Markup('<span class="{}"{}>{}</span>').format(style, tooltip, value)


def block(value: object, style: str = "") -> Markup:
    """Like `styled`, on a line of its own."""
    return Markup('<div class="{}">{}</div>').format(style, value)


def strong(value: object) -> Markup:
    """Bold text."""
    return Markup("<b>{}</b>").format(value)


def code(value: object) -> Markup:
    """A name or value from the log."""
    return Markup("<code>{}</code>").format(value)


def pill(label: object, style: str = "", title: str = "") -> Markup:
    """A badge. The style is `pass`, `fail`, a severity, a status, or none for grey."""
    return styled(label, f"pill {style}", title)


def badge(name: str, color: str, meaning: str) -> Markup:
    """A name beside its colour, with its meaning as a tooltip."""
    return Markup('<span class="mode" style="--color:{}" title="{}">{}</span>').format(
        color, meaning, name
    )


def outcome(passed: bool | None) -> Markup:
    """A logged outcome as a badge."""
    if passed is None:
        return styled("–", "muted", "The log has no outcome")
    return pill("passed", "pass") if passed else pill("failed", "fail")


def bar(share: float, color: str = palette.ACCENT) -> Markup:
    """A small bar for a table cell."""
    return Markup('<span class="bar"><i style="width:{:.1%};--color:{}"></i></span>').format(
        share, color
    )


def table(
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    numeric: Iterable[str] = (),
    spare: Iterable[str] = (),
) -> None:
    """Draw a short table whose cells may hold links.

    `numeric` names the right-aligned columns, and `spare` those that a narrow window leaves out.
    """
    numeric, spare = set(numeric), set(spare)
    styles = [
        " ".join(["number"] * (one in numeric) + ["wide"] * (one in spare)) for one in columns
    ]
    show(render("table.html", columns=columns, rows=rows, styles=styles))


def tiles(items: Iterable[tuple[str, str, str, str | None]]) -> None:
    """Draw headline figures, each as (label, value, note, address or None)."""
    show(render("tiles.html", tiles=items))


def folded(summary: object, content: object, unfolded: bool = False) -> Markup:
    """A line that unfolds into more."""
    template = '<details{}><summary class="opener">{}</summary><div class="pane">{}</div></details>'
    return Markup(template).format(" open" * unfolded, summary, content)
