"""What each import read, inferred and set aside."""

from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

import msgspec

from classifiers.records import Catalogue, Record
from workbench.importers.base.entries import BadRecord, Note
from workbench.importers.base.options import ImportOptions
from workbench.importers.sources import Skipped
from workbench.store.manifest import FILES, Manifest

KEPT_BAD_RECORDS = 1_000
"""How many of a file's bad records are kept. All are counted."""

Ranges = tuple[tuple[int, int], ...]
"""Positions, as pairs of the first and the one after the last."""


class Resume(Record, frozen=True):
    """Where to go on reading a file that is appended to."""

    start: int
    """The first byte of its last record."""
    line: int
    """That record's line."""
    check: str
    """A hash of some of what comes before."""
    records: int
    """1 if that record was whole, else 0."""


class SourceEntry(Record, frozen=True):
    """The latest import of one file."""

    label: str
    """The file as the user named it."""
    path: str
    """Where it is, whatever folder the import was started from."""
    format: str
    """The format that it was read as."""
    size: int
    """Its size in bytes."""
    fingerprint: str
    """While this stays the same, importing it again skips it."""
    imported: str
    """When, in ISO 8601."""
    options: ImportOptions
    """The options that it was read with."""
    modified: int | None = None
    """When it was last written, in nanoseconds."""
    mapping: str | None = None
    """The text of the saved mapping that it was read with."""
    run_ids: tuple[str, ...] = ()
    """The runs that its trajectories went to."""
    trajectories: int = 0
    """How many it held."""
    bad_records: int = 0
    """How many records were set aside."""
    set_aside: tuple[BadRecord, ...] = ()
    """The first of those."""
    notes: tuple[Note, ...] = ()
    """What was inferred, or did not join."""
    catalogues: tuple[Catalogue, ...] = ()
    """The tools that it defines, if it is a catalogue and no log."""
    reader: str = ""
    """The version of the reader that read it."""
    run: str = ""
    """The run that the import's plan gave it, before any split or rename."""
    unfinished: bool = False
    """True if it was read as a file that is still being written, and so is to be read again."""
    resume: Resume | None = None
    """For such a file, if only its end needs reading while it grows."""
    digest: str = ""
    """A hash of its bytes; empty while it grows."""
    held: dict[str, Ranges] = {}  # noqa: RUF012
    """The trajectories that it held, by their run's id."""

    def without_runs(self, run_ids: Collection[str]) -> list["SourceEntry"]:
        """What is left of the entry for its other runs, if it has any. It is to be read again."""
        others = tuple(other for other in self.run_ids if other not in run_ids)
        if others == self.run_ids:
            return [self]
        held = {key: ranges for key, ranges in self.held.items() if key in others}
        rest = msgspec.structs.replace(self, run_ids=others, held=held, fingerprint="")
        return [rest] if others else []


class ImportLog(Record, frozen=True):
    """The files behind a workspace."""

    files: tuple[SourceEntry, ...] = ()
    """An entry for each imported file."""
    skipped: tuple[Skipped, ...] = ()
    """The files that were passed over."""

    @property
    def bad_records(self) -> list[BadRecord]:
        """The records that were set aside and kept."""
        return [record for entry in self.files for record in entry.set_aside]

    @property
    def notes(self) -> list[Note]:
        """The notes on all the files, each once."""
        return list(dict.fromkeys(note for entry in self.files for note in entry.notes))

    def without_runs(self, run_ids: Collection[str]) -> "ImportLog":
        """The log after runs are deleted: their files no longer count as imported."""
        files = tuple(rest for entry in self.files for rest in entry.without_runs(run_ids))
        return ImportLog(files, self.skipped)

    def set_aside(self) -> Counter[str]:
        """How many records could not be read, by run id. Copies of a file count once."""
        files = {
            (run_id, entry.held.get(run_id) or entry.path): entry.bad_records
            for entry in self.files
            for run_id in entry.run_ids
        }
        counts: Counter[str] = Counter()
        for (run_id, _), bad in files.items():
            counts[run_id] += bad
        return counts


def read_log(folder: Path, manifest: Manifest) -> ImportLog:
    """The import log that a manifest names."""
    if manifest.log is None:
        return ImportLog()
    return _log_in(folder / FILES / manifest.log)


@lru_cache(maxsize=1)  # It is named after its content, and one import asks several times.
def _log_in(file: Path) -> ImportLog:
    return msgspec.json.decode(file.read_bytes(), type=ImportLog)
