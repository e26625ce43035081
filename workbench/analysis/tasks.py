"""Tasks by runs: which nobody solves, which are flaky, and where the attempts split."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal

from classifiers.attempts.pools import PooledAttempt, change, pool_of
from classifiers.attempts.work import Work, Write, left_open, work_of
from classifiers.detectors.base import spell_call
from classifiers.matching.alignment import align_calls
from classifiers.matching.case import Case
from classifiers.records import Call, Record
from classifiers.text.values import show
from workbench.analysis.outcomes import all_attempts, picks_by_result
from workbench.review.lookup import load_raw
from workbench.store.readings import EXPLAINING
from workbench.store.selection import Selection
from workbench.store.stored import Stored

Group = Literal["unsolved", "flaky", "uneven", "solved", "flagged", "split", "unscored"]
Change = Literal["same", "differs", "extra", "missing"]

_RELATIONS: dict[str, Change] = {"equal": "same", "extra": "extra", "missing": "missing"}

MOST_COMPARED = 200
"""How many of a task's attempts `ways_at` reads."""

_BY_TASK = """
    WITH cells AS (
        SELECT suite, task_id, run_id, min(position) AS position, count(*) AS attempts,
               count(outcome) AS scored, count_if(outcome) AS passed,
               count_if(verdict = 'fail') AS flagged
        FROM trajectories {among} WHERE excluded IS NULL GROUP BY ALL
    )
    SELECT suite, task_id, min(position) AS position, sum(attempts) AS attempts,
           sum(passed) / sum(scored) AS rate, sum(flagged) / sum(attempts) AS doubt,
           CASE WHEN sum(scored) = 0 AND sum(flagged) = sum(attempts) THEN 'flagged'
                WHEN sum(scored) = 0 THEN if(sum(flagged) > 0, 'split', 'unscored')
                WHEN sum(passed) = 0 THEN 'unsolved'
                WHEN sum(passed) = sum(scored) THEN 'solved'
                WHEN bool_or(passed BETWEEN 1 AND scored - 1) THEN 'flaky'
                ELSE 'uneven' END AS kind
    FROM cells GROUP BY ALL
"""


class Cell(Record, frozen=True):
    """One run's attempts at one task."""

    attempts: int
    scored: int
    """Those with an outcome."""
    passed: int
    flagged: int
    """Those with a decisive finding."""
    first: str
    """The id of the first."""


class Split(Record, frozen=True):
    """The commonest way in which a task's attempts go wrong."""

    count: int
    failures: int
    """All the attempts that failed or, without an outcome, have a decisive finding."""
    mode: str | None
    """None where a reading, only a grader, or nothing explains them."""
    summary: str
    """What one of them says. It quotes the log, so it is untrusted text."""
    example: str
    """That one's id."""
    grader: str | None = None
    """The kind of their grader's evidence, where they have no root cause."""
    reading: str | None = None
    """The cause that a reader gave, where that is what explains them."""


class TaskLine(Record, frozen=True):
    """One row of the view."""

    suite: str
    task_id: str
    request: str
    cells: dict[str, Cell]
    """By run."""
    split: Split | None


class Way(Record, frozen=True):
    """The attempts at a task that changed the same things."""

    writes: tuple[Write, ...]
    changes: tuple[str, ...]
    """The files and tables that their commands and edits changed."""
    attempts: tuple[Stored, ...]

    def having(self, outcome: bool | None) -> int:
        """How many of them have this outcome."""
        return sum(one.trajectory.outcome is outcome for one in self.attempts)


class Departure(Record, frozen=True):
    """One change that a way makes or lacks, set against another way."""

    relation: Change
    what: str
    """The call, the tool if its values differ, or the file."""
    values: tuple[tuple[str, str], ...] = ()
    """The paths at which it differs, and this way's values there."""


def task_groups(selection: Selection) -> dict[Group, int]:
    """How many tasks each group holds."""
    return dict(_by_task(selection, "SELECT kind, count(*) FROM ({}) GROUP BY 1", []))


def _by_task(selection: Selection, query: str, params: list[object]) -> list[Any]:
    """A filter on what happened chooses tasks, each of which is judged on all its attempts."""
    if not picks_by_result(selection.filter):
        return selection.rows(query.format(_BY_TASK.format(among="")), params)
    chosen = {"chosen": selection.table("SELECT DISTINCT suite, task_id FROM trajectories")}
    tasks = _BY_TASK.format(among="SEMI JOIN chosen USING (suite, task_id)")
    return all_attempts(selection).rows(query.format(tasks), params, chosen)


def task_lines(selection: Selection, group: Group, start: int, count: int) -> list[TaskLine]:
    """A stretch of a group: the least solved first, then those with the most attempts."""
    query = """
        SELECT suite, task_id FROM ({}) WHERE kind = ?
        ORDER BY rate, doubt DESC, attempts DESC, position LIMIT ? OFFSET ?"""
    tasks, selection = _by_task(selection, query, [group, count, start]), all_attempts(selection)
    if not tasks:
        return []
    ids = [task_id for _, task_id in tasks]
    chosen = (
        f"FROM trajectories WHERE excluded IS NULL AND task_id IN ({', '.join('?' * len(ids))})"
    )
    cells: dict[tuple[str, str], dict[str, Cell]] = defaultdict(dict)
    requests: dict[tuple[str, str], str] = {}
    for suite, task_id, run, request, *figures in selection.rows(
        "SELECT suite, task_id, run, min_by(request, position), count(*), count(outcome), "
        "count(*) FILTER (outcome), count_if(verdict = 'fail'), min_by(trajectory_id, position) "
        f"{chosen} GROUP BY ALL ORDER BY min(position)",
        ids,
    ):
        cells[suite, task_id][run] = Cell(*figures)
        requests.setdefault((suite, task_id), request or "")
    splits = {
        (suite, task_id): Split(*rest)
        for suite, task_id, *rest in selection.rows(
            f"""
            SELECT suite, task_id, count(*), sum(count(*)) OVER (PARTITION BY suite, task_id),
                   if(reading IS NULL, root_mode, NULL) AS found,
                   min_by(coalesce(reading, root_summary, grader_summary, ''), position),
                   min_by(trajectory_id, position),
                   if(coalesce(reading, root_mode) IS NULL, grader_kind, NULL) AS said, reading
            FROM (SELECT * {chosen} AND failed) LEFT JOIN (
                SELECT trajectory_id, cause AS reading FROM ({EXPLAINING})
            ) USING (trajectory_id) GROUP BY suite, task_id, found, said, reading
            QUALIFY row_number() OVER (
                PARTITION BY suite, task_id
                ORDER BY coalesce(found, said, reading) IS NULL, count(*) DESC, min(position)
            ) = 1
            """,
            ids,
        )
    }
    return [TaskLine(s, t, requests[s, t], cells[s, t], splits.get((s, t))) for s, t in tasks]


def ways_at(selection: Selection, suite: str, task_id: str) -> list[Way]:
    """A task's attempts, grouped by what they changed: passing ways first, then the commonest."""
    rows = all_attempts(selection).rows(
        "SELECT trajectory_id FROM trajectories WHERE suite = ? AND task_id = ? "
        f"AND excluded IS NULL ORDER BY position LIMIT {MOST_COMPARED}",
        [suite, task_id],
    )
    attempts = list(load_raw(selection.snapshot, (key for (key,) in rows)))
    context = selection.workspace.context
    works = [work_of(Case(one.logged, context)) for one in attempts]
    pairs = list(zip(attempts, works, strict=True))
    free = pool_of(
        [PooledAttempt(one.id, "", one.content, 0, "none", d) for one, d in pairs], {}
    ).free
    groups: dict[object, list[tuple[Stored, Work]]] = defaultdict(list)
    for one, work in pairs:
        work = left_open(work, free)
        groups[work.way, frozenset(map(change, work.changes))].append((one, work))
    ways = [_way(members) for members in groups.values()]
    return sorted(ways, key=lambda way: (-way.having(True), -len(way.attempts)))


def departures(way: Way, first: Way) -> list[Departure]:
    """What a way changes, and what it leaves out, beside the first way."""
    mine, theirs = ([Call(w.name, w.arguments, 0) for w in one.writes] for one in (way, first))
    found = []
    for pair in align_calls(mine, theirs):
        call = theirs[pair.expected or 0] if pair.call is None else mine[pair.call]
        if pair.relation == "differs":
            values = tuple(
                (one.path, "left out" if one.change == "omitted" else show(one.used, 40))
                for one in pair.differences
            )
            found.append(Departure("differs", call.name, values))
        else:
            relation = _RELATIONS[pair.relation]
            found.append(Departure(relation, spell_call(call.name, call.arguments)))
    own, known = set(map(change, way.changes)), set(map(change, first.changes))
    found += [Departure("same" if change(one) in known else "extra", one) for one in way.changes]
    return found + [Departure("missing", one) for one in first.changes if change(one) not in own]


def _way(members: Sequence[tuple[Stored, Work]]) -> Way:
    work = members[0][1]
    return Way(work.writes, work.changes, tuple(one for one, _ in members))
