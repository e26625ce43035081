"""What a log says: one trajectory, its calls, its tools and what its task expected."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any, Literal

import msgspec

Role = Literal["system", "user", "assistant", "tool"]
Match = Literal["effects", "calls", "sequence"]
GraderKind = Literal[
    "none_fixed", "partly_fixed", "regression", "checks_failed", "no_submission", "grader_broke"
]
Gap = Literal["content_off", "history_trimmed", "calls_unread", "values_cut"]
Scalar = str | int | float | bool


class Record(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Base of every record: immutable, acyclic, and encoded without its default values."""


class Message(Record, frozen=True):
    """One entry of the log's own message list, at the same index."""

    role: Role
    """Who spoke. A message that only carries tool results has the role `tool`."""
    content: str = ""
    """Its text. Calls and their results are on `Call`, and are not repeated here."""
    reasoning: str = ""
    """A reasoning block, where the log keeps one apart from the text."""
    agent: str | None = None
    """The agent that wrote it or, for a prompt or a result, that it was meant for."""
    depth: int = 0
    """0 in the main conversation, 1 in a sub-agent's, and so on. A sub-agent's prompt has the role
    `system`, since no user wrote it."""
    started: float | None = None
    """When it began, in seconds since 1970 UTC."""
    seconds: float | None = None
    """How long it took."""
    input_tokens: int | None = None
    """Prompt tokens of the model call that wrote it, cached ones included."""
    output_tokens: int | None = None
    """Completion tokens of that call."""
    cut_off: bool = False
    """True if the log says that the model hit its output limit here."""


class Call(Record, frozen=True):
    """One tool call and what came back."""

    name: str
    """The tool's name as the model wrote it; empty if not even that could be read."""
    arguments: dict[str, Any]
    """Decoded arguments; empty when `parse_error` is set."""
    message: int
    """Index of the message that made the call."""
    result: str | None = None
    """The result as text (JSON for a structured one); None if the log has none."""
    result_message: int | None = None
    """Index of the message that carried the result; may equal `message`."""
    error: bool | None = None
    """The log's own error flag; None if the format has none. Never inferred."""
    id: str | None = None
    """The log's call id, which need not be unique."""
    raw: str | None = None
    """The text that could not be parsed."""
    parse_error: str | None = None
    """Why it could not be parsed."""
    agent: str | None = None
    """The agent that made it."""
    started: float | None = None
    """When it began, in seconds since 1970 UTC."""
    seconds: float | None = None
    """How long the tool took."""
    tokens: int | None = None
    """Tokens that the tool itself used, as a sub-agent does."""
    exit_code: int | None = None
    """A command's exit status, where the log keeps it apart from the result's text."""


class Tool(Record, frozen=True):
    """A tool's definition."""

    name: str
    """The name to call it by."""
    description: str = ""
    """What the model was told about it."""
    parameters: dict[str, Any] | None = None
    """Standard JSON Schema for its arguments; None if unknown."""
    read_only: bool | None = None
    """A declared hint, such as MCP's `readOnlyHint`."""


class Catalogue(Record, frozen=True):
    """The tools on offer. Build one with `Catalogue.of` and share it between trajectories."""

    key: str
    """A hash of the content."""
    tools: tuple[Tool, ...]
    """The definitions. One name may have several."""
    supplied: bool = False
    """True if it came from a separate file, so it may differ from what the agent was offered."""
    written: str = ""
    """The definitions as JSON in the form that they came in, if kept. It plays no part in `key`."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Catalogue) and (self.key, self.tools) == (other.key, other.tools)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.key)

    @classmethod
    def of(cls, tools: Iterable[Tool], *, supplied: bool = False, written: str = "") -> "Catalogue":
        """Make a catalogue whose key identifies these tools."""
        listed = tuple(tools)
        content = msgspec.json.encode((listed, supplied), order="deterministic")
        return cls(blake2b(content, digest_size=10).hexdigest(), listed, supplied, written)


class ExpectedCall(Record, frozen=True):
    """One call of a reference."""

    name: str
    """The tool."""
    arguments: dict[str, Any]
    """Expected values. At any depth a value may be a matcher (see `classifiers.matchers`)."""
    compare: tuple[str, ...] | None = None
    """The only arguments that count; None means all."""


class Reference(Record, frozen=True):
    """One valid way to do the task. With no calls, it means "do nothing"."""

    calls: tuple[ExpectedCall, ...] = ()
    """The calls, in order."""
    learned_from: tuple[str, ...] = ()
    """Ids of the passing trajectories that it was learned from; empty if the task gave it."""


class Policy(Record, frozen=True):
    """How calls are compared with a reference."""

    ignore_case: bool = True
    """Whether letter case in text is ignored."""
    ignore_characters: str = ""
    """Characters removed from text before it is compared."""
    coerce_types: bool = False
    """Whether "5" equals 5 and "true" equals true."""
    fill_defaults: bool = True
    """Whether an omitted argument takes its schema's default."""
    ordered_lists: bool = False
    """Whether the order of a list's items always counts."""
    read_dates: bool = True
    """Whether two spellings of one date are equal."""
    extra_calls: Literal["by_effect", "fail", "waste"] = "by_effect"
    """What a call beyond the reference is. `by_effect`: a write fails the task, a read is waste."""
    exact_code: bool = True
    """Whether commands, paths and file contents compare to the letter, whatever holds for text."""
    whole_phrases: bool = True
    """Whether a required phrase must stand as whole words, so that "4" is not found in "140"."""


class Milestone(Record, frozen=True):
    """A step that a task requires or, as a minefield, forbids: a call, or a reply's content."""

    id: str
    """Its name, unique in its list."""
    tool: str | tuple[str, ...] | None = None
    """The tool to be called, or several of which any will do."""
    arguments: dict[str, Any] = {}
    """Values or matchers for that call. Arguments that are not listed are ignored."""
    reply: Any = None
    """In place of `tool`: a phrase that a reply to the user holds, or a matcher for the reply."""
    after: tuple[str, ...] = ()
    """Ids of the milestones that must come first."""
    tags: tuple[str, ...] = ()
    """`retrieval`, `tool_calling`, `payload`, `response`, or any others."""
    description: str = ""
    """What it stands for, in words."""


class Usage(Record, frozen=True):
    """What a trajectory cost. None means not logged."""

    input_tokens: int | None = None
    """Prompt tokens, cached ones included."""
    output_tokens: int | None = None
    """Completion tokens."""
    cost: float | None = None
    """The agent's cost, in the log's currency."""
    seconds: float | None = None
    """Wall-clock time."""


class Setup(Record, frozen=True):
    """How the task was staged, where the log keeps that outside the conversation."""

    user_script: str = ""
    """The instructions given to a simulated user."""
    assertions: tuple[str, ...] = ()
    """The task's success conditions, in words."""
    instructions: str = ""
    """The agent's policy or system prompt, if it is not among the messages."""
    user_model: str = ""
    """The model that played the user."""


class FailedCheck(Record, frozen=True):
    """A test or assertion of the grader that did not hold."""

    name: str
    """Its name."""
    message: str = ""
    """What the grader said of it."""
    broken: bool = False
    """True if it held before the agent's change."""


class Grader(Record, frozen=True):
    """Why the harness failed an attempt."""

    kind: GraderKind
    """How it failed. `regression` leads where another kind holds too."""
    summary: str
    """One line."""
    failed: tuple[FailedCheck, ...] = ()
    """The checks that failed, or the first of them."""
    unlisted: int = 0
    """How many more failed."""
    broken: int = 0
    """How many of them all held before the agent's change."""

    @property
    def failures(self) -> int:
        """How many checks failed."""
        return len(self.failed) + self.unlisted


class Trajectory(Record, frozen=True):
    """One attempt at one task."""

    messages: tuple[Message, ...]
    """The conversation."""
    calls: tuple[Call, ...] = ()
    """The agent's calls, in order. A simulated user's own calls stay text in its messages."""
    task_id: str = ""
    """The task. Runs pair on `suite` and this."""
    trial: int = 0
    """Which attempt at the task this is."""
    suite: str = ""
    """The set of tasks that `task_id` belongs to."""
    model: str = ""
    """The agent's model."""
    outcome: bool | None = None
    """Whether the log says that it succeeded. No detector reads this."""
    reward: float | None = None
    """The logged score. No detector reads this."""
    error: str | None = None
    """The crash, step limit or overflow that ended the run."""
    excluded: str | None = None
    """Why success rates leave it out, such as an infrastructure error."""
    executed: bool = True
    """False if the log holds only the calls that the model proposed, which nothing ran."""
    catalogue: Catalogue | None = None
    """The tools; None if unknown."""
    references: tuple[Reference, ...] = ()
    """Valid ways to do the task; empty if the log has none."""
    match: Match | None = None
    """How a reference binds; None to infer it."""
    policy: Policy = Policy()
    """How values and extra calls are judged."""
    expected_outputs: tuple[str, ...] = ()
    """Phrases that the replies must hold."""
    expected_answer: str | None = None
    """A model answer, which the agent's may word differently."""
    milestones: tuple[Milestone, ...] = ()
    """Required steps."""
    minefields: tuple[Milestone, ...] = ()
    """Forbidden steps."""
    retrieved_tools: tuple[str, ...] | None = None
    """Names of the tools that a retriever picked for the agent."""
    scores: dict[str, float] = {}
    """The benchmark's own scores, by its names for them. No detector reads these."""
    usage: Usage = Usage()
    """Tokens, cost and time."""
    setup: Setup = Setup()
    """The user's script, the task's assertions and the agent's policy."""
    metadata: dict[str, Scalar] = {}
    """Anything else. Every key becomes a filter."""
    grader: Grader | None = None
    """The grader's evidence. No detector reads this."""
    patch: str | None = None
    """The diff that was submitted; empty if the harness logged that there was none."""
    started: float | None = None
    """When it began, in seconds since 1970 UTC."""
    task_derived: bool = False
    """True if the log names no task, so that `task_id` was made from the request."""
    under_way: bool = False
    """True while the conversation may still grow, so that it is not blamed for stopping."""
    gaps: tuple[Gap, ...] = ()
    """What the log is known to lack. Checks that need it are reported as not checked."""
    displaced: dict[str, dict[str, Any]] = {}
    """Under `references` and `outcomes`: the log's own value, as JSON, of each field that a
    separate file has set. It comes back if that file is replaced or removed."""
    expected_patch: str | None = None
    """The diff that the task's data set accepts as its fix."""
