"""Failure modes as pages show them: a plain name, a colour, and the definition within reach."""

from collections.abc import Iterable
from typing import Any

import streamlit as st
from markupsafe import Markup

from classifiers.taxonomy import Mode
from workbench import palette
from workbench.analysis.explore import has_graders
from workbench.analysis.overview import cause_conditions
from workbench.terms import GRADERS
from workbench.ui import links, markup, session


def known() -> dict[str, Mode]:
    """The built-in modes and those of the workspace's own detectors."""
    return session.workspace().context.modes


def describe(mode: str) -> Mode:
    """A mode's record, even if the detector that raised it has since been removed."""
    return known().get(mode) or Mode(mode, mode.replace("_", " ").capitalize(), "")


def label(mode: str) -> str:
    """The plain name."""
    return describe(mode).label


def badge(mode: str, url: str | None = None) -> Markup:
    """The name beside its colour, with the definition as a tooltip; a link if given `url`."""
    found = describe(mode)
    return _badge(found.label, palette.mode_color(mode), found.definition, url)


def grader_badge(kind: str, url: str | None = None) -> Markup:
    """The same for a kind of grader's evidence."""
    meaning = f"By the grader. {GRADERS[kind].meaning}"
    return _badge(GRADERS[kind].label, palette.GRADERS[kind], meaning, url)


def _badge(name: str, color: str, meaning: str, url: str | None) -> Markup:
    drawn = markup.badge(name, color, meaning)
    return drawn if url is None else markup.link(drawn, url)


def glossary(shown: Iterable[str]) -> None:
    """Draw a button that opens the definitions of these modes."""
    rows = [(badge(mode), describe(mode).definition) for mode in dict.fromkeys(shown)]
    with st.popover("What the modes mean", icon=":material/help:", type="tertiary"):
        markup.table(("Mode", "Meaning"), rows)


def cause_link(mode: str | None, grader: str | None, **changes: object) -> str:
    """The failures that this mode explains, or else only this grader's kind, or else nothing."""
    return links.explore(**_conditions(mode, grader), **changes)


def cause_badge(mode: str | None, grader: str | None) -> Markup:
    """A link to those failures."""
    url = cause_link(mode, grader)
    if mode:
        return badge(mode, url)
    return grader_badge(grader, url) if grader else markup.link("Unexplained", url)


def unexplained() -> dict[str, Any]:
    """The conditions for a logged failure that neither a finding nor a grader explains."""
    return _conditions(None, None)


def _conditions(mode: str | None, grader: str | None) -> dict[str, Any]:
    graded = session.cached(has_graders, session.everything())
    return cause_conditions(mode, grader, graded, bool(session.snapshot().overlay.readings))
