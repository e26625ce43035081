"""The things that a person, or another reader, can say about a trajectory."""

from typing import Literal

from classifiers.detectors.registry import MODES
from classifiers.findings import Owner, Severity
from classifiers.records import Record
from workbench.store.stored import Stored

Decision = Literal["confirmed", "rejected"]
Source = Literal["person", "judge", "assistant", "sample"]


class Subject(Record, frozen=True):
    """The trajectory that a remark is about, described well enough to outlive it."""

    trajectory_id: str
    """Its id in this workspace."""
    run: str
    """The run's name when the remark was made."""
    task_id: str
    """The task."""
    trial: int
    """The attempt."""
    content: str
    """A hash of its conversation that is the same in every workspace, whatever the run's name."""

    @classmethod
    def of(cls, stored: Stored) -> "Subject":
        """Describe a stored trajectory."""
        trajectory = stored.trajectory
        return cls(stored.id, stored.run, trajectory.task_id, trajectory.trial, stored.content)


class Decided(Record, frozen=True, tag_field="kind", tag="finding"):
    """A detector's finding, confirmed or rejected."""

    decision: Decision
    """What the person decided."""
    mode: str
    """The finding's mode."""
    summary: str
    """What the finding said at the time."""


class Missed(Record, frozen=True, tag_field="kind", tag="missed"):
    """A fault that no detector found."""

    mode: str
    """The failure mode."""
    severity: Severity
    """How much it mattered."""
    summary: str
    """The person's sentence."""
    message: int | None = None
    """Index of the message that shows it."""
    call: int | None = None
    """Index of the call at fault."""
    tool: str | None = None
    """That call's tool."""


class MovedRoot(Record, frozen=True, tag_field="kind", tag="root_cause"):
    """The root cause, as a person sees it."""

    finding_id: str
    """The finding that it is: a detector's or a missed one."""
    mode: str
    """That finding's mode."""
    origin: int | None
    """Index of the message where the fault entered."""
    owner: Owner | None
    """Whose fault it was; None to leave that as it is."""


class ReviewNote(Record, frozen=True, tag_field="kind", tag="note"):
    """Free text."""

    text: str
    """The note."""


class Tag(Record, frozen=True, tag_field="kind", tag="tag"):
    """A label of one's own, which is the entry's key."""


class Done(Record, frozen=True, tag_field="kind", tag="done"):
    """The trajectory has been through a review queue."""


class RightWay(Record, frozen=True, tag_field="kind", tag="right_way"):
    """The attempt did its task the right way, and the others are to be held against it."""


class Reading(Record, frozen=True, tag_field="kind", tag="reading"):
    """Why an attempt failed, as a person or a model read it. It never changes a verdict."""

    cause: str
    """One sentence, in words that would fit another task that failed in the same way."""
    message: int | None
    """Index of the message where it went wrong. Only a judge's answer of format 2 may lack it."""
    quote: str
    """Words that stand in that message."""
    owner: Owner
    """Whose fault it was."""
    fix: str
    """What to try; may be empty."""
    by: str
    """The reader's name, such as a model's."""
    source: Source
    """The kind of reader."""
    rejected: bool = False
    """Whether a reviewer has rejected it."""

    @property
    def key(self) -> str:
        """A trajectory has one reading from each reader."""
        return f"{self.source}:{self.by}"

    @property
    def reader(self) -> str:
        """Who read it, in words."""
        return reader_of(self.source, self.by)


def reader_of(source: str, by: str) -> str:
    """A reader's name with its kind."""
    return by if by == source else f"{by} ({'synthetic' if source == 'sample' else source})"


Remark = Decided | Missed | MovedRoot | ReviewNote | Tag | Done | RightWay | Reading
Kind = Literal["finding", "missed", "root_cause", "note", "tag", "done", "right_way", "reading"]


class Review(Record, frozen=True):
    """One remark about one trajectory."""

    subject: Subject
    """The trajectory."""
    key: str
    """Tells it from the trajectory's other remarks of its kind: a finding's id, say, or a tag."""
    remark: Remark
    """What was said."""
    updated: str
    """When, in ISO 8601 and UTC."""
    seen: int | None = None
    """How many messages the conversation then had; None if that was not recorded."""

    @property
    def kind(self) -> str:
        """The kind of remark, as it is stored."""
        return str(self.remark.__struct_config__.tag)

    def describe(self) -> str:
        """Say in a line what the person said. It may quote the log, so it is untrusted text."""
        match self.remark:
            case Decided(decision=decision, summary=summary):
                return f"{decision.capitalize()}: {summary}"
            case Missed(summary=summary):
                return f"Added: {summary}"
            case MovedRoot(mode=mode, origin=origin, owner=owner):
                where = "" if origin is None else f" at message {origin}"
                whose = f", owner {owner}" if owner else ""
                return f"Root cause: {MODES[mode].label if mode in MODES else mode}{where}{whose}"
            case ReviewNote(text=text):
                return f"Note: {text}"
            case Tag():
                return f"Tag: {self.key}"
            case RightWay():
                return "Marked as the right way"
            case Reading(cause=cause, message=message, rejected=rejected) as reading:
                where = "" if message is None else f", message {message}"
                what = "Rejected reading" if rejected else "Reading"
                return f"{what} by {reading.reader}{where}: {cause}"
        return "Reviewed"
