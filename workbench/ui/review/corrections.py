"""The forms that move a root cause and add a missed finding."""

from collections import defaultdict
from collections.abc import Callable

import streamlit as st

from classifiers.records import Trajectory
from classifiers.taxonomy import SEVERITIES
from workbench import wording
from workbench.analysis.overview import OWNERS
from workbench.review.journal import Journal
from workbench.store.stored import Stored
from workbench.ui import markup, modes, session
from workbench.ui.review.feedback import reporting

_WIDTH = 480


def move_root(stored: Stored) -> None:
    """Draw the button and form for choosing the root cause among the decisive findings."""
    root, key = stored.diagnosis.root_cause, f"root-{stored.id}"
    menu = st.popover("Move root cause", icon=":material/my_location:", key=key, on_change="rerun")
    if not menu.open:
        return
    if root is None:
        with menu:
            markup.show("Only a decisive finding can be the root cause. Add a missed one first.")
        return
    found = zip(stored.finding_ids, stored.diagnosis.findings, strict=True)
    choices = {
        finding_id: f"{modes.label(finding.mode)}: {wording.shorten(finding.summary, 90)}"
        for finding_id, finding in found
        if finding.severity == "decisive"
    }
    current = list(choices).index(stored.finding_ids[root.finding])
    with menu.form(f"{key}-form", border=False, width=_WIDTH):
        st.selectbox("Finding", choices, current, choices.__getitem__, key=f"{key}-finding")
        _message_box("Where the fault entered", stored.trajectory, root.origin, f"{key}-origin")
        owner = list(OWNERS).index(root.owner)
        st.selectbox("Whose fault", OWNERS, owner, _with_meaning(OWNERS), key=f"{key}-owner")
        st.form_submit_button("Move", type="primary", on_click=_move, args=(stored, key))


@reporting
def _move(stored: Stored, key: str) -> None:
    answers = (st.session_state[f"{key}-{field}"] for field in ("finding", "origin", "owner"))
    Journal(session.workspace()).move_root(stored, *answers)
    st.session_state[key] = False


def add_missed(stored: Stored) -> None:
    """Draw the button and form for a finding that no detector made."""
    key = f"missed-{stored.id}"
    menu = st.popover("Add a finding", icon=":material/add:", key=key, on_change="rerun")
    if not menu.open:
        return
    with menu.form(f"{key}-form", border=False, width=_WIDTH):
        st.text_input("What went wrong", key=f"{key}-summary", placeholder="In one sentence")
        st.selectbox("Failure mode", modes.known(), format_func=modes.label, key=f"{key}-mode")
        meaning = _with_meaning(SEVERITIES)
        st.selectbox("How much it mattered", SEVERITIES, format_func=meaning, key=f"{key}-severity")
        _message_box("Where it shows", stored.trajectory, None, f"{key}-message")
        st.form_submit_button("Add", type="primary", on_click=_add, args=(stored, key))


@reporting
def _add(stored: Stored, key: str) -> None:
    fields = ("mode", "severity", "summary", "message")
    answers = (st.session_state[f"{key}-{field}"] for field in fields)
    Journal(session.workspace()).add_missed(stored, *answers)
    st.session_state[key] = False


def _with_meaning(meanings: dict[str, str]) -> Callable[[str], str]:
    return lambda name: f"{name.capitalize()}: {meanings[name]}"


def _message_box(label: str, trajectory: Trajectory, chosen: int | None, key: str) -> None:
    called: dict[int, list[str]] = defaultdict(list)
    returned = {call.result_message: f"result of {call.name}" for call in trajectory.calls}
    for call in trajectory.calls:
        called[call.message].append(f"calls {call.name}")

    def describe(index: int) -> str:
        message = trajectory.messages[index]
        words = ", ".join(called[index]) or returned.get(index) or message.content
        return f"{index} · {wording.SPEAKERS[message.role]}: {wording.shorten(words, 70)}"

    indexes = range(len(trajectory.messages))
    start = chosen if chosen in indexes else None
    st.selectbox(label, indexes, start, describe, key=key, placeholder="No one message")
