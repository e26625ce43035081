"""One consistent state of a workspace: its shards, with the reviews laid over them."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

import msgspec

from classifiers.records import Catalogue
from workbench.errors import WorkbenchError
from workbench.store.aliases import present_ids
from workbench.store.corrections import Correction, corrected
from workbench.store.engine import Engine, HeldTable
from workbench.store.folder import Folder
from workbench.store.import_log import ImportLog, read_log
from workbench.store.manifest import Run
from workbench.store.overlay import Overlay
from workbench.store.readings import READINGS
from workbench.store.schema import FINDINGS, LABELS, MEASURES, SLOT, TRAJECTORIES, Column
from workbench.store.stored import Stored
from workbench.store.subjects import OfTrajectory, findings_of
from workbench.store.tables import Row, arrow_table, row_of

CorrectedRows = dict[tuple[str, bytes], tuple[Row, list[Row]]]


class State:
    """What a workspace held at one moment. Later imports and reviews do not change it."""

    def __init__(
        self, workspace: Folder, engine: Engine, overlay: Overlay, known: CorrectedRows
    ) -> None:
        self.workspace = workspace
        self.engine = engine
        self.overlay = overlay
        self._corrected_rows = known
        self._catalogues: dict[str, Catalogue] = {}

    @property
    def runs(self) -> list[Run]:
        """The runs, in the order of their first import."""
        return list(self.engine.manifest.runs)

    def load(self, trajectory_id: str, raw: bool = False) -> Stored:
        """A trajectory, by its id or a former one; `raw` leaves its reviews out."""
        for key in self._ids_for(trajectory_id):
            for stored in self.engine.read("trajectory_id = ?", [key]):
                return stored if raw else self.reviewed(stored)
        raise WorkbenchError(f"This workspace has no trajectory with the id {trajectory_id!r}.")

    def _ids_for(self, trajectory_id: str) -> Iterator[str]:
        yield trajectory_id
        yield from present_ids(self.workspace.path, [trajectory_id]).values()

    def reviewed(self, stored: Stored) -> Stored:
        """A trajectory as its reviews have it."""
        correction = self.overlay.corrections.get(stored.id)
        return corrected(stored, correction) if correction else stored

    def catalogue(self, key: str) -> Catalogue:
        """The catalogue that the `catalogue` column of `trajectories` names."""
        if key not in self._catalogues:
            self._catalogues.update(self._read_catalogues("key = ?", [key]))
        if key not in self._catalogues:
            raise WorkbenchError(f"This workspace has no catalogue with the key {key!r}.")
        return self._catalogues[key]

    def catalogues(self) -> dict[str, Catalogue]:
        """Every catalogue by its key, those that were imported without a log included."""
        return dict(self._read_catalogues("true", []))

    def import_log(self, run: str | None = None) -> ImportLog:
        """What was read, inferred and skipped: for one run, or for all."""
        if run is None:
            return self._log
        run_id = self.engine.manifest.run(run).id
        return ImportLog(tuple(entry for entry in self._log.files if run_id in entry.run_ids))

    @cached_property
    def set_aside(self) -> Counter[str]:
        """How many records could not be read, by run id."""
        return self._log.set_aside()

    def source(self, view: str, raw: bool) -> str:
        """SQL for all the rows of a view, without the `run` column."""
        if view == "labels":
            return self._labels.name
        if view == "readings":
            return self._no_readings.name if raw or not self.overlay.readings else self._read.name
        stored = self.engine.source(view)
        if view == "measures" and self.overlay.scores:
            return f"(FROM {stored} UNION ALL FROM {self._scores.name})"
        if raw or view not in ("trajectories", "findings") or not self.overlay.corrections:
            return stored
        touched = self._corrected["trajectories"].name
        others = f"FROM {stored} ANTI JOIN {touched} USING (trajectory_id)"
        return f"({others} UNION ALL FROM {self._corrected[view].name})"

    @cached_property
    def _log(self) -> ImportLog:
        return read_log(self.workspace.path, self.engine.manifest)

    def _read_catalogues(
        self, condition: str, params: list[str]
    ) -> Iterator[tuple[str, Catalogue]]:
        for entry in self._log.files:
            yield from ((catalogue.key, catalogue) for catalogue in entry.catalogues)
        with self.engine.cursor() as cursor:
            rows = cursor.execute(
                f"SELECT key, any_value(catalogue) FROM {self.engine.source('catalogues')} "
                f"WHERE {condition} GROUP BY 1 ORDER BY 1",
                params,
            ).fetchall()
        yield from ((key, msgspec.json.decode(text, type=Catalogue)) for key, text in rows)

    @cached_property
    def _labels(self) -> HeldTable:
        return self._with_runs(f"labels {self.overlay.labels_key}", LABELS, self.overlay.labels)

    @cached_property
    def _read(self) -> HeldTable:
        rows = self.overlay.readings
        return self._with_runs(f"readings {self.overlay.corrections_key}", READINGS, rows)

    @cached_property
    def _no_readings(self) -> HeldTable:
        return self.engine.hold(arrow_table(READINGS, []))

    @cached_property
    def _scores(self) -> HeldTable:
        scores = self.overlay.scores
        rows = [(key, "judge", name, value) for key, name, value in scores if value is not None]
        return self._with_runs(f"scores {self.overlay.scores_key}", MEASURES, rows)

    def _with_runs(self, key: str, columns: tuple[Column, ...], rows: list[Row]) -> HeldTable:
        """Fill in each row's run and slot, and drop the rows of trajectories that are gone."""
        query = (
            f"SELECT given.* REPLACE (known.run_id AS run_id, known.{SLOT} AS {SLOT}) FROM given "
            f"JOIN {self.engine.source('trajectories')} AS known USING (trajectory_id)"
        )

        def make() -> HeldTable:
            with self.engine.cursor() as cursor:
                blank = [(first, None, None, *cells) for first, *cells in rows]
                cursor.register("given", arrow_table(columns, blank))
                return self.engine.keep(cursor, query, ())

        return self.engine.remember(key, make)

    @cached_property
    def _corrected(self) -> dict[str, HeldTable]:
        known = self._corrected_rows
        keys = {key: _cache_key(key, item) for key, item in self.overlay.corrections.items()}
        unread = [key for key in keys if keys[key] not in known]
        for stored in map(self.reviewed, self.engine.read_ids(unread)):
            one = OfTrajectory(stored)
            found = [row_of(FINDINGS, finding) for finding in findings_of(one)]
            known[keys[stored.id]] = (row_of(TRAJECTORIES, one), found)
        rows = [known[key] for key in keys.values() if key in known]
        findings = [finding for _, found in rows for finding in found]
        return {
            "trajectories": self.engine.hold(arrow_table(TRAJECTORIES, [row for row, _ in rows])),
            "findings": self.engine.hold(arrow_table(FINDINGS, findings)),
        }


def _cache_key(trajectory_id: str, correction: Correction) -> tuple[str, bytes]:
    return trajectory_id, msgspec.json.encode(correction)
