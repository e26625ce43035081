"""How much each run counts for in a consensus: by how often it agrees with the other runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

_ROUNDS = 3
_PRIOR = 2
_STEPS = 20


class Ballot(NamedTuple):
    """The way that one attempt without an outcome went."""

    run: str
    content: str
    trial: int
    way: str


def run_weights(tasks: Iterable[Sequence[Ballot]]) -> dict[str, float]:
    """Each run's weight, up to 1, from the ballots at each task.

    Weights move in steps, so that one more attempt seldom changes any.
    """
    contested = [sorted(ballots) for ballots in tasks if len({one.run for one in ballots}) > 1]
    weights: dict[str, float] = {}
    for _ in range(_ROUNDS):
        agreed: Counter[str] = Counter()
        asked: Counter[str] = Counter()
        for ballots in contested:
            for run, agrees in _agreements(ballots, weights):
                agreed[run] += agrees
                asked[run] += 1
        rates = {run: (agreed[run] + _PRIOR) / (asked[run] + 2 * _PRIOR) for run in asked}
        best = max(rates.values(), default=1.0)
        weights = {
            run: max(round((rate / best) ** 2 * _STEPS), 1) / _STEPS for run, rate in rates.items()
        }
    return weights


def _agreements(ballots: Sequence[Ballot], weights: Mapping[str, float]) -> list[tuple[str, bool]]:
    """For each ballot, whether its way leads among the others. Copies vote once."""
    voters = {(one.content, one.trial): one for one in reversed(ballots)}
    by_way: dict[str, float] = defaultdict(float)
    by_content: dict[str, float] = defaultdict(float)
    for one in voters.values():
        by_way[one.way] += weights.get(one.run, 1.0)
        by_content[one.content] += weights.get(one.run, 1.0)
    if len(by_content) < 2:
        return []
    leaders = sorted(by_way, key=by_way.__getitem__, reverse=True)[:2]
    found = []
    for one in ballots:
        rival = next((by_way[way] for way in leaders if way != one.way), 0.0)
        found.append((one.run, by_way[one.way] - by_content[one.content] > rival - 1e-6))
    return found
