"""Evidence earns its severity: what the outcomes on the other tasks say of each kind of finding.

Nothing that is counted for a trajectory comes from its own task, so its own outcome cannot bear on
its verdict.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial

from msgspec.structs import replace

from classifiers.detectors.registry import MODES
from classifiers.engine.observation import BUILT_IN, Observation
from classifiers.findings import Basis, Finding
from classifiers.records import Record, Trajectory

FEW_PASSES = 10
"""With fewer passes to go by, the built-in severities stand."""
TOLERATED = 0.05
"""The share of passes that evidence may flag and still be trusted."""
LEAD = 3
"""A kind separates if its share of the failures is this many times its share of the passes."""
SEVERAL = 3
"""It takes so many trajectories to show a cap, and so many failures to raise a kind."""

_TWICE = 2
"""A place varies only if it differs at so many other tasks."""

REASONS = {
    "varies": "Attempts differ in this as a matter of course, so it decides nothing.",
    "common": "On the other tasks this does not tell failures from passes, so it decides nothing.",
    "unproven": "Evidence of this sort flags many passes here, and on the other tasks this kind "
    "has not shown itself to be better.",
    "raised": "On the other tasks this shows on failures and hardly ever on passes.",
}
"""Why a severity was changed, by the key that a finding's `set_aside` gives."""

Kind = tuple[str, str, bool]
"""A finding's mode and kind, and whether it rests on other attempts and not on the log alone."""


class Entry(Record, frozen=True):
    """The little of a trajectory that rulings depend on. Trajectories that are alike share one."""

    run: str
    turns: int = 0
    unfinished: bool = False
    """Whether it broke off in mid-work, for no reason that its log gives."""
    suite: str = ""
    task: str = ""
    basis: Basis = "reference"
    outcome: bool | None = None
    decisive: tuple[tuple[Kind, str], ...] = ()
    """Its inferred, decisive findings: each one's kind and place, which may be empty."""
    rising: tuple[Kind, ...] = ()
    """The kinds that it shows which can fail a task by themselves, and are not yet decisive."""
    places: tuple[str, ...] = ()
    """The operations and arguments in which it was held against other attempts."""


class Ruling(Record, frozen=True):
    """What holds for one trajectory's findings."""

    varies: tuple[str, ...] = ()
    """The places in which attempts that are right differ as a matter of course."""
    set_aside: tuple[Kind, ...] = ()
    """The kinds that become hints."""
    unproven: tuple[Kind, ...] = ()
    """Those of them that fall only because their basis as a whole flags too many passes."""
    raised: tuple[Kind, ...] = ()
    """The kinds that become decisive."""
    capped: bool = False
    """Whether it stopped at a limit on turns that the log does not record."""


NO_RULING = Ruling()


def kind_of(finding: Finding) -> Kind:
    """What a finding is counted under."""
    return finding.mode, finding.kind or "", finding.trail.support is not None


def place_in(finding: Finding) -> str:
    """Where it departs from the other attempts; empty if it does not rest on them."""
    return (finding.trail.support and finding.trail.place) or ""


def entry_of(observed: Observation, log: Trajectory, run: str) -> Entry:
    """A trajectory's entry. This is the one place where an outcome meets its own findings."""
    candidates = observed.reports[BUILT_IN].candidates
    unfinished = any(one.trail.if_capped for one in candidates)
    inferred = [one for one in candidates if one.inferred and not one.trail.if_capped]
    if any(f.mode == "harness_failure" and not f.trail.if_capped for f in candidates):
        # What was left undone then says nothing of whether such omissions fail a task.
        inferred = [one for one in inferred if MODES[one.mode].nature == "act"]
    decisive = {(kind_of(f), place_in(f)) for f in inferred if f.severity == "decisive"}
    rising = {kind_of(one) for one in inferred if one.trail.may_decide}
    outcome = None if log.excluded else log.outcome
    if observed.basis == "reference" or not (
        decisive or observed.places or outcome is not None or rising
    ):
        return Entry(run, observed.turns, unfinished)
    found = tuple(sorted(decisive)), tuple(sorted(rising)), observed.places
    return Entry(
        run, observed.turns, unfinished, log.suite, log.task_id, observed.basis, outcome, *found
    )


def rule_on(entries: Mapping[Entry, int], muted: Collection[str] = ()) -> dict[Entry, Ruling]:
    """The rulings for entries that occur so many times. Those with none are left out."""
    rulings = {}
    for group in _groups(entry for entry in entries if entry.basis != "reference"):
        # What the log alone shows is tested on every attempt, whatever else it was held against.
        on_log = _Trial({one: entries[one] for one in group}, muted, on_attempts=False)
        on_attempts = {
            basis: _Trial({e: entries[e] for e in group if e.basis == basis}, muted, True)
            for basis in {one.basis for one in group}
        }
        for entry in (one for one in group if one.decisive or one.rising):
            first, second = on_log.ruling(entry), on_attempts[entry.basis].ruling(entry)
            rulings[entry] = Ruling(
                second.varies,
                first.set_aside + second.set_aside,
                first.unproven + second.unproven,
                first.raised,
            )
    for entry in _capped(entries):
        rulings[entry] = replace(rulings.get(entry, NO_RULING), capped=True)
    return {entry: ruling for entry, ruling in rulings.items() if ruling != NO_RULING}


def _groups(entries: Iterable[Entry]) -> Iterable[list[Entry]]:
    """By suite or, where the logs name no suite, by the runs that share tasks."""
    listed = list(entries)
    runs_at: dict[str, set[str]] = defaultdict(set)
    for entry in listed:
        if not entry.suite:
            runs_at[entry.task].add(entry.run)
    linked: dict[str, frozenset[str]] = {}
    for runs in set(map(frozenset, runs_at.values())):
        joined = runs.union(*(linked.get(run, ()) for run in runs))
        linked |= dict.fromkeys(joined, joined)
    groups = defaultdict(list)
    for entry in listed:
        groups[entry.suite or linked[entry.run]].append(entry)
    return groups.values()


def _capped(entries: Mapping[Entry, int]) -> Iterator[Entry]:
    """Those that break off at a number of turns which nothing in their run goes beyond."""
    longest: dict[str, int] = defaultdict(int)
    broken_off: dict[str, Counter[int]] = defaultdict(Counter)
    for entry, count in entries.items():
        longest[entry.run] = max(longest[entry.run], entry.turns)
        broken_off[entry.run][entry.turns] += count * entry.unfinished
    # A log that holds only calls ends in mid-work every time, and at any length.
    finishing = {entry.run for entry in entries if not entry.unfinished}
    for entry in entries:
        if entry.unfinished and entry.run in finishing and entry.turns == longest[entry.run] > 2:
            counts = broken_off[entry.run]
            if counts[entry.turns] >= max(SEVERAL, counts.total() / 2):
                yield entry


class _Counts:
    """Counts from which any one task's can be left out."""

    def __init__(self) -> None:
        self._all: Counter[object] = Counter()
        self._own: Counter[tuple[str, object]] = Counter()

    def add(self, task: str, keys: Iterable[object], count: int) -> None:
        for key in keys:
            self._all[key] += count
            self._own[task, key] += count

    def beside(self, task: str, key: object) -> int:
        return self._all[key] - self._own[task, key]


class _Shares:
    """How often each kind shows on the failures and the passes of all tasks but one."""

    def __init__(self, counts: _Counts, task: str) -> None:
        self._beside = partial(counts.beside, task)
        self.passes, self.failures, self.flagged = map(self._beside, (True, False, "flagged"))

    def on(self, outcome: bool, kind: Kind) -> int:
        return self._beside((outcome, kind))

    def separates(self, kind: Kind, doubt: float, less: float = 0) -> bool:
        """Whether it would with `doubt` more passes flagged, and `less` of a share of failures."""
        of_failures = self.on(False, kind) / (self.failures or 1) - less
        return of_failures >= LEAD * (self.on(True, kind) + doubt) / (self.passes + doubt)


class _Trial:
    """The test of one suite's findings: those that rest on other attempts, or the rest."""

    def __init__(
        self, entries: Mapping[Entry, int], muted: Collection[str], on_attempts: bool
    ) -> None:
        self._entries, self._muted, self._on_attempts = entries, muted, on_attempts
        self._passed = {entry.task for entry in entries if entry.outcome}
        self._every_kind = sorted({kind for one in entries for kind in self._kinds_of(one, ())})
        self._places = _Counts()
        self._kinds: dict[frozenset[str], _Counts] = {}
        self._by_task: dict[str, tuple[frozenset[str], _Shares, set[Kind] | None]] = {}
        self._differing: dict[str, set[str]] = defaultdict(set)
        for entry, count in entries.items():
            if on_attempts and (entry.outcome or entry.basis == "consensus"):
                differs = {place for _, place in entry.decisive if place}
                for place in differs:
                    self._differing[place].add(entry.task)
                self._places.add(entry.task, (("held", place) for place in entry.places), count)
                self._places.add(entry.task, (("differs", place) for place in differs), count)
        self._shared = [place for place, tasks in self._differing.items() if len(tasks) >= _TWICE]

    def ruling(self, entry: Entry) -> Ruling:
        if entry.task not in self._by_task:
            varying = frozenset(place for place in self._shared if self._varies(place, entry))
            # Each of the other tasks is ruled on without itself too, and is counted so.
            widely = frozenset(one for one in varying if self._tasks_beside(one, entry) > _TWICE)
            shares = _Shares(self._counted(widely), entry.task)
            self._by_task[entry.task] = varying, shares, self._earned(shares, entry.task)
        varying, shares, earned = self._by_task[entry.task]
        varies = tuple(sorted({place for _, place in entry.decisive} & varying))
        if shares.passes < FEW_PASSES:
            return Ruling(varies)
        kinds = sorted(self._kinds_of(entry, varying))
        # One flagged pass may be the grader's mistake.
        common = [kind for kind in kinds if not shares.separates(kind, doubt=-1)]
        unproven = [] if earned is None else [k for k in kinds if k not in (*common, *earned)]
        room = max(0, TOLERATED * shares.passes - shares.flagged)
        raised = tuple(
            kind
            for kind in entry.rising
            if shares.on(False, kind) >= SEVERAL and shares.on(True, kind) <= room
            if shares.separates(kind, doubt=1)
        )
        return Ruling(varies, (*common, *unproven), tuple(unproven), raised)

    def _earned(self, shares: _Shares, task: str) -> set[Kind] | None:
        """The kinds that stay where the evidence as a whole flags too many passes; else None."""
        room = TOLERATED * shares.passes
        if shares.passes < FEW_PASSES or shares.flagged <= max(1, room):
            return None
        if not self._on_attempts:
            return {kind for kind in self._every_kind if shares.separates(kind, doubt=1)}
        # The attempts at one task depart from their passes alike, so chance comes a task at a time:
        # one more could have had its passes flagged, and one fewer its failures.
        a_task = 1 / max(1, len(self._passed) - (task in self._passed))
        good = (k for k in self._every_kind if shares.separates(k, a_task * shares.passes, a_task))
        earned = set()
        for kind in sorted(good, key=lambda k: shares.on(True, k) / shares.on(False, k)):
            if shares.on(True, kind) <= room:
                earned.add(kind)
                room -= shares.on(True, kind)
        return earned

    def _tasks_beside(self, place: str, entry: Entry) -> int:
        return len(self._differing[place]) - (entry.task in self._differing[place])

    def _varies(self, place: str, entry: Entry) -> bool:
        if self._tasks_beside(place, entry) < _TWICE:
            return False
        held, differs = (
            self._places.beside(entry.task, (key, place)) for key in ("held", "differs")
        )
        # Without outcomes, those that differ include the wrong ones, and only a value can vary.
        if entry.basis == "consensus":
            return " " in place and differs > max(1, held / 2)
        return differs > max(1, TOLERATED * held)

    def _kinds_of(self, entry: Entry, varying: Collection[str]) -> set[Kind]:
        return {
            kind
            for kind, place in entry.decisive
            if kind[2] == self._on_attempts and place not in varying and kind[0] not in self._muted
        }

    def _counted(self, varying: frozenset[str]) -> _Counts:
        """Most tasks leave the same places varying, and share these counts."""
        if varying not in self._kinds:
            counts = self._kinds[varying] = _Counts()
            for entry, count in self._entries.items():
                if entry.outcome is not None:
                    kinds = self._kinds_of(entry, varying)
                    shown = [(entry.outcome, kind) for kind in {*kinds, *entry.rising}]
                    flagged = ["flagged"] if kinds and entry.outcome else []
                    counts.add(entry.task, [entry.outcome, *shown, *flagged], count)
        return self._kinds[varying]
