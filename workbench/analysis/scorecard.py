"""The product's own score: how its verdicts stand against the logged outcomes."""

from classifiers.engine.rulings import REASONS
from classifiers.findings import Basis
from classifiers.records import Record
from workbench.analysis.disk_cache import cached_on_disk
from workbench.measures import answers
from workbench.store.selection import Selection

_GRADED = "outcome IS NOT NULL AND excluded IS NULL"
_BY_BASIS = f"""
    SELECT basis, count_if(NOT outcome), count_if(NOT outcome AND verdict = 'fail'),
           count_if(outcome), count_if(outcome AND verdict = 'fail'),
           count(*) FILTER (NOT outcome AND root_owner = 'environment')
    FROM trajectories WHERE {_GRADED} GROUP BY 1 ORDER BY count(*) DESC, 1
"""
_CHANGED = """
    SELECT mode, kind, coalesce(evidence ->> 'set_aside', 'raised'),
           count(DISTINCT trajectory_id) FILTER (NOT outcome),
           count(DISTINCT trajectory_id) FILTER (outcome), count(DISTINCT trajectory_id)
    FROM findings JOIN trajectories USING (trajectory_id)
    WHERE built_in != severity GROUP BY ALL ORDER BY 6 DESC, 1, 2, 3
"""
_INFERRED = "SELECT 1 FROM trajectories WHERE basis != 'reference' LIMIT 1"
_ANSWERED = f"SELECT trajectory_id FROM measures WHERE name = '{answers.MEASURE}' AND value = 1"


class BasisScore(Record, frozen=True):
    """The logged failures and passes on one basis, and how many of each the verdict flags."""

    basis: Basis
    failures: int
    failures_flagged: int
    passes: int
    passes_flagged: int


class Reweighed(Record, frozen=True):
    """A kind of finding whose severity the other tasks changed."""

    mode: str
    kind: str | None
    raised: bool
    """True if it became decisive, False if it was set aside as a hint."""
    why: str
    """One sentence."""
    failures: int
    """The logged failures that show it."""
    passes: int
    trajectories: int
    """All that show it, with an outcome or not."""


class Scorecard(Record, frozen=True):
    """How far the verdicts of a selection can be trusted, and what its success rate hides."""

    by_basis: tuple[BasisScore, ...]
    """Empty where no outcome is logged."""
    reweighed: tuple[Reweighed, ...]
    """The commonest first."""
    environment_failures: int
    """The logged failures whose root cause the environment owns."""
    suspect_grades: tuple[str, ...]
    """The logged failures whose last reply states the expected answer."""

    def success_rate(self, without_environment: bool = False) -> float | None:
        """The logged rate, or that with the environment's failures left out."""
        passes = sum(one.passes for one in self.by_basis)
        failures = sum(one.failures for one in self.by_basis)
        counted = passes + failures - without_environment * self.environment_failures
        return passes / counted if counted else None


@cached_on_disk
def scorecard(selection: Selection) -> Scorecard:
    """Score the verdicts of some trajectories."""
    # The outcomes have no say where there is a reference.
    changed = selection.rows(_CHANGED) if selection.rows(_INFERRED) else []
    reweighed = (
        Reweighed(mode, kind, why == "raised", REASONS[why], *counts)
        for mode, kind, why, *counts in changed
    )
    rows = selection.rows(_BY_BASIS)
    by_basis = tuple(BasisScore(*row[:-1]) for row in rows)
    environment = sum(row[-1] for row in rows)
    return Scorecard(by_basis, tuple(reweighed), environment, _suspect_grades(selection))


def _suspect_grades(selection: Selection) -> tuple[str, ...]:
    answered = selection.table(_ANSWERED)
    query = f"""
        SELECT trajectory_id FROM trajectories SEMI JOIN answered USING (trajectory_id)
        WHERE {_GRADED} AND NOT outcome ORDER BY position
    """
    rows = selection.rows(query, tables={"answered": answered}) if len(answered) else []
    return tuple(key for (key,) in rows)
