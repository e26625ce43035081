"""Patterns that show only across trajectories, for Overview."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from workbench import palette
from workbench.analysis.causes.caps import capped_results
from workbench.analysis.causes.contrasts import Contrast, ContrastSide, contrasts
from workbench.analysis.causes.suspects import scores_without, suspect_references
from workbench.analysis.causes.twins import twin_gaps
from workbench.analysis.outcomes import picks_by_result
from workbench.analysis.overview import overview
from workbench.analysis.statistics import ALPHA
from workbench.store.selection import Selection
from workbench.ui import links, markup, page, session
from workbench.wording import count, percent

_CONTRASTS_SHOWN = 8
_DIFFERENTLY = "What failing runs do differently"


def show_causes(selection: Selection) -> None:
    """Draw suspect references, capped results, contrasts and twins. None changes a verdict."""
    with st.spinner("Comparing trajectories"):
        _contrasts(selection)
        _suspects(selection)
        _caps(selection)
        _twins(selection)


def _contrasts(selection: Selection) -> None:
    if picks_by_result(selection.filter):
        page.section(_DIFFERENTLY, "This needs whole runs, and the filter picks by what happened.")
        return
    result = session.cached(contrasts, selection)
    if not (result.tested or result.conduct):
        note = "This needs several passes and failures, with logged outcomes or references."
        page.section(_DIFFERENTLY, note)
        return
    tested = count(result.tested + len(result.conduct), "comparison")
    tested += f" over {count(result.trajectories, 'trajectory')}"
    page.section(
        _DIFFERENTLY,
        "No behaviour stands out. " * (not result.clear()),
        f"Associations, not proven causes: {tested}, "
        "within a task where it has both outcomes. Runs that were cut short are left out.",
    )
    shown = [*result.found[:_CONTRASTS_SHOWN], *result.conduct]
    figures = ("Pass", "Others pass", "Difference", "p, corrected")
    if shown:
        markup.table(("Trajectories that…", "Among", *figures), map(_contrast_row, shown), figures)


def _contrast_row(contrast: Contrast) -> tuple[object, ...]:
    tone = "good" if contrast.difference > 0 else "bad"
    clear = contrast.p_value < ALPHA
    p_value = "<0.001" if contrast.p_value < 0.001 else f"{contrast.p_value:.3f}"
    return (
        markup.strong(contrast.behaviour) if clear else contrast.behaviour,
        markup.styled(contrast.tasks, "muted"),
        _side(contrast.present),
        _side(contrast.absent),
        markup.styled(f"{100 * contrast.difference:+.0f} points", tone if clear else "muted"),
        p_value if clear else markup.styled(f"{p_value}, could be chance", "muted"),
    )


def _side(side: ContrastSide) -> Markup:
    label = f"{side.passes:,} of {len(side.members):,}"
    link = markup.link(label, links.chosen(side.members))
    return markup.join([link, markup.bar(side.rate, palette.PASS)], "\N{EN SPACE}")


def _suspects(selection: Selection) -> None:
    suspects = session.cached(suspect_references, selection)
    if not suspects and not session.cached(overview, selection).total("with_reference"):
        return
    if not suspects:
        note = "None found. It takes three runs, of two models, that deviate alike on three tasks."
        page.section("Suspect references", note)
        return
    page.section("Suspect references", "These failures stay failures, and their owner is the task.")
    for suspect in suspects:
        markup.show(suspect.summary, " ", _linked(suspect.members, "failure"))
    rows = [
        (
            session.run_label(score.run),
            _score(score.passes, score.trajectories),
            _score(score.passes_without, score.trajectories_without),
        )
        for score in session.cached(scores_without, selection)
    ]
    figures = ("Success on all tasks", "Success without those tasks")
    if rows:
        markup.table(("Run", *figures), rows, figures)


def _score(passes: int, total: int) -> Markup:
    rate = markup.strong(percent(passes / total if total else None, 1))
    return markup.join([rate, markup.styled(f"{passes:,} of {total:,}", "muted small")])


def _caps(selection: Selection) -> None:
    caps = session.cached(capped_results, selection)
    if not caps:
        return
    page.section("Capped results", "These point at the tool, which may hide what the agent needs.")
    for cap in caps:
        markup.show(cap.summary, " ", _linked(cap.members, "failure"))


def _twins(selection: Selection) -> None:
    gaps = session.cached(twin_gaps, selection)
    if not gaps:
        return
    page.section(
        "Missed intent",
        "Tasks that pass in plain words and fail when worded indirectly. "
        "The reverse case shows how much of that is chance.",
    )
    rows = [
        (
            session.run_label(gap.run),
            f"{gap.pairs:,}",
            _linked([pair.hard for pair in gap.hard_only], "pair"),
            _linked([pair.hard for pair in gap.intent_misses], "pair"),
            count(gap.simple_only, "pair"),
            f"{'yes' if gap.p_value < ALPHA else 'not shown'} (p = {gap.p_value:.2g})",
        )
        for gap in gaps
    ]
    figures = (
        "Twins",
        "Only hard fails",
        "…with other tools",
        "Only simple fails",
        "Beyond chance",
    )
    markup.table(("Run", *figures), rows, figures)


def _linked(trajectory_ids: Sequence[str], noun: str) -> Markup | str:
    label = count(len(trajectory_ids), noun)
    if not trajectory_ids:
        return label
    return markup.styled(markup.link(label, links.chosen(trajectory_ids)), "nowrap")
