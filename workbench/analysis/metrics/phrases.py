"""Figures as the terminal, the pages and the reports write them."""

from workbench.analysis.metrics.definitions import Metric
from workbench.analysis.statistics import Interval

UNDEFINED = "–"


def figure(metric: Metric, value: float | None) -> str:
    """A metric's value in its unit."""
    if value is None:
        return UNDEFINED
    if metric.unit == "share":
        return f"{value:.1%}"
    return _number(metric, value) + (" s" if metric.unit == "seconds" else "")


def chance(value: float | None) -> str:
    """A pass^k or pass@k, to the three places that they are published with."""
    return UNDEFINED if value is None else f"{value:.3f}"


def change(metric: Metric, difference: float) -> str:
    """A difference with its sign. That of a share is in percentage points."""
    size = (
        f"{abs(difference) * 100:.1f}"
        if metric.unit == "share"
        else figure(metric, abs(difference))
    )
    if not size.strip("0. s"):
        return size
    return ("+" if difference > 0 else "−") + size


def span(metric: Metric, interval: Interval | None) -> str:
    """The interval of a value."""
    return " to ".join(figure(metric, end) for end in interval) if interval else UNDEFINED


def change_span(metric: Metric, interval: Interval | None) -> str:
    """The interval of a difference."""
    return " to ".join(change(metric, end) for end in interval) if interval else UNDEFINED


def p_value(p: float) -> str:
    """A p-value, to as many places as it needs."""
    if p < 0.00001:
        return "< 0.00001"
    return f"{p:.3f}" if p >= 0.001 else f"{p:.5f}"


def p_phrase(p: float) -> str:
    """A p-value for a sentence."""
    written = p_value(p)
    return f"p {written}" if written.startswith("<") else f"p = {written}"


def _number(metric: Metric, value: float) -> str:
    places = {"score": 3, "number": 2, "count": 0, "cost": 4, "seconds": 1}[metric.unit]
    return f"{value:,.{3 if metric.family == 'logged' else places}f}"
