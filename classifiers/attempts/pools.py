"""The attempts at one task, counted once so that each can be held against all the others.

A tally is additive. An attempt takes itself and its copies out by subtraction, which leaves what
the tally would have been without them and costs the same however many attempts there are.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from classifiers.attempts.work import Work, left_open, place_of, short_hash, texts_of, values_of
from classifiers.records import Record

Standing = Literal["right_way", "passed", "failed", "open", "none"]
"""What an attempt is evidence as: marked by a reviewer, by its outcome, or not at all."""

Votes = tuple[int, float]
"""A number of attempts, and their weight."""

SAMPLES = 10
HANDOVER = "handover"
_FREE_FROM = 3


class PooledAttempt(Record, frozen=True):
    """One attempt, as far as others need to know it."""

    id: str
    run: str
    content: str
    """Equal for copies."""
    trial: int
    """As logged. Equal conversations under different numbers are so many attempts."""
    standing: Standing
    work: Work
    held: bool = True
    """Whether it is to be held against the others, for want of a reference."""


class WaySample(Record, frozen=True):
    """One of the attempts that went some way."""

    id: str
    content: str
    work: Work


class CountedWay(Record, frozen=True):
    """The attempts whose writes do the same."""

    votes: Votes
    samples: tuple[WaySample, ...]


class VoteCount(Record, frozen=True):
    """The attempts of one standing."""

    votes: Votes
    ways: dict[str, CountedWay]
    """By key, the weightiest first."""
    traits: dict[str, Votes]
    """The attempts that have each of `traits`."""
    copies: dict[str, Votes]
    """The attempts by content."""
    tools: dict[str, int] = {}  # noqa: RUF012
    """How many of them used each tool."""


class Pool(Record, frozen=True):
    """What the attempts at one task did."""

    tallies: dict[Standing, VoteCount]
    free: tuple[tuple[str, str], ...] = ()
    """Tools and paths at which every attempt has a text or an id of its own."""


def pool_of(attempts: Sequence[PooledAttempt], weights: Mapping[str, float]) -> Pool:
    """Count the attempts at a task. `weights` holds each run's, for a consensus."""
    ordered = sorted(attempts, key=lambda one: (one.content, one.trial, one.run, one.id))
    free = _free({one.content: one.work for one in ordered}.values())
    groups: dict[Standing, dict[tuple[str, int], PooledAttempt]] = defaultdict(dict)
    for one in ordered:
        if one.standing != "none":
            groups[one.standing].setdefault((one.content, one.trial), one)
    tallies = {
        standing: _tally(group.values(), free, weights if standing == "open" else {})
        for standing, group in sorted(groups.items())
    }
    return Pool(tallies, free)


def traits(work: Work) -> Iterator[str]:
    """All that is counted of a work. An item may come more than once."""
    yield from (f"write {write.key}" for write in work.writes)
    for write in work.writes:
        yield from (mention(write.name, name, token) for name, token in write.mentions)
    yield from values(work).values()
    yield from map(change, work.changes)
    yield from map(fact, work.facts)
    yield from map(answer, work.answers)
    yield from map(guided, work.guided)
    yield from [HANDOVER] * work.handed_over


def tools_of(work: Work) -> set[str]:
    """The tools that an attempt used, and that did not refuse it."""
    return {*work.tools, *(write.name for write in work.writes)}


def values(work: Work) -> dict[str, str]:
    """For each argument of each tool, the trait of giving it these values."""
    given = defaultdict(set)
    for write in work.writes:
        for path, value in values_of(write):
            given[place_of(write.name, path)].add(value)
    return {place: f"values {short_hash((place, sorted(some)))}" for place, some in given.items()}


def mention(tool: str, argument: str, token: str) -> str:
    """The trait of naming something in an argument's free text."""
    return f"mention {tool} {argument} {token.casefold()}"


def change(subject: str) -> str:
    """The trait of changing a file or a table. Attempts reach one file by different paths."""
    return f"change {posixpath.basename(subject)}"


def fact(token: str) -> str:
    """The trait of stating something."""
    return f"fact {token.casefold()}"


def answer(figure: str) -> str:
    """The trait of giving a figure when asked for one."""
    return f"answer {figure}"


def guided(step: str) -> str:
    """The trait of getting the user to take a step."""
    return f"guided {step}"


def _free(works: Iterable[Work]) -> tuple[tuple[str, str], ...]:
    """No outcome is read here, so that an attempt's own cannot bear on its verdict."""
    texts: dict[tuple[str, str], Counter[str | None]] = defaultdict(Counter)
    holders: Counter[tuple[str, str]] = Counter()
    for work in works:
        found = {
            (write.name, path, text.casefold() if path in write.composed else None)
            for write in work.writes
            for path, text in texts_of(write.arguments)
        }
        holders.update({(tool, path) for tool, path, _ in found})
        for tool, path, text in found:
            texts[tool, path][text] += 1
    return tuple(
        sorted(
            place
            for place, counts in texts.items()
            if holders[place] >= _FREE_FROM
            and None not in counts
            and len(counts) >= 0.9 * counts.total()
        )
    )


def _tally(
    attempts: Iterable[PooledAttempt], free: Sequence[tuple[str, str]], weights: Mapping[str, float]
) -> VoteCount:
    total: Votes = (0, 0.0)
    by_way: dict[str, Votes] = {}
    by_trait: dict[str, Votes] = {}
    by_content: dict[str, Votes] = {}
    by_tool: Counter[str] = Counter()
    samples: dict[str, dict[str, WaySample]] = defaultdict(dict)
    for one in attempts:
        work, weight = left_open(one.work, free), weights.get(one.run, 1.0)
        total = (total[0] + 1, total[1] + weight)
        _add(by_way, [work.way], weight)
        _add(by_trait, dict.fromkeys(traits(work)), weight)
        _add(by_content, [one.content], weight)
        by_tool.update(tools_of(work))
        if len(samples[work.way]) <= SAMPLES:
            samples[work.way].setdefault(one.content, WaySample(one.id, one.content, work))
    ranked = sorted(by_way, key=lambda way: (-by_way[way][1], way))
    ways = {way: CountedWay(by_way[way], tuple(samples[way].values())) for way in ranked}
    return VoteCount(total, ways, by_trait, by_content, dict(sorted(by_tool.items())))


def _add(counts: dict[str, Votes], keys: Iterable[str], weight: float) -> None:
    for key in keys:
        count, total = counts.get(key, (0, 0.0))
        counts[key] = (count + 1, total + weight)
