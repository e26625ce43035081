"""One trajectory's milestones and minefields, for the Trajectory page."""

from collections.abc import Sequence

import streamlit as st

from classifiers.findings import Diagnosis
from classifiers.milestones.progress import progress_of
from classifiers.milestones.scores import TAGS, Mark, Progress
from classifiers.milestones.wording import asked_for, shortfall
from classifiers.records import Trajectory
from workbench.ui import links, markup, page, text
from workbench.ui.trajectory.windows import window


def show_milestones(trajectory: Trajectory, diagnosis: Diagnosis) -> None:
    """Draw the score, and each required and forbidden step with where it was taken."""
    progress = progress_of(trajectory, diagnosis)
    if progress is None:
        advice = "Add `milestones` to the log, or import it with references to derive them from."
        declared = trajectory.milestones or trajectory.minefields
        page.empty(
            "There are no milestones to score",
            diagnosis.not_checked.get("missed_milestone", "") if declared else advice,
        )
        return
    markup.show(markup.block(_finding(progress), "lead"))
    markup.tiles(
        (TAGS.get(tag, tag), f"{score:.2f}", "", None) for tag, score in progress.by_tag().items()
    )
    if progress.milestones:
        marks = window(progress.milestones, 0, key="milestones", noun="Milestones")
        _table("Milestone", marks, [_reached(mark) for mark in marks], trajectory)
    if progress.minefields:
        marks = window(progress.minefields, 0, key="minefields", noun="Minefields")
        states = [
            markup.pill("hit", "fail") if m.score else markup.pill("avoided", "pass") for m in marks
        ]
        _table("Minefield", marks, states, None)


def _finding(progress: Progress) -> str:
    required = [mark for mark in progress.milestones if mark.required]
    reached = sum(mark.score == 1 for mark in required)
    origin = " derived from the reference" if progress.derived else ""
    counted = f"It reached {reached} of {text.count(len(required), 'milestone')}{origin}"
    opening = counted if required else "The task requires no step"
    if progress.hit:
        return f"{opening}, but a forbidden step makes the score 0."
    return f"{opening}, for a score of {progress.score:.2f}."


def _reached(mark: Mark) -> object:
    if mark.score == 1:
        return markup.pill("reached", "pass")
    if not mark.required:
        return markup.pill("optional", title="Another valid path could skip it")
    return (
        markup.pill(f"{mark.score:.0%} right", "waste")
        if mark.score
        else markup.pill("missed", "fail")
    )


def _table(
    noun: str, marks: Sequence[Mark], states: Sequence[object], trajectory: Trajectory | None
) -> None:
    rows = [
        (
            state,
            _step(mark),
            ", ".join(TAGS.get(tag, tag) for tag in mark.tags) or None,
            ", ".join(mark.milestone.after) or None,
            _where(mark, shortfall(mark, trajectory) if trajectory and mark.miss else ""),
        )
        for mark, state in zip(marks, states, strict=True)
    ]
    markup.table(("", noun, "Tags", "After", "What happened"), rows)


def _step(mark: Mark) -> object:
    step = mark.milestone
    lines = [markup.strong(step.id), markup.block(asked_for(step), "small")]
    return markup.join([*lines, markup.block(step.description, "muted small")], "")


def _where(mark: Mark, words: str) -> object:
    if mark.message is None or not (mark.score or words):
        return words or None
    here = {"id": st.query_params["id"]} if "id" in st.query_params else {}
    address = links.url("trajectory", None, **here, message=mark.message)
    link = markup.link(f"message {mark.message}", f"{address}#message-{mark.message}")
    return markup.join([link, markup.block(words[:1].upper() + words[1:], "small")], "")
