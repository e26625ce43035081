"""What declared and suggested rules catch once the references are taken away."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.figures.corpora import Corpora, Row, is_set_aside, share
from classifiers.engine.context import Context
from classifiers.matching.case import Case
from classifiers.rules.checking import RuleSubject
from classifiers.settings import Rule
from workbench.analysis.rules.suggesting import suggest
from workbench.analysis.rules.trying import Sampled, try_rule
from workbench.config import load_settings

POLICY = Path(__file__).with_name("airline_rules.toml")


def report(corpora: Corpora) -> Iterator[str]:
    """The airline policy, and rules mined from half of the tasks and tried on the other half."""
    airline = [*corpora.rows("tau-bench", False), *corpora.rows("tau-airline-models", False)]
    rules, attempts = load_settings(POLICY).rules, _attempts(airline)
    yield f"The airline policy as {len(rules)} rules, on tau-bench and tau-airline-models"
    yield f"  all tasks: {_caught(rules, attempts)}"
    yield f"  tasks set aside: {_caught(rules, [a for a in attempts if _is_aside(a)])}"
    yield from (f"    {rule.id}: {_caught([rule], attempts)}" for rule in rules)
    for name, rows in (("airline", airline), ("office", corpora.rows("office", False))):
        attempts = _attempts(rows)
        for side in (False, True):
            mined = suggest([one for one in attempts if _is_aside(one) == side])
            others = [one for one in attempts if _is_aside(one) != side]
            rules = tuple(one.trial.standing.rule for one in mined)
            yield f"{len(rules)} rules suggested by one half of {name}, on the other half"
            yield f"  together: {_caught(rules, others)}"
            yield from (f"    {rule.says} {_caught([rule], others)}" for rule in rules)


def _attempts(rows: Sequence[Row]) -> list[Sampled]:
    context = Context()
    cases = (Case(row.trajectory, context) for row in rows)
    return [Sampled(str(number), case, RuleSubject(case)) for number, case in enumerate(cases)]


def _is_aside(attempt: Sampled) -> bool:
    return is_set_aside(attempt.case.trajectory)


def _caught(rules: Sequence[Rule], attempts: Sequence[Sampled]) -> str:
    caught = {key for rule in rules for key in try_rule(rule, attempts).caught}
    failures, passes = (
        share(one.id in caught for one in attempts if one.outcome is side) for side in (False, True)
    )
    return f"failures {failures}, passes {passes}"
