"""OpenTelemetry log records, in which GenAI instrumentations send a span's messages."""

from collections.abc import Iterator
from typing import Any

from classifiers.text.literals import as_text
from workbench.importers.base.shapes import Json, decoded, dig, fold, listed, objects
from workbench.importers.base.values import moment
from workbench.importers.formats.traces.assistants import span_of_event
from workbench.importers.formats.traces.envelopes import attribute_map, unwrapped


def find_log_records(value: Any) -> Iterator[tuple[str, Json]]:
    """Each GenAI event in a record of an OTLP logs export, with its trace's id."""
    for item in map(fold, listed(decoded(value))):
        for resource in objects(item.get("resourcelogs")):
            origin = attribute_map(dig(resource, "resource", "attributes"))
            for scope in objects(fold(resource).get("scopelogs")):
                records = objects(fold(scope).get("logrecords"))
                yield from filter(None, (_piece(record, origin) for record in records))


def _piece(raw: Json, origin: Json) -> tuple[str, Json] | None:
    record = fold(raw)
    attributes = attribute_map(record.get("attributes"))
    name = as_text(record.get("eventname") or attributes.get("event.name"))
    time = moment(record.get("timeunixnano")) or moment(record.get("observedtimeunixnano"))
    if not name.startswith("gen_ai."):
        named = as_text(attributes.get("event.name")) or name
        return span_of_event(named, origin | attributes, time)
    if not record.get("traceid"):
        return None
    body = decoded(unwrapped(record.get("body")))
    return as_text(record["traceid"]), {
        "id": as_text(record.get("spanid")),
        "start": time,
        "attributes": origin
        | {k: v for k, v in attributes.items() if k.endswith(("conversation.id", "session.id"))},
        "event": {**attributes, **(body if isinstance(body, dict) else {}), "event.name": name},
    }


def with_log_records(pieces: list[Json]) -> list[Json]:
    """A trace's spans, each once and with its log records among its events."""
    # An exporter that retries sends a span or a record twice.
    spans = {piece["id"]: piece for piece in pieces if "event" not in piece}
    records = {as_text(piece): piece for piece in pieces if "event" in piece}
    for record in sorted(records.values(), key=lambda record: record["start"] or 0):
        span = spans.setdefault(record["id"], _implied_span(record))
        span["events"].append(record["event"])
    return list(spans.values())


def _implied_span(record: Json) -> Json:
    """Logs and traces are often exported apart, and the messages alone tell the whole exchange."""
    return {
        "id": record["id"],
        "parent": "",
        "name": "chat",
        "start": record["start"],
        "end": record["start"],
        "error": None,
        "attributes": {**record["attributes"], "gen_ai.operation.name": "chat"},
        "events": [],
    }
