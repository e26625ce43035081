"""The task × run grid: every trial of a page of tasks."""

from collections.abc import Sequence
from typing import Literal

from classifiers.records import Record
from workbench.analysis.metrics.definitions import SUCCESS
from workbench.analysis.metrics.pairing import task_means
from workbench.store.selection import Selection

Group = Literal["broken", "fixed", "flaky", "neither", "all"]

_GROUPS: dict[Group, str] = {
    "broken": "new0 < base0",
    "fixed": "new0 > base0",
    "flaky": "(new0 > 0 AND new0 < 1) OR (base0 > 0 AND base0 < 1)",
    "neither": "new0 + base0 = 0",
    "all": "true",
}


class Trial(Record, frozen=True):
    """One attempt at a task. The fields are columns of `trajectories`."""

    trajectory_id: str
    run: str
    suite: str
    task_id: str
    trial: int
    outcome: bool | None
    failed: bool
    excluded: str | None
    root_mode: str | None
    root_summary: str | None
    request: str | None
    grader_summary: str | None


class TaskRow(Record, frozen=True):
    """One task of the grid."""

    trials: tuple[Trial, ...]
    """Its attempts in the runs shown, by run and trial."""
    left: Trial
    """The attempt for the left lane."""
    right: Trial
    """The one that best shows what changed, for the right lane."""


def group_sizes(selection: Selection, base: str, new: str) -> dict[Group, int]:
    """How many tasks each group holds. For the tasks of one run, name it twice."""
    means = task_means([SUCCESS], base, [new])
    counts = ", ".join(f"count(*) FILTER ({condition})" for condition in _GROUPS.values())
    query = f"SELECT {counts} FROM ({means.sql})"
    row = selection.narrow(runs=(base, new)).rows(query, means.params)[0]
    return dict(zip(_GROUPS, row, strict=True))


def task_rows(
    selection: Selection, base: str, new: str, group: Group, start: int, count: int
) -> list[TaskRow]:
    """A stretch of a group, largest change first, with the trials of every selected run."""
    means = task_means([SUCCESS], base, [new])
    tasks = selection.narrow(runs=(base, new)).rows(
        f"""
        SELECT suite, task_id FROM ({means.sql}) WHERE {_GROUPS[group]}
        ORDER BY abs(new0 - base0) DESC NULLS LAST, position LIMIT $count OFFSET $start
        """,
        means.params | {"count": count, "start": start},
    )
    trials = trials_of(selection, [task_id for _, task_id in tasks])
    by_task = [tuple(t for t in trials if (t.suite, t.task_id) == task) for task in tasks]
    return [TaskRow(found, *_lanes(found, base, new, group)) for found in by_task]


def trials_of(selection: Selection, task_ids: Sequence[str]) -> list[Trial]:
    """Every selected attempt at the tasks with these ids, in any suite."""
    if not task_ids:
        return []
    rows = selection.rows(
        f"""
        SELECT {", ".join(Trial.__struct_fields__)} FROM trajectories
        WHERE task_id IN ({", ".join("?" * len(task_ids))})
        ORDER BY min(position) OVER (PARTITION BY run), trial
        """,
        list(task_ids),
    )
    return [Trial(*row) for row in rows]


def attempts_at(selection: Selection, suite: str, task_id: str) -> list[Trial]:
    """Every selected attempt at one task."""
    return [trial for trial in trials_of(selection, [task_id]) if trial.suite == suite]


def counterpart(attempts: Sequence[Trial], trajectory_id: str) -> Trial | None:
    """The most telling other attempt: one that went the other way, in the same run if possible."""
    own = next((trial for trial in attempts if trial.trajectory_id == trajectory_id), None)
    if own is None:
        return None
    return min(
        (trial for trial in attempts if trial is not own),
        key=lambda trial: (bool(trial.excluded), trial.failed == own.failed, trial.run != own.run),
        default=None,
    )


def _lanes(trials: Sequence[Trial], base: str, new: str, group: Group) -> tuple[Trial, Trial]:
    def pick(run: str, failed: bool) -> Trial:
        own = (trial for trial in trials if trial.run == run)
        return min(own, key=lambda t: (bool(t.excluded), t.outcome is None, t.failed != failed))

    if group == "flaky":
        outcomes = {t.outcome for t in trials if t.run == new and not t.excluded}
        run = new if {True, False} <= outcomes else base
        return pick(run, failed=False), pick(run, failed=True)
    return pick(base, failed=group == "fixed"), pick(new, failed=group != "fixed")
