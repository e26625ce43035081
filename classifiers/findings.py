"""What the detectors say about a trajectory."""

from typing import Any, Literal, NamedTuple

import msgspec

from classifiers.records import Match, Record, Reference

Severity = Literal["decisive", "recovered", "waste", "hint"]
Effect = Literal["read", "write", "neutral", "unknown"]
Status = Literal["ok", "empty", "failed", "unknown"]
Owner = Literal["agent", "user", "environment", "task", "undetermined"]
Source = Literal["system", "user", "assistant", "tool", "nowhere"]
Relation = Literal["equal", "differs", "stand_in", "missing", "extra"]
LastWord = Literal["reply", "handover", "user_left", "harness", "call"]
Stop = Literal[
    "finished", "mid_action", "empty", "cut_off", "gave_up", "out_of_budget", "outside", "under_way"
]
SignKind = Literal["corrects", "repeats", "gives_up", "unsupported", "no_consent", "rare_path"]
Basis = Literal["reference", "passing_attempts", "consensus", "log"]

Placement = Literal[
    "unplaced",
    "no_change",
    "scratch_only",
    "wrong_file",
    "wrong_place",
    "incomplete",
    "right_place",
]
Reach = Literal["never_listed", "seen", "opened", "edited", "kept"]
Obstacle = Literal[
    "edit_undone",
    "edits_refused",
    "never_ran",
    "budget_on_reproducing",
    "budget",
    "stopped_early",
    "unchecked",
]


class Quote(Record, frozen=True):
    """Words of the agent's, and the message that holds them."""

    message: int
    text: str


class Seen(Record, frozen=True):
    """Who first wrote a value, and in which message."""

    source: Source
    message: int | None


class After(Record, frozen=True):
    """The call, refused or empty, that a fault followed from."""

    call: int
    tool: str


class MissedLookup(Record, frozen=True):
    """The search that should have returned a needed value, and how many items it gave."""

    call: int
    tool: str
    items: int
    needed: Any


class Backing(Record, frozen=True):
    """How many of the other attempts bear a finding out."""

    count: int
    of: int
    attempts: list[str]
    """The ids of some of them."""
    also_made: int = 0
    """How many made the unwanted call too."""


class Trail(Record, frozen=True):
    """What ties a finding to other steps. It steers merging and the root cause.

    A diagnosis repeats each field up to `error` that is set in the finding's `evidence`.
    """

    calls: list[int] | None = None
    """Further calls that the finding accounts for."""
    expected_calls: list[int] | None = None
    """Reference calls that it accounts for."""
    after: After | None = None
    """The setback that led to it."""
    unexecuted: int | None = None
    """The reply that was shaped like a call, and never ran."""
    claim: Quote | None = None
    """Where the agent claimed success."""
    declined: Quote | None = None
    """Where the agent refused to do what was needed."""
    used: Any = msgspec.UNSET
    """The value at fault."""
    expected: Any = msgspec.UNSET
    """The right value."""
    used_seen: Seen | None = None
    """Where the value at fault first appeared."""
    expected_seen: Seen | None = None
    """Where the agent was first given the right one."""
    made_up: Any = None
    """The value that nothing had supplied."""
    lookup: MissedLookup | None = None
    """The search that lacked the right value."""
    nearest: str | None = None
    """The real tool or argument that a wrong name was aiming at."""
    support: Backing | None = None
    """The other attempts that it rests on."""
    error: str | None = None
    """The error that the log gives for the run as a whole."""
    place: str | None = None
    """The operation, and the argument if any, in which it departs from the other attempts."""
    may_decide: bool = False
    """Whether it can fail a task by itself, so that the outcomes may make it decisive."""
    if_capped: bool = False
    """Whether it holds only if the run as a whole shows a limit on turns."""


class Finding(Record, frozen=True):
    """One fault."""

    mode: str
    """The failure mode's id."""
    severity: Severity
    """`decisive` fails the task, `recovered` was made good, `waste` only costs, `hint` is weak."""
    summary: str
    """One sentence with the real values. It quotes the log, so it is untrusted text."""
    message: int | None = None
    """Index of the message that shows it."""
    call: int | None = None
    """Index into `Trajectory.calls`; None where no call is at fault."""
    tool: str | None = None
    """The tool that was called or, for a missing call, needed."""
    path: str | None = None
    """The argument, as in `flights[1].date`."""
    kind: str | None = None
    """Which variety of the mode this is."""
    also: tuple[str, ...] = ()
    """Other modes that describe the same fault."""
    expected_call: int | None = None
    """Index of the reference call that it concerns."""
    evidence: dict[str, Any] = {}
    """The facts behind the summary, as JSON values."""
    trail: Trail = Trail()
    """Its ties to other steps. Built-in detectors set this; it is no part of the public API."""
    built_in: Severity | None = None
    """The severity that it would have had, where the outcomes on other tasks changed that."""


def printed(finding: Finding) -> Finding:
    """The finding with its trail moved into its evidence, as plain JSON values."""
    shown = msgspec.to_builtins(finding.trail) if finding.trail != _NO_TRAIL else {}
    evidence = {key: value for key, value in shown.items() if key not in _UNSHOWN}
    *own, _, _, built_in = msgspec.structs.astuple(finding)[: len(Finding.__struct_fields__)]
    return Finding(*own, evidence=evidence | finding.evidence, built_in=built_in)  # type: ignore[misc]


_NO_TRAIL = Trail()
_UNSHOWN = ("place", "may_decide", "if_capped")


class Difference(Record, frozen=True):
    """One place where a call's arguments depart from the expected ones."""

    path: str
    """Where, as in `flights[1].date`."""
    change: Literal["value", "type", "omitted", "added"]
    """How it differs."""
    used: Any = None
    """The call's value."""
    expected: Any = None
    """The reference's value or matcher."""


class Pair(Record, frozen=True):
    """One row of an alignment."""

    relation: Relation
    """`stand_in`: another tool took its place. `missing` has no call, `extra` no expected call."""
    call: int | None = None
    """Index into `Trajectory.calls`."""
    expected: int | None = None
    """Index into the reference's calls."""
    differences: tuple[Difference, ...] = ()
    """Where the arguments differ."""
    binding: bool = True
    """False where the row cannot decide the task, such as a read under `effects`."""


class Alignment(Record, frozen=True):
    """The calls set against the reference that fits them best."""

    reference: int
    """Index into `Trajectory.references`."""
    match: Match
    """How the reference binds, as logged or inferred."""
    pairs: tuple[Pair, ...]
    """Every call and every expected call once, in reading order."""


class Step(Record, frozen=True):
    """What was inferred about one call."""

    effect: Effect
    """Whether it changes anything; `unknown` for a script or free code."""
    status: Status
    """How it turned out; `unknown` if the log has no result."""
    items: int | None = None
    """The length of its result, if that is a list."""
    operation: str | None = None
    """What it did, such as `grep` or `GET /boards/{id}`; None where that is just its tool."""
    target: str | None = None
    """The record, file or table that it acted on."""
    check: Literal["green", "red", "unknown"] | None = None
    """How it came out, if it ran tests or another check. Red is information, not a failed call."""
    changed: tuple[str, ...] = ()
    """The files that it wrote."""


class Link(Record, frozen=True):
    """One message on the way from where a fault entered to where it showed."""

    message: int
    """Index of the message."""
    note: str
    """What happened there. It quotes the log, so it is untrusted text."""


class RootCause(Record, frozen=True):
    """The first decisive finding, traced upstream."""

    finding: int
    """Index into `Diagnosis.findings`."""
    mode: str
    """That finding's mode."""
    message: int | None
    """Where it showed."""
    origin: int | None
    """Where it entered."""
    owner: Owner
    """Whose fault it was."""
    chain: tuple[Link, ...] = ()
    """The steps from origin to symptom."""


class Support(Record, frozen=True):
    """The other attempts that a trajectory was held against."""

    of: int
    """How many there are, on the diagnosis's basis."""
    count: int
    """How many of them went the closest way or, in a consensus, the commonest."""
    attempts: tuple[str, ...]
    """The ids of some of those, the closest first."""
    reference: Reference | None = None
    """That way's writes, if the alignment is with them."""
    learned: bool = False
    """True if the evidence was fixed on request, and does not follow later attempts."""


class Sign(Record, frozen=True):
    """A hint that a conversation is worth reading. It decides nothing."""

    kind: SignKind
    message: int
    """Index of the message that shows it."""
    summary: str
    """One sentence. It quotes the log, so it is untrusted text."""


class SignMeaning(NamedTuple):
    """What a kind of sign is called, and how far it moves a trajectory up the reading order."""

    label: str
    weight: int


SIGNS: dict[SignKind, SignMeaning] = {
    "corrects": SignMeaning("The user corrects the agent", 1),
    "repeats": SignMeaning("The user repeats a request", 1),
    "gives_up": SignMeaning("The user gives up", 1),
    "unsupported": SignMeaning("A figure or id from nowhere", 2),
    "no_consent": SignMeaning("A write without consent", 2),
    "rare_path": SignMeaning("A rare path", 2),
}


class CodeChange(Record, frozen=True):
    """A coding agent's patch beside the accepted one, and the way there."""

    placement: Placement
    """Where it lies. `unplaced`: it does some work, and no accepted patch says if the right one."""
    files: tuple[str, ...] = ()
    """The files that it changes, source first."""
    inferred: bool = False
    """True if the log has no patch, so that these were worked out from its edits."""
    accepted: tuple[str, ...] = ()
    """The files that the nearest accepted patch changes."""
    accepted_from: str | None = None
    """The passing attempt that made that patch; None if it is the data set's."""
    reach: Reach | None = None
    """How far the agent got towards those files; None without any."""
    reached_at: int | None = None
    """The message that shows it."""
    obstacle: Obstacle | None = None
    """What stood in the way."""
    obstacle_at: int | None = None
    """The message that shows that."""


OBSTACLES: dict[Obstacle, str] = {
    "edit_undone": "An edit of the source was made, and undone.",
    "edits_refused": "Its edits were refused again and again.",
    "never_ran": "No code ever ran: every try failed on a missing module or program.",
    "budget_on_reproducing": "The budget went on reproducing the fault.",
    "budget": "The budget ran out first.",
    "stopped_early": "The agent ended the run by itself, before it had edited any source.",
    "unchecked": "Nothing was run after the last edit.",
}


class Diagnosis(Record, frozen=True):
    """Everything found in one trajectory."""

    verdict: Literal["pass", "fail"]
    """`fail` if any finding is decisive. It never reads the logged outcome."""
    findings: tuple[Finding, ...] = ()
    """In the order of the conversation."""
    root_cause: RootCause | None = None
    """Set when the verdict is `fail`."""
    steps: tuple[Step, ...] = ()
    """One for each call."""
    alignment: Alignment | None = None
    """None without a reference."""
    ending: LastWord = "reply"
    """Who had the last word; `call` if the log stops at a call or its result."""
    not_checked: dict[str, str] = {}
    """The modes that could not be checked, each with the reason."""
    crashed: dict[str, str] = {}
    """The detectors that raised, each with its error. Their modes are in `not_checked` too."""
    embedder: str | None = None
    """The embedder whose vectors were used; None if none were needed."""
    stop: Stop = "finished"
    """Why the run ended, whether or not the log says so."""
    basis: Basis = "log"
    """The evidence that the verdict rests on. On `log`, `pass` means only "no fault found"."""
    support: Support | None = None
    """The attempts behind that basis, if it is not the log's own reference."""
    signs: tuple[Sign, ...] = ()
    """Why it may be worth reading. They are sought only where the log gives no reference."""
    rules_applied: tuple[str, ...] = ()
    """The ids of the declared rules that it had a call, or an ending, for."""
    rules_unchecked: tuple[str, ...] = ()
    """Those of them whose condition could not be evaluated on some call."""
    built_in_modes: tuple[str, ...] = ()
    """The modes found, hints aside, by the built-in severities. Gates go by these."""
    change: CodeChange | None = None
    """Set where the task is one for a patch."""


def attention(diagnosis: Diagnosis) -> int:
    """How much a trajectory calls for reading. A decisive finding outweighs all signs."""
    signs = sum(SIGNS[kind].weight for kind in {sign.kind for sign in diagnosis.signs})
    return signs + 100 * (diagnosis.verdict == "fail")
