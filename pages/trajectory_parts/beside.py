"""A failure beside the closest attempt that went right, from the first step that mattered."""

from workbench.analysis.comparison.lanes import Lanes, closest_pass, lanes_of
from workbench.errors import WorkbenchError
from workbench.store.filters import Filter
from workbench.store.selection import Selection
from workbench.store.stored import Stored
from workbench.ui import links, markup, session
from workbench.ui.lanes import draw_rows
from workbench.wording import count

_ROWS = 12


def model_for(stored: Stored) -> Stored | None:
    """The attempt to lay a failure beside; None for a pass, or if there is none."""
    log, found = stored.trajectory, stored.diagnosis
    if found.verdict == "pass" and log.outcome is not False:
        return None
    everything = session.snapshot().select(Filter(raw=session.current_filter().raw))
    return session.cached(_closest, everything, stored.id)


def tab_name(other: Stored | None) -> str:
    """What the tab is called: the other attempt need not be known to have passed."""
    return "Beside a pass" if other and other.trajectory.outcome else "Beside another attempt"


def show_beside(stored: Stored, other: Stored) -> None:
    """Draw the two in lanes, the other on the left."""
    lanes = lanes_of(other, stored)
    marked = _mattered(stored, other, lanes)
    start = min(marked)
    rows = [
        (place, row)
        for place, row in enumerate(lanes.rows)
        if start <= place < start + _ROWS or place in marked
    ]
    hidden = len(lanes.rows) - len(rows)
    cut = f" {count(hidden, 'row')} before or after {'is' if hidden == 1 else 'are'} left out."
    note = f"The closest attempt that went the other way is on the left.{cut * bool(hidden)} "
    whole = links.url("compare", left=other.id, right=stored.id)
    markup.show(markup.styled(note, "muted"), markup.link("Both in full", whole))
    draw_rows(other, stored, lanes, rows, marked)


def _closest(selection: Selection, trajectory_id: str) -> Stored | None:
    snapshot, raw = selection.snapshot, selection.filter.raw
    stored = snapshot.load(trajectory_id, raw)
    support = stored.diagnosis.support
    try:
        if support and support.attempts[0] != stored.id:
            return snapshot.load(support.attempts[0], raw)
    except WorkbenchError:
        pass  # Learned evidence outlives the run that it came from.
    return closest_pass(snapshot, stored)


def _mattered(stored: Stored, other: Stored, lanes: Lanes) -> dict[int, str]:
    """The row of the root cause's call, else where the two part; and the other's call like it."""
    cause, rows = stored.diagnosis.root_cause, list(enumerate(lanes.rows))
    finding = stored.diagnosis.findings[cause.finding] if cause else None
    call, tool = (finding.call, finding.tool) if finding else (None, None)
    apart = lanes.divergence if lanes.write_divergence is None else lanes.write_divergence
    rooted = (place for place, row in rows if call is not None and row.right == call)
    first = next(rooted, len(rows) if apart is None else apart)
    alike = [
        place
        for place, row in rows
        if row.left is not None and row.relation not in ("same", "moved")
        if other.trajectory.calls[row.left].name == tool
    ]
    nearest = min(alike, key=lambda place: abs(place - first), default=first)
    return {nearest: f"The other attempt's {tool}", first: "The first step that mattered"}
