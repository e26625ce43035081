"""One run before and after a moment. The two periods hold different tasks, so nothing is paired."""

from collections.abc import Sequence
from math import floor

from classifiers.records import Record
from workbench.analysis.metrics.definitions import (
    BUILT_IN,
    SUCCESS,
    Metric,
    family_of,
    mode_metrics,
)
from workbench.analysis.metrics.estimates import Estimate, estimate
from workbench.analysis.metrics.pairing import Shift, corrected
from workbench.analysis.outcomes import PICKED, picks_by_result
from workbench.analysis.statistics import unpaired_test
from workbench.analysis.timeline import TIMED, clock, iso
from workbench.store.filters import Filter, moment_of
from workbench.store.selection import Selection
from workbench.wording import percent


class Periods(Record, frozen=True):
    """What moved at a moment. In each `Shift` the base is the earlier period."""

    split: str
    filters: tuple[Filter, Filter]
    """What selects the earlier and the later period."""
    sizes: tuple[int, int]
    main: Shift | None
    """The success rate or, without outcomes, the share with no decisive finding."""
    modes: list[Shift]
    effort: list[Shift]

    def sentence(self) -> str:
        """The conclusion."""
        when = clock(moment_of(self.split))
        if picks_by_result(self.filters[0]):
            return PICKED
        if self.main is None:
            return f"No trajectory began {'after' if self.sizes[0] else 'before'} {when}."
        what = "Success" if self.main.metric == SUCCESS else "The share in which no fault was found"
        rates = f"from {percent(self.main.base, 1)} to {percent(self.main.new, 1)} at {when}"
        if self.main.direction:
            return f"{what} {self.main.direction} {rates}."
        return f"{what} went {rates}, which chance could explain."


def timed_runs(selection: Selection) -> dict[str, str]:
    """The runs whose trajectories began at several times, each with a time that halves it."""
    query = f"""
        SELECT run, median(started), min(started) FROM trajectories WHERE {TIMED}
        GROUP BY run HAVING max(started) >= floor(min(started)) + 1 ORDER BY min(position)
    """
    return {run: iso(max(middle, floor(first) + 1)) for run, middle, first in selection.rows(query)}


def compare_periods(selection: Selection, run: str, split: str) -> Periods:
    """Set what began before `split` against the rest, within the selection's own times."""
    whole = selection.narrow(runs=(run,))
    since, until = (bound or split for bound in (whole.filter.since, whole.filter.until))
    earlier = whole.narrow(until=min(split, until, key=moment_of))
    later = whole.narrow(since=max(split, since, key=moment_of))

    def shifts(metrics: Sequence[Metric]) -> list[Shift]:
        before, after = (estimate(side, metrics).get(run, {}) for side in (earlier, later))
        both = (metric for metric in metrics if metric.id in before and metric.id in after)
        return [_shift(metric, before[metric.id], after[metric.id]) for metric in both]

    def family(metrics: Sequence[Metric]) -> list[Shift]:
        return corrected([shift for shift in shifts(metrics) if shift.base or shift.new])

    picked = picks_by_result(selection.filter)
    return Periods(
        split,
        (earlier.filter, later.filter),
        (earlier.count(), later.count()),
        None if picked else next(iter(shifts([SUCCESS, BUILT_IN["clean_rate"]])), None),
        sorted(family(mode_metrics(whole)), key=lambda shift: -abs(shift.test.difference)),
        family(family_of("effort")),
    )


def _shift(metric: Metric, before: Estimate, after: Estimate) -> Shift:
    test = unpaired_test(before.value, before.interval, after.value, after.interval)
    return Shift(metric, before.n + after.n, before.value, after.value, 0, 0, test, test.p_value)
