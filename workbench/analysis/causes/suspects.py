"""The failures under a suspect reference, and the scores without their tasks."""

import msgspec
import pyarrow as pa

from classifiers.records import Record
from workbench.analysis.outcomes import picks_by_result
from workbench.store.selection import Selection, Snapshot
from workbench.store.stored import Stored
from workbench.store.suspects import SuspectReference

_SCORES = """
    SELECT run, count(*) FILTER (NOT failed), count(*),
           count(*) FILTER (NOT failed AND doubted IS NULL), count(*) FILTER (doubted IS NULL)
    FROM trajectories
    LEFT JOIN (SELECT DISTINCT suite, task_id, true AS doubted FROM doubted_tasks)
        USING (suite, task_id)
    WHERE excluded IS NULL AND outcome IS NOT NULL GROUP BY run ORDER BY min(position)
"""


class ScoreWithout(Record, frozen=True):
    """A run's score on all its tasks, and on those whose reference is not in doubt."""

    run: str
    """The run."""
    passes: int
    """Its passes."""
    trajectories: int
    """Its trajectories."""
    passes_without: int
    """Its passes on the remaining tasks."""
    trajectories_without: int
    """Its trajectories on the remaining tasks."""


def suspect_references(selection: Selection) -> tuple[SuspectReference, ...]:
    """The suspect references behind selected failures, each with those failures as its members.

    Every run of the workspace is a witness, whatever the filter.
    """
    suspects = selection.snapshot.suspects
    if not suspects:
        return ()
    ids = pa.table(
        {"id": pa.array(list(selection.snapshot.doubted(selection.filter.raw)), pa.string())}
    )
    query = (
        "SELECT root_finding_id, trajectory_id FROM trajectories JOIN ids ON root_finding_id = id"
    )
    rooted = dict(selection.rows(query, tables={"ids": ids}))
    found = (
        msgspec.structs.replace(suspect, members=members)
        for suspect in suspects
        if (members := tuple(rooted[finding] for finding in suspect.findings if finding in rooted))
    )
    return tuple(sorted(found, key=lambda suspect: -len(suspect.members)))


def suspect_of(snapshot: Snapshot, stored: Stored, raw: bool) -> SuspectReference | None:
    """The suspect reference that is a trajectory's root cause, if there is one."""
    root = stored.diagnosis.root_cause
    index = snapshot.doubted(raw).get(stored.finding_ids[root.finding]) if root else None
    return None if index is None else snapshot.suspects[index]


def scores_without(selection: Selection) -> tuple[ScoreWithout, ...]:
    """Each selected run's score with and without the tasks whose reference is suspect."""
    if picks_by_result(selection.filter):
        return ()
    suspects = selection.snapshot.suspects
    tasks = [{"suite": found.suite, "task_id": task} for found in suspects for task in found.tasks]
    table = pa.Table.from_pylist(tasks, pa.schema({"suite": pa.string(), "task_id": pa.string()}))
    rows = selection.rows(_SCORES, tables={"doubted_tasks": table})
    return tuple(ScoreWithout(*row) for row in rows)
