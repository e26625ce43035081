"""τ-bench's view of a run: how often it succeeds, and how reliably over repeated trials."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Literal

from msgspec.structs import replace

from classifiers.records import Record
from workbench import wording
from workbench.analysis.disk_cache import cached_on_disk
from workbench.analysis.outcomes import PICKED, Unrated, picks_by_result
from workbench.analysis.statistics import (
    Interval,
    TaskSums,
    pass_at_k,
    pass_hat_k,
    rate_interval,
)
from workbench.store.selection import Selection

Solved = Literal["always", "sometimes", "never"]

_HIGHEST_K = 100
_SCORED = "outcome IS NOT NULL AND excluded IS NULL"
_SOLVED: dict[Solved, str] = {
    "always": "passes = trials",
    "sometimes": "passes BETWEEN 1 AND trials - 1",
    "never": "passes = 0",
}

Shapes = Counter[tuple[int, int]]
"""How many tasks have each number of scored trials and of passes."""


class Reliability(Record, frozen=True):
    """One run's success, by its logged outcomes."""

    trajectories: int
    """How many are selected."""
    scored: int
    """Those with an outcome that are not excluded."""
    passed: int
    """The scored ones that succeeded."""
    excluded: dict[str, int]
    """The others, by the reason that they are left out."""
    tasks: int
    """Tasks with a scored trial."""
    success_rate: float | None
    """Passed over scored."""
    success_interval: Interval | None
    """Its 95% interval, with a task's trials taken together."""
    pass_hat_k: dict[int, float | None]
    """The chance that k trials all pass; None where no task has k scored trials."""
    pass_at_k: dict[int, float | None]
    """The chance that at least one of k trials passes."""
    tasks_at_k: dict[int, int]
    """The tasks that each k is averaged over: those with at least k scored trials."""
    solved: dict[Solved, int]
    """Tasks by how often they were solved."""
    notes: tuple[str, ...]
    """What the figures leave out or cannot say."""
    picked_by_result: bool = False
    """Whether the filter picks by what happened, so that the rates are not the run's."""


@cached_on_disk
def reliability(selection: Selection) -> dict[str, Reliability]:
    """By run, in order of import."""
    shapes: dict[str, Shapes] = defaultdict(Counter)
    attempts: dict[str, int] = {}
    for run, trials, passes, tasks, tried in selection.rows(
        f"""
        SELECT run, trials, passes, count(*), max(tried) FROM (
            SELECT run, count(*) AS tried, count(*) FILTER ({_SCORED}) AS trials,
                   count(*) FILTER (outcome AND excluded IS NULL) AS passes, min(position) AS first
            FROM trajectories GROUP BY run, suite, task_id
        ) GROUP BY ALL ORDER BY min(first)
        """
    ):
        attempts[run] = max(attempts.get(run, 0), tried)
        if trials:
            shapes[run][trials, passes] = tasks
    excluded: dict[str, dict[str, int]] = defaultdict(dict)
    for run, reason, count in selection.rows(
        f"""
        SELECT run, coalesce(excluded, 'no outcome logged'), count(*) FROM trajectories
        WHERE NOT ({_SCORED}) GROUP BY ALL ORDER BY 3 DESC, 2
        """
    ):
        excluded[run][reason] = count
    found = {run: _summarise(shapes[run], tried, excluded[run]) for run, tried in attempts.items()}
    for run in selection.snapshot.runs:
        if run.name in found and (aside := selection.snapshot.set_aside[run.id]):
            notes = (*found[run.name].notes, Unrated(aside).sentence())
            found[run.name] = replace(found[run.name], notes=notes)
    if not picks_by_result(selection.filter):
        return found
    return {run: replace(one, notes=(PICKED,), picked_by_result=True) for run, one in found.items()}


def trajectories_of_tasks(selection: Selection, solved: Solved | None) -> list[str]:
    """The scored trials of the tasks that their run solved this often; with None, the unscored."""
    if solved is None:
        unscored = selection.rows(f"SELECT trajectory_id FROM trajectories WHERE NOT ({_SCORED})")
        return [row[0] for row in unscored]
    query = f"""
        SELECT trajectory_id FROM (
            SELECT trajectory_id, count(*) OVER task AS trials,
                   count_if(outcome) OVER task AS passes
            FROM trajectories WHERE {_SCORED} WINDOW task AS (PARTITION BY run, suite, task_id)
        ) WHERE {_SOLVED[solved]}
    """
    return [row[0] for row in selection.rows(query)]


def _summarise(shapes: Shapes, attempts: int, excluded: dict[str, int]) -> Reliability:
    sums = TaskSums.of_counts({(passes, trials): n for (trials, passes), n in shapes.items()})
    ks = range(1, min(attempts, _HIGHEST_K) + 1)
    tasks_at_k = {k: sum(n for (trials, _), n in shapes.items() if trials >= k) for k in ks}
    always = sum(n for (trials, passes), n in shapes.items() if passes == trials)
    never = sum(n for (_, passes), n in shapes.items() if not passes)
    return Reliability(
        trajectories=int(sums.count) + sum(excluded.values()),
        scored=int(sums.count),
        passed=int(sums.total),
        excluded=excluded,
        tasks=sums.tasks,
        success_rate=sums.mean,
        success_interval=rate_interval(sums),
        pass_hat_k={k: _mean(pass_hat_k, shapes, k) for k in ks},
        pass_at_k={k: _mean(pass_at_k, shapes, k) for k in ks},
        tasks_at_k=tasks_at_k,
        solved={"always": always, "sometimes": sums.tasks - always - never, "never": never},
        notes=_notes(int(sums.count), tasks_at_k, excluded),
    )


def _mean(chance: Callable[[int, int, int], float | None], shapes: Shapes, k: int) -> float | None:
    known = [(p, n) for shape, n in shapes.items() if (p := chance(*shape, k)) is not None]
    return sum(p * n for p, n in known) / sum(n for _, n in known) if known else None


def _notes(scored: int, tasks_at_k: dict[int, int], excluded: dict[str, int]) -> tuple[str, ...]:
    reasons = "; ".join(f"{count:,}: {reason}" for reason, count in list(excluded.items())[:5])
    if not scored:
        return (f"No trajectory is scored ({reasons}), so there is no success rate or pass^k.",)
    notes = []
    if excluded:
        notes.append(f"{scored:,} scored and {sum(excluded.values()):,} left out ({reasons}).")
    deepest = max(k for k, tasks in tasks_at_k.items() if tasks)
    if deepest == 1:
        notes.append("Each task has one scored trial, so pass^k and pass@k stop at k = 1.")
    elif tasks_at_k[deepest] < tasks_at_k[1]:
        notes.append(
            f"Each k is averaged over the tasks with at least k scored trials: "
            f"{wording.count(tasks_at_k[1], 'task')} at k = 1, "
            f"{tasks_at_k[deepest]:,} at k = {deepest}."
        )
    return tuple(notes)
