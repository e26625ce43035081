"""The filter bar. The URL holds the filter: widgets are set from it, and write back to it."""

from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import cycle
from typing import Any

import streamlit as st

from classifiers.taxonomy import SEVERITIES
from workbench import wording
from workbench.analysis import explore
from workbench.analysis.timeline import iso, time_span
from workbench.store.filters import FACETS, moment_of
from workbench.terms import OWNERS
from workbench.ui import chips, links, markup, modes, session, text
from workbench.ui.saved_views import saved_views

_OUTCOMES = {"pass": "Passed", "fail": "Failed", "unknown": "Not logged"}
_VERDICTS = {"fail": "A decisive finding", "pass": "No fault was found that fails the task"}
_TERMS = (
    ("Ending", "stops", "stop"),
    ("The verdict rests on", "bases", "basis"),
    ("The grader says", "graders", "grader_kind"),
    ("The patch", "placements", "placement"),
    ("The right file was", "reaches", "reach"),
    ("In the way", "obstacles", "obstacle"),
)
_LATEST = {"15 minutes": 900, "hour": 3600, "day": 86400, "week": 604800}


def filter_bar(page: str) -> None:
    """Draw the controls, and under them the count and a chip for each further condition."""
    everything = session.everything()
    runs = [run.name for run in everything.snapshot.runs]
    with st.container(key="filter-bar", gap="xsmall"):
        with st.container(horizontal=True, gap="xsmall", vertical_alignment="top"):
            st.text_input(
                "Search",
                placeholder="Search the logs",
                icon=":material/search:",
                label_visibility="collapsed",
                **_bound("text"),
            )
            _several("Run", "runs", runs, session.run_label, placeholder="All runs")
            _one("Outcome", "outcome", _OUTCOMES, width=140, label_visibility="collapsed")
            _several("Mode", "modes", modes.known(), modes.label, placeholder="Any mode")
            more = st.popover("More", icon=":material/tune:", key="filter-more", on_change="rerun")
            if more.open:
                with more.container(width=520):
                    _more(page)
            saved_views()
        chips.show(page)


def _more(page: str) -> None:
    everything = session.everything()
    left, right = st.columns(2)
    with left:
        _several("Severity", "severities", SEVERITIES, str.capitalize)
        _one("Verdict", "verdict", _VERDICTS)
    with right:
        _several("Tool", "tools", session.cached(explore.tool_names, everything))
        _several("Owner of the root cause", "owners", OWNERS, str.capitalize)
    _evidence()
    if everything.snapshot.overlay.readings:
        left, right = st.columns(2)
        with left:
            _several("Explained by", "explained", FACETS["explained"].choices, str.capitalize)
        right.text_input("A reading's cause or reader holds", **_bound("reading"))
    _times(page)
    _metadata(session.cached(explore.metadata_keys, everything))
    if pairs := session.cached(explore.label_pairs, everything):
        _several("Tags, reviews and the judge's answers", "labels", pairs, chips.label_words)
    with st.container(horizontal=True):
        st.toggle("Root causes only", **_bound("root_only"))
        st.toggle("Ignore reviews", **_bound("raw"))


def _evidence() -> None:
    """The facets that only some logs have appear where the workspace can use them."""
    everything, where = session.everything(), session.current_filter()
    facets: list[tuple[str, str, list[str], Callable[[Any], str]]] = [
        (
            label,
            field,
            session.cached(explore.values_in_use, everything, column),
            chips.namer(field),
        )
        for label, field, column in _TERMS
    ]
    facets += [
        ("Agent", "agents", session.cached(explore.agent_names, everything), str),
        ("Operation", "operations", session.cached(explore.operation_names, everything), str),
    ]
    offered = [facet for facet in facets if facet[2] or getattr(where, facet[1])]
    for column, facet in zip(cycle(st.columns(2)), offered):
        with column:
            _several(*facet)


def _times(page: str) -> None:
    where, span = session.current_filter(), session.cached(time_span, session.everything())
    if not (span or where.since or where.until):
        return

    def apply(field: str) -> None:
        chosen = st.session_state[f"filter-{field}"]
        session.set_filter(
            session.current_filter().replace(**{field: chosen.isoformat() if chosen else ""})
        )

    for column, field in zip(st.columns(2), ("since", "until"), strict=True):
        written = getattr(where, field)
        st.session_state[f"filter-{field}"] = (
            datetime.fromisoformat(iso(moment_of(written))) if written else None
        )
        column.datetime_input(
            f"{field.capitalize()} (UTC)",
            None,
            datetime.min,
            datetime.max,
            key=f"filter-{field}",
            on_change=apply,
            args=(field,),
        )
    latest = [
        markup.link(words, links.url(page, where.replace(since=iso(span[1] - seconds), until="")))
        for words, seconds in _LATEST.items()
        if span and span[1] - seconds > span[0]
    ]
    if latest:
        markup.show(
            markup.styled(
                markup.join(["The latest ", markup.join(latest, " · ")], ""), "small muted"
            )
        )


def _metadata(keys: list[str]) -> None:
    if not keys:
        return
    left, right = st.columns(2)
    name = left.selectbox("Metadata", keys, key="filter-key", persist_state="session")
    key = f"filter-metadata-{name}"
    chosen = [value for other, value in session.current_filter().metadata if other == name]
    values = session.cached(explore.metadata_values, session.everything(), name)

    def apply() -> None:
        where = session.current_filter()
        kept = [pair for pair in where.metadata if pair[0] != name]
        added = [(name, value) for value in st.session_state[key]]
        session.set_filter(where.replace(metadata=(*kept, *added)))

    st.session_state[key] = chosen
    right.multiselect(
        f"Value of {text.markdown(wording.shorten(name, 30))}",
        list(dict.fromkeys([*values, *chosen])),
        key=key,
        on_change=apply,
        placeholder="Any",
        accept_new_options=len(values) == explore.MAX_VALUES,
    )


def _one(label: str, field: str, choices: dict[str, str], **style: Any) -> None:
    st.selectbox(
        label,
        choices,
        index=None,
        format_func=choices.__getitem__,
        placeholder=f"Any {label.lower()}",
        **_bound(field),
        **style,
    )


def _several(
    label: str,
    field: str,
    options: Iterable[Any],
    name: Callable[[Any], str] = str,
    placeholder: str | None = None,
) -> None:
    """A multiselect, whose placeholder (if it has one) stands in for its label."""
    # A link may name a value that the workspace lacks; it must stay visible and removable.
    offered = list(dict.fromkeys([*options, *getattr(session.current_filter(), field)]))
    st.multiselect(
        label,
        offered,
        format_func=name,
        placeholder=placeholder or "Any",
        label_visibility="collapsed" if placeholder else "visible",
        select_all=False,
        wrap=True,
        **_bound(field),
    )


def _bound(field: str) -> dict[str, Any]:
    """The arguments that tie a widget to a field of the filter."""
    key = f"filter-{field}"
    value = getattr(session.current_filter(), field)
    st.session_state[key] = list(dict.fromkeys(value)) if isinstance(value, tuple) else value

    def apply() -> None:
        chosen = st.session_state[key]
        changed = tuple(chosen) if isinstance(chosen, list) else chosen
        session.set_filter(session.current_filter().replace(**{field: changed}))

    return {"key": key, "on_change": apply}
