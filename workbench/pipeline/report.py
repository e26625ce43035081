"""What an import did."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from classifiers.records import Record
from workbench.importers.base.entries import BadRecord, Note
from workbench.importers.sources import Skipped
from workbench.store.import_log import SourceEntry
from workbench.wording import count

_FATES = {
    "repeated": "Records that repeat another exactly, and were stored once",
    "renumbered": "Records that repeat a task and trial, and were numbered as further trials",
    "absent": "Stored trajectories that their files no longer hold, and that were kept",
    "withdrawn": "Trajectories from an earlier reading of the same files, now removed",
    "superseded": "Crashed attempts that were tried again, and are kept outside the run's rate",
}

Standing = Literal[
    "new", "named", "unchanged", "same", "resumed", "stream", "copy", "rerun", "attached"
]
_REASONS: dict[Standing, str] = {
    "new": "is a new run, {run}",
    "named": "joins the run {run}, as asked",
    "unchanged": "is in the run {run} already, unchanged",
    "same": "continues the run {run}: it is the same job",
    "resumed": "continues the run {run}: the job was resumed after crashes",
    "stream": "joins the run {run}: these are sessions of the same stream",
    "copy": "is the run {run} again, moved or copied; nothing is added twice",
    "rerun": "is a new run, {run}: another job has taken the place of {earlier}",
    "attached": "gives its tools to the run {run}",
}


class Answer(Record, frozen=True):
    """Which run a source belongs to, and why."""

    source: str
    """What the plan calls it."""
    run: str
    standing: Standing
    earlier: str = ""
    """For a rerun: the run that the same path fed before."""

    def reason(self) -> str:
        """The answer in words, which follow the source's name."""
        words = _REASONS[self.standing].format(run=self.run, earlier=self.earlier)
        if self.standing == "new" and self.run != self.source:
            words += f": the run {self.source} holds another job; name it to add to it"
        return words

    @property
    def is_expected(self) -> bool:
        """Whether it went to a run of its own name, as one would take for granted."""
        return self.source == self.run and self.standing not in ("copy", "rerun")


class ImportReport(Record, frozen=True):
    """The result of one import."""

    runs: tuple[str, ...] = ()
    """The names of the runs that hold the files' trajectories."""
    added: int = 0
    """New trajectories."""
    updated: int = 0
    """Stored trajectories that now have other tools, references, outcomes or messages."""
    unchanged: int = 0
    """Trajectories that were stored already."""
    catalogues: int = 0
    """Catalogues that were imported without a log."""
    bad_count: int = 0
    """Records that were set aside."""
    bad_records: tuple[BadRecord, ...] = ()
    """The first of those in each file."""
    notes: tuple[Note, ...] = ()
    """What was inferred, or did not join."""
    skipped: tuple[Skipped, ...] = ()
    """Files that were not imported."""
    answers: tuple[Answer, ...] = ()
    """Where each source went."""

    def sentence(self) -> str:
        """The counts in words."""
        runs = count(len(self.runs), "run")
        if self.added:
            idle = set(self.runs) - {one.run for one in self.answers if one.standing != "unchanged"}
            fed = count(len(self.runs) - len(idle) or len(self.runs), "run")
            parts = [f"Imported {count(self.added, 'trajectory')} into {fed}"]
        elif self.catalogues:
            used = f"applied to {runs}" if self.runs else "applied to no run"
            parts = [f"Imported {count(self.catalogues, 'tool catalogue')}, {used}"]
        else:
            parts = ["No new trajectories"]
        others = {
            f"{self.updated:,} updated": self.updated,
            f"{self.unchanged:,} already there": self.unchanged,
            f"{count(self.bad_count, 'bad record')} set aside": self.bad_count,
            f"{count(len(self.skipped), 'file')} skipped": len(self.skipped),
        }
        return "; ".join(parts + [words for words, number in others.items() if number]) + "."

    def changes(self) -> str:
        """The same for a change that adds no trajectory."""
        total = count(self.updated + self.unchanged, "trajectory")
        return f"Updated {self.updated:,} of {total}."


def report_of(
    answers: Sequence[Answer],
    read: Sequence[SourceEntry],
    unchanged: Sequence[SourceEntry],
    counts: Counter[str],
    notes: Sequence[Note],
    skipped: Sequence[Skipped],
) -> ImportReport:
    """The report on the files that an import read, and those that it found unchanged."""
    entries = [*unchanged, *read]
    fates = [
        Note("", f"{text}: {counts[fate]:,}.") for fate, text in _FATES.items() if counts[fate]
    ]
    routes = [Note("", f"{one.source} {one.reason()}.") for one in answers if not one.is_expected]
    inferred = (note for entry in read for note in entry.notes)
    return ImportReport(
        runs=tuple(dict.fromkeys(answer.run for answer in answers)),
        added=counts["added"],
        updated=counts["updated"],
        unchanged=counts["unchanged"] + sum(entry.trajectories for entry in unchanged),
        catalogues=sum(len(entry.catalogues) for entry in read),
        bad_count=sum(entry.bad_records for entry in entries),
        bad_records=tuple(record for entry in entries for record in entry.set_aside),
        notes=tuple(dict.fromkeys([*routes, *fates, *inferred, *notes])),
        skipped=tuple(skipped),
        answers=tuple(answers),
    )
