"""How often the judge agrees with logged outcomes, with our root causes and with reviews."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import NamedTuple

from classifiers.records import Record
from workbench.analysis.statistics import Interval, wilson
from workbench.judge.cases import Judged, Known, load_facts
from workbench.judge.replies import Opinion
from workbench.judge.rubrics import ROOT_CAUSE, RubricField
from workbench.review.entries import Decided
from workbench.review.journal import Journal
from workbench.store.selection import Selection

Pair = tuple[Hashable, Hashable]
Views = Callable[[Opinion, Known], Pair | None]
"""Gives the judge's view and the other side's, or None where either has none."""

OUTCOMES = "logged outcomes"


class Agreement(Record, frozen=True):
    """One of the judge's answers set against another source."""

    subject: str
    """What is compared, in words."""
    against: str
    """`logged outcomes`, `our root causes` or `reviews`."""
    source: str
    """The judge and the rubric's version."""
    compared: int
    """Trajectories on which both sides have a view."""
    differing: tuple[str, ...]
    """Ids of those on which they differ."""
    kappa: float | None
    """Agreement beyond chance (Cohen 1960); None where chance is undefined or explains all."""

    @property
    def rate(self) -> float:
        """The share that agree."""
        return 1 - len(self.differing) / self.compared

    @property
    def interval(self) -> Interval | None:
        """Its 95% Wilson interval."""
        return wilson(self.compared - len(self.differing), self.compared)


class _Sides(NamedTuple):
    detected: dict[str, Known]
    """Before any review."""
    reviewed: dict[str, Known]
    """After review, for the trajectories whose findings someone has ruled on."""
    reviewed_roots: dict[str, Known]
    """Those of them whose root cause someone has confirmed, added or moved."""


def agreements(selection: Selection, series: list[list[Judged]]) -> tuple[Agreement, ...]:
    """Every comparison for which both sides have something to say."""
    sides = _sides(selection, {case.facts.trajectory_id for cases in series for case in cases})
    found = [
        _compare(cases, *comparison)
        for cases in series
        for comparison in _comparisons(cases, sides)
    ]
    return tuple(agreement for agreement in found if agreement.compared)


def _sides(selection: Selection, ids: set[str]) -> _Sides:
    everything = selection.snapshot.select()
    entries = Journal(selection.workspace).entries("finding", "missed", "root_cause", "done")
    reviewed = load_facts(everything, ids & {entry.subject.trajectory_id for entry in entries})
    roots = {}
    for entry in entries:
        facts = reviewed.get(entry.subject.trajectory_id)
        rejected = isinstance(entry.remark, Decided) and entry.remark.decision == "rejected"
        if (
            facts
            and not rejected
            and (entry.kind == "root_cause" or entry.key == facts.root_finding_id)
        ):
            roots[facts.trajectory_id] = facts
    return _Sides(load_facts(everything.narrow(raw=True), ids), reviewed, roots)


def _comparisons(
    cases: list[Judged], sides: _Sides
) -> Iterator[tuple[str, str, Views, dict[str, Known]]]:
    rubric = cases[0].judgement.definition
    for field in (field for field in rubric.fields if field.passing is not None):
        subject = f"{field.label} ≥ {field.passing}" if field.top else f"{field.label} = yes"
        yield subject, OUTCOMES, partial(_outcome, field), sides.detected
        yield subject, "reviews", partial(_verdict, field), sides.reviewed
    if rubric.id == ROOT_CAUSE.id:
        for subject, views in (("Owner", _owner), ("First message", _place)):
            yield subject, "our root causes", views, sides.detected
            yield subject, "reviews", views, sides.reviewed_roots


def _compare(
    cases: list[Judged], subject: str, against: str, views: Views, side: dict[str, Known]
) -> Agreement:
    pairs = {
        facts.trajectory_id: pair
        for judgement, facts in cases
        if judgement.opinion
        and facts.trajectory_id in side
        and (pair := views(judgement.opinion, side[facts.trajectory_id]))
    }
    differing = tuple(key for key, (judge, other) in pairs.items() if judge != other)
    # Message numbers are no common set of categories, so chance has no meaning for them.
    kappa = None if views is _place else _kappa(list(pairs.values()))
    return Agreement(subject, against, cases[0].judgement.source, len(pairs), differing, kappa)


def _passes(field: RubricField, opinion: Opinion) -> bool:
    value = opinion.values[field.name]
    return value == "yes" if isinstance(value, str) else value >= (field.passing or 0)


def _outcome(field: RubricField, opinion: Opinion, facts: Known) -> Pair | None:
    return None if facts.outcome is None else (_passes(field, opinion), facts.outcome)


def _verdict(field: RubricField, opinion: Opinion, facts: Known) -> Pair:
    return _passes(field, opinion), facts.verdict == "pass"


def _owner(opinion: Opinion, facts: Known) -> Pair | None:
    known = facts.root_owner not in (None, "undetermined")
    return (opinion.values["owner"], facts.root_owner) if known else None


def _place(opinion: Opinion, facts: Known) -> Pair | None:
    """Either end of our chain counts: where the fault entered, or where it showed."""
    ours = {facts.root_origin, facts.root_message} - {None}
    return (opinion.messages[0] in ours, True) if ours and opinion.messages else None


def _kappa(pairs: list[Pair]) -> float | None:
    # scikit-learn has this, but takes longer to import than a report takes to build.
    judge, other = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    chance, total = sum(judge[value] * other[value] for value in judge), len(pairs) ** 2
    if chance == total:
        return None
    return (sum(a == b for a, b in pairs) * len(pairs) - chance) / (total - chance)
