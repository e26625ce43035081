"""What the other attempts at a task give, once the references are taken away."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from benchmarks.figures.corpora import LOGS, Corpora, diagnosed, is_set_aside, read_logs, share
from classifiers import Diagnosis, Trajectory
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.batches import store_batch
from workbench.pipeline.scratch import scratch_workspace

CORPORA = {
    "airline models": ("tau-airline-models", "tau-bench/airline-tools.json"),
    "office": LOGS["office"],
    "terminal-bench": ("terminal-bench", None),
    "tau2-airline": LOGS["tau2-airline"],
    "tau-bench": LOGS["tau-bench"],
}

Logs = Sequence[tuple[str, Trajectory]]


class Case(NamedTuple):
    """A trajectory as logged, and its diagnoses with and without its reference."""

    log: Trajectory
    by_reference: Diagnosis | None
    found: Diagnosis
    solved: bool
    """Whether any attempt in its group passed."""


def report(corpora: Corpora) -> Iterator[str]:
    """With the others' outcomes and with none, for all the other attempts, for 7 and for 3."""
    yield "From the other attempts, on all tasks [on those set aside before tuning]"
    for name, (path, tools) in CORPORA.items():
        options = ImportOptions(tools=(str(corpora.data / tools),) if tools else ())
        logs = read_logs(corpora.data / path, options)
        referenced = any(log.references for _, log in logs)
        truth = [row.diagnosis for row in diagnosed(logs)] if referenced else [None] * len(logs)
        most = max(map(len, _by_task(logs))) - 1
        for others in (None, *(count for count in (7, 3) if count < most)):
            yield f"  {name}, {others or f'up to {most}'} other attempts"
            yield from _with_outcomes(cases(logs, truth, others, outcomes=True))
            yield from _without_outcomes(cases(logs, truth, others, outcomes=False))


def cases(
    logs: Logs, truth: Sequence[Diagnosis | None], others: int | None, outcomes: bool
) -> list[Case]:
    """Import the logs without references, with each task's attempts in random groups of a size."""
    batches: dict[str, dict[str, Trajectory]] = defaultdict(dict)
    solved: set[int] = set()
    shuffler = random.Random(0)
    for members in _by_task(logs):
        shuffler.shuffle(members)
        size = len(members) if others is None else others + 1
        for place, index in enumerate(members[: len(members) // size * size]):
            run, log = logs[index]
            group = members[place // size * size :][:size]
            if any(logs[other][1].outcome for other in group):
                solved.add(index)
            bare = replace(log, references=(), match=None, expected_outputs=())
            bare = bare if outcomes else replace(bare, outcome=None, reward=None, scores={})
            batches[run][str(index)] = replace(bare, task_id=f"{log.task_id}/{place // size}")
    with scratch_workspace() as workspace:
        store_batch(workspace, batches, "native")
        found = {int(one.source): one.diagnosis for one in workspace.snapshot().select().scan()}
    return [
        Case(logs[index][1], truth[index], found[index], index in solved) for index in sorted(found)
    ]


def _by_task(logs: Logs) -> list[list[int]]:
    tasks = defaultdict(list)
    for index, (_, log) in enumerate(logs):
        tasks[log.suite, log.task_id].append(index)
    return list(tasks.values())


def _with_outcomes(everything: list[Case]) -> Iterator[str]:
    failures = [case for case in everything if case.log.outcome is False]
    held = [case for case in failures if case.solved]
    yield f"    outcomes known: {len(held):,} of {len(failures):,} failures have a passing attempt"
    yield f"      with a root cause: {_both([(c, c.found.root_cause) for c in held])}"
    if any(case.by_reference for case in held):
        yield f"      at the reference's message: {_both([(c, _same_message(c)) for c in held])}"
    yield f"      passes flagged: {_flagged(everything, True)}"


def _without_outcomes(everything: list[Case]) -> Iterator[str]:
    yield f"    no outcomes: failures flagged: {_flagged(everything, False)}"
    yield f"      passes flagged: {_flagged(everything, True)}"


def _same_message(case: Case) -> bool:
    roots = case.found.root_cause, case.by_reference and case.by_reference.root_cause
    return bool(roots[0] and roots[1] and roots[0].message == roots[1].message)


def _flagged(everything: list[Case], outcome: bool) -> str:
    return _both([(c, c.found.verdict == "fail") for c in everything if c.log.outcome is outcome])


def _both(hits: Sequence[tuple[Case, object]]) -> str:
    aside = share(hit for case, hit in hits if is_set_aside(case.log))
    return f"{share(hit for _, hit in hits)} [{aside}]"
