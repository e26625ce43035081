"""The HTTP side: take a request, put it on disk, and only then acknowledge it."""

import hmac
import sqlite3
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from hashlib import blake2b
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from uvicorn.protocols.http.h11_impl import H11Protocol

from classifiers.text.literals import as_text
from workbench.importers.base.shapes import Json, decoded, first
from workbench.importers.formats.traces.conventions import is_agent_work
from workbench.importers.formats.traces.otel import SESSION_KEYS
from workbench.live import protocol
from workbench.live.protocol import JSON, PROTOBUF, Batch, Refusal, Signal
from workbench.live.settings import Listening, is_loopback
from workbench.live.spool import ReceivedTrace, Spool
from workbench.masking import may_hold_secrets, secrets_in, with_masks

_SIGNALS: dict[str, Signal] = {"/v1/traces": "traces", "/v1/logs": "logs"}
_GRPC_GREETING = b"PRI * HTTP/2.0"
_NO_GRPC = (
    "A sender speaks gRPC, which is refused. Set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, or for"
    " Gemini CLI GEMINI_TELEMETRY_OTLP_PROTOCOL=http."
)
_AT_ONCE = 16
_RETRY_SECONDS = 2
_REMEMBERED_TRACES = 10_000
_UNNAMED_RUN = "traces"
_LONGEST_NAME = 200


class Receiver:
    """The endpoints `/v1/traces` and `/v1/logs`, as an ASGI application in `app`."""

    def __init__(self, spool: Spool, settings: Listening, say: Callable[[str], None]) -> None:
        """`say` gets each kind of thing that was refused or ignored, once."""
        self._spool = spool
        self._settings = settings
        self._say = say
        self._said: set[object] = set()
        self._lock = threading.Lock()
        self._in_flight = 0
        self._masker = _Masker(spool.salt()) if settings.options.mask else None
        self.app = Starlette(routes=[Route("/{path:path}", self._post, methods=["POST"])])

    def http(self) -> type[H11Protocol]:
        """The server's protocol. gRPC opens with a greeting that never reaches an endpoint."""
        say_once = self._say_once

        class Http(H11Protocol):
            def data_received(self, data: bytes) -> None:
                if data.startswith(_GRPC_GREETING):
                    say_once("grpc", _NO_GRPC)
                    self.transport.close()
                else:
                    super().data_received(data)

        return Http

    def _say_once(self, kind: object, line: str) -> None:
        if kind not in self._said:
            self._said.add(kind)
            self._say(line)

    async def _post(self, request: Request) -> Response:
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        signal = _SIGNALS.get(request.url.path)
        self._in_flight += 1
        try:
            self._admit(request, media_type)
            body = await self._body(request)
            if request.url.path == "/v1/metrics":
                self._say_once("metrics", "Metrics are ignored: only traces and logs are read.")
                return Response(b"{}" if media_type == JSON else b"", media_type=media_type)
            if signal is None:
                raise Refusal(404, "Post to /v1/traces or /v1/logs.")
            encoding = request.headers.get("content-encoding", "").strip().lower()
            batch = await run_in_threadpool(self._take, body, encoding, signal, media_type)
        except Refusal as refusal:
            self._say_once(refusal.status, f"Refused a request ({refusal.status}): {refusal}")
            return _refused(refusal, media_type)
        finally:
            self._in_flight -= 1
        if batch.rejected:
            self._say_once("rejected", "Spans that lack a trace id or a span id are refused.")
        if batch.ignored:
            self._say_once(
                "ignored", "Log records that are of no prompt, model or tool are ignored."
            )
        return Response(protocol.acknowledgement(batch, signal, media_type), media_type=media_type)

    def _admit(self, request: Request, media_type: str) -> None:
        headers, token = request.headers, self._settings.token
        # A page can post to any address, and through a name of its own reach this one.
        foreign_name = not token and not is_loopback(request.url.hostname or "")
        if "origin" in headers or "sec-fetch-site" in headers or foreign_name:
            raise Refusal(403, "Requests from web pages, and to other host names, are refused.")
        given = headers.get("authorization", "").encode("latin-1")
        if token and not hmac.compare_digest(given, f"Bearer {token}".encode()):
            raise Refusal(401, "Send the listener's token as the header `Authorization: Bearer`.")
        if media_type not in (PROTOBUF, JSON):
            raise Refusal(415, f"The content type must be {PROTOBUF} or {JSON}.")
        if int(headers.get("content-length", 0)) > self._settings.body_bytes:
            raise protocol.too_large(self._settings.body_bytes)
        if self._in_flight > _AT_ONCE:
            raise Refusal(429, "Too many requests are being read at once.")

    async def _body(self, request: Request) -> bytes:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > self._settings.body_bytes:
                    raise protocol.too_large(self._settings.body_bytes)
        except ClientDisconnect:
            raise Refusal(400, "The body is cut short.") from None
        return bytes(body)

    def _take(self, body: bytes, encoding: str, signal: Signal, media_type: str) -> Batch:
        """One at a time, which bounds the memory that decoded requests take."""
        try:
            with self._lock:
                if self._spool.backlog() > self._settings.queue_bytes:
                    raise Refusal(429, "The queue of spans to import is full.")
                content = protocol.unpacked(body, encoding, self._settings.body_bytes)
                batch = protocol.read_batch(content, signal, media_type)
                self._spool.add(
                    [self._arrival(*trace) for trace in batch.traces.items()], time.time()
                )
        except (sqlite3.Error, OSError) as error:
            raise Refusal(503, f"The spans could not be written to disk: {error}.") from error
        except RecursionError:
            raise Refusal(400, "The body is nested too deeply.") from None
        return batch

    def _arrival(self, trace: str, pieces: list[Json]) -> ReceivedTrace:
        pieces = self._masker.masked(trace, pieces) if self._masker else pieces
        work = next(filter(is_agent_work, pieces), None)
        run = None
        if work:
            service = _name(work["attributes"].get("service.name"))
            named = service and not service.startswith("unknown_service")
            run = self._settings.options.run or (service if named else _UNNAMED_RUN)
        sessions = [
            (piece["start"] or 0, session)
            for piece in pieces
            if (session := _name(first(piece["attributes"], *SESSION_KEYS)))
        ]
        since, outermost = min(sessions) if sessions else (None, None)
        return ReceivedTrace(trace, pieces, run, outermost, since)


def _name(value: Any) -> str:
    return as_text(value).strip().strip('"')[:_LONGEST_NAME]


def _refused(refusal: Refusal, media_type: str) -> Response:
    headers = {"Retry-After": str(_RETRY_SECONDS)} if refusal.status in (429, 503) else {}
    if refusal.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    content = protocol.complaint(str(refusal), media_type)
    return Response(content, refusal.status, headers, PROTOBUF if media_type == PROTOBUF else JSON)


class _Masker:
    """Masks a trace's secrets alike in all its requests, so that equal values stay equal."""

    def __init__(self, salt: bytes) -> None:
        self._salt = salt
        self._known: OrderedDict[str, dict[str, str]] = OrderedDict()

    def masked(self, trace: str, pieces: list[Json]) -> list[Json]:
        masks = self._known.pop(trace, {})
        if may_hold_secrets(pieces):
            # An attribute holds JSON as text, and only decoded does it show its keys.
            for secret in secrets_in([pieces, list(_decoded_texts(pieces))]):
                tag = blake2b(secret.encode(), key=self._salt, digest_size=2).hexdigest()
                masks[secret] = masks[as_text([secret])[2:-2]] = f"[masked {tag}]"
        if masks:
            self._known[trace] = masks
            if len(self._known) > _REMEMBERED_TRACES:
                self._known.popitem(last=False)
        return list(with_masks(pieces, masks))


def _decoded_texts(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _decoded_texts(item)
    elif (inner := decoded(value)) is not value:
        yield inner
        yield from _decoded_texts(inner)
