"""For each tool: how often it is called and refuses, and how calls to it go wrong."""

from collections import defaultdict
from typing import Literal

from classifiers.records import Record
from workbench.store.selection import Selection

Aspect = Literal["calls", "refusals", "empty", "argument", "invented"]
Counts = tuple[tuple[str, int], ...]

_LISTED = 3

# Each gives a tool, the thing that is counted and a trajectory.
_REAL_CALLS = """
    FROM calls ANTI JOIN (
        SELECT trajectory_id, tool FROM findings WHERE severity != 'hint'
        AND (mode = 'incorrect_function_name' OR list_contains("also", 'incorrect_function_name'))
    ) unknown USING (trajectory_id, tool) WHERE tool != ''
"""
_ASPECTS: dict[Aspect, str] = {
    "calls": f"SELECT tool, '', trajectory_id {_REAL_CALLS}",
    "refusals": f"SELECT tool, '', trajectory_id {_REAL_CALLS} AND status = 'failed'",
    "empty": f"SELECT tool, '', trajectory_id {_REAL_CALLS} AND status = 'empty'",
    "argument": r"""
        SELECT tool, regexp_replace(path, '\[\d*\]', '', 'g'), trajectory_id FROM findings
        WHERE severity != 'hint' AND call IS NOT NULL AND path IS NOT NULL AND tool IS NOT NULL
        AND (starts_with(mode, 'incorrect_argument') OR mode = 'ungrounded_argument')
    """,
    "invented": """
        SELECT coalesce(evidence ->> 'expected_tool', evidence ->> 'nearest') AS aim, tool,
               trajectory_id FROM findings
        WHERE mode = 'incorrect_function_name' AND severity != 'hint' AND aim IS NOT NULL
    """,
}


class ToolUse(Record, frozen=True):
    """One tool's record. Its names come from logs."""

    tool: str
    """The tool."""
    calls: int
    """Calls to it."""
    refusals: int
    """Those that failed."""
    empty: int
    """Those that found nothing."""
    wrong_arguments: Counts
    """The arguments most often wrong, each with its number of findings."""
    invented_names: Counts
    """Names that are no tool's and seem to aim at this one, each with its number of calls."""

    @property
    def trouble(self) -> int:
        """Refusals, wrong arguments and invented names together."""
        return self.refusals + sum(n for _, n in (*self.wrong_arguments, *self.invented_names))


def tool_use(selection: Selection) -> tuple[ToolUse, ...]:
    """Every tool that was called or aimed at, the most troublesome first."""
    found: dict[str, dict[Aspect, list[tuple[str, int]]]] = defaultdict(lambda: defaultdict(list))
    for aspect, source in _ASPECTS.items():
        query = f"""
            SELECT tool, name, count(*) AS size FROM ({source}) AS source(tool, name, id)
            GROUP BY tool, name
            QUALIFY row_number() OVER (PARTITION BY tool ORDER BY size DESC, name) <= {_LISTED}
            ORDER BY size DESC, name
        """
        for tool, name, size in selection.rows(query):
            found[tool][aspect].append((name, size))
    uses = [
        ToolUse(
            tool,
            calls=sum(size for _, size in counts["calls"]),
            refusals=sum(size for _, size in counts["refusals"]),
            empty=sum(size for _, size in counts["empty"]),
            wrong_arguments=tuple(counts["argument"]),
            invented_names=tuple(counts["invented"]),
        )
        for tool, counts in found.items()
    ]
    return tuple(sorted(uses, key=lambda use: (-use.trouble, -use.calls, use.tool)))


def use_members(selection: Selection, tool: str, aspect: Aspect, name: str = "") -> list[str]:
    """The trajectories behind one figure of `tool_use`; `name` is the argument or invented name."""
    query = f"""
        SELECT DISTINCT id FROM ({_ASPECTS[aspect]}) AS source(tool, name, id)
        WHERE tool = ? AND name = ? ORDER BY 1
    """
    return [found for (found,) in selection.rows(query, [tool, name])]
