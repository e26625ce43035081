"""Any other harness: its logs' paths give runs, tasks and trials, and small files their results."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from classifiers.records import Trajectory
from workbench.errors import WorkbenchError
from workbench.importers.base.entries import Entry
from workbench.importers.base.options import ImportOptions
from workbench.importers.files.format import Format, refusing
from workbench.importers.files.logfile import LogFile
from workbench.importers.formats.recognition import Found
from workbench.importers.formats.registry import FORMATS
from workbench.importers.layouts.claims import (
    Attempt,
    Job,
    JobFile,
    Route,
    Tree,
    damaged,
    or_crashed,
    shared_route,
)
from workbench.importers.layouts.places import (
    FEWEST,
    Entrant,
    Place,
    place_attempts,
    place_collections,
)
from workbench.importers.layouts.result_files import (
    has_result,
    is_summary,
    may_tell,
    model_in,
    result_files,
    with_results,
    without_kinds,
)

NAME = "folders"
_VARYING = re.compile(r"[0-9a-f]{8}[0-9a-f-]*|\d+")
_DEEPEST = 3
_MOST_COPIES = 4
_FOLDERS_TRIED = 8


class _Held(NamedTuple):
    """An attempt's files. One that crashed may have only its results."""

    names: Route
    log: Found | None
    beside: tuple[LogFile, ...]
    home: Route
    """The folder that is its own, or else its log."""


def find_jobs(tree: Tree, logs: list[Found], others: list[LogFile]) -> list[Job]:
    """The runs that some logs make. `others` are the files that are no logs."""
    root = shared_route(parts[:-1] for parts in tree.files)
    top = max(1, len(root) - 1)
    singles = Counter(log.file.parts[:-1] for log in logs if log.single)
    singles.subtract(log.file.parts[:-1] for log in logs if not log.single)
    collections = [log for log in logs if not log.single or singles[log.file.parts[:-1]] < 0]
    attempts = _without_copies(
        [log for log in logs if log.single and singles[log.file.parts[:-1]] >= 0]
    )
    counts = Counter(
        log.file.parts[:n]
        for log in (*attempts, *collections)
        for n in range(1, len(log.file.parts))
    )
    jobs = []
    for kin in _by_depth(attempts):
        jobs += _of_attempts(tree, kin, others, counts, top)
    for kin in _by_depth(collections):
        jobs += _of_collections(tree, kin, counts, top)
    return jobs


def _by_depth(logs: list[Found]) -> list[list[Found]]:
    kin: dict[int, list[Found]] = defaultdict(list)
    for log in logs:
        kin[len(log.file.parts)].append(log)
    return list(kin.values())


def _entrant(names: Route, log: Found | None) -> Entrant:
    return Entrant(names, log.requests, log.tasks, log.model) if log else Entrant(names)


def _names(file: LogFile) -> Route:
    return (*file.parts[:-1], without_kinds(file.stem) or file.stem)


def _of_attempts(
    tree: Tree, logs: list[Found], others: list[LogFile], counts: Counter[Route], top: int
) -> list[Job]:
    # One JSON value may still hold many traces.
    if len(logs) < 2 or len(_gists(max(logs[:50], key=lambda log: log.file.size))) > 1:
        return []
    held = _with_results(tree, logs, others, counts, top)
    flat = sum(
        bool(one.beside) and one.log is not None and one.home == one.log.file.parts for one in held
    )
    places = place_attempts(
        [_entrant(one.names, one.log) for one in held], top, sure=2 * flat > len(logs)
    )
    if places is None:
        return []
    jobs: dict[tuple[Route, str], Job] = {}
    shadowed = _collides([(one.log, place.task) for one, place in zip(held, places, strict=True)])
    for one, place in zip(held, _by_model(held, places), strict=True):
        job = jobs.setdefault(
            place[:2], Job("A file or a folder for each attempt", place.folder, name=place.run)
        )
        known, own = (one.log or logs[0]).format, (one.log.file,) if one.log else ()
        assert known
        attempt = Attempt(
            NAME,
            own,
            one.beside,
            place.task,
            place.trial,
            category=place.category,
            renames=shadowed,
        )
        job.members.append(JobFile((*own, *one.beside)[0], known.name, attempt))
        job.covers += [one.home, *(file.parts for file in one.beside)]
    for job in jobs.values():
        homes = {home[:n] for home in job.covers for n in range(len(job.folder), len(home))}
        job.covers += [
            f.parts
            for home in homes - set(job.covers)
            for f in tree.files_in(home)
            if is_summary(f)
        ]
    return list(jobs.values())


def _by_model(held: list[_Held], places: list[Place]) -> list[Place]:
    """Where one folder's logs name several models for one request, each model is a run."""
    models: dict[object, set[str]] = defaultdict(set)
    for one, place in zip(held, places, strict=True):
        if one.log and one.log.model and one.log.requests:
            models[place[:2], place.trial, one.log.tasks or one.log.requests].add(one.log.model)
    if 2 * sum(len(names) > 1 for names in models.values()) <= len(models):
        return places
    return [
        p._replace(run=one.log.model if one.log else p.run, task="")
        for one, p in zip(held, places, strict=True)
    ]


def _collides(named: list[tuple[Found | None, str]]) -> bool:
    """Whether the logs' own ids recur under other names, as when each category counts from 0."""
    pairs = {(task, name) for log, name in named if log and name for task in log.tasks}
    requests = {(task, log.requests) for log, _ in named if log for task in log.tasks}
    return min(len(pairs), len(requests)) > len({task for task, _ in pairs}) > 0


def _with_results(
    tree: Tree, logs: list[Found], others: list[LogFile], counts: Counter[Route], top: int
) -> list[_Held]:
    """Each log with the files of its folder or of its name, and the attempts with no log."""
    by_name: dict[Route, list[LogFile]] = defaultdict(list)
    for file in filter(may_tell, others):
        by_name[_bare(file, top)].append(file)
    held, examples = [], {}
    for log in logs:
        home = parts = log.file.parts
        while counts[home[:-1]] == 1 and len(parts) - len(home) < _DEEPEST and len(home) > top + 2:
            home = home[:-1]
        inside = result_files(tree, home, log.file) if home != parts else ()
        named = (
            by_name.get(_bare(log.file, top), ()) if counts[parts[:-1]] > 1 or not inside else ()
        )
        beside = tuple(dict.fromkeys([*inside, *named]))
        held.append(one := _Held(_names(log.file), log, beside, home))
        for file in beside:
            examples[_shape(file, top)] = (file, one)
    used = {file for one in held for file in one.beside}
    lost: dict[Route, list[LogFile]] = defaultdict(list)
    for file in (f for files in by_name.values() for f in files if f not in used):
        if example := examples.get(_shape(file, top)):
            lost[_moved(example[1].names, _bare(example[0], top), _bare(file, top))].append(file)
    known = {one.names for one in held}
    for names, files in lost.items():
        parts = files[0].parts
        is_own = not counts[parts[:-1]] and not tree.files_in(parts[:-1])[_FOLDERS_TRIED:]
        if (
            names not in known
            and has_result(files)
            and not (is_summary(files[0]) and counts[parts[:-1]])
        ):
            held.append(_Held(names, None, tuple(files), parts[:-1] if is_own else parts))
    return sorted(held, key=lambda one: one.names)


def _bare(file: LogFile, top: int) -> Route:
    """A path less the words that say what kind of file it is, which its log's path then equals."""
    return tuple(filter(None, map(without_kinds, (*file.parts[top + 1 : -1], file.stem))))


def _shape(file: LogFile, top: int) -> tuple[object, ...]:
    stem = without_kinds(file.stem)
    return (
        len(file.parts),
        len(_bare(file, top)),
        file.name.replace(stem, "*") if stem else file.name,
    )


def _moved(names: Route, old: Route, new: Route) -> Route:
    """Where a log would be, if its result were at another place."""
    changes = dict(zip(old, new, strict=True))
    return tuple(changes.get(name, name) for name in names)


def _of_collections(tree: Tree, logs: list[Found], counts: Counter[Route], top: int) -> list[Job]:
    places = place_collections(
        [_entrant((*log.file.parts[:-1], log.file.stem), log) for log in logs], top
    )
    jobs: dict[Route, Job] = {}
    if places:
        shadowed = _collides(
            [(log, place.category) for log, place in zip(logs, places, strict=True)]
        )
        for log, place in zip(logs, places, strict=True):
            job = jobs.setdefault(place.folder, Job("A file for each category", place.folder))
            _add(job, log, Attempt(NAME, (log.file,), category=place.category, renames=shadowed))
        return list(jobs.values())
    for log in logs:
        folder = log.file.parts[:-1]
        # A name such as `results` says nothing, where the settings beside it name the model.
        is_plain = counts[folder] == 1 and not without_kinds(log.file.stem) and not log.named
        settings = [f for f in tree.files_in(folder) if is_plain and is_summary(f)]
        if (model := model_in(settings)) and log.model in ("", model):
            jobs[folder] = Job(
                "A folder for each run", folder, name=model, covers=[f.parts for f in settings]
            )
            _add(jobs[folder], log, Attempt(NAME, (log.file,), model=model))
    return list(jobs.values())


def _add(job: Job, log: Found, attempt: Attempt) -> None:
    assert log.format
    job.members.append(JobFile(log.file, log.format.name, replace(attempt, many=True)))
    job.covers.append(log.file.parts)


def _without_copies(logs: list[Found]) -> list[Found]:
    """Of an attempt that its folder holds in several forms, keep the one that tells the most."""
    for up in range(1, _DEEPEST + 1):
        held: dict[Route, list[Found]] = defaultdict(list)
        for log in logs:
            for n in range(1, _DEEPEST + 1):
                held[log.file.parts[:-n]].append(log)
        folders = {log.file.parts[:-up] for log in logs}
        several = [held[f] for f in sorted(folders) if 1 < len(held[f]) <= _MOST_COPIES]
        step = max(1, len(several) // _FOLDERS_TRIED)
        if several and len(folders) >= FEWEST and all(map(_are_copies, several[::step])):
            # Formats are listed from the most particular, which tells the most, to the plainest.
            copies = {
                log.file
                for found in several
                for log in sorted(found, key=lambda log: FORMATS.index(log.format))[1:]
            }
            logs = [log for log in logs if log.file not in copies]
    return logs


def _are_copies(logs: list[Found]) -> bool:
    """Whether some logs, under unlike names, hold the same conversation."""
    if len({_VARYING.sub("#", "/".join(log.file.parts[-2:])) for log in logs}) < len(logs):
        return False
    alike = len({(log.format, log.keys) for log in logs}) == 1
    if len({log.model for log in logs} - {""}) > 1 or (
        alike and all(without_kinds(log.file.stem) for log in logs)
    ):
        return False
    return len({gist for log in logs for gist in _gists(log)}) == 1


def _gists(log: Found) -> list[tuple[str, ...]]:
    """The request and the tools called, for the first two trajectories of a log."""
    assert log.format
    gists = []
    with suppress(WorkbenchError), refusing(log.file):
        entries = log.format.read(log.file, ImportOptions())
        for entry in islice((e for e in entries if isinstance(e, Trajectory)), 2):
            request = next((m.content for m in entry.messages if m.role == "user"), "")
            gists.append((request.strip(), *(call.name for call in entry.calls)))
    return gists


def read(attempt: Attempt, known: Format, options: ImportOptions) -> Iterator[Entry]:
    """An attempt's trajectory, with what its path and the small files beside it say."""
    log = attempt.logs[0] if attempt.logs else None
    yield from damaged(attempt.beside)
    entries = known.read(log, options) if log else ()
    for entry in or_crashed(entries) if attempt.beside else entries:
        yield _placed(entry, attempt) if isinstance(entry, Trajectory) else entry


def _placed(trajectory: Trajectory, attempt: Attempt) -> Trajectory:
    own = "" if trajectory.task_derived else trajectory.task_id
    # A format that finds no task in a log may name it after the file.
    if attempt.task_id and any(log.name.startswith(f"{own}.") for log in attempt.logs):
        own = ""
    if attempt.renames and own:
        own = attempt.task_id or f"{attempt.category}/{own}"
    if task := own or attempt.task_id:
        trajectory = replace(trajectory, task_id=task, task_derived=False)
    category = {"category": attempt.category} if attempt.category else {}
    placed = replace(
        trajectory,
        trial=trajectory.trial if attempt.trial is None else attempt.trial,
        model=trajectory.model or attempt.model,
        metadata=category | trajectory.metadata,
    )
    return with_results(placed, attempt) if attempt.beside else placed
