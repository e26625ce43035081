"""Any other harness: sibling folders of one shape, which hold one attempt each."""

import re
from collections import defaultdict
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
    Member,
    Route,
    Tree,
    damaged,
    or_crashed,
)
from workbench.importers.layouts.result_files import (
    has_result,
    is_summary,
    result_files,
    with_results,
)

NAME = "folders"
FEWEST = 5
"""From this many attempts of one shape, their folder is a run."""
_TRIAL = re.compile(r"(?:run|trial|attempt|epoch|rep|repeat|rollout|seed)[-_ ]?(\d{1,6})", re.I)
_VARYING = re.compile(r"[0-9a-f]{8}[0-9a-f-]*|\d+")
_DEEPEST = 3
_MOST_COPIES = 4


class _Place(NamedTuple):
    """Where an attempt's folder stands in its run."""

    run: Route
    task: str
    trial: int | None


def find_jobs(tree: Tree, logs: list[Found]) -> list[Job]:
    """The runs that some logs make, where each is an attempt in a folder of its task."""
    held: dict[Route, list[Found]] = defaultdict(list)
    for item in logs:
        parts = item.file.parts
        for depth in range(1, len(parts)):
            held[parts[:depth]].append(item)
    jobs, taken = _by_task_name(tree, held)
    for up in range(1, _DEEPEST + 1):
        folders = dict.fromkeys(
            item.file.parts[:-up]
            for item in logs
            if item.file not in taken and len(item.file.parts) > up + 2
        )
        for job in _by_shape(tree, {f: held[f] for f in folders if _may_be_one(held[f], taken)}):
            jobs.append(job)
            taken |= {item.file for folder in job.covers for item in held.get(folder, ())}
    return jobs


def _may_be_one(logs: list[Found], taken: set[LogFile]) -> bool:
    return len(logs) <= _MOST_COPIES and all(log.single and log.file not in taken for log in logs)


def _by_task_name(tree: Tree, held: dict[Route, list[Found]]) -> tuple[list[Job], set[LogFile]]:
    """Folders that each hold several trials of one task, a file a trial."""
    runs: dict[Route, list[Route]] = defaultdict(list)
    for folder, logs in held.items():
        if len(folder) > 1 and all(_is_trial_of(folder, log) for log in logs):
            runs[folder[:-1]].append(folder)
    jobs, taken = [], set()
    for run, folders in runs.items():
        logs = [log for folder in folders for log in held[folder]]
        named = all(log.task for log in logs)
        if len(logs) == len(folders) or len(logs if named else folders) < FEWEST:
            continue
        if not named and _are_copies(max((held[folder] for folder in folders), key=len)):
            continue
        if named and all(len({log.format for log in held[f]}) > 1 for f in folders):
            continue  # One attempt, saved in several formats.
        job = Job("A folder for each task", run)
        numbers = [_number(log.file.stem) for log in logs]
        for log, trial in zip(logs, _from_zero(numbers), strict=True):
            assert log.format
            attempt = Attempt(NAME, (log.file,), (), log.file.parts[-2], trial)
            job.members.append(Member(log.file, log.format.name, attempt))
        job.covers = folders
        jobs.append(job)
        taken |= {log.file for log in logs}
    return jobs, taken


def _is_trial_of(folder: Route, log: Found) -> bool:
    if not log.single or log.file.parts[:-1] != folder:
        return False
    return log.task == folder[-1] or _number(log.file.stem) is not None


def _by_shape(tree: Tree, candidates: dict[Route, list[Found]]) -> Iterator[Job]:
    groups: dict[tuple[Route, tuple[str, ...]], list[Route]] = defaultdict(list)
    for folder, logs in candidates.items():
        for log in logs:
            groups[_place(folder).run, _shape(folder, log.file)].append(folder)
    # A run that is too small to tell counts too, if it lies beside one that is not.
    sure = {
        (run[:-1], shape) for (run, shape), folders in groups.items() if len(set(folders)) >= FEWEST
    }
    runs: dict[Route, dict[Route, None]] = defaultdict(dict)
    for (run, shape), folders in groups.items():
        if (run[:-1], shape) in sure:
            runs[run] |= dict.fromkeys(folders)
    for run, members in runs.items():
        fullest = max((candidates[folder] for folder in members), key=len)
        largest = max((candidates[folder][0] for folder in members), key=lambda log: log.file.size)
        # One JSON value may still hold many traces.
        if len(_gists(largest)) <= 1 and (len(fullest) == 1 or _are_copies(fullest)):
            yield _job(tree, run, {folder: _best(candidates[folder]) for folder in members})


def _job(tree: Tree, run: Route, logs: dict[Route, Found]) -> Job:
    beside = {folder: result_files(tree, folder, log.file) for folder, log in logs.items()}
    names = {file.name for files in beside.values() for file in files}
    # An attempt that crashed has its result, and an empty log or none.
    parents = {folder[:-1] for folder in logs}
    parents |= {
        f
        for f in tree.folders_in(run)
        if _number(f[-1]) is not None or any(_number(p[-1]) is not None for p in islice(logs, 1))
    }
    for folder in (f for parent in sorted(parents) for f in tree.folders_in(parent)):
        if folder not in logs and _place(folder).run == run:
            files = tuple(file for file in result_files(tree, folder, None) if file.name in names)
            if files and has_result(files):
                beside[folder] = files
    places = {folder: _place(folder) for folder in sorted(beside)}
    if len({place.task for place in places.values()}) == 1:
        run = next(iter(places))[:-1]  # With one name above them, `run-N` are the tasks.
        places = {folder: _Place(run, folder[-1], None) for folder in places}
    job = Job("A folder for each attempt", run, covers=list(places))
    job.covers += [
        f.parts for home in {run, *parents} for f in tree.files_in(home) if is_summary(f)
    ]
    usual = next(iter(logs.values()))
    trials = _from_zero([place.trial for place in places.values()])
    for (folder, place), trial in zip(places.items(), trials, strict=True):
        log = logs.get(folder)
        known = (log or usual).format
        assert known
        attempt = Attempt(NAME, (log.file,) if log else (), beside[folder], place.task, trial)
        job.members.append(Member(log.file if log else beside[folder][0], known.name, attempt))
    return job


def _place(folder: Route) -> _Place:
    if (trial := _number(folder[-1])) is not None:
        return _Place(folder[:-2], folder[-2], trial)
    if (trial := _number(folder[-2])) is not None:
        return _Place(folder[:-2], folder[-1], trial)
    return _Place(folder[:-1], folder[-1], None)


def _number(name: str) -> int | None:
    found = _TRIAL.fullmatch(name)
    return int(found[1]) if found else None


def _from_zero(numbers: list[int | None]) -> list[int | None]:
    """Trials count from 0, and most harnesses from 1."""
    start = 0 if 0 in numbers else 1
    return [None if number is None else number - start for number in numbers]


def _shape(folder: Route, file: LogFile) -> tuple[str, ...]:
    """A log's path in its folder, less the task's name and any numbers."""
    task = _place(folder).task
    inner = file.parts[len(folder) :]
    return tuple(
        _VARYING.sub(
            "#", re.sub(rf"(?<![^\W_]){re.escape(task)}(?![^\W_])", "*", n) if task in n else n
        )
        for n in inner
    )


def _are_copies(logs: list[Found]) -> bool:
    """Whether some logs, under unlike names, hold the same request and the same calls."""
    if len({_VARYING.sub("#", "/".join(log.file.parts[-2:])) for log in logs}) < len(logs):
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


def _best(copies: list[Found]) -> Found:
    """Formats are listed from the most particular, which tells the most, to the plainest."""
    return min(copies, key=lambda log: FORMATS.index(log.format))


def read(attempt: Attempt, known: Format, options: ImportOptions) -> Iterator[Entry]:
    """An attempt's trajectory, with what its folder and the small files there say."""
    log = attempt.logs[0] if attempt.logs else None
    yield from damaged(attempt.beside)
    entries = known.read(log, options) if log else ()
    for entry in or_crashed(entries) if attempt.beside else entries:
        if isinstance(entry, Trajectory):
            # A format that finds no task in a log may name it after the file.
            unnamed = (
                not entry.task_id
                or entry.task_derived
                or (log and log.name.startswith(f"{entry.task_id}."))
            )
            task = attempt.task_id if unnamed else entry.task_id
            trial = entry.trial if attempt.trial is None else attempt.trial
            entry = with_results(
                replace(entry, task_id=task, task_derived=False, trial=trial), attempt.beside
            )
        yield entry
