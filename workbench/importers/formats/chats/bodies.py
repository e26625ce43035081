"""Files whose records are API requests, API responses, pairs of them, or saved conversations."""

from collections.abc import Callable, Iterator
from typing import Any

from classifiers.records import Setup, Trajectory
from classifiers.text.literals import as_text
from workbench.importers.base.entries import Entry, RecordError
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import Json, decoded, first, fold, listed, objects, word
from workbench.importers.base.values import moment
from workbench.importers.dialects.messages import is_message, read_messages
from workbench.importers.dialects.metering import note_tokens, read_usage
from workbench.importers.dialects.payloads import (
    MESSAGE_LISTS,
    instructions,
    offered_tools,
    request_entries,
    response_entries,
)
from workbench.importers.dialects.responses import is_item
from workbench.importers.dialects.text_turns import holds_results
from workbench.importers.dialects.tools import prompt_catalogue, read_catalogue
from workbench.importers.files.format import Format, each
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.chats.labels import read_labels
from workbench.importers.formats.chats.native import read_native, with_labels

_REQUEST_KEYS = ("request", "responsescreateparams", "requestbody", "body", "params")
_RESPONSE_KEYS = ("response", "responsebody", "result")
_BODY_KEYS = frozenset(
    {*_REQUEST_KEYS, *_RESPONSE_KEYS, *MESSAGE_LISTS, "tools", "functions", "usage", "content"}
    | {"system", "instructions", "systeminstruction", "output", "choices", "candidates", "role"}
)


def _sides(raw: Any) -> tuple[Json, Json]:
    """A record's request and response, folded. Either may be empty, and both may be the record."""
    record = fold(raw)
    request = record if _history(record) else _body(first(record, *_REQUEST_KEYS))
    response = record if _is_response(record) else _body(first(record, *_RESPONSE_KEYS))
    return request, response if _is_response(response) else {}


def _body(value: Any) -> Json:
    """Batch files and proxies wrap a body once more."""
    body = fold(decoded(value))
    return fold(decoded(first(body, "body", "message"))) or body


def _history(body: Json) -> list[Any]:
    lists = (listed(decoded(body.get(key))) for key in MESSAGE_LISTS)
    return next((entries for entries in lists if any(map(is_message, entries[:3]))), [])


def _is_response(body: Json) -> bool:
    choices = objects(first(body, "choices", "candidates"))
    return (
        any(choice.keys() & {"message", "content", "finishreason"} for choice in choices)
        or (isinstance(body.get("output"), list) and any(map(is_message, body["output"])))
        or body.get("object") == "response"
        or ("stopreason" in body and ("output" in body or body.get("type") == "message"))
    )


def _dialect(raw: Any) -> str | None:
    """Which API a record comes from; None for no API, and for what the native format reads."""
    request, response = _sides(raw)
    entries = objects(_history(request))
    if "candidates" in response or ("contents" in request and entries):
        return "gemini"
    if "stopreason" in response:
        return "anthropic"
    if any("from" in entry for entry in entries):
        return "sharegpt"
    if (
        "output" in response
        or any(map(is_item, entries))
        or (entries and "input" in request and "messages" not in request)
    ):
        return "openai-responses"
    return "openai-chat" if response or (entries and "messages" not in fold(raw)) else None


def _trajectory(raw: Any) -> Trajectory:
    request, response = _sides(raw)
    entries = _history(request) or request_entries(request or fold(raw).get("input"))
    entries = [*entries, *(response_entries(response) if response else [])]
    if not entries:
        failure = _failure(response or fold(raw))
        if read_labels(labels := _labels(raw, is_response=False)).get("outcome") is None:
            raise RecordError(failure or "it holds no messages")
        return read_native(labels)
    catalogue = read_catalogue(offered_tools(request) or offered_tools(response))
    conversation = read_messages(entries, catalogue, text_calls=_has_episode(entries) or None)
    if response and conversation.messages[-1].role == "assistant":
        note_tokens(conversation, first(response, "usage", "usagemetadata"))
    trajectory = conversation.trajectory(
        started=moment(first(response, "created", "createdat")),
        model=as_text(first(response, "model", "modelversion") or request.get("model")),
        error=_failure(response) or None,
        catalogue=catalogue or prompt_catalogue(conversation.messages),
        usage=read_usage([first(response, "usage", "usagemetadata")]),
        setup=Setup(instructions=instructions(request) or instructions(response)),
    )
    return with_labels(trajectory, _labels(raw, is_response=_is_response(fold(raw))))


def _has_episode(entries: list[Any]) -> bool:
    """Whether a ShareGPT reply holds a whole episode. There, text is the only form a call has."""
    turns = (entry for entry in entries if isinstance(entry, dict) and entry.get("from") == "gpt")
    return any(holds_results(as_text(turn.get("value"))) for turn in turns)


def _labels(raw: Json, *, is_response: bool) -> Json:
    """The keys beside the bodies. A response's own are the API's bookkeeping, not the task's."""
    if is_response and not _history(fold(raw)):
        return {
            key: raw[key]
            for key in ("task_id", "trial", "success", "reward", "metadata")
            if key in raw
        }
    labels = {key: value for key, value in raw.items() if word(key) not in _BODY_KEYS}
    return {"task_id": labels.pop("custom_id"), **labels} if "custom_id" in labels else labels


def _failure(response: Json) -> str:
    error = response.get("error")
    return as_text(fold(error).get("message") or error or None)


def _read(file: LogFile, options: ImportOptions) -> Iterator[Entry]:
    return each(file, _trajectory)


def _sniffer(name: str) -> Callable[[Sample], bool]:
    def sniff(sample: Sample) -> bool:
        # A list of messages may hold whole responses, but it opens with a plain message.
        if is_message(sample.first) and not _is_response(fold(sample.first)):
            return False
        return any(_dialect(record) == name for record in sample.objects[:5])

    return sniff


FORMATS = tuple(
    Format(name, title, _sniffer(name), _read, independent=True, parse=_trajectory)
    for name, title in (
        ("gemini", "Gemini"),
        ("openai-responses", "OpenAI Responses"),
        ("anthropic", "Anthropic Messages"),
        ("sharegpt", "ShareGPT"),
        ("openai-chat", "OpenAI Chat"),
    )
)
