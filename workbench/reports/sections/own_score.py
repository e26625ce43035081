"""How far the verdicts can be trusted on these logs, going by their outcomes."""

from workbench.reports.document import AnyBlock, Grid, Paragraph
from workbench.reports.material import Material
from workbench.reports.text import PageLink, Text, joined, span
from workbench.terms import BASES
from workbench.wording import count, percent

TITLE = "How far to trust the verdicts"
GRADES = "Suspect grades"


def own_score(material: Material) -> list[AnyBlock]:
    """The share of failures and of passes that are flagged, and the evidence weighed anew."""
    blocks = (_by_basis(material), _reweighed(material))
    return [grid for grid in blocks if grid.rows]


def _by_basis(material: Material) -> Grid:
    def flagged(part: int, whole: int, **where: object) -> Text | str:
        link = PageLink(where=where | {"verdict": "fail"})
        words = f"{percent(part / whole)} ({part:,} of {whole:,})" if whole else "–"
        return span(words, link) if part else words

    rows = tuple(
        (
            BASES[one.basis].label,
            flagged(one.failures_flagged, one.failures, outcome="fail", bases=(one.basis,)),
            flagged(one.passes_flagged, one.passes, outcome="pass", bases=(one.basis,)),
        )
        for one in material.scorecard.by_basis
        # A filter on findings would make any detector look perfect.
        if not material.overview.picked
    )
    note = "A verdict never reads its trajectory's outcome, so the outcomes can score the verdicts."
    return Grid("", note, ("Verdicts that rest on", "Failures flagged", "Passes flagged"), rows)


def _reweighed(material: Material) -> Grid:
    rows = tuple(
        (
            joined(
                material.badge(one.mode, PageLink(where={"modes": (one.mode,)})),
                f": {one.kind.replace('_', ' ')}" if one.kind else "",
            ),
            "Decisive" if one.raised else "A hint",
            one.why,
            *(f"{size:,}" for size in (one.trajectories, one.failures, one.passes)),
        )
        for one in material.scorecard.reweighed
    )
    columns = ("Finding", "Counts here as", "Why", "Trajectories", "Failed", "Passed")
    return Grid("Evidence that these logs weigh otherwise", "", columns, rows, 3)


def not_the_agents(material: Material) -> list[AnyBlock]:
    """What the success rate owes to the environment, and perhaps to the grader."""
    card, notes = material.scorecard, list[str]()
    if size := card.environment_failures:
        link = PageLink(where={"outcome": "fail", "owners": ("environment",)})
        notes.append(joined("The environment caused ", span(count(size, "failure"), link), "."))
        rates = card.success_rate(), card.success_rate(without_environment=True)
        if material.overview.has_rate and None not in rates:
            them = "them" if size > 1 else "it"
            with_, without = (percent(rate, 1) for rate in rates)
            notes.append(f"Success is {with_} with {them} and {without} without.")
    if ids := card.suspect_grades:
        some = span(count(len(ids), "failure"), PageLink("overview", {}, {"tab": GRADES}))
        doubt = " the last reply states the expected answer, so the grade may be wrong."
        notes.append(joined("In ", some, doubt))
    return [Paragraph(joined(*notes, between=" "), "note")] if notes else []
