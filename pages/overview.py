"""How did each run do, why did it fail, and what should I fix first?"""

import shlex

import streamlit as st
from markupsafe import Markup

from pages.overview_parts import pictures, tables
from pages.overview_parts.over_time import show_timeline
from pages.overview_parts.patterns import show_causes
from workbench.analysis.timeline import timeline
from workbench.reports.document import AnyBlock
from workbench.reports.sections import changes, findings, opening, own_score, problems, readings
from workbench.review.journal import revision
from workbench.store.selection import Selection
from workbench.ui import blocks, links, markup, page, session
from workbench.ui.health import show_health
from workbench.ui.listing import show_members
from workbench.ui.running import offer_samples


def show_fix_first(selection: Selection) -> None:
    """Draw the costliest problems, and apart from them those that are not the agent's."""
    with st.spinner("Grouping the failures by cause"):
        answer = session.cached(_fix_first, selection, revision(selection.workspace))
    page.section("Fix first")
    with st.container(key="fix-first", gap="xsmall"):
        blocks.show(answer)
    if offer := session.cached(_offer, selection):
        with st.container(border=True, key="read-next", gap="xsmall"):
            blocks.show(offer)
            server = shlex.join(["workbench", "mcp", "--workspace", str(selection.workspace.path)])
            st.code(f"claude mcp add workbench -- {server}", language=None, wrap_lines=True)
            others = "For Codex, write codex for claude. Any other MCP client runs what follows --."
            markup.show(markup.styled(others, "muted small"))


def _offer(selection: Selection) -> list[AnyBlock]:
    return readings.offer(blocks.material(selection))


def _fix_first(selection: Selection, _revision: str) -> list[AnyBlock]:
    """The revision is an argument so that a new one, which may bring new names, is not cached."""
    return problems.fix_first(blocks.material(selection), linked=True)


def main() -> None:
    """Draw the page."""
    if not session.snapshot().runs:
        page.header("Overview", "Find out why your agents fail. This workspace has no runs yet.")
        page.empty(
            "Start with your own logs",
            markup.link("Import logs", links.url("import")),
            " here, or name them when you start: ",
            markup.code("workbench serve runs/"),
            ". Messages alone are enough; tools, outcomes and references let more be checked.",
        )
        offer_samples()
        st.stop()
    page.require_trajectories("Overview")
    selection = session.selection()
    material = blocks.material(selection)
    summary = material.overview
    page.header("Overview")
    blocks.show(opening.opening(material))
    show_health(selection, brief=True)
    priorities = st.container()
    if funnel := changes.changes(material):
        page.section(changes.TITLE)
        blocks.show(funnel)
    pictures.show_pictures(summary)
    # Where few trajectories have times, the charts would say little about the selection.
    timed = session.cached(timeline, selection)
    aside = timed is not None and 2 * timed.untimed > summary.total("trajectories")
    over_time = st.container()
    markup.show(Markup('<div id="tabs"></div>'))
    present = {
        "Kinds of root cause": summary.causes,
        "Over time": aside,
        "Unexplained failures": summary.total("unexplained"),
        "Suspicious passes": summary.total("suspicious"),
        own_score.GRADES: (doubted := material.scorecard.suspect_grades),
        own_score.TITLE: (scored := own_score.own_score(material)),
    }
    tabs = {
        "Runs": lambda: tables.show_runs(material),
        "Kinds of root cause": lambda: blocks.show(findings.kinds(material)),
        "All findings": lambda: blocks.show(findings.all_findings(material)),
        "Patterns": lambda: show_causes(selection),
        "Over time": lambda: show_timeline(selection),
        "Unexplained failures": lambda: tables.show_unexplained(summary),
        "Suspicious passes": tables.show_suspicious,
        own_score.GRADES: lambda: show_members(doubted, key="suspect-grades"),
        own_score.TITLE: lambda: blocks.show(scored),
        "Not checked": lambda: blocks.show(findings.not_checked(material)),
    }
    page.tabs({name: draw for name, draw in tabs.items() if present.get(name, True)})
    # Drawn last, so that the rest can be read while a large selection is grouped.
    if summary.total("failures"):
        with priorities:
            show_fix_first(selection)
    if not aside:
        with over_time:
            show_timeline(selection)


main()
