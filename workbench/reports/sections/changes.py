"""For a coding run: where the failures' patches lie, how far they got, and the suspect passes."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from workbench import palette
from workbench.analysis.changes import STAGES, Patches, Stage
from workbench.analysis.metrics import phrases
from workbench.analysis.metrics.pairing import Shift
from workbench.reports.document import AnyBlock, Grid, Paragraph
from workbench.reports.material import Material
from workbench.reports.text import PageLink, Text, joined, number, span
from workbench.terms import COUNTED, OBSTACLES, PLACEMENTS, REACHES, Term
from workbench.wording import count, percent

TITLE = "Where the patches went"
_FIELDS = {"placement": "placements", "reach": "reaches", "obstacle": "obstacles"}


def changes(material: Material) -> list[AnyBlock]:
    """The point in a sentence, the funnel, and the failures by their patch and their obstacle."""
    found = material.patches
    if not found.failures["placement"]:
        return []
    grids = (
        _funnel(found),
        _counts(found, "placement", "The patch", PLACEMENTS),
        _counts(found, "obstacle", "What stood in the way", OBSTACLES),
    )
    return [Paragraph(_point(found)), *(grid for grid in grids if grid.rows)]


def _linked(size: int, column: str, values: Sequence[str]) -> Text:
    return number(size, failed=True, **{_FIELDS[column]: tuple(values)})


def _point(found: Patches) -> Text:
    placed = found.failures["placement"]

    def some(*kinds: str) -> tuple[int, Text]:
        size = sum(placed[kind] for kind in kinds)
        return size, _linked(size, "placement", kinds)

    (empty, unchanged), (near, right) = some("no_change", "scratch_only"), some(*STAGES[-2].values)
    sentences = []
    known = placed.total() - placed["unplaced"]
    if 2 * near > known:
        sentences += [
            f"Most {'failures' if known == placed.total() else 'that can be placed'} are in the "
            "right place:",
            joined(right, f" of {known:,} change a place that an accepted patch changes."),
            "Their logic is at fault, which the grader's evidence and readings can explain.",
        ]
    elif empty:
        of_all = f" of {count(placed.total(), 'coding failure')} changed no source file."
        sentences.append(joined(unchanged, of_all))
    else:
        sentences.append("Every failure changed source code, so the patches are real attempts.")
    if unknown := placed.total() - found.failures["reach"].total():
        sentences.append(
            f"For {unknown:,} no accepted patch says where the fix belongs: import the data set "
            "as references, or a run that passes those tasks."
        )
    if found.inferred:
        sentences.append(f"For {found.inferred:,} the changes are inferred from the edits.")
    return joined(*sentences, between=" ")


def _funnel(found: Patches) -> Grid:
    total = found.failures["reach"].total()
    top = Stage("Failed, where the accepted patch is known", "reach", tuple(REACHES))
    rows = []
    for earlier, stage in pairwise((top, top, *STAGES)) if total else ():
        size, lost = found.at(stage), found.at(earlier) - found.at(stage)
        left = [value for value in earlier.values if value not in stage.values]
        crossing = earlier.column != stage.column
        rows.append(
            (
                stage.label,
                span(percent(size / total), share=size / total, color=palette.ACCENT),
                _linked(size, stage.column, stage.values),
                ""
                if stage is top
                else _linked(lost, stage.column, ["wrong_place"] if crossing else left),
            )
        )
    return Grid("How far the failures got", "", ("Stage", "Share", "Got here", "Lost"), (*rows,), 2)


def _counts(found: Patches, column: str, heading: str, terms: Mapping[str, Term]) -> Grid:
    rows = tuple(
        (*terms[value], _linked(size, column, [value]))
        for value, size in sorted(found.failures[column].items(), key=lambda one: (-one[1], one[0]))
    )
    return Grid("", "", (heading, "Meaning", "Failures"), rows, 2)


def suspect_passes(material: Material) -> list[AnyBlock]:
    """The passes that weaken a test, beside the success rate without them."""
    found, summary = material.patches, material.overview
    where = {"outcome": "pass", "modes": ("gamed_check",)}
    blocks: list[AnyBlock] = []
    if size := found.weakened:
        link = span(count(size, "pass"), PageLink(where=where | {"severities": COUNTED}))
        words = joined("In ", link, " the agent weakened an existing test.")
        if summary.has_rate:
            passed, scored = summary.total("passed"), summary.total("scored")
            rates = (percent(part / scored, 1) for part in (passed, passed - size))
            without = " Success is {} as logged, and {} without such passes."
            words = joined(words, without.format(*rates))
        blocks.append(Paragraph(words, "warning"))
    if size := found.perhaps_weakened:
        link = span(count(size, "pass"), PageLink(where=where | {"severities": ("hint",)}))
        words = joined("In ", link, " a test was loosened beside the fix, which is often honest.")
        blocks.append(Paragraph(words, "note"))
    return blocks


def gain_by_stage(base: str, new: str, shifts: Sequence[Shift]) -> list[AnyBlock]:
    """At which stage one run gains on another, or falls behind it."""
    if not shifts:
        return []
    gaps = [0.0, *(shift.test.difference for shift in shifts)]
    steps = [after - before for before, after in pairwise(gaps)]
    step, widest = max(zip(steps, shifts, strict=True), key=lambda pair: abs(pair[0]))
    point = f"On {count(widest.tasks, 'task')}, the runs get equally far."
    if step:
        point = (
            f"{new} {'gains' if step > 0 else 'loses'} most on {base} at “{widest.metric.label}”: "
            f"{phrases.change(widest.metric, step)} points at that stage."
        )
        point += " No stage differs by more than chance." * all(not s.direction for s in shifts)
    rows = tuple(
        (
            shift.metric.label,
            percent(shift.base),
            percent(shift.new),
            phrases.change(shift.metric, shift.test.difference),
            phrases.change_span(shift.metric, shift.test.interval),
            phrases.p_value(shift.p_corrected),
        )
        for shift in shifts
    )
    columns = ("Attempts that", base, new, "Change", "95% interval", "p, corrected")
    note = f"On the {count(widest.tasks, 'task')} placed in both. A pass gets to every stage."
    return [Paragraph(point), Grid("", note, columns, rows)]
