"""The queue: one trajectory at a time, and one question about it that a key answers."""

from typing import NamedTuple

import streamlit as st

from workbench import wording
from workbench.review.entries import Decision
from workbench.review.journal import Journal
from workbench.review.queue import Position, Question, position, question_for
from workbench.store.selection import Selection
from workbench.store.stored import Stored
from workbench.ui import links, markup, page, session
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


def progress(selection: Selection, at: Position) -> list[object]:
    """How far the review has come, as the parts of a line."""
    if not at.size:
        return ["There is no failure or finding here to review."]
    size = wording.count(at.size, "trajectory")
    words = f"Done: {size} reviewed." if at.done == at.size else f"{at.done:,} of {size} reviewed."
    parts: list[object] = [markup.bar(at.done / at.size), words]
    if at.size < session.size(selection):
        parts.append(markup.styled(" Passes without a finding are left out.", "muted small"))
    return parts


def show_queue(selection: Selection, at: Position) -> None:
    """Draw the trajectory that is up, with its question and the controls."""
    if at.current is None:
        _show_end(selection, at)
        return
    raw = selection.snapshot.load(at.current, raw=True)
    stored = raw if selection.filter.raw else selection.snapshot.reviewed(raw)
    _toolbar(stored, at)
    question = question_for(selection, raw)
    evidence, controls = st.container(key="review-queue").columns([2, 1], gap="medium")
    with evidence:
        show_summary(stored)
        show_conversation(stored)
    with controls:
        with st.container(border=True, key="review-question", gap="small"):
            markup.show(*_wording(raw, question))
            _answers(raw, question, at)
        review_panel(stored, asked=next(iter(question.left), None))


def _show_end(selection: Selection, at: Position) -> None:
    if not selection.snapshot.runs:
        page.no_trajectories()
        return
    advice: list[object] = ["Choose another filter or a cluster"]
    if at.size:
        again = links.url("review", None, **session.own_parameters(), id=str(at.first))
        advice += [", or ", markup.link("go through these again", again)]
    if at.size < session.size(selection):
        clean = markup.link("look for missed faults in clean passes", links.url("review", clean=1))
        advice += [", or ", clean]
    page.empty("Nothing is left to review", *advice, ".")
    _undo_button()


def _toolbar(stored: Stored, at: Position) -> None:
    log = stored.trajectory
    name = markup.link(wording.shorten(log.task_id, 60), links.trajectory(stored.id))
    run = wording.shorten(stored.run, 50)
    facts = f"{run} · trial {log.trial} · {at.index + 1:,} of {at.size:,}"
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        title = [markup.strong(name), markup.outcome(log.outcome), markup.styled(facts, "muted")]
        markup.show(markup.join(title))
        _undo_button()
        for label, hotkey, target in (("Previous", "K", at.previous), ("Skip", "J", at.next)):
            st.button(
                label,
                shortcut=hotkey,
                disabled=not target,
                on_click=session.move_to,
                args=(target,),
            )


def _wording(raw: Stored, question: Question) -> list[object]:
    if not question.size:
        return ["The detectors found nothing here. If they missed a fault, add it below."]
    if not question.left:
        return ["You have judged its findings. Change a decision below, or move on."]
    number = question.size - len(question.left) + 1
    place = f" ({number} of {question.size})" if question.size > 1 else ""
    finding = raw.diagnosis.findings[raw.finding_ids.index(question.left[0])]
    return [markup.block(f"Is this finding right?{place}", "eyebrow"), finding_words(finding)]


def _answers(raw: Stored, question: Question, at: Position) -> None:
    left = question.left
    answers: dict[tuple[str, str], dict[str, Decision]] = {}
    if left:
        answers["Yes", "Y"] = {left[0]: "confirmed"}
        answers["No", "N"] = {left[0]: "rejected"}
    if len(left) > 1:
        answers["Yes to all", "A"] = dict.fromkeys(left, "confirmed")
    answers["Can't tell" if left else "Done", "D"] = {}
    with st.container(horizontal=True, gap="xsmall"):
        for index, ((label, hotkey), decisions) in enumerate(answers.items()):
            # The key names what is on screen, so a double press cannot judge the next one unseen.
            st.button(
                label,
                key=f"answer-{hotkey}-{raw.id}-{len(left)}",
                shortcut=hotkey,
                type="secondary" if index else "primary",
                on_click=_answer,
                args=(raw, decisions, question, at),
            )


@reporting
def _answer(raw: Stored, decisions: dict[str, Decision], question: Question, at: Position) -> None:
    last = len(decisions) in (0, len(question.left))
    Journal(session.workspace()).decide(raw, decisions, finish=last)
    step = Step(raw.id, tuple(decisions), last and not question.done)
    st.session_state.setdefault(_HISTORY, []).append(step)
    session.move_to(at.next_open if last else raw.id)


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
    session.move_to(step.trajectory_id)
