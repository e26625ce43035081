"""What a failure mode declares. Each mode stands beside its detector; `MODES` lists them all."""

from typing import Literal

from classifiers.records import Record

Family = Literal[
    "argument", "omission", "tool_choice", "overreach", "form", "waste", "error", "custom"
]


class Mode(Record, frozen=True):
    """A way to fail, and how to speak of it."""

    id: str
    """The stable id, used in filters and exports."""
    label: str
    """The plain name."""
    definition: str
    """One sentence on what it means."""
    source: str = "custom"
    """The benchmark that named it."""
    family: Family = "custom"
    """Its kin. Its colour and the judge's fault type follow from this."""
    rank: int = 1000
    """Where findings of one severity describe one fault, the lowest rank leads: that mode says
    most about the cause."""
    phrases: tuple[str, ...] = ()
    """Names for a cluster of it, the most specific first, as templates over `tool`, `argument`,
    `noun`, `key` and `detail`. The first whose fields nearly all members share is used."""
    fixes: tuple[str, ...] = ()
    """What to do about it, as templates of the same kind."""
    by_place: bool = True
    """Whether the same fault in an unlike tool or argument needs a fix of its own."""
    by_error: bool = False
    """Whether unlike error texts are separate problems."""
    nature: Literal["act", "omission", "result"] = "act"
    """A run that was cut short is not blamed for an omission or a result. A result says how the
    task turned out, which an earlier fault usually explains."""


STAND_IN_MODES = ("similar_tool_confusion", "parameter_blind_selection", "wrong_tool")
"""Another real tool took the needed one's place."""
ARGUMENT_FORM_MODES = ("incorrect_argument_name", "incorrect_argument_type")
"""An argument is at fault whatever its value."""

SEVERITIES: dict[str, str] = {
    "decisive": "Enough to fail the task.",
    "recovered": "A later call made it good.",
    "waste": "It cost time or tokens only.",
    "hint": "Weak evidence; left out of rates by default.",
}
