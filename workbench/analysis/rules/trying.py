"""What a rule that is not yet saved would catch."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from classifiers.detectors.rules import violation
from classifiers.findings import Finding
from classifiers.matching.case import Case
from classifiers.rules.checking import RuleSubject
from classifiers.rules.expressions import Unevaluated
from classifiers.settings import Rule
from workbench.analysis.rules.standing import Side, Standing
from workbench.store.filters import Filter
from workbench.store.selection import Selection

SAMPLE = 2000
"""Drafts and suggestions are tried on at most this many trajectories, taken at random."""


class Sampled(NamedTuple):
    """A trajectory, ready for any rule."""

    id: str
    case: Case
    subject: RuleSubject

    @property
    def outcome(self) -> bool | None:
        """The logged outcome, if success rates count it."""
        log = self.case.trajectory
        return None if log.excluded else log.outcome

    @property
    def task(self) -> tuple[str, str]:
        """What it was an attempt at."""
        return self.case.trajectory.suite, self.case.trajectory.task_id


class RuleTest(NamedTuple):
    """A rule's standing on a sample, and the first violation in each trajectory that has one."""

    standing: Standing
    caught: dict[str, Finding]


def sample_of(selection: Selection) -> list[Sampled]:
    """The trajectories to try rules on. Ids are hashes, so the lowest are a random sample."""
    if selection.count() > SAMPLE:
        query = "SELECT trajectory_id FROM trajectories ORDER BY trajectory_id LIMIT ?"
        ids = selection.workspace.save_ids(row[0] for row in selection.rows(query, [SAMPLE]))
        selection = selection.snapshot.select(Filter(ids=ids))
    context = selection.workspace.context
    cases = ((one.id, Case(one.trajectory, context)) for one in selection.scan())
    return [Sampled(key, case, RuleSubject(case)) for key, case in cases]


def try_rule(rule: Rule, attempts: Sequence[Sampled]) -> RuleTest:
    """Check a sound rule against each attempt."""
    broken: list[Sampled] = []
    kept: list[Sampled] = []
    caught: dict[str, Finding] = {}
    causes: Counter[str] = Counter()
    for attempt in attempts:
        checks = list(attempt.subject.check(rule))
        if failed := next((check for check in checks if check.kept is False), None):
            broken.append(attempt)
            caught[attempt.id] = violation(attempt.case, rule, failed)
        elif cause := next((check.cause for check in checks if check.kept is None), None):
            causes[cause] += 1
            if "cut off" in cause and causes[cause] >= 20:
                break  # It would be as slow on all the rest.
        elif checks:
            kept.append(attempt)
    commonest = max(causes, key=causes.__getitem__, default="")
    return RuleTest(Standing(rule, _side(broken), _side(kept), causes.total(), commonest), caught)


def seen_by(rule: Rule, attempts: Sequence[Sampled]) -> tuple[Sampled, int, dict[str, Any]] | None:
    """A call that a draft is on, by its message, with what a condition would see there.

    It comes from a failure if one has such a call.
    """
    for attempt in sorted(attempts, key=lambda one: one.outcome is not False):
        subject, calls = attempt.subject, attempt.case.calls
        for index in subject.successes(rule.on):
            try:
                sources = {name: subject.lookup(one, index) for name, one in rule.given.items()}
            except Unevaluated:
                continue
            values = {name: subject.result(at) for name, at in sources.items() if at is not None}
            if len(values) == len(sources):
                own = {"args": calls[index].arguments, "result": subject.result(index)}
                return attempt, calls[index].message, values | own
    return None


def _side(attempts: list[Sampled]) -> Side:
    outcomes = [attempt.outcome for attempt in attempts if attempt.outcome is not None]
    return Side(len(attempts), len(outcomes), sum(outcomes))
