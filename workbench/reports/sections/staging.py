"""What was changed between two runs, and whether it helped."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from os.path import commonprefix

from workbench.analysis.comparison.misuse import WRONG_TOOL_MODES, Effects
from workbench.analysis.comparison.staging import Reworded, ToolChange
from workbench.analysis.metrics import phrases
from workbench.analysis.metrics.pairing import Shift
from workbench.reports.document import AnyBlock, Grid, Paragraph, Revision, Wording
from workbench.reports.text import PageLink, span
from workbench.wording import count, listing, percent, shorten

TITLE = "What changed"

_ROWS = 8
_NAMED = 6
_LONGEST_TEXT = 600


def summary(effects: Effects) -> list[AnyBlock]:
    """A sentence on what differs, and one on what clearly moved; empty if neither has anything."""
    staging, family = effects.staging, effects.wrong_tool
    parts = [f"{count(len(some), 'tool')} {how}" for how, some in _by_change(staging.tools).items()]
    parts += ["the system prompt reworded"] * bool(staging.prompt)
    said = [f"What changed: {listing(parts)}."] if parts else []
    if family and family.direction:
        said.append(f"Choosing the wrong tool {_move(family)} of trajectories.")
    if clear := [one for one in effects.pairs if one.direction]:
        said.append(f"Confusion of {clear[0].metric.label} {_move(clear[0])}.")
    elif clear := [one for one in effects.tools if one.direction]:
        said.append(f"Misuse of {clear[0].metric.label} {_move(clear[0])}.")
    if len(said) == 1 and parts:
        said.append("No misuse of a tool moved by more than chance would explain.")
    return [Paragraph(" ".join(said))] if said else []


def _move(shift: Shift) -> str:
    return f"{shift.direction} from {percent(shift.base)} to {percent(shift.new)}"


def details(effects: Effects, base: str, new: str, most: int = _ROWS) -> list[AnyBlock]:
    """Misuse before and after, then the differences themselves; `most` of each."""
    staging = effects.staging
    blocks: list[AnyBlock] = []
    if rows := _misuse(effects, base, new, most):
        columns = ("Misuse", "Change", "Tasks", base, new, "Points", "95% interval")
        note = (
            "The share of trajectories in which a tool refused a call, got a wrong argument or was "
            "wrongly chosen, on the tasks that touch it. “Clearly” allows for the number of tests."
        )
        blocks += [Grid("Misuse before and after", "", columns, rows, 2), Paragraph(note, "note")]
    edited = [one for one in staging.tools if one.differences]
    for one in edited[:most]:
        title = f"{one.tool} was " + (
            f"renamed {one.new_name}" if one.change == "renamed" else "edited"
        )
        blocks.append(Revision(title, "", (base, new), _wordings(one.differences)))
    if rest := edited[most:]:
        blocks.append(Paragraph(f"Also edited: {_names(rest)}.", "note"))
    for how, some in _by_change(one for one in staging.tools if not one.differences).items():
        tasks = max(one.tasks for one in some)
        where = (
            f"on up to {count(tasks, 'task')} each" if some[1:] else f"on {count(tasks, 'task')}"
        )
        blocks.append(Paragraph(f"Tools {how} in {new}, {where}: {_names(some, 4 * most)}."))
    if staging.prompt:
        more = f"The first {most} of {len(staging.prompt):,} differences." * (
            len(staging.prompt) > most
        )
        blocks.append(
            Revision("The system prompt", more, (base, new), _wordings(staging.prompt[:most]))
        )
    return blocks


def _misuse(effects: Effects, base: str, new: str, most: int) -> tuple[tuple[str, ...], ...]:
    def row(shift: Shift, label: str, **where: object) -> tuple[str, ...]:
        rates = (
            span(percent(rate, 1), PageLink(where=where | {"runs": (run,)}) if where else None)
            for run, rate in ((base, shift.base), (new, shift.new))
        )
        clear = (
            span(f"Clearly {shift.direction}", style="strong") if shift.direction else "Not clear"
        )
        points = phrases.change(shift.metric, shift.test.difference)
        spread = phrases.change_span(shift.metric, shift.test.interval)
        return (shorten(label, 120), clear, f"{shift.tasks:,}", *rates, points, spread)

    family = effects.wrong_tool
    rows = (
        [row(family, family.metric.label, modes=WRONG_TOOL_MODES)]
        if family and (family.base or family.new)
        else []
    )
    rows += [row(one, f"Confusing {one.metric.label}") for one in effects.pairs[:most]]
    misused = [one for one in effects.tools if one.base or one.new]
    names = {one.tool: sorted({one.tool, one.new_name}) for one in effects.staging.tools}
    rows += [row(one, one.metric.label, tools=(*names[one.metric.id],)) for one in misused[:most]]
    rows += [row(one, one.metric.label) for one in [effects.elsewhere] if one and rows]
    return tuple(rows)


def _by_change(tools: Iterable[ToolChange]) -> dict[str, list[ToolChange]]:
    found = defaultdict(list)
    for one in tools:
        found[str(one.change)].append(one)
    return found


def _names(tools: Sequence[ToolChange], most: int = _NAMED) -> str:
    more = [f"{len(tools) - most:,} more"] * (len(tools) > most)
    return listing([*(shorten(one.tool, 80) for one in tools[:most]), *more])


def _wordings(differences: Iterable[Reworded]) -> tuple[Wording, ...]:
    found = []
    for place, before, after in differences:
        # What the two texts open with is left unmarked, and cut if it is long.
        same = commonprefix([f"{before} ", f"{after} "]).rpartition(" ")[0]  # noqa: RUF071
        kept = f"…{same[-_LONGEST_TEXT // 2 :]}" if len(same) > _LONGEST_TEXT // 2 else same
        old, new = (shorten(text[len(same) :], _LONGEST_TEXT) for text in (before, after))
        found.append(Wording(place, f"{kept} {old}".strip(), f"{kept} " if kept else "", new))
    return tuple(found)
