"""LangSmith runs: flat, nested under `child_runs`, or as the `post` and `patch` of an upload."""

from collections.abc import Iterator, Sequence
from typing import Any

from classifiers.text.literals import as_text
from workbench.importers.base.entries import Entry
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import Json, decoded, dig, first, fold, listed, objects, word
from workbench.importers.base.values import as_number, flatten_metadata, moment, scalars, scores
from workbench.importers.dialects.langchain import unwrap
from workbench.importers.dialects.payloads import offered_tools, response_entries
from workbench.importers.files.format import Format
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.traces.assembly import read_traces
from workbench.importers.formats.traces.exports import first_records
from workbench.importers.formats.traces.spans import Kind, Span

_KINDS: dict[str, Kind] = {"llm": "model", "chatmodel": "model", "tool": "tool"}
_LISTS = ("runs", "items", "post", "patch", "childruns")
_OWN_METADATA = ("ls_", "langgraph_", "langsmith_", "checkpoint_")


def _pieces(value: Any, outer: Json | None = None) -> Iterator[tuple[str, Json]]:
    for item in objects(value):
        run = outer
        if item.keys() & {"runtype", "dottedorder", "operation"}:
            run = {**item, **dict.fromkeys(_LISTS), "id": first(item, "id", "runid")}
            # The first stretch of the dotted order is the root's time, a Z, and its id.
            root = as_text(item.get("dottedorder")).partition(".")[0].partition("Z")[2]
            run["traceid"] = (
                item.get("traceid") or root or (outer or {}).get("traceid") or run["id"]
            )
            above = [(outer or {}).get("id"), *listed(item.get("parentrunids"))]
            run["parentrunid"] = item.get("parentrunid") or above[-1]
            yield as_text(run["traceid"]), run
        for key in _LISTS:
            yield from _pieces(item.get(key), run)


def _sniff(sample: Sample) -> bool:
    runs = (run for _, run in _pieces(first_records(sample)))
    return any(
        "runtype" in run and run.keys() & {"inputs", "dottedorder", "starttime"} for run in runs
    )


def read_files(files: Sequence[LogFile], options: ImportOptions) -> Iterator[Entry]:
    """The traces of some files, over which any of them may be spread."""
    return read_traces(files, options, _pieces, _build)


def _build(pieces: list[Json]) -> tuple[list[Span], Json]:
    merged: dict[str, Json] = {}
    for place, piece in enumerate(pieces):
        run = merged.setdefault(as_text(piece["id"]) or str(place), {})
        run.update({key: value for key, value in piece.items() if value not in (None, {})})
    runs = sorted(merged.values(), key=lambda run: as_text(run.get("dottedorder")))
    root = next((run for run in runs if "parentrunid" not in run), runs[0])
    feedback = root.get("feedbackstats") or {}
    labels = {k: v for k, v in _metadata(root).items() if not k.lower().startswith(_OWN_METADATA)}
    fields: Json = {
        "scores": scores({name: fold(stats).get("avg") for name, stats in feedback.items()}),
        "metadata": flatten_metadata(scalars(labels)),
    }
    if example := root.get("referenceexampleid"):
        fields["task_id"] = as_text(example)
    return [_span(run) for run in runs], fields


def _metadata(run: Json) -> Json:
    metadata = dig(run, "extra", "metadata") or run.get("metadata")
    return metadata if isinstance(metadata, dict) else {}


def _span(run: Json) -> Span:
    metadata, extra = _metadata(run), fold(run.get("extra"))
    inputs, outputs = decoded(run.get("inputs")), decoded(run.get("outputs"))
    settings = fold(extra.get("invocationparams"))
    span = Span(
        id=as_text(run.get("id")),
        parent=as_text(run.get("parentrunid")),
        kind=_KINDS.get(word(run.get("runtype")), "other"),
        name=as_text(run.get("name")),
        start=moment(run.get("starttime")),
        end=moment(run.get("endtime")),
        input=inputs,
        output=outputs,
        error=as_text(run.get("error")) or None,
        call_id=as_text(extra.get("toolcallid") or metadata.get("tool_call_id")),
        attributes=scalars(run) | metadata,
    )
    if span.kind == "tool" and inputs is None:
        span.input = {}  # Merging drops empty values, and a tool may take no arguments.
    if span.kind == "model":
        span.tools = listed(offered_tools(settings) or offered_tools(inputs))
        span.model = as_text(metadata.get("ls_model_name") or first(settings, "model", "modelname"))
        span.usage, span.cost = _usage(run, outputs), as_number(run.get("totalcost"))
    return span


def _usage(run: Json, outputs: Any) -> Any:
    if run.get("prompttokens"):
        return {key: run.get(key) for key in ("prompttokens", "completiontokens")}
    replies = (unwrap(reply) for reply in objects(response_entries(outputs)))
    inner = next((reply.get("usagemetadata") for reply in replies), None)
    return (
        dig(outputs, "llmoutput", "tokenusage")
        or inner
        or first(fold(outputs), "usagemetadata", "usage")
    )


FORMAT = Format(
    "langsmith", "LangSmith", sniff=_sniff, read=lambda file, options: read_files([file], options)
)
