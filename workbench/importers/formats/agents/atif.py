"""Harbor's Agent Trajectory Interchange Format, and logs that are shaped like it."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from msgspec.structs import replace

from classifiers.records import Role, Trajectory, Usage
from classifiers.text.literals import as_text
from workbench.importers.base.limits import MEGABYTE
from workbench.importers.base.shapes import Json, dig, first, fold, listed, objects, word
from workbench.importers.base.values import as_number, elapsed, moment, scalars, total
from workbench.importers.dialects.chat import read_request
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.messages import add_message
from workbench.importers.dialects.metering import is_cut_off, note_tokens, usage_of
from workbench.importers.dialects.parts import content_text
from workbench.importers.dialects.tools import read_catalogue
from workbench.importers.files.format import Format, each
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.agents import terminal
from workbench.importers.formats.agents.coding import disown_turn, exit_code_in, replayed
from workbench.importers.formats.chats.native import with_labels

_DEEPEST = 8
_FEWEST_OBSERVED = 2
_REFERENCE = re.compile(rb'"(?:trajectory_path|continued_trajectory_ref)"\s*:\s*"([^"\\]+)"')
_SPEAKERS: dict[Any, Role] = {"system": "system", "user": "user", "agent": "assistant"}


def _document(record: Json) -> Json:
    """The folded trajectory, which an exporter may have nested beside the task and its reward."""
    folded = fold(record)
    return folded if "steps" in folded else fold(folded.get("trajectory")) or folded


def _sniff(sample: Sample) -> bool:
    document = _document(sample.first)
    if as_text(document.get("schemaversion")).upper().startswith("ATIF"):
        return True
    steps = objects(listed(document.get("steps"))[:5])
    return bool(steps) and all("stepid" in s and word(s.get("source")) in _SPEAKERS for s in steps)


def _referenced(file: LogFile, path: Any) -> LogFile | None:
    """A file that a trajectory refers to. Only one in its own folder or below is ever opened."""
    written = PurePosixPath(as_text(path))
    outside = written.is_absolute() or ".." in written.parts
    return file.relative(written.name if outside else str(written)) if written.name else None


def _companions(file: LogFile) -> list[LogFile]:
    paths = (path.decode(errors="replace") for path in _REFERENCE.findall(file.head(64 * MEGABYTE)))
    return [found for path in paths if (found := _referenced(file, path))]


def read_trajectory(files: Sequence[LogFile], record: Json) -> Trajectory:
    """The trajectory in the first file's `record`, carried on through the other files."""
    opening = _document(record)
    reader = _StepReader(files[0], {files[0]})
    reader.add(opening)
    for file in files[1:]:
        reader.file = file
        reader.add(_document(file.document()))
    agent = fold(opening.get("agent"))
    conversation = reader.conversation
    trajectory = conversation.trajectory(
        task_id=as_text(opening.get("sessionid")),
        task_derived=True,
        model=reader.model or as_text(agent.get("modelname")),
        executed=True,
        catalogue=read_catalogue(reader.definitions),
        usage=reader.usage(),
        metadata=scalars({"agent": agent.get("name")}),
        gaps=("calls_unread",)
        if not conversation.calls and reader.observed >= _FEWEST_OBSERVED
        else (),
    )
    return trajectory if "steps" in fold(record) else _with_wrapper(trajectory, record)


def _with_wrapper(trajectory: Trajectory, record: Json) -> Trajectory:
    folded = fold(record)
    times = [folded.get("startedat"), first(folded, "endedat", "finishedat")]
    noise = (
        "trajectory",
        "taskname",
        "taskchecksum",
        "trialid",
        "startedat",
        "endedat",
        "finishedat",
    )
    labels = {key: value for key, value in record.items() if word(key) not in noise}
    if "taskname" in folded:
        labels["task_id"] = folded["taskname"]
    return replace(
        with_labels(trajectory, labels),
        started=moment(times[0]) or trajectory.started,
        usage=replace(trajectory.usage, seconds=elapsed(times) or trajectory.usage.seconds),
    )


def _gist(step: Json) -> tuple[Any, ...]:
    """What shows a step to be one that an earlier file has too. Ids may count from 1 in each."""
    return tuple(step.get(key) for key in ("source", "timestamp", "message", "toolcalls"))


def _typed(step: Json, result: Json) -> Json | None:
    """A terminal agent's step with the calls that its text holds, where it was saved raw."""
    text = step.get("message")
    if not isinstance(text, str) or step.get("iscopiedcontext"):
        return None
    written = terminal.typed_calls(text, content_text(result.get("content")))
    if written is None:
        return None
    calls = [{"function_name": name, "arguments": arguments} for name, arguments in written[1]]
    return step | {"message": written[0], "toolcalls": calls}


class _StepReader:
    """One agent's steps, through its continuations and down into its sub-agents."""

    def __init__(self, file: LogFile, opened: set[LogFile], depth: int = 0) -> None:
        self.file = file
        self.conversation = Conversation()
        self.definitions: list[Any] = []
        self.model = ""
        self.observed = 0
        """How many of the agent's steps have an observation, and no call to go with it."""
        self._handed_over = False
        self._agent_types: dict[str, str] = {}
        self._opened = opened
        self._depth = depth
        self._totals: list[Json] = []
        self._steps: list[Json] = []
        self._costs: list[Any] = []
        self._embedded: dict[str, Json] = {}
        self._sidechains: dict[str, _StepReader] = {}

    def add(self, document: Json) -> None:
        """Add a folded document's steps."""
        self.definitions += listed(dig(document, "agent", "tooldefinitions"))
        steps = objects(document["steps"])
        repeated = replayed(map(_gist, self._steps), map(_gist, steps))
        if any(step.get("source") == "agent" for step in steps[:repeated]):
            self._totals = self._totals[:-1]  # A resumed session's totals run from its start.
        else:
            repeated = 0
        self._steps = steps
        self._totals.append(fold(document.get("finalmetrics")))
        for place, inner in enumerate(objects(document.get("subagenttrajectories"))):
            self._embedded[as_text(first(inner, "trajectoryid", "sessionid")) or str(place)] = inner
        self._add_steps(steps[repeated:])
        for key in list(self._embedded):  # No step says where these ran.
            self._delegate({"trajectoryid": key})
        following = _referenced(self.file, document.get("continuedtrajectoryref"))
        if following and following not in self._opened:
            self._opened.add(following)
            self._totals.pop()  # A continuation's totals run from the very start.
            self._steps = []
            self.add(_document(following.document()))

    def usage(self) -> Usage:
        """The totals that it gives, or else those of its steps."""
        messages = self.conversation.messages
        counted = usage_of(messages)
        costs = [t.get("totalcostusd") for t in self._totals if "totalcostusd" in t] or self._costs
        known = [cost for value in costs if (cost := as_number(value)) is not None]
        inputs = total(t.get("totalprompttokens") for t in self._totals)
        outputs = total(t.get("totalcompletiontokens") for t in self._totals)
        return Usage(
            counted.input_tokens if inputs is None else inputs,
            counted.output_tokens if outputs is None else outputs,
            sum(known) if known else None,
            elapsed(message.started for message in messages),
        )

    def _add_steps(self, steps: list[Json]) -> None:
        resumed = bool(self.conversation.messages) or self._depth > 0
        for step in steps:
            extra = fold(step.get("extra"))
            if step.get("iscopiedcontext") and resumed:
                continue
            if extra.get("issidechain"):
                # The Claude Code adapter lists sub-agents' steps among the main agent's.
                name = as_text(extra.get("agentid")) or "sub-agent"
                inner = self._sidechains.setdefault(
                    name, _StepReader(self.file, self._opened, _DEEPEST)
                )
                inner._add_step(step, extra)
            else:
                self._close_sidechains()
                self._add_step(step, extra)
        self._close_sidechains()

    def _close_sidechains(self) -> None:
        for name, inner in self._sidechains.items():
            self.conversation.include(inner.conversation, self._agent_types.get(name, name))
        self._sidechains.clear()

    def _add_step(self, step: Json, extra: Json) -> None:
        conversation, time = self.conversation, moment(step.get("timestamp"))
        results = objects(dig(step.get("observation"), "results"))
        # Context copied from an earlier trajectory repeats calls that were counted there.
        requests = [] if step.get("iscopiedcontext") else listed(step.get("toolcalls"))
        if not requests and self._answers_earlier(step, extra, results):
            conversation.say("tool")
            for result in results or [{"content": step.get("message")}]:
                self._add_result(
                    result, extra, result.get("sourcecallid") or extra.get("toolcallid")
                )
            conversation.logged_at(time)
            return
        is_silent = not requests and bool(results) and step.get("source") == "agent"
        if is_silent and (written := _typed(step, results[0])):
            step, requests = written, written["toolcalls"]
        self._add_message(step, extra, requests, time)
        made = conversation.latest_calls()
        references = [
            ref for result in results for ref in objects(result.get("subagenttrajectoryref"))
        ]
        self._handed_over = bool(references) and step.get("source") == "system"
        if sum(map(self._delegate, references)) and made:
            conversation.say("tool")
        if made and len(results) == 1 and self._share_screen(made, results[0]):
            return
        self.observed += is_silent and not requests
        for result in results:
            if requests:
                self._add_result(
                    result, extra if len(results) == 1 else {}, result.get("sourcecallid")
                )
            elif text := content_text(result.get("content")):
                conversation.extend(f"[observation] {text}")

    def _add_message(
        self, step: Json, extra: Json, requests: list[Any], time: float | None
    ) -> None:
        conversation = self.conversation
        text, thought = step.get("message"), step.get("reasoningcontent") or ""
        if step.get("source") == "agent" and isinstance(text, str) and isinstance(thought, str):
            conversation.say("assistant", text, thought)
            for request in map(read_request, requests):
                conversation.call(request.name, request.arguments, request.id)
        else:
            message = {"role": step.get("source"), "content": text, "toolcalls": requests}
            add_message(conversation, {**message, "reasoning": thought})
            disown_turn(conversation)
            if self._handed_over and step.get("source") == "user":
                conversation.stamp(role="system")  # The summary that replaces the history.
        self.model = self.model or as_text(step.get("modelname"))
        if (metrics := step.get("metrics")) and not step.get("iscopiedcontext"):
            note_tokens(conversation, metrics)
            self._costs.append(fold(metrics).get("costusd"))
        if extra and is_cut_off(extra):
            conversation.stamp(cut_off=True)
        if time is not None:
            conversation.stamp(started=time)
            for index in conversation.latest_calls():
                conversation.amend(index, started=time)

    def _answers_earlier(self, step: Json, extra: Json, results: list[Json]) -> bool:
        """Some adapters give a call's result a step of its own, as if the agent had said it."""
        if step.get("iscopiedcontext") or not self.conversation.calls:
            return False
        ids = {as_text(r.get("sourcecallid")) for r in results} | {as_text(extra.get("toolcallid"))}
        if any(map(self.conversation.awaits, ids)):
            return True
        echoed = bool(results) and content_text(step.get("message")) in (
            "",
            content_text(results[0].get("content")),
        )
        return echoed and self.conversation.awaited > 0

    def _add_result(self, result: Json, step_extra: Json, call_id: Any) -> None:
        extra = step_extra | fold(result["extra"]) if "extra" in result else step_extra
        flag = first(extra, "toolresultiserror", "iserror")
        if flag is None and word(extra.get("execstatus")) in ("error", "failed", "timeout"):
            flag = True if not extra.get("execexitcode") else None
        text = content_text(result.get("content"))
        # The Claude Code adapter adds its own notes to a result, and keeps the original here.
        kept = fold(first(extra, "toolresultmetadata", "metadata")) if extra else {}
        if original := fold(kept.get("rawtoolresult")):
            text = content_text(original.get("content"))
            flag = original.get("iserror", flag)
        code = first(extra, "execexitcode", "exitcode", "returncode")
        code = code if type(code) is int else exit_code_in(text)
        # A command that has a status ran, and that status says the rest.
        error = None if flag is None or (code and flag) else bool(flag)
        index = self.conversation.answer(text, call_id, error=error, exit_code=code)
        if kept and index is not None:
            kind = as_text(self.conversation.calls[index].arguments.get("subagent_type"))
            if kind and (agent := as_text(dig(kept, "tooluseresult", "agentid"))):
                self._agent_types[agent] = kind

    def _share_screen(self, made: range, result: Json) -> bool:
        """A terminal agent types several commands and then reads one screen. Give each its part."""
        calls = self.conversation.calls
        typed = [index for index in made if "keystrokes" in calls[index].arguments]
        if not typed and (len(made) == 1 or result.get("sourcecallid")):
            return False
        screen, rest = content_text(result.get("content")), ""
        if typed:
            keys = [as_text(calls[index].arguments["keystrokes"]) for index in typed]
            outputs, rest = terminal.split_screen(keys, screen)
            parts = dict(zip(typed, outputs, strict=True))
        else:
            parts = {max(n for n in made if calls[n].name == calls[made[0]].name): screen}
        for index in made:
            self.conversation.settle(index, parts.get(index, rest or terminal.SHARED_SCREEN))
        return True

    def _delegate(self, reference: Json) -> bool:
        """Add the sub-agent that a reference names, if it is at hand."""
        key = as_text(first(reference, "trajectoryid", "sessionid"))
        document, file = self._embedded.pop(key, None), self.file
        found = _referenced(file, reference.get("trajectorypath"))
        if document is None and found and found not in self._opened:
            self._opened.add(found)
            document, file = _document(found.document()), found
        if not document or self._depth >= _DEEPEST:
            return False
        inner = _StepReader(file, self._opened, self._depth + 1)
        inner.add(document)
        # With one side's tools unlisted, the other's list would make its calls look invented.
        listed_tools = inner.definitions or [{"name": c.name} for c in inner.conversation.calls]
        self.definitions += listed_tools if self.definitions else []
        self.conversation.include(
            inner.conversation, as_text(dig(document, "agent", "name")) or "sub-agent"
        )
        return True


FORMAT = Format(
    "atif",
    "Harbor ATIF",
    sniff=_sniff,
    read=lambda file, options: each(file, partial(read_trajectory, [file])),
    companions=_companions,
)
