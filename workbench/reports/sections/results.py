"""How the runs did, and what a judge model and the reviews add."""

from collections import Counter

from msgspec.structs import replace

from workbench import palette
from workbench.analysis.metrics.reliability import reliability
from workbench.analysis.precision import precisions
from workbench.analysis.rules.standing import Side, standings
from workbench.judge.results import summarise
from workbench.reports.document import AnyBlock, Bar, Bars, Bullets, Grid, Paragraph
from workbench.reports.material import Material
from workbench.terms import GRADERS, STOPS, by_grader
from workbench.wording import count, interval, percent, shorten

_CHARTED_RUNS = 30
_NOTES = 20


def charts(material: Material) -> list[AnyBlock]:
    """Success by run, root causes, graders and endings."""
    blocks = (
        _success(material),
        _trials(material),
        _causes(material),
        *(replace(grid, title="What the grader said") for grid in graders(material)),
        *(replace(grid, title="How the runs ended") for grid in endings(material)),
    )
    return [block for block in blocks if block]


def _success(material: Material) -> Bars | None:
    scored = [run for run in material.overview.runs if run.scored]
    if len(scored) < 2 or material.overview.picked:
        return None
    bars = tuple(
        Bar(
            material.label(run.run),
            run.passed / run.scored,
            percent(run.success_rate, 1),
            f"{run.passed:,} of {run.scored:,}; {interval(run.interval)}",
            palette.PASS,
            run.interval,
        )
        for run in sorted(scored, key=lambda run: -run.passed / run.scored)[:_CHARTED_RUNS]
    )
    note = "By the logged outcome, with 95% intervals."
    if not material.overview.same_tasks:
        note += " The runs attempted different tasks, so the bars do not rank them."
    if len(bars) < len(scored):
        note += f" The best {len(bars)} of {len(scored)} runs."
    return Bars("Success by run", note, bars)


def _trials(material: Material) -> Grid | None:
    if material.overview.picked:
        return None
    rows = []
    for run, result in reliability(material.selection).items():
        k = max((k for k, tasks in result.tasks_at_k.items() if tasks == result.tasks), default=0)
        if k > 1:
            shares = (result.success_rate, result.pass_hat_k[k], result.pass_at_k[k])
            rows.append((run, f"{result.tasks:,}", str(k), *(percent(one, 1) for one in shares)))
    columns = ("Run", "Tasks", "k", "One trial passes", "All k pass", "Any of k passes")
    return Grid("Reliability over repeated trials", "", columns, tuple(rows)) if rows else None


def _causes(material: Material) -> Bars | None:
    summary = material.overview
    counts = [
        (
            material.mode(mode).label if mode else by_grader(grader or ""),
            size,
            palette.cluster_color(mode, grader),
        )
        for mode, grader, size in summary.explanations()
    ]
    if not summary.causes:
        return None
    if read := summary.total("read"):
        counts.append(("Explained by a reading", read, palette.ACCENT))
    if unexplained := summary.total("unexplained"):
        counts.append(("Unexplained", unexplained, palette.NEUTRAL))
    longest, failures = max(size for _, size, _ in counts), summary.total("failures")
    bars = tuple(
        Bar(label, size / longest, f"{size:,}", percent(size / failures), color)
        for label, size, color in counts
    )
    note = f"Each of the {count(failures, 'failure')} counts once, by its first decisive finding"
    by_graders = " or, without one, by what its grader said" * bool(summary.graded)
    return Bars("Root causes", f"{note}{by_graders}.", bars)


def graders(material: Material) -> list[Grid]:
    """What the harness's own tests, verifier or judge said."""
    parts = material.overview.graders
    rows = tuple((*GRADERS[one.value], f"{one.trajectories:,}") for one in parts)
    return [Grid("", "", ("Kind", "Meaning", "Attempts"), rows, 2)] if rows else []


def endings(material: Material) -> list[Grid]:
    """How the runs ended, unless all finished."""
    stops = material.overview.stops
    rows = tuple((*STOPS[one.value], f"{one.trajectories:,}", f"{one.failures:,}") for one in stops)
    unfinished = any(part.value != "finished" for part in stops)
    return [Grid("", "", ("Ending", "Meaning", "Trajectories", "Failures"), rows, 2)] * unfinished


def judgements(material: Material) -> list[AnyBlock]:
    """Scores of the replies. Each table says whether it is a model's judgement."""
    base = material.comparisons[0].verdict.base if material.comparisons else None
    return [
        Grid(
            table.title,
            table.note,
            tuple(table.columns),
            tuple(map(tuple, table.rows)),
            table.words,
        )
        for table in summarise(material.selection, base).tables()
    ]


def reviews(material: Material) -> list[AnyBlock]:
    """How far people agreed with the detectors, and what they wrote."""
    items = [
        item for item in material.items.reviewed() if any(e.kind != "reading" for e in item.entries)
    ]
    found = precisions(material.selection)
    if not items and not found:
        return []
    kinds = Counter(entry.kind for item in items for entry in item.entries)
    confirmed, reviewed = sum(one.confirmed for one in found), sum(one.reviewed for one in found)
    effect = "ignore" if material.selection.filter.raw else "include"
    blocks: list[AnyBlock] = [
        Paragraph(
            f"Reviews confirmed {count(confirmed, 'finding')}, rejected {reviewed - confirmed:,}, "
            f"added {kinds['missed']:,} and moved {count(kinds['root_cause'], 'root cause')}. "
            f"The figures in this report {effect} these corrections."
        )
    ]
    bars = tuple(
        Bar(
            material.mode(one.mode).label,
            one.share,
            percent(one.share),
            f"{one.confirmed:,} of {one.reviewed:,}; {interval(one.interval)}",
            palette.mode_color(one.mode),
            one.interval,
        )
        for one in found
    )
    if bars:
        note = "Reviewed findings that were confirmed, with 95% intervals."
        blocks.append(Bars("Precision of the detectors", note, bars))
    written = [
        (
            item.stored.trajectory.task_id,
            item.stored.run,
            ", ".join(item.tags),
            " ".join(item.notes),
        )
        for item in items
        if item.tags or item.notes
    ]
    if written:
        rows = tuple(tuple(shorten(cell, 500) for cell in row) for row in written[:_NOTES])
        note = f"The first {_NOTES} of {len(written):,}." if len(written) > _NOTES else ""
        blocks.append(Grid("Notes and tags", note, ("Task", "Run", "Tags", "Notes"), rows, 4))
    return blocks


def rules(material: Material) -> list[AnyBlock]:
    """Each declared rule, with how often it was broken and how those attempts fared."""
    found = standings(material.selection)
    rated = material.overview.has_rate

    def rate(side: Side) -> str:
        return f"{percent(side.rate)} ({side.passed:,} of {side.scored:,})" if side.scored else "–"

    rows = tuple(
        (
            one.rule.id,
            shorten(one.rule.says, 300),
            f"{one.broken.size:,} of {one.broken.size + one.kept.size:,}",
            *((rate(one.broken), rate(one.kept)) if rated else ()),
        )
        for one in found
    )
    columns = ("Rule", "It says", "Broken in", *(("Success if broken", "Success if kept") * rated))
    note = "Among the trajectories to which each rule applied."
    gaps = tuple(
        f"{one.rule.id} could not be checked in {count(one.unchecked, 'trajectory')}: "
        f"{shorten(one.cause, 200)}"
        for one in found
        if one.unchecked
    )
    blocks: list[AnyBlock] = [Grid("", note, columns, rows, 2)] if rows else []
    return [*blocks, Bullets("", gaps)] if gaps else blocks
