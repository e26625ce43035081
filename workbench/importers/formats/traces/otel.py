"""Files of OpenTelemetry spans, in the GenAI or the OpenInference convention."""

from collections.abc import Iterator, Sequence
from typing import Any

from workbench.importers.base.entries import Entry
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import Json, first
from workbench.importers.base.values import scalars
from workbench.importers.files.format import Format
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.traces.assembly import read_traces
from workbench.importers.formats.traces.assistants import in_convention
from workbench.importers.formats.traces.conventions import read_span
from workbench.importers.formats.traces.envelopes import find_spans
from workbench.importers.formats.traces.exports import first_records
from workbench.importers.formats.traces.log_records import find_log_records, with_log_records
from workbench.importers.formats.traces.spans import Span

SESSION_KEYS = (
    *("gen_ai.conversation.id", "session.id", "langfuse.session.id", "mlflow.trace.session"),
    *("traceloop.association.properties.session_id", "conversation.id"),
)
"""The attributes that name the conversation which a trace is a turn of."""
_LABELS = {
    "session": SESSION_KEYS,
    "agent": ("gen_ai.agent.name", "agent.name"),
    "service": ("service.name",),
}


def _sniff(sample: Sample) -> bool:
    found = find_pieces(first_records(sample))
    return any("event" in piece or piece["attributes"] for _, piece in found)


def find_pieces(value: Any) -> Iterator[tuple[str, Json]]:
    """Each span and GenAI log record in a decoded export, with its trace's id."""
    yield from find_spans(value)
    yield from find_log_records(value)


def read_files(files: Sequence[LogFile], options: ImportOptions) -> Iterator[Entry]:
    """The traces of some files, over which any of them may be spread."""
    return read_traces(files, options, find_pieces, build_spans)


def build_spans(pieces: list[Json]) -> tuple[list[Span], Json]:
    """A trace's spans, and the labels that they give its trajectory."""
    spans = [read_span(span) for span in in_convention(with_log_records(pieces))]
    ordered = sorted(spans, key=lambda span: span.start or 0)
    labels = {
        label: next(filter(None, (first(span.attributes, *keys) for span in ordered)), None)
        for label, keys in _LABELS.items()
    }
    return spans, {"metadata": scalars(labels)}


FORMAT = Format(
    "otel",
    "OpenTelemetry (GenAI, OpenInference, MLflow)",
    sniff=_sniff,
    read=lambda file, options: read_files([file], options),
)
