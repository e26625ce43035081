"""The tool report: what to change in the tools' definitions, and each tool's record."""

from collections.abc import Sequence

from classifiers.text.values import show
from workbench.analysis.outcomes import picks_by_result
from workbench.analysis.tools.edits import Change, Edit
from workbench.analysis.tools.report import LEADING, ToolReport, extended
from workbench.analysis.tools.usage import Aspect, Counts, ToolUse
from workbench.reports.document import AnyBlock, Grid, Paragraph, Revision, Wording
from workbench.reports.material import Material
from workbench.reports.text import PageLink, Text, joined, span
from workbench.wording import count, duration, percent, shorten, tail

TITLE = "Tools"
EDITS, PER_TOOL = "Edits", "Per tool"
"""The views of the Tools page that the links open."""

ASPECTS: dict[Aspect, str] = {
    "calls": "Calls",
    "refusals": "Failed",
    "empty": "Found nothing",
    "needless": "Needless",
    "red": "Red checks",
    "confused": "Confused with",
    "argument": "Arguments most often wrong",
    "invented": "Invented names that aim at it",
}
_MISUSE = "What goes wrong"
_TOOLS = 12
_MORE_EDITS = 10
_LONGEST_TEXT = 600


def tool_report(material: Material, every_tool: bool = False) -> list[AnyBlock]:
    """The whole answer; empty if no tool was called."""
    uses = material.tools.uses
    if not uses:
        return []
    shown = uses if every_tool else uses[:_TOOLS]
    rest = [
        Paragraph(f"Not listed: {count(len(uses) - len(shown), 'tool')} with less trouble.", "note")
    ]
    return [
        Paragraph(headline(material)),
        *edits(material),
        per_tool(shown, "Each tool"),
        *rest[: len(uses) - len(shown)],
    ]


def headline(material: Material) -> str:
    """What the leading edits could win."""
    report = material.tools
    if not report.edits:
        return "These logs point to no edit of a tool's definition."
    size = min(len(report.edits), LEADING)
    which = "One edit to the tools bears" if size == 1 else f"{size} edits to the tools bear"
    if not report.reached:
        return f"{which} on calls that went wrong, though on no failure."
    share = percent(report.reached / report.failures)
    return f"{which} on {report.reached:,} of {count(report.failures, 'failure')} ({share})."


def edits(material: Material, more: int = _MORE_EDITS) -> list[AnyBlock]:
    """The leading edits beside today's text, and a line for each of some `more`."""
    report = material.tools
    if not report.edits:
        return []
    blocks: list[AnyBlock] = [
        revision(report, edit, f"{rank}. ") for rank, edit in enumerate(report.edits[:LEADING], 1)
    ]
    caution = "An edit is a proposal until a new run bears it out: a failure may have other causes."
    if picks_by_result(material.selection.filter):
        caution += " Its counts of calls are of all attempts, whatever happened in them."
    blocks.append(Paragraph(caution, "note"))
    if rest := report.edits[LEADING:]:
        rows = tuple(
            (span(one.action, _evidence(one)), one.why, f"{one.failures:,}") for one in rest[:more]
        )
        title = f"{count(len(rest), 'further edit')}" + f", the first {more}" * (len(rest) > more)
        blocks.append(Grid(title, "", ("Edit", "Why", "Failures"), rows, 2))
    return blocks


def revision(report: ToolReport, edit: Edit, rank: str = "") -> Revision:
    """One edit, with its evidence."""
    size = (
        count(edit.failures, "failure") if edit.failures else count(len(edit.members), "trajectory")
    )
    why = joined(edit.why, " Seen in ", span(size, _evidence(edit)), ".")
    rows = tuple(_wording(report, change) for change in edit.changes)
    return Revision(rank + edit.action, why, ("Today", "Proposed"), rows)


def _wording(report: ToolReport, change: Change) -> Wording:
    today = report.today(change)
    place = f"{' › '.join(filter(None, (change.tool, change.parameter)))}: {change.keyword}"
    if change.keyword != "description":
        listed = ", ".join(change.value) if change.keyword == "enum" else show(change.value, 300)
        return Wording(place, "", "", listed)
    before = shorten(str(today or ""), _LONGEST_TEXT)
    return Wording(place, before, extended(before, ""), change.value)


def _evidence(edit: Edit) -> PageLink:
    return PageLink("tools", parameters={"tab": EDITS, "open": (EDITS, edit.action)})


def per_tool(uses: Sequence[ToolUse], title: str = "") -> Grid:
    """A row for each tool. A column that no row fills is left out."""
    rows = list(map(_row, uses))
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    cells = tuple(tuple(row[name] for name in columns) for row in rows)
    return Grid(title, "", tuple(columns), cells, 1 + (_MISUSE in columns))


def _row(use: ToolUse) -> dict[str, str]:
    def link(aspect: Aspect, *name: str) -> PageLink:
        opened = (PER_TOOL, use.tool, aspect, *name)
        return PageLink("tools", parameters={"tab": PER_TOOL, "open": opened})

    def share(aspect: Aspect, size: int) -> str:
        part = span(f"\u00a0({percent(size / max(use.calls, size, 1))})", style="muted small")
        return joined(span(f"{size:,}", link(aspect)), part) if size else ""

    def named(aspect: Aspect, name: str, size: int) -> Text:
        values = use.wrong_values.get(name, ()) if aspect == "argument" else ()
        example = span(f" as {shorten(values[0], 28)}", style="muted small") if values else ""
        return joined(span(f"{tail(name, 32)} ({size:,})", link(aspect, name)), example)

    def names(opening: str, aspect: Aspect, counts: Counts) -> str:
        listed = joined(*(named(aspect, *one) for one in counts), between=", ")
        return listed and joined(opening, listed, ".")

    via = span(f" in {shorten(use.via, 40)}", style="muted small") if use.via else ""
    cells = (
        span(f"{use.calls:,}", link("calls")) if use.calls else "0",
        share("refusals", use.refusals),
        share("empty", use.empty),
        share("needless", use.needless),
        share("red", use.red),
    )
    times = map(duration, use.seconds) if use.seconds else ("", "")
    return {
        "Tool or operation": joined(shorten(use.tool, 60), via),
        _MISUSE: joined(
            names("Confused with ", "confused", use.confused_with),
            names("Wrong ", "argument", use.wrong_arguments),
            names("Miscalled ", "invented", use.invented_names),
            between=" ",
        ),
        **dict(zip(ASPECTS.values(), cells, strict=False)),
        **dict(zip(("Median time", "95th percentile"), times, strict=True)),
    }
