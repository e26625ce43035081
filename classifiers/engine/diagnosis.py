"""The library's way through: compare the attempts, observe each trajectory, and decide."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from classifiers.attempts.evidence import AttemptEvidence, evidence_for
from classifiers.attempts.pooling import can_be_pooled, pools_of, survey
from classifiers.attempts.weights import Ballot, run_weights
from classifiers.engine.context import Context
from classifiers.engine.deciding import decide
from classifiers.engine.observation import Observation
from classifiers.engine.observing import observe
from classifiers.engine.rulings import NO_RULING, entry_of, rule_on
from classifiers.facts.calls import Facts
from classifiers.findings import Diagnosis
from classifiers.records import Trajectory

Result = TypeVar("Result")


def diagnose_all(
    trajectories: Iterable[Trajectory],
    context: Context | None = None,
    runs: Sequence[str] | None = None,
) -> Iterator[Diagnosis]:
    """Diagnose trajectories as one workspace would, and give the diagnoses in their order.

    Attempts at one task are evidence for one another, and findings name them by their index.
    `runs` has each trajectory's run; without it each model is one.
    """
    context, logs = context or Context(), list(trajectories)
    runs = [log.model for log in logs] if runs is None else runs
    observed = observe_all(logs, runs, context)
    entries = list(map(entry_of, observed, logs, runs))
    rulings = rule_on(Counter(entries), context.settings.muted)
    for one, entry in zip(observed, entries, strict=True):
        yield decide(one, context, rulings.get(entry, NO_RULING))


def observe_all(
    logs: Sequence[Trajectory], runs: Sequence[str], context: Context
) -> list[Observation]:
    """Observe each trajectory, with the evidence of the other attempts at its task."""
    facts, evidence = _compare(logs, runs, context)

    def observed(index: int) -> tuple[Observation, Iterable[str]]:
        found = observe(logs[index], context, evidence.get(index), facts.get(index))
        return found, found.pending

    return list(_embedding(observed, range(len(logs)), context).values())


def _compare(
    logs: Sequence[Trajectory], runs: Sequence[str], context: Context
) -> tuple[dict[int, Facts], dict[int, AttemptEvidence]]:
    tasks = defaultdict(list)
    for index, log in enumerate(logs if context.settings.attempts.use else ()):
        if can_be_pooled(log, context):
            tasks[log.suite, log.task_id].append(index)
    shared = {
        task: members
        for task, members in tasks.items()
        if len(members) > 1 and not all(logs[index].references for index in members)
    }
    wanted = [index for members in shared.values() for index in members]
    surveyed = _embedding(lambda i: survey(logs[i], str(i), runs[i], context), wanted, context)
    known = {index: found for index, found in surveyed.items() if found}
    attempts = [
        (suite, [known[index][0] for index in members if index in known])
        for (suite, _), members in shared.items()
    ]
    weights = run_weights(
        [
            Ballot(one.run, one.content, one.trial, one.work.way)
            for one in at
            if one.standing == "open"
        ]
        for _, at in attempts
    )
    evidence = {
        int(one.id): found
        for group, pool in pools_of(attempts, weights, context)
        for one in group
        if one.held
        and (found := evidence_for(one.work, one.content, pool, weights.get(one.run, 1)))
    }
    return {index: found[1] for index, found in known.items()}, evidence


def _embedding(
    work: Callable[[int], tuple[Result, Iterable[str]]], indices: Iterable[int], context: Context
) -> dict[int, Result]:
    """Do some work on each trajectory, and again where it lacked vectors, once they are made."""
    results: dict[int, Result] = {}
    while indices:
        pending = {}
        for index in indices:
            results[index], pending[index] = work(index)
        indices = [index for index, texts in pending.items() if texts]
        context.prepare({text for texts in pending.values() for text in texts})
    return results
