"""For each tool, or operation inside one: how often it is called, fails and goes wrong."""

from collections import defaultdict
from typing import Literal

from classifiers.records import Record
from workbench.analysis.tools.edits import SWAPS
from workbench.masking import mask
from workbench.store.selection import Selection

Aspect = Literal[
    "calls", "refusals", "empty", "red", "needless", "confused", "argument", "invented"
]
Counts = tuple[tuple[str, int], ...]

_LISTED = 3

_CALLS = """
    FROM calls LEFT JOIN (
        SELECT DISTINCT trajectory_id, tool, true AS unknown FROM findings WHERE severity != 'hint'
        AND (mode = 'incorrect_function_name' OR list_contains("also", 'incorrect_function_name'))
    ) USING (trajectory_id, tool)
"""
_REAL = "unknown IS NULL AND tool != ''"
_OF_CALLS: dict[Aspect, str] = {
    "calls": _REAL,
    "refusals": f"{_REAL} AND status = 'failed'",
    "empty": f"{_REAL} AND status = 'empty'",
    "red": f"{_REAL} AND check_result = 'red'",
}
_WRONG = r"""
    SELECT tool, regexp_replace(path, '\[\d*\]', '', 'g') AS name, trajectory_id,
           evidence ->> 'used' AS used
    FROM findings
    WHERE severity != 'hint' AND call IS NOT NULL AND path IS NOT NULL AND tool IS NOT NULL
    AND (starts_with(mode, 'incorrect_argument') OR mode = 'ungrounded_argument')
"""
_VALUES = f"""
    SELECT tool, name, arg_min(used, (-size, used), {_LISTED}) FROM (
        SELECT tool, name, used[:200] AS used, count(*) AS size FROM ({_WRONG})
        WHERE used != '' GROUP BY ALL
    ) GROUP BY ALL
"""
# Each gives a tool, the thing that is counted and a trajectory.
_OF_FINDINGS: dict[Aspect, str] = {
    "needless": """
        SELECT tool, '', trajectory_id FROM findings
        WHERE severity != 'hint' AND mode IN ('redundant_call', 'repeated_call') AND tool != ''
    """,
    "confused": f"""
        SELECT unnest([called, needed]), unnest([needed, called]), trajectory_id FROM ({SWAPS})
    """,
    "argument": f"SELECT tool, name, trajectory_id FROM ({_WRONG})",
    "invented": """
        SELECT coalesce(evidence ->> 'expected_tool', evidence ->> 'nearest') AS aim, tool,
               trajectory_id FROM findings
        WHERE mode = 'incorrect_function_name' AND severity != 'hint' AND aim IS NOT NULL
    """,
}
_ASPECTS = _OF_FINDINGS | {
    aspect: f"SELECT operation, '', trajectory_id {_CALLS} WHERE {condition}"
    for aspect, condition in _OF_CALLS.items()
}
_COUNTS = " UNION ALL ".join(
    f"SELECT '{aspect}' AS aspect, tool, name, count(*) AS size "
    f"FROM ({source}) AS source(tool, name, id) GROUP BY tool, name"
    for aspect, source in _OF_FINDINGS.items()
)
_COMMONEST = f"""
    FROM ({_COUNTS})
    QUALIFY row_number() OVER (PARTITION BY aspect, tool ORDER BY size DESC, name) <= {_LISTED}
    ORDER BY size DESC, name
"""
_BY_OPERATION = f"""
    SELECT operation, mode(nullif(tool, operation)), quantile_cont(seconds, [0.5, 0.95]),
           bool_or(status IN ('ok', 'empty') OR tool != operation),
           {", ".join(f"count(*) FILTER ({condition})" for condition in _OF_CALLS.values())}
    {_CALLS} GROUP BY 1
"""
# Names that are no tools unless a catalogue defines them, or a call to them worked.
_INVENTED = """
    SELECT tool FROM findings
    WHERE mode = 'incorrect_function_name' OR list_contains("also", 'incorrect_function_name')
    UNION SELECT tool FROM calls JOIN trajectories USING (trajectory_id)
    WHERE catalogue IS NOT NULL AND tool IN (SELECT unnest(?))
"""


class ToolUse(Record, frozen=True):
    """One tool's record. Its names come from logs."""

    tool: str
    """The tool or, for one that does many things, the operation."""
    calls: int = 0
    """Calls to it."""
    refusals: int = 0
    """Those that failed."""
    empty: int = 0
    """Those that found nothing."""
    wrong_arguments: Counts = ()
    """The arguments most often wrong, each with its number of findings."""
    invented_names: Counts = ()
    """Names that are no tool's and seem to aim at this one, each with its number of calls."""
    red: int = 0
    """Checks that came out red. They are information, and no refusals."""
    via: str | None = None
    """The tool that most often carried the operation; None if it is a tool itself."""
    seconds: tuple[float, float] | None = None
    """The median and the 95th percentile of its latency, where that is logged."""
    needless: int = 0
    """Calls that were redundant, or repeated for nothing."""
    confused_with: Counts = ()
    """The tools that it most often stood in for, or that stood in for it."""
    wrong_values: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    """The commonest bad values of each wrong argument."""

    @property
    def trouble(self) -> int:
        """Refusals, confusions, wrong arguments and invented names together."""
        counted = (*self.confused_with, *self.wrong_arguments, *self.invented_names)
        return self.refusals + sum(size for _, size in counted)


def tool_use(selection: Selection) -> tuple[ToolUse, ...]:
    """Every tool that was called or aimed at, the most troublesome first."""
    found: dict[str, dict[Aspect, list[tuple[str, int]]]] = defaultdict(lambda: defaultdict(list))
    for aspect, tool, name, size in selection.rows(_COMMONEST):
        found[tool][aspect].append((name, size))
    carriers, worked = {}, set()
    for tool, via, seconds, answered, *sizes in selection.rows(_BY_OPERATION):
        carriers[tool] = via, seconds
        worked |= {tool} if answered else set()
        for aspect, size in zip(_OF_CALLS, sizes, strict=True) if any(sizes) else ():
            found[tool][aspect].append(("", size))
    values: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for tool, name, some in selection.rows(_VALUES):
        values[tool][name] = tuple(mask({name: one})[name] for one in some)
    defined = {tool.name for one in selection.snapshot.catalogues().values() for tool in one.tools}
    doubtful = found.keys() - defined - worked
    rows = selection.rows(_INVENTED, [list(doubtful)]) if doubtful else []
    invented = doubtful.intersection(name for (name,) in rows)
    uses = [
        ToolUse(
            tool,
            calls=sum(size for _, size in counts["calls"]),
            refusals=sum(size for _, size in counts["refusals"]),
            empty=sum(size for _, size in counts["empty"]),
            wrong_arguments=tuple(counts["argument"]),
            invented_names=tuple(counts["invented"]),
            red=sum(size for _, size in counts["red"]),
            via=via,
            seconds=seconds and tuple(seconds),
            needless=sum(size for _, size in counts["needless"]),
            confused_with=tuple(counts["confused"]),
            wrong_values=values[tool],
        )
        for tool, counts in found.items()
        for via, seconds in [carriers.get(tool, (None, None))]
        if tool not in invented
    ]
    return tuple(sorted(uses, key=lambda use: (-use.trouble, -use.calls, use.tool)))


def use_members(selection: Selection, tool: str, aspect: Aspect, name: str = "") -> list[str]:
    """The trajectories behind one figure of `tool_use`; `name` is the argument or invented name."""
    query = f"""
        SELECT DISTINCT id FROM ({_ASPECTS[aspect]}) AS source(tool, name, id)
        WHERE tool = ? AND name = ? ORDER BY 1
    """
    return [found for (found,) in selection.rows(query, [tool, name])]
