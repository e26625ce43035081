"""The failures that await a reading, in the order in which to read them."""

from workbench.review.entries import reader_of
from workbench.store.readings import EXPLAINED, EXPLAINING
from workbench.store.selection import Selection

BATCH = 20
"""How many failures are offered at a time."""

# A task's turns are numbered before those that were read drop out, so that the next batch goes on
# to other tasks. Hashes are the seeded shuffle: the order is the same in any process.
_NEXT = f"""
    SELECT trajectory_id FROM (
        SELECT trajectory_id, suite, task_id, {EXPLAINED} AS explained, grader_kind,
               row_number() OVER (PARTITION BY suite, task_id ORDER BY md5(trajectory_id)) AS turn
        FROM trajectories WHERE failed AND verdict = 'pass' AND excluded IS NULL
    ) WHERE explained <> 'reading' AND grader_kind IS DISTINCT FROM 'grader_broke'
    ORDER BY explained = 'grader', turn, md5(suite || ' ' || task_id), trajectory_id
"""


def unread(selection: Selection) -> list[str]:
    """Ids of the failures that nothing explains, and then of those that only a grader does."""
    return [key for (key,) in selection.rows(_NEXT)]


def read_causes(selection: Selection) -> dict[str, tuple[str, str]]:
    """The reader and the cause of each failure that a reading explains, by its id."""
    if not selection.snapshot.overlay.readings:
        return {}
    rows = selection.rows(f'SELECT trajectory_id, source, "by", cause FROM ({EXPLAINING})')
    return {key: (reader_of(source, by), cause) for key, source, by, cause in rows}
