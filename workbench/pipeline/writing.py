"""The one write path. Files, uploads, live batches and attachments all end here."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from classifiers.engine.context import Context
from classifiers.records import Record, Trajectory
from workbench.importers.base.entries import Note
from workbench.pipeline.ledger import Filed, Ledger
from workbench.pipeline.progress import Progress, silent
from workbench.pipeline.refreshing import diagnose_draft
from workbench.pipeline.report import ImportReport
from workbench.pipeline.shifting import moves_of
from workbench.pipeline.staging import StagedWriter, staged_records
from workbench.pipeline.workers import InProcess, Workers
from workbench.store.aliases import present_ids
from workbench.store.compaction import compact
from workbench.store.ids import trajectory_id
from workbench.store.manifest import Shard
from workbench.store.parquet import catalogues_beside, read_file, read_rows
from workbench.store.shards import RECORDS, write_records
from workbench.store.transaction import Transaction

_PLACE = ("run_id", "position", "trial", "suite", "task_id", "source")


class Placing(NamedTuple):
    """A staged record, and the trajectory that it is a new state of, if any."""

    new: Filed
    old: Filed | None = None
    yields_trial: bool = False
    """Whether it leaves its trial number to any other record that wants it."""


class Writer:
    """Gives records their ids, trials and positions, then stores and diagnoses them.

    Attributes:
        counts: How many records were `added`, `updated`, `unchanged`, `renumbered` or `withdrawn`.
    """

    def __init__(self, draft: Transaction) -> None:
        self.draft = draft
        self.ledger = Ledger(draft)
        self.counts: Counter[str] = Counter()
        self.now = datetime.now(UTC).isoformat(timespec="seconds")
        self._minted: set[str] = set()
        self._absorbed: dict[int, int] = {}

    def stage(self, logs: Iterable[tuple[Trajectory, str]]) -> list[Filed]:
        """Stage trajectories that come from no file as they are, each with its source."""
        writer, sources = StagedWriter(self.draft.staging / f"put-{uuid4().hex}"), list[str]()
        for log, source in logs:
            writer.add(len(sources), log)
            sources.append(source)
        writer.flush()
        return [one for *_, one in staged_records(writer.paths, dict(enumerate(sources)))]

    def put(self, run_id: str, revisions: Sequence[Placing], format: str = "") -> list[int]:
        """Place records in a run, and return the position of each."""
        changed = [one for one in revisions if not _is_unchanged(one, run_id)]
        for _, old, yields in changed:
            if old:
                self.ledger.remove(old)
            self.counts["superseded" if yields else "updated" if old else "added"] += 1
        self.counts["unchanged"] += len(revisions) - len(changed)
        ids = iter(self._mint(run_id, [one.new for one in changed if not one.old]))
        positions = []
        for (new, old, _), trial in zip(changed, self._trials(run_id, changed), strict=True):
            key, position = (old.id, old.position) if old else (next(ids), self.draft.next_position)
            self.draft.next_position += old is None
            self.ledger.place(new._replace(run_id=run_id, id=key, position=position, trial=trial))
            positions += [] if old else [position]
        if changed and format:
            run = self.draft.runs[run_id]
            formats = tuple(sorted({*run.formats, format}))
            self.draft.runs[run_id] = replace(run, formats=formats, imported=self.now)
        added = iter(positions)
        return [one.old.position if one.old else next(added) for one in revisions]

    def report(self, runs: Iterable[str], notes: Iterable[Note] = ()) -> ImportReport:
        """What a change that read no log did to some runs."""
        added, updated, unchanged = (self.counts[k] for k in ("added", "updated", "unchanged"))
        return ImportReport(tuple(runs), added, updated, unchanged, notes=tuple(notes))

    def withdraw(self, records: Iterable[Filed]) -> None:
        """Remove trajectories that came of a wrong reading."""
        for record in records:
            self.ledger.remove(record)
            self.counts["withdrawn"] += 1

    def absorb(self, part: Filed, position: int) -> None:
        """Remove a trajectory that is a part of another, to which its id now leads."""
        self.ledger.remove(part)
        self._absorbed[part.position] = position

    def finish(
        self, context: Context, progress: Progress = silent, workers: Workers | None = None
    ) -> None:
        """Store what was placed in the draft, and diagnose it."""
        draft, ledger = self.draft, self.ledger
        successors = (
            (old, ledger.placed.get(self._absorbed.get(at, at))) for at, old in ledger.gone.items()
        )
        revised = [(old, new) for old, new in successors if new]
        draft.moves += moves_of(draft, revised)
        jobs = _jobs(ledger.placed.values(), _learned(revised))
        gone = defaultdict(list)
        for old in ledger.gone.values():
            gone[old.file.name].append(old.id)
        draft.drop({shard.name: gone[shard.file("records")] for shard in draft.shards})
        # Diagnosing may need the room for the embedding model.
        self.ledger, self._minted = Ledger(draft), set()
        del ledger, revised
        shards = {}
        for index, shard in (workers or InProcess()).map(store_staged, jobs):
            shards[index] = shard
            progress("Storing", len(shards), len(jobs))
        draft.shards += [shards[index] for index in sorted(shards)]
        del jobs
        # A small change may find a large workspace out of date, and that does repay more workers.
        diagnose_draft(
            draft, context, progress, None if isinstance(workers, InProcess) else workers
        )
        if len(shards) <= 2:
            compact(draft)

    def _mint(self, run_id: str, records: Sequence[Filed]) -> list[str]:
        """Ids that no trajectory has or had. The same log gets the same ones in any workspace."""
        family, ids = self.draft.runs[run_id].family, [""] * len(records)
        repeats: dict[str, int] = {}
        waiting = list(range(len(records)))
        while waiting:
            for index in waiting:
                one = records[index]
                key = first = trajectory_id(family, one.task_id, one.trial, one.content, 0)
                while key in self._minted:
                    repeats[first] = repeats.get(first, 0) + 1
                    key = trajectory_id(family, one.task_id, one.trial, one.content, repeats[first])
                self._minted.add(key)
                ids[index] = key
            tried = [ids[index] for index in waiting]
            taken = self.ledger.stored_ids(tried).union(present_ids(self.draft.folder, tried))
            waiting = [index for index in waiting if ids[index] in taken]
        return ids

    def _trials(self, run_id: str, revisions: Sequence[Placing]) -> list[int]:
        """Each record's logged trial or, where that is taken, its task's next free one."""
        stored = self.ledger.find(run_id, task_id={one.new.task_id for one in revisions})
        # Hashes in place of the tuples themselves take a fifth of the memory.
        taken = {hash((one.task, one.trial)) for one in stored}
        trials = [
            old.trial if old and not new.trial and old.task == new.task else new.trial
            for new, old, _ in revisions
        ]
        # Every logged number is claimed first, so that a repeat never displaces a later record.
        ranks = [2 if one.yields_trial else 0 if one.old else 1 for one in revisions]
        clashes = []
        for index in sorted(range(len(revisions)), key=ranks.__getitem__):
            slot = hash((revisions[index].new.task, trials[index]))
            if slot in taken or ranks[index] == 2:
                clashes.append(index)
            else:
                taken.add(slot)
        following: dict[tuple[str, str], int] = {}
        for index in clashes:
            task = revisions[index].new.task
            start = max(trials[index], following.get(task, 0))
            trials[index] = next(n for n in count(start) if hash((task, n)) not in taken)
            taken.add(hash((task, trials[index])))
            following[task] = trials[index] + 1
            self.counts["renumbered"] += ranks[index] == 1
        return trials


def _is_unchanged(revision: Placing, run_id: str) -> bool:
    new, old, _ = revision
    return old is not None and (old.record, old.source, old.run_id) == (
        new.record,
        new.source,
        run_id,
    )


def _learned(revised: Collection[tuple[Filed, Filed]]) -> dict[int, str]:
    """The evidence that a format 1 or 2 workspace fixed for these conversations, by position."""
    by_file: dict[Path, dict[int, int]] = defaultdict(dict)
    for old, new in revised:
        if old.content == new.content:
            by_file[old.file][old.row] = new.position
    return {
        rows[number]: row["learned"]
        for file, rows in by_file.items()
        for number, row in zip(
            sorted(rows), read_rows(file, sorted(rows), ["learned"]), strict=True
        )
        if row["learned"]
    }


class StoreJob(Record, frozen=True):
    """One staged file to store."""

    staged: Path
    """The file."""
    places: pa.Table
    """The rows to keep, with their ids, runs, trials and positions."""


def _jobs(placed: Iterable[Filed], learned: Mapping[int, str]) -> list[StoreJob]:
    by_file = defaultdict(list)
    for one in placed:
        by_file[one.file].append(one)
    jobs = []
    for file, records in by_file.items():
        cells: dict[str, Any] = dict(
            zip(Filed._fields, zip(*sorted(records), strict=True), strict=True)
        )
        columns = {name: list(cells[name]) for name in ("row", *_PLACE)}
        kept = pa.array(map(learned.get, cells["position"]), pa.string())
        places = pa.table(columns | {"trajectory_id": list(cells["id"]), "learned": kept})
        jobs.append(StoreJob(file, places))
    return jobs


def store_staged(job: StoreJob) -> Shard:
    """Write the records and catalogues of a new shard, beside the staged file."""
    staged = read_file(job.staged, ["content", "record", "catalogue", "body", "referenced"])
    if len(job.places) < len(staged):
        staged = staged.take(job.places["row"])
    columns = {name: table[name] for table in (job.places, staged) for name in table.column_names}
    records = pa.table([columns[name] for name in RECORDS.names], schema=RECORDS)
    catalogues = read_file(catalogues_beside(job.staged))
    unreferenced = not pc.all(staged["referenced"]).as_py()
    return write_records(job.staged.parent, records, catalogues, unreferenced)
