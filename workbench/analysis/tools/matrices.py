"""Two matrices of trajectories: expected against called tool, and last good against first bad."""

from collections import Counter

from classifiers.facts.envelopes import open_result
from classifiers.operations.dispatch import listed_tools
from classifiers.records import Record, Tool
from workbench.store.selection import Selection

MOST_LABELS = 18

NOT_CALLED = "(no call)"
NOT_EXPECTED = "(none expected)"

# Mistakes are read from findings and not from the alignment, so that reviews apply.
_PAIRS = f"""
    SELECT tool, tool, trajectory_id, NULL AS mode, NULL AS summary
    FROM expected WHERE relation IN ('equal', 'differs')
    UNION ALL
    SELECT CASE mode WHEN 'insufficient_calls' THEN tool WHEN 'unrequested_action'
                THEN '{NOT_EXPECTED}' ELSE evidence ->> 'expected_tool' END AS wanted,
           CASE mode WHEN 'insufficient_calls' THEN '{NOT_CALLED}' ELSE tool END, trajectory_id,
           mode, summary
    FROM findings WHERE severity != 'hint' AND tool IS NOT NULL AND wanted IS NOT NULL AND mode IN (
        'similar_tool_confusion', 'parameter_blind_selection', 'wrong_tool',
        'insufficient_calls', 'unrequested_action'
    )
"""

START = "(start)"

# The first bad step is the call at the root cause's origin, if there is one before its own.
_TURNS = f"""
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
        SELECT trajectory_id, arg_max(operation, call) AS tool
        FROM calls JOIN turns USING (trajectory_id)
        ANTI JOIN (SELECT trajectory_id, call FROM findings WHERE severity != 'hint') faults
            USING (trajectory_id, call)
        WHERE status != 'failed' AND coalesce(call < bad, message <= root_message, true)
        GROUP BY 1
    )
    SELECT coalesce(good.tool, '{START}'),
           coalesce(nullif(calls.operation, ''), CASE root_mode
               WHEN 'insufficient_calls' THEN coalesce(root_tool || ' (not called)', '(no call)')
               WHEN 'harness_failure' THEN '(run cut short)'
               WHEN 'invalid_format' THEN '(malformed call)'
               WHEN 'premature_stop' THEN '(stopped early)'
               WHEN 'missing_deliverable' THEN '(file never made)'
               WHEN 'missed_milestone' THEN '(step not reached)'
               ELSE '(reply)' END),
           turns.trajectory_id
    FROM turns LEFT JOIN good USING (trajectory_id)
    LEFT JOIN calls ON calls.trajectory_id = turns.trajectory_id AND calls.call = turns.bad
"""


class MatrixCell(Record, frozen=True):
    """One pair. Its labels are tool names from a log, or words of ours in brackets."""

    row: str
    """Its row."""
    column: str
    """Its column."""
    size: int
    """The trajectories in which it occurs."""


class Matrix(Record, frozen=True):
    """The part of a matrix that fits a screen."""

    rows: tuple[str, ...]
    """Row labels, from the top."""
    columns: tuple[str, ...]
    """Column labels, from the left."""
    cells: tuple[MatrixCell, ...]
    """The cells that are not empty, the largest first."""
    hidden: int
    """How many other cells are not empty."""


def count_cells(selection: Selection, pairs: str) -> list[MatrixCell]:
    """Count a query whose columns are a row, a column and a trajectory's id; the largest first."""
    query = f"""
        SELECT a, b, count(DISTINCT id) AS size FROM ({pairs}) AS pairs(a, b, id)
        GROUP BY a, b ORDER BY size DESC, a, b
    """
    return [MatrixCell(*row) for row in selection.rows(query)]


def cell_members(selection: Selection, pairs: str, row: str, column: str) -> list[str]:
    """The trajectories in one cell of such a query."""
    query = f"SELECT DISTINCT id FROM ({pairs}) AS pairs(a, b, id) WHERE a = ? AND b = ? ORDER BY 1"
    return [found for (found,) in selection.rows(query, [row, column])]


def cut(cells: list[MatrixCell], rows: list[str], columns: list[str]) -> Matrix:
    """The matrix with just these rows and columns."""
    shown = tuple(cell for cell in cells if cell.row in rows and cell.column in columns)
    return Matrix(tuple(rows), tuple(columns), shown, len(cells) - len(shown))


class Confusions(Record, frozen=True):
    """Expected tools as rows and called tools as columns."""

    matrix: Matrix
    """The tools with the most mistakes."""
    pairs: tuple[MatrixCell, ...]
    """Every case of one tool in place of another, the commonest first."""


class ToolPair(Record, frozen=True):
    """One cell of the matrix."""

    members: tuple[str, ...]
    """Its trajectories."""
    expected: Tool | None
    """The expected tool as most of them had it defined; None if none did."""
    called: Tool | None
    """The same for the called tool."""
    reasons: dict[str, tuple[str, str]]
    """By trajectory, the mode and summary of the finding that put it in the cell."""


def confusions(selection: Selection) -> Confusions:
    """Count trajectories by the tool that was expected and the one that was called."""
    cells = count_cells(selection, _PAIRS)
    pairs = [cell for cell in cells if _is_confusion(cell)]
    gaps = [cell for cell in cells if cell.row != cell.column and not _is_confusion(cell)]
    tools: dict[str, None] = {}
    for cell in (*pairs, *gaps, *cells):
        names = dict.fromkeys(
            n for n in (cell.row, cell.column) if n not in (NOT_CALLED, NOT_EXPECTED)
        )
        if len(tools | names) <= MOST_LABELS:
            tools |= names
    rows = sorted(tools) + [NOT_EXPECTED] * any(cell.row == NOT_EXPECTED for cell in gaps)
    columns = sorted(tools) + [NOT_CALLED] * any(cell.column == NOT_CALLED for cell in gaps)
    # Without references there is no diagonal, and a square would be mostly empty.
    if all(cell.row != cell.column for cell in cells):
        rows = [row for row in rows if any(cell.row == row for cell in cells)]
        columns = [column for column in columns if any(cell.column == column for cell in cells)]
    return Confusions(cut(cells, rows, columns), tuple(pairs))


def confused_pair(selection: Selection, expected: str, called: str) -> ToolPair:
    """The trajectories of one cell, with the two definitions that their agents saw."""
    members = cell_members(selection, _PAIRS, expected, called)
    query = """
        SELECT catalogue FROM trajectories
        WHERE catalogue IS NOT NULL AND trajectory_id IN (SELECT unnest(?::VARCHAR[]))
        GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1
    """
    keys = selection.rows(query, [members[:1000]])
    tools = selection.snapshot.catalogue(keys[0][0]).tools if keys else ()
    defined = {tool.name: tool for tool in reversed(tools)}
    if members and not {expected, called} <= defined.keys():
        # Behind a dispatcher, the definitions are in what the agent's searches returned.
        results = (
            call.result or "" for call in selection.snapshot.load(members[0]).trajectory.calls
        )
        found = (tool for result in results for tool in listed_tools(open_result(result).text))
        defined = {tool.name: tool for tool in found} | defined
    query = f"""
        SELECT id, min((mode, summary)) FROM ({_PAIRS}) AS pairs(a, b, id)
        WHERE a = ? AND b = ? AND mode IS NOT NULL GROUP BY 1
    """
    reasons = dict(selection.rows(query, [expected, called]))
    return ToolPair(tuple(members), defined.get(expected), defined.get(called), reasons)


def _is_confusion(cell: MatrixCell) -> bool:
    return cell.row not in (cell.column, NOT_EXPECTED) and cell.column != NOT_CALLED


def turning_points(selection: Selection) -> Matrix:
    """Failures by their last good step (rows) and their first bad one (columns)."""
    cells = count_cells(selection, _TURNS)
    rows: Counter[str] = Counter()
    columns: Counter[str] = Counter()
    for cell in cells:
        rows[cell.row] += cell.size
        columns[cell.column] += cell.size
    labels = ([label for label, _ in side.most_common(MOST_LABELS)] for side in (rows, columns))
    return cut(cells, *labels)


def turning_members(selection: Selection, good: str, bad: str) -> list[str]:
    """The failures in one cell of `turning_points`."""
    return cell_members(selection, _TURNS, good, bad)
