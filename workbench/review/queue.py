"""The trajectories of a filter, in the order in which a person reviews them."""

import pyarrow as pa

from classifiers.records import Record
from workbench.review.journal import Journal
from workbench.review.lookup import present
from workbench.store.filters import Filter
from workbench.store.selection import Selection
from workbench.store.stored import Stored

_WORTH_A_LOOK = "(failed OR finding_count > 0)"


class Position(Record, frozen=True):
    """Where a person stands in a queue."""

    size: int
    """Trajectories in the queue."""
    done: int
    """Those marked as reviewed."""
    first: str | None = None
    """The id at its head."""
    current: str | None = None
    """The id of the one to show; None if nothing is left."""
    index: int = 0
    """Its place, from 0."""
    previous: str | None = None
    """The id before it."""
    next: str | None = None
    """The id after it."""
    next_open: str | None = None
    """The next one that is not yet reviewed, going round to the start if need be."""


class Question(Record, frozen=True):
    """What a queue asks about one trajectory."""

    size: int
    """How many of its findings are to be judged."""
    left: tuple[str, ...]
    """The ids of those that are still undecided, the root cause first."""
    done: bool
    """Whether it is already marked as reviewed."""


def position(
    selection: Selection,
    wanted: str | None = None,
    clean: bool = False,
    ranks: pa.Table | None = None,
) -> Position:
    """Find the `wanted` trajectory in the queue or, failing that, the first one not reviewed.

    The queue is in the order of the ids, which are hashes: it is the same on every visit, and any
    first part of it is a random sample, as an estimate of precision needs. It holds what the filter
    matched before any review too, so rejecting a finding does not make it shrink.

    Args:
        selection: What to review.
        wanted: The id of the trajectory to show.
        clean: Whether to include passes without any finding.
        ranks: Another order, as `trajectory_id` and `rank`. It includes all passes.
    """
    done = _done(selection)
    condition = "TRUE" if clean or ranks is not None else _WORTH_A_LOOK
    # Without ranks the ids themselves are the order.
    key, join = "id", ""
    if ranks is not None:
        key, join = (
            "lpad(coalesce(rank, 0)::TEXT, 9, '0') || id",
            "LEFT JOIN ranks ON id = trajectory_id",
        )
    corrected = selection.rows(
        f"SELECT trajectory_id FROM trajectories WHERE {condition} AND trajectory_id IN "
        "(SELECT trajectory_id FROM labels WHERE key = 'review')"
    )
    # What is on screen stays in the queue, whatever new data makes of it.
    shown = present(selection.snapshot.select(Filter(raw=True)), filter(None, [wanted]))
    [row] = selection.narrow(raw=True).rows(
        f"""
        WITH queue AS (
            SELECT {key} AS key, id, id IN (SELECT unnest($done::TEXT[])) AS done FROM (
                SELECT trajectory_id AS id FROM trajectories WHERE {condition}
                UNION SELECT unnest($corrected::TEXT[])
            ) {join}
        ), here AS (
            SELECT coalesce(min(key) FILTER (id = $wanted), min(key) FILTER (NOT done)) AS shown
            FROM queue
        )
        SELECT count(*), count(*) FILTER (done), arg_min(id, key), min(id) FILTER (key = shown),
            count(*) FILTER (key < shown), arg_max(id, key) FILTER (key < shown),
            arg_min(id, key) FILTER (key > shown),
            coalesce(arg_min(id, key) FILTER (key > shown AND NOT done),
                     arg_min(id, key) FILTER (key < shown AND NOT done))
        FROM queue, here
        """,
        {
            "done": done,
            "corrected": [*shown, *(key for (key,) in corrected)],
            "wanted": wanted or "",
        },
        None if ranks is None else {"ranks": ranks},
    )
    return Position(*row)


def _done(selection: Selection) -> list[str]:
    """The trajectories that were reviewed, and have not grown since."""
    entries = Journal(selection.workspace).entries("done")
    seen = {entry.subject.trajectory_id: entry.seen for entry in entries}
    query = """
        SELECT trajectory_id, message_count FROM trajectories
        WHERE trajectory_id IN (SELECT unnest(?))"""
    sizes = selection.snapshot.select(Filter(raw=True)).rows(query, [list(seen)]) if seen else []
    return [key for key, size in sizes if size <= (seen[key] or size)]


def question_for(selection: Selection, raw: Stored) -> Question:
    """The findings to judge: those that the filter names or, if it names none, the decisive ones.

    A trajectory with neither is judged on its lesser findings.
    """
    entries = Journal(selection.workspace).entries("finding", "done", trajectory_id=raw.id)
    asked, decided = _to_judge(raw, selection.filter), {entry.key for entry in entries}
    left = tuple(key for key in asked if key not in decided)
    return Question(len(asked), left, any(entry.kind == "done" for entry in entries))


def _to_judge(raw: Stored, where: Filter) -> list[str]:
    root = raw.diagnosis.root_cause
    root_id = raw.finding_ids[root.finding] if root else None
    if where.root_only and root_id:
        return [root_id]
    found = dict(zip(raw.finding_ids, raw.diagnosis.findings, strict=True))
    named = [key for key, finding in found.items() if where.names(finding)]
    decisive = [key for key, finding in found.items() if finding.severity == "decisive"]
    lesser = [key for key, finding in found.items() if finding.severity != "hint"]
    return sorted(named or decisive or lesser, key=lambda key: key != root_id)
