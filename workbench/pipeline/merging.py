"""Fitting the staged records of one planned run in among the stored ones."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from workbench.pipeline.attachments import Attacher
from workbench.pipeline.continuing import continued
from workbench.pipeline.history import SIDE_FILES, History, ranges_of
from workbench.pipeline.identity import Matching, Outlines
from workbench.pipeline.ledger import Filed, bodies
from workbench.pipeline.report import Answer
from workbench.pipeline.routing import Arrival, Route, Router, add_run, by_source, with_models
from workbench.pipeline.staging import Gleaned
from workbench.pipeline.writing import Placing, Writer
from workbench.store.import_log import SourceEntry

SUPERSEDED = "It crashed, and the job was resumed with another attempt"


def arrivals_of(
    name: str, records: Mapping[tuple[str, str], list[Filed]], named: bool, whole: bool
) -> list[Arrival]:
    """Split a planned run's records, given by exported run and model, into what become runs.

    `whole` says that they all go to one run. Those that name no model go with the first that does.
    """
    arrivals: dict[tuple[str, str], Arrival] = {}
    for (exported, model), some in records.items():
        models = [other for run, other in records if run == exported and other]
        own = "" if whole and len(models) > 1 else model or next(iter(models), "")
        origin = "/".join(filter(None, (name, exported)))
        label = f"{origin}/{own}" if own and len(models) > 1 else origin
        arrival = Arrival(origin, label, own, named, bool(exported))
        arrivals.setdefault((exported, own), arrival).records.extend(some)
    for arrival in arrivals.values() if len(arrivals) < len(records) else ():
        arrival.records.sort()
    return list(arrivals.values())


class Merger:
    """Routes one planned run's arrivals, places their records, and logs what its files held."""

    def __init__(
        self,
        attacher: Attacher,
        history: History,
        entries: Mapping[str, SourceEntry],
        readings: Mapping[str, Gleaned],
    ) -> None:
        """`entries` and `readings` are those of the files that were read, by place."""
        self._attacher, self._history = attacher, history
        self._writer: Writer = attacher.writer
        self._entries, self._readings = entries, readings
        self._outlines = Outlines(any(entry.options.mask for entry in entries.values()))
        self.router = Router(self._writer, history, self._outlines)
        self._held: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._runs: list[str] = []

    def merge(self, arrival: Arrival, route: Route) -> Answer:
        """Place an arrival's records where its route leads."""
        writer, run, standing = self._writer, route.run, route.standing
        if standing in ("new", "rerun"):
            apart = arrival.model and not run and self._history.runs
            label = f"{arrival.name}/{arrival.model}" if apart else arrival.label
            run = add_run(writer, arrival.name, label, arrival.model, self._runs)
            if route.run:
                self._attacher.carry_over(route.run, run.id, self._given)
        assert run
        if self._history.is_misread(run.id) and run.id not in self._runs:
            writer.draft.runs[run.id] = replace(run, models=())
        self._runs.append(run.id)
        places = {record.source for record in arrival.records}
        models = {model for place in places for model in self._readings[place].models}
        with_models(
            writer.draft, run.id, [arrival.model] if arrival.label != arrival.name else models
        )
        sizes = {place: entry.trajectories for place, entry in self._entries.items()}
        sources = list(by_source(arrival.records, sizes))
        for records in sources:
            known = route.matching if len(sources) == 1 else None
            self._place(run.id, records, known or self.router.match(run.id, records))
        if self._settle_leftovers(run.id, arrival.records):
            standing = "resumed" if standing == "same" else standing
        return Answer(arrival.label, run.name, standing, route.run.name if route.run else "")

    def finish(self) -> list[SourceEntry]:
        """Remove what came of a wrong reading, and give the files' entries with what they hold."""
        ledger, entries = self._writer.ledger, []
        seen = {at for runs in self._held.values() for held in runs.values() for at in held}
        for run_id in self._history.runs:
            if run_id in self._runs and (wrong := self._history.wrongly_read(run_id) - seen):
                self._writer.withdraw(ledger.find(run_id, position=wrong))
        for place, entry in self._entries.items():
            held = {key: ranges_of(positions) for key, positions in self._held[place].items()}
            for key, ranges in entry.held.items():  # The part of a growing file that was not read.
                held[key] = ranges_of(
                    at for span in (*ranges, *held.get(key, ())) for at in range(*span)
                )
            entries.append(replace(entry, held=held, run_ids=tuple(sorted(held))))
        self._history.record(entries)
        return entries

    @property
    def _given(self) -> set[str]:
        """The kinds of side file that this import names, and that reading has joined already."""
        options = next(iter(self._entries.values())).options
        return {kind for kind in SIDE_FILES if getattr(options, kind)}

    def _place(self, run_id: str, records: Sequence[Filed], matching: Matching) -> None:
        repeats = self._repeats(records, matching)
        records = [one for one in records if one not in repeats] if repeats else records
        self._writer.counts["repeated"] += len(repeats)
        whole = self._completed({new: matching.pairs[new] for new in matching.partial})
        revisions = [Placing(whole.get(new, new), matching.pairs.get(new)) for new in records]
        former = {kind for kind in SIDE_FILES if self._history.had(run_id, kind)}
        known = run_id in self._history.runs
        revisions = self._attacher.dressed(run_id, revisions, self._given, former, known)
        # A record that is stored as it is need not be written again for lying at another path.
        revisions = [
            Placing(one.new._replace(source=one.old.source), one.old)
            if one.old and one.old.record == one.new.record
            else one
            for one in revisions
        ]
        crashes = self._superseded(run_id, matching)
        format = self._entries[records[0].source].format
        positions = self._writer.put(run_id, [*revisions, *crashes], format)
        for record, position in zip(records, positions, strict=False):
            self._held[record.source][run_id].append(position)

    def _repeats(self, records: Sequence[Filed], matching: Matching) -> set[Filed]:
        """Equal records are a deterministic agent's trials, unless their file numbers those."""
        numbered = [one for one in records if self._readings[one.source].has_trials]
        sizes = Counter(one.record for one in numbered)
        seen = {one.record for one in matching.pairs if sizes[one.record] > 1}
        repeats = set()
        for one in (one for one in numbered if sizes[one.record] > 1):
            if one.record in seen and one not in matching.pairs:
                repeats.add(one)
            seen.add(one.record)
        return repeats

    def _completed(self, parts: Mapping[Filed, Filed]) -> dict[Filed, Filed]:
        """For each record that is a part of a stored session, the two together."""
        logs = dict(bodies([*parts, *parts.values()]))
        both = ((continued(logs[old], logs[new]), new.source) for new, old in parts.items())
        return dict(zip(parts, self._writer.stage(both), strict=True))

    def _superseded(self, run_id: str, matching: Matching) -> list[Placing]:
        """The crashes that the files no longer hold, and at whose tasks they have new attempts."""
        absent = self._absent(run_id, matching.left.values())
        tried = Counter(new.task for new in matching.fresh) if absent else Counter()
        crashes = []
        for old in self._crashes(old for old in absent if old.task in tried):
            if tried[old.task]:
                tried[old.task] -= 1
                crashes.append(old)
        crashes.sort()
        logs = ((replace(log, excluded=SUPERSEDED), old.source) for old, log in bodies(crashes))
        staged = self._writer.stage(logs)
        return [
            Placing(new, old, yields_trial=True) for new, old in zip(staged, crashes, strict=True)
        ]

    def _absent(self, run_id: str, records: Iterable[Filed]) -> list[Filed]:
        history = self._history
        held = history.held(run_id) - history.partly_read(run_id) - history.reread
        return [old for old in records if old.position in held]

    def _crashes(self, records: Iterable[Filed]) -> list[Filed]:
        """Those that crashed, and still count. A session that ended in an error has no retry."""
        return [
            one
            for one, log in bodies(records)
            if log.excluded != SUPERSEDED
            and (outline := self._outlines.of([one])[0]).crashed
            and outline.has_task
        ]

    def _settle_leftovers(self, run_id: str, records: Collection[Filed]) -> bool:
        """Count what has left the files, and return whether crashes were superseded."""
        seen = {at for runs in self._held.values() for at in runs.get(run_id, ())}
        ledger, history = self._writer.ledger, self._history
        absent = self._absent(run_id, ledger.find(run_id, position=history.held(run_id) - seen))
        left = [old for old in absent if old.position not in ledger.placed]
        self._writer.counts["absent"] += len(left)
        # A crash whose retry is still to come stays its file's, so as to be replaced then.
        places = history.places(run_id)
        for old in self._crashes(old for old in left if places.get(old.position) in self._entries):
            self._held[places[old.position]][run_id].append(old.position)
        return len(left) < len(absent)
