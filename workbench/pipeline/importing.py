"""Importing logs into a workspace: read in parallel, place in order, diagnose in parallel."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from workbench.errors import WorkbenchError
from workbench.importers.base.entries import Note
from workbench.importers.base.options import ImportOptions
from workbench.importers.files.logfile import LogFile
from workbench.importers.sources import Skipped, Source
from workbench.pipeline import history, unfinished
from workbench.pipeline.attachments import Attacher
from workbench.pipeline.ledger import Filed
from workbench.pipeline.merging import Merger, arrivals_of
from workbench.pipeline.planning import Planned, plan_import
from workbench.pipeline.progress import Progress, silent
from workbench.pipeline.refreshing import WAITING
from workbench.pipeline.report import Answer, ImportReport, report_of
from workbench.pipeline.staging import Gleaned, plan_jobs, stage, staged_records
from workbench.pipeline.workers import Workers, can_fork, workers_for
from workbench.pipeline.writing import Writer
from workbench.store.import_log import SourceEntry
from workbench.store.pins import Pin
from workbench.store.transaction import Transaction, transaction
from workbench.store.workspace import Workspace

# Below these, forking or starting processes costs more than they save.
_FORKED_BYTES, _PARALLEL_BYTES = 2 * 2**20, 6 * 2**20


def import_logs(
    workspace: Workspace,
    paths: Sequence[str | Path],
    options: ImportOptions | None = None,
    progress: Progress | None = None,
    scheduler: str | None = None,
    idle_seconds: float | None = None,
    planned: Planned | None = None,
) -> ImportReport:
    """Add the logs at some paths to a workspace: all of them, or nothing if this raises.

    A bad record is set aside, and a file in a folder that cannot be read is skipped. `scheduler`
    is the address of a Dask cluster whose workers see the logs and the workspace at these paths.
    With `idle_seconds`, a file that was written within so long is read as one that may still grow.
    `planned` saves looking the paths over.
    """
    report, context, asked = progress or silent, workspace.context, options or ImportOptions()
    if scheduler:
        paths, asked = [Path(path).absolute() for path in paths], history.absolute(asked)
    planned = planned or plan_import(workspace, paths, asked)
    with transaction(workspace.path, lambda: report(WAITING, 0, 0)) as draft:
        job = _Import(draft, planned, paths, asked, report, idle_seconds)
        with workers_for(job.is_large, scheduler, report) as workers:
            job.place(workers)
            job.writer.finish(context, report, workers)
        return job.report([Note("", warning)] if (warning := context.warning) else [])


def preview_import(
    workspace: Workspace, paths: Sequence[str | Path], options: ImportOptions
) -> tuple[Answer, ...]:
    """Which run each source would go to, and why. It reads the logs, and stores nothing."""
    pin, planned = Pin(workspace.path), plan_import(workspace, paths, options)
    with TemporaryDirectory(prefix="workbench-", ignore_cleanup_errors=True) as staging:
        draft = Transaction(workspace.path, Path(staging))
        job = _Import(draft, planned, paths, options, silent, None)
        with workers_for(job.is_large) as workers:
            job.place(workers)
    del pin
    return job.report([]).answers


class _Import:
    def __init__(
        self,
        draft: Transaction,
        planned: Planned,
        paths: Sequence[str | Path],
        options: ImportOptions,
        progress: Progress,
        idle: float | None,
    ) -> None:
        history.upgrade_log(draft)
        plan, self._options = planned
        self.writer = Writer(draft)
        self._draft, self._plan, self._asked, self._progress = draft, plan, options, progress
        self._attacher = Attacher(self.writer)
        self._named = {str(path) for path in paths}
        self._watching = idle is not None
        inside = f"{draft.folder}{os.sep}"
        self._sources = {
            index: source
            for index, source in enumerate(plan.sources)
            if not (self._watching and source.path.startswith(inside))
        }
        # What cannot be recognised yet may be half-written.
        self._skipped = [
            s for s in plan.skipped if not (idle and unfinished.is_recent(s.file, idle))
        ]
        self._unfinished = {
            index
            for index, source in self._sources.items()
            if idle and unfinished.is_recent(source.file.path, idle)
        }
        self._overruled = history.overruled_entries(draft.log, draft.runs, plan, options)
        gone = set(map(id, self._overruled))
        draft.log = replace(draft.log, files=tuple(e for e in draft.log.files if id(e) not in gone))
        self._unchanged = history.unchanged_entries(draft.log, plan.sources, self._unfinished)
        self._growing = {entry.path: entry for entry in draft.log.files if entry.resume}
        self._changed = {
            index: self._to_read(index) for index in self._sources if index not in self._unchanged
        }
        size = sum(source.size for source in self._changed.values())
        self.is_large = size >= _PARALLEL_BYTES or (size >= _FORKED_BYTES and can_fork())
        self._readings: dict[int, Gleaned] = {}
        self._records: dict[str, dict[tuple[str, str], list[Filed]]] = defaultdict(dict)
        self._entries: dict[int, SourceEntry] = {}
        self._answers: list[Answer] = []

    def place(self, workers: Workers) -> None:
        """Read the files that have changed, and find each record its place."""
        self._read(self._changed, workers)
        members = defaultdict(list)
        for index, source in self._sources.items():
            members[source.run].append(index)
        for name, indices in members.items():
            if any(index in self._entries for index in indices):
                self._merge(name, indices, workers)
            for run_id in {
                k for i in indices if i in self._unchanged for k in self._unchanged[i].run_ids
            }:
                if all(answer.run != self._draft.runs[run_id].name for answer in self._answers):
                    self._answers.append(Answer(name, self._draft.runs[run_id].name, "unchanged"))
        ledger = self.writer.ledger
        for entry in self._overruled:
            for run_id, ranges in entry.held.items():
                stale = ledger.find(run_id, position=history.positions_in(ranges))
                self.writer.withdraw(one for one in stale if one.position not in ledger.placed)
        self._attach()
        labels = {entry.label for entry in self._entries.values()}
        self._draft.log = history.with_skipped(self._draft.log, labels, self._skipped)

    def report(self, notes: Sequence[Note]) -> ImportReport:
        """What the import did."""
        read, unchanged = list(self._entries.values()), list(self._unchanged.values())
        notes = [*self._attacher.notes(), *notes]
        counts = self.writer.counts
        return report_of(self._answers, read, unchanged, counts, notes, self._skipped)

    def _to_read(self, index: int) -> Source:
        source = self._sources[index]
        earlier = self._growing.get(history.place_of(source))
        if index not in self._unfinished or not earlier or earlier.options != self._options[index]:
            return source
        return unfinished.tail_of(source, earlier)

    def _read(self, sources: Mapping[int, Source], workers: Workers) -> None:
        prefix = self._draft.staging / f"read{len(self._readings)}"
        jobs = plan_jobs(sources, self._options, prefix, self._unfinished)
        results, done, total = {}, 0, sum(job.size for job in jobs) or 1
        self._progress("Reading", done, total)
        for index, result in workers.map(stage, jobs):
            results[index] = result
            done += jobs[index].size
            self._progress("Reading", done, total)
        staged, readings = [], {index: Gleaned() for index in sources}
        for _, (paths, parts) in sorted(results.items()):
            staged += paths
            for index, part in parts.items():
                readings[index].extend(part)
        readings = self._readable(readings)
        self._readings |= readings
        read = [(self._sources[i], self._options[i], reading) for i, reading in readings.items()]
        entries = history.entries_of(read, self._plan.notes, self.writer.now)
        for index, entry in zip(readings, entries, strict=True):
            self._entries[index] = self._completed(entry, index, sources[index])
        places = {index: self._entries[index].path for index in readings}
        for index, exported, model, record in staged_records(staged, places):
            self._records[self._sources[index].run].setdefault((exported, model), []).append(record)

    def _readable(self, readings: Mapping[int, Gleaned]) -> dict[int, Gleaned]:
        """Skip the files that could not be read, unless the user named one or none is left."""
        faults = {
            index: fault
            for index, reading in readings.items()
            if (fault := reading.fault(self._sources[index].label))
        }
        for index, fault in faults.items():
            label = self._sources[index].label
            if index in self._unfinished:
                continue
            if label in self._named or len(faults) == len(self._sources):
                raise WorkbenchError(fault)
            self._skipped.append(Skipped(label, fault.removeprefix(label).lstrip(":, ")))
        return {index: reading for index, reading in readings.items() if index not in faults}

    def _completed(self, entry: SourceEntry, index: int, read: Source) -> SourceEntry:
        if index not in self._unfinished:
            return replace(entry, digest=history.digest_of(read.file.path))
        entry = replace(entry, unfinished=True, resume=unfinished.resume_point(read, entry.size))
        return unfinished.continued(entry, self._growing[entry.path]) if read.file.part else entry

    def _merge(self, name: str, indices: list[int], workers: Workers) -> None:
        read = {self._entries[index].path: index for index in indices if index in self._entries}
        entries = {place: self._entries[index] for place, index in read.items()}
        unread = {history.place_of(self._sources[index]) for index in indices} - read.keys()
        tails = {at for at, i in read.items() if i in self._changed and self._changed[i].file.part}
        claimed = set(map(history.as_place, self._plan.claimed))
        past = history.History(self._draft, entries, unread, tails, self._overruled, claimed)
        readings = {place: self._readings[index] for place, index in read.items()}
        merger = Merger(self._attacher, past, entries, readings)
        named = bool(self._asked.run) or name in self._asked.runs.values()
        whole = named and (
            self._asked.run or any(r.name == name for r in self._draft.runs.values())
        )
        arrivals = arrivals_of(name, self._records[name], named, bool(whole))
        routes = [merger.router.route(arrival) for arrival in arrivals]
        earlier = next((route.run for route in routes if route.standing == "rerun"), None)
        if earlier and (rest := self._rest_of_rerun(indices, earlier.imported)):
            self._read(rest, workers)
            return self._merge(name, indices, workers)
        del self._records[name]
        self._answers += map(merger.merge, arrivals, routes)
        self._entries |= dict(zip(read.values(), merger.finish(), strict=True))
        return None

    def _rest_of_rerun(self, indices: Collection[int], since: str) -> dict[int, Source]:
        """The unchanged files that belong to a new run too.

        While a job is being written over an earlier one, the older files are not yet its own.
        """
        after = (datetime.fromisoformat(since).timestamp() + 1) * 1e9 if self._watching else 0
        rest = [
            i
            for i in indices
            if i in self._unchanged and (self._unchanged[i].modified or 1) > after
        ]
        for index in rest:
            del self._unchanged[index]
        return {index: self._sources[index] for index in rest}

    def _attach(self) -> None:
        """Note on the runs what came with their logs, and find the runs for a lone catalogue."""
        runs: set[str] = set()
        beside: dict[tuple[LogFile, ...], set[str]] = defaultdict(set)
        for index, entry in (self._unchanged | self._entries).items():
            runs.update(entry.run_ids)
            if index in self._readings and self._readings[index].used_catalogues:
                beside[self._sources[index].catalogues].update(entry.run_ids)
            for catalogue in entry.catalogues:
                self._answers += self._attacher.offer(catalogue, entry.label, self._asked.run)
        for files, served in beside.items():
            self._attacher.note_beside(files, served)
        if self._entries:
            self._attacher.note_given(self._asked, runs)
