"""The calls set against the reference, row by row."""

from workbench.store.stored import Stored
from workbench.ui import links, markup, page
from workbench.ui.trajectory.view import View
from workbench.ui.windows import window

_MATCHES = {
    "effects": "Judged by effect: the successful writes must equal the reference's. "
    "Faded rows (reads and refused calls) cannot decide the task.",
    "calls": "Every call counts, in any order.",
    "sequence": "Every call counts, in this order.",
}
_RELATIONS = {
    "equal": "same",
    "differs": "differs",
    "stand_in": "other tool",
    "missing": "missing",
    "extra": "extra",
}


def show_alignment(stored: Stored) -> None:
    """Draw each call beside the expected one, with the differing values marked."""
    view = View(stored)
    alignment = stored.diagnosis.alignment
    if alignment is None:
        page.empty(
            "This task has no reference",
            "Import the log again with a references file. If other trials of the task passed, "
            "the Import page can learn a reference from them.",
        )
        return
    rooted = view.pair_of(view.root) if view.root else None
    focus = alignment.pairs.index(rooted) if rooted else 0
    pairs = window(alignment.pairs, focus, key=f"pairs-{stored.id}", noun="Rows")
    markup.show(
        view.render(
            "alignment.html",
            pairs=pairs,
            rule=_MATCHES[alignment.match],
            words=_RELATIONS,
            address=links.trajectory,
        )
    )
