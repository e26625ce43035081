"""From the spool to the store: each conversation that has a trace which went quiet."""

import os
from collections import defaultdict
from itertools import accumulate

import msgspec
from msgspec.structs import replace

from classifiers.records import Trajectory
from workbench.importers.base.entries import BadRecord, RecordError
from workbench.importers.base.limits import MEGABYTE
from workbench.importers.base.shapes import Json
from workbench.importers.files.format import SHAPE_ERRORS, shape_fault
from workbench.importers.formats.traces import otel
from workbench.importers.formats.traces.assembly import assemble
from workbench.importers.reading import checked
from workbench.live.settings import Listening
from workbench.live.spool import Spool, Trace, place_of
from workbench.pipeline.batches import store_batch, stored_at
from workbench.pipeline.continuing import continued
from workbench.pipeline.report import ImportReport
from workbench.store.workspace import Workspace

_BATCH_TRACES = 2_000
_BATCH_BYTES = 48 * MEGABYTE
_LONGEST_WAIT = 60.0
"""A trace that never goes quiet is imported this often all the same."""
SET_ASIDE = "set-aside.jsonl"

Key = tuple[str, str]
"""A conversation's run and place."""


class Importer:
    """Imports what is due. Doing a step twice, as after a kill, changes nothing."""

    def __init__(self, workspace: Workspace, spool: Spool, settings: Listening) -> None:
        self._workspace = workspace
        self._spool = spool
        self._settings = settings

    def step(self, now: float, *, flush: bool = False) -> ImportReport | None:
        """Import one batch; None if nothing is due. `flush` waits for no trace to go quiet."""
        quiet = 0 if flush else self._settings.quiet_seconds
        due = _first(self._spool.due(now - quiet, now - max(quiet, _LONGEST_WAIT), _BATCH_TRACES))
        if not due:
            return None
        # A trace whose session has come to light leaves the conversation that it was stored in.
        keys = {(t.run, place) for t in due if t.run for place in (t.place, t.stored_in) if place}
        members = {key: self._spool.members(*key) for key in sorted(keys)}
        beginnings = self._beginnings(list(members))
        logs: dict[str, dict[str, Trajectory]] = defaultdict(dict)
        done, unfinished, bad = [t for t in due if not t.run], set[str](), []
        for (run, place), traces in members.items():
            try:
                log = self._conversation(place, traces, beginnings[run, place], now, unfinished)
            except (RecordError, *SHAPE_ERRORS) as error:
                fresh = [t for t in traces if t.waiting and t.place != place_of(t.trace)]
                if fresh:  # The session is past a limit, so its new turns stand alone.
                    self._spool.separate(fresh)
                    continue
                log = None
                bad += [self._set_aside(trace, error) for trace in traces if trace.waiting]
            done += traces
            if log:
                logs[run][place] = log
        absorbed: dict[str, list[str]] = defaultdict(list)
        for trace in done:
            if (
                trace.run
                and trace.stored_in
                and trace.stored_in not in logs.get(trace.run, ())
                and trace.stored_in != trace.place
            ):
                absorbed[trace.place].append(trace.stored_in)
        report = (
            store_batch(
                self._workspace, logs, otel.FORMAT.name, absorbed, self._settings.options.mask
            )
            if logs
            else ImportReport()
        )
        self._spool.imported(done, unfinished)
        return replace(report, bad_count=len(bad), bad_records=tuple(bad))

    def tidy(self, now: float) -> None:
        """Clear the spool of what is imported and can have no more late spans."""
        self._spool.wake_unfinished(self._too_late(now))
        self._spool.clear(self._too_late(now))

    def _too_late(self, now: float) -> float:
        return now - self._settings.quiet_seconds - self._settings.late_seconds

    def _beginnings(self, keys: list[Key]) -> dict[Key, Trajectory | None]:
        """What the store held of each conversation before the spans that are in the spool."""
        known = {key: self._spool.beginning(*key) for key in keys}
        for run in {run for (run, _), content in known.items() if content is None}:
            places = [
                place for (r, place), content in known.items() if r == run and content is None
            ]
            stored = stored_at(self._workspace, run, places)
            contents = {place: msgspec.json.encode(stored.get(place)) for place in places}
            self._spool.keep_beginnings(run, contents)
            known |= {(run, place): content for place, content in contents.items()}
        return {key: _decode(content or b"null") for key, content in known.items()}

    def _conversation(
        self,
        place: str,
        traces: list[Trace],
        beginning: Trajectory | None,
        now: float,
        unfinished: set[str],
    ) -> Trajectory | None:
        pieces = [self._spool.pieces(trace.trace) for trace in traces]
        open_ = {
            trace.trace
            for trace, spans in zip(traces, pieces, strict=True)
            if trace.heard > self._too_late(now) and not _has_root(spans)
        }
        name = place.split(":", 2)[2]
        log = assemble(name, otel.build_spans, self._settings.options, {}, pieces)
        if log is None:
            return beginning
        unfinished |= open_
        log = replace(log, under_way=log.under_way or bool(open_))
        return checked(continued(beginning, log) if beginning else log)

    def _set_aside(self, trace: Trace, error: Exception) -> BadRecord:
        """Keep a trace that cannot be read, since its sender has let go of it."""
        cause = str(error) if isinstance(error, RecordError) else shape_fault(error)
        path = self._spool.folder / SET_ASIDE
        record = {"trace": trace.trace, "cause": cause, "spans": self._spool.pieces(trace.trace)}
        with path.open("ab") as file:
            file.write(msgspec.json.encode(record) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        return BadRecord(str(path), None, f"trace {trace.trace}: {cause}")


_decode = msgspec.json.Decoder(Trajectory | None).decode


def _first(due: list[Trace]) -> list[Trace]:
    """As many as make a batch of bounded size, and at least one."""
    sizes = accumulate((trace.waiting for trace in due), initial=0)
    return [trace for trace, before in zip(due, sizes, strict=False) if before < _BATCH_BYTES]


def _has_root(pieces: list[Json]) -> bool:
    """A span is sent when it ends, so until the outermost has come the run may be going on."""
    spans = [piece for piece in pieces if "event" not in piece]
    return not spans or any(not span["parent"].strip("0") or span.get("remote") for span in spans)
