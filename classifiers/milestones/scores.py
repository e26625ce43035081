"""How far a trajectory got through its milestones."""

from typing import Literal

from classifiers.records import Milestone, Record

TAGS = {
    "retrieval": "Retrieval",
    "tool_calling": "Tool calling",
    "payload": "Payload",
    "response": "Response",
}
"""The four stages that ASTRA-bench breaks its scores down by, with their plain names."""

_ASTRA_TAGS = {"payload_generation": "payload", "response_generation": "response"}

Miss = Literal["not_called", "wrong_arguments", "refused", "out_of_order", "not_said"]


class MilestoneMark(Record, frozen=True):
    """One milestone or minefield, set against a trajectory."""

    milestone: Milestone
    """The step."""
    score: float
    """1 if it was taken, 0 if not; in between for a derived payload that was partly right."""
    tags: tuple[str, ...]
    """Its tags, with an inferred stage if it names none."""
    message: int | None = None
    """Where it was taken or, failing that, most nearly."""
    call: int | None = None
    """The call in that message, if it is one."""
    miss: Miss | None = None
    """Why it does not count as taken."""
    arguments: tuple[str, ...] = ()
    """The arguments of the nearest call that do not match."""
    required: bool = True
    """False for a derived step that another valid path could skip. It counts by tag only."""


class Progress(Record, frozen=True):
    """All of a trajectory's milestones and minefields."""

    milestones: tuple[MilestoneMark, ...]
    """The required steps, in the task's order."""
    minefields: tuple[MilestoneMark, ...]
    """The forbidden steps."""
    derived: bool = False
    """True if the milestones were made from the task's reference."""

    @property
    def hit(self) -> bool:
        """Whether a forbidden step was taken."""
        return any(mark.score for mark in self.minefields)

    @property
    def reached(self) -> float:
        """The mean score of the required milestones; 1 if there are none."""
        scores = [mark.score for mark in self.milestones if mark.required]
        return sum(scores) / len(scores) if scores else 1.0

    @property
    def score(self) -> float:
        """`reached`, or 0 after any minefield."""
        return 0.0 if self.hit else self.reached

    def by_tag(self) -> dict[str, float]:
        """The mean score of the milestones with each tag. Minefields do not zero these."""
        scores: dict[str, list[float]] = {}
        for mark in self.milestones:
            for tag in mark.tags:
                scores.setdefault(tag, []).append(mark.score)
        return {tag: sum(values) / len(values) for tag, values in scores.items()}


def tags_of(milestone: Milestone) -> tuple[str, ...]:
    """A milestone's tags. If they name no stage, one follows from what it asks for."""
    tags = tuple(dict.fromkeys(_ASTRA_TAGS.get(tag, tag) for tag in milestone.tags))
    if any(tag in TAGS for tag in tags):
        return tags
    if not milestone.tool:
        return ("response", *tags)
    return ("payload" if milestone.arguments else "tool_calling", *tags)
