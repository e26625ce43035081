"""Judgements beside what else is known of their trajectories."""

from collections import defaultdict
from typing import NamedTuple

import pyarrow as pa

from workbench.judge.ledger import Judgement, Judgements
from workbench.judge.rubrics import RUBRICS, RubricField
from workbench.store.selection import Selection


class Known(NamedTuple):
    """A trajectory's columns of the same names, as reviews have left them."""

    trajectory_id: str
    run: str
    suite: str
    task_id: str
    outcome: bool | None
    verdict: str
    root_finding_id: str | None
    root_owner: str | None
    root_message: int | None
    root_origin: int | None
    message_count: int


class Judged(NamedTuple):
    """One judgement and its trajectory."""

    judgement: Judgement
    facts: Known

    def value(self, field: RubricField) -> int | str | None:
        """What the judge gave; None if it was not judged."""
        opinion = self.judgement.opinion
        return opinion.values.get(field.name) if opinion else None

    def number(self, field: RubricField) -> float | None:
        """The same as a number, with yes as 1."""
        value = self.value(field)
        return None if value is None else float(value == "yes" if isinstance(value, str) else value)


def load_series(selection: Selection) -> list[list[Judged]]:
    """The selection's judgements, in a list for each rubric, version and model."""
    judgements = Judgements(selection.workspace).everything()
    known = load_facts(selection, {judgement.trajectory_id for judgement in judgements})
    series = defaultdict(list)
    order = {rubric: place for place, rubric in enumerate(RUBRICS)}
    for j in judgements:
        if j.trajectory_id in known:
            key = (order.get(j.rubric, len(order)), j.question, j.model, j.version)
            series[key].append(Judged(j, known[j.trajectory_id]))
    return [series[key] for key in sorted(series)]


def load_facts(selection: Selection, trajectory_ids: set[str]) -> dict[str, Known]:
    """The facts of those of these trajectories that are in the selection."""
    if not trajectory_ids:
        return {}
    rows = selection.rows(
        f"SELECT {', '.join(Known._fields)} FROM trajectories JOIN wanted USING (trajectory_id)",
        tables={"wanted": pa.table({"trajectory_id": list(trajectory_ids)})},
    )
    return {row[0]: Known(*row) for row in rows}
