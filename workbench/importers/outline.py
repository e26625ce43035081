"""A plan in the terms that a person checks it by: a line for each run."""

import os
from collections import Counter, defaultdict
from pathlib import PurePath

from workbench.importers.base.entries import Note
from workbench.importers.files.logfile import LogFile
from workbench.importers.formats.registry import format_named
from workbench.importers.layouts.claims import Job, Route
from workbench.importers.sources import PlannedRun, Source

RECOGNISED = "Recognised as: "
"""How the note on a job's folder begins."""


def outline(
    sources: list[Source], names: dict[LogFile, str], jobs: list[Job], claimed: dict[Route, int]
) -> tuple[PlannedRun, ...]:
    """The runs that some sources make, under the names that their files give them."""
    job_of = {member.file: index for index, job in enumerate(jobs) for member in job.members}
    unread = _unread(jobs, claimed)
    runs: dict[str, list[Source]] = defaultdict(list)
    for source in sources:
        runs[names[source.file]].append(source)
    planned = []
    for name, members in runs.items():
        index = job_of.get(members[0].file)
        attempts = [source.attempt for source in members if source.attempt]
        crashes = sum(len(attempt.said) or 1 for attempt in attempts if not attempt.logs)
        logs = len(members) - sum(not attempt.logs for attempt in attempts)
        is_counted = len(attempts) == len(members) and all(
            not a.many and (a.task_id or a.layout in ("sessions", "folders") or not a.logs)
            for a in attempts
        )
        planned.append(
            PlannedRun(
                name=name,
                folder=_folder(members[0].file, jobs[index].folder)
                if index is not None
                else _place(members),
                layout="" if index is None else jobs[index].title,
                formats=tuple(dict.fromkeys(format_named(s.format).title for s in members)),
                logs=logs,
                attempts=logs + crashes if is_counted else None,
                trials=len({attempt.trial for attempt in attempts} - {None}),
                with_result=sum(bool(attempt.beside) for attempt in attempts),
                crashed=crashes,
                passed_over=unread.pop(index, 0) if index is not None else 0,
            )
        )
    return tuple(planned)


def job_notes(jobs: list[Job], claimed: dict[Route, int]) -> list[Note]:
    """What was made of each job's folder."""
    notes, unread = [], _unread(jobs, claimed)
    for index, job in enumerate(jobs):
        place = _folder(job.members[0].file, job.folder)
        text = f"{RECOGNISED}{job.title}."
        if count := unread[index]:
            text += f" Its other files, such as copies and settings, add no trajectory ({count:,})."
        notes += [Note(place, line) for line in dict.fromkeys([text, *job.notes])]
    return notes


def _unread(jobs: list[Job], claimed: dict[Route, int]) -> Counter[int]:
    members = (member for job in jobs for member in job.members)
    read = {f.parts for m in members for f in (m.file, *m.attempt.files)}
    return Counter(index for parts, index in claimed.items() if parts not in read)


def _folder(file: LogFile, folder: Route) -> str:
    """A folder above a file, spelled as the user spelled the file."""
    steps = [os.pardir] * (len(file.parts) - len(folder))
    return os.path.normpath(PurePath(file.label, *steps))


def _place(members: list[Source]) -> str:
    return members[0].label if len(members) == 1 else str(PurePath(members[0].label).parent)
