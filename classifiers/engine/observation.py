"""What observing a trajectory gives: all that deciding needs, without the conversation."""

from classifiers.facts.calls import Facts
from classifiers.facts.endings import Ending
from classifiers.findings import Alignment, Basis, CodeChange, Finding, Link, Owner, Sign, Support
from classifiers.records import Record

BUILT_IN = "built-in"
"""The name of the built-in detectors' report. They share their code, and so one version."""


class Origin(Record, frozen=True):
    """Where a fault entered, and whose it was."""

    message: int | None
    owner: Owner
    links: tuple[Link, ...] = ()
    """The steps on the way from there."""


class Candidate(Finding, frozen=True):
    """A finding before muting, testing on outcomes and merging, with its built-in severity."""

    origin: Origin | None = None
    """Traced for any that may become the root cause."""
    inferred: bool = False
    """Whether its severity rests on inference, which the outcomes may bear out or not."""
    last_resort: bool = False
    """Whether it is shown only where nothing more telling is."""


class Report(Record, frozen=True):
    """What one detector came to."""

    version: str
    """While this holds, the detector need not run again."""
    candidates: tuple[Candidate, ...] = ()
    not_checked: dict[str, str] = {}  # noqa: RUF012
    """The modes that it could not check, each with the reason."""
    crashed: dict[str, str] = {}  # noqa: RUF012
    """What raised, each with its error."""
    rule: str | None = None
    """The id of the declared rule, if it is one and had a call, or an ending, to check."""


class Observation(Record, frozen=True):
    """One trajectory's facts and candidate findings."""

    facts: Facts
    ending: Ending
    reports: dict[str, Report]
    """By detector: `BUILT_IN`, then each custom detector and each declared rule."""
    basis: Basis = "log"
    alignment: Alignment | None = None
    support: Support | None = None
    setback: tuple[str, int] | None = None
    """The failed or unexecuted call with which the agent's work ended."""
    signs: tuple[Sign, ...] = ()
    turns: int = 0
    """How many turns the agent took."""
    places: tuple[str, ...] = ()
    """The operations and arguments in which it was held against other attempts."""
    names: tuple[str, ...] = ()
    """The tools and operations that it used. A rule on none of them need not read it."""
    change: CodeChange | None = None
    embedder: str | None = None
    pending: tuple[str, ...] = ()
    """Texts whose vectors were not cached. If any, embed them and observe again."""
