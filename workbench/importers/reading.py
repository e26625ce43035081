"""Read a source into checked trajectories, with the separate files joined on."""

import dataclasses
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

import msgspec
from msgspec.structs import replace

from classifiers.records import Catalogue, Trajectory
from workbench.importers.base import limits
from workbench.importers.base.entries import NO_LOG, BadRecord, Entry, Note, RecordError, Task
from workbench.importers.base.options import ImportOptions
from workbench.importers.dialects.actions import with_types
from workbench.importers.dialects.sequels import with_sequels
from workbench.importers.files.checking import check_limits, storable, with_task_id
from workbench.importers.files.format import refusing
from workbench.importers.files.splitting import find_parts
from workbench.importers.formats.registry import format_named
from workbench.importers.formats.tables.formats import read_mapped
from workbench.importers.health import with_gaps
from workbench.importers.layouts.survey import read_attempt
from workbench.importers.side_files.joining import Join
from workbench.importers.side_files.loading import load_catalogue, load_references, load_sidecars
from workbench.importers.side_files.verdicts import with_verdict
from workbench.importers.sources import Source
from workbench.masking import mask, may_hold_secrets

Kept = Trajectory | Catalogue | BadRecord | Note
_XML_VALUE = re.compile(rb"<parameter[= ]|<arg_value>")
_FIRST_ENTRIES = 100
_ODD_WITHOUT_CALLS = 5


def split(source: Source, target_bytes: int) -> list[Source]:
    """Independent parts of about a size, in order. Most files, and compressed ones, stay whole."""
    known = format_named(source.format)
    if (
        not known.independent
        or (source.attempt and not source.attempt.many)
        or source.lost
        or source.file.part
        or source.size <= 1.5 * target_bytes
    ):
        return [source]
    parts = find_parts(source.file, known.inside, target_bytes)
    if len(parts) < 2:
        return [source]
    return [
        replace(
            source,
            file=replace(source.file, part=part),
            size=(part.end or source.size) - part.start,
        )
        for part in parts
    ]


def read(source: Source, options: ImportOptions) -> Iterator[Kept]:
    """Stream a source. Raises `WorkbenchError` if it turns out that none of it can be read."""
    if source.holds == "tools":
        yield load_catalogue((source.file,))
        return
    sidecars = load_sidecars(options)
    entries = _judged(entries_of(source, options), source)
    if sidecars.tools:
        entries = _with_tools(entries, sidecars.tools, source, insist=True)
    elif source.catalogues:
        entries = _with_tools(entries, load_catalogue(source.catalogues), source, insist=False)
    indexes = sidecars.indexes
    if source.attempt and source.attempt.references and not options.references:
        indexes = (load_references(source.attempt.references), *indexes)
    joins = [Join(index, source.run) for index in indexes]
    trajectories = calls = 0
    for entry in entries:
        if isinstance(entry, Trajectory):
            trajectories, calls = trajectories + 1, calls + len(entry.calls)
            entry = _finished(entry, joins, source)
        if not isinstance(entry, Task):
            yield _masked(entry) if options.mask else entry
    yield from (note for join in joins for note in join.notes())
    if not trajectories and not source.file.part:
        yield Note(source.label, "It holds no trajectories.")
    if trajectories >= _ODD_WITHOUT_CALLS and not calls:
        yield Note(source.label, "No tool call was found in it; they may be under unfamiliar keys.")
    # Harnesses write UTF-8, and looking costs as much as reading a small file does.
    encoding = None if source.attempt else source.file.encoding()
    if encoding and not encoding.startswith("utf"):
        yield Note(source.label, f"It is not Unicode text, and was read as {encoding}.")


def _judged(entries: Iterator[Entry], source: Source) -> Iterator[Entry]:
    verdicts = {(task.task_id, task.trial): task for task in source.verdicts}
    suite = model = ""
    for entry in entries:
        if isinstance(entry, Trajectory):
            name, suite, model = entry.task_id or source.file.stem, entry.suite, entry.model
            task = verdicts.get((name, entry.trial)) or verdicts.get((name, None))
            entry = with_verdict(replace(entry, task_id=name), task) if task else entry
        yield entry
    for task in source.lost:
        error = None if task.values["outcome"] else NO_LOG
        blank = Trajectory((), (), task.task_id, task.trial or 0, suite, model, error=error)
        yield with_verdict(blank, task)


def entries_of(source: Source, options: ImportOptions) -> Iterator[Entry]:
    """What a source's own files hold."""
    streak = 0
    with refusing(source.file):
        known, attempt = format_named(source.format), source.attempt
        if source.mapping:
            known = dataclasses.replace(known, read=partial(read_mapped, known, source.mapping))
        if attempt and attempt.many:
            attempt = replace(attempt, logs=(source.file,))  # It may be a part.
        found = (
            read_attempt(attempt, known, options) if attempt else known.read(source.file, options)
        )
        for entry in found:
            streak = streak + 1 if isinstance(entry, BadRecord) else 0
            if isinstance(entry, BadRecord) and streak > limits.BAD_IN_A_ROW:
                flood = f"over {limits.BAD_IN_A_ROW:,} records in a row are bad"
                raise RecordError(f"{flood}; at line {entry.line}, {entry.cause}")
            yield entry


def _with_tools(
    entries: Iterator[Entry], tools: Catalogue, source: Source, *, insist: bool
) -> Iterator[Entry]:
    """Give a catalogue to the trajectories that have none.

    One that merely lay nearby may be another log's, and would make every call look invented.
    """
    first = list(islice(entries, _FIRST_ENTRIES))
    bare = [entry for entry in first if isinstance(entry, Trajectory) and not entry.catalogue]
    called = {call.name for trajectory in bare for call in trajectory.calls}
    name = "--tools" if insist else ", ".join(file.name for file in source.catalogues[:3])
    if called and called.isdisjoint(tool.name for tool in tools.tools):
        verdict = "is it the right catalogue?" if insist else "it was not used."
        yield Note(source.label, f"Its first calls are to no tool of {name}; {verdict}")
        if not insist:
            yield from chain(first, entries)
            return
    given = own = False
    # XML quotes nothing, so without the definitions its values' types were only guessed.
    is_text = any(call.id is None for trajectory in bare for call in trajectory.calls)
    in_xml = is_text and bool(_XML_VALUE.search(source.file.head()))
    for entry in chain(first, entries):
        if isinstance(entry, Trajectory):
            given, own = given or not entry.catalogue, own or bool(entry.catalogue)
            if not entry.catalogue:
                entry = replace(entry, catalogue=tools)
                entry = with_types(entry) if in_xml else entry
            yield entry
        else:
            yield entry
    if given and not insist:
        names = ", ".join(file.label for file in source.catalogues[:3])
        yield Note(
            names, f"The catalogue {name} was used for the logs beside it that list no tools."
        )
    if own and insist:
        yield Note(source.label, "Trajectories that list their own tools kept them, not --tools.")


def _masked(entry: Kept) -> Kept:
    if not may_hold_secrets(entry) or isinstance(entry, Note):
        return entry
    return msgspec.convert(mask(msgspec.json.decode(msgspec.json.encode(entry))), type(entry))


def checked(trajectory: Trajectory) -> Trajectory:
    """A trajectory as the store takes it. Raises `RecordError` if it is past a limit."""
    check_limits(trajectory)
    return with_gaps(with_task_id(storable(with_sequels(trajectory))))


def _finished(trajectory: Trajectory, joins: list[Join], source: Source) -> Trajectory | BadRecord:
    try:
        for join in joins:
            trajectory = join.apply(trajectory)
        return checked(trajectory)
    except RecordError as error:
        return BadRecord(source.label, None, str(error), f"task {trajectory.task_id[:80]!a}")
