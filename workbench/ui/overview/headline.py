"""The top of Overview: one sentence and a row of figures."""

import streamlit as st

from workbench import wording
from workbench.analysis.overview import Overview
from workbench.ui import links, markup, modes, session, text

COUNTED = ("decisive", "recovered", "waste")
"""The severities that rates count."""


def root_cause_link(mode: str, **changes: object) -> str:
    """The failures under the current filter whose root cause has this mode."""
    return links.explore(failed=True, root_only=True, modes=(mode,), **changes)


def finding(summary: Overview) -> list[object]:
    """How much failed and mostly why, as parts of a sentence."""
    total = wording.count(summary.total("trajectories"), "trajectory")
    failures = summary.total("failures")
    if not failures:
        return _without_failures(summary, total)
    link = markup.link(markup.strong(f"{failures:,} of {total}"), links.explore(failed=True))
    parts = [link, " failed. " if summary.total("scored") else " had a decisive finding. "]
    causes = [
        markup.join([modes.badge(mode, root_cause_link(mode)), f"({count:,})"])
        for mode, count in summary.causes_by("mode")[:2]
    ]
    if not causes:
        return [*parts, "No root cause was found; see what could not be checked, below."]
    opening = "The commonest root cause is " if len(causes) > 1 else "The root cause is "
    return [*parts, opening, markup.join(causes, ", then "), "."]


def _without_failures(summary: Overview, total: str) -> list[object]:
    parts: list[object] = [
        f"No failure in {total}." if summary.total("scored") else f"Nothing decisive in {total}."
    ]
    top = summary.modes[0] if summary.modes else None
    if top and top.trajectories:
        badge = modes.badge(top.mode, links.explore(modes=(top.mode,)))
        parts += [" The commonest finding is ", badge, f", in {top.trajectories:,}."]
    return parts


def show_figures(summary: Overview) -> None:
    """Draw the tiles. Those that need logged outcomes give way to others where there are none."""
    total, scored = summary.total("trajectories"), summary.total("scored")
    tiles = [
        (
            "Trajectories",
            f"{total:,}",
            f"in {wording.count(len(summary.runs), 'run')}",
            links.explore(),
        )
    ]
    tiles += _by_outcome(summary) if scored else _by_verdict(summary)
    markup.tiles(tiles)
    bare = total - summary.total("with_reference")
    notes = (
        []
        if scored
        else ["These logs have no outcomes, so a failure here means a decisive finding."]
    )
    if bare:
        notes.append(
            f"There is no reference for {bare:,} of {wording.count(total, 'trajectory')}. "
            "Without one, only faults that show in the log itself are found: "
            "not a missing call, nor a plausible wrong value."
        )
    if notes:
        markup.show(markup.styled(" ".join(notes), "muted small"))


def _by_outcome(summary: Overview) -> list[tuple[str, str, str, str]]:
    scored, passed, failures = (summary.total(name) for name in ("scored", "passed", "failures"))
    unexplained = summary.total("unexplained")
    return [
        (
            "Success rate",
            wording.percent(passed / scored, 1),
            _success_note(summary),
            links.explore(outcome="pass"),
        ),
        (
            "Explained failures",
            f"{failures - unexplained:,}",
            f"of {failures:,} have a root cause",
            links.explore(failed=True, verdict="fail"),
        ),
        (
            "Unexplained failures",
            f"{unexplained:,}",
            "failed, no fault found",
            links.explore(outcome="fail", verdict="pass"),
        ),
        (
            "Suspicious passes",
            f"{summary.total('suspicious'):,}",
            "passed despite a fault",
            links.explore(outcome="pass", verdict="fail"),
        ),
    ]


def _success_note(summary: Overview) -> str:
    note = f"{summary.total('passed'):,} of {summary.total('scored'):,}"
    if len(summary.runs) > 1:
        return f"{note}, all runs"
    return f"{note}; {wording.interval(summary.runs[0].interval)}"


def _by_verdict(summary: Overview) -> list[tuple[str, str, str, str]]:
    total, flagged = summary.total("trajectories"), summary.total("flagged")
    found, calls = summary.total("with_findings"), summary.total("calls")
    return [
        (
            "With a decisive finding",
            f"{flagged:,}",
            f"{wording.percent(flagged / total)} of all",
            links.explore(verdict="fail"),
        ),
        (
            "With any finding",
            f"{found:,}",
            f"{wording.percent(found / total)} of all",
            links.explore(severities=COUNTED),
        ),
        (
            "Failed calls",
            f"{summary.total('failed_calls'):,}",
            f"of {wording.count(calls, 'call')}",
            links.url("tools"),
        ),
    ]


def show_warnings(summary: Overview) -> None:
    """Say which detectors did not load or crashed, since the figures then lack their modes."""
    for source, error in session.workspace().context.plugins.failures.items():
        st.warning(text.markdown(f"The detectors in {source} could not be loaded: {error}"))
    for detector, error in summary.crashes.items():
        st.warning(text.markdown(f"The detector {detector} crashed on some trajectories: {error}"))
