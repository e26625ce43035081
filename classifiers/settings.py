"""What a user may override. The fields are the keys of `workbench.toml`."""

import re
from typing import Annotated, Literal

import msgspec

from classifiers.findings import Effect, Severity
from classifiers.records import Match, Policy, Record

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Cosine = Annotated[float, msgspec.Meta(ge=0, le=1)]


class ResultPatterns(Record, frozen=True, forbid_unknown_fields=True):
    """Regular expressions that decide how a call turned out, ahead of any flag or inference."""

    ok: tuple[str, ...] = ()
    """A result that holds one of these succeeded."""
    failed: tuple[str, ...] = ()
    """A result that holds one of these failed."""
    empty: tuple[str, ...] = ()
    """A result that holds one of these found nothing."""

    def __post_init__(self) -> None:
        for pattern in (*self.ok, *self.failed, *self.empty):
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None


class PolicyOverrides(Record, frozen=True, forbid_unknown_fields=True):
    """Overrides of a reference's policy (see `Policy`). None keeps what the importer set."""

    match: Match | None = None
    ignore_case: bool | None = None
    ignore_characters: str | None = None
    coerce_types: bool | None = None
    fill_defaults: bool | None = None
    ordered_lists: bool | None = None
    read_dates: bool | None = None
    extra_calls: Literal["by_effect", "fail", "waste"] | None = None
    exact_code: bool | None = None
    whole_phrases: bool | None = None
    ignore_arguments: tuple[str, ...] = ()
    """Arguments that never count, each as `argument` or `tool.argument`."""

    def over(self, policy: Policy) -> Policy:
        """The policy with these overrides applied."""
        if self == _NO_OVERRIDES:
            return policy
        changes = {
            field: value
            for field in Policy.__struct_fields__
            if (value := getattr(self, field)) is not None
        }
        return msgspec.structs.replace(policy, **changes) if changes else policy


_NO_OVERRIDES = PolicyOverrides()


class Thresholds(Record, frozen=True, forbid_unknown_fields=True):
    """Cosines between embeddings. Left as they are, they adapt to the model in use."""

    similar: Cosine = 0.55
    """From here up, two tools are look-alikes."""
    related: Cosine = 0.35
    """From here up, two tools, or a tool and a request, share a topic."""


class Attempts(Record, frozen=True, forbid_unknown_fields=True):
    """How the other attempts at a task serve where it has no reference."""

    use: bool = True
    """Whether they serve at all. Learned references and reviewers' marks still do."""
    pool_by_request: bool = False
    """Whether logs that name no task are attempts at one if they open with the same request."""


class Given(Record, frozen=True, forbid_unknown_fields=True):
    """A result that a rule's condition reads, and that the agent must have looked up."""

    tool: str
    """The tool or operation whose latest earlier successful call gives it."""
    same: tuple[str, ...] = ()
    """The arguments that this call must share with the one being checked."""


class Rule(Record, frozen=True, forbid_unknown_fields=True):
    """One point of a team's policy."""

    id: str
    """Its name, which is the `kind` of its findings."""
    says: str = ""
    """The rule in words."""
    on: str | tuple[str, ...] = ()
    """The tools or operations, or shell-style patterns for them, whose calls are checked."""
    at: Literal["end"] | None = None
    """In place of `on`: check once, when the run is over."""
    given: dict[str, Given] = {}
    """Earlier results, by the names that the condition knows them by."""
    require: str = ""
    """What must hold, in CEL."""
    severity: Severity = "decisive"
    """What breaking it comes to."""


class Settings(Record, frozen=True, forbid_unknown_fields=True):
    """Everything that changes a diagnosis, apart from the log."""

    embedding_model: str = DEFAULT_MODEL
    """A sentence-transformers model, by name or folder, or `tfidf` for none."""
    effects: dict[str, Effect] = {}
    """Tool names, or shell-style patterns for them, and their effects."""
    results: ResultPatterns = ResultPatterns()
    """How to read results."""
    comparison: PolicyOverrides = PolicyOverrides()
    """How to compare calls with a reference."""
    thresholds: Thresholds = Thresholds()
    """When tools count as alike."""
    muted: tuple[str, ...] = ()
    """Modes that are not reported."""
    detectors: tuple[str, ...] = ()
    """Python files that hold custom detectors."""
    importers: tuple[str, ...] = ()
    """Python files that read logs of the team's own format."""
    multilingual_model: str = MULTILINGUAL_MODEL
    """The model that reads logs in other languages than English, or `tfidf` for none."""
    attempts: Attempts = Attempts()
    """Evidence from the other attempts."""
    rules: tuple[Rule, ...] = ()
    """The team's own rules."""
