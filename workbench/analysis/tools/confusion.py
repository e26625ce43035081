"""Which tool was called where which was expected."""

from classifiers.records import Record, Tool
from workbench.analysis.tools.matrix import (
    MOST_LABELS,
    Cell,
    Matrix,
    cell_members,
    count_cells,
    cut,
)
from workbench.store.selection import Selection

NOT_CALLED = "(no call)"
NOT_EXPECTED = "(none expected)"

# Mistakes are read from findings and not from the alignment, so that reviews apply.
_PAIRS = f"""
    SELECT tool, tool, trajectory_id FROM expected WHERE relation IN ('equal', 'differs')
    UNION ALL
    SELECT CASE mode WHEN 'insufficient_calls' THEN tool WHEN 'unrequested_action'
                THEN '{NOT_EXPECTED}' ELSE evidence ->> 'expected_tool' END AS wanted,
           CASE mode WHEN 'insufficient_calls' THEN '{NOT_CALLED}' ELSE tool END, trajectory_id
    FROM findings WHERE severity != 'hint' AND tool IS NOT NULL AND wanted IS NOT NULL AND mode IN (
        'similar_tool_confusion', 'parameter_blind_selection', 'wrong_tool',
        'insufficient_calls', 'unrequested_action'
    )
"""


class Confusions(Record, frozen=True):
    """Expected tools as rows and called tools as columns."""

    matrix: Matrix
    """The tools with the most mistakes."""
    pairs: tuple[Cell, ...]
    """Every case of one tool in place of another, the commonest first."""


class Pair(Record, frozen=True):
    """One cell of the matrix."""

    members: tuple[str, ...]
    """Its trajectories."""
    expected: Tool | None
    """The expected tool as most of them had it defined; None if none did."""
    called: Tool | None
    """The same for the called tool."""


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
    return Confusions(cut(cells, rows, columns), tuple(pairs))


def confused_pair(selection: Selection, expected: str, called: str) -> Pair:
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
    return Pair(tuple(members), defined.get(expected), defined.get(called))


def _is_confusion(cell: Cell) -> bool:
    return cell.row not in (cell.column, NOT_EXPECTED) and cell.column != NOT_CALLED
