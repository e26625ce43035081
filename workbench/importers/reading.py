"""Read a source into checked trajectories, with the separate files joined on."""

from collections.abc import Iterator

from msgspec.structs import replace

from classifiers.records import Catalogue, Trajectory
from workbench.importers.checking import check_limits, storable, with_task_id
from workbench.importers.containers import FileError
from workbench.importers.entries import BadRecord, Entry, Note, RecordError, Task
from workbench.importers.format import refusing
from workbench.importers.joining import Join
from workbench.importers.options import ImportOptions
from workbench.importers.sidecars import load_catalogue, load_sidecars
from workbench.importers.sniffing import format_named
from workbench.importers.sources import Source
from workbench.importers.splitting import find_parts


def split(source: Source, target_bytes: int) -> list[Source]:
    """Independent parts of about a size, in order. Most files, and compressed ones, stay whole."""
    known = format_named(source.format)
    if not known.independent or source.file.part or source.size <= 1.5 * target_bytes:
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


def read(
    source: Source, options: ImportOptions
) -> Iterator[Trajectory | Catalogue | BadRecord | Note]:
    """Stream a source. Raises `WorkbenchError` if it turns out that none of it can be read."""
    if source.holds == "tools":
        yield load_catalogue((source.file,))
        return
    sidecars = load_sidecars(options)
    tools = sidecars.tools or (load_catalogue(source.catalogues) if source.catalogues else None)
    joins = [Join(index, source.run) for index in sidecars.indexes]
    given_tools = own_tools = False
    for entry in _entries(source, options):
        if isinstance(entry, Trajectory):
            if tools and not entry.catalogue:
                entry, given_tools = replace(entry, catalogue=tools), True
            else:
                own_tools = True
            yield _finished(entry, joins, source)
        elif not isinstance(entry, Task):
            yield entry
    yield from (note for join in joins for note in join.notes())
    if given_tools and not sidecars.tools:
        names = ", ".join(file.label for file in source.catalogues[:3])
        yield Note(names, "This catalogue was used for the logs beside it that list no tools.")
    if own_tools and sidecars.tools:
        yield Note(source.label, "Trajectories that list their own tools kept them, not --tools.")
    if not source.file.part and (note := _encoding_note(source)):
        yield note


def _entries(source: Source, options: ImportOptions) -> Iterator[Entry]:
    """A format's entries. A named file that has only bad records is refused as a whole."""
    first_bad, usable = None, bool(source.file.part)
    try:
        for entry in _worded(source, options):
            if isinstance(entry, BadRecord):
                first_bad = first_bad or entry
            usable = usable or isinstance(entry, Trajectory)
            yield entry
    except FileError as error:
        if source.named:
            raise
        yield BadRecord(error.file, None, error.cause)
        return
    if not usable and first_bad and source.named:
        place = f"at line {first_bad.line}, " if first_bad.line else ""
        raise FileError(source.label, f"no record is usable; {place}{first_bad.cause}")
    if not usable and not first_bad:
        yield Note(source.label, "It holds no trajectories.")


def _worded(source: Source, options: ImportOptions) -> Iterator[Entry]:
    with refusing(source.file):
        yield from format_named(source.format).read(source.file, options)


def _finished(trajectory: Trajectory, joins: list[Join], source: Source) -> Trajectory | BadRecord:
    try:
        for join in joins:
            trajectory = join.apply(trajectory)
        check_limits(trajectory)
        return with_task_id(storable(trajectory))
    except RecordError as error:
        return BadRecord(source.label, None, str(error), f"task {trajectory.task_id[:80]!a}")


def _encoding_note(source: Source) -> Note | None:
    encoding = source.file.encoding()
    if encoding is None or encoding.startswith("utf"):
        return None
    return Note(source.label, f"It is not Unicode text, and was read as {encoding}.")
