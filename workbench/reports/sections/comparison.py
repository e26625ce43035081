"""Runs set against a base run."""

from collections.abc import Iterable, Sequence

from workbench import palette
from workbench.analysis.changes import stage_shifts
from workbench.analysis.comparison.runs import Comparison
from workbench.analysis.comparison.staging import Staging
from workbench.analysis.comparison.verdicts import Verdict, standings
from workbench.analysis.metrics import phrases
from workbench.analysis.metrics.pairing import Shift
from workbench.reports.document import (
    AnyBlock,
    Bullets,
    DifferenceRow,
    Differences,
    Grid,
    Paragraph,
    Tile,
    Tiles,
)
from workbench.reports.material import Material
from workbench.reports.sections import staging
from workbench.reports.sections.changes import gain_by_stage
from workbench.reports.text import PageLink, span
from workbench.wording import count, percent, shorten

_ROWS = 6
_TASKS = 10
_RUNS = 20
_STAGED_RUNS = 3
_NOTABLE_PRICE = 0.2


def opening(material: Material) -> list[AnyBlock]:
    """The verdicts, and anything that makes them doubtful. Empty without a comparison."""
    comparisons = material.comparisons
    if not comparisons:
        return []
    verdicts = [one.verdict for one in comparisons]
    return _pair(comparisons[0]) if len(comparisons) == 1 else _several(material, verdicts)


def _several(material: Material, verdicts: Sequence[Verdict]) -> list[AnyBlock]:
    base = verdicts[0].base
    blocks: list[AnyBlock] = [Paragraph(standings(material.selection, verdicts), "lead")]
    if rows := [
        _estimate(material.label(one.new), one.success, True) for one in verdicts if one.success
    ]:
        note = f"Points of success rate against {base}, with 95% intervals."
        blocks.append(Differences("", note, tuple(rows)))
    if confounded := [one.new for one in verdicts if one.overlap.warnings]:
        warning = f"More than the model differs between {base} and {', '.join(confounded)}."
        blocks.append(Paragraph(f"{warning} The details are with each run below.", "warning"))
    return blocks


def _pair(comparison: Comparison) -> list[AnyBlock]:
    verdict, shift = comparison.verdict, comparison.verdict.success
    blocks: list[AnyBlock] = [Paragraph(verdict.headline, "lead")]
    if shift:
        blocks.append(tiles(verdict, shift, comparison.do_nothing))
    notes = [*_price(comparison), *comparison.habits]
    if notes:
        blocks.append(Paragraph(" ".join(notes)))
    return blocks + staging.summary(comparison.effects) + _warnings(verdict)


def _warnings(verdict: Verdict) -> list[AnyBlock]:
    warnings = verdict.overlap.warnings
    return [Paragraph(" ".join(warnings), "warning")] if warnings else []


def tiles(verdict: Verdict, shift: Shift, do_nothing: float | None) -> Tiles:
    """The figures of one comparison."""
    tasks = f"success on {count(shift.tasks, 'shared task')}"
    difference = f"{phrases.change(shift.metric, shift.test.difference)} points"
    spread = phrases.change_span(shift.metric, shift.test.interval)
    pair = {"base": verdict.base, "new": verdict.new}
    fixed, broken = (PageLink("compare", {}, pair | {"show": way}) for way in ("fixed", "broken"))
    rates = {verdict.base: shift.base, verdict.new: shift.new}
    items = [
        *(
            Tile(run, span(percent(rate, 1), PageLink(where={"runs": (run,)})), tasks)
            for run, rate in rates.items()
        ),
        Tile("Difference", difference, f"95% interval {spread}"),
        Tile("Fixed", span(f"{shift.up:,}", fixed), "tasks pass more often"),
        Tile("Broken", span(f"{shift.down:,}", broken), "tasks pass less often"),
    ]
    if do_nothing is not None:
        idle = PageLink("metrics", {}, {"behind": "do_nothing", "of": verdict.base})
        items.append(Tile("Doing nothing", span(percent(do_nothing, 1), idle), "would score this"))
    return Tiles(tuple(items))


def _price(comparison: Comparison) -> list[str]:
    """What the new run costs beside the base, where that is clearly and much different."""
    verbs = {"cost": "costs {} as much", "seconds": "takes {} as long"}
    clauses = [
        verbs[shift.metric.unit].format(f"{ratio:.1f} times" if ratio > 1 else f"{ratio:.0%}")
        for shift in comparison.behaviour
        if shift.metric.unit in verbs and shift.direction and shift.base and shift.new
        if abs((ratio := shift.new / shift.base) - 1) >= _NOTABLE_PRICE
    ]
    return [f"{comparison.verdict.new} {' and '.join(clauses)}."] if clauses else []


def what_changed(material: Material) -> list[AnyBlock]:
    """How the runs' tools and prompts differ from the base's, and what became of misuse."""
    staged = [one for one in material.comparisons if one.effects.staging != Staging()]
    blocks: list[AnyBlock] = []
    for one in staged[:_STAGED_RUNS]:
        if len(material.comparisons) > 1:
            blocks += [Paragraph(one.verdict.headline, "lead"), *staging.summary(one.effects)]
        blocks += staging.details(one.effects, one.verdict.base, one.verdict.new)
    if rest := staged[_STAGED_RUNS:]:
        words = f"Not shown: {count(len(rest), 'more run')} with other tools or prompts."
        blocks.append(Paragraph(f"{words} Compare one with the base to see how.", "note"))
    return blocks


def details(material: Material) -> list[AnyBlock]:
    """The evidence for each verdict and what broke; for a pair of runs, also what else moved."""
    blocks: list[AnyBlock] = []
    worst = sorted(material.comparisons, key=lambda one: len(one.fixed) - len(one.broken))[:_RUNS]
    if len(worst) < len(material.comparisons):
        blocks.append(Paragraph(f"Broken tasks are listed for the {_RUNS} worst runs.", "note"))
    listed = {one.verdict.new for one in worst}
    for comparison in material.comparisons:
        verdict, alone = comparison.verdict, len(material.comparisons) == 1
        blocks.append(Bullets("" if alone else verdict.headline, tuple(_sentences(comparison))))
        blocks += [] if alone else [*map(Paragraph, comparison.habits), *_warnings(verdict)]
        if verdict.new in listed:
            blocks += _tasks(material, "Broken", comparison.broken, verdict.new)
        if alone:
            stages = stage_shifts(material.selection, verdict.base, [verdict.new])[verdict.new]
            blocks += [*_shifts(comparison), *gain_by_stage(verdict.base, verdict.new, stages)]
            blocks += _tasks(material, "Fixed", comparison.fixed, verdict.base)
    return blocks


def _sentences(comparison: Comparison) -> Iterable[str]:
    verdict = comparison.verdict
    said = (verdict.evidence, verdict.sensitivity, verdict.left_out, verdict.other_settings)
    return filter(None, said)


def _shifts(comparison: Comparison) -> list[AnyBlock]:
    verdict = comparison.verdict
    change = f"From {verdict.base} to {verdict.new}, in points, with 95% intervals."
    colours = "Grey: could be chance, allowing for the number of tests."
    blocks: list[AnyBlock] = []
    family = [one for one in [comparison.effects.wrong_tool] if one and (one.base or one.new)]
    if modes := family + sorted(comparison.modes, key=lambda one: -abs(one.up - one.down))[:_ROWS]:
        rows = tuple(_estimate(shift.metric.label, shift, False) for shift in modes)
        blocks.append(Differences("Failure modes that moved most", f"{change} {colours}", rows))
    if slices := [one for one in comparison.slices if one.shift.direction][:_ROWS]:
        rows = tuple(_estimate(f"{one.dimension}: {one.value}", one.shift, True) for one in slices)
        blocks.append(Differences("Where success clearly differs", change, rows))
    if moved := [shift for shift in comparison.behaviour if shift.direction]:
        cells = tuple(
            (one.metric.label, *(phrases.figure(one.metric, side) for side in (one.base, one.new)))
            for one in moved
        )
        columns = ("Measure", verdict.base, verdict.new)
        blocks.append(Grid("Behaviour that clearly differs", "", columns, cells))
    return blocks


def _estimate(label: str, shift: Shift, rise_is_good: bool) -> DifferenceRow:
    good = (shift.direction == "rose") == rise_is_good
    color = (palette.PASS if good else palette.FAIL) if shift.direction else palette.NEUTRAL
    detail = f"{percent(shift.base)} → {percent(shift.new)} of {count(shift.tasks, 'task')}"
    return DifferenceRow(
        shorten(label, 60),
        shift.test.difference,
        shift.test.interval,
        phrases.change(shift.metric, shift.test.difference),
        f"{detail}, {phrases.p_phrase(shift.p_corrected)}" if shift.direction else detail,
        color,
    )


def _tasks(material: Material, change: str, tasks: Sequence[str], failing: str) -> list[AnyBlock]:
    if not tasks:
        return []
    found = failures_of(material, failing, tasks[:_TASKS])
    rows = tuple(
        (item.stored.trajectory.task_id, shorten(item.cause or "No cause was found.", 260))
        for item in material.items.only(key for _, key, _ in found)
    )
    note = f"The first {len(rows)}." if len(tasks) > len(rows) else ""
    title = f"{change}: {count(len(tasks), 'task')}"
    return [Grid(title, note, ("Task", f"What goes wrong in {failing}"), rows, text_columns=2)]


def failures_of(
    material: Material, run: str, tasks: Sequence[str]
) -> list[tuple[str, str, str | None]]:
    """One failure of each task in a run, explained if any is: task, trajectory id, root cause."""
    return material.selection.narrow(runs=(run,), tasks=tuple(tasks)).rows(
        """
        SELECT task_id, trajectory_id, coalesce(root_summary, grader_summary)
        FROM trajectories WHERE failed
        QUALIFY row_number() OVER (PARTITION BY task_id ORDER BY root_mode IS NULL, position) = 1
        ORDER BY position
        """
    )
