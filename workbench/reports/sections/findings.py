"""The tables of a diagnosis: the runs, the root causes, all findings, and what was not checked."""

from classifiers.taxonomy import SEVERITIES
from workbench import palette
from workbench.analysis.overview import ModeRate, RunSummary, Unchecked
from workbench.analysis.statistics import wilson
from workbench.reports.document import AnyBlock, Bullets, Grid, Paragraph
from workbench.reports.material import Material
from workbench.reports.text import PageLink, joined, number, span
from workbench.wording import interval, percent, shorten

_EXAMPLES = 5
_GAPS = 15


def runs(material: Material) -> Grid:
    """A row for each run. A column that no run's log can fill is left out."""
    rows = [_run_row(material, run) for run in material.overview.runs]
    columns = tuple(name for name in rows[0] if any(row[name] for row in rows))
    return Grid("", "", columns, tuple(tuple(row[name] or "–" for name in columns) for row in rows))


def _run_row(material: Material, run: RunSummary) -> dict[str, str]:
    summary, own = material.overview, {"runs": (run.run,)}
    rated, graded = not summary.picked, run.scored - run.broken
    success = span(percent(run.success_rate, 1), PageLink(where=own | {"outcome": "pass"}))
    by_outcome = {
        "Success": joined(success, span(f" {interval(run.interval)}", style="muted small spread"))
        if rated
        else "",
        "Without a broken grader": percent(run.passed / graded if graded else None, 1)
        * (rated and bool(summary.total("broken"))),
        "Unexplained": number(run.unexplained, **own, **summary.conditions()),
        "Suspicious passes": number(run.suspicious, **own, outcome="pass", verdict="fail"),
    }
    left_out = material.unrated.get(run.run)
    return {
        "Run": span(material.label(run.run), PageLink("overview", own), meaning=run.run),
        "Trajectories": number(run.trajectories, **own),
        "Failures": number(run.failures, **own, failed=True),
        **(by_outcome if run.scored else dict.fromkeys(by_outcome, "")),
        "Not in the rate": span(f"{left_out.size:,}", meaning=left_out.phrase())
        if left_out
        else "",
    }


def kinds(material: Material) -> list[AnyBlock]:
    """Each mode of root cause, with the kinds that it splits into."""
    summary, rows = material.overview, []
    for mode, size in summary.causes_by("mode"):
        where = summary.conditions(mode)
        parts = (
            span(f"{kind.replace('_', ' ')} {part:,}", PageLink(where=where | {"kinds": (kind,)}))
            for kind, part in summary.causes_by("kind", mode=mode)
            if kind
        )
        share = percent(size / summary.total("failures"))
        rows.append(
            (material.badge(mode), joined(*parts, between=" · "), number(size, **where), share)
        )
    columns = ("Root cause", "Kinds", "Failures", "Share")
    return [Grid("", "", columns, tuple(rows), 2)] if rows else []


def first_examples(material: Material) -> list[AnyBlock]:
    """The first failure of each of the commonest root causes."""
    query = """
        SELECT root_mode, arg_min((run, task_id, trial, root_message, root_summary), position)
        FROM trajectories WHERE failed AND root_mode IS NOT NULL GROUP BY 1
    """
    firsts, items = dict(material.selection.rows(query)), []
    for mode, _ in material.overview.causes_by("mode")[:_EXAMPLES]:
        run, task, trial, message, summary = firsts[mode]
        step = "" if message is None else f", message {message}"
        place = f"{material.label(run)}, task {task}, trial {trial}{step}"
        items.append(f"{material.mode(mode).label}: {place}. {shorten(summary, 240)}")
    return [Bullets("", tuple(items))] if items else []


def all_findings(material: Material) -> list[AnyBlock]:
    """Every mode's rate over the trajectories in which it could be checked."""
    if not material.overview.modes:
        return [Paragraph("No findings.", "note")]
    note = (
        "Trajectories with a finding of each mode, root cause or not, out of those in which it "
        "could be checked. One trajectory can be in several rows. Hints are not in the rate."
    )
    columns = (
        "Mode",
        "Rate and 95% interval",
        "Found",
        "Checked",
        *map(str.capitalize, SEVERITIES),
    )
    rows = tuple(_mode_row(material, rate) for rate in material.overview.modes)
    return [Grid("", note, columns, rows, 2)]


def _mode_row(material: Material, rate: ModeRate) -> tuple[str, ...]:
    shown = span("could not be checked in full", style="muted small")
    if rate.rate is not None:
        counts = f"{rate.found_in_checked:,} of the {rate.checked:,} that could be checked"
        look = {"share": rate.rate, "color": palette.mode_color(rate.mode), "meaning": counts}
        bounds = f" {interval(wilson(rate.found_in_checked, rate.checked))}"
        shown = joined(
            span(percent(rate.rate, 1), None, **look), span(bounds, style="muted small spread")
        )
    modes = (rate.mode,)
    return (
        material.badge(rate.mode),
        shown,
        number(rate.trajectories, modes=modes),
        f"{rate.checked:,}",
        *(
            number(rate.severities.get(one, 0), modes=modes, severities=(one,))
            for one in SEVERITIES
        ),
    )


def not_checked(material: Material) -> list[AnyBlock]:
    """What could not be checked, and why. Such a mode is unknown, not absent."""
    total = material.overview.total("trajectories")

    def row(gap: Unchecked) -> tuple[str, ...]:
        link = PageLink(where={} if gap.trajectories == total else {"unchecked": gap.reason})
        return (
            shorten(gap.reason[:1].upper() + gap.reason[1:], 200),
            joined(*map(material.badge, gap.modes), between=", "),
            span(f"{gap.trajectories:,} of {total:,}", link),
        )

    rows = tuple(map(row, material.overview.gaps[:_GAPS]))
    if not rows:
        return [Paragraph("Every detector ran on every trajectory.", "note")]
    return [Grid("", "", ("Why", "Modes not checked", "Trajectories"), rows, 2)]
