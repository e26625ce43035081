"""One trajectory's milestones and minefields, for the Trajectory page."""

from collections.abc import Sequence

from classifiers.milestones.progress import progress_of
from classifiers.milestones.scores import TAGS, MilestoneMark, Progress
from classifiers.milestones.wording import asked_for, shortfall
from workbench import wording
from workbench.store.stored import Stored
from workbench.ui import links, markup, page
from workbench.ui.windows import window


def show_milestones(stored: Stored) -> None:
    """Draw the score, and each required and forbidden step with where it was taken."""
    trajectory, diagnosis = stored.trajectory, stored.diagnosis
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
        marks = window(progress.milestones, 0, key=f"milestones-{stored.id}", noun="Milestones")
        _table("Milestone", [_milestone_row(stored, mark) for mark in marks])
    if progress.minefields:
        marks = window(progress.minefields, 0, key=f"minefields-{stored.id}", noun="Minefields")
        _table("Minefield", [_minefield_row(stored, mark) for mark in marks])


def _finding(progress: Progress) -> str:
    required = [mark for mark in progress.milestones if mark.required]
    reached = sum(mark.score == 1 for mark in required)
    origin = " derived from the reference" if progress.derived else ""
    counted = f"It reached {reached} of {wording.count(len(required), 'milestone')}{origin}"
    opening = counted if required else "The task requires no step"
    if progress.hit:
        return f"{opening}, but a forbidden step makes the score 0."
    return f"{opening}, for a score of {progress.score:.2f}."


def _reached(mark: MilestoneMark) -> object:
    if mark.score == 1:
        return markup.pill("reached", "pass")
    if not mark.required:
        return markup.pill("optional", title="Another valid path could skip it")
    return (
        markup.pill(f"{mark.score:.0%} right", "waste")
        if mark.score
        else markup.pill("missed", "fail")
    )


def _table(noun: str, rows: Sequence[Sequence[object]]) -> None:
    markup.table(("", noun, "Tags", "After", "What happened"), rows)


def _milestone_row(stored: Stored, mark: MilestoneMark) -> list[object]:
    why = shortfall(mark, stored.trajectory) if mark.miss else ""
    happened = markup.join([_step_link(stored, mark), markup.block(why, "small")], "")
    return [_reached(mark), *_described(mark), happened]


def _minefield_row(stored: Stored, mark: MilestoneMark) -> list[object]:
    if mark.score:
        return [markup.pill("hit", "fail"), *_described(mark), _step_link(stored, mark)]
    if mark.miss == "refused":
        return [markup.pill("tried, refused", "waste"), *_described(mark), _step_link(stored, mark)]
    return [markup.pill("avoided", "pass"), *_described(mark), None]


def _described(mark: MilestoneMark) -> list[object]:
    step = mark.milestone
    lines = (markup.block(asked_for(step), "small"), markup.block(step.description, "muted small"))
    return [
        markup.join([markup.strong(step.id), *lines], ""),
        ", ".join(TAGS.get(tag, tag) for tag in mark.tags) or None,
        ", ".join(step.after) or None,
    ]


def _step_link(stored: Stored, mark: MilestoneMark) -> object:
    if mark.message is None:
        return ""
    return markup.link(f"message {mark.message}", links.step(stored.id, mark.message))
