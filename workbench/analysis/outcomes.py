"""What may be said of a selection's outcomes. Pages, commands and reports all ask here."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import astuple

from classifiers.records import Record
from workbench.analysis.disk_cache import cached_on_disk
from workbench.store.filters import Filter
from workbench.store.selection import Selection
from workbench.wording import count, listing

PICKED = (
    "The filter picks trajectories by what happened in them, so the figures here describe this "
    "selection and no run as a whole."
)

Phrase = tuple[str, dict[str, Any] | None]
"""Words, and the further conditions on the filter that list what they count."""


def picks_by_result(where: Filter) -> bool:
    """Whether a filter looks at how attempts went, so that a success rate under it is no run's."""
    return any(facet.after_the_fact for facet in where.facets().values())


def all_attempts(selection: Selection) -> Selection:
    """A selection without those of its conditions that look at how attempts went."""
    picking = (field for field, facet in selection.filter.facets().items() if facet.after_the_fact)
    return selection.narrow(**{field: getattr(Filter(), field) for field in picking})


class Outcomes(Record, frozen=True):
    """How many failed. What the log says is never added to what only the detectors say."""

    trajectories: int
    logged: int
    """Those with an outcome."""
    failed: int
    """Those that the log says failed."""
    flagged: int
    """Those without an outcome that have a decisive finding."""

    def phrases(self) -> list[Phrase]:
        """One or two sentences, in parts."""
        bare, flagged = self.trajectories - self.logged, f"{self.flagged:,}"
        size = count(self.logged or bare, "trajectory")
        if not self.logged:
            if not self.flagged:
                return [
                    (
                        f"No outcome is logged for {size}, and no fault was found that fails one.",
                        None,
                    )
                ]
            verb = "has" if self.flagged == 1 else "have"
            ending = f" {verb} a decisive finding; no outcome is logged."
            return [(f"{flagged} of {size}", {"verdict": "fail"}), (ending, None)]
        which = " with an outcome" * bool(bare)
        parts: list[Phrase] = [(f"No failure in {size}{which}.", None)]
        if self.failed:
            some = "All" if self.failed == self.logged > 1 else f"{self.failed:,} of"
            parts = [
                (f"{some} {size}", {"outcome": "fail"}),
                (f"{which} failed.", None),
            ]
        if not bare:
            return parts
        opening = f" Of the {bare:,} without one, "
        if not self.flagged:
            return [*parts, (f"{opening}none has a decisive finding.", None)]
        verb = "has" if self.flagged == 1 else "have"
        found: Phrase = (flagged, {"outcome": "unknown", "verdict": "fail"})
        return [*parts, (opening, None), found, (f" {verb} a decisive finding.", None)]

    def sentence(self) -> str:
        """The same as plain text."""
        return "".join(words for words, _ in self.phrases())


def outcomes(selection: Selection) -> Outcomes:
    """Count a selection's failures."""
    query = """
        SELECT count(*), count(outcome), count(*) FILTER (NOT outcome),
               count(*) FILTER (outcome IS NULL AND failed) FROM trajectories WHERE excluded IS NULL
    """
    return Outcomes(*selection.rows(query)[0])


class Unrated(Record, frozen=True):
    """The records of a run that its success rate leaves out."""

    set_aside: int = 0
    """Those that could not be read."""
    no_outcome: int = 0
    excluded: int = 0
    """Those that the log excludes, and crashes that were tried again."""

    @classmethod
    def total(cls, runs: Iterable["Unrated"]) -> "Unrated":
        """Those of several runs together."""
        return cls(*map(sum, zip(*map(astuple, runs), strict=True)))

    @property
    def size(self) -> int:
        """How many they are."""
        return self.set_aside + self.no_outcome + self.excluded

    def phrase(self) -> str:
        """The counts in words; empty if there are none."""
        parts = {
            f"{count(self.set_aside, 'record')} set aside as unreadable": self.set_aside,
            f"{self.no_outcome:,} with no outcome": self.no_outcome,
            f"{self.excluded:,} excluded or tried again": self.excluded,
        }
        return listing(words for words, number in parts.items() if number)

    def sentence(self, run: str = "") -> str:
        """The same as a sentence about one run, or about all."""
        return (
            f"Not in the rate{f' of {run}' * bool(run)}: {words}."
            if (words := self.phrase())
            else ""
        )


def unrated(selection: Selection) -> dict[str, Unrated]:
    """What the success rate leaves out, for each selected run whose rate leaves out anything."""
    query = """
        SELECT run, run_id, count_if(outcome IS NULL AND excluded IS NULL), count(excluded)
        FROM trajectories GROUP BY ALL HAVING count(outcome) > 0
    """
    aside = selection.snapshot.set_aside
    found = {run: Unrated(aside[key], *rest) for run, key, *rest in selection.rows(query)}
    return {run: one for run, one in found.items() if one.phrase()}


def log_alone_note(selection: Selection) -> str:
    """What a pass is worth, if some verdicts rest on the log alone; else empty."""
    query = "SELECT count(*), count(*) FILTER (basis = 'log') FROM trajectories"
    [(total, blind)] = selection.rows(query)
    if not blind:
        return ""
    which = count(blind, "verdict") if blind < total or blind == 1 else "The verdicts"
    verb = "rests" if blind == 1 else "rest"
    return f"{which} {verb} on the log alone, where a pass means only that no fault was found."


@cached_on_disk
def on_same_tasks(selection: Selection) -> bool:
    """Whether scored runs can be ranked: all attempted at least half of each one's tasks."""
    query = """
        WITH tried AS (
            SELECT DISTINCT run, suite, task_id FROM trajectories
            WHERE outcome IS NOT NULL AND excluded IS NULL
        ), runs AS (SELECT count(*) AS tasks FROM tried GROUP BY run)
        SELECT 2 * count(*) >= (SELECT coalesce(max(tasks), 0) FROM runs) FROM (
            SELECT 1 FROM tried GROUP BY suite, task_id
            HAVING count(*) = (SELECT count(*) FROM runs)
        )
    """
    return bool(selection.rows(query)[0][0])
