"""Survey what attempts did, and pool those that are at one task."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain

from msgspec.structs import replace

from classifiers.attempts.pools import Pool, PooledAttempt, Standing, pool_of
from classifiers.attempts.requests import needed_texts, same_task
from classifiers.attempts.work import Work, has_stalled, short_hash, work_of
from classifiers.facts.calls import Facts
from classifiers.facts.knowledge import Knowledge
from classifiers.matching.case import Case
from classifiers.records import Trajectory

_OWN_TOOLS = 3


def can_be_pooled(log: Trajectory, context: Knowledge) -> bool:
    """Whether the log names its task, and shows all that the attempt did."""
    named = log.task_id and (context.settings.attempts.pool_by_request or not log.task_derived)
    unseen = log.gaps or log.under_way or log.metadata.get("arguments_logged") is False
    return bool(named and log.messages and not unseen)


def survey(
    log: Trajectory, key: str, run: str, context: Knowledge
) -> tuple[tuple[PooledAttempt, Facts] | None, Collection[str]]:
    """An attempt as the others see it, with its facts; and the texts whose vectors that lacked."""
    try:
        case = Case(log, context)
        work = work_of(case)
    except Exception:  # Observing it will meet the same fault, and show it.
        return None, ()
    said = [(message.role, message.content) for message in log.messages]
    done = [(call.name, call.arguments, call.raw, call.result) for call in log.calls]
    content, standing = short_hash((log.model, said, done)), _standing(case, work)
    attempt = PooledAttempt(key, run, content, log.trial, standing, work, not log.references)
    return (attempt, case.facts), case.meanings.pending


def pools_of(
    tasks: Iterable[tuple[str, Sequence[PooledAttempt]]],
    weights: Mapping[str, float],
    context: Knowledge,
    marked: Collection[str] = (),
) -> Iterator[tuple[Sequence[PooledAttempt], Pool]]:
    """The attempts at each task, given after its suite, with their pool if it holds any evidence.

    `marked` has the ids of the attempts that a reviewer marked as the right way.
    """
    for attempts in chain.from_iterable(map(_same_tools, _same_tasks(tasks, context))):
        counted = [
            replace(one, standing="right_way") if one.id in marked else one
            for one in attempts
            if context.settings.attempts.use or one.id in marked
        ]
        pool = pool_of(counted, weights)
        if pool.tallies.keys() - {"failed"}:
            yield attempts, pool


def _same_tasks(
    tasks: Iterable[tuple[str, Sequence[PooledAttempt]]], context: Knowledge
) -> Iterator[Sequence[PooledAttempt]]:
    """Runs that name no suite may mean different tasks by one id."""
    doubtful = []
    for suite, attempts in tasks:
        # One request of each run, whatever the order of import.
        ordered = [] if suite else sorted(attempts, key=lambda attempt: attempt.content)
        requests = {attempt.run: attempt.work.request for attempt in ordered}
        if len(requests) > 1 and (texts := needed_texts(requests)):
            doubtful.append((attempts, requests, texts))
        else:
            yield attempts
    context.prepare({text for *_, texts in doubtful for text in texts})
    for attempts, requests, _ in doubtful:
        for runs in map(set, same_task(requests, context)):
            yield [one for one in attempts if one.run in runs]


def _same_tools(attempts: Sequence[PooledAttempt]) -> list[Sequence[PooledAttempt]]:
    """Runs that worked with sets of tools which hardly overlap were not offered the same ones."""
    tools: dict[str, set[str]] = {}
    for one in attempts:
        tools.setdefault(one.run, set()).update(one.work.tools)
    groups: list[tuple[set[str], set[str]]] = []
    for run in sorted(tools, key=lambda run: (-len(tools[run]), sorted(tools[run]))):
        own = tools[run]
        fits = (g for g in groups if len(own - g[1]) < max(_OWN_TOOLS, 0.6 * len(own)))
        if (group := next(fits, None)) is None:
            groups.append(({run}, own))
        else:
            group[0].add(run)
    return [[one for one in attempts if one.run in runs] for runs, _ in groups]


def _standing(case: Case, work: Work) -> Standing:
    log = case.trajectory
    if log.excluded or (log.error and not log.outcome):
        return "none"
    if log.outcome is None:
        return "none" if has_stalled(case, work) else "open"
    return "passed" if log.outcome else "failed"
