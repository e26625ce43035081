"""Histories of several agents, which name the speaker in `name` or in `role` itself."""

import re
from collections.abc import Iterator
from typing import Any

from classifiers.records import Role, Setup, Trajectory
from classifiers.text.literals import as_text
from workbench.importers.base.entries import Entry
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import Json, fold, objects, word
from workbench.importers.base.values import as_id
from workbench.importers.dialects.chat import ROLES
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.messages import add_message
from workbench.importers.dialects.parts import content_text
from workbench.importers.files.format import Format, each, whole_file
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.agents.coding import exit_code_in
from workbench.importers.formats.chats.native import read_native, with_labels

_LISTS = ("history", "chathistory", "messages", "conversation")
_TURNS = ({"role", "content"}, {"role", "content", "name"})
_QUALIFIED = re.compile(r"(?>(.*?\S)\s*\()(.*)\)\s*", re.DOTALL)
_CODE = re.compile(r"```[ \t]*+(\w+)?[ \t]*\r?\n(.*?)\r?\n[ \t]*```", re.DOTALL)
_RAN = re.compile(r"exitcode: -?\d+ \(")
_EXECUTOR = re.compile(r"terminal|executor", re.IGNORECASE)
_SHELLS = ("sh", "bash", "shell")


def _history(record: Any) -> tuple[str, list[Json]]:
    folded = fold(record)
    key = next((key for key in _LISTS if isinstance(folded.get(key), list)), "")
    return key, objects(folded.get(key))


def _is_group(key: str, turns: list[Json]) -> bool:
    """Whether roles alone cannot say who spoke. One chat between a person and a model is none."""
    if not turns or not all("content" in t and isinstance(t.get("role"), str) for t in turns):
        return False
    if len({t["role"] for t in turns if word(t["role"]) not in ROLES}) > (key == "messages"):
        return not any(t.get("toolcalls") for t in turns)
    as_user, as_model = (
        {as_text(t.get("name")) for t in turns if t["role"] == role}
        for role in ("user", "assistant")
    )
    if "" in as_user | as_model:
        return False
    return bool(as_user & as_model) or (
        key != "messages"
        and (len(as_user) > 1 or turns[0]["role"] == "assistant")
        and bool(as_user)
    )


def _sniff(sample: Sample) -> bool:
    record = fold(sample.first)
    if record.keys() in _TURNS:
        return _is_group("history", objects(sample.objects))
    prompted = isinstance(record.get("systemprompt"), dict) and "history" in record
    return prompted or any(_is_group(*_history(record)) for record in sample.objects[:5])


def _read(file: LogFile, options: ImportOptions) -> Iterator[Entry]:
    if fold(getattr(next(file.items(), None), "value", None)).keys() in _TURNS:
        return whole_file(file, lambda turns: read_group(objects(turns)).trajectory(executed=True))
    return each(file, _trajectory)


def _trajectory(record: Json) -> Trajectory:
    key, turns = _history(record)
    if not turns:
        return read_native(record)
    folded = fold(record)
    prompts = folded.get("systemprompt")
    prompts = prompts if isinstance(prompts, dict) else {}
    told = (key, "systemprompt", "question", "groundtruth", "questionid")
    labels = {name: value for name, value in record.items() if word(name) not in told}
    trajectory = read_group(turns).trajectory(
        task_id=as_id(folded.get("questionid")),
        executed=True,
        expected_answer=as_text(folded.get("groundtruth")) or None,
        setup=Setup(instructions="\n\n".join(f"# {n}\n{as_text(p)}" for n, p in prompts.items())),
    )
    return with_labels(trajectory, labels)


def read_group(turns: list[Json]) -> Conversation:
    """Read folded turns. Code that an executor ran is a call of the agent that wrote it."""
    conversation = Conversation()
    texts = [content_text(turn.get("content")) for turn in turns]
    speakers = [_speaker(turn) for turn in turns]
    if all(role != "user" for role, _ in speakers):
        # With no person among them, whoever opens the chat sets the task.
        opening = next((n for n, (role, _) in enumerate(speakers) if role == "assistant"), 0)
        speakers[opening] = ("user", speakers[opening][1])
    executed = _executed(texts)
    for index, (turn, text, (role, agent)) in enumerate(zip(turns, texts, speakers, strict=True)):
        conversation.agent = agent
        if _RAN.match(text) and conversation.calls and conversation.calls[-1].result is None:
            conversation.say("tool")
            conversation.settle(len(conversation.calls) - 1, text)
            conversation.amend(len(conversation.calls) - 1, exit_code=exit_code_in(text))
            conversation.stamp(agent=agent)
        elif agent and _EXECUTOR.search(agent) and index not in executed:
            conversation.say("system", text)
        else:
            add_message(
                conversation,
                {**turn, "role": role, "name": turn.get("name") if role == "tool" else None},
            )
            if index in executed and role == "assistant":
                conversation.add_call(*_call(text))
    return conversation


def _speaker(turn: Json) -> tuple[Role, str | None]:
    """In a group, the roles `user` and `assistant` only say whose view of the chat was saved."""
    written, name = as_text(turn.get("role")), as_text(turn.get("name"))
    role = ROLES.get(word(written))
    if role is None or (role == "assistant" and written.istitle() and not name):
        qualified = _QUALIFIED.fullmatch(written)
        return "assistant", qualified[1] if qualified else written
    if role in ("user", "assistant") and name and ROLES.get(word(name)) != "user":
        return "assistant", name
    return role, None


def _executed(texts: list[str]) -> set[int]:
    """The turns whose code ran: for each result, the latest turn with code since the last one."""
    executed, latest = set[int](), None
    for index, text in enumerate(texts):
        if _RAN.match(text):
            executed |= set() if latest is None else {latest}
            latest = None
        elif _CODE.search(text):
            latest = index
    return executed


def _call(text: str) -> tuple[str, Json]:
    blocks = _CODE.findall(text)
    source = "\n".join(code for _, code in blocks)
    if all(language in _SHELLS for language, _ in blocks):
        return "bash", {"command": source}
    return "python", {"code": source}


FORMAT = Format(
    "multi-agent",
    "Multi-agent history",
    sniff=_sniff,
    read=_read,
    parse=_trajectory,
)
