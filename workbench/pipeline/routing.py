"""Which run a source's records belong to. A run is one job, or one stream, and never a blend."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from workbench.pipeline.history import History
from workbench.pipeline.identity import Matching, Outlines, labels_agree
from workbench.pipeline.ledger import Filed
from workbench.pipeline.report import Standing
from workbench.pipeline.writing import Writer
from workbench.store.ids import key_of
from workbench.store.manifest import Run
from workbench.store.transaction import Transaction


@dataclass
class Arrival:
    """The records that one planned run has for one model, from the files that were read."""

    name: str
    """What the plan calls it."""
    label: str
    """What a new run for it is called, if that is free."""
    model: str
    named: bool
    """Whether the user chose the name."""
    exported: bool
    """Whether it is one of several runs in an export, which only their names tell apart."""
    records: list[Filed] = field(default_factory=list)


class Route(NamedTuple):
    """Where an arrival goes, and why."""

    standing: Standing
    run: Run | None
    """The run that it joins or, for a rerun, follows."""
    matching: Matching | None = None


class Router:
    """Routes the arrivals of one planned run."""

    def __init__(self, writer: Writer, history: History, outlines: Outlines) -> None:
        self._draft, self._ledger = writer.draft, writer.ledger
        self._history, self._outlines = history, outlines
        self._used: set[str] = set()

    def route(self, arrival: Arrival) -> Route:
        """Answer by the first row that holds of the table in docs/workspace.md."""
        runs = self._draft.runs
        if arrival.named and (
            run := next((r for r in runs.values() if r.name == arrival.name), None)
        ):
            return Route("named", run)
        before = self._at_same_path(arrival)
        route = before and self._since(arrival, before)
        if not route and not arrival.named:
            others = (run for run in self._sharing(arrival) if run != before)
            route = next(filter(None, (self._as_copy(arrival, run) for run in others)), None)
        if route and route.run:
            self._used.add(route.run.id)
        return route or Route("rerun" if before else "new", before)

    def match(self, run_id: str, records: Sequence[Filed], also: Collection[int] = ()) -> Matching:
        """Match records with a run's, and with those of the files' readings that are overruled."""
        history = self._history
        own, busy = history.held(run_id), history.unread(run_id)
        wanted = {"task_id": {r.task_id for r in records}, "content": {r.content for r in records}}
        olds = self._ledger.find(run_id, position={*own, *also}, **wanted)
        olds = [old for old in olds if old.position not in busy]
        olds += history.loose(self._ledger, run_id)
        # Stored records keep the path that they were first read from.
        places = history.places(run_id)
        olds = [old._replace(source=places.get(old.position, old.source)) for old in olds]
        return Matching(
            records, olds, {*own, *also, *history.reread}, history.reread, self._outlines
        )

    def _at_same_path(self, arrival: Arrival) -> Run | None:
        """The run that these files last fed with this model."""
        fitting = [
            run
            for run in map(self._draft.runs.__getitem__, self._history.runs)
            if run.origin == arrival.name or not (arrival.named or arrival.exported)
        ]
        exact = (run for run in fitting if _takes(run, arrival.model))
        # A corrected mapping may name the model otherwise.
        misread = (r for r in fitting if r.id not in self._used and self._history.is_misread(r.id))
        return next(exact, None) or next(misread, None)

    def _since(self, arrival: Arrival, run: Run) -> Route | None:
        """What has happened at a path since it fed a run; None if that was another job."""
        matching = self.match(run.id, arrival.records)
        own = self._history.held(run.id) - self._history.reread - self._history.partly_read(run.id)
        missing = self._finished(matching.left[at] for at in own & matching.left.keys())
        if not missing:
            return Route("same", run, matching)
        if not matching.fresh and self._agree(matching):
            return Route("same", run, matching)
        gone = self._outlines.of(missing)
        come = self._outlines.of(matching.fresh)
        if any(one.has_task for one in (*gone, *come)):
            return None
        # A stream brings other requests. A job that names no tasks asks the same ones again.
        asked = [
            {(record.task, outline.session) for record, outline in zip(*side, strict=True)}
            for side in ((missing, gone), (matching.fresh, come))
        ]
        repeated = asked[1] and (asked[0] <= asked[1] or asked[1] <= asked[0])
        return None if repeated else Route("stream", run, matching)

    def _sharing(self, arrival: Arrival) -> list[Run]:
        """The runs that may hold the same records under another path, the latest first."""
        records, ledger = arrival.records, self._ledger
        if not self._draft.runs:
            return []
        equal = ledger.runs_with("content", {one.content for one in records})
        tasks = ledger.runs_with("task_id", {one.task_id for one in records}) - equal
        sessions = bool(tasks) and not self._outlines.of(records[:1])[0].has_task
        return [
            run
            for run in reversed(self._draft.runs.values())
            if run.id in equal or (run.id in tasks and (sessions or run.origin == arrival.name))
            if _takes(run, arrival.model) and not (arrival.exported and run.id in self._used)
        ]

    def _as_copy(self, arrival: Arrival, run: Run) -> Route | None:
        """The route to a run that has a source of which this is a copy, or shares its sessions."""
        sources = self._history.sources_of(run.id)
        if not self._outlines.of(arrival.records[:1])[0].has_task:
            matching = self.match(run.id, arrival.records)
            shared = {old.position for old in matching.pairs.values()}
            if any(one.session for one in self._outlines.of(matching.pairs)):
                return Route("stream", run, matching)
            sources = [held for held in sources if held & shared] or sources[-1:]
        for held in (held for held in sources if self._may_hold(arrival, run, held)):
            matching = self.match(run.id, arrival.records, held)
            tasks = {new.task for new in matching.fresh if self._outlines.of([new])[0].has_task}
            rivals = (
                old for old in matching.left.values() if old.position in held or old.task in tasks
            )
            copied = any(old.position in held for old in matching.pairs.values())
            if copied and not self._finished(rivals) and self._agree(matching):
                return Route("copy", run, matching)
        return None

    def _may_hold(self, arrival: Arrival, run: Run, held: set[int]) -> bool:
        """A quick look at one record, which tells most other jobs from a copy."""
        contents = {one.content for one in arrival.records}
        stored = self._ledger.find(run.id, position=held)
        other = next((old for old in stored if old.content not in contents), None)
        if (
            other is None
            or not self._outlines.of([other])[0].has_task
            or not self._finished([other])
        ):
            return True
        alike = [new for new in arrival.records if new.task == other.task]
        return not Matching(alike, [other], held, (), self._outlines).left

    def _finished(self, records: Iterable[Filed]) -> list[Filed]:
        listed = list(records)
        outlines = zip(listed, self._outlines.of(listed), strict=True)
        return [one for one, outline in outlines if not outline.crashed]

    def _agree(self, matching: Matching) -> bool:
        changed = {new: old for new, old in matching.pairs.items() if new.record != old.record}
        return all(
            map(labels_agree, self._outlines.of(changed.values()), self._outlines.of(changed))
        )


def _takes(run: Run, model: str) -> bool:
    return not model or model in run.models or not any(run.models)


def by_source(records: Iterable[Filed], sizes: dict[str, int]) -> Iterator[list[Filed]]:
    """The records of each file that has several, and together those of the files that have one."""
    sources = defaultdict(list)
    for record in records:
        sources[record.source if sizes[record.source] > 1 else ""].append(record)
    yield from sources.values()


def add_run(writer: Writer, name: str, label: str, model: str, beside: Collection[str] = ()) -> Run:
    """Add a run under the first free name. Runs of one file share the family of those `beside`."""
    runs = writer.draft.runs
    taken = {run.family for run in runs.values()} - {runs[key].family for key in beside}
    families = (key_of(name, number) for number in count())
    family = next(one for one in families if one not in taken and key_of(one, model) not in runs)
    names = {run.name for run in runs.values()}
    labels = (f"{label}-{number}" if number > 1 else label for number in count(1))
    free = next(one for one in labels if one not in names)
    run = Run(key_of(family, model), free, name, family, writer.now)
    runs[run.id] = run
    return run


def with_models(draft: Transaction, run_id: str, models: Iterable[str]) -> None:
    """Note that a run holds these models too."""
    run = draft.runs[run_id]
    draft.runs[run_id] = replace(run, models=tuple(sorted({*run.models, *models})))
