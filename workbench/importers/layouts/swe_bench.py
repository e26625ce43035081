"""SWE-bench jobs: a trajectory for each instance, predictions, and the harness's reports."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from msgspec.structs import replace

from classifiers.records import Trajectory
from classifiers.text.literals import as_text
from workbench.errors import WorkbenchError
from workbench.importers.base.entries import NO_LOG, Entry
from workbench.importers.base.limits import MEGABYTE
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import Json, first, fold, objects
from workbench.importers.files.format import Format
from workbench.importers.files.logfile import LogFile, fingerprint
from workbench.importers.formats.agents.coding import patch_in, suite_of
from workbench.importers.formats.recognition import recognise_file
from workbench.importers.graders.evidence import text_of
from workbench.importers.graders.swe_report import no_patch, not_applied, of_report
from workbench.importers.graders.verdicts import grader
from workbench.importers.layouts.claims import (
    Attempt,
    Job,
    JobFile,
    Route,
    Tree,
    crashed,
    damaged,
    or_crashed,
    small_document,
    ungraded,
)
from workbench.importers.side_files.loading import holds_patches

NAME = "swe-bench"
_TRAJECTORY = re.compile(r"(.+)\.traj(\.json)?")
_PREDICTIONS = ("preds.json", "all_preds.jsonl")
_EVIDENCE = ("report.json", "test_output.txt", "run_instance.log", "patch.diff")
# A run's report lists ids under these keys. Where an id is under two, the later one holds.
_LISTS = {
    "unresolved": "unresolved",
    "unresolved_ids": "unresolved",
    "error_ids": "error",
    "infra_failure_ids": "error",
    "empty_patch_ids": "empty",
    "no_generation": "empty",
    "resolved": "resolved",
    "resolved_ids": "resolved",
}
_LARGEST_REPORT = 8 * MEGABYTE
_NOT_APPLIED = "Patch Apply Failed"


def find_jobs(tree: Tree) -> list[Job]:
    """The jobs that have a trajectory among some files."""
    logs: dict[Route, dict[str, LogFile]] = defaultdict(dict)
    for parts, file in tree.files.items():
        if found := _instance(tree, file):
            # Of copies, the one nearest the top is kept: SWE-agent's retries lie deeper.
            logs[found[0]].setdefault(found[1], file)
        elif parts[-1] == "output.jsonl" and _format(file) == "openhands":
            logs[parts[:-1]][""] = file
    reports: dict[str, list[LogFile]] = defaultdict(list)
    for parts, file in tree.files.items() if logs else ():
        # An evaluation that stopped early leaves its log and no report.
        if parts[-1] == _EVIDENCE[0] or (
            parts[-1] == _EVIDENCE[2] and not tree.get(parts[:-1], _EVIDENCE[0])
        ):
            reports[parts[-2]].append(file)
    tops = [
        folder
        for folder in logs
        if not any(
            folder[: len(o)] == o != folder and logs[folder].keys() <= logs[o].keys() for o in logs
        )
    ]
    jobs = (_job(tree, folder, logs[folder], reports, tops) for folder in tops)
    return [job for job in jobs if job]


def _instance(tree: Tree, file: LogFile) -> tuple[Route, str] | None:
    """The job's folder and the instance's id, if a file is a trajectory in its place."""
    named = _TRAJECTORY.fullmatch(file.name) if ".traj" in file.parts[-1] else None
    if not named:
        return None
    folder = file.parts[:-1]
    if folder[-1] == named[1]:
        folder = folder[:-1]
    elif folder[-1] != "trajs" and not any(tree.get(folder, name) for name in _PREDICTIONS):
        return None
    return (folder[:-1] if folder[-1] == "trajs" else folder), named[1]


def _format(file: LogFile) -> str | None:
    known = next(recognise_file(file, named=False)).format
    return known.name if known and known.holds == "trajectories" else None


def _job(
    tree: Tree,
    folder: Route,
    logs: dict[str, LogFile],
    reports: dict[str, list[LogFile]],
    tops: list[Route],
) -> Job | None:
    format_name = next(filter(None, map(_format, islice(logs.values(), 20))), None)
    if format_name is None:
        return None
    job = Job("SWE-bench job", folder, covers=[folder])
    predictions = next(
        filter(None, (tree.get(folder, *sub, n) for sub in ((), ("trajs",)) for n in _PREDICTIONS)),
        None,
    )
    model, patches = _predictions(predictions)
    mine = partial(_is_mine, folder, tops, model.replace("/", "__"))
    said = _run_report(tree, job, mine, logs)
    graded = {
        task: found[-1]
        for task, files in reports.items()
        if (found := _preferred(files, folder, mine)) and found[-1].parts[:-1] != folder
    }
    for task in logs.keys() - graded.keys() - {""}:
        if report := logs[task].relative(f"../../logs/{task}/report.json"):
            graded[task] = report  # Only the trajectories were named.
    empty = {task: "empty" for task, patch in patches.items() if not patch}
    if graded or said:
        said = dict.fromkeys([*logs, *graded], "graded") | empty | said
    else:
        job.notes.append("No report of the SWE-bench harness lies with it, so it has no outcomes.")
    shared = Attempt(
        NAME,
        model=model,
        patches=(predictions,) if predictions else (),
        references=_data_sets(tree, job),
    )

    def member(file: LogFile, tasks: list[str], **fields: Any) -> JobFile:
        beside = tuple(f for t in tasks if t in graded for f in _evidence(tree, graded[t]))
        job.covers += [f.parts[:-1] for f in beside if f.parts[: len(folder)] != folder]
        words = tuple((t, word) for t in tasks if (word := said.get(t) or empty.get(t)))
        return JobFile(file, format_name, replace(shared, beside=beside, said=words, **fields))

    for task, log in logs.items():
        tasks = [task] if task else sorted(graded.keys() | said.keys())
        job.members.append(member(log, tasks, logs=(log,), task_id=task))
    lost = sorted(
        t
        for t in (said | empty).keys() - logs.keys()
        if t not in graded or suite_of(t) or t in patches or _report(t, graded[t])
    )
    if lost and "" not in logs:
        told = predictions or next((graded[t] for t in lost if t in graded), None)
        job.members.append(member(told or tree.files[job.covers[1]], lost))
    return job


def _data_sets(tree: Tree, job: Job) -> tuple[LogFile, ...]:
    """The files of gold patches in the job's folder, or else in the nearest one above."""
    for depth in range(len(job.folder), 0, -1):
        near = (f for f in tree.files_in(job.folder[:depth]) if ".traj" not in f.name)
        if found := tuple(filter(holds_patches, islice(near, 50))):
            job.covers += [file.parts for file in found]
            return found
    return ()


def _is_mine(folder: Route, tops: list[Route], model: str, file: LogFile) -> bool:
    """The official harness keeps reports outside the job, under the run's and model's names."""
    inside = [top for top in tops if file.parts[: len(top)] == top]
    if inside or len(tops) == 1:
        return max(inside, key=len, default=folder) == folder
    names = {*file.parts[-4:-2], *file.stem.rsplit(".", 1)}
    return folder[-1] in names or (model in names and names.isdisjoint(top[-1] for top in tops))


def _preferred(
    files: list[LogFile], folder: Route, mine: Callable[[LogFile], bool]
) -> list[LogFile]:
    return [f for f in files if f.parts[: len(folder)] == folder and mine(f)] or list(
        filter(mine, files)
    )


def _evidence(tree: Tree, report: LogFile) -> list[LogFile]:
    found = (tree.get(report.parts[:-1], name) for name in _EVIDENCE)
    return list(dict.fromkeys([report, *filter(None, found)]))


def _predictions(file: LogFile | None) -> tuple[str, dict[str, str]]:
    """The model, and each instance's patch, which is empty where there is none."""
    return _read_predictions(file, fingerprint([file])) if file else ("", {})


@lru_cache(maxsize=4)
def _read_predictions(file: LogFile, state: str) -> tuple[str, dict[str, str]]:
    rows: list[Any] = []
    with suppress(WorkbenchError):
        rows = file.values()
    if len(rows) == 1 and isinstance(rows[0], dict) and "instance_id" not in rows[0]:
        rows = [
            {"instance_id": key, **row} for key, row in rows[0].items() if isinstance(row, dict)
        ]
    entries = [entry for entry in objects(rows) if entry.get("instanceid")]
    patches = {
        as_text(e["instanceid"]): patch_in(as_text(e.get("modelpatch"))) or "" for e in entries
    }
    return as_text(entries[0].get("modelnameorpath")) if entries else "", patches


def _run_report(
    tree: Tree, job: Job, mine: Callable[[LogFile], bool], logs: dict[str, LogFile]
) -> dict[str, str]:
    """What the report on the whole run says of each instance."""
    folder, said = job.folder, dict[str, str]()
    near = [
        *tree.files_in(folder[:-1]),
        *tree.files_in(folder),
        *tree.files_in((*folder, "results")),
    ]
    for file in near:
        if not file.name.endswith(".json") or file.name in _PREDICTIONS or ".traj" in file.name:
            continue
        report = small_document(file) if file.size < _LARGEST_REPORT and mine(file) else {}
        if isinstance(first(report, "resolved_ids", "resolved"), list):
            job.covers.append(file.parts)
            lists = {key: ids for key in _LISTS if isinstance(ids := report.get(key), list)}
            told = {as_text(task): _LISTS[key] for key, ids in lists.items() for task in ids}
            if "unresolved" not in map(_LISTS.get, lists):
                later = ungraded(file, logs, told)
                said = dict.fromkeys(logs.keys() - later, "unresolved") | said
                if later:
                    job.notes.append(
                        f"{len(later):,} attempts are newer than {file.name}, and have no outcome."
                    )
            said |= told
    return said


def read(attempt: Attempt, known: Format, options: ImportOptions) -> Iterator[Entry]:
    """The trajectories of a file, each with the harness's verdict and evidence."""
    said, seen = dict(attempt.said), set()
    files = {(file.parts[-2], file.name): file for file in attempt.beside}
    _, patches = _predictions(next(iter(attempt.patches), None))

    def judged(trajectory: Trajectory, task: str) -> Trajectory:
        evidence = [files.get((task, name)) for name in _EVIDENCE]
        applied = patch_in(text_of(evidence[3])) if evidence[3] and not trajectory.patch else None
        named = replace(
            trajectory,
            task_id=task,
            task_derived=False,
            suite=trajectory.suite or suite_of(task),
            model=trajectory.model or attempt.model,
            patch=trajectory.patch or applied or patches.get(task, trajectory.patch),
        )
        # What is said of no task holds for the rest of a file of many attempts.
        named = _judged(named, said.get(task) or said.get(""), *evidence[:3])
        return replace(named, error=None) if named.outcome and named.error == NO_LOG else named

    entries = known.read(attempt.logs[0], options) if attempt.logs else ()
    for entry in or_crashed(entries) if attempt.task_id else entries:
        if isinstance(entry, Trajectory):
            seen.add(task := attempt.task_id or entry.task_id)
            entry = judged(entry, task)
        yield entry
    for task in (task for task in said if task not in seen and task):
        yield judged(replace(crashed(), outcome=None), task)
    yield from damaged(attempt.beside)


def _report(task: str, file: LogFile | None) -> Json:
    document = small_document(file if file and file.name == _EVIDENCE[0] else None)
    return fold(document.get(task, document))


def _judged(
    trajectory: Trajectory,
    said: str | None,
    report_file: LogFile | None,
    output: LogFile | None,
    log: LogFile | None,
) -> Trajectory:
    report = _report(trajectory.task_id, report_file)
    if isinstance(resolved := report.get("resolved"), bool):
        found = None if resolved else of_report(report, text_of(output) if output else "")
        found = no_patch() if found and trajectory.patch == "" else found
        return replace(trajectory, outcome=resolved, grader=found)
    if said == "empty" or (said and said != "resolved" and trajectory.patch == ""):
        return replace(trajectory, outcome=False, grader=no_patch())
    if log and said != "resolved" and _NOT_APPLIED in (text := text_of(log)):
        cause = text.partition(_NOT_APPLIED)[2].strip(": \n")
        return replace(trajectory, outcome=False, grader=not_applied(cause))
    if said == "error":
        broke = grader("grader_broke", "The harness could not evaluate the patch")
        return replace(trajectory, outcome=False, grader=broke)
    if said in ("resolved", "unresolved"):
        return replace(trajectory, outcome=said == "resolved")
    return trajectory
