"""Where failures turn: the last step that went well against the first that did not."""

from collections import Counter

from workbench.analysis.tools.matrix import MOST_LABELS, Matrix, cell_members, count_cells, cut
from workbench.store.selection import Selection

START = "(start)"

# The first bad step is the call at the root cause's origin, if there is one before its own.
_PAIRS = f"""
    WITH turns AS (
        SELECT t.trajectory_id, t.root_mode, t.root_tool, t.root_message,
               coalesce(min(c.call), t.root_call) AS bad
        FROM trajectories t LEFT JOIN calls c ON c.trajectory_id = t.trajectory_id
            AND t.root_origin IN (c.message, c.message + 1) AND c.status != 'ok'
            AND c.message < t.root_message
        WHERE t.failed AND t.root_mode IS NOT NULL
        GROUP BY t.trajectory_id, t.root_mode, t.root_tool, t.root_message, t.root_call
    ),
    good AS (
        SELECT trajectory_id, arg_max(tool, call) AS tool
        FROM calls JOIN turns USING (trajectory_id)
        ANTI JOIN (SELECT trajectory_id, call FROM findings WHERE severity != 'hint') faults
            USING (trajectory_id, call)
        WHERE status != 'failed' AND coalesce(call < bad, message <= root_message, true)
        GROUP BY 1
    )
    SELECT coalesce(good.tool, '{START}'),
           coalesce(nullif(calls.tool, ''), CASE root_mode
               WHEN 'insufficient_calls' THEN coalesce(root_tool || ' (not called)', '(no call)')
               WHEN 'harness_failure' THEN '(run cut short)'
               WHEN 'invalid_format' THEN '(malformed call)'
               WHEN 'missed_milestone' THEN '(step not reached)'
               ELSE '(reply)' END),
           turns.trajectory_id
    FROM turns LEFT JOIN good USING (trajectory_id)
    LEFT JOIN calls ON calls.trajectory_id = turns.trajectory_id AND calls.call = turns.bad
"""


def turning_points(selection: Selection) -> Matrix:
    """Failures by their last good step (rows) and their first bad one (columns)."""
    cells = count_cells(selection, _PAIRS)
    rows: Counter[str] = Counter()
    columns: Counter[str] = Counter()
    for cell in cells:
        rows[cell.row] += cell.size
        columns[cell.column] += cell.size
    labels = ([label for label, _ in side.most_common(MOST_LABELS)] for side in (rows, columns))
    return cut(cells, *labels)


def turning_members(selection: Selection, good: str, bad: str) -> list[str]:
    """The failures in one cell of `turning_points`."""
    return cell_members(selection, _PAIRS, good, bad)
