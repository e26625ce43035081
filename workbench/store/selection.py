"""The trajectories that match a filter, open to SQL."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow as pa

from classifiers.taxonomy import SEVERITIES
from workbench.errors import WorkbenchError
from workbench.store.cache import cached
from workbench.store.conditions import Condition, condition_of, joined, search_condition
from workbench.store.engine import HeldTable, literal
from workbench.store.filters import Filter
from workbench.store.ids import key_of
from workbench.store.schema import SLOT, TABLES
from workbench.store.state import State
from workbench.store.stored import Stored
from workbench.store.suspects import SuspectReference, find_suspects

if TYPE_CHECKING:
    import pandas as pd

Params = Sequence[Any] | Mapping[str, Any] | None
Tables = Mapping[str, Any] | None

_VIEWS = (*TABLES, "labels", "readings")


class Snapshot(State):
    """A state of a workspace, to select from."""

    def select(self, where: Filter | None = None) -> "Selection":
        """The trajectories that match a filter."""
        return Selection(self, where or Filter())

    @cached_property
    def suspects(self) -> tuple[SuspectReference, ...]:
        """Every suspect reference, without members. It ignores reviews, so as to outlast them."""
        return cached(
            self.workspace,
            "suspects",
            self.engine.key,
            tuple[SuspectReference, ...],
            lambda: find_suspects(self.select(Filter(raw=True)).rows),
        )

    def doubted(self, raw: bool) -> dict[str, int]:
        """The index of its suspect reference, for each finding whose owner no review has set."""
        settled = set() if raw else {root.finding_id for root in self.overlay.owned.values()}
        found = ((key, index) for index, one in enumerate(self.suspects) for key in one.findings)
        return {key: index for key, index in found if key not in settled}


class Selection:
    """Filtered views of a snapshot. `workbench.store.schema` lists their columns.

    Parameters are a list for `?` or a dictionary for `$name`. `tables` lends a query frames of
    the caller's own, by name.
    """

    def __init__(self, snapshot: Snapshot, where: Filter) -> None:
        self.snapshot = snapshot
        self.workspace = snapshot.workspace
        self.filter = where
        self._engine = snapshot.engine
        self._wider: Selection | None = None

    @cached_property
    def findings_key(self) -> str:
        """A fingerprint of the selected trajectories and their findings, equal in any process."""
        overlay = self.snapshot.overlay
        corrections = None if self.filter.raw else overlay.corrections_key
        labels = overlay.labels_key if self.filter.labels else None
        return key_of(self._engine.key, self.filter, corrections, labels)

    @cached_property
    def key(self) -> str:
        """A fingerprint of everything that a query can return, labels and scores included."""
        overlay = self.snapshot.overlay
        return key_of(self.findings_key, overlay.labels_key, overlay.scores_key)

    def checked(self) -> "Selection":
        """This selection, unless its filter names a run, mode or value that does not exist."""
        for name in self.filter.runs:
            self._engine.manifest.run(name)
        _check_choices("failure mode", self.filter.modes, self.workspace.context.modes)
        Filter.from_params(self.filter.to_params())
        _check_choices("severity", self.filter.severities, SEVERITIES)
        return self

    def narrow(self, **fields: Any) -> "Selection":
        """The selection whose filter has these fields in place of this one's."""
        narrowed = Selection(self.snapshot, self.filter.replace(**fields))
        if fields.keys() == {"runs"} and narrowed._run_ids <= self._run_ids:
            narrowed._wider = self
        return narrowed

    def sql(self, query: str, params: Params = None, tables: Tables = None) -> "pd.DataFrame":
        """The result of a query as a frame."""
        with self._opened(query, tables) as cursor:
            return cursor.execute(query, params).df()

    def user_sql(self, query: str, params: Params = None) -> "pd.DataFrame":
        """The same for a query of the user's, which may name a view in any way."""
        with self._cursor(None, self._matches) as cursor:
            return cursor.execute(query, params).df()

    def rows(self, query: str, params: Params = None, tables: Tables = None) -> list[Any]:
        """The result of a query as tuples of plain values, with None for null."""
        with self._opened(query, tables) as cursor:
            return cursor.execute(query, params).fetchall()

    def table(self, query: str, params: Params = None, tables: Tables = None) -> pa.Table:
        """The result of a query as columns."""
        with self._opened(query, tables) as cursor:
            return cursor.sql(query, params=params).to_arrow_table()

    def batches(
        self, query: str, params: Params = None, tables: Tables = None, size: int = 10_000
    ) -> Iterator[pa.RecordBatch]:
        """Stream the result of a query. An empty result is one empty batch, for its schema."""
        with self._opened(query, tables) as cursor:
            reader: pa.RecordBatchReader = cursor.sql(query, params=params).to_arrow_reader(size)
            empty = pa.RecordBatch.from_pylist([], reader.schema)
            yield next(reader, empty)
            yield from reader

    def count(self) -> int:
        """The number of trajectories."""
        if self._matches is None:
            return sum(run.trajectories for run in self.snapshot.runs if run.id in self._run_ids)
        bits = f"SELECT coalesce(bit_count(bits), 0) FROM {self._matches.name}"
        return int(self.rows("SELECT count(*) FROM trajectories" if self._wider else bits)[0][0])

    def scan(self) -> Iterator[Stored]:
        """Stream the trajectories with their diagnoses, in the order that they were stored."""
        cursor = self._cursor("", self._matches)
        for stored in self._engine.read(self._picking(self._matches), cursor=cursor):
            yield stored if self.filter.raw else self.snapshot.reviewed(stored)

    @contextmanager
    def _opened(self, query: str, tables: Tables) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._cursor(query, self._matches) as cursor:
            for name, table in (tables or {}).items():
                cursor.register(name, table)
            yield cursor

    def _cursor(self, query: str | None, bits: HeldTable | None) -> duckdb.DuckDBPyConnection:
        """A connection with the views that a query needs, or all, cut down to some positions."""
        cursor = self._engine.cursor()
        if bits:
            # As a constant, since a subquery would be joined to every row.
            cursor.execute(f"SET VARIABLE bits = (FROM {bits.name})")
        # Defining a view takes milliseconds, so our own queries get only those that they mention.
        for view in (name for name in _VIEWS if query is None or name in query):
            rows = self._engine.with_run_names(self.snapshot.source(view, self.filter.raw))
            cursor.execute(f"CREATE TEMP VIEW {view} AS {rows} WHERE {self._picking(bits)}")
        return cursor

    def _picking(self, bits: HeldTable | None) -> str:
        """The condition on stored rows. Testing a bit is far quicker than looking an id up."""
        is_set = f" AND get_bit(getvariable('bits'), {SLOT}::INTEGER) = 1"
        return self._in_runs + is_set * bool(bits)

    @cached_property
    def _run_ids(self) -> set[str]:
        names = set(map(self._engine.manifest.present_name, self.filter.runs))
        return {run.id for run in self.snapshot.runs if not names or run.name in names}

    @cached_property
    def _in_runs(self) -> str:
        if len(self._run_ids) == len(self.snapshot.runs):
            return "true"
        listed = ", ".join(literal(run_id) for run_id in sorted(self._run_ids))
        return f"run_id IN ({listed})" if listed else "false"

    @cached_property
    def _matches(self) -> HeldTable | None:
        """A bit for each position, set where it matches; None if the filter names only runs.

        Some runs of a wider selection share its bits, which then include those of its other runs.
        """
        if self._wider:
            return self._wider._matches
        suspected = self._suspected() if "task" in self.filter.owners else None
        condition = condition_of(
            self.filter, self.workspace.path, suspected.name if suspected else None
        )
        found = self._search()
        if condition is None:
            return found
        return self._bits(self.findings_key, "trajectories", "position", condition, found)

    def _suspected(self) -> HeldTable:
        """The findings under a suspect reference. No stored diagnosis names the task for them."""

        def make() -> HeldTable:
            found = list(self.snapshot.doubted(self.filter.raw))
            return self._engine.hold(pa.table({"finding_id": pa.array(found, pa.string())}))

        whole = self.snapshot.select(Filter(raw=self.filter.raw))
        return self._engine.remember(f"suspected {whole.findings_key}", make)

    def _search(self) -> HeldTable | None:
        # Kept apart from the other conditions, which can then change without another search.
        search = search_condition(self.filter.text, self._engine.source("findings"))
        if search is None:
            return None
        condition = joined("AND", [Condition(self._in_runs), search])
        return self._bits(key_of(condition), self._engine.source("texts"), SLOT, condition)

    def _bits(
        self,
        key: str,
        source: str,
        column: str,
        condition: Condition,
        among: HeldTable | None = None,
    ) -> HeldTable:
        def make() -> HeldTable:
            bits = f"bitstring_agg({column}, 0, {self._engine.manifest.next_position})"
            query = f"SELECT {bits} AS bits FROM {source} WHERE {condition.sql}"
            with self._cursor(query, among) as cursor:
                return self._engine.keep(cursor, query, condition.params)

        return self._engine.remember(key, make)


def _check_choices(what: str, names: Sequence[str], known: Mapping[str, Any]) -> None:
    for name in names:
        if name not in known:
            raise WorkbenchError(
                f"There is no {what} {name!r}; the choices are: {', '.join(known)}."
            )
