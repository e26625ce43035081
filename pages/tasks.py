"""Which tasks does nobody solve, which are flaky, and where do attempts split?"""

from typing import cast

import streamlit as st
from markupsafe import Markup

from workbench.analysis.outcomes import all_attempts, picks_by_result
from workbench.analysis.tasks import (
    MOST_COMPARED,
    Cell,
    Departure,
    Group,
    TaskLine,
    Way,
    departures,
    task_groups,
    task_lines,
    ways_at,
)
from workbench.store.ids import key_of
from workbench.store.selection import Selection
from workbench.ui import choices, links, markup, modes, page, session
from workbench.ui.windows import pager_in_url
from workbench.wording import count, shorten, without_openings

_PAGE = 20
_MOST_RUNS = 40
_MOST_WRITES = 8
_MOST_MARKS = 16
_GROUPS: dict[Group, tuple[str, str]] = {
    "unsolved": ("Nobody solves", "never solved"),
    "flaky": ("Flaky", "both passed and failed within a run"),
    "uneven": ("Some runs solve", "solved by some runs and not by others"),
    "flagged": ("No outcome, all flagged", "without outcomes and always with a decisive finding"),
    "split": ("No outcome, verdicts split", "without outcomes and with verdicts that differ"),
    "solved": ("Always solved", "always solved"),
    "unscored": ("No outcome", "without outcomes or decisive findings"),
}


def show_groups(selection: Selection) -> None:
    """Draw the finding, and a page of one group's tasks with a cell for each run."""
    sizes = session.cached(task_groups, selection)
    groups = [group for group in _GROUPS if sizes.get(group)]
    parts = [
        markup.link(f"{sizes[group]:,} {_GROUPS[group][1]}", links.url("tasks", show=group))
        for group in groups
    ]
    page.header("Tasks", count(sum(sizes.values()), "task"), ": ", markup.join(parts, ", "), ".")
    if picks_by_result(selection.filter):
        note = "These are the tasks that have a matching attempt, each with all of its attempts."
        markup.show(markup.styled(note, "muted"))
    if not groups:
        page.empty("Every attempt here is excluded from success rates")
        return
    chosen = st.segmented_control(
        "Tasks",
        format_func=lambda group: f"{_GROUPS[group][0]} ({sizes[group]:,})",
        label_visibility="collapsed",
        required=True,
        **choices.one_of("show", groups),
    )
    group, table = cast(Group, chosen), st.container()
    key = f"tasks-{key_of(selection.filter)}-{group}"
    start = pager_in_url(sizes[group], _PAGE, key=key, noun="Tasks")
    lines = session.cached(task_lines, selection, group, start, _PAGE)
    shown = {run for line in lines for run in line.cells}
    runs = [run.name for run in selection.snapshot.runs if run.name in shown]
    with table:
        markup.show(
            markup.render(
                "tasks.html",
                lines=lines,
                runs=runs[:_MOST_RUNS],
                label=_label,
                requests=without_openings([(min(one.cells), one.request) for one in lines]),
                modes=modes,
                cell=_cell,
                task_url=lambda line: links.url(
                    "tasks", show=group, page=start // _PAGE + 1, open=[line.suite, line.task_id]
                ),
                trajectory_url=links.trajectory,
            )
        )
        if len(runs) > _MOST_RUNS:
            words = f"The first {_MOST_RUNS} of {len(runs):,} runs; the filter chooses others."
            markup.show(markup.styled(words, "muted"))


def _label(run: str) -> str:
    """Runs of one family differ at the end of their names."""
    label = session.run_label(run)
    return label if len(label) <= 32 else f"{label[:15]}…{label[-16:]}"


def _cell(line: TaskLine, run: str) -> Markup:
    cell = line.cells.get(run)
    if cell is None:
        return Markup()
    where = all_attempts(session.selection()).filter.replace(
        runs=(run,), tasks=(line.task_id,), suites=(line.suite,)
    )
    url = links.trajectory(cell.first) if cell.attempts == 1 else links.url("explore", where)
    mark, tone, words = _mark(cell)
    return Markup('<a class="trial {}" href="{}" title="{}">{}</a>').format(
        tone, url, f"{session.run_label(run)}: {words}", mark
    )


def _mark(cell: Cell) -> tuple[str, str, str]:
    """What a cell shows, its tone, and the same in words."""
    if not cell.scored:
        words = f"no outcome; {cell.flagged:,} of {cell.attempts:,} with a decisive finding"
        if cell.attempts > 1:
            return (
                f"{cell.flagged}!" if cell.flagged else "·",
                "flagged" * bool(cell.flagged),
                words,
            )
        return ("!", "flagged", words) if cell.flagged else ("·", "", words)
    tone = "passed" if cell.passed == cell.scored else "flagged" if cell.passed else "failed"
    mark = f"{cell.passed}/{cell.scored}" if cell.scored > 1 else "✓" if cell.passed else "✕"
    return mark, tone, f"{cell.passed:,} of {cell.scored:,} passed"


def show_task(selection: Selection, suite: str, task_id: str) -> None:
    """Draw the ways in which one task was attempted."""
    ways = session.cached(ways_at, selection, suite, task_id)
    attempts = sum(len(way.attempts) for way in ways)
    which = (
        f"Its first {attempts:,} attempts"
        if attempts == MOST_COMPARED
        else count(attempts, "attempt")
    )
    passing = sum(way.having(True) > 0 for way in ways)
    scored = any(way.having(None) < len(way.attempts) for way in ways)
    page.header(
        "Tasks",
        markup.strong(f"Task {shorten(task_id, 80)}. "),
        f"{which} went {count(len(ways), 'way')}",
        f", of which {passing or 'none'} passed." if scored else ".",
    )
    back = links.url(
        "tasks", None, **{name: st.query_params.get(name, "") for name in ("show", "page")}
    )
    markup.show(markup.link("← All tasks", back))
    if not ways:
        return
    first = ways[0].attempts[0].trajectory
    request = next((one.content for one in first.messages if one.role == "user"), "")
    markup.show(markup.block(shorten(request, 500), "muted"))
    rows = [(_attempts(way), _changes(way, ways[0]), _lanes(way, ways[0])) for way in ways]
    markup.table(("Attempts", "What they changed", ""), rows)
    note = (
        "What differs from the first way is marked. Reads, refused calls and wording do not count."
    )
    markup.show(markup.styled(note, "muted small"))


def _attempts(way: Way) -> Markup:
    tones = {True: ("passed", "✓"), False: ("failed", "✕"), None: ("", "·")}
    marks = [
        Markup('<a class="trial {0}" href="{2}" title="{3}">{1}</a>').format(
            *tones[one.trajectory.outcome],
            links.trajectory(one.id),
            f"{session.run_label(one.run)}, trial {one.trajectory.trial}",
        )
        for one in way.attempts[:_MOST_MARKS]
    ]
    words = {
        "passed": way.having(True),
        "failed": way.having(False),
        "without outcome": way.having(None),
    }
    tally = ", ".join(f"{number:,} {word}" for word, number in words.items() if number)
    return markup.block(markup.strong(tally), "nowrap") + markup.join(marks)


def _changes(way: Way, first: Way) -> Markup:
    lines = [_line(one) for one in departures(way, first)]
    shown = lines[:_MOST_WRITES]
    if len(lines) > _MOST_WRITES:
        shown.append(markup.block(f"and {len(lines) - _MOST_WRITES:,} more", "muted small"))
    return markup.join(shown, "") or markup.styled("Nothing", "muted")


def _line(one: Departure) -> Markup:
    marked = Markup('<mark class="used">{}</mark>').format
    words = markup.code(shorten(one.what, 140))
    if one.relation == "missing":
        return markup.block(markup.styled("never ", "bad") + words, "muted")
    values = [marked(markup.code(f"{path}: {value}")) for path, value in one.values[:4]]
    more = [markup.styled("…", "muted")] * (len(one.values) > 4)
    return markup.block(
        markup.join([marked(words) if one.relation == "extra" else words, *values, *more])
    )


def _lanes(way: Way, first: Way) -> object:
    if way is first:
        return ""
    url = links.url("compare", left=first.attempts[0].id, right=way.attempts[0].id)
    return markup.styled(markup.link("Beside the first way", url), "small nowrap")


def main() -> None:
    """Draw the page."""
    page.require_trajectories("Tasks")
    opened = st.query_params.get_all("open")
    if opened:
        suite, task_id = ["", *opened][-2:]
        show_task(session.selection(), suite, task_id)
    else:
        show_groups(session.selection())


main()
