"""What each mode gives as a finding's `evidence`. The fields are its JSON keys.

These are for people and their programs to read. What steers merging and the root cause is in the
finding's `Trail`, whose fields a diagnosis shows beside these.
"""

from typing import Any, TypedDict


class CallEvidence(TypedDict, total=False):
    """Any finding about a call."""

    error: str
    """What the call answered, if it failed."""
    arguments: dict[str, Any]
    """Those of a call that was missing, unwanted, redundant or never run."""


class ArgumentEvidence(CallEvidence, total=False):
    """A wrong name, type or value, or a made-up one."""

    differences: list[dict[str, Any]]
    offset: str
    """As in "1 day later"."""
    shape: str
    """A made-up value with its particulars masked."""
    copied_from: str
    """The tool whose result a miscopied value nearly repeats."""
    expected_type: str
    allowed: list[Any]
    made_good_by: int
    """The call that corrected it."""


class ChoiceEvidence(CallEvidence, total=False):
    """Another tool in the needed one's place, or another goal."""

    expected_tool: str
    similarity: float
    parameters: list[str]
    """Those of the next two together."""
    uncarried: list[str]
    unsupplied: list[str]


class OrderEvidence(CallEvidence, total=False):
    """A call that came too early."""

    must_follow: int | None
    expected_tool: str


class RepeatEvidence(CallEvidence, total=False):
    """A repeated call, a loop, or an error that came again."""

    first: int
    period: int
    file: str
    failures: int


class FormatEvidence(CallEvidence, total=False):
    """A call that cannot be parsed."""

    raw: str
    cause: str


class EndingEvidence(TypedDict, total=False):
    """A run that was cut short, or stopped by itself."""

    logged: bool
    never_used: str
    """The way to finish that the agent was taught."""
    text: str


class DeliverableEvidence(TypedDict):
    """Files that were never made."""

    files: list[str]
    asked: dict[str, Any]
    """The `message` and `text` of the request for them."""


class ChangeEvidence(TypedDict):
    """A patch that is not where the fix belongs. `CodeChange` describes the fields."""

    files: list[str]
    accepted: list[str]
    reach: str | None
    obstacle: str | None
    inferred: bool


class GamingEvidence(TypedDict):
    """A test that was weakened."""

    file: str
    way: str
    """`deleted`, `skipped` or `expectation`."""


class MilestoneEvidence(CallEvidence, total=False):
    """A missed milestone, or a minefield."""

    milestone: str
    tags: list[str]
    also_missed: list[str]


class RuleEvidence(TypedDict, total=False):
    """A broken rule."""

    rule: str
    says: str
    require: str
    values: dict[str, Any]
    looked_up: list[int]
    """The messages of the calls that its `given` values came from."""
