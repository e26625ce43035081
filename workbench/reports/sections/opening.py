"""The headline: how much failed and mostly why, the main figures, and what tempers them."""

from workbench.analysis.outcomes import PICKED, Outcomes, Unrated
from workbench.analysis.overview import Overview
from workbench.config import refusals
from workbench.reports.document import AnyBlock, Paragraph, Tile, Tiles
from workbench.reports.material import Material
from workbench.reports.sections.changes import suspect_passes
from workbench.reports.sections.own_score import not_the_agents
from workbench.reports.text import PageLink, Text, joined, span
from workbench.terms import COUNTED
from workbench.wording import count, interval, percent

_NOTABLE_SHARE = 0.02
_MOST_TILES = 6


def opening(material: Material) -> list[AnyBlock]:
    """What a reader who stops here should know."""
    summary = material.overview
    size = summary.total("trajectories")
    tiles = [_tile("Trajectories", f"{size:,}", f"in {count(len(summary.runs), 'run')}")]
    tiles += _by_outcome(summary) if summary.outcomes.logged else _by_verdict(summary)
    del tiles[:-_MOST_TILES]  # The headline has the number of trajectories too.
    return [Paragraph(headline(material), "lead"), Tiles(tuple(tiles)), *caveats(material)]


def headline(material: Material) -> Text:
    """How much failed and mostly why, in two sentences."""
    return joined(how_many_failed(material.overview.outcomes), _why(material), between=" ")


def how_many_failed(found: Outcomes) -> Text:
    """The first of those sentences."""
    parts = found.phrases()
    return joined(
        *(span(w, PageLink(where=where), style="strong") if where else w for w, where in parts)
    )


def _why(material: Material) -> str:
    summary = material.overview
    if not summary.total("failures"):
        top = next((rate for rate in summary.modes if rate.trajectories), None)
        if top is None:
            return ""
        named = material.badge(top.mode, PageLink(where={"modes": (top.mode,)}))
        return joined("The commonest finding is ", named, f", in {top.trajectories:,}.")
    found, unexplained = summary.explanations(), summary.total("unexplained")
    if read := summary.total("read"):
        by_reading = span(f"{read:,}", PageLink(where={"explained": ("reading",)}))
        if not found or read > found[0].failures:
            left = span(f"{unexplained:,}", PageLink(where=summary.conditions()))
            rest = joined(", and nothing explains ", left) if unexplained else ""
            return joined("Readings explain ", by_reading, rest, ".")
    if not found:
        return "No root cause was found; see what could not be checked."
    causes = [
        joined(material.cause(mode, grader), f" ({size:,}{', says the grader' * bool(grader)})")
        for mode, grader, size in found[:2]
    ]
    which = "commonest" if found[1:] else "only"
    if 2 * unexplained > summary.total("failures"):
        left = span(f"{unexplained:,} are unexplained", PageLink(where=summary.conditions()))
        return joined("Of those, ", left, f"; the {which} cause found is ", causes[0], ".")
    noun = "root cause" if all(one.mode for one in found[:2]) else "cause"
    if not found[1:]:
        noun += " found" * bool(unexplained)
    elif (level := sum(one.failures == found[0].failures for one in found)) > 1:
        others = f", level with {level - 2} more" * (level > 2)
        return joined(f"The commonest {noun}s are ", joined(*causes, between=" and "), f"{others}.")
    return joined(f"The {which} {noun} is ", joined(*causes, between=", then "), ".")


def _tile(label: str, value: str, note: str, page: str = "explore", /, **where: object) -> Tile:
    return Tile(label, span(value, PageLink(page, where)), note)


def _by_outcome(summary: Overview) -> list[Tile]:
    scored, passed, failed = (
        summary.total("scored"),
        summary.total("passed"),
        summary.outcomes.failed,
    )
    unexplained, graded = summary.total("unexplained"), summary.total("graded")
    read = summary.total("read")
    explained = failed - unexplained - graded - read
    spread = "all runs" if len(summary.runs) > 1 else interval(summary.runs[0].interval)
    success = ("Success rate", percent(passed / scored, 1), f"{passed:,} of {scored:,}; {spread}")
    if summary.picked:
        success = ("Passed", f"{passed:,}", f"of {scored:,} selected")
    tiles = [_tile(*success, outcome="pass")]
    if explained or (failed and not graded):
        note = f"of {count(failed, 'failure')}"
        label = "Explained by a finding"
        unread = {"explained": ("finding",)} if read else {}
        tiles.append(_tile(label, f"{explained:,}", note, outcome="fail", verdict="fail", **unread))
    if read:
        by_reading = ("By a reading", f"{read:,}", "a person or a model read it")
        tiles.append(_tile(*by_reading, outcome="fail", explained=("reading",)))
    if graded:
        where = summary.conditions() | {"graders": tuple(one.value for one in summary.graders)}
        where |= {"explained": ("grader",)} if summary.has_readings else {}
        tiles.append(_tile("By the grader alone", f"{graded:,}", "no finding says why", **where))
    suspicious = (
        "Suspicious passes",
        f"{summary.total('suspicious'):,}",
        "with a decisive finding",
    )
    return [
        *tiles,
        _tile(
            "Unexplained failures",
            f"{unexplained:,}",
            "failed, no fault found",
            **summary.conditions(),
        ),
        _tile(*suspicious, outcome="pass", verdict="fail"),
    ]


def _by_verdict(summary: Overview) -> list[Tile]:
    def share(label: str, field: str, **where: object) -> Tile:
        size = summary.total(field)
        note = f"{percent(size / summary.total('trajectories'))} of all"
        return _tile(label, f"{size:,}", note, "explore", **where)

    calls = f"of {count(summary.total('calls'), 'call')}"
    return [
        share("With a decisive finding", "flagged", verdict="fail"),
        share("With any finding", "with_findings", severities=COUNTED),
        _tile("Failed calls", f"{summary.total('failed_calls'):,}", calls, "tools"),
    ]


def caveats(material: Material) -> list[AnyBlock]:
    """What would mislead if it were left out, the gravest first."""
    summary, workspace = material.overview, material.selection.workspace
    warnings: list[str] = [PICKED] * summary.picked + refusals(workspace.settings_file)
    warnings += [f"The detector {name} crashed: {why}" for name, why in summary.crashes.items()]
    notes: list[str] = [Unrated.total(material.unrated.values()).sentence()] * (not summary.picked)
    if not summary.outcomes.logged:
        notes.append("These logs have no outcomes, so a failure here means a decisive finding.")
    if words := summary.broken_note():
        broken = span(words, PageLink(where={"graders": ("grader_broke",)}))
        telling = summary.total("broken") >= _NOTABLE_SHARE * summary.total("scored")
        (warnings if telling else notes).append(broken)
    note = joined(*notes, summary.basis_note(), between=" ")
    return [
        *(Paragraph(one, "warning") for one in warnings),
        *[Paragraph(note, "note")] * bool(note),
        *suspect_passes(material),
        *not_the_agents(material),
    ]
