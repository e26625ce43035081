"""Did a change to the tools help? Misuse before and after, paired by task."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from classifiers.records import Record
from classifiers.taxonomy import ARGUMENT_FORM_MODES, STAND_IN_MODES
from workbench.analysis.comparison.staging import Staging, stagings
from workbench.analysis.metrics.definitions import Metric
from workbench.analysis.metrics.pairing import (
    EVIDENCE,
    PAIRS,
    Shift,
    corrected,
    paired_sums,
    shift_of,
)
from workbench.analysis.tools.edits import SWAPS
from workbench.store.selection import Selection

WRONG_TOOL_MODES = (*STAND_IN_MODES, "incorrect_function_name", "intent_miss")
"""Every way of choosing the wrong tool. Each alone is often too rare to show a change."""
_MISUSE_MODES = (
    *WRONG_TOOL_MODES, *ARGUMENT_FORM_MODES,
    "incorrect_argument_value", "ungrounded_argument", "redundant_call", "unrequested_action",
)  # fmt: skip
_ANY_TOOL = ""

_SIDES = f"""
    SELECT run, suite, task_id, {EVIDENCE} AS evidence, count(*) AS attempts,
           avg(list_has_any(modes, {list(WRONG_TOOL_MODES)})::INT) AS chose_wrongly
    FROM trajectories WHERE excluded IS NULL GROUP BY run, suite, task_id
"""
_FAMILY = f"""
    WITH sides AS MATERIALIZED ({_SIDES})
    SELECT run, {paired_sums(0)} FROM (
        SELECT n.run, b.chose_wrongly AS base0, n.chose_wrongly AS new0
        {PAIRS} AND b.evidence = n.evidence
    ) GROUP BY run
"""
_MARKS = f"""
    WITH faults AS (
        SELECT trajectory_id, tool FROM calls WHERE status = 'failed'
        UNION ALL SELECT trajectory_id, tool FROM findings
        WHERE severity != 'hint' AND mode IN {_MISUSE_MODES} AND tool IS NOT NULL
        UNION ALL SELECT trajectory_id, needed FROM ({SWAPS})
    ), marks AS (
        SELECT trajectory_id, [tool] AS subject, false AS bad FROM calls
        UNION ALL SELECT trajectory_id, [tool], false FROM expected
        UNION ALL SELECT trajectory_id, unnest([[tool], ['{_ANY_TOOL}']]), true FROM faults
        UNION ALL SELECT trajectory_id, list_sort([called, needed]), true FROM ({SWAPS})
    ), counts AS (
        SELECT run, suite, task_id, subject, count(DISTINCT trajectory_id) FILTER (bad) AS bad
        FROM marks JOIN trajectories USING (trajectory_id) WHERE excluded IS NULL GROUP BY ALL
    )
    SELECT run, suite, task_id, any_value(evidence), any_value(attempts),
           list((subject, bad)) FILTER (subject IS NOT NULL)
    FROM ({_SIDES}) LEFT JOIN counts USING (run, suite, task_id) GROUP BY run, suite, task_id
"""

Subject = tuple[str, ...]
"""One tool, or a pair of them in the order of their names."""
Rates = Mapping[Subject, float]
"""For each tool that a run touched on a task, and each pair that it confused: the share of its
attempts that misused it."""


class SharedTask(NamedTuple):
    """One shared task."""

    base: Rates
    new: Rates


class Effects(Record, frozen=True):
    """What was changed for a run, and what became of the misuse of tools."""

    staging: Staging = Staging()
    wrong_tool: Shift | None = None
    """Trajectories that chose a wrong tool in any way, on all shared tasks."""
    tools: tuple[Shift, ...] = ()
    """For each changed tool, on the tasks where either run called or needed it."""
    pairs: tuple[Shift, ...] = ()
    """For each confused pair, on the tasks that touch either of the two."""
    elsewhere: Shift | None = None
    """Misuse of any tool on the tasks that touch no changed one."""

    def to_json(self) -> dict[str, Any]:
        """The `changes` of `workbench compare --json`."""
        misuse = {one.metric.id: one.to_json() for one in self.tools}
        return {
            "tools": [
                msgspec.structs.asdict(one)
                | {"differences": _listed(one.differences), "misuse": misuse.get(one.tool)}
                for one in self.staging.tools
            ],
            "prompt": _listed(self.staging.prompt),
            "pairs": [{"pair": one.metric.label, **one.to_json()} for one in self.pairs],
            "wrong_tool": self.wrong_tool and self.wrong_tool.to_json(),
            "elsewhere": self.elsewhere and self.elsewhere.to_json(),
        }


def _listed(differences: Iterable[tuple[str, str, str]]) -> list[dict[str, str]]:
    return [dict(zip(("place", "before", "after"), one, strict=True)) for one in differences]


def effects(selection: Selection, base: str, new: Sequence[str]) -> dict[str, Effects]:
    """For each new run. Only those that were staged otherwise are gone into tool by tool."""
    staged = stagings(selection, base, new)
    rows = selection.narrow(runs=(base, *new)).rows(_FAMILY, {"base": base, "new": list(new)})
    family = {run: shift_of(rate_of("Chose the wrong tool"), sums) for run, sums in rows}
    marks: dict[str, dict[tuple[Any, ...], Rates]] = defaultdict(dict)
    rows = selection.narrow(runs=(base, *staged)).rows(_MARKS) if staged else []
    for run, *task, attempts, counts in rows:
        marks[run][tuple(task)] = {tuple(names): bad / attempts for names, bad in counts or ()}

    def of_run(run: str) -> Effects:
        if run not in staged:
            return Effects(wrong_tool=family.get(run))
        former = {one.new_name: one.tool for one in staged[run].tools}
        tasks = [
            SharedTask(marks[base][task], _renamed(rates, former))
            for task, rates in marks[run].items()
            if task in marks[base]
        ]
        return tested(staged[run], tasks, family.get(run))

    return {run: of_run(run) for run in new}


def tested(staging: Staging, tasks: Sequence[SharedTask], wrong_tool: Shift | None) -> Effects:
    """Test each changed tool and confused pair. Together they raise a false alarm 5% of the time.

    Half of that goes to the wrong tool as a whole, and half by Holm's method to the rest.
    """
    touching: dict[str, set[int]] = defaultdict(set)
    confused = set()
    for index, task in enumerate(tasks):
        for subject in (*task.base, *task.new):
            confused.update([subject] * (len(subject) == 2))
            for name in subject:
                touching[name].add(index)

    def shift(label: str, key: str, subject: Subject, some: Iterable[int]) -> list[Shift]:
        sides = [
            (tasks[i].base.get(subject, 0), tasks[i].new.get(subject, 0)) for i in sorted(some)
        ]
        found = paired(rate_of(label, key), sides)
        return [found] if found else []

    names = {one.tool: one.new_name for one in staging.tools}
    tools = [
        found
        for old, now in names.items()
        for found in shift(old if old == now else f"{old} → {now}", old, (old,), touching[old])
    ]
    pairs = [
        found
        for one, other in sorted(confused)
        for found in shift(f"{one} and {other}", "", (one, other), touching[one] | touching[other])
    ]
    untouched = set(range(len(tasks))).difference(*(touching[name] for name in names))
    rest = shift("Tasks that touch no changed tool", "", (_ANY_TOOL,), untouched) if names else []
    shifts = list(map(_halved, corrected([*tools, *pairs, *rest])))
    split, end = len(tools), len(tools) + len(pairs)
    return Effects(
        staging,
        wrong_tool and _halved(wrong_tool),
        _clearest_first(shifts[:split]),
        _clearest_first(shifts[split:end]),
        next(iter(shifts[end:]), None),
    )


def paired(metric: Metric, sides: Sequence[tuple[float, float]]) -> Shift | None:
    """Test a rate, given for each task before and after."""
    if not sides:
        return None
    gaps = [after - before for before, after in sides]
    signs = Counter((gap > 0) - (gap < 0) for gap in gaps)
    means = (sum(side) / len(sides) for side in zip(*sides, strict=True))
    squares = sum(gap * gap for gap in gaps)
    return shift_of(metric, [len(gaps), sum(gaps), squares, signs[1], signs[-1], *means])


def rate_of(label: str, key: str = "") -> Metric:
    """A rate of misuse, under a name."""
    return Metric(key or label, label, "modes", "share", "lower", "")


def _halved(shift: Shift) -> Shift:
    return replace(shift, p_corrected=min(1.0, 2 * shift.p_corrected))


def _clearest_first(shifts: Iterable[Shift]) -> tuple[Shift, ...]:
    return tuple(sorted(shifts, key=lambda one: (one.test.p_value, -abs(one.test.difference))))


def _renamed(rates: Rates, former: Mapping[str, str]) -> Rates:
    """The new run's rates under the names that the base run knew."""
    found: dict[Subject, float] = {}
    for subject, rate in rates.items():
        key = tuple(sorted({former.get(name, name) for name in subject}))
        found[key] = max(found.get(key, 0), rate)
    return found
