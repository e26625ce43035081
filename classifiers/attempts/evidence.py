"""Choose what one attempt is held against, from the other attempts at its task."""

from itertools import islice

from msgspec.structs import replace

from classifiers.attempts import pools
from classifiers.attempts.pools import SAMPLES, CountedWay, Pool, VoteCount, Votes, WaySample
from classifiers.attempts.work import Work, Write, left_open, values_of
from classifiers.changes.files import AcceptedPatch
from classifiers.findings import Basis
from classifiers.records import ExpectedCall, Record

_WAYS_COMPARED = 24
_MOST_SHARED = 20

# An agreement counts from this many attempts, if they outweigh this one's side this many times.
_FIRM_COUNT = 3
_FIRM_LEAD = 2.2
_FIRM_SHARE = 0.4
_OVERWHELMING = 12
_VARIED = 1 / 3


class AttemptEvidence(Record, frozen=True):
    """What the other attempts say about one attempt."""

    basis: Basis
    """Which attempts those are: marked ones, passing ones, or those with no outcome."""
    of: int
    """How many of them there are."""
    count: int
    """How many went the way that this attempt is held against."""
    attempts: tuple[str, ...]
    """The ids of some of those, the closest first."""
    calls: tuple[ExpectedCall, ...] = ()
    """That way's writes."""
    makers: tuple[int, ...] = ()
    """For each of them, how many of all the others made it."""
    records: tuple[str, ...] = ()
    """For each of them, a hash of the record that came back."""
    own: dict[int, int] = {}  # noqa: RUF012
    """For each write of this attempt, by its call, how many of the others made it."""
    compared: bool = False
    """Whether those writes, or there being none, can serve as a reference."""
    same: bool = False
    """Whether this attempt went that way too."""
    firm: bool = True
    """False if departing from that way is no more than a hint."""
    facts: tuple[str, ...] = ()
    """What all the others state, and this attempt may not."""
    telling: tuple[str, ...] = ()
    """Those of the facts without which another attempt failed, though its writes were right."""
    changes: tuple[str, ...] = ()
    """The files and tables that all the others change, and this attempt may not."""
    any_change: bool = False
    """Whether this attempt does change something that they all change."""
    lone_changes: tuple[str, ...] = ()
    """Those that only this attempt changes."""
    answers: tuple[str, ...] = ()
    """Those of the facts that all the others gave when the user asked for a figure."""
    guided: tuple[str, ...] = ()
    """What the user did in all the others, with tools of their own, and not in this attempt."""
    lone_handover: bool = False
    """Whether this attempt ended in a handover, and none of the others did."""
    only_looked: bool = False
    """Whether that way has calls, of which none is among its writes."""
    agreed: tuple[str, ...] = ()
    """Where it is not `firm`: the arguments to which all the passes still give the same values."""
    tools: dict[str, int] = {}  # noqa: RUF012
    """How many of the others used each tool."""
    patches: tuple[AcceptedPatch, ...] = ()
    """Those that attempts which passed, or were marked as right, submitted."""


def evidence_for(
    work: Work, content: str, pool: Pool, weight: float = 1.0
) -> AttemptEvidence | None:
    """The strongest evidence about an attempt, given its content's hash and its run's weight."""
    work = left_open(work, pool.free)
    if marked := pool.tallies.get("right_way"):
        # The reviewer's word is the evidence here, and it holds for the marked attempt too.
        others = _Others(marked, work, "")
        return others.evidence("reference", others.closest(), True)
    if (passed := pool.tallies.get("passed")) and (others := _Others(passed, work, content)).ways:
        # The share of passes that went a way of their own is the chance that the next one does
        # (Good and Turing's estimate).
        alone = sum(way.votes[0] == 1 for _, way in others.ways)
        varied = alone > 1 and alone >= _VARIED * others.count
        way = others.closest()
        found = others.evidence("passing_attempts", way, not varied or others.lacks_common(way))
        if not found.firm:
            found = replace(found, agreed=others.agreed(way))
        return _with_telling(found, way, pool.tallies.get("failed"), content)
    if (rest := pool.tallies.get("open")) and (others := _Others(rest, work, content)).ways:
        way, firm = others.consensus(weight)
        if firm or way.votes[0] > 1:
            return others.evidence("consensus", way, firm)
        if others.count > 1 and others.prefer_another_tool():
            # They agree on a tool, if on nothing that they gave it.
            ids = tuple(one.samples[0].id for _, one in others.ways[:SAMPLES])
            return AttemptEvidence("consensus", others.count, 1, ids, tools=others.tools())
    return None


def _with_telling(
    found: AttemptEvidence, way: CountedWay, failed: VoteCount | None, content: str
) -> AttemptEvidence:
    alike = failed.ways.get(way.samples[0].work.way) if failed and found.facts else None
    others = [one for one in alike.samples if one.content != content][:SAMPLES] if alike else []
    said = [set(map(pools.fact, one.work.facts)) for one in others]
    # One that stated it and failed all the same shows that something else is being graded.
    telling = (f for f in found.facts if said and not any(pools.fact(f) in one for one in said))
    return replace(found, telling=tuple(telling))


class _Others:
    """A tally without one attempt and its copies."""

    def __init__(self, tally: VoteCount, work: Work, content: str) -> None:
        self._tally, self._work = tally, work
        self._own = tally.copies.get(content, (0, 0.0))
        self._traits = set(pools.traits(work)) if self._own[0] else set()
        self.count, self.weight = _less(tally.votes, self._own)
        ways = dict(islice(tally.ways.items(), _WAYS_COMPARED + 1))
        if way := tally.ways.get(work.way):
            samples = tuple(sample for sample in way.samples if sample.content != content)
            ways[work.way] = CountedWay(_less(way.votes, self._own), samples)
        left = [(key, way) for key, way in ways.items() if way.votes[0] > 0 and way.samples]
        left.sort(key=lambda item: (-item[1].votes[1], item[0]))
        self.ways = [
            item for n, item in enumerate(left) if n < _WAYS_COMPARED or item[0] == work.way
        ]

    def votes(self, trait: str) -> Votes:
        votes = self._tally.traits.get(trait, (0, 0.0))
        return _less(votes, self._own) if trait in self._traits else votes

    def tools(self) -> dict[str, int]:
        own = pools.tools_of(self._work)
        counts = ((n, size - self._own[0] * (n in own)) for n, size in self._tally.tools.items())
        return {name: size for name, size in counts if size}

    def prefer_another_tool(self) -> bool:
        own = pools.tools_of(self._work)
        most = {name for name, size in self.tools().items() if size > self.count / 2}
        return bool(most - own and own - most)

    def closest(self) -> CountedWay:
        if (same := dict(self.ways).get(self._work.way)) or len(self.ways) == 1:
            return same or self.ways[0][1]
        mine = [(write.name, set(values_of(write))) for write in self._work.writes]
        # Between two ways that are about as near, the commoner is the likelier to be meant.
        return min(
            (way for _, way in self.ways),
            key=lambda way: _distance(mine, way.samples[0].work) - way.votes[0] / self.count,
        )

    def agreed(self, way: CountedWay) -> tuple[str, ...]:
        traits = pools.values(way.samples[0].work)
        return tuple(place for place, trait in traits.items() if self.votes(trait)[0] == self.count)

    def lacks_common(self, way: CountedWay) -> bool:
        """Whether this attempt lacks a write that all the others made, or made none at all."""
        absent = self._absent(way)
        return not self._work.writes or any(votes[0] == self.count for votes in absent)

    def consensus(self, weight: float) -> tuple[CountedWay, bool]:
        """The way to hold this attempt against, and whether the others agree firmly against it.

        On a hard task few agree on a whole way. They may still agree on one write that this
        attempt lacks, or in not making one that it makes.
        """
        top, alike = self.ways[0][1], dict(self.ways).get(self._work.way)
        side = max(weight, self._own[1]) + (alike.votes[1] if alike else 0)

        def outweighs(votes: Votes, share: float) -> bool:
            return votes[0] >= _FIRM_COUNT and votes[1] >= max(
                _FIRM_LEAD * side, share * self.weight
            )

        if top is alike or outweighs(top.votes, _FIRM_SHARE):
            return top, top is not alike
        for _, way in self.ways:
            if any(outweighs(votes, 0.5) for votes in self._absent(way)):
                return way, True
        lone = any(not self.votes(f"write {write.key}")[0] for write in self._work.writes)
        crowd = top.votes[0] > 1 and self.weight >= _OVERWHELMING * side
        return top, lone and (crowd or outweighs(top.votes, 0))

    def evidence(self, basis: Basis, way: CountedWay, firm: bool) -> AttemptEvidence:
        work = self._work
        changes = set(map(pools.change, work.changes))
        samples = sorted(way.samples[:SAMPLES], key=lambda one: -_overlap(one, changes))
        model = samples[0].work
        facts = set(map(pools.fact, work.facts))
        lacking = self._shared({pools.fact(one): one for one in model.facts}, facts)
        # Where neither side writes, leaving things alone is the task, unless the others
        # show the task to be about an answer or about files.
        idle = work.could_write and not (lacking or model.changes or work.changes)
        return AttemptEvidence(
            basis,
            self.count,
            way.votes[0],
            tuple(sample.id for sample in samples),
            calls=tuple(map(self._expected, model.writes)),
            makers=tuple(self.votes(f"write {write.key}")[0] for write in model.writes),
            records=tuple(write.result for write in model.writes),
            own={write.call: self.votes(f"write {write.key}")[0] for write in work.writes},
            compared=bool(model.writes or work.writes) or idle,
            same=model.way == work.way,
            firm=firm,
            facts=lacking,
            changes=self._shared({pools.change(one): one for one in model.changes}, changes),
            any_change=any(self.votes(trait)[0] == self.count for trait in changes),
            lone_changes=tuple(one for one in work.changes if not self.votes(pools.change(one))[0]),
            answers=self._shared({pools.answer(one): one for one in lacking}, set()),
            guided=self._shared(
                {pools.guided(one): one for one in model.guided},
                set(map(pools.guided, work.guided)),
            ),
            patches=tuple(
                AcceptedPatch(one.work.patch, one.id)
                for _, other in self.ways
                for one in other.samples
                if one.work.patch and basis != "consensus"
            )[:_WAYS_COMPARED],
            only_looked=model.called and not model.writes,
            lone_handover=work.handed_over and not self.votes(pools.HANDOVER)[0],
            tools=self.tools(),
        )

    def _absent(self, way: CountedWay) -> list[Votes]:
        mine = {write.key for write in self._work.writes}
        writes = way.samples[0].work.writes
        return [self.votes(f"write {write.key}") for write in writes if write.key not in mine]

    def _shared(self, candidates: dict[str, str], own: set[str]) -> tuple[str, ...]:
        lacking = ((trait, text) for trait, text in candidates.items() if trait not in own)
        common = (text for trait, text in lacking if self.votes(trait)[0] == self.count)
        return tuple(islice(common, _MOST_SHARED))

    def _expected(self, write: Write) -> ExpectedCall:
        """Free text must still name what that of every other attempt names."""
        named: dict[str, list[str]] = {}
        for argument, token in write.mentions if self.count > 1 else ():
            if self.votes(pools.mention(write.name, argument, token))[0] == self.count:
                named.setdefault(argument, []).append(token)
        required = {argument: {"$contains": tokens} for argument, tokens in named.items()}
        return ExpectedCall(write.name, write.arguments | required)


def _less(votes: Votes, own: Votes) -> Votes:
    return votes[0] - own[0], round(votes[1] - own[1], 6)


def _overlap(sample: WaySample, changes: set[str]) -> float:
    theirs = set(map(pools.change, sample.work.changes))
    return len(theirs & changes) / (len(theirs | changes) or 1)


def _distance(mine: list[tuple[str, set[tuple[str, str]]]], other: Work) -> float:
    """The writes that have no partner, and the share of values in which partners differ."""
    waiting, cost = list(mine), 0.0
    for write in other.writes:
        values = set(values_of(write))
        gaps = {
            index: len(values ^ own) / (len(values | own) or 1)
            for index, (name, own) in enumerate(waiting)
            if name == write.name
        }
        if gaps:
            index = min(gaps, key=gaps.__getitem__)
            cost += gaps[index] and 0.5 + gaps[index] / 2
            del waiting[index]
        else:
            cost += 1
    return cost + len(waiting)
