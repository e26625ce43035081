"""Fitting the staged records of an import in among the stored ones."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from msgspec.structs import replace

from workbench.pipeline.existing import Existing, read_existing
from workbench.pipeline.growth import outgrown
from workbench.pipeline.history import earlier_entries, read_otherwise
from workbench.pipeline.placement import Destination, Placer, number_trials
from workbench.pipeline.storing import drop
from workbench.store.import_log import SourceEntry
from workbench.store.transaction import Transaction


class Merge(NamedTuple):
    """The rows to store from each staged file, and how many records met each fate."""

    places: dict[Path, pa.Table]
    counts: Counter[str]


def merge(
    draft: Transaction,
    staged: Sequence[Path],
    destinations: Mapping[int, Destination],
    entries: Sequence[SourceEntry],
    unread: Collection[str],
) -> Merge:
    """Place the staged records, and take out of the draft the stored ones that they replace."""
    families = {run.family for target in destinations.values() for run in target.runs.values()}
    existing = read_existing(draft, {run.id for run in draft.base.runs if run.family in families})
    placer = Placer(destinations, existing, unread, draft.next_position)
    places = {path: placer.place(path) for path in staged}
    counts = placer.counts

    # A trajectory that its file no longer holds is kept, unless a new record stands for it.
    reread = {entry.path for entry in entries}
    absent = {
        k: old for k, old in existing.items() if k not in placer.seen and old.source in reread
    }
    misread = _misread(draft, entries, absent)
    grown = outgrown(draft, {k: old for k, old in absent.items() if k not in misread}, places)
    counts.update(added=-len(grown), updated=len(grown), withdrawn=len(misread))
    counts["absent"] = len(absent) - len(misread) - len(grown)

    gone = placer.replaced | misread | grown
    numbered, counts["renumbered"] = number_trials(list(places.values()), existing, gone)
    drop(draft, existing, gone)
    draft.next_position = placer.next_position
    _touch_runs(draft, entries, placer.changed_runs)
    return Merge(dict(zip(places, numbered, strict=True)), counts)


def _misread(
    draft: Transaction, entries: Sequence[SourceEntry], absent: Mapping[str, Existing]
) -> set[str]:
    replaced = earlier_entries(draft.log, entries).items()
    paths = {new.path for index, new in replaced if read_otherwise(draft.log.files[index], new)}
    return {key for key, old in absent.items() if old.source in paths}


def _touch_runs(
    draft: Transaction, entries: Sequence[SourceEntry], changed: Collection[str]
) -> None:
    for entry in entries:
        for run in (draft.runs[run_id] for run_id in entry.run_ids if run_id in changed):
            formats = tuple(sorted({*run.formats, entry.format}))
            draft.runs[run.id] = replace(run, formats=formats, imported=entry.imported)
