"""Two trajectories of one task in aligned lanes."""

from collections.abc import Sequence

import streamlit as st

from workbench import wording
from workbench.analysis.comparison.grid import Trial, attempts_at, counterpart
from workbench.analysis.comparison.lanes import LaneRow, Lanes, lanes_of, said_before
from workbench.errors import WorkbenchError
from workbench.store.filters import Filter
from workbench.store.stored import Stored
from workbench.ui import choices, links, markup, modes, page, session
from workbench.ui.trajectory import marking
from workbench.ui.windows import window

_SIDES = ("left", "right")
_WORDS = {
    "same": "same",
    "moved": "moved",
    "differs": "differs",
    "other_tool": "other tool",
    "left_only": "left only",
    "right_only": "right only",
}


def lanes_link(stored: Stored) -> None:
    """Draw a link to this trajectory beside another attempt at its task, if there is one."""
    other = counterpart(_attempts(stored), stored.id)
    if other is None:
        return
    left, right = (
        (stored.id, other.trajectory_id) if other.failed else (other.trajectory_id, stored.id)
    )
    url = links.url("compare", left=left, right=right)
    link = markup.link(f"Two lanes, beside {_name(other)}", url)
    markup.show(markup.block("Same task", "eyebrow"), link)


def show_lanes() -> bool:
    """Draw the two trajectories that the URL names; False if it names none."""
    if not all(side in st.query_params for side in _SIDES):
        return False
    left, right = (_load(st.query_params[side]) for side in _SIDES)
    if (left.trajectory.suite, left.trajectory.task_id) != (
        right.trajectory.suite,
        right.trajectory.task_id,
    ):
        raise WorkbenchError("These two trajectories are attempts at different tasks.")
    lanes = lanes_of(left, right)
    task = markup.strong(f"Task {wording.shorten(left.trajectory.task_id, 80)}. ")
    page.header("Compare", task, lanes.sentence)
    own = {name: values for name, values in session.own_parameters().items() if name not in _SIDES}
    ways = [markup.link("← Back to the comparison", links.url("compare", None, **own))]
    marked = {
        "First divergence": lanes.divergence,
        "First write that differs": lanes.write_divergence,
    }
    partings = {index: words for words, index in marked.items() if index is not None}
    ways += [markup.link(words, f"#row-{index}") for index, words in partings.items()]
    markup.show(markup.join(ways, " · "))
    _choose_lanes(left)
    _draw(left, right, lanes, partings)
    return True


def _choose_lanes(left: Stored) -> None:
    attempts = {trial.trajectory_id: _name(trial) for trial in _attempts(left)}
    for side, column in zip(_SIDES, st.columns(2, gap="large"), strict=True):
        column.selectbox(
            f"{side.capitalize()} lane",
            format_func=attempts.__getitem__,
            **choices.one_of(side, list(attempts)),
        )


def _draw(left: Stored, right: Stored, lanes: Lanes, partings: dict[int, str]) -> None:
    key = f"lanes-{left.id}-{right.id}"
    rows = window(list(enumerate(lanes.rows)), lanes.divergence or 0, key=key, noun="Rows")
    draw_rows(left, right, lanes, rows, partings)


def draw_rows(
    left: Stored,
    right: Stored,
    lanes: Lanes,
    rows: Sequence[tuple[int, LaneRow]],
    partings: dict[int, str],
) -> None:
    """Draw some rows of two lanes, each after its index. `partings` names those to point out."""
    markup.show(
        markup.render(
            "lanes.html",
            left=left,
            right=right,
            rows=rows,
            partings=partings,
            at_end=not rows or rows[-1][0] == len(lanes.rows) - 1,
            words=_WORDS,
            run_label=session.run_label,
            said_before=said_before,
            arguments=_arguments,
            step_url=_step_url,
            badge=modes.badge,
            outcome=markup.outcome,
        )
    )


def _load(trajectory_id: str) -> Stored:
    return session.snapshot().load(trajectory_id, raw=session.current_filter().raw)


def _attempts(stored: Stored) -> list[Trial]:
    everything = session.snapshot().select(Filter(raw=session.current_filter().raw))
    return session.cached(
        attempts_at, everything, stored.trajectory.suite, stored.trajectory.task_id
    )


def _name(trial: Trial) -> str:
    outcome = {True: "passed", False: "failed", None: "no outcome"}[trial.outcome]
    return f"{session.run_label(trial.run)}, trial {trial.trial} ({outcome})"


def _arguments(stored: Stored, call: int, row: LaneRow, side: marking.Side) -> object:
    differences = row.differences if row.relation == "differs" else ()
    return marking.arguments(stored.trajectory.calls[call].arguments, differences, side)


def _step_url(stored: Stored, message: int | None = None) -> str:
    return links.trajectory(stored.id) if message is None else links.step(stored.id, message)
