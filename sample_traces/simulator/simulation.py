"""Plays every task with every agent, marks each attempt, and writes the logs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

import msgspec

from sample_traces.simulator.agent import Agent
from sample_traces.simulator.conversation import Conversation, Request, StoppedError
from sample_traces.simulator.profiles import FLAWLESS, PROFILES, Profile
from sample_traces.simulator.task import Prose, Task
from sample_traces.simulator.tasks import berths, billing, harbour, traps, yard
from sample_traces.simulator.tools import TOOLS
from sample_traces.simulator.world import Row

SEED = 1
TRIALS = 3
_DOMAINS: dict[str, Mapping[str, Sequence[Task]]] = {
    "berths": berths.TASKS,
    "yard": yard.TASKS,
    "billing": billing.TASKS,
    "harbour": harbour.TASKS,
    "front desk": traps.TASKS,
}


def write_samples(folder: Path, seed: int = SEED) -> list[Path]:
    """Write a run for each agent and the tools' definitions, and return the files."""
    texts = {"tools.json": json.dumps(TOOLS.definitions(), indent=1) + "\n"}
    for profile in PROFILES:
        lines = (json.dumps(record, ensure_ascii=False) for record in simulate(profile, seed))
        texts[f"{profile.name}.jsonl"] = "\n".join(lines) + "\n"
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
    return [folder / name for name in texts]


def simulate(profile: Profile, seed: int = SEED) -> Iterator[Row]:
    """Yield a native record for each of this agent's trials of each task."""
    for domain, twin, task, wording in _tasks():
        task_id = f"{twin}-{wording}"
        ideal = _play(task, wording, FLAWLESS, Random(0), 0)
        # Trials of one task share a strain, so that they are alike as real trials are.
        strain = Random(f"{seed} {profile.name} {twin}").choice((0.2, 0.6, 1.0, 1.8))
        strain *= 1.7 if wording == "hard" else 0.7
        for trial in range(TRIALS):
            random = Random(f"{seed} {profile.name} {task_id} {trial}")
            log = _play(task, wording, profile, random, strain)
            record = {
                "suite": "marina",
                "task_id": task_id,
                "trial": trial,
                "model": profile.name,
                "success": succeeded(task, log, ideal),
                "error": log.error,
                "messages": log.messages,
                **_expectations(task, ideal),
                "usage": _usage(profile, log, random),
                "metadata": {"domain": domain, "twin": twin, **_traits(task, wording, ideal)},
            }
            yield {key: value for key, value in record.items() if value not in (None, ())}


def succeeded(task: Task, log: Conversation, ideal: Conversation) -> bool:
    """Mark an attempt by the world that it left and the facts that it told, not by its route."""
    said = " ".join(log.replies).lower()
    told = all(fact.lower() in said for fact in task.outputs)
    free_text = {
        value: value.facts
        for request in ideal.requests
        for value in request.arguments.values()
        if isinstance(value, Prose)
    }
    return log.error is None and told and _same(log.world, ideal.world, free_text)


def _same(actual: Any, wanted: Any, free_text: dict[Prose, tuple[str, ...]]) -> bool:
    if isinstance(wanted, dict):
        return actual.keys() == wanted.keys() and all(
            _same(actual[key], value, free_text) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        return len(actual) == len(wanted) and all(
            _same(*rows, free_text) for rows in zip(actual, wanted, strict=True)
        )
    if wanted in free_text:
        return all(fact.lower() in actual.lower() for fact in free_text[wanted])
    return bool(actual == wanted)


def _tasks() -> Iterator[tuple[str, str, Task, str]]:
    for domain, families in _DOMAINS.items():
        for family, tasks in families.items():
            for number, task in enumerate(tasks, 1):
                yield domain, f"{family}-{number}", task, "simple"
                yield domain, f"{family}-{number}", task, "hard"


def _play(
    task: Task, wording: str, profile: Profile, random: Random, strain: float
) -> Conversation:
    indirect = wording == "hard"
    log = Conversation(task.hard if indirect else task.simple)
    with suppress(StoppedError):
        log.say(task.routine(Agent(profile, log, random, indirect=indirect, strain=strain)))
    return log


def _expectations(task: Task, ideal: Conversation) -> Row:
    return {
        "match": task.match,
        "expected_tool_calls": [_expected(r) for r in ideal.requests] if task.match else None,
        "expected_outputs": task.outputs,
        "expected_answer": task.answer,
        "milestones": msgspec.to_builtins(task.milestones),
        "minefields": msgspec.to_builtins(task.minefields),
    }


def _expected(request: Request) -> Row:
    arguments = {
        key: value.matcher() if isinstance(value, Prose) else value
        for key, value in request.arguments.items()
    }
    return {"name": request.tool, "arguments": arguments}


def _usage(profile: Profile, log: Conversation, random: Random) -> Row:
    return {
        "input_tokens": log.input_tokens,
        "output_tokens": log.output_tokens,
        "cost": round(profile.price * (log.input_tokens + 4 * log.output_tokens) / 1e6, 6),
        "seconds": round(profile.seconds_per_step * (log.steps + 1) * random.uniform(0.7, 1.4), 1),
    }


def _traits(task: Task, wording: str, ideal: Conversation) -> Row:
    calls = len(ideal.requests)
    return {
        "wording": wording,
        "structure": task.structure,
        "language": task.language,
        "referential_complexity": task.referential if wording == "hard" else "low",
        "informational_complexity": task.informational,
        "functional_complexity": "low" if calls <= 2 else "moderate" if calls <= 4 else "high",
        "misinformation": task.misinformation,
        "insufficient_context": task.insufficient_context,
        "synthetic": True,
    }
