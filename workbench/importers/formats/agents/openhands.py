"""OpenHands' events: actions and observations before version 1, and the SDK's classes since.

They come as a list, as a file each, or under `history` in an evaluation's output.
"""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from classifiers.records import Role, Trajectory
from classifiers.text.literals import as_text
from workbench.importers.base.entries import Entry
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import Json, decoded, dig, first, fold, listed, objects
from workbench.importers.base.values import as_id, as_outcome, moment
from workbench.importers.dialects.chat import read_request
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.metering import is_cut_off, note_tokens, read_usage, usage_of
from workbench.importers.dialects.parts import content_text, error_flag, read_parts
from workbench.importers.dialects.tools import read_catalogue
from workbench.importers.files.format import Format, each, whole_file
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.agents.coding import patch_in, suite_of

_SDK_KINDS = ("SystemPromptEvent", "MessageEvent", "ActionEvent", "ObservationEvent")
_BOOKKEEPING = ("change_agent_state", "agent_state_changed", "null", "recall", "condensation")
_NOT_ARGUMENTS = (
    "thought",
    "is_confirmed",
    "confirmation_state",
    "security_risk",
    "hidden",
    "blocking",
    "is_input",
    "is_static",
    "impl_source",
    "cwd",
)


def _is_event(event: Json) -> bool:
    acted = ("action" in event and "args" in event) or (
        "observation" in event and "extras" in event
    )
    return "source" in event and (acted or event.get("kind") in _SDK_KINDS)


def _events(history: Any) -> list[Json]:
    """The oldest outputs pair each action with its observation."""
    return objects([event for entry in listed(history) for event in listed(entry)])


def _sniff(sample: Sample) -> bool:
    histories = (listed(first(record, "history", "events"))[:5] for record in sample.objects)
    return any(any(map(_is_event, _events(h))) for h in (sample.objects[:5], *histories))


def _read(file: LogFile, options: ImportOptions) -> Iterator[Entry]:
    opening = fold(getattr(next(file.items(), None), "value", None))
    return whole_file(file, of_events) if "source" in opening else each(file, _evaluated)


def _evaluated(raw: Json) -> Trajectory:
    record = fold(raw)
    trajectory = of_events(listed(first(record, "history", "events")))
    task_id, metrics = as_id(record.get("instanceid")), fold(record.get("metrics"))
    patch = dig(record, "testresult", "gitpatch")
    spent = metrics.get("accumulatedtokenusage")
    counted = read_usage([spent], metrics.get("accumulatedcost"), trajectory.usage.seconds)
    model = dig(record, "metadata", "llmconfig", "model") or dig(record, "metadata", "llm", "model")
    resolved = dig(record, "report", "resolved")
    error = as_text(record.get("error"))[:1000] or trajectory.error
    return replace(
        trajectory,
        task_id=task_id,
        suite=suite_of(task_id),
        model=as_text(model) or trajectory.model,
        outcome=as_outcome(resolved) if trajectory.messages else False,
        error=error or (None if trajectory.messages else "The attempt left no events"),
        patch=patch_in(patch) if isinstance(patch, str) else None,
        usage=counted if spent else replace(trajectory.usage, cost=counted.cost),
    )


def of_events(history: list[Any]) -> Trajectory:
    """The trajectory that some events make."""
    reader = _EventReader()
    for event in _events(history):
        before = len(reader.conversation.messages)
        (reader.add_sdk_event if "kind" in event else reader.add_event)(event)
        if len(reader.conversation.messages) > before:
            reader.conversation.logged_at(moment(event.get("timestamp")))
    conversation = reader.conversation
    return conversation.trajectory(
        model=conversation.model,
        error=reader.error,
        executed=True,
        catalogue=read_catalogue(reader.tools),
        usage=usage_of(conversation.messages, None, conversation.seconds),
        metadata={"agent": "openhands"},
    )


class _EventReader:
    def __init__(self) -> None:
        self.conversation = Conversation()
        self.tools: list[Any] = []
        self.error: str | None = None
        self._counted: set[str] = set()

    def add_event(self, event: Json) -> None:
        conversation, action = self.conversation, event.get("action")
        given, extras = event.get("args") or {}, fold(event.get("extras"))
        if extras.get("agentstate") == "error":
            self.error = as_text(extras.get("reason")) or "The run crashed"
        if first(event, "action", "observation") in _BOOKKEEPING:
            return
        if action == "system":
            conversation.say("system", as_text(given.get("content")))
            self.tools += listed(given.get("tools"))
        elif action in ("message", "finish"):
            text = (
                given.get("content")
                or given.get("final_thought")
                or given.get("thought")
                or event.get("message")
            )
            conversation.say(
                "user" if event.get("source") == "user" else "assistant", as_text(text)
            )
            self._note_response(fold(dig(event, "toolcallmetadata", "modelresponse")))
        elif action:
            self._add_action(event, given)
        else:
            code = (
                dig(extras, "metadata", "exitcode")
                if "metadata" in extras
                else extras.get("exitcode")
            )
            failed = event.get("observation") in ("error", "user_rejected") or None
            self._add_result(as_text(event.get("content")), event.get("cause"), failed, code)

    def _add_action(self, event: Json, given: Json) -> None:
        """The model's own call is kept beside the action that the harness made of it."""
        origin = fold(event.get("toolcallmetadata"))
        response = fold(origin.get("modelresponse"))
        choices = objects(response.get("choices"))
        requests = (
            read_request(r)
            for choice in choices
            for r in listed(dig(choice, "message", "toolcalls"))
        )
        request = next((r for r in requests if r.id == origin.get("toolcallid")), None)
        self.conversation.say("assistant", as_text(given.get("thought")))
        if request:
            self.conversation.call(request.name, request.arguments, event.get("id"))
        else:
            arguments = {
                k: v for k, v in given.items() if k not in _NOT_ARGUMENTS and v is not None
            }
            name = "bash" if event["action"] == "run" else event["action"]
            self.conversation.call(name, arguments, event.get("id"))
        self._note_response(response)

    def _note_response(self, response: Json) -> None:
        """Parallel calls are several actions from one response, whose tokens count once."""
        if response and (key := as_text(response.get("id"))) not in self._counted:
            self._counted |= {key} - {""}
            note_tokens(self.conversation, response.get("usage"))
            self.conversation.stamp(cut_off=any(map(is_cut_off, objects(response.get("choices")))))
            self.conversation.model = self.conversation.model or as_text(response.get("model"))

    def _add_result(self, text: str, call_id: Any, failed: bool | None, code: Any = None) -> None:
        conversation = self.conversation
        if not (conversation.awaits(as_text(call_id)) or conversation.awaited):
            conversation.say("system", text)
            return
        conversation.say("tool")
        index = conversation.answer(text, call_id, error=failed)
        if index is not None and type(code) is int and code != -1:
            conversation.amend(index, exit_code=code, error=None if code else failed)

    def add_sdk_event(self, event: Json) -> None:
        conversation, kind, call_id = self.conversation, event["kind"], event.get("toolcallid")
        if kind == "SystemPromptEvent":
            conversation.say("system", read_parts(event.get("systemprompt")).text)
        elif kind == "MessageEvent":
            message = fold(event.get("llmmessage"))
            role: Role = (
                "assistant"
                if event.get("source") == "agent"
                else "user"
                if event.get("source") == "user"
                else "system"
            )
            conversation.say(
                role,
                read_parts(message.get("content")).text,
                as_text(message.get("reasoningcontent")),
            )
        elif kind == "ActionEvent":
            request = read_request(event.get("toolcall"))
            if request.name == "finish":
                conversation.say("assistant", as_text(dig(decoded(request.arguments), "message")))
                return
            conversation.say(
                "assistant",
                read_parts(event.get("thought")).text,
                as_text(event.get("reasoningcontent")),
            )
            conversation.call(request.name or event.get("toolname"), request.arguments, call_id)
        elif kind == "ObservationEvent" and event.get("toolname") != "finish":
            seen = fold(event.get("observation"))
            text = content_text(first(seen, "content", "output") or None)
            self._add_result(text, call_id, error_flag(seen), seen.get("exitcode"))
        elif kind in ("AgentErrorEvent", "UserRejectObservation"):
            self._add_result(as_text(first(event, "error", "rejectionreason")), call_id, True)
        elif kind == "ConversationErrorEvent":
            self.error = f"{as_text(event.get('code'))}: {as_text(event.get('detail'))}"[:1000]


FORMAT = Format("openhands", "OpenHands", sniff=_sniff, read=_read)
