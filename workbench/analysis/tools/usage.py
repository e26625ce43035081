"""For each tool, or operation inside one: how often it is called, fails and goes wrong."""

from collections import defaultdict
from typing import Literal

import pyarrow as pa

from classifiers.records import Record
from workbench.analysis.disk_cache import as_reviewed, table_on_disk
from workbench.analysis.tools.edits import SWAPS
from workbench.masking import mask
from workbench.store.selection import Selection

Aspect = Literal[
    "calls", "refusals", "empty", "red", "needless", "confused", "argument", "invented"
]
Counts = tuple[tuple[str, int], ...]

_LISTED = 3

_UNKNOWN = """
    SELECT trajectory_id, tool FROM findings WHERE severity != 'hint'
    AND (mode = 'incorrect_function_name' OR list_contains("also", 'incorrect_function_name'))
"""
# A row for each misuse: its aspect, the tool, the thing that is counted and, if any, the value.
_MISUSES = rf"""
    SELECT position, aspect, misuse.tool, name, used FROM (
        SELECT trajectory_id, 'needless' AS aspect, tool, '' AS name, NULL AS used FROM findings
        WHERE severity != 'hint' AND mode IN ('redundant_call', 'repeated_call') AND tool != ''
        UNION ALL
        SELECT trajectory_id, 'confused', unnest([called, needed]), unnest([needed, called]), NULL
        FROM ({SWAPS})
        UNION ALL
        SELECT trajectory_id, 'argument', tool, regexp_replace(path, '\[\d*\]', '', 'g'),
               nullif((evidence ->> 'used')[:200], '')
        FROM findings
        WHERE severity != 'hint' AND call IS NOT NULL AND path IS NOT NULL AND tool IS NOT NULL
        AND (starts_with(mode, 'incorrect_argument') OR mode = 'ungrounded_argument')
        UNION ALL
        SELECT trajectory_id, 'invented',
               coalesce(evidence ->> 'expected_tool', evidence ->> 'nearest') AS aim, tool, NULL
        FROM findings
        WHERE mode = 'incorrect_function_name' AND severity != 'hint' AND aim IS NOT NULL
    ) misuse JOIN trajectories USING (trajectory_id)
"""
_COMMONEST = f"""
    SELECT aspect, tool, name, sum(size) AS total,
           arg_min(used, (-size, used), {_LISTED}) FILTER (used IS NOT NULL)
    FROM (
        SELECT aspect, tool, name, used, count(*) AS size
        FROM misuses SEMI JOIN trajectories USING (position) GROUP BY ALL
    ) GROUP BY aspect, tool, name ORDER BY total DESC, name
"""
_OF_CALLS: dict[Aspect, str] = {
    "calls": "true",
    "refusals": "status = 'failed'",
    "empty": "status = 'empty'",
    "red": "check_result = 'red'",
}
# Taking away the few calls to unknown tools is quicker than joining all calls to them.
_BY_OPERATION = f"""
    SELECT operation, arg_max(tool, size) FILTER (tool != operation),
           bool_or(status IN ('ok', 'empty') OR tool != operation),
           {", ".join(f"sum(size) FILTER (tool != '' AND {one})" for one in _OF_CALLS.values())}
    FROM (
        SELECT operation, tool, status, check_result, count(*) AS size FROM calls GROUP BY ALL
        UNION ALL SELECT operation, tool, status, check_result, -count(*)
        FROM calls SEMI JOIN unknown USING (trajectory_id, tool)
        WHERE tool IN (SELECT tool FROM unknown) GROUP BY ALL
    ) GROUP BY 1
"""
_SECONDS = """
    SELECT operation, quantile_cont(seconds, [0.5, 0.95]) FROM calls
    WHERE seconds IS NOT NULL GROUP BY 1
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
    values: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    tables = {"misuses": _misuses(as_reviewed(selection))}
    for aspect, tool, name, size, some in selection.rows(_COMMONEST, tables=tables):
        if len(found[tool][aspect]) < _LISTED:
            found[tool][aspect].append((name, size))
            values[tool] |= {name: tuple(mask({name: one})[name] for one in some)} if some else {}
    carriers, worked, seconds = {}, set(), dict(selection.rows(_SECONDS))
    tables = {"unknown": _unknown(as_reviewed(selection))}
    for tool, via, answered, *sizes in selection.rows(_BY_OPERATION, tables=tables):
        carriers[tool] = via
        worked |= {tool} if answered else set()
        for aspect, size in zip(_OF_CALLS, sizes, strict=True):
            if size:
                found[tool][aspect].append(("", size))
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
            via=carriers.get(tool),
            seconds=tuple(seconds[tool]) if tool in seconds else None,
            needless=sum(size for _, size in counts["needless"]),
            confused_with=tuple(counts["confused"]),
            wrong_values=values[tool],
        )
        for tool, counts in found.items()
        if tool not in invented
    ]
    return tuple(sorted(uses, key=lambda use: (-use.trouble, -use.calls, use.tool)))


def use_members(selection: Selection, tool: str, aspect: Aspect, name: str = "") -> list[str]:
    """The trajectories behind one figure of `tool_use`; `name` is the argument or invented name."""
    whole = as_reviewed(selection)
    source = "misuses JOIN trajectories USING (position) WHERE (tool, aspect, name) = (?, ?, ?)"
    params = [tool, aspect, name]
    if condition := _OF_CALLS.get(aspect):
        real = "calls ANTI JOIN unknown USING (trajectory_id, tool)"
        source, params = f"{real} WHERE operation = ? AND {condition}", [tool]
    tables = {"misuses": _misuses(whole), "unknown": _unknown(whole)}
    query = f"SELECT DISTINCT trajectory_id FROM {source} ORDER BY 1"
    return [found for (found,) in selection.rows(query, params, tables)]


@table_on_disk
def _misuses(whole: Selection) -> pa.Table:
    return whole.table(_MISUSES)


@table_on_disk
def _unknown(whole: Selection) -> pa.Table:
    return whole.table(_UNKNOWN)
