"""What rose and what fell between two runs: modes, behaviour and slices."""

from collections.abc import Sequence

from markupsafe import Markup

from workbench import wording
from workbench.analysis.comparison.runs import behaviour_shifts, mode_shifts
from workbench.analysis.comparison.shifts import slice_shifts
from workbench.analysis.metrics import phrases
from workbench.analysis.metrics.estimates import estimate
from workbench.analysis.metrics.pairing import Shift
from workbench.store.selection import Selection
from workbench.ui import links, markup, modes, page, session
from workbench.ui.compare.differences import show_differences
from workbench.ui.metrics import figures

ShiftRow = tuple[object, Shift, str | None, str | None]
"""A label, the shift, and where the base and the new figure lead."""

_MOST_SLICES = 15


def show_modes(selection: Selection, base: str, new: str) -> None:
    """Draw every selected run's profile of failure modes, and what moved between two of them."""
    shifts = session.cached(mode_shifts, selection, base, new)
    if not shifts:
        page.empty("No failure mode was found that could be looked for in both runs")
        return
    markup.show(markup.block(_moves([(one.metric.label, one) for one in shifts], "failure mode")))
    metrics = [shift.metric for shift in shifts]
    profiles = {
        run: [figures.dot(m, own[m.id], run) if m.id in own else None for m in metrics]
        for run, own in session.cached(estimate, selection, metrics).items()
    }
    figures.show_dots([metric.label for metric in metrics], profiles, key="profiles")
    rows: list[ShiftRow] = [
        (
            modes.badge(mode := shift.metric.stored_as),
            shift,
            links.explore(runs=(base,), modes=(mode,)),
            links.explore(runs=(new,), modes=(mode,)),
        )
        for shift in shifts
    ]
    shift_table(("Trajectories with", figures.run_name(base), figures.run_name(new)), rows)


def show_behaviour(selection: Selection, base: str, new: str) -> None:
    """Draw habits, effort and the measures that stand beside success."""
    shifts = session.cached(behaviour_shifts, selection, base, new)
    markup.show(markup.block(_moves([(one.metric.label, one) for one in shifts], "measure")))
    rows: list[ShiftRow] = [
        (
            markup.styled(shift.metric.label, "", shift.metric.meaning),
            shift,
            links.url("metrics", behind=shift.metric.id, of=base),
            links.url("metrics", behind=shift.metric.id, of=new),
        )
        for shift in shifts
    ]
    shift_table(("Measure", figures.run_name(base), figures.run_name(new)), rows)


def show_slices(selection: Selection, base: str, new: str) -> None:
    """Draw the slices in which success differs most."""
    slices = session.cached(slice_shifts, selection, base, new)
    if not slices:
        advice = "It takes outcomes, and metadata or references that split the shared tasks."
        page.empty("There is nothing to slice by", advice)
        return
    named = [(wording.shorten(one.label, 120), one.shift) for one in slices]
    markup.show(markup.block(_moves(named, "slice")))
    rows: list[ShiftRow] = []
    for (name, shift), one in zip(named[:_MOST_SLICES], slices, strict=False):
        asked = {"behind": shift.metric.id, "by": one.dimension, "value": one.value}
        before, after = (links.url("metrics", None, of=run, **asked) for run in (base, new))
        rows.append((name, shift, before, after))
    show_differences([(name, shift, url) for name, shift, _, url in rows], key="slice-differences")
    shift_table(("Success where", figures.run_name(base), figures.run_name(new)), rows)


def shift_table(heads: tuple[str, str, str], rows: Sequence[ShiftRow]) -> None:
    """Draw shifts under the names of their label, base and new columns."""
    columns = [*heads, "Change", "95% interval", "Tasks", "p, corrected", ""]
    markup.table(columns, [_cells(*row) for row in rows], numeric=columns[1:-1])


def _cells(label: object, shift: Shift, base_url: str | None, new_url: str | None) -> list[object]:
    metric, test = shift.metric, shift.test
    sides = ((shift.base, base_url), (shift.new, new_url))
    written = [(phrases.figure(metric, value), url) for value, url in sides]
    own = f"{test.method} test; before correction, {phrases.p_phrase(test.p_value)}"
    return [
        label,
        *(markup.link(value, url) if url else value for value, url in written),
        markup.strong(phrases.change(metric, test.difference)),
        markup.styled(phrases.change_span(metric, test.interval), "muted"),
        f"{shift.tasks:,}",
        markup.styled(phrases.p_value(shift.p_corrected), "", own),
        _direction(shift),
    ]


def _direction(shift: Shift) -> Markup:
    if shift.direction is None:
        return markup.styled("unclear", "muted small", "Not significant after correction")
    if shift.metric.better is None:
        return markup.pill(shift.direction, "recovered")
    good = (shift.direction == "rose") == (shift.metric.better == "higher")
    return markup.pill(shift.direction, "pass" if good else "fail")


def _moves(shifts: Sequence[tuple[str, Shift]], noun: str) -> Markup:
    tested = f"Corrected for {wording.count(len(shifts), noun)}, "
    clauses = [
        markup.join(
            [markup.strong(f"{way}: "), "; ".join(wording.shorten(n, 60) for n in names[:5])], ""
        )
        for way in ("fell", "rose")
        if (names := [name for name, shift in shifts if shift.direction == way])
    ]
    if not clauses:
        return markup.join([tested, "none moved by more than chance would explain."], "")
    return markup.join([tested, "these clearly ", markup.join(clauses, ". These "), "."], "")
