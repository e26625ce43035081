"""The queue: one trajectory at a time, and one question about it that a key answers."""

from typing import NamedTuple

import streamlit as st

from workbench.review.entries import Decision
from workbench.review.journal import Journal
from workbench.review.queue import Position, position, to_judge
from workbench.store.selection import Selection
from workbench.store.stored import Stored
from workbench.ui import links, markup, page, session, text
from workbench.ui.review.controls import finding_words, review_panel
from workbench.ui.review.feedback import reporting
from workbench.ui.trajectory.conversation import show_conversation
from workbench.ui.trajectory.summary import show_summary

_HISTORY = "review-history"


class Step(NamedTuple):
    """What one key press wrote, so that it can be undone."""

    trajectory_id: str
    finding_ids: tuple[str, ...]
    finished: bool


def current_position(selection: Selection) -> Position:
    """Where the URL stands in the selection's queue."""
    wanted, clean = st.query_params.get("id"), "clean" in st.query_params
    return session.cached(position, selection, wanted, clean)


def progress_sentence(at: Position) -> str:
    """How far the review has come."""
    if not at.size:
        return "Nothing here has failed or has a finding."
    if at.done == at.size:
        return f"Done: {text.count(at.size, 'trajectory')} reviewed."
    return f"{at.done:,} of {text.count(at.size, 'trajectory')} reviewed."


def show_queue(selection: Selection, at: Position) -> None:
    """Draw the trajectory that is up, with its question and the controls."""
    if at.current is None:
        _show_end(selection, at)
        return
    raw = selection.snapshot.load(at.current, raw=True)
    stored = raw if selection.filter.raw else selection.snapshot.reviewed(raw)
    _toolbar(stored, at)
    evidence, controls = st.columns([5, 3], gap="medium")
    with evidence:
        show_summary(stored)
        show_conversation(stored)
    with controls:
        with st.container(border=True, key="review-question", gap="small"):
            _question(raw, selection, at)
        review_panel(stored)


def _show_end(selection: Selection, at: Position) -> None:
    advice: list[object] = ["Choose another filter or a cluster"]
    if at.size:
        again = links.url("review", **session.own_parameters(), id=str(at.first))
        advice += [", or ", markup.link("go through these again", again)]
    if at.size < session.size(selection):
        clean = markup.link("look for missed faults in clean passes", links.url("review", clean=1))
        advice += [", or ", clean]
    page.empty("Nothing is left to review", *advice, ".")
    _undo_button()


def _toolbar(stored: Stored, at: Position) -> None:
    log = stored.trajectory
    name = markup.link(text.shorten(log.task_id, 60), links.trajectory(stored.id))
    facts = f"{text.shorten(stored.run, 50)} · trial {log.trial} · {at.index + 1:,} of {at.size:,}"
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        title = [markup.strong(name), markup.outcome(log.outcome), markup.styled(facts, "muted")]
        markup.show(markup.join(title))
        _undo_button()
        for label, hotkey, target in (("Previous", "K", at.previous), ("Skip", "J", at.next)):
            st.button(label, shortcut=hotkey, disabled=not target, on_click=_go, args=(target,))


def _question(raw: Stored, selection: Selection, at: Position) -> None:
    entries = Journal(selection.workspace).entries("finding", "done", trajectory_id=raw.id)
    decided = {entry.key for entry in entries}
    asked = to_judge(raw, selection.filter)
    left = [finding_id for finding_id in asked if finding_id not in decided]
    done = any(entry.kind == "done" for entry in entries)
    if left:
        count = f" ({len(asked) - len(left) + 1} of {len(asked)})" if len(asked) > 1 else ""
        finding = raw.diagnosis.findings[raw.finding_ids.index(left[0])]
        markup.show(
            markup.block(f"Is this finding right?{count}", "eyebrow"), finding_words(finding)
        )
    elif asked:
        markup.show("You have judged its findings. Change a decision below, or move on.")
    else:
        markup.show("The detectors found nothing here. If they missed a fault, add it below.")

    def button(label: str, hotkey: str, decisions: dict[str, Decision], last: bool) -> None:
        # The key names what was on screen, so a hasty second press cannot judge the next one unseen.
        st.button(
            label,
            key=f"answer-{hotkey}-{raw.id}-{left[0] if left else ''}",
            shortcut=hotkey,
            type="primary" if hotkey == ("Y" if left else "D") else "secondary",
            on_click=_answer,
            args=(raw, decisions, last, done, at),
        )

    with st.container(horizontal=True, gap="xsmall"):
        if left:
            button("Yes", "Y", {left[0]: "confirmed"}, len(left) == 1)
            button("No", "N", {left[0]: "rejected"}, len(left) == 1)
        if len(left) > 1:
            button("Yes to all", "A", dict.fromkeys(left, "confirmed"), True)
        button("Can't tell" if left else "Done", "D", {}, True)


@reporting
def _answer(
    raw: Stored, decisions: dict[str, Decision], last: bool, was_done: bool, at: Position
) -> None:
    Journal(session.workspace()).decide(raw, decisions, finish=last)
    step = Step(raw.id, tuple(decisions), last and not was_done)
    st.session_state.setdefault(_HISTORY, []).append(step)
    _go(at.next_open if last else raw.id)


def _undo_button() -> None:
    nothing = not st.session_state.get(_HISTORY)
    st.button("Undo", shortcut="U", disabled=nothing, on_click=_undo, type="tertiary")


@reporting
def _undo() -> None:
    if not st.session_state.get(_HISTORY):
        return
    step, journal = st.session_state[_HISTORY].pop(), Journal(session.workspace())
    if step.finished:
        journal.remove(step.trajectory_id, "done")
    for finding_id in step.finding_ids:
        journal.remove(step.trajectory_id, "finding", finding_id)
    _go(step.trajectory_id)


def _go(trajectory_id: str | None) -> None:
    kept = session.current_filter().to_params() | session.own_parameters()
    st.query_params.from_dict(kept | ({"id": [trajectory_id]} if trajectory_id else {}))
