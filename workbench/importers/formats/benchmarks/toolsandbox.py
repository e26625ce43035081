"""The result folders of ToolSandbox and ASTRA-bench, with their own scores and tags."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from classifiers.records import Scalar, Setup, Trajectory
from classifiers.text.literals import as_text
from workbench.importers.base.entries import NO_LOG, Entry, Note, RecordError
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import dig, fold, listed, objects, word
from workbench.importers.base.values import outcome_of, scores
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.messages import read_messages
from workbench.importers.dialects.tools import read_catalogue
from workbench.importers.files.containers import FileError
from workbench.importers.files.format import Format, each
from workbench.importers.files.logfile import LogFile

_ROWS = "per_scenario_results"
_FOLDER = re.compile(r"(?:.*/)?agent_(.+)_user_(.+?)(?:_\d[\d_:T.-]{7,})?")
_GRADED_TAG = re.compile(r"(.+)_(low|moderate|high|yes|no)")


def _models(file: LogFile) -> tuple[str, str]:
    """The agent's and the user's model. A slash in either makes another level of folders."""
    named = _FOLDER.fullmatch("/".join(file.parts[-6:-1]))
    return (named[1], named[2]) if named else ("", "")


def _read(file: LogFile, options: ImportOptions) -> Iterator[Entry]:
    yield Note(file.label, "A scenario counts as passed only at a similarity of 1.")
    yield from each(file, partial(_trajectory, file), _ROWS)


def _trajectory(summary: LogFile, raw: Any) -> Trajectory:
    row = fold(raw)
    name = as_text(row["name"])
    crash = as_text(row.get("traceback") or row.get("exceptiontype")).strip().rpartition("\n")[2]
    request = fold(_document(summary, name, "openai_request.json"))
    entries = _document(summary, name, "conversation.json") or request.get("messages")
    conversation = read_messages(listed(entries), text_calls=False)
    _flag_exceptions(conversation, _document(summary, name, "execution_context.json"))
    model, user_model = _models(summary)
    logged = scores(raw)
    return conversation.trajectory(
        task_id=name,
        suite="astra-bench" if "tags" in row else "toolsandbox",
        model=model,
        outcome=outcome_of(logged.get("similarity")),
        reward=logged.get("similarity"),
        error=crash or (None if entries else NO_LOG),
        executed=True,
        catalogue=read_catalogue(request.get("tools")),
        scores=logged,
        setup=Setup(user_model=user_model),
        metadata=dict(map(_label, [*listed(row.get("categories")), *listed(row.get("tags"))])),
    )


def _document(summary: LogFile, scenario: str, name: str) -> Any:
    if "/" in scenario or "\\" in scenario or scenario == "..":
        raise RecordError("the scenario's name is no folder's name")
    file = summary.relative(f"trajectories/{scenario}/{name}")
    try:
        return file.document() if file else None
    except FileError as error:
        raise RecordError(str(error)) from error


def _flag_exceptions(conversation: Conversation, context: Any) -> None:
    """Only the sandbox's own table of messages says which calls raised."""
    raised: dict[str, list[bool]] = {}
    for row in objects(dig(context, "dbs", "sandbox")):
        if word(row.get("sender")) == "executionenvironment":
            flags = raised.setdefault(as_text(row.get("openaitoolcallid")), [])
            flags.append(bool(row.get("toolcallexception")))
    for index, call in enumerate(conversation.calls):
        if call.id and raised.get(call.id):
            conversation.amend(index, error=raised[call.id].pop(0))


def _label(tag: Any) -> tuple[str, Scalar]:
    """A tag such as `referential_complexity_high` carries a value; a category is a flag."""
    text = as_text(tag).lower()
    graded = _GRADED_TAG.fullmatch(text)
    if graded is None:
        return text, True
    return graded[1], graded[2] == "yes" if graded[2] in ("yes", "no") else graded[2]


FORMAT = Format(
    "toolsandbox",
    "ToolSandbox and ASTRA-bench",
    sniff=lambda sample: sample.has(_ROWS),
    read=_read,
    inside=_ROWS,
    companions=lambda file: file.glob("trajectories/*/*"),
    run_name=lambda file: _models(file)[0] or file.parts[-2],
)
