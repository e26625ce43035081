"""The conversation, with each finding on its step."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

import streamlit as st

from classifiers.findings import Finding
from classifiers.records import Message
from classifiers.taxonomy import SEVERITIES
from workbench import wording
from workbench.store.stored import Stored
from workbench.ui import links, markup, modes
from workbench.ui.trajectory.view import View
from workbench.ui.windows import window

_DEEPEST = 6
_OPEN_STEPS = 8
_MOST_STOPS = 200


class Turn(NamedTuple):
    """One row: what a message says, or one call with its result."""

    message: int
    call: int | None
    findings: list[Finding]


class Mark(NamedTuple):
    """What stands before a row: a sub-agent's start or end, or a hand-off."""

    kind: Literal["enter", "leave", "hand_off"]
    agent: str | None = None
    before: str | None = None
    steps: int = 0
    open: bool = False


def _marks(view: View, entries: Sequence[Turn], focus: Turn | None) -> dict[int, list[Mark]]:
    """By the index of the row that they precede. A long sub-agent with no finding is folded."""
    messages = [view.trajectory.messages[entry.message] for entry in entries]
    depths = [min(max(message.depth, 0), _DEEPEST) for message in messages]
    marks, speakers = defaultdict(list), list[str | None]([None])
    for at, (message, depth) in enumerate(zip(messages, depths, strict=True)):
        # A prompt after a sub-agent's reply starts its sibling.
        sibling = (
            depth and message.role == "system" and speakers[-1] and message.agent != speakers[-1]
        )
        while len(speakers) - 1 > depth - bool(sibling):
            marks[at].append(Mark("leave"))
            speakers.pop()
        while len(speakers) - 1 < depth:
            inside = entries[at : _end_of(messages, at, len(speakers))]
            wanted = any(entry.findings or entry is focus for entry in inside)
            unfolded = wanted or len(inside) <= _OPEN_STEPS
            marks[at].append(Mark("enter", message.agent, steps=len(inside), open=unfolded))
            speakers.append(None)
        if message.role == "assistant" and message.agent:
            if speakers[-1] not in (None, message.agent):
                marks[at].append(Mark("hand_off", message.agent, speakers[-1]))
            speakers[-1] = message.agent
    marks[len(entries)] = [Mark("leave")] * (len(speakers) - 1)
    return marks


def _end_of(messages: Sequence[Message], start: int, depth: int) -> int:
    for at in range(start + 1, len(messages)):
        message = messages[at]
        sibling = message.role == "system" and message.agent != messages[start].agent
        if message.depth < depth or (message.depth == depth and sibling):
            return at
    return len(messages)


def _stops(
    view: View, entries: Sequence[Turn], unplaced: list[Finding]
) -> Sequence[tuple[int, str, str, str]]:
    """Each message with findings: its number, their worst severity and modes, and its address."""
    found: dict[int, list[Finding]] = defaultdict(list)
    for entry in entries:
        found[entry.message] += entry.findings + (unplaced if entry is entries[-1] else [])
    return [
        (
            message,
            min((finding.severity for finding in findings), key=list(SEVERITIES).index),
            ", ".join(dict.fromkeys(modes.label(finding.mode) for finding in findings)),
            links.step(view.stored.id, message),
        )
        for message, findings in found.items()
        if findings
    ][:_MOST_STOPS]


def show_conversation(stored: Stored) -> None:
    """Draw the steps. A long trajectory opens at the URL's message, or else at its root cause."""
    view = View(stored)
    entries, unplaced = _entries(view)
    focus = _focus(view, entries)
    agents = {one.agent for one in stored.trajectory.messages if one.role == "assistant"}
    shown = window(entries, focus, key=f"steps-{stored.id}", noun="Steps")
    at_end = not entries or shown[-1] is entries[-1]
    markup.show(
        view.render(
            "conversation.html",
            entries=shown,
            closing=unplaced if at_end else [],
            at_end=at_end,
            following=None if at_end else _next_message(entries, shown[-1]),
            marks=_marks(view, shown, entries[focus] if focus else None),
            stops=_stops(view, entries, unplaced),
            several_agents=len(agents) > 1,
            speakers=wording.SPEAKERS,
        )
    )


def _entries(view: View) -> tuple[list[Turn], list[Finding]]:
    """The rows in order, and the findings that belong to none."""
    trajectory = view.trajectory
    calls, findings = defaultdict(list), defaultdict(list)
    for index, call in enumerate(trajectory.calls):
        calls[call.message].append(index)
    results = {call.result_message: index for index, call in enumerate(trajectory.calls)}
    for finding in view.diagnosis.findings:
        findings[_place(view, finding, results)].append(finding)
    entries = []
    for at, message in enumerate(trajectory.messages):
        silent = not (message.content or message.reasoning or (at, None) in findings)
        if not silent or not (at in calls or at in results):
            entries.append(Turn(at, None, findings.pop((at, None), [])))
        entries += [Turn(at, call, findings.pop((at, call), [])) for call in calls.get(at, ())]
    return entries, [finding for left in findings.values() for finding in left]


def _next_message(entries: Sequence[Turn], last: Turn) -> int | None:
    return next((entry.message for entry in entries if entry.message > last.message), None)


def _place(
    view: View, finding: Finding, results: dict[int | None, int]
) -> tuple[int | None, int | None]:
    """The message and call of a finding's row. A result is drawn in the row of its call."""
    call = finding.call
    if finding.message is not None and finding.message in results and call is None:
        call = results[finding.message]
    if call is None:
        return finding.message, None
    return view.trajectory.calls[call].message, call


def _focus(view: View, entries: list[Turn]) -> int:
    asked = st.query_params.get("message", "")
    if not asked.isdecimal():
        rooted = (at for at, entry in enumerate(entries) if view.root in entry.findings)
        return next(rooted, 0)
    calls = view.trajectory.calls
    holding = (
        at
        for at, entry in enumerate(entries)
        if entry.message == int(asked)
        or (entry.call is not None and calls[entry.call].result_message == int(asked))
    )
    return next(holding, 0)
