"""Find OpenTelemetry spans in each envelope: OTLP, Tempo, Jaeger, Zipkin, Phoenix or none."""

import re
from collections.abc import Iterator
from typing import Any

from classifiers.text.literals import as_text
from workbench.importers.base.shapes import Json, decoded, first, fold, listed, objects, word
from workbench.importers.base.values import as_number, moment

_NESTS = (
    *("resourcespans", "batches", "scopespans", "instrumentationlibraryspans", "spans"),
    *("data", "trace", "traces", "rawoteljson", "childspans", "children"),
)
_NAMESPACES = ("openinference", "llm", "tool", "gen_ai", "input", "output", "session", "exception")
_LEAVES = ("value", "arguments", "result", "parameters", "json_schema", "invocation_parameters")
_REMOTE_PARENT = 0x200
_WRAPPED = ("stringvalue", "boolvalue", "doublevalue", "bytesvalue")


def find_spans(value: Any, resource: Json | None = None) -> Iterator[tuple[str, Json]]:
    """Each span in a record, in one plain shape, with its trace's id."""
    for raw in listed(decoded(value)):
        item = fold(raw)
        inherited = attribute_map(fold(item.get("resource")).get("attributes")) or resource or {}
        context = fold(item.get("context"))
        trace = first(item, "traceid", "context.traceid") or context.get("traceid")
        span_id = first(item, "spanid", "context.spanid") or context.get("spanid")
        zipkin = "timestamp" in item and isinstance(item.get("tags"), dict)
        if isinstance(raw, list):
            yield from find_spans(raw, resource)
        elif trace and (span_id or zipkin) and item.keys() & {"name", "operationname"}:
            yield as_text(trace), _span(raw, item, as_text(span_id or item.get("id")), inherited)
        for key in _NESTS:
            if item.get(key):
                yield from find_spans(item[key], inherited)


def _span(raw: Json, item: Json, span_id: str, resource: Json) -> Json:
    attributes = attribute_map(first(item, "attributes", "spanattributes", "tags"))
    # A data frame has a column for each attribute.
    columns = {k.partition(".")[2]: v for k, v in raw.items() if k.startswith("attributes.")}
    attributes |= attribute_map(columns)
    if kind := item.get("spankind"):
        attributes.setdefault("openinference.span.kind", kind)
    events = [_event(event) for event in objects(first(item, "events", "spanevents", "logs"))]
    references = objects(item.get("references"))
    parent = first(item, "parentspanid", "parentid") or next(
        (r.get("spanid") for r in references), ""
    )
    start = moment(first(item, "starttimeunixnano", "starttimens", "starttime", "timestamp"))
    end = moment(first(item, "endtimeunixnano", "endtimens", "endtime"))
    if end is None and start is not None:
        end = start + (as_number(item.get("duration")) or 0) / 1e6
    return {
        "id": span_id,
        "parent": as_text(parent),
        "name": as_text(first(item, "name", "operationname")),
        "start": start,
        "end": end,
        "error": span_error(item, attributes, events),
        "attributes": resource | attributes,
        "events": events,
        **losses(as_number(item.get("flags")), as_number(item.get("droppedattributescount"))),
    }


def losses(flags: float | None, dropped: float | None) -> Json:
    """Whether a span's parent is in another process, and whether it lost attributes."""
    marks = {"remote": int(flags or 0) & _REMOTE_PARENT, "dropped": dropped}
    return {name: True for name, is_so in marks.items() if is_so}


def _event(event: Json) -> Json:
    attributes = attribute_map(first(event, "attributes", "fields"))
    return {
        "event.name": first(event, "name", "eventname") or attributes.get("event"),
        **attributes,
    }


def span_error(item: Json, attributes: Json, events: list[Json]) -> str | None:
    """What a folded span's status or its attributes say went wrong; None if nothing did."""
    status = fold(item.get("status"))
    code = first(status, "code", "statuscode") or first(item, "statuscode", "status")
    marks = (code, attributes.get("otel.status_code"), attributes.get("gen_ai.tool.status"))
    failed = code == 2 or any(word(mark).endswith("error") for mark in marks)
    if not (failed or attributes.get("error") in (True, "true") or attributes.get("error.type")):
        return None
    texts = [first(status, "message", "description"), item.get("statusmessage")]
    texts += [holder.get("exception.message") for holder in (attributes, *events)]
    texts += [attributes.get("otel.status_description"), attributes.get("error.type")]
    return as_text(next(filter(None, texts), None))


def attribute_map(attributes: Any) -> Json:
    """Attributes by dotted name, from a list of typed pairs, a flat object or a nested one."""
    attributes = decoded(attributes)
    if not isinstance(attributes, dict):
        return {
            as_text(pair.get("key")): unwrapped(pair.get("value")) for pair in objects(attributes)
        }
    flat: Json = {}
    for key, value in attributes.items():
        nested = key.partition(".")[0] in _NAMESPACES and key.rpartition(".")[2] not in _LEAVES
        if nested and isinstance(value, dict):
            flat |= attribute_map({f"{key}.{name}": inner for name, inner in value.items()})
        elif value is not None:
            flat[key] = value
    return flat


def unwrapped(value: Any) -> Any:
    """A plain value from OTLP's, which is wrapped in its type."""
    if not isinstance(value, dict):
        return value
    typed = fold(value)
    if "intvalue" in typed:
        digits = str(typed["intvalue"])
        return int(digits) if re.fullmatch(r"-?[0-9]{1,20}", digits) else typed["intvalue"]
    if "arrayvalue" in typed:
        return [unwrapped(item) for item in listed(fold(typed["arrayvalue"]).get("values"))]
    if "kvlistvalue" in typed:
        return attribute_map(fold(typed["kvlistvalue"]).get("values"))
    return first(typed, *_WRAPPED)


def subtree(attributes: Json, prefix: str) -> Any:
    """The value of an attribute, or the structure that keys like `prefix.0.role` spell out."""
    if prefix in attributes:
        return decoded(attributes[prefix])
    start = f"{prefix}."
    if start not in " ".join(attributes):
        return None
    return nest({k[len(start) :]: v for k, v in attributes.items() if k.startswith(start)}) or None


def nest(flat: Json) -> Any:
    """Objects and lists from dotted keys. Indices sort as numbers: 10 follows 9."""
    heads = dict.fromkeys(key.partition(".")[0] for key in flat)
    branches: dict[str, Json] = {head: {} for head in heads}
    for key, value in flat.items():
        head, dot, rest = key.partition(".")
        if dot:
            branches[head][rest] = value
    tree = {head: nest(branch) if branch else flat[head] for head, branch in branches.items()}
    if tree and all(head.isdecimal() for head in tree):
        return [tree[head] for head in sorted(tree, key=int)]
    return tree
