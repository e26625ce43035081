"""From the spans of one trace to a trajectory, and from a file to its traces."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from msgspec.structs import replace

from classifiers.records import Catalogue, Message, Tool, Trajectory
from classifiers.text.literals import as_text
from workbench.importers.base.entries import BadRecord, Entry, Note
from workbench.importers.base.fields import NAMES, squash
from workbench.importers.base.limits import MEGABYTE
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import Json, decoded, first, fold
from workbench.importers.base.values import as_id, as_number, as_outcome, elapsed, moment
from workbench.importers.dialects.messages import is_message, read_messages, with_text_calls
from workbench.importers.dialects.metering import read_usage
from workbench.importers.dialects.payloads import request_entries
from workbench.importers.dialects.tools import read_catalogue
from workbench.importers.files.containers import FileError
from workbench.importers.files.format import attempt
from workbench.importers.files.logfile import LogFile
from workbench.importers.formats.traces.assistants import FROM_A_LOG
from workbench.importers.formats.traces.exports import all_records
from workbench.importers.formats.traces.spans import (
    Span,
    cut_short,
    place_agents,
    without_control_flow,
    without_wrappers,
)
from workbench.importers.formats.traces.timeline import Timeline

Pieces = Callable[[Any], Iterable[tuple[str, Json]]]
"""Finds in one record of a file the pieces of traces, each with its trace's id."""

Build = Callable[[list[Json]], tuple[list[Span], Json]]
"""Turns a trace's pieces into its spans, and any fields of `Trajectory` that they settle."""

Trace = tuple[int, str, list[Json]]
"""The line that a trace begins on, its id and its pieces."""

_HELD_WHOLE = 8 * MEGABYTE
_VERDICT_SCORES = (*NAMES["success"], "correctness", "exactmatch")


def read_traces(
    files: Sequence[LogFile], options: ImportOptions, pieces: Pieces, build: Build
) -> Iterator[Entry]:
    """One trajectory for each trace in which a model, an agent or a tool ran."""
    file, unmet, idle, made = files[0], _named(options), 0, 0
    put_together = partial(_entry, file, build, options, unmet)
    for entry in _conversations(_traces(files, pieces), put_together):
        idle, made = idle + (entry is None), made + (entry is not None)
        if isinstance(entry, Trajectory) and entry.metadata.get("arguments_logged") is False:
            yield Note(file.label, "The tracer did not record the arguments of some calls.")
        if entry is not None:
            yield entry
    if not made:
        raise FileError(file.label, "none of its traces has a span of a model or a tool")
    if idle:
        yield Note(file.label, f"Traces with no span of a model or a tool were left out: {idle}.")
    for field, name in unmet.items():
        yield Note(file.label, f"No span has the attribute {name}, which was named as the {field}.")


def _entry(
    file: LogFile, build: Build, options: ImportOptions, unmet: dict[str, str], traces: list[Trace]
) -> Trajectory | BadRecord | None:
    line, name, _ = traces[0]
    return attempt(
        file, line, partial(assemble, name, build, options, unmet), [t[2] for t in traces]
    )


def _conversations(
    traces: Iterable[Trace | BadRecord],
    read: Callable[[list[Trace]], Trajectory | BadRecord | None],
) -> Iterator[Trajectory | BadRecord | None]:
    """A trace is a conversation, unless the session's next one has the result of its call."""
    waiting: dict[object, tuple[list[Trace], Trajectory]] = {}
    for trace in traces:
        if isinstance(trace, BadRecord):
            yield trace
            continue
        group, entry = [trace], read([trace])
        session = entry.metadata.get("session") if isinstance(entry, Trajectory) else None
        if session in waiting:
            earlier, alone = waiting.pop(session)
            joined = read([*earlier, trace])
            if isinstance(joined, Trajectory) and not _unanswered(alone) <= _unanswered(joined):
                group, entry = [*earlier, trace], joined
            else:
                yield alone
        if session and isinstance(entry, Trajectory) and _unanswered(entry):
            waiting[session] = (group, entry)
        else:
            yield entry
    yield from (alone for _, alone in waiting.values())


def _unanswered(trajectory: Trajectory) -> set[str]:
    return {call.id for call in trajectory.calls if call.id and call.result is None}


def _began(trace: Trace) -> float:
    return min(moment(first(piece, "start", "starttime")) or math.inf for piece in trace[2])


def _traces(files: Sequence[LogFile], pieces: Pieces) -> Iterator[Trace | BadRecord]:
    """A trace may be spread over the files. Large ones are read twice, to know where each ends."""
    left: Counter[str] = Counter()
    if sum(file.size for file in files) > _HELD_WHOLE:
        left.update(found[1] for found in _scan(files, pieces) if not isinstance(found, BadRecord))
    gathered: dict[str, Trace] = {}
    for found in _scan(files, pieces):
        if isinstance(found, BadRecord):
            yield found
            continue
        line, trace_id, piece = found
        gathered.setdefault(trace_id, (line, trace_id, []))[2].append(piece)
        left[trace_id] -= 1
        if left[trace_id] == 0:
            yield gathered.pop(trace_id)
    yield from sorted(gathered.values(), key=_began)


def _scan(files: Sequence[LogFile], pieces: Pieces) -> Iterator[tuple[int, str, Json] | BadRecord]:
    for file, item in ((each, item) for each in files for item in all_records(each)):
        if isinstance(item, BadRecord):
            yield item
            continue
        found = attempt(file, item.line, lambda value: list(pieces(value)), item.value)
        if isinstance(found, BadRecord):
            yield found
        else:
            yield from ((item.line, trace_id, piece) for trace_id, piece in found)


def assemble(
    name: str, build: Build, options: ImportOptions, unmet: dict[str, str], traces: list[list[Json]]
) -> Trajectory | None:
    """One conversation from the pieces of its traces; None if no model, agent or tool ran.

    The attributes that it finds of `options` are taken out of `unmet`.
    """
    everything: list[Span] = []
    spans: list[Span] = []
    steps: list[Span] = []
    fields: Json = {}
    built = [trace for trace in map(build, traces) if trace[0]]
    # An agent that sends both spans and log records tells each step twice.
    built = [trace for trace in built if FROM_A_LOG not in trace[0][0].attributes] or built
    for found, own_fields in sorted(built, key=lambda t: min(s.start or 0 for s in t[0])):
        if all(span.kind == "other" for span in found):
            continue
        without_control_flow(found)
        kept = without_wrappers(found)
        place_agents(kept)
        told = [*_stand_ins(kept), *kept]
        for opening in islice((span for span in told if span.kind == "model"), 1):
            opening.opens = True
        everything, spans, steps = everything + found, spans + kept, steps + told
        fields = own_fields | fields
    if not spans:
        return None
    models = [span for span in spans if span.kind == "model"]
    defined = read_catalogue(_definitions(spans))
    tools = {tool.name: tool for tool in defined.tools} if defined else {}
    timeline = Timeline(steps, tools)
    costs = [span.cost for span in models if span.cost is not None]
    trajectory = with_text_calls(timeline.conversation, defined).trajectory(
        **{
            "task_id": name,
            "task_derived": "task_id" not in fields,
            "outcome": _verdict(fields.get("scores", {})),
            **fields,
        },
        model=next((span.model for span in [*models, *spans] if span.model), ""),
        error=_crash(spans),
        executed=True,
        started=min((span.start for span in spans if span.start), default=None),
        under_way=_is_waiting(spans),
        catalogue=_catalogue(defined, timeline),
        usage=read_usage(
            [span.usage for span in models if span.usage] or [span.usage for span in spans][:1],
            sum(costs) if any(costs) else None,
            elapsed(time for span in spans for time in (span.start, span.end)),
        ),
    )
    if timeline.lacks_arguments:
        trajectory = replace(trajectory, metadata=trajectory.metadata | {"arguments_logged": False})
    trajectory = _with_losses(trajectory, spans)
    unheard = not any(message.content for message in trajectory.messages if message.role == "user")
    if timeline.lacks_arguments or (unheard and not any(m.content for m in trajectory.messages)):
        trajectory = replace(trajectory, gaps=("content_off",))
    for field, name in _named(options).items():
        if (value := _attribute(name, everything, trajectory)) is not None:
            trajectory = replace(trajectory, **_named_field(field, value))
            unmet.pop(field, None)
    return trajectory


def _with_losses(trajectory: Trajectory, spans: list[Span]) -> Trajectory:
    """Arguments that break off, in a call that its tool ran, were cut by the tracer."""
    gaps, calls = [span.gap for span in spans if span.gap], list(trajectory.calls)
    for index, call in enumerate(calls):
        ran = call.error is False and not (call.result or "").lower().startswith("error")
        if ran and isinstance(arguments := cut_short(call.raw), dict):
            calls[index] = replace(call, arguments=arguments, raw=None, parse_error=None)
            gaps.append("values_cut")
    return replace(trajectory, calls=tuple(calls), gaps=tuple(dict.fromkeys(gaps)))


def _named(options: ImportOptions) -> dict[str, str]:
    """The fields that a trace's attributes can hold."""
    return {
        f: n for f, n in options.attributes.items() if f in ("task", "trial", "model", "outcome")
    }


def _definitions(spans: list[Span]) -> list[Any]:
    """What the models were offered, or failing that what the tools' own spans say."""
    offered = [tool for span in spans if span.kind != "tool" for tool in span.tools]
    return offered or [tool for span in spans for tool in span.tools]


def _catalogue(defined: Catalogue | None, timeline: Timeline) -> Catalogue | None:
    """A tool is unknown only if the model that called it is seen to have been offered others."""
    if defined is None or timeline.lacks_arguments:
        return None
    missing = timeline.unlisted - {tool.name for tool in defined.tools} - {""}
    return Catalogue.of([*defined.tools, *map(Tool, sorted(missing))]) if missing else defined


def _stand_ins(spans: list[Span]) -> list[Span]:
    """Where no model's span has content, the outermost one may hold the request and the answer."""
    if any(span.kind == "model" and span.input is not None for span in spans):
        return []
    outer = next((s for s in spans if s.kind in ("agent", "other") and s.input is not None), None)
    if outer is None:
        return []
    asked = request_entries(outer.input) or [{"role": "user", "content": as_text(outer.input)}]
    stand_ins = [Span("", "", "model", outer.name, outer.start, input=asked)]
    if all(span.output is None for span in spans if span.kind == "model"):
        # Without tools' spans, its own output is also the only record of any calls.
        has_tools = any(span.kind == "tool" for span in spans)
        whole = not has_tools and isinstance(outer.output, list)
        output = outer.output if whole else _answer(outer.output)
        ending = max(span.end or 0 for span in spans) + 1
        stand_ins.append(Span("", "", "model", outer.name, ending, output=output))
    return stand_ins


def _answer(output: Any) -> Json | None:
    entries = [entry for entry in request_entries(output)[-1:] if is_message(entry)]
    last = read_messages(entries).messages or [Message("assistant", as_text(output))]
    return {"role": "assistant", "content": last[0].content} if last[0].content else None


def _crash(spans: list[Span]) -> str | None:
    """The error of an outermost span. A tool's or a retried model's ends nothing."""
    known = {span.id for span in spans}
    roots = [s for s in spans if not s.parent or (s.kind == "agent" and s.parent not in known)]
    last = max(roots, key=lambda span: span.end or 0, default=None)
    if last is None or last.kind == "tool" or last.error is None:
        return None
    return last.error or "The trace ended in an error"


def _is_waiting(spans: list[Span]) -> bool:
    """Whether it paused, and no model or tool has run since."""
    paused = max((span.end or 0 for span in spans if span.paused), default=None)
    ran = (span.start or 0 for span in spans if span.kind in ("model", "tool"))
    return paused is not None and max(ran, default=0) <= paused


def _verdict(scores: dict[str, float]) -> bool | None:
    named = (value for name, value in scores.items() if squash(name) in _VERDICT_SCORES)
    return next((value == 1 for value in named if value in (0, 1)), None)


def _attribute(name: str, spans: list[Span], trajectory: Trajectory) -> Any:
    """A named attribute, metadata key or score; an outermost span's first."""
    for span in sorted(spans, key=lambda span: bool(span.parent)):
        metadata = decoded(first(fold(span.attributes), "metadata"))
        holders = (span.attributes, metadata if isinstance(metadata, dict) else {})
        for holder in holders:
            if (value := first(holder, name, name.removeprefix("metadata."))) is not None:
                return value
    return trajectory.scores.get(name)


def _named_field(field: str, value: Any) -> Json:
    if field == "outcome":
        return {"outcome": as_outcome(value), "reward": as_number(value)}
    if field == "trial":
        return {"trial": int(as_number(value) or 0)}
    return (
        {"task_id": as_id(value), "task_derived": False}
        if field == "task"
        else {"model": as_id(value)}
    )
