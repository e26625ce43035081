"""The conversation, with each finding on its step."""

from collections import defaultdict
from typing import NamedTuple

import streamlit as st

from classifiers.findings import Finding
from workbench import wording
from workbench.store.stored import Stored
from workbench.ui import markup
from workbench.ui.trajectory.view import View
from workbench.ui.windows import window


class Entry(NamedTuple):
    """One row: what a message says, or one call with its result."""

    message: int
    call: int | None
    findings: list[Finding]


def show_conversation(stored: Stored) -> None:
    """Draw the steps. A long trajectory opens at the URL's message, or else at its root cause."""
    view = View(stored)
    entries, unplaced = _entries(view)
    shown = window(entries, _focus(view, entries), key=f"steps-{stored.id}", noun="Steps")
    at_end = not entries or shown[-1] is entries[-1]
    markup.show(
        view.render(
            "conversation.html",
            entries=shown,
            closing=unplaced if at_end else [],
            at_end=at_end,
            speakers=wording.SPEAKERS,
        )
    )


def _entries(view: View) -> tuple[list[Entry], list[Finding]]:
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
            entries.append(Entry(at, None, findings.pop((at, None), [])))
        entries += [Entry(at, call, findings.pop((at, call), [])) for call in calls.get(at, ())]
    return entries, [finding for left in findings.values() for finding in left]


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


def _focus(view: View, entries: list[Entry]) -> int:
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
