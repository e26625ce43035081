"""Look over some paths: the jobs among them, and the format of every other file."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from workbench.importers.base.entries import Entry
from workbench.importers.base.options import ImportOptions
from workbench.importers.files.format import Format
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.paths import Given
from workbench.importers.formats import own
from workbench.importers.formats.recognition import Found, list_files, recognise_file, recognise_own
from workbench.importers.formats.registry import format_named
from workbench.importers.formats.tables import formats as tables
from workbench.importers.formats.tables.mapping import Mapping
from workbench.importers.layouts import folders, fragments, harbor, sessions, swe_bench
from workbench.importers.layouts.claims import Attempt, Job, Route, Tree
from workbench.importers.layouts.result_files import without_kinds

_READERS: dict[str, Callable[[Attempt, Format, ImportOptions], Iterable[Entry]]] = {
    layout.NAME: layout.read for layout in (harbor, swe_bench, sessions, fragments, folders)
}


class Survey(NamedTuple):
    """What some paths hold."""

    jobs: list[Job]
    loose: list[Found]
    """The files that belong to no job."""
    claimed: dict[Route, int]
    """Every file of a job, with the job's index."""
    keys: dict[LogFile, frozenset[str]]
    """The keys of each file's first record."""


def survey(
    paths: Iterable[Given], options: ImportOptions, mapping: Mapping | None = None
) -> Survey:
    """A recognised layout claims its folder first, so that its other files are never guessed at."""
    named = dict(list_files(paths))
    tree = Tree(named)
    forced = format_named(options.format) if options.format else None
    jobs: list[Job] = []
    claimed: dict[Route, int] = {}

    def claim(found: Iterable[Job]) -> None:
        for job in found:
            job.members = [m for m in job.members if m.file.parts not in claimed]
            if job.members and (forced is None or forced.name == job.members[0].format):
                jobs.append(job)
                for file in (file for path in job.covers for file in tree.under(path)):
                    claimed.setdefault(file.parts, len(jobs) - 1)

    # The user's importers come first, since they may be there to correct a built-in reading.
    asks = forced in (None, own.FORMAT) and own.importers(options)
    theirs = {f: item for f, n in named.items() if asks and (item := recognise_own(f, n, options))}
    if options.layouts:
        claim(_known_jobs(Tree(file for file in named if file not in theirs) if theirs else tree))
    claimed = {parts: job for parts, job in claimed.items() if tree.files[parts] not in theirs}
    found = list(theirs.values()) + [
        item
        for file, is_named in named.items()
        if file.parts not in claimed and file not in theirs
        for item in recognise_file(file, is_named, forced, mapping)
    ]
    if options.layouts:
        found = _with_crashes(found)
        logs = [item for item in found if item.format and item.format.holds == "trajectories"]
        claim(fragments.split_traces(logs))
        inner = sessions.sub_agents(logs)
        joined = {file.parts for files in inner.values() for file in files}
        logs = [
            log for log in logs if log.file.parts not in joined and log.file.parts not in claimed
        ]
        # A format that names its own runs knows its own folders.
        plain = [
            log
            for log in logs
            if log.file not in inner
            and not sessions.is_in_place(log)
            and log.format
            and not log.format.run_name(log.file)
        ]
        serving = {file.parts for log in logs for file in log.companions()}
        plain = [log for log in plain if log.file.parts not in serving]
        claim(folders.find_jobs(tree, plain, [item.file for item in found if not item.format]))
        claim(sessions.find_jobs([log for log in logs if log.file.parts not in claimed], inner))
    loose = [item for item in found if item.file.parts not in claimed]
    return Survey(jobs, loose, claimed, {item.file: item.keys for item in found})


def _with_crashes(found: list[Found]) -> list[Found]:
    """An attempt that crashed may leave a file like its siblings', less the conversation."""
    kin: dict[object, Found] = {}
    for log in (log for log in found if log.single and log.format and log.keys):
        kin.setdefault(log.file.parts[:-1], log)
        kin.setdefault((len(log.file.parts), log.file.name), log)
    stems = {(*log.file.parts[:-1], without_kinds(log.file.stem)) for log in found if log.format}

    def adopted(item: Found) -> Found:
        parts, stem = item.file.parts, without_kinds(item.file.stem)
        log = kin.get((len(parts), item.file.name)) or (kin.get(parts[:-1]) if stem else None)
        if not log or not log.format or item.format or (*parts[:-1], stem) in stems:
            return item
        is_mapped = log.format.parse or log.format is tables.FORMAT
        shared = {key for key in item.keys if key in log.keys or "error" in key.lower()}
        is_alike = len(shared) > max(1, 0.7 * len(item.keys)) and len(item.tasks) == len(log.tasks)
        return (
            replace(item, format=log.format, single=True, fault="", keys=log.keys)
            if is_mapped and is_alike
            else item
        )

    return list(map(adopted, found))


def _known_jobs(tree: Tree) -> list[Job]:
    """A job within another's folder is its own, so the deepest come first."""
    jobs = [*harbor.find_jobs(tree), *swe_bench.find_jobs(tree), *fragments.event_folders(tree)]
    return sorted(jobs, key=lambda job: -len(job.folder))


def read_attempt(attempt: Attempt, known: Format, options: ImportOptions) -> Iterable[Entry]:
    """The entries of a source that a layout placed."""
    return _READERS[attempt.layout](attempt, known, options)
