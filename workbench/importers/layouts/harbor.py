"""Harbor's jobs: a folder for each trial, with its trajectory, result and verifier's files."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import compress

from msgspec.structs import replace

from classifiers.records import Trajectory, Usage
from classifiers.text.literals import as_text
from workbench.importers.base.entries import Entry
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import Json, dig, fold, objects
from workbench.importers.base.values import (
    as_number,
    elapsed,
    moment,
    outcome_of,
    scalars,
    scores,
    total,
)
from workbench.importers.files.containers import FileError
from workbench.importers.files.format import Format, each
from workbench.importers.files.logfile import LogFile
from workbench.importers.formats.agents import atif
from workbench.importers.formats.recognition import Found, recognise_file
from workbench.importers.graders.evidence import of_files
from workbench.importers.graders.verdicts import grader
from workbench.importers.layouts.claims import (
    Attempt,
    Job,
    JobFile,
    Route,
    Tree,
    damaged,
    or_crashed,
    small_document,
)

NAME = "harbor"
_AGENTS_OWN = (
    "atif",
    "mini-swe-agent",
    "swe-agent",
    "openhands",
    "claude-code",
    "codex",
    "gemini-cli",
)
_RESULTS = ("result.json", "results.json")
_GRADER_FAULT = re.compile(r"Verifier|RewardFile|AddTests")
_VERIFIER_SUFFIXES = (".json", ".xml", ".txt")
_OWN_LOGS_TRIED = 8


def find_jobs(tree: Tree) -> list[Job]:
    """The jobs that have a trial among some files."""
    jobs: dict[Route, Job] = {}
    agents: dict[Route, list[tuple[str, str]]] = defaultdict(list)
    for folder, (anchor, up) in _candidates(tree).items():
        found = (
            tree.get(folder, name) or anchor.relative(up + name)
            for name in (*_RESULTS, "config.json")
        )
        records = list(filter(None, found))
        record = next(iter(records), None)
        # A result that is cut off leaves the configuration to tell the trial by.
        facts = fold(next(filter(None, map(small_document, records)), None))
        ours = (
            "taskname" in facts and facts.keys() & {"trialname", "verifierresult"}
        ) or facts.keys() >= {"trialname", "task"}
        is_cut = not facts and tree.get(folder, "agent", "trajectory.json")
        if record is None or not (ours or is_cut):
            continue
        job = jobs.setdefault(folder[:-1], Job("Harbor job", folder[:-1]))
        job.covers.append(folder)
        if member := _member(tree, folder, record, facts, anchor, up):
            job.members.append(member)
            agents[job.folder].append(_agent(facts))
        else:
            job.notes.append("Trials that have neither a result nor a trajectory yet are left out.")
    for job in jobs.values():
        job.members = list(_told_apart(job.members, agents[job.folder]))
        own = (
            fold(small_document(tree.get(job.folder, name)))
            for name in ("config.json", "result.json")
        )
        if any(facts.keys() & {"jobname", "ntotaltrials"} for facts in own):
            job.covers = [job.folder]
    return list(jobs.values())


def _candidates(tree: Tree) -> dict[Route, tuple[LogFile, str]]:
    """Folders that may be a trial's, each with a file in it and the way up from that file."""
    folders: dict[Route, tuple[LogFile, str]] = {}
    for parts, file in tree.files.items():
        if parts[-1] in (*_RESULTS, "config.json"):
            folders[parts[:-1]] = (file, "")
        elif parts[-2:] == ("agent", "trajectory.json"):
            up = 4 if parts[-4:-3] == ("steps",) else 2
            folders.setdefault(parts[:-up], (file, "../" * (up - 1)))
    return {folder: anchor for folder, anchor in folders.items() if len(folder) > 1}


def _member(
    tree: Tree, folder: Route, record: LogFile, facts: Json, anchor: LogFile, up: str
) -> JobFile | None:
    order = [as_text(step.get("stepname")) for step in objects(facts.get("stepresults"))]
    steps = sorted(tree.folders_in((*folder, "steps")), key=lambda s: [*order, s[-1]].index(s[-1]))
    homes = [folder, *steps]
    logs = [log for home in homes if (log := tree.get(home, "agent", "trajectory.json"))]
    is_atif = bool(logs) and b'"schema_version"' in _head(logs[0])
    if not logs and not up and (log := record.relative("agent/trajectory.json")):
        logs = [log]  # Only the result was named.
    format_name = atif.FORMAT.name
    if not is_atif and (own := _own_log(logs or list(tree.under((*folder, "agent"))))):
        logs, format_name = [own.file], own.format.name if own.format else format_name
    if not logs and record.name == "config.json":
        return None
    checked = [file for home in homes for file in tree.files_in((*home, "verifier"))]
    checked = anchor.glob(f"{up}verifier/*") if up else checked
    beside = (record, *(file for file in checked if file.name.endswith(_VERIFIER_SUFFIXES)))
    attempt = Attempt(NAME, tuple(logs), beside, folder[-1].rpartition("__")[0] or folder[-1])
    return JobFile(logs[0] if logs else record, format_name, attempt)


def _head(file: LogFile) -> bytes:
    try:
        return file.head(4096)
    except FileError:
        return b""


def _own_log(files: list[LogFile]) -> Found | None:
    """An adapter that writes no ATIF may still leave the agent's own log, in a known format."""
    likely = [
        f
        for f in files
        if f.name.endswith((".json", ".jsonl", ".traj")) and "subagents" not in f.parts
    ]
    for file in sorted(likely, key=lambda file: -file.size)[:_OWN_LOGS_TRIED]:
        for item in recognise_file(file, named=False):
            if item.single and item.format and item.format.name in _AGENTS_OWN:
                return item
    return None


def _agent(facts: Json) -> tuple[str, str]:
    """The agent's name and its model, from a trial's result or from its configuration."""
    configured = fold(dig(facts, "config", "agent") or facts.get("agent"))
    name = dig(facts, "agentinfo", "name") or configured.get("name")
    model = dig(facts, "agentinfo", "modelinfo", "name") or configured.get("modelname")
    return as_text(name), as_text(model)


def _told_apart(members: list[JobFile], agents: list[tuple[str, str]]) -> Iterator[JobFile]:
    """A job that tries several agents or models has a run for each."""
    labels = [(name, model.rpartition("/")[2]) for name, model in agents]
    varies = [len({label[side] for label in labels} - {""}) > 1 for side in (0, 1)]
    for member, label in zip(members, labels, strict=True):
        yield member._replace(strand="/".join(filter(None, compress(label, varies))))


def read(attempt: Attempt, known: Format, options: ImportOptions) -> Iterator[Entry]:
    """A trial's trajectory, with what its result and its verifier say."""
    record, *checked = attempt.beside
    result = fold(small_document(record))
    if not result:
        yield from damaged([record])
        result = fold(small_document(record.relative("config.json")))
    for entry in or_crashed(_log_entries(attempt.logs, known, options)):
        if isinstance(entry, Trajectory):
            entry = _with_task(entry, result, attempt.task_id, record.parts[-2])
            is_over = record.name != "config.json"
            entry = (
                _with_result(entry, result, checked) if is_over else replace(entry, under_way=True)
            )
        yield entry


def _log_entries(
    logs: tuple[LogFile, ...], known: Format, options: ImportOptions
) -> Iterable[Entry]:
    if not logs:
        return ()
    if known is not atif.FORMAT:
        return known.read(logs[0], options)
    return each(logs[0], partial(atif.read_trajectory, logs))


def _with_task(trajectory: Trajectory, result: Json, task_id: str, trial_name: str) -> Trajectory:
    agent, model = _agent(result)
    return replace(
        trajectory,
        task_id=as_text(result.get("taskname")) or task_id,
        task_derived=False,
        suite=as_text(result.get("source") or dig(result, "task", "source")),
        model=trajectory.model or model,
        metadata=scalars({"agent": agent, "trial_name": trial_name}) | trajectory.metadata,
    )


def _with_result(trajectory: Trajectory, result: Json, checked: list[LogFile]) -> Trajectory:
    rewards = scores(dig(result, "verifierresult", "rewards"))
    reward = rewards.get("reward", next(iter(rewards.values())) if len(rewards) == 1 else None)
    holders = [result, *objects(result.get("stepresults"))]
    crash = next(filter(None, (fold(holder.get("exceptioninfo")) for holder in holders)), {})
    kind, message = (as_text(crash.get(key)) for key in ("exceptiontype", "exceptionmessage"))
    fault = ": ".join(filter(None, (kind, message[:1000])))
    outcome = outcome_of(reward) if rewards else False if fault or not trajectory.messages else None
    by_grader = bool(_GRADER_FAULT.match(kind))
    # The harness's own solver, for one, passes without writing a trajectory.
    error = (not by_grader and fault) or (None if outcome else trajectory.error)
    evidence = (
        grader("grader_broke", fault)
        if by_grader
        else of_files(checked)
        if outcome is False
        else None
    )
    invalid = result.get("rewardvalid") is False and bool(fault or rewards)
    spent, timing = fold(result.get("agentresult")), fold(result.get("agentexecution"))
    usage = trajectory.usage
    return replace(
        trajectory,
        outcome=None if invalid and rewards else outcome,
        reward=None if invalid else reward,
        scores=rewards,
        error=error,
        excluded=f"the harness marked its reward invalid ({kind or 'no cause given'})"
        if invalid
        else None,
        grader=evidence,
        started=moment(timing.get("startedat"))
        or trajectory.started
        or moment(result.get("startedat")),
        usage=Usage(
            usage.input_tokens or total([spent.get("ninputtokens")]),
            usage.output_tokens or total([spent.get("noutputtokens")]),
            usage.cost or as_number(spent.get("costusd")),
            elapsed([timing.get("startedat"), timing.get("finishedat")]) or usage.seconds,
        ),
    )
