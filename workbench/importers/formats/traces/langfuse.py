"""Langfuse: a trace from the web or the SDK, or an export of observations."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from classifiers.text.literals import as_text, parse_literal
from workbench.importers.base.entries import Entry, Note
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import Json, decoded, dig, first, fold, listed, objects, word
from workbench.importers.base.values import as_number, flatten_metadata, moment, scalars, scores
from workbench.importers.dialects.payloads import offered_tools, request_entries, response_entries
from workbench.importers.dialects.tools import is_catalogue
from workbench.importers.files.format import Format
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.traces.assembly import read_traces
from workbench.importers.formats.traces.conventions import span_definitions
from workbench.importers.formats.traces.exports import first_records
from workbench.importers.formats.traces.spans import Kind, Span
from workbench.importers.formats.traces.timeline import read_turns

_KINDS: dict[str, Kind] = {"generation": "model", "tool": "tool", "agent": "agent"}
_TYPES = {*_KINDS, "span", "event", "chain", "retriever", "evaluator", "embedding", "guardrail"}
_NAME_PREFIX = re.compile(r"^(?:running tool:|execute_tool|tool:|function:)\s+", re.IGNORECASE)


def _is_observation(item: Json) -> bool:
    return word(item.get("type")) in _TYPES and "traceid" in item and "starttime" in item


def _pieces(value: Any) -> Iterator[tuple[str, Json]]:
    for item in objects(value):
        if _is_observation(item):
            yield as_text(item["traceid"]), item
        elif "observations" in item or "trace" in item:
            trace = fold(item.get("trace")) or item
            observations = objects(item.get("observations")) + objects(trace.get("observations"))
            trace_id = as_text(trace.get("id"))
            yield trace_id, {**trace, "observations": None, "type": "trace"}
            yield from ((trace_id, observation) for observation in observations)
        else:
            yield from _pieces(first(item, "data", "traces"))


def _sniff(sample: Sample) -> bool:
    return any(_is_observation(piece) for _, piece in _pieces(first_records(sample)))


def read_files(files: Sequence[LogFile], options: ImportOptions) -> Iterator[Entry]:
    """The traces of some files, such as the pages of an export, over which they may be spread."""
    cursors: list[Any] = []

    def pieces(value: Any) -> Iterator[tuple[str, Json]]:
        if isinstance(value, dict) and "meta" in value:
            cursors.append(dig(value, "meta", "cursor"))
        return _pieces(value)

    yield from read_traces(files, options, pieces, _build)
    if cursors and all(cursors):
        yield Note(files[-1].label, "Its last page has a cursor, so the export is incomplete.")


def _build(pieces: list[Json]) -> tuple[list[Span], Json]:
    trace = next((piece for piece in pieces if piece.get("type") == "trace"), {})
    # A download lists each observation twice, and the first list has their content.
    observations: dict[str, Json] = {}
    for place, piece in enumerate(pieces):
        if piece.get("type") != "trace":
            observations.setdefault(as_text(piece.get("id")) or str(place), piece)
    spans = [_span(observation) for observation in observations.values()]
    _find_untyped_tools(spans)
    metadata = _metadata(trace)
    for span in spans:
        span.attributes = {**scalars(trace), **metadata, **span.attributes}
    name = trace.get("name") or pieces[0].get("tracename")
    labels = {"trace": name, "session": trace.get("sessionid") or pieces[0].get("sessionid")}
    graded = {
        as_text(score.get("name")): score.get("value") for score in objects(trace.get("scores"))
    }
    return spans, {
        "scores": scores(graded),
        "metadata": flatten_metadata(scalars(metadata) | scalars(labels)),
    }


def _metadata(item: Json) -> Json:
    metadata = decoded(item.get("metadata"))
    return metadata if isinstance(metadata, dict) else {}


def _span(observation: Json) -> Span:
    metadata = _metadata(observation)
    attributes = decoded(metadata.get("attributes"))
    attributes = attributes if isinstance(attributes, dict) else {}
    tool = first(attributes, "gen_ai.tool.name", "ai.toolCall.name")
    failed = word(observation.get("level")) == "error"
    span = Span(
        id=as_text(observation.get("id")),
        parent=as_text(observation.get("parentobservationid")),
        kind="tool" if tool else _KINDS.get(word(observation.get("type")), "other"),
        name=as_text(tool) or _NAME_PREFIX.sub("", as_text(observation.get("name"))),
        start=moment(observation.get("starttime")),
        end=moment(observation.get("endtime")),
        input=_content(observation.get("input")),
        output=_content(observation.get("output")),
        error=as_text(observation.get("statusmessage")) if failed else None,
        call_id=as_text(attributes.get("gen_ai.tool.call.id") or metadata.get("tool_call_id")),
        model=as_text(first(observation, "model", "providedmodelname")),
        usage=decoded(observation.get("usagedetails") or observation.get("usage")),
        cost=as_number(first(observation, "totalcost", "calculatedtotalcost")),
        attributes=metadata | attributes,
    )
    if span.kind == "model":
        span.tools = _definitions(observation, span)
        if span.output is None and (calls := listed(decoded(observation.get("toolcalls")))):
            span.output = {"tool_calls": [decoded(call) for call in calls]}
    elif isinstance(metadata.get("inputs"), dict):
        span.input = metadata["inputs"]
    return span


def _content(value: Any) -> Any:
    """Downloads encode content as JSON, plain text included."""
    value = decoded(value)
    if isinstance(value, str) and value.startswith('"'):
        try:
            return parse_literal(value)
        except ValueError:
            pass
    return value


def _definitions(generation: Json, span: Span) -> list[Any]:
    contents = (fold(entry).get("content") for entry in request_entries(span.input))
    named = decoded(generation.get("tooldefinitions"))
    named = (
        [{"name": name, **fold(decoded(rest))} for name, rest in named.items()]
        if isinstance(named, dict)
        else named
    )
    return (
        [content for content in contents if is_catalogue(content)]
        or listed(decoded(offered_tools(span.input) or offered_tools(span.attributes)))
        or span_definitions(span.attributes)
        or listed(named)
    )


def _find_untyped_tools(spans: list[Span]) -> None:
    """Older traces record a tool as a plain span, known only by the name that a model called."""
    replies = (read_turns(response_entries(s.output)) for s in spans if s.kind == "model")
    called = {call.name for reply in replies for call in reply.calls}
    typed = {span.name for span in spans if span.kind == "tool"}
    for span in spans:
        if span.kind == "other" and span.name in called - typed:
            span.kind = "tool"


FORMAT = Format(
    "langfuse", "Langfuse", sniff=_sniff, read=lambda file, options: read_files([file], options)
)
