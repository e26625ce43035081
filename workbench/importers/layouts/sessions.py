"""The session folders of coding assistants: a project is a run, with its sub-agents."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterable

from workbench.importers.base.entries import Entry
from workbench.importers.base.options import ImportOptions
from workbench.importers.files.format import Format
from workbench.importers.files.logfile import LogFile
from workbench.importers.formats.agents import claude_code
from workbench.importers.formats.recognition import Found, recognise_file
from workbench.importers.layouts.claims import Attempt, Job, JobFile, Route

NAME = "sessions"
_TITLES = {
    "claude-code": "Claude Code project",
    "codex": "Codex CLI sessions",
    "gemini-cli": "Gemini CLI sessions",
}
_OWN_NAME = re.compile(r"[0-9a-f-]{36}|agent-\w+|(?:rollout|session)-\d{4}-.*")
_DATED = re.compile(r"\d{2}|20\d\d(?:[-_.]?\d\d){0,2}(?:[-_T ][\d:_.-]+Z?)?")
_SUB_AGENTS = ("{stem}/subagents/agent-*.jsonl", "subagents/agent-*.jsonl", "agent-*.jsonl")
_PROJECT_FILES = ("sessions-index.json", "memory")
_FEWEST = 5


def sub_agents(logs: list[Found]) -> dict[LogFile, tuple[LogFile, ...]]:
    """The files of sub-agents, by the session's file. A session that was named finds its own."""
    sessions = [log for log in logs if log.format is claude_code.FORMAT and not log.is_sub_agent]
    inner = {log.file.parts: log for log in logs if log.is_sub_agent}
    for session in (session for session in sessions if session.named):
        for pattern in _SUB_AGENTS:
            for file in session.file.glob(pattern.format(stem=glob.escape(session.file.stem))):
                if file.parts not in inner:
                    inner[file.parts] = next(recognise_file(file, named=False))
    by_id: dict[str, list[Found]] = defaultdict(list)
    for session in sessions:
        by_id[session.session].append(session)
    files: dict[LogFile, list[LogFile]] = defaultdict(list)
    for parts, log in inner.items():
        above = (
            s.file
            for s in by_id.get(log.session, ())
            if parts[: len(s.file.parts) - 1] == s.file.parts[:-1]
        )
        if log.is_sub_agent and (owner := next(above, None)):
            files[owner].append(log.file)
    return {owner: tuple(found) for owner, found in files.items()}


def find_jobs(logs: list[Found], inner: dict[LogFile, tuple[LogFile, ...]]) -> list[Job]:
    """The projects that some sessions belong to."""
    projects: dict[tuple[Route, str], list[Found]] = defaultdict(list)
    for log in logs:
        if log.format and log.format.name in _TITLES:
            projects[_project(log.file), log.format.name].append(log)
    jobs = []
    for (folder, format_name), sessions in projects.items():
        if len(sessions) < _FEWEST and not any(
            _is_in_project(s.file, folder) or s.file in inner for s in sessions
        ):
            continue
        job = Job(_TITLES[format_name], folder, covers=[(*folder, name) for name in _PROJECT_FILES])
        seen = set()
        for session in sessions:
            file = session.file
            job.covers += [file.parts, (*file.parts[:-1], file.stem)]
            job.covers += [
                (*f.parts[:-1], name)
                for f in inner.get(file, ())
                for name in (f.parts[-1], f"{f.stem}.meta.json")
            ]
            if (copy := (session.session or file.parts, file.size)) not in seen:
                seen.add(copy)
                job.members.append(
                    JobFile(file, format_name, Attempt(NAME, (file, *inner.get(file, ()))))
                )
        jobs.append(job)
    return jobs


def is_in_place(log: Found) -> bool:
    """Whether a log is a session that lies where its assistant, or a dated archive, put it."""
    is_session = log.format is not None and log.format.name in _TITLES
    return is_session and _is_in_project(log.file, _project(log.file))


def _project(file: LogFile) -> Route:
    folder = file.parts[:-1]
    while len(folder) > 2 and (
        _DATED.fullmatch(folder[-1]) or folder[-1] in ("chats", "subagents")
    ):
        folder = folder[:-1]
    return folder


def _is_in_project(file: LogFile, folder: Route) -> bool:
    """A file that someone saved under a name of their own is a run by itself."""
    return bool(_OWN_NAME.fullmatch(file.stem)) or file.parts[:-1] != folder


def read(attempt: Attempt, known: Format, options: ImportOptions) -> Iterable[Entry]:
    """A session, with its sub-agents."""
    if known is claude_code.FORMAT:
        return claude_code.read_session(attempt.logs)
    return known.read(attempt.logs[0], options)
