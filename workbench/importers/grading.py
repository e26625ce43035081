"""Give the files of results that lie among some logs to the runs that they are about."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from classifiers.records import Trajectory
from workbench.importers.base.entries import Note, Task
from workbench.importers.base.options import ImportOptions
from workbench.importers.files.containers import FileError
from workbench.importers.files.logfile import LogFile, fingerprint
from workbench.importers.formats.tables.mapping import UnclearError, flag, given_by
from workbench.importers.layouts.claims import Route, shared_route, ungraded
from workbench.importers.layouts.result_files import without_kinds
from workbench.importers.reading import entries_of
from workbench.importers.side_files.verdicts import WITHOUT_IT, Verdicts, read_verdicts
from workbench.importers.sources import Source

_FIRST = 20


def with_verdicts(
    sources: list[Source], others: list[LogFile], options: ImportOptions, notes: list[Note]
) -> tuple[list[Source], set[LogFile]]:
    """The sources with what other files say of their tasks, and the files that were so used."""
    runs: dict[str, list[Source]] = defaultdict(list)
    for source in sources:
        runs[source.run].append(source)
    homes = {run: shared_route(s.file.parts[:-1] for s in own) for run, own in runs.items()}
    unjudged = {run for run, own in runs.items() if others and _lacks_outcomes(own, options)}
    near = (
        others
        if unjudged
        else [file for file in others if file.parts[:-1] in homes.values()][:_FIRST]
    )
    files = list(filter(None, (read_verdicts(file, given_by(options.attributes)) for file in near)))
    changed, used = dict[LogFile, Source](), set[LogFile]()
    owners = {found.file: _owners(found, homes) for found in files}
    for run, own in runs.items():
        mine = [found for found in files if run in owners[found.file]]
        if run not in unjudged:  # Only a grader's words are of use.
            mine = [
                f
                for f in mine
                if f.file.parts[:-1] == homes[run]
                and owners[f.file] == [run]
                and any("grader" in t.values for t in f.tasks)
            ]
        for found in mine:
            if found.doubt:
                raise found.doubt
        if mine:
            joined = _Joining(run, own, options, counts=run in unjudged)
            for found in (found for found in mine if joined.is_about(found)):
                if len(owners[found.file]) > 1 and not any(task.model for task in found.tasks):
                    raise UnclearError(found.file.label, _whose(found.file, owners[found.file]))
                joined.add(found, is_shared=len(owners[found.file]) > 1)
                used.add(found.file)
            # The only results in a run's folder are its own, though their ids are not its ids.
            inside = [f.file for f in mine if f.file.parts[:-1] == homes[run] and len(f.tasks) > 1]
            if run in unjudged and inside and not used & {found.file for found in mine}:
                cause = f"its outcomes name no task of the run {run}; say which field of the logs"
                remedy = f"has their ids with {flag('task', 'NAME')}, {WITHOUT_IT}"
                raise UnclearError(inside[0].label, f"{cause} {remedy}")
            changed |= joined.sources(notes)
    return [changed.get(source.file, source) for source in sources], used


def _whose(file: LogFile, runs: list[str]) -> str:
    return (
        f"it holds outcomes, and could be about any of the runs {', '.join(runs[:5])}; import"
        f" its run with --outcomes {file.label}, {WITHOUT_IT}"
    )


def _trajectories(source: Source, options: ImportOptions) -> Iterator[Trajectory]:
    with suppress(FileError):  # Importing it will say what is wrong.
        yield from (e for e in entries_of(source, options) if isinstance(e, Trajectory))


def _lacks_outcomes(sources: list[Source], options: ImportOptions) -> bool:
    first = islice((t for source in sources for t in _trajectories(source, options)), _FIRST)
    return all(trajectory.outcome is None or not trajectory.messages for trajectory in first)


def _owners(found: Verdicts, homes: dict[str, Route]) -> list[str]:
    """The runs that a file may be about: those that its path names, or else the nearest."""
    parts = found.file.parts
    shared = {run: len(shared_route([home, parts[:-1]])) for run, home in homes.items()}
    nearest = [run for run in homes if shared[run] == max(shared.values())]
    rest = "/".join(parts[max(shared.values()) :])
    names = {run: without_kinds(run.rpartition("/")[2]) for run in nearest}
    named = [
        run
        for run, name in names.items()
        if name and re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", rest)
    ]
    return [max(named, key=len)] if named else nearest


class _Joining:
    """The verdicts on one run's tasks."""

    def __init__(
        self, run: str, sources: list[Source], options: ImportOptions, *, counts: bool
    ) -> None:
        self._run, self._sources, self._counts = run, sources, counts
        self._logs: dict[str, list[LogFile]] = defaultdict(list)
        self._trials: set[int] = set()
        self._models = {"", run, run.rpartition("/")[2]}
        for source in sources:
            for trajectory in _trajectories(source, options):
                self._logs[trajectory.task_id or source.file.stem].append(source.file)
                self._models.add(trajectory.model)
                self._trials.add(trajectory.trial)
        self._told: dict[tuple[str, int | None], tuple[Task, LogFile]] = {}
        self._files: list[LogFile] = []

    def is_about(self, found: Verdicts) -> bool:
        """Whether a file names this run's tasks. One of many files may name only a lost one."""
        beside = any(file.parts[:-1] == found.file.parts[:-1] for file in self._files)
        return any(task.task_id in self._logs for task in found.tasks) or (
            beside and len(found.tasks) == 1
        )

    def add(self, found: Verdicts, *, is_shared: bool) -> None:
        """Take a file's verdicts. Raises `UnclearError` if they are not the only ones."""
        self._files.append(found.file)
        several = is_shared or len({task.model for task in found.tasks}) > 1
        tasks = [task for task in found.tasks if not several or task.model in self._models]
        if not tasks:
            raise UnclearError(found.file.label, _whose(found.file, [self._run]))
        trials = {task.trial for task in tasks if task.trial is not None}
        if not trials <= self._trials:
            if not {trial - 1 for trial in trials} <= self._trials:
                cause = "its outcomes are by trial, and the logs do not number the same trials"
                remedy = f"name that field with {flag('trial', 'NAME')}, {WITHOUT_IT}"
                raise UnclearError(found.file.label, f"{cause}; {remedy}")
            tasks = [replace(task, trial=task.trial and task.trial - 1) for task in tasks]
        if found.only_passes:
            passes = {task.task_id for task in tasks}
            later = ungraded(found.file, {t: logs[0] for t, logs in self._logs.items()}, passes)
            tasks += [Task({"outcome": False}, task) for task in self._logs.keys() - passes - later]
        is_evidence = not self._counts
        for task in tasks:
            if is_evidence:
                values = {
                    "scores": {"judge": float(task.values["outcome"])},
                    "grader": task.values.get("grader"),
                }
                task = replace(task, values=values)
            known, other = self._told.setdefault((task.task_id, task.trial), (task, found.file))
            if {known.values.get("outcome"), task.values.get("outcome")} == {True, False}:
                raise UnclearError(
                    found.file.label,
                    f"it and {other.label} give the task {task.task_id[:60]!r} both a pass and"
                    f" a fail; name the one that holds with --outcomes {found.file.label}",
                )
            if not is_evidence:
                self._told[task.task_id, task.trial] = (
                    replace(task, values=known.values | task.values),
                    found.file,
                )

    def sources(self, notes: list[Note]) -> dict[LogFile, Source]:
        """Each source with the verdicts on its tasks. The first also stands for the lost ones."""
        verdicts: dict[LogFile, list[Task]] = defaultdict(list)
        lost = []
        for task, _ in self._told.values():
            for file in dict.fromkeys(self._logs.get(task.task_id, ())):
                verdicts[file].append(task)
            if task.task_id not in self._logs and "outcome" in task.values:
                lost.append(task)
        if self._files:
            text = f"Its verdicts on {len(self._told):,} tasks were joined to the run {self._run}."
            text += f" {len(lost):,} have no log, and count by their outcome." if lost else ""
            notes.append(Note(self._files[0].label, text))
        state = fingerprint(self._files)
        return {
            source.file: replace(
                source,
                verdicts=tuple(verdicts[source.file]),
                lost=() if index else tuple(lost),
                fingerprint=fingerprint((), (source.fingerprint, state)),
            )
            for index, source in enumerate(self._sources if self._files else ())
        }
