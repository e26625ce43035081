"""How each run did, why it failed, and what could not be checked."""

import json
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import pyarrow as pa

from classifiers.records import Record
from workbench.analysis.disk_cache import cached_on_disk
from workbench.analysis.outcomes import Outcomes, on_same_tasks, outcomes, picks_by_result
from workbench.analysis.statistics import TaskSums, rate_interval
from workbench.store.readings import EXPLAINED, EXPLAINING
from workbench.store.selection import Selection
from workbench.terms import BASES, NO_FAULT_FOUND
from workbench.wording import count, listing, percent

# One pass over the trajectories, small enough to be regrouped for each of the figures.
_TALLY = f"""
    SELECT run, modes, not_checked, crashed, root_mode, root_kind, root_owner, verdict,
           failed AND excluded IS NULL AS failed, if(excluded IS NULL, outcome, NULL) AS outcome,
           stop, basis, grader_kind, explained,
           count_if(NOT t.outcome AND excluded IS NULL)::BIGINT AS scored_failures,
           min(position) AS position, count(*) AS size,
           count(reference_calls) AS with_reference, count(excluded) AS excluded,
           count_if(finding_count > 0)::BIGINT AS with_findings,
           sum(call_count)::BIGINT AS made, sum(error_count)::BIGINT AS errors
    FROM (SELECT *, {EXPLAINED} AS explained FROM trajectories) t GROUP BY ALL
"""
_READ_OWNERS = f"SELECT owner, count(*) FROM ({EXPLAINING}) GROUP BY 1 ORDER BY 1"
_GRADED = """
    SELECT run, grader_kind, sum(size) FROM tally
    WHERE failed AND explained = 'grader' GROUP BY ALL ORDER BY ALL
"""


class RunSummary(Record, frozen=True):
    """One run's result."""

    run: str
    """Its name."""
    trajectories: int
    """How many the selection holds."""
    scored: int
    """Those with a logged outcome that are not excluded."""
    passed: int
    """The scored ones that succeeded."""
    interval: tuple[float, float] | None
    """The 95% interval of the success rate, with a task's trials taken together."""
    failures: int
    """Failures by the outcome where it is logged, else by the verdict."""
    flagged: int
    """Those with a decisive finding."""
    unexplained: int
    """Logged failures that no decisive finding, reading or grader's evidence explains."""
    read: int
    """Logged failures that a reading explains."""
    graded: int
    """Logged failures that only the grader's evidence explains."""
    broken: int
    """Scored failures on which the grader itself broke."""
    suspicious: int
    """Logged passes with a decisive finding."""
    with_reference: int
    """Those that have a reference."""
    excluded: int
    """Those that success rates leave out."""
    with_findings: int
    """Those with any finding that is more than a hint."""
    calls: int
    """Tool calls made."""
    failed_calls: int
    """Calls that failed, flagged or inferred."""

    @property
    def success_rate(self) -> float | None:
        """The share of scored trajectories that succeeded."""
        return self.passed / self.scored if self.scored else None


class CauseCount(Record, frozen=True):
    """Failures with a like root cause."""

    run: str
    mode: str
    kind: str | None
    owner: str
    failures: int


class Explanation(NamedTuple):
    """Failures with one mode of root cause or, if they have none, one kind of grader's word."""

    mode: str | None
    grader: str | None
    failures: int


class ModeRate(Record, frozen=True):
    """How often one mode occurs, root cause or not."""

    mode: str
    """The mode. A finding counts for the modes under its `also` too, as in filters."""
    trajectories: int
    """Those with a finding of this mode that is more than a hint."""
    checked: int
    """Those in which it could be looked for in full: the denominator of its rate."""
    found_in_checked: int
    """The numerator. A review, or a check that needs less, can find a mode in the others too."""
    severities: dict[str, int]
    """Trajectories with a finding of each severity, hints included."""

    @property
    def rate(self) -> float | None:
        """The share of the checked trajectories that have it."""
        return self.found_in_checked / self.checked if self.checked else None


class Unchecked(Record, frozen=True):
    """Modes that could not be checked for one reason."""

    reason: str
    modes: tuple[str, ...]
    trajectories: int
    """How many trajectories that reason applies to."""


class Breakdown(Record, frozen=True):
    """The trajectories with one ending, basis or kind of grader's evidence."""

    value: str
    trajectories: int
    failures: int


class Overview(Record, frozen=True):
    """The figures of the Overview page."""

    runs: tuple[RunSummary, ...]
    """In order of import."""
    causes: tuple[CauseCount, ...]
    """Each explained failure is counted once."""
    modes: tuple[ModeRate, ...]
    """The modes that were found, commonest first."""
    gaps: tuple[Unchecked, ...]
    """What could not be checked, widest first."""
    crashes: dict[str, str]
    """Detectors that raised, each with one of its errors."""
    outcomes: Outcomes
    """How many failed."""
    picked: bool
    """Whether the filter picks by what happened."""
    same_tasks: bool
    """Whether the scored runs attempted much the same tasks, so that they can be ranked.
    Under a filter on what happened nothing is ranked, and it is not looked into."""
    stops: tuple[Breakdown, ...]
    """How the runs ended, the commonest way first."""
    bases: tuple[Breakdown, ...]
    """What the verdicts rest on."""
    graders: tuple[Breakdown, ...]
    """What the grader said, where it left evidence."""
    graded: tuple[tuple[str, str, int], ...] = ()
    """The failures that only a grader explains: the run, the grader's kind and their number."""
    has_readings: bool = False
    """Whether the workspace has any."""
    read_owners: dict[str, int] = {}  # noqa: RUF012 - msgspec copies it
    """The failures that readings explain, by the owner that they name."""

    @property
    def has_rate(self) -> bool:
        """Whether a success rate may be shown."""
        return bool(self.total("scored")) and not self.picked

    def basis_note(self) -> str:
        """What the verdicts rest on, and what a pass is worth. Empty if all have a reference."""
        if all(part.value == "reference" for part in self.bases):
            return ""
        sizes = (f"{BASES[one.value].label.lower()} ({one.trajectories:,})" for one in self.bases)
        # What a pass is worth is of no use to a reader of failures.
        blind = any(one.value == "log" and one.failures < one.trajectories for one in self.bases)
        if blind and len(self.bases) == 1:
            return f"The verdicts rest on the log alone, so {NO_FAULT_FOUND}"
        caveat = f" On the log alone, {NO_FAULT_FOUND}" * blind
        return f"The verdicts rest on {listing(sizes)}.{caveat}"

    def broken_note(self) -> str:
        """The success rate with and without the attempts on which the grader broke, if any."""
        broken, passed, scored = (self.total(name) for name in ("broken", "passed", "scored"))
        if not broken:
            return ""
        opening = f"The grader broke on {count(broken, 'attempt')}, which counted as failed."
        them = "them" if broken > 1 else "it"
        if self.picked or broken == scored:
            return opening
        return (
            f"{opening} Success is {percent(passed / scored, 1)} with {them} and "
            f"{percent(passed / (scored - broken), 1)} without ({passed:,} of {scored - broken:,})."
        )

    def conditions(self, mode: str | None = None, grader: str | None = None) -> dict[str, Any]:
        """The filter for the failures that a mode explains, or a grader's kind, or nothing."""
        return cause_conditions(mode, grader, bool(self.graders), self.has_readings)

    def total(self, field: str) -> int:
        """One count of `RunSummary`, summed over the runs."""
        return sum(getattr(run, field) for run in self.runs)

    def causes_by(self, field: str, **only: str) -> list[tuple[str, int]]:
        """Failures by one field of `CauseCount`, commonest first, among those matching `only`."""
        counts: Counter[str] = Counter()
        for cause in self.causes:
            if all(getattr(cause, name) == value for name, value in only.items()):
                counts[getattr(cause, field)] += cause.failures
        return counts.most_common()

    def owners(self) -> list[tuple[str, int]]:
        """Whose fault the failures were, by findings and readings alike, commonest first."""
        return (Counter(dict(self.causes_by("owner"))) + Counter(self.read_owners)).most_common()

    def explanations(self, run: str | None = None) -> list[Explanation]:
        """What explains the failures of one run or of all, commonest first."""
        by_mode = self.causes_by("mode") if run is None else self.causes_by("mode", run=run)
        by_kind: Counter[str] = Counter()
        for name, kind, failures in self.graded:
            if run in (None, name):
                by_kind[kind] += failures
        found = [Explanation(mode, None, size) for mode, size in by_mode]
        found += [Explanation(None, kind, size) for kind, size in by_kind.items()]
        return sorted(found, key=lambda one: -one.failures)


class _Group(NamedTuple):
    """Trajectories in which the same modes were found, and the same went unchecked."""

    found: list[str]
    unchecked: dict[str, str]
    crashed: dict[str, str]
    size: int


@cached_on_disk
def overview(selection: Selection) -> Overview:
    """Summarise a selection."""
    tally = {"tally": selection.table(_TALLY)}
    groups = [
        _Group(modes, json.loads(unchecked or "{}"), json.loads(crashed or "{}"), size)
        for modes, unchecked, crashed, size in selection.rows(
            "SELECT modes, not_checked, crashed, sum(size) FROM tally GROUP BY ALL", tables=tally
        )
    ]
    runs, picked = _run_summaries(selection, tally), picks_by_result(selection.filter)
    has_readings = bool(selection.snapshot.overlay.readings) and not selection.filter.raw
    return Overview(
        runs=runs,
        causes=_causes(selection, tally),
        modes=_mode_rates(selection, groups),
        gaps=_gaps(groups),
        crashes={name: error for group in groups for name, error in group.crashed.items()},
        outcomes=outcomes(selection),
        picked=picked,
        same_tasks=len(runs) < 2 or picked or on_same_tasks(selection),
        stops=_parts(selection, tally, "stop"),
        bases=_parts(selection, tally, "basis"),
        graders=_parts(selection, tally, "grader_kind"),
        graded=tuple(selection.rows(_GRADED, tables=tally)),
        has_readings=has_readings,
        read_owners=dict(selection.rows(_READ_OWNERS)) if has_readings else {},
    )


def _parts(selection: Selection, tally: dict[str, pa.Table], column: str) -> tuple[Breakdown, ...]:
    query = f"""
        SELECT {column}, sum(size), sum(if(failed, size, 0)) FROM tally
        WHERE {column} IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1
    """
    return tuple(Breakdown(*row) for row in selection.rows(query, tables=tally))


def _run_summaries(selection: Selection, tally: dict[str, pa.Table]) -> tuple[RunSummary, ...]:
    counts = selection.rows(
        """
        SELECT run, sum(size), sum(if(failed, size, 0)), sum(if(verdict = 'fail', size, 0)),
               sum(if(failed AND explained = 'nothing', size, 0)),
               sum(if(NOT outcome AND explained = 'reading', size, 0)),
               sum(if(failed AND explained = 'grader', size, 0)),
               sum(if(grader_kind = 'grader_broke', scored_failures, 0)),
               sum(if(outcome AND verdict = 'fail', size, 0)),
               sum(with_reference), sum(excluded), sum(with_findings), sum(made), sum(errors)
        FROM tally GROUP BY run ORDER BY min(position)
        """,
        tables=tally,
    )
    tasks: dict[str, Counter[tuple[int, int]]] = defaultdict(Counter)
    for run, passes, trials, like in selection.rows(
        """
        SELECT run, passes, trials, count(*) FROM (
            SELECT run, count_if(outcome) AS passes, count(*) AS trials FROM trajectories
            WHERE outcome IS NOT NULL AND excluded IS NULL GROUP BY run, suite, task_id
        ) GROUP BY ALL
        """
    ):
        tasks[run][passes, trials] = like
    return tuple(
        RunSummary(
            run,
            size,
            sum(trials * like for (_, trials), like in tasks[run].items()),
            sum(passes * like for (passes, _), like in tasks[run].items()),
            rate_interval(TaskSums.of_counts(tasks[run])) if tasks[run] else None,
            *rest,
        )
        for run, size, *rest in counts
    )


def cause_conditions(
    mode: str | None, grader: str | None, graded: bool, read: bool
) -> dict[str, Any]:
    """`Overview.conditions`, given whether there is any grader's evidence, and any reading."""
    unread = {"explained": ("finding" if mode else "grader" if grader else "nothing",)}
    if mode:
        return {"failed": True, "root_only": True, "modes": (mode,), **(unread if read else {})}
    kinds = {"graders": (grader or "none",)} if graded else {}
    return {"outcome": "fail", "verdict": "pass", **kinds, **(unread if read else {})}


def unchecked_set(selection: Selection, reason: str) -> str:
    """Store the trajectories of a `Unchecked`, and return the token for `Filter.ids`."""
    rows = selection.rows(
        "SELECT trajectory_id FROM trajectories "
        "WHERE list_contains(json_extract_string(not_checked, '$.*'), ?)",
        [reason],
    )
    return selection.workspace.save_ids(row[0] for row in rows)


def _causes(selection: Selection, tally: dict[str, pa.Table]) -> tuple[CauseCount, ...]:
    rows = selection.rows(
        """
        SELECT run, root_mode, root_kind, root_owner, sum(size) FROM tally
        WHERE failed AND root_mode IS NOT NULL AND explained <> 'reading'
        GROUP BY ALL ORDER BY ALL
        """,
        tables=tally,
    )
    return tuple(CauseCount(*row) for row in rows)


def _mode_rates(selection: Selection, groups: list[_Group]) -> tuple[ModeRate, ...]:
    severities: dict[str, dict[str, int]] = defaultdict(dict)
    for mode, severity, size in selection.rows(
        """
        SELECT named, severity, count(DISTINCT trajectory_id) FROM (
            SELECT unnest(list_prepend(mode, "also")) AS named, severity, trajectory_id
            FROM findings
        ) GROUP BY ALL
        """
    ):
        severities[mode][severity] = size
    rates = (_mode_rate(mode, counts, groups) for mode, counts in severities.items())
    return tuple(sorted(rates, key=lambda rate: (-rate.trajectories, rate.mode)))


def _mode_rate(mode: str, severities: dict[str, int], groups: list[_Group]) -> ModeRate:
    checked = [group for group in groups if mode not in group.unchecked]
    return ModeRate(
        mode=mode,
        trajectories=sum(group.size for group in groups if mode in group.found),
        checked=sum(group.size for group in checked),
        found_in_checked=sum(group.size for group in checked if mode in group.found),
        severities=severities,
    )


def _gaps(groups: list[_Group]) -> tuple[Unchecked, ...]:
    counts: Counter[str] = Counter()
    modes: dict[str, set[str]] = defaultdict(set)
    for group in groups:
        counts.update(dict.fromkeys(group.unchecked.values(), group.size))
        for mode, reason in group.unchecked.items():
            modes[reason].add(mode)
    gaps = (
        Unchecked(reason, tuple(sorted(modes[reason])), size) for reason, size in counts.items()
    )
    return tuple(sorted(gaps, key=lambda gap: (-gap.trajectories, gap.reason)))
