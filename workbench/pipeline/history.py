"""What earlier imports mean for this one, and what this one adds to the import log."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import file_digest
from itertools import groupby
from pathlib import Path

from msgspec.structs import replace

from workbench.importers.base.entries import Note, merge_notes
from workbench.importers.base.options import ImportOptions
from workbench.importers.sources import Plan, Skipped, Source
from workbench.pipeline.existing import tuples_of
from workbench.pipeline.ledger import Filed, Ledger
from workbench.pipeline.staging import Gleaned
from workbench.store.import_log import ImportLog, Ranges, SourceEntry
from workbench.store.manifest import Run
from workbench.store.transaction import Transaction

SIDE_FILES = ("tools", "references", "outcomes")
UPLOAD = re.compile(r"^.*[/\\]cache[/\\]upload-[0-9a-f]{12}[/\\](?:uploads[/\\])?")
"""The temporary folder of an upload, whose name alone stands for its path."""
_KEPT_SKIPPED = 1_000


def place_of(source: Source) -> str:
    """What identifies a file from one import to the next: its whole path, into any archive."""
    return _place(source.file.parts)


@lru_cache(maxsize=1 << 16)  # An import asks for each file's several times.
def _place(parts: tuple[str, ...]) -> str:
    return as_place(str(Path(*parts)))


def as_place(path: str) -> str:
    """The same for an absolute path."""
    return UPLOAD.sub("upload:/", path).encode(errors="replace").decode()


def positions_in(ranges: Ranges) -> set[int]:
    """The positions that some ranges cover."""
    return {position for start, end in ranges for position in range(start, end)}


def ranges_of(positions: Iterable[int]) -> Ranges:
    """Positions as ranges. Those of one file mostly follow one another."""
    runs = groupby(enumerate(sorted(set(positions))), lambda pair: pair[1] - pair[0])
    return tuple((some[0][1], some[-1][1] + 1) for some in (list(run) for _, run in runs))


def upgrade_log(draft: Transaction) -> None:
    """Note which trajectories each file holds, in a log of format 1 or 2, which does not say."""
    if all(entry.held or not entry.run_ids for entry in draft.log.files):
        return
    held: dict[tuple[str, str | None], list[int]] = defaultdict(list)
    for shard in draft.shards:
        keys = draft.read(shard, "records", ["run_id", "source", "position"])
        for run_id, source, position in tuples_of(keys):
            held[run_id, source].append(position)
            held[run_id, None].append(position)

    def upgraded(entry: SourceEntry) -> SourceEntry:
        # The trajectories of a file that was moved still name its first path.
        found = {key: held[key, entry.path] or held[key, None] for key in entry.run_ids}
        ranges = {key: ranges_of(positions) for key, positions in found.items()}
        return replace(entry, path=as_place(entry.path), held=entry.held or ranges)

    draft.log = replace(draft.log, files=tuple(map(upgraded, draft.log.files)))


def unchanged_entries(
    log: ImportLog, sources: Sequence[Source], unfinished: Collection[int]
) -> dict[int, SourceEntry]:
    """The entry of each source that was imported just as it is now, by the source's index.

    One that was read while it grew counts only for as long as it still may.
    """
    known = {(entry.path, entry.fingerprint, entry.reader): entry for entry in log.files}
    found = (known.get((place_of(one), one.fingerprint, one.reader)) for one in sources)
    return {
        index: entry
        for index, entry in enumerate(found)
        if entry and (not entry.unfinished or index in unfinished)
    }


def overruled_entries(
    log: ImportLog, runs: Mapping[str, Run], plan: Plan, options: ImportOptions
) -> list[SourceEntry]:
    """The earlier readings that a plan overrules, by claiming their files or gathering them.

    A run that the user named is only ever changed by an import that names it too.
    """
    claimed, sizes = set(map(as_place, plan.claimed)), Counter(one.run for one in plan.sources)
    planned = {place_of(source): source for source in plan.sources}
    files = Counter(run_id for entry in log.files for run_id in entry.run_ids)

    def is_overruled(entry: SourceEntry) -> bool:
        if not entry.run_ids or entry.options.run != options.run:
            return False
        source = planned.get(entry.path)
        if source is None:
            return entry.path in claimed and not _was_rewritten(entry)
        if options.run or entry.options.runs or options.runs:
            return False
        if source.run == entry.run or source.run in (runs[key].origin for key in entry.run_ids):
            return False
        # A file that has its run to itself was read before its siblings were there.
        alone = all(files[key] == 1 for key in entry.run_ids)
        gathered = alone and sizes[source.run] > 1
        return gathered or (source.settled and (alone or not entry.run))

    return list(filter(is_overruled, log.files))


def _was_rewritten(entry: SourceEntry) -> bool:
    return (
        bool(entry.digest) and Path(entry.path).is_file() and digest_of(entry.path) != entry.digest
    )


def digest_of(path: str) -> str:
    """A hash of a file's bytes."""
    status = Path(path).stat()
    return _digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=8)  # Every member of an archive asks for the archive's.
def _digest(path: str, *state: int) -> str:
    with Path(path).open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()[:24]


def _has_same_bytes(before: SourceEntry, now: SourceEntry) -> bool:
    if before.digest:
        return before.digest == now.digest
    same_time = before.modified in (None, now.modified)
    return before.size == now.size and same_time and not (before.unfinished or now.unfinished)


def entries_of(
    readings: Sequence[tuple[Source, ImportOptions, Gleaned]], notes: Sequence[Note], now: str
) -> list[SourceEntry]:
    """An entry for each source, still without its runs. `notes` concern all of them."""
    tallies = [note for *_, reading in readings for note in reading.notes if note.tally]
    shared = [*notes, *merge_notes(tallies)]
    mappings = {options.mapping for _, options, _ in readings if options.mapping}
    texts = {path: Path(path).read_text(errors="replace") for path in mappings}
    return [
        SourceEntry(
            label=source.label,
            path=place_of(source),
            format=source.format,
            size=source.size,
            fingerprint=source.fingerprint,
            imported=now,
            options=options,
            modified=Path(source.file.path).stat().st_mtime_ns,
            mapping=texts.get(options.mapping or ""),
            trajectories=reading.trajectories,
            bad_records=reading.bad_count,
            set_aside=tuple(reading.bad_records),
            notes=(*dict.fromkeys(note for note in reading.notes if not note.tally), *shared),
            catalogues=tuple(reading.catalogues),
            reader=source.reader,
            run=source.run,
        )
        for source, options, reading in readings
    ]


def absolute(options: ImportOptions) -> ImportOptions:
    """The options with paths that hold in any working folder."""
    files = {
        flag: tuple(str(Path(file).absolute()) for file in getattr(options, flag))
        for flag in SIDE_FILES
    }
    return replace(options, **files)


class History:
    """What the log says of the files of one planned run.

    Attributes:
        runs: The ids of the runs that they have fed, the latest first.
        reread: The positions of the trajectories whose files are as they were, and are read anew.
    """

    def __init__(
        self,
        draft: Transaction,
        read: Mapping[str, SourceEntry],
        unread: Collection[str],
        tails: Collection[str],
        overruled: Sequence[SourceEntry],
        claimed: Collection[str],
    ) -> None:
        """`read` has the new entries by place. Of those at `tails`, only the end was read."""
        self._draft, self._read, self._unread, self._tails = draft, read, unread, tails
        self._overruled = [entry for entry in overruled if entry.path in read]
        name = next(iter(read.values())).run
        here = [one for one in draft.log.files if one.path in read or one.path in unread]
        order = {run_id: index for index, run_id in enumerate(draft.runs)}
        fed = {run_id: order[run_id] for entry in here for run_id in entry.run_ids}
        self.runs = sorted(fed, key=fed.__getitem__, reverse=True)
        self._vanished = [
            entry
            for entry in draft.log.files
            if entry.run == name and not fed.keys().isdisjoint(entry.run_ids)
            if entry.path not in read and entry.path not in unread
            if entry.path in claimed or not Path(entry.path).exists()
        ]
        self._changed = [entry for entry in here if entry.path in read]
        self._others = [entry for entry in here if entry.path in unread]
        self._misread = [e for e in self._changed if _has_same_bytes(e, read[e.path])]
        self.reread = _held_by([*self._misread, *self._overruled])

    def held(self, run_id: str) -> set[int]:
        """The positions in a run of what these files held, and their siblings that are gone."""
        return _held_by([*self._changed, *self._vanished], run_id) - self.unread(run_id)

    def unread(self, run_id: str) -> set[int]:
        """The same for the unchanged files of one trajectory each, which no other file is."""
        return _held_by((entry for entry in self._others if entry.trajectories == 1), run_id)

    def partly_read(self, run_id: str) -> set[int]:
        """The same for the files that were not read, or only at their end."""
        tails = (entry for entry in self._changed if entry.path in self._tails)
        return _held_by([*self._others, *tails], run_id)

    def places(self, run_id: str) -> dict[int, str]:
        """The file that each trajectory with an earlier reading was last seen in, by position."""
        entries = [*self._changed, *self._overruled]
        return {position: entry.path for entry in entries for position in _held_by([entry])}

    def is_misread(self, run_id: str) -> bool:
        """Whether all that a run has from these files is now read otherwise."""
        held = self.held(run_id)
        return bool(held) and held <= self.reread

    def loose(self, ledger: Ledger, run_id: str) -> list[Filed]:
        """The records in other runs that go wherever their files now go."""
        others = {key for entry in self._overruled for key in entry.run_ids} - {run_id}
        return [
            record
            for key in sorted(others)
            for record in ledger.find(key, position=_held_by(self._overruled, key))
        ]

    def wrongly_read(self, run_id: str) -> set[int]:
        """The positions in a run of trajectories that go, unless a new record stands for them."""
        # An entry of format 2 may list trajectories that had left its file.
        whole = (entry for entry in self._misread if len(_held_by([entry])) <= entry.trajectories)
        return _held_by(whole, run_id)

    def had(self, run_id: str, kind: str) -> bool:
        """Whether format 1, which kept no copy, joined a side file of this kind to these files."""
        entries = (entry for entry in self._changed if run_id in entry.run_ids)
        return any(not entry.reader and getattr(entry.options, kind) for entry in entries)

    def sources_of(self, run_id: str) -> list[set[int]]:
        """What each of a run's sources held. Its files of one trajectory each make one source."""
        entries = [entry for entry in self._draft.log.files if run_id in entry.run_ids]
        sources = [_held_by([entry], run_id) for entry in entries if entry.trajectories > 1]
        sources.append(_held_by((entry for entry in entries if entry.trajectories <= 1), run_id))
        return [held for held in sources if held]

    def record(self, entries: Sequence[SourceEntry]) -> None:
        """Put new entries in the log, in place of the earlier ones for their files and runs."""
        new = {entry.path: entry for entry in entries}
        taken = _held_by(entries)
        kept: list[SourceEntry] = []
        for old in self._draft.log.files:
            if old.path in new:
                kept += old.without_runs(new[old.path].run_ids) if old.run_ids else ()
            elif not (old.held and _was_moved(old, taken)):
                kept.append(old)
        self._draft.log = replace(self._draft.log, files=(*kept, *entries))


def _was_moved(entry: SourceEntry, taken: set[int]) -> bool:
    firsts = (ranges[0][0] for ranges in entry.held.values() if ranges)
    if not all(first in taken for first in firsts) or entry.path.startswith("upload:"):
        return False
    return _held_by([entry]) <= taken and not Path(entry.path).exists()


def _held_by(entries: Iterable[SourceEntry], run_id: str | None = None) -> set[int]:
    return positions_in(
        tuple(
            span
            for entry in entries
            for key, ranges in entry.held.items()
            if run_id in (None, key)
            for span in ranges
        )
    )


def with_skipped(
    log: ImportLog, imported: Collection[str], skipped: Sequence[Skipped]
) -> ImportLog:
    """The log with the files that an import passed over, less those that it has now read."""
    passed = {item.file: item for item in (*log.skipped, *skipped) if item.file not in imported}
    return replace(log, skipped=tuple(passed.values())[-_KEPT_SKIPPED:])
