"""τ-bench result files: a list of `{task_id, trial, reward, info, traj}`."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from classifiers.records import ExpectedCall, Policy, Reference, Setup, Trajectory
from classifiers.text.literals import as_text, parse_arguments
from workbench.importers.base.entries import Entry
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import Json, first, fold, listed, objects
from workbench.importers.base.values import as_id, as_number, outcome_of
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.messages import read_messages
from workbench.importers.files.format import Format, each
from workbench.importers.files.logfile import LogFile

_DEFAULT_STEP_LIMIT = 30
_FILE_NAME = re.compile(
    r"(?:tool-calling|act|react|few-shot)-(?P<agent>.+)-[\d.]+_range_.*_user-(?P<user>.+)-\w+_\d+"
)
_POLICY_TITLE = re.compile(r"\b(\w+) agent policy", re.IGNORECASE)
_STOP_TOKEN = re.compile(r"###[A-Z_-]+###")
_HANDOVER = re.compile(r"transfer|escalat|hand_?(?:off|over)", re.IGNORECASE)


def _read(file: LogFile, options: ImportOptions) -> Iterator[Entry]:
    named = _FILE_NAME.fullmatch(file.stem)
    models = (named["agent"], named["user"]) if named else ("", "")
    # A crashed run has no conversation to tell its domain by, so it takes the file's.
    domain = next(filter(None, (d for d in each(file, _domain) if isinstance(d, str))), "")
    yield from each(file, partial(_trajectory, domain, *models))


def _domain(record: Any) -> str | None:
    for message in objects(fold(record).get("traj"))[:1]:
        title = _POLICY_TITLE.search(as_text(message.get("content"))[:200])
        return title.group(1).lower() if title else "-"
    return None


def _trajectory(domain: str, model: str, user_model: str, raw: Any) -> Trajectory:
    record = fold(raw)
    info = fold(record.get("info"))
    task = fold(info.get("task"))
    conversation = read_messages(listed(record["traj"]))
    reward = as_number(record.get("reward"))
    actions = task.get("actions")
    return conversation.trajectory(
        task_id=as_id(record.get("taskid")),
        trial=int(as_number(record.get("trial")) or 0),
        suite=f"tau-bench/{domain}".rstrip("/-"),
        model=model,
        outcome=outcome_of(reward),
        reward=reward,
        error=as_text(info.get("error")) or _step_limit(conversation, info),
        executed=True,
        references=() if actions is None else (_reference(actions),),
        match="effects",
        policy=Policy(whole_phrases=False),
        expected_outputs=tuple(map(as_text, listed(task.get("outputs")))),
        setup=Setup(user_script=as_text(task.get("instruction")), user_model=user_model),
    )


def _reference(actions: Any) -> Reference:
    return Reference(
        tuple(
            ExpectedCall(as_text(a["name"]), parse_arguments(first(a, "kwargs", "arguments"))[0])
            for a in objects(actions)
        )
    )


def _step_limit(conversation: Conversation, info: Json) -> str | None:
    """A run ends by the user's stop token, by a handover, or else by using up its steps."""
    messages, calls = conversation.messages, conversation.calls
    if not messages or _STOP_TOKEN.search(messages[-1].content):
        return None
    if calls and calls[-1].message >= len(messages) - 2 and _HANDOVER.search(calls[-1].name):
        return None
    steps = sum(message.role == "assistant" for message in messages)
    never_scored = info.get("rewardinfo", True) is None
    if steps >= _DEFAULT_STEP_LIMIT or never_scored:
        return f"Step limit reached after {steps} steps"
    return None


FORMAT = Format(
    "tau-bench",
    "τ-bench",
    sniff=lambda sample: sample.has("traj", "task_id", "reward", "info"),
    read=_read,
    independent=True,
)
