"""OTLP over HTTP: a request's body as the pieces of traces, and the body of the answer."""

import base64
import binascii
import re
import zlib
from collections import defaultdict
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import msgspec
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from workbench.importers.base.entries import RecordError
from workbench.importers.base.limits import MEGABYTE
from workbench.importers.base.shapes import Json, fold, listed, objects
from workbench.importers.files.decoding import decode
from workbench.importers.files.format import SHAPE_ERRORS, shape_fault
from workbench.importers.formats.traces.envelopes import losses, span_error
from workbench.importers.formats.traces.otel import find_pieces

PROTOBUF = "application/x-protobuf"
JSON = "application/json"
Signal = Literal["traces", "logs"]
_HEX = re.compile(r"[0-9a-fA-F]{16}|[0-9a-fA-F]{32}")
_NO_IDS = "a span needs a trace id and a span id"


class Refusal(Exception):
    """A request that is not taken, with its HTTP status."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Batch(NamedTuple):
    """What one request holds."""

    traces: dict[str, list[Json]]
    """Spans and log records, in the importer's plain shape, by their trace's id."""
    rejected: int = 0
    """Spans that lack their ids."""
    ignored: int = 0
    """Log records that are of no prompt, model or tool."""


def too_large(limit: int) -> Refusal:
    """The refusal of a body past the limit."""
    return Refusal(
        413, f"The body is larger than the limit of {limit / MEGABYTE:g} MB, packed or unpacked."
    )


def unpacked(body: bytes, encoding: str, limit: int) -> bytes:
    """A body without its compression. No more than the limit is ever unpacked."""
    if encoding in ("", "identity"):
        return body
    if encoding not in ("gzip", "deflate"):
        raise Refusal(415, "The content encoding must be gzip, deflate or none.")
    content = bytearray()
    while body:
        unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
        try:
            content += unpacker.decompress(body, limit + 1 - len(content))
        except zlib.error:
            raise Refusal(400, f"The body is not valid {encoding}.") from None
        if len(content) > limit:
            raise too_large(limit)
        if not unpacker.eof:
            raise Refusal(400, f"The {encoding} body is cut short.")
        body = unpacker.unused_data
    return bytes(content)


def read_batch(body: bytes, signal: Signal, media_type: str) -> Batch:
    """Decode a request. Raises `Refusal` if it is not OTLP."""
    try:
        if media_type == JSON:
            return _of_json(decode(body) if body.strip() else {}, signal)
        if signal == "logs":
            return _of_json(MessageToDict(ExportLogsServiceRequest.FromString(body)), signal)
        return _of_protobuf(ExportTraceServiceRequest.FromString(body))
    except DecodeError:
        cause = "it is not a protobuf message of that kind"
    except RecordError as error:
        cause = str(error)
    except SHAPE_ERRORS as error:
        cause = shape_fault(error)
    raise Refusal(400, f"The body is no OTLP export of {signal}: {cause}.")


def acknowledgement(batch: Batch, signal: Signal, media_type: str) -> bytes:
    """The body of the answer to a request that was taken."""
    answer: Any = ExportLogsServiceResponse() if signal == "logs" else ExportTraceServiceResponse()
    if batch.rejected:
        answer.partial_success.rejected_spans = batch.rejected
        answer.partial_success.error_message = _NO_IDS
    return (
        msgspec.json.encode(MessageToDict(answer))
        if media_type == JSON
        else answer.SerializeToString()
    )


def complaint(reason: str, media_type: str) -> bytes:
    """The body of a refusal: a `google.rpc.Status` with only its message."""
    if media_type != PROTOBUF:
        return msgspec.json.encode({"message": reason})
    # This message keeps its text in the same field, which spares a dependency.
    return bytes(ExportTracePartialSuccess(error_message=reason).SerializeToString())


def _of_json(export: Any, signal: Signal) -> Batch:
    key = "resourceSpans" if signal == "traces" else "resourceLogs"
    resources = fold(export).get(key.lower(), [] if export == {} else None)
    if not isinstance(resources, list):
        raise RecordError(f"it has no list `{key}`")
    traces: dict[str, list[Json]] = defaultdict(list)
    for trace, piece in find_pieces({key: resources}):
        piece |= {name: _as_hex(piece[name]) for name in ("id", "parent") if name in piece}
        traces[_as_hex(trace)].append(piece)
    outer, inner = ("scopespans", "spans") if signal == "traces" else ("scopelogs", "logrecords")
    scopes = (scope for resource in objects(resources) for scope in objects(resource.get(outer)))
    sent = sum(len(listed(scope.get(inner))) for scope in scopes)
    unread = max(sent - sum(map(len, traces.values())), 0)
    return Batch(traces, unread) if signal == "traces" else Batch(traces, 0, unread)


def _as_hex(identifier: str) -> str:
    """The specification asks for hex, and protobuf's own JSON gives base64."""
    if not _HEX.fullmatch(identifier):
        with suppress(binascii.Error, ValueError):
            if len(raw := base64.b64decode(identifier, validate=True)) in (8, 16):
                return raw.hex()
    return identifier.lower()


def _of_protobuf(export: Any) -> Batch:
    """Going through protobuf's JSON would take several times as long as all the rest."""
    traces: dict[str, list[Json]] = defaultdict(list)
    rejected = 0
    for source in export.resource_spans:
        resource = _attributes(source.resource.attributes)
        for span in (span for scope in source.scope_spans for span in scope.spans):
            if not (any(span.trace_id) and any(span.span_id)):
                rejected += 1
                continue
            attributes = _attributes(span.attributes)
            events = [{"event.name": e.name, **_attributes(e.attributes)} for e in span.events]
            status = {"status": {"code": span.status.code, "message": span.status.message}}
            piece = {
                "id": span.span_id.hex(),
                "parent": span.parent_span_id.hex(),
                "name": span.name,
                "start": span.start_time_unix_nano / 1e9,
                "end": span.end_time_unix_nano / 1e9,
                "error": span_error(status, attributes, events),
                "attributes": resource | attributes,
                "events": events,
                **losses(span.flags, span.dropped_attributes_count),
            }
            traces[span.trace_id.hex()].append(piece)
    return Batch(traces, rejected)


def _attributes(pairs: Any) -> Json:
    return {pair.key: pair.value.string_value or _value(pair.value) for pair in pairs}


def _value(value: Any) -> Any:
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [_value(item) for item in value.array_value.values]
    if kind == "kvlist_value":
        return _attributes(value.kvlist_value.values)
    if kind == "bytes_value":
        return base64.b64encode(value.bytes_value).decode()
    return getattr(value, kind) if kind else None
