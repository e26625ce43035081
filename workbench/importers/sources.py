"""What an import is about to read, and what it leaves out."""

import os

from classifiers.records import Record
from workbench.importers.base.entries import Note, Task
from workbench.importers.files.logfile import LogFile
from workbench.importers.formats.tables.mapping import Mapping
from workbench.importers.layouts.claims import Attempt
from workbench.wording import count


class Source(Record, frozen=True):
    """A file of a known format, or a part of one."""

    file: LogFile
    """Where it is."""
    format: str
    """The name of its format."""
    holds: str
    """`trajectories`, or `tools` for a catalogue that is imported alone."""
    run: str
    """The run that it belongs to. Several sources may share one."""
    size: int
    """Its bytes, for measuring progress."""
    fingerprint: str
    """Changes when the file, its companions or the options do."""
    catalogues: tuple[LogFile, ...] = ()
    """Catalogues that came with it, for trajectories that list no tools."""
    reader: str = ""
    """The version of its format's reader. A file that another version read is read again."""
    settled: bool = False
    """True if a layout fixed its run, which is then not split by model, nor kept from before."""
    attempt: Attempt | None = None
    """What goes with it, if it lies in a job's folder."""
    verdicts: tuple[Task, ...] = ()
    """What the files of results that came with it say of its tasks."""
    lost: tuple[Task, ...] = ()
    """The same of its run's tasks that left no log."""
    mapping: Mapping | None = None
    """How its records are read, where its format does not say it all."""

    @property
    def label(self) -> str:
        """What messages call it."""
        return self.file.label

    @property
    def path(self) -> str:
        """The absolute path of the file on disk; for a member of an archive, the archive's."""
        return LogFile(os.path.abspath(self.file.path)).label  # noqa: PTH100 (there are very many)


class Skipped(Record, frozen=True):
    """A file that was found and is not imported."""

    file: str
    """Its name."""
    reason: str
    """Why."""


class PlannedRun(Record, frozen=True):
    """One run that an import will make or add to."""

    name: str
    """The name that the files give it, before any correction."""
    folder: str
    """Where its files are."""
    layout: str
    """What its folder was recognised as; empty for loose files."""
    formats: tuple[str, ...]
    """The titles of its logs' formats."""
    logs: int
    """Files that hold conversations."""
    attempts: int | None
    """None if only reading its files will tell."""
    trials: int = 0
    """How many trials the folders number."""
    with_result: int = 0
    """Attempts that have a result or a report beside them."""
    crashed: int = 0
    """Attempts that left no conversation."""
    passed_over: int = 0
    """The job's other files: copies, configuration and set-up logs."""

    def contents(self) -> str:
        """What it holds, in words."""
        if self.attempts is None:
            return count(self.logs, "log file")
        details = {
            f"in {self.trials} trials": self.trials > 1,
            f"{self.with_result:,} with a result file": self.with_result,
            f"{self.crashed:,} crashed": self.crashed,
            f"{count(self.passed_over, 'other file')} passed over": self.passed_over,
        }
        return ", ".join(
            [count(self.attempts, "attempt"), *(words for words, n in details.items() if n)]
        ).replace(", in ", " in ")


class Plan(Record, frozen=True):
    """What some paths hold."""

    sources: tuple[Source, ...]
    """The files to read."""
    skipped: tuple[Skipped, ...]
    """The files left out."""
    notes: tuple[Note, ...]
    """What was inferred."""
    claimed: tuple[str, ...] = ()
    """Absolute places of the other files that a layout accounts for. None holds a trajectory."""
    runs: tuple[PlannedRun, ...] = ()
    """The same in outline."""
