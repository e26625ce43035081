"""The Python API. It calls what the command line and the pages call, so their figures agree."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, TypedDict, Unpack
from weakref import finalize

import msgspec
import pandas as pd

from classifiers.findings import Owner
from workbench.analysis import outline
from workbench.analysis.reading_queue import unread
from workbench.analysis.tools.report import patched_catalogue, tool_report
from workbench.analysis.tools.usage import ToolUse
from workbench.analysis.warming import warm
from workbench.config import DEFAULT_WORKSPACE
from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.jsonlines import to_json
from workbench.masking import mask, may_hold_secrets, secrets_in
from workbench.pipeline import importing
from workbench.pipeline.progress import silent
from workbench.pipeline.refreshing import refresh
from workbench.pipeline.report import ImportReport
from workbench.pipeline.scratch import scratch_workspace
from workbench.review.entries import Reading, Source
from workbench.review.lookup import load_raw
from workbench.review.readings import add_reading
from workbench.store.filters import FACETS, Filter
from workbench.store.readings import EXPLAINED
from workbench.store.selection import Selection
from workbench.store.workspace import Workspace
from workbench.trust import allow_code as allow_code

Location = str | os.PathLike[str]
Paths = Location | Iterable[Location]


class Options(TypedDict, total=False):
    """The flags of `workbench import`, as keyword arguments."""

    run: str
    format: str
    tools: Paths
    references: Paths
    outcomes: Paths
    mapping: Location
    attributes: dict[str, str]


class Results:
    """Diagnosed trajectories. Each frame is read when asked for, so filter a large set first."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection

    def __len__(self) -> int:
        return self._selection.count()

    def __repr__(self) -> str:
        return f"<Results: {len(self):,} trajectories ({self._selection.filter.describe()})>"

    @property
    def trajectories(self) -> pd.DataFrame:
        """A row for each trajectory, with its verdict and root cause."""
        return self.sql("SELECT run, * EXCLUDE (run, run_id) FROM trajectories ORDER BY position")

    @property
    def findings(self) -> pd.DataFrame:
        """A row for each finding."""
        return self._rows_of("findings", "finding")

    @property
    def calls(self) -> pd.DataFrame:
        """A row for each call, with how it turned out and how it stands to the reference."""
        return self._rows_of("calls", "call")

    @property
    def readings(self) -> pd.DataFrame:
        """A row for each reading, rejected ones included."""
        return self._rows_of("readings", "source")

    @property
    def bad_records(self) -> pd.DataFrame:
        """The records that were set aside, each with its file, line and cause."""
        records = self._selection.snapshot.import_log().bad_records
        rows = [(record.file, record.line, record.cause, record.text) for record in records]
        return pd.DataFrame(rows, columns=["file", "line", "cause", "text"])

    def filter(self, **fields: Any) -> "Results":
        """The trajectories that match, as in `filter(outcome="fail", metadata={"domain": "mail"})`.

        A field that an earlier call set is replaced.
        """
        known = self._selection.filter
        changes = {
            name: _field(getattr(known, name, None), value) for name, value in fields.items()
        }
        try:
            msgspec.convert(changes, Filter)
        except msgspec.ValidationError as error:
            raise WorkbenchError(f"That is no filter: {error}.") from None
        return Results(self._selection.narrow(**changes).checked())

    def sql(
        self, query: str, params: Sequence[Any] | Mapping[str, Any] | None = None
    ) -> pd.DataFrame:
        """The result of a DuckDB query over the views of these trajectories."""
        return self._selection.user_sql(query, params)

    def diagnosis(self, trajectory_id: str) -> dict[str, Any]:
        """One trajectory, as `workbench analyze --jsonl` prints it."""
        return to_json(self._selection.snapshot.load(trajectory_id, self._selection.filter.raw))

    def metrics(self) -> pd.DataFrame:
        """A row for each run, with the keys of `workbench metrics --json` as dotted columns."""
        from workbench.analysis.metrics.run_metrics import run_metrics

        found = run_metrics(self._selection)
        frame = pd.json_normalize([figures.to_json() for figures in found.values()])
        return frame.set_axis(pd.Index(list(found), name="run"))

    def compare(self, base: str, *new: str) -> pd.DataFrame:
        """A row for each new run, with the keys of `workbench compare --json` as columns."""
        from workbench.analysis.comparison.runs import compare_runs

        selection = self._selection.narrow(runs=(base, *new)).checked()
        return pd.DataFrame([found.to_json() for found in compare_runs(selection, base, new)])

    def clusters(self, detail: int = 0) -> pd.DataFrame:
        """A row for each group of like failures, largest first; `detail` runs from -1 to 2."""
        from workbench.analysis.clusters.grouping import find_clusters

        rows = [
            (
                found.name,
                len(found.members),
                found.mode,
                found.owner,
                found.fix,
                list(found.members),
                found.remainder,
            )
            for found in find_clusters(self._selection, detail).clusters
        ]
        return pd.DataFrame(
            rows, columns=["name", "size", "mode", "owner", "fix", "trajectory_ids", "remainder"]
        )

    def tools(self) -> pd.DataFrame:
        """A row for each tool, the most troublesome first, with the edits proposed for it."""
        report = tool_report(self._selection)
        entries = {entry["tool"]: entry for entry in report.to_json()["tools"]}
        return pd.DataFrame([entries[use.tool] | _own_fields(use) for use in report.uses])

    def tool_report(self) -> dict[str, Any]:
        """The tool report, as `workbench tools --json` prints it."""
        return tool_report(self._selection).to_json()

    def patched_tools(self) -> Any:
        """The catalogue with every proposed edit, as JSON values in the form that it came in."""
        return msgspec.json.decode(patched_catalogue(self._selection))

    def page(self, offset: int, limit: int, ids: Sequence[str] | None = None) -> pd.DataFrame:
        """Some rows of `trajectories`: in the order of import, or those with `ids`, in order."""
        query = "SELECT run, * EXCLUDE (run, run_id) FROM trajectories {} LIMIT $n OFFSET $skip"
        params: dict[str, Any] = {"n": limit, "skip": offset}
        if ids is None:
            return self.sql(query.format("ORDER BY position"), params)
        place = "list_position($ids::TEXT[], trajectory_id)"
        chosen = query.format(f"WHERE {place} > 0 ORDER BY {place}")
        return self.sql(chosen, params | {"ids": list(ids)})

    def explained(self) -> pd.DataFrame:
        """A row for each run: its failures that a finding, reading, grader or nothing explains."""
        counts = ", ".join(
            f"count(*) FILTER (why = '{why}') AS \"{why}\"" for why in FACETS["explained"].choices
        )
        return self.sql(
            f"""SELECT run, count(*) AS trajectories, count(why) AS failures, {counts}
                FROM (SELECT *, if(excluded IS NULL, {EXPLAINED}, NULL) AS why FROM trajectories)
                GROUP BY run ORDER BY min(position)"""
        )

    def unread(self) -> list[str]:
        """Ids of the failures that await a reading, in a fixed random order spread over tasks."""
        return unread(self._selection)

    def outline(self, trajectory_id: str, start: int | None = None) -> str:
        """One trajectory in under 4,000 tokens, with its secrets masked."""
        return outline.outline(self._selection.snapshot, trajectory_id, start)

    def messages(
        self, trajectory_id: str, start: int, end: int | None = None, offset: int = 0
    ) -> str:
        """Its messages from `start` to `end` in full, masked, as far as one reply may hold."""
        return outline.messages(self._selection.snapshot, trajectory_id, start, end, offset)

    def add_reading(
        self,
        trajectory_id: str,
        *,
        cause: str,
        message: int,
        quote: str,
        by: str,
        owner: Owner = "agent",
        fix: str = "",
        person: bool = False,
    ) -> None:
        """Record why an attempt failed, if the quote stands in that message. `load` then has it."""
        source: Source = "person" if person else "assistant"
        stored = self._selection.snapshot.load(trajectory_id)
        reading = Reading(cause, int(message), quote, owner, fix, by, source)
        add_reading(self._selection.workspace, stored, reading)

    def masked(self, value: Any, trajectory_ids: Iterable[str]) -> Any:
        """A JSON value without secrets: its own, and those of the trajectories that it quotes."""
        logs = (one.trajectory for one in load_raw(self._selection.snapshot, set(trajectory_ids)))
        return mask(value, [s for log in logs if may_hold_secrets(log) for s in secrets_in(log)])

    def _rows_of(self, view: str, order: str) -> pd.DataFrame:
        return self.sql(
            f"SELECT t.run, t.task_id, t.trial, v.* EXCLUDE (run, run_id) FROM {view} AS v "
            f"JOIN trajectories AS t USING (trajectory_id) ORDER BY t.position, v.{order}"
        )


def analyze(paths: Paths, **options: Unpack[Options]) -> Results:
    """Diagnose the logs at some files, folders or globs, and store nothing that lasts."""
    with ExitStack() as stack:
        workspace = stack.enter_context(scratch_workspace())
        _import(workspace, paths, options)
        snapshot = workspace.snapshot()
        finalize(snapshot, stack.pop_all().close)
    return Results(snapshot.select())


def import_logs(
    paths: Paths, workspace: Location = DEFAULT_WORKSPACE, **options: Unpack[Options]
) -> Results:
    """Add logs to a workspace, and return the runs that they went to."""
    target = Workspace(os.fspath(workspace))
    report = _import(target, paths, options)
    warm(target, report.added + report.updated, silent)
    return Results(target.snapshot().select().narrow(runs=report.runs))


def load(workspace: Location = DEFAULT_WORKSPACE) -> Results:
    """Everything in a workspace, as its reviews have it."""
    target = Workspace(os.fspath(workspace))
    refresh(target)
    return Results(target.snapshot().select())


def _import(workspace: Workspace, paths: Paths, options: Options) -> ImportReport:
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & {"tools", "references", "outcomes"}:
        given[name] = _texts(given[name])
    if "mapping" in given:
        given["mapping"] = os.fspath(given["mapping"])
    report = importing.import_logs(workspace, _texts(paths), ImportOptions(**given))
    if report.bad_count or report.skipped:
        warnings.warn(report.sentence(), stacklevel=3)
    if warning := workspace.context.warning:
        warnings.warn(warning, stacklevel=3)
    return report


def _own_fields(use: ToolUse) -> dict[str, Any]:
    fields = msgspec.structs.asdict(use)
    return {name: fields[name] for name in fields if name not in ("confused_with", "wrong_values")}


def _texts(paths: Paths) -> tuple[str, ...]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(os.fspath(path) for path in listed)


def _field(present: Any, value: Any) -> Any:
    """A filter's field from the looser forms that a notebook would use."""
    if isinstance(value, Mapping):
        return tuple((key, one) for key, values in value.items() for one in _values(values))
    if isinstance(value, tuple) and all(isinstance(one, tuple) for one in value):
        return value
    return _values(value) if isinstance(present, tuple) else value


def _values(value: Any) -> tuple[str, ...]:
    listed = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(str(one).lower() if isinstance(one, bool) else str(one) for one in listed)
