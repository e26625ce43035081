"""One step of a trace, in the same terms whichever tracer wrote it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal

import jiter

from classifiers.records import Gap
from classifiers.text.literals import as_text
from workbench.importers.base.shapes import Json, decoded

Kind = Literal["model", "tool", "agent", "other"]
# Frameworks raise these to pause or to pass control on, and tracers record them as failures.
_PAUSE = re.compile(
    r"\W*+(?:\w+\.)*+(?:\w*Interrupt|\w*Approval(?:Required|Needed|Pending)\w*|CallDeferred"
    r"|HumanInputRequired|WaitForEvent|WaitingForEvent)\b"
)
_PASSING_ON = re.compile(
    r"\W*+(?:\w+\.)*+(?:ParentCommand|Command\(|GraphBubbleUp|GeneratorExit|StopAsyncIteration)"
)


@dataclass(slots=True)
class Span:
    """A span, an observation or a run."""

    id: str
    parent: str
    kind: Kind
    name: str
    """For a tool's span, the tool."""
    start: float | None = None
    end: float | None = None
    input: Any = None
    """A model's request or a tool's arguments, in the framework's shape; None if not recorded."""
    output: Any = None
    """A model's response or a tool's result; None if not recorded."""
    error: str | None = None
    """What the span says went wrong; empty if it says only that something did."""
    call_id: str = ""
    tools: list[Any] = field(default_factory=list)
    """The definitions offered to a model, or a tool's own."""
    model: str = ""
    usage: Any = None
    cost: float | None = None
    attributes: Json = field(default_factory=dict)
    """Everything that the user may name as holding the task, trial, model or outcome."""
    agent: str | None = None
    """The agent that it belongs to; for an agent's span, that agent."""
    depth: int = 0
    """How far down among sub-agents it ran."""
    opens: bool = False
    """Whether it is the first of a trace's model calls."""
    paused: bool = False
    """Whether it stopped to wait, as for a person's approval."""
    gap: Gap | None = None
    """What the tracer cut from it or dropped."""


def cut_short(value: Any) -> Any:
    """What can be read of JSON that breaks off before its end; None for any other value."""
    if not isinstance(value, str) or value[:1] not in "[{" or decoded(value) is not value:
        return None
    try:
        return jiter.from_json(value.encode(errors="replace"), partial_mode="trailing-strings")
    except ValueError:
        return None


def without_control_flow(spans: list[Span]) -> None:
    """Clear the errors that only steer a framework. A tool that paused has not run yet."""
    for span in spans:
        causes = [span.error, as_text(span.attributes.get("exception.type"))]
        if span.error is None or any("KeyboardInterrupt" in (cause or "") for cause in causes):
            continue
        span.paused = any(_PAUSE.match(cause or "") for cause in causes)
        if span.paused or any(_PASSING_ON.match(cause or "") for cause in causes):
            span.error = None
        if span.paused and span.kind == "tool":
            span.kind = "other"


def place_agents(spans: list[Span]) -> None:
    """Give each span its agent and its depth.

    A model that runs under a tool is a sub-agent. So is one under an agent that another resumes
    after; where control does not come back, it was handed off.
    """
    by_id = {span.id: span for span in spans}
    lines = {id(span): list(_ancestors(span, by_id)) for span in spans if span.kind != "other"}
    hosts: set[int] = set()
    last_reply: dict[int, float] = {}
    for span in (span for span in spans if span.kind == "model"):
        above = [outer for outer in lines[id(span)] if outer.kind in ("tool", "agent")]
        hosts.update(map(id, above))
        if above:
            last_reply[id(above[0])] = max(last_reply.get(id(above[0]), 0), span.start or 0)
    placed = []
    for span in (span for span in spans if span.kind in ("model", "tool")):
        agent, depth, outer = None, 0, None
        for inner in (s for s in reversed(lines[id(span)]) if s.kind in ("tool", "agent")):
            if inner.kind == "tool" and id(inner) in hosts:
                agent, depth = inner.name, depth + 1
            elif inner.kind == "agent":
                depth += (
                    outer is not None
                    and outer.kind == "agent"
                    and last_reply.get(id(outer), 0) > (inner.start or 0)
                )
                agent = (
                    inner.agent or (agent if outer and outer.kind == "tool" else None) or inner.name
                )
            outer = inner
        placed.append((span, span.agent or agent or None, depth))
    for span, agent, depth in placed:
        span.agent, span.depth = agent, depth


def _ancestors(span: Span, by_id: dict[str, Span]) -> Iterator[Span]:
    outer = by_id.get(span.parent)
    for _ in range(min(len(by_id), 200)):  # Bounded, since parents may form a cycle.
        if outer is None or outer is span:
            return
        yield outer
        outer = by_id.get(outer.parent)


def without_wrappers(spans: list[Span]) -> list[Span]:
    """The spans in order of time, with one kept where two instrumentations record one event."""
    by_id = {span.id: span for span in spans}
    dropped: set[int] = set()
    ordered = sorted(spans, key=lambda span: (span.start or 0, span.end or 0))
    tools = [span for span in ordered if span.kind == "tool"]
    beside = {id(b): a for a, b in pairwise(tools) if _is_second_record(b, a)}
    for span in ordered:
        outer = _wrapper(span, by_id) or beside.get(id(span))
        if outer is None:
            continue
        inner_wins = span.kind == "model" and (span.output is not None or outer.output is None)
        kept, other = (span, outer) if inner_wins else (outer, span)
        dropped.add(id(other))
        for name in ("input", "output", "tools", "model", "usage", "call_id"):
            setattr(kept, name, getattr(kept, name) or getattr(other, name) or getattr(kept, name))
        if not inner_wins:
            by_id[span.id] = outer
    for span in ordered:
        span.parent = by_id[span.parent].id if span.parent in by_id else span.parent
    return [span for span in ordered if id(span) not in dropped]


def _wrapper(span: Span, by_id: dict[str, Span]) -> Span | None:
    """The enclosing span of the same model call or tool run, if there is one."""
    if span.kind not in ("model", "tool"):
        return None
    outer = next((above for above in _ancestors(span, by_id) if above.kind != "other"), None)
    if outer is None or outer.kind != span.kind:
        return None
    if span.kind == "model" or _are_namesakes(outer.name, span.name):
        return outer
    # A framework may rename a server's tool altogether, but it hands the arguments on as they are.
    is_transport = "mcp.method.name" in span.attributes
    same = decoded(span.input) == decoded(outer.input)
    return outer if is_transport and (same or span.input is None) else None


def _are_namesakes(first: str, second: str) -> bool:
    """Whether one name is the other, perhaps behind a server's prefix."""
    shorter, longer = sorted(
        (re.split(r"[\W_]+", name.lower()) for name in (first, second)), key=len
    )
    return longer[-len(shorter) :] == shorter


def _is_second_record(span: Span, earlier: Span) -> bool:
    """Two layers that do not share their context record one run side by side, under two names."""
    if None in (span.end, earlier.end) or (span.end or 0) > (earlier.end or 0):
        return False
    unlike_ids = span.call_id and earlier.call_id and span.call_id != earlier.call_id
    renamed = span.name != earlier.name and _are_namesakes(span.name, earlier.name)
    return renamed and not unlike_ids and decoded(span.input) == decoded(earlier.input)
