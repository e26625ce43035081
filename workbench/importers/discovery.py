"""Work out what to import from the paths that a user names."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import PurePath

from msgspec.structs import replace

from workbench.errors import WorkbenchError
from workbench.importers.base.entries import Note
from workbench.importers.base.options import ImportOptions
from workbench.importers.files.containers import FileError
from workbench.importers.files.format import Format
from workbench.importers.files.logfile import LogFile, fingerprint
from workbench.importers.files.paths import Given, expand, path_of
from workbench.importers.formats import own
from workbench.importers.formats.recognition import Found
from workbench.importers.formats.registry import format_named
from workbench.importers.formats.tables import formats as tables
from workbench.importers.formats.tables.mapping import (
    CONVERSATION,
    NONE,
    Mapping,
    UnclearError,
    given_by,
    load_mapping,
)
from workbench.importers.grading import with_verdicts
from workbench.importers.layouts.claims import Attempt, Job, shared_route
from workbench.importers.layouts.places import FEWEST
from workbench.importers.layouts.survey import survey
from workbench.importers.outline import job_notes, outline
from workbench.importers.side_files.loading import load_sidecars
from workbench.importers.sources import Plan, Skipped, Source
from workbench.importers.understanding import Understanding

_ALIKE = 3
_TASKS_ONLY = "it holds tasks and no runs; give it as --references beside a log"


def discover(paths: Iterable[Given], options: ImportOptions) -> Plan:
    """Expand files, folders, patterns and archives, and sniff each file.

    Raises `WorkbenchError` for a named file that cannot be read, or if there is nothing to import.
    """
    paths = list(paths)
    saved = load_mapping(options.mapping) if options.mapping else None
    settings = given_by(options.attributes)
    # Fields that say where the conversation is make a table of a file, as a saved mapping does.
    spoken = {f: column for f, column in settings.columns.items() if f in CONVERSATION}
    mapping = saved or (Mapping(spoken, settings.section) if spoken else None)
    notes = list(load_sidecars(options).notes)
    given = (*options.tools, *options.references, *options.outcomes, options.mapping)
    extras = dict(expand(filter(None, given)))
    jobs, found, claimed, keys = survey(paths, options, mapping)
    companions = {item.file: item.companions() for item in found}
    found = _unconsulted(found, extras, companions)
    logs = [item for item in found if _holds(item) == "trajectories"]
    catalogues = [item for item in found if _holds(item) == "tools"]
    others = [item for item in found if _holds(item) in (None, "tasks")]
    skipped = [_skip(item, bool(logs or jobs)) for item in others]
    if not logs and not catalogues and not jobs:
        raise WorkbenchError(_nothing_found(paths, skipped))
    if options.layouts and not options.format:
        _check_skipped([item for item in others if tables.UNGUESSED in item.fault])
    loose = logs if logs or jobs else catalogues
    names = _run_names(loose, jobs, [] if options.run else notes)
    entries: list[tuple[LogFile, Format, Attempt | None]]
    entries = [(m.file, format_named(m.format), m.attempt) for job in jobs for m in job.members]
    entries += [(item.file, item.format, None) for item in loose if item.format]
    shared = fingerprint(extras, (replace(options, runs={}), own.version(options)))
    sources, used = [], set[LogFile]()
    for file, known, attempt in entries:
        run = options.runs.get(names[file], options.run or names[file])
        near = _nearest(file, catalogues) if loose is logs and not options.tools else ()
        used.update(near)
        read = attempt.files if attempt else companions[file]
        told = (run if options.runs else "", attempt and (attempt.trial, attempt.said))
        state = fingerprint([file, *read, *near], (shared, told))
        source = Source(file, known.name, known.holds, run, file.size, state, near, known.version)
        sources.append(replace(source, settled=attempt is not None, attempt=attempt))
    if loose is logs:
        understanding = Understanding(settings, saved)
        sources = understanding.of(sources, keys)
        notes += understanding.notes
        if not options.outcomes and settings.columns.get("success") != NONE and options.layouts:
            unread = [item.file for item in others if not item.format]
            sources, judged = with_verdicts(sources, unread, options, notes)
            skipped = [
                one for one, item in zip(skipped, others, strict=True) if item.file not in judged
            ]
        if not options.outcomes and not any(source.verdicts for source in sources):
            understanding.check_found(sources)
        reason = "it is a catalogue that lies beside no log; give it as --tools to use it"
        reason = "it is a catalogue, and --tools names another" if options.tools else reason
        skipped += [Skipped(c.file.label, reason) for c in catalogues if c.file not in used]
    runs = outline(sources, names, jobs, claimed)
    notes += job_notes(jobs, claimed)
    read_files = {source.file.parts for source in sources}
    kept = tuple(source for source in sources if source.run)
    if not kept:
        raise WorkbenchError("Every run of the plan is left out, so there is nothing to import.")
    rest = tuple(str(PurePath(*parts)) for parts in claimed if parts not in read_files)
    return Plan(kept, tuple(skipped), tuple(notes), rest, runs)


def _check_skipped(unguessed: list[Found]) -> None:
    """One stray file that could pass for a log is skipped. Several alike are conversations."""
    for keys, count in Counter(item.keys for item in unguessed).most_common(1):
        if count >= _ALIKE:
            raise UnclearError(
                next(item.file.label for item in unguessed if item.keys == keys),
                f"it and {count - 1:,} files like it may hold conversations, and were not read;"
                " import them by themselves with --format table, or name only the other logs",
            )


def _holds(item: Found) -> str | None:
    return item.format.holds if item.format else None


def _unconsulted(
    found: list[Found], extras: dict[LogFile, bool], companions: dict[LogFile, list[LogFile]]
) -> list[Found]:
    """Leave out the files that serve another. A log in a folder given as `--tools` stays one."""
    serving = {file.parts for files in companions.values() for file in files}
    serving |= {file.parts for file, named in extras.items() if named}
    nearby = serving | {file.parts for file in extras}
    return [
        item
        for item in found
        if (item.named and item.format)
        or item.file.parts not in (serving if _holds(item) == "trajectories" else nearby)
    ]


def _skip(item: Found, among_logs: bool) -> Skipped:
    """A shell turns `logs/*` into named files, so what is plainly no log does not stop the rest."""
    reason = item.fault or _TASKS_ONLY
    if item.named and not (among_logs and (item.foreign or item.format)):
        raise FileError(item.file.label, reason)
    return Skipped(item.file.label, reason)


def _nothing_found(paths: list[Given], skipped: list[Skipped]) -> str:
    where = ", ".join(LogFile(path_of(path)).label for path in paths[:3]) or "the paths given"
    if not skipped:
        return f"Found no logs in {where}."
    others = f" (and {len(skipped) - 1:,} more)" if len(skipped) > 1 else ""
    return f"Found no logs in {where}; skipped {skipped[0].file}{others}: {skipped[0].reason}."


def _nearest(log: LogFile, catalogues: list[Found]) -> tuple[LogFile, ...]:
    """Catalogues that the user named, else those in the log's folder or the closest one above."""
    if named := tuple(item.file for item in catalogues if item.named):
        return named
    parts = log.parts if catalogues else ()
    for depth in range(len(parts) - 1, 0, -1):
        homes = (parts[:depth], (*parts[:depth], "tools"))
        if near := tuple(item.file for item in catalogues if item.file.parts[:-1] in homes):
            return near
    return ()


def _run_names(logs: list[Found], jobs: list[Job], notes: list[Note]) -> dict[LogFile, str]:
    """A file is a run, unless its layout names one or it is one of many single trajectories."""
    singles = Counter(item.file.parts[:-1] for item in logs if item.single)
    names: dict[LogFile, str] = {}
    homes: dict[str, dict[LogFile, tuple[str, ...]]] = defaultdict(dict)
    for job in jobs:
        for member in job.members:
            name = "/".join(filter(None, (job.folder[-1].removesuffix(".zip"), member.strand)))
            homes[job.name or name][member.file] = job.folder if job.name else job.folder[:-1]
    for item in logs:
        assert item.format
        file, folder = item.file, item.file.parts[:-1]
        if own := item.format.run_name(file):
            names[file] = own
        elif item.single and singles[folder] >= FEWEST:
            homes[folder[-1].removesuffix(".zip")][file] = folder[:-1]
            text = f"Its {singles[folder]:,} files of one trajectory each were read as one run."
            notes.append(Note(str(PurePath(file.label).parent), text))
        else:
            homes[file.stem][file] = folder
    for name, files in homes.items():
        names |= _told_apart(name, files)
    notes[:] = dict.fromkeys(notes)
    return names


def _told_apart(name: str, folders: dict[LogFile, tuple[str, ...]]) -> dict[LogFile, str]:
    """Files of one name in several folders are several runs: `a/results` and `b/results`."""
    common = len(shared_route(folders.values()))
    return {file: "/".join((*folder[common:], name)) for file, folder in folders.items()}
