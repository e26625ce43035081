"""A few readings of the samples, so that a newcomer sees what readings come to. All synthetic."""

from workbench.review.entries import Reading
from workbench.review.quotes import message_texts
from workbench.review.readings import add_reading, readings_of
from workbench.store.filters import Filter
from workbench.store.workspace import Workspace

_RUN = "sim-coder"
_NARROW = "Have the agent run the whole test suite before it submits."
_UNTRIED = "Have the agent write a test for each edge case that the request implies."
# By task: the cause, a quote and the fix.
_READINGS = {
    "marina-nights": (
        "Ran one test file and missed what its change broke",
        "pytest -q tests/test_nights.py",
        _NARROW,
    ),
    "marina-is-open": (
        "Ran a single test file and missed that its change broke others",
        "pytest -q tests/test_is_open.py",
        _NARROW,
    ),
    "marina-fuel-cost": (
        "Changed a calculation without trying the edge cases",
        "return litres * cents / 100",
        _UNTRIED,
    ),
    "marina-berth-fee": (
        "Changed a formula without trying the edge cases",
        "return round(metres) * rate",
        _UNTRIED,
    ),
}


def add_sample_readings(workspace: Workspace) -> None:
    """Add them to the imported samples, except where somebody has read the attempt already."""
    for stored in workspace.snapshot().select(Filter(runs=(_RUN,), tasks=tuple(_READINGS))).scan():
        cause, quote, fix = _READINGS[stored.trajectory.task_id]
        places = [at for at, text in enumerate(message_texts(stored.trajectory)) if quote in text]
        if places and not readings_of(workspace, stored.id):
            reading = Reading(cause, places[0], quote, "agent", fix, "the samples", "sample")
            add_reading(workspace, stored, reading)
