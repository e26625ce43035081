"""What a row of each view is about. The columns in `schema` take their values from these."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from classifiers.findings import Finding, Pair, Step
from classifiers.records import Call, ExpectedCall, Grader, Reference, Scalar, Trajectory
from workbench.store.ids import key_of
from workbench.store.stored import Stored


class OfTrajectory:
    """A diagnosed trajectory, with the parts that several columns use."""

    __slots__ = ("cause", "counted", "found", "log", "pairs", "root", "stored")

    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        self.log = stored.trajectory
        self.found = found = stored.diagnosis
        self.counted = [finding for finding in found.findings if finding.severity != "hint"]
        self.root = found.root_cause
        self.cause = found.findings[self.root.finding] if self.root else None
        self.pairs = found.alignment.pairs if found.alignment else ()

    @property
    def reference(self) -> Reference | None:
        """The reference that it was aligned with."""
        aligned = self.found.alignment
        return self.log.references[aligned.reference] if aligned else None

    @property
    def referenced(self) -> bool:
        """Whether it has a reference that stays, and not just what the other attempts suggest."""
        support = self.found.support
        return self.found.basis == "reference" or bool(support and support.learned)

    def expected(self, pair: Pair | None) -> ExpectedCall | None:
        """The reference call in a row of the alignment."""
        if pair is None or pair.expected is None or self.reference is None:
            return None
        return self.reference.calls[pair.expected]


class OfCall(NamedTuple):
    """One call."""

    stored: Stored
    number: int
    call: Call
    step: Step
    pair: Pair | None
    expected: ExpectedCall | None


class OfExpected(NamedTuple):
    """One call of the best-fitting reference."""

    stored: Stored
    pair: Pair
    expected: ExpectedCall
    call: Call | None


class OfFinding(NamedTuple):
    """One finding."""

    stored: Stored
    number: int
    id: str
    finding: Finding
    is_root: bool


class OfMetadata(NamedTuple):
    """One metadata value."""

    stored: Stored
    key: str
    value: Scalar


def calls_of(one: OfTrajectory) -> Iterator[OfCall]:
    """Its calls."""
    pairs = {pair.call: pair for pair in one.pairs}
    for index, (call, step) in enumerate(zip(one.log.calls, one.found.steps, strict=False)):
        pair = pairs.get(index)
        yield OfCall(one.stored, index, call, step, pair, one.expected(pair))


def expected_of(one: OfTrajectory) -> Iterator[OfExpected]:
    """The calls of its best-fitting reference."""
    for pair in one.pairs:
        if expected := one.expected(pair):
            call = None if pair.call is None else one.log.calls[pair.call]
            yield OfExpected(one.stored, pair, expected, call)


def findings_of(one: OfTrajectory) -> Iterator[OfFinding]:
    """Its findings."""
    root = one.root.finding if one.root else None
    for index, found in enumerate(zip(one.stored.finding_ids, one.found.findings, strict=True)):
        yield OfFinding(one.stored, index, *found, index == root)


def metadata_of(one: OfTrajectory) -> Iterator[OfMetadata]:
    """Its metadata."""
    return (OfMetadata(one.stored, key, value) for key, value in one.log.metadata.items())


def first_message(log: Trajectory, role: str) -> str:
    """The text of the main conversation's first message in that role; empty if there is none."""
    return next((said.content for said in log.messages if said.role == role and not said.depth), "")


def agents_of(log: Trajectory) -> list[str]:
    """The agents that the log names, in order of appearance."""
    named = [message.agent for message in log.messages if message.role == "assistant"]
    return [name for name in dict.fromkeys(named + [call.agent for call in log.calls]) if name]


def policy_hash(log: Trajectory) -> str | None:
    """A hash of the agent's instructions or system prompt."""
    policy = log.setup.instructions or first_message(log, "system")
    return _hash_of(policy) if policy else None


@lru_cache(maxsize=16)
def _hash_of(policy: str) -> str:
    return key_of(policy)


def telling_line(grader: Grader) -> str:
    """What a grader said of the cause, without its counts of checks."""
    said = next((check.message for check in grader.failed if check.message), "")
    line = said.partition("\n")[0][:200]
    counts_only = grader.kind not in ("checks_failed", "grader_broke")
    return line if counts_only or (line and line in grader.summary) else grader.summary
