"""Files of results among some logs: tables of outcomes, lists of passes, a judge's reasons."""

from typing import NamedTuple

from msgspec.structs import replace

from classifiers.records import Trajectory
from workbench.errors import WorkbenchError
from workbench.importers.base.entries import Task
from workbench.importers.base.limits import MEGABYTE
from workbench.importers.base.values import as_id, as_outcome
from workbench.importers.files.format import SHAPE_ERRORS
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import take_sample
from workbench.importers.formats.tables.mapping import NONE, Mapping, UnclearError, flag
from workbench.importers.formats.tables.rows import open_table
from workbench.importers.side_files.tasks import read_tasks

_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".parquet", ".xlsx")
WITHOUT_IT = f"or go on without it with {flag('outcome', NONE)}"
_LARGEST = 64 * MEGABYTE


class Verdicts(NamedTuple):
    """What a file says of tasks."""

    file: LogFile
    tasks: list[Task]
    only_passes: bool = False
    """True if it lists the passes and no failure."""
    doubt: UnclearError | None = None
    """Why its outcomes cannot be read as they are."""


def read_verdicts(file: LogFile, given: Mapping) -> Verdicts | None:
    """The outcomes in a file that is no log; None if it has none."""
    if not file.name.lower().endswith(_SUFFIXES) or file.size > _LARGEST:
        return None
    try:
        listed = _listed(file)
        entries = [] if listed else list(read_tasks(file, "outcomes", given))
        tasks = listed or [
            task
            for task in entries
            if isinstance(task, Task) and task.task_id and task.values.get("outcome") is not None
        ]
    except UnclearError as doubt:
        return Verdicts(file, [], doubt=doubt)
    except (WorkbenchError, EOFError, *SHAPE_ERRORS):
        return None
    only_passes = bool(listed) and all(task.values["outcome"] for task in listed)
    if not tasks and len(entries) > 1 and _has_outcomes(file):
        cause = (
            f"it holds outcomes and no task ids; name their column with {flag('task', 'COLUMN')}"
        )
        return Verdicts(file, [], doubt=UnclearError(file.label, f"{cause}, {WITHOUT_IT}"))
    return Verdicts(file, tasks, only_passes) if tasks else None


def _has_outcomes(file: LogFile) -> bool:
    table = open_table(take_sample(file))
    return bool(table and "success" in table.guess.columns)


def _listed(file: LogFile) -> list[Task]:
    """The ids under keys such as `passed` and `failed_tasks`."""
    tasks = []
    for key, ids in (file.lone_object() or {}).items():
        words = key.lower().replace("-", "_").split("_")
        outcome = (
            as_outcome(words[0])
            if set(words[1:]) <= {"ids", "tasks", "task", "instances"}
            else None
        )
        if (
            outcome is not None
            and isinstance(ids, list)
            and all(type(i) in (str, int) for i in ids)
        ):
            tasks += [Task({"outcome": outcome}, as_id(task)) for task in ids]
    return tasks


def with_verdict(trajectory: Trajectory, task: Task) -> Trajectory:
    """A log's own outcome stands. The file's reason explains a failure that has no other."""
    outcome = task.values.get("outcome") if trajectory.outcome is None else trajectory.outcome
    return replace(
        trajectory,
        outcome=outcome,
        reward=task.values.get("reward") if trajectory.reward is None else trajectory.reward,
        scores=task.values.get("scores", {}) | trajectory.scores,
        grader=trajectory.grader or (None if outcome else task.values.get("grader")),
    )
