"""Evidence earns its severity: what the outcomes on the other tasks say of each kind of finding.

Nothing that is counted for a trajectory comes from its own task, so its own outcome cannot bear on
its verdict.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from classifiers.engine.observation import BUILT_IN, Observation
from classifiers.findings import Basis, Finding
from classifiers.records import Record, Trajectory

FEW_PASSES = 10
"""With fewer passes to go by, the built-in severities stand."""
TOLERATED = 0.05
"""The share of passes that evidence may flag and still be trusted."""
LEAD = 3
"""A kind separates if its share of the failures is this many times its share of the passes."""
CAPPED_FROM = 3
"""So many runs that break off at the greatest number of turns show a cap."""

Kind = tuple[str, str]
"""A finding's mode and kind."""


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
    decisive: tuple[tuple[str, str, str], ...] = ()
    """Its inferred, decisive findings: each one's mode, kind and place, which may be empty."""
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
    return finding.mode, finding.kind or ""


def entry_of(observed: Observation, log: Trajectory, run: str) -> Entry:
    """A trajectory's entry. This is the one place where an outcome meets its own findings."""
    candidates = observed.reports[BUILT_IN].candidates
    unfinished = any(one.trail.if_capped for one in candidates)
    inferred = [one for one in candidates if one.inferred and not one.trail.if_capped]
    decisive = {(*kind_of(f), f.trail.place or "") for f in inferred if f.severity == "decisive"}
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
    rulings: dict[Entry, Ruling] = {}
    for group in _groups(entry for entry in entries if entry.basis != "reference"):
        trial = _Trial({entry: entries[entry] for entry in group}, muted)
        rulings |= {one: trial.ruling(one) for one in group if one.decisive or one.rising}
    for entry in _capped(entries):
        found = rulings.get(entry, NO_RULING)
        rulings[entry] = Ruling(found.varies, found.set_aside, found.unproven, found.raised, True)
    return {entry: ruling for entry, ruling in rulings.items() if ruling != NO_RULING}


def _groups(entries: Iterable[Entry]) -> Iterable[list[Entry]]:
    """By basis and suite or, where the logs name no suite, by the runs that share tasks."""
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
        groups[entry.basis, entry.suite or linked[entry.run]].append(entry)
    return groups.values()


def _capped(entries: Mapping[Entry, int]) -> Iterator[Entry]:
    """Those that break off at a number of turns which nothing in their run goes beyond."""
    longest: dict[str, int] = defaultdict(int)
    broken_off: Counter[tuple[str, int]] = Counter()
    for entry, count in entries.items():
        longest[entry.run] = max(longest[entry.run], entry.turns)
        broken_off[entry.run, entry.turns] += count * entry.unfinished
    for entry in entries:
        at_the_limit = entry.unfinished and entry.turns == longest[entry.run]
        if at_the_limit and broken_off[entry.run, entry.turns] >= CAPPED_FROM:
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


class _Trial:
    """The entries of one suite and basis."""

    def __init__(self, entries: Mapping[Entry, int], muted: Collection[str]) -> None:
        self._entries, self._muted = entries, muted
        self._places = _Counts()
        self._kinds: dict[frozenset[str], _Counts] = {}
        self._varying: dict[str, frozenset[str]] = {}
        self._differing: set[str] = set()
        for entry, count in entries.items():
            if entry.outcome or entry.basis == "consensus":
                differs = {place for *_, place in entry.decisive if place}
                self._differing |= differs
                self._places.add(entry.task, (("held", place) for place in entry.places), count)
                self._places.add(entry.task, (("differs", place) for place in differs), count)

    def ruling(self, entry: Entry) -> Ruling:
        task = entry.task
        if task not in self._varying:
            self._varying[task] = frozenset(p for p in self._differing if self._varies(p, entry))
        varying = self._varying[task]
        counts = self._counted(varying)
        passes, failures = (counts.beside(task, side) for side in (True, False))
        varies = tuple(sorted({place for *_, place in entry.decisive} & varying))
        if passes < FEW_PASSES:
            return Ruling(varies)

        def separates(kind: Kind, doubt: int) -> bool:
            on_passes, on_failures = (counts.beside(task, (side, kind)) for side in (True, False))
            return on_failures / (failures or 1) >= LEAD * (on_passes + doubt) / (passes + doubt)

        # One flagged pass may be the grader's mistake.
        kinds = sorted(self._kinds_of(entry, varying))
        common = [kind for kind in kinds if not separates(kind, -1)]
        noisy = counts.beside(task, "flagged") > max(1, TOLERATED * passes)
        unproven = [k for k in kinds if noisy and k not in common and not separates(k, 1)]
        raised = tuple(kind for kind in entry.rising if separates(kind, 1))
        return Ruling(varies, (*common, *unproven), tuple(unproven), raised)

    def _varies(self, place: str, entry: Entry) -> bool:
        held, differs = (
            self._places.beside(entry.task, (key, place)) for key in ("held", "differs")
        )
        # Without outcomes, those that differ include the ones that are wrong.
        usual = 0.5 if entry.basis == "consensus" else TOLERATED
        return differs > max(1, usual * held)

    def _kinds_of(self, entry: Entry, varying: Collection[str]) -> set[Kind]:
        return {
            (mode, kind)
            for mode, kind, place in entry.decisive
            if place not in varying and mode not in self._muted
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
