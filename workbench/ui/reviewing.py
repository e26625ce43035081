"""The controls for reviewing one trajectory. The database holds the state; widgets mirror it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from uuid import uuid4

import streamlit as st

from classifiers.findings import Finding
from classifiers.records import Trajectory
from classifiers.taxonomy import SEVERITIES
from workbench import wording
from workbench.review.entries import Decided, Missed, Review, ReviewNote
from workbench.review.journal import Journal
from workbench.review.orphans import finding_of
from workbench.review.right_ways import obstacle_to_marking
from workbench.store.stored import Stored
from workbench.terms import OWNERS
from workbench.ui import markup, modes, session
from workbench.ui.page import reporting
from workbench.ui.windows import pager

_FINDINGS_A_PAGE = 6
_DECISIONS = {"confirmed": ":material/check: Confirm", "rejected": ":material/close: Reject"}

_WIDTH = 480
_UNCHANGED = "Leave as it is"
_HISTORY = "review-history"
_DRAFT = "note-draft"


def review_panel(stored: Stored, asked: str | None = None) -> None:
    """Draw the findings to confirm or reject, the corrections, the tags and the notes.

    `asked` is the id of a finding to leave out, because the page already asks about it.
    """
    snapshot = session.snapshot()
    raw = snapshot.load(stored.id, raw=True)
    entries = _journal().entries(trajectory_id=stored.id)
    with st.container(key="review-panel", gap="small"):
        size = len(raw.trajectory.messages)
        if (seen := min((entry.seen or size for entry in entries), default=size)) < size:
            markup.show(markup.block(f"Reviewed at {wording.grown(seen, size)}.", "advice small"))
        _findings(raw, entries, asked)
        with st.container(horizontal=True, gap="xsmall"):
            move_root(snapshot.reviewed(raw))
            add_missed(raw)
            right_way_button(raw, "review")
        _tags(raw, [entry.key for entry in entries if entry.kind == "tag"])
        draft = _note_form(raw, entries)
        _remarks(raw, [entry for entry in entries if entry.key != draft])


def right_way_button(stored: Stored, place: str = "side") -> None:
    """Draw the button that makes an attempt its task's reference, or takes that back."""
    if obstacle_to_marking(stored, session.workspace().settings):
        return
    marked = stored.id in session.snapshot().engine.manifest.right_ways
    st.button(
        "Unmark as the right way" if marked else "Mark as the right way",
        key=f"right-way-{place}",
        icon=":material/verified:",
        help="The other attempts at this task are then held against this one.",
        on_click=_mark,
        args=(stored, not marked),
    )


@reporting
def _mark(stored: Stored, wanted: bool) -> None:
    with changing(stored.id) as journal:
        if wanted:
            journal.mark_right_way(stored)
        else:
            journal.remove(stored.id, "right_way")


def finding_words(finding: Finding | Missed) -> object:
    """A finding's mode, severity and sentence."""
    place = "" if finding.message is None else f"message {finding.message}"
    heading = [
        modes.badge(finding.mode),
        markup.pill(finding.severity, finding.severity),
        markup.styled(place, "muted small nowrap"),
    ]
    sentence = markup.block(wording.shorten(finding.summary, 400), "small")
    return markup.join([markup.block(markup.join(heading)), sentence], "")


def _journal() -> Journal:
    return Journal(session.workspace())


class _Change(NamedTuple):
    """What one action did to a trajectory's reviews."""

    trajectory_id: str
    added: list[Review]
    removed: list[Review]


@contextmanager
def changing(trajectory_id: str) -> Iterator[Journal]:
    """The journal. Whatever the block does to this trajectory's reviews is one step of Undo."""
    journal = _journal()
    before = journal.entries(trajectory_id=trajectory_id)
    yield journal
    after = journal.entries(trajectory_id=trajectory_id)
    if after != before:
        added = [entry for entry in after if entry not in before]
        removed = [entry for entry in before if entry not in after]
        st.session_state.setdefault(_HISTORY, []).append(_Change(trajectory_id, added, removed))


def undo_button() -> None:
    """Draw the button that takes back this session's last change, and goes to its trajectory."""
    nothing = not st.session_state.get(_HISTORY)
    st.button("Undo", shortcut="U", disabled=nothing, on_click=_undo, type="tertiary")


@reporting
def _undo() -> None:
    if not st.session_state.get(_HISTORY):
        return
    change, journal = st.session_state[_HISTORY].pop(), _journal()
    for entry in change.added:
        journal.remove(change.trajectory_id, entry.kind, entry.key)
    journal.restore(change.removed)
    session.move_to(change.trajectory_id)


@reporting
def _remove(trajectory_id: str, kind: str, key: str) -> None:
    with changing(trajectory_id) as journal:
        journal.remove(trajectory_id, kind, key)


def _findings(raw: Stored, entries: list[Review], asked: str | None) -> None:
    decisions = {e.key: e.remark.decision for e in entries if isinstance(e.remark, Decided)}
    found = zip(raw.finding_ids, raw.diagnosis.findings, strict=True)
    others = [pair for pair in found if pair[0] != asked]
    listed = sorted(others, key=lambda pair: pair[1].severity != "decisive")
    start = pager(len(listed), _FINDINGS_A_PAGE, key=f"findings-{raw.id}")
    for finding_id, finding in listed[start : start + _FINDINGS_A_PAGE]:
        key = f"decision-{finding_id}"
        st.session_state[key] = decisions.get(finding_id)
        with st.container(gap="xxsmall"):
            markup.show(finding_words(finding))
            st.segmented_control(
                "Your decision",
                _DECISIONS,
                format_func=_DECISIONS.__getitem__,
                key=key,
                on_change=_decide,
                args=(raw, finding_id, key),
                label_visibility="collapsed",
            )


@reporting
def _decide(raw: Stored, finding_id: str, key: str) -> None:
    with changing(raw.id) as journal:
        if decision := st.session_state[key]:
            journal.decide(raw, {finding_id: decision})
        else:
            journal.remove(raw.id, "finding", finding_id)


def _tags(raw: Stored, shown: list[str]) -> None:
    key = f"tags-{raw.id}"
    st.session_state[key] = shown
    st.multiselect(
        "Tags",
        _journal().tags(),
        key=key,
        accept_new_options=True,
        select_all=False,
        placeholder="Choose a tag or type a new one",
        on_change=_retag,
        args=(raw, shown, key),
    )


@reporting
def _retag(raw: Stored, shown: list[str], key: str) -> None:
    """Apply only what changed on this screen, so that another tab's tags stay."""
    chosen = set(st.session_state[key])
    with changing(raw.id) as journal:
        for tag in set(shown) - chosen:
            journal.remove(raw.id, "tag", tag)
        for tag in chosen - set(shown):
            journal.tag(raw, tag)


def _note_form(raw: Stored, entries: list[Review]) -> str:
    """Draw the box, whose note is saved as soon as it loses the focus. Return that note's key."""
    if st.session_state.get(_DRAFT, ("", ""))[0] != raw.id:
        st.session_state[_DRAFT] = (raw.id, uuid4().hex)
    key, draft = f"note-{raw.id}", st.session_state[_DRAFT][1]
    saved = "".join(
        e.remark.text for e in entries if e.key == draft and isinstance(e.remark, ReviewNote)
    )
    # Setting it needlessly would wipe what is being typed.
    if st.session_state.get(key, "").strip() != saved:
        st.session_state[key] = saved
    st.text_area(
        "Note", key=key, height=68, placeholder="What you noticed",
        on_change=_save_note, args=(raw, draft),
    )  # fmt: skip
    st.button("Add note", on_click=_add_note, args=(raw,))
    return str(draft)


@reporting
def _save_note(raw: Stored, draft: str) -> None:
    words = st.session_state[f"note-{raw.id}"].strip()
    with changing(raw.id) as journal:
        if words:
            journal.add_note(raw, words, draft)
        else:
            journal.remove(raw.id, "note", draft)


def _add_note(raw: Stored) -> None:
    """The box saves the note. This moves it to the list, and so clears the box."""
    if st.session_state[f"note-{raw.id}"].strip():
        st.session_state.pop(_DRAFT, None)
    else:
        st.toast("The note is empty.", icon=":material/error:")


def _remarks(raw: Stored, entries: list[Review]) -> None:
    """List what has no widget of its own above, each with a way to take it back."""
    known = {None, *raw.finding_ids, *(entry.key for entry in entries if entry.kind == "missed")}
    for entry in entries:
        gone = finding_of(entry) not in known
        if not gone and entry.kind in ("finding", "tag", "done", "right_way", "reading"):
            continue
        with st.container(horizontal=True, gap="xsmall", wrap=False):
            markup.show(_remark_words(entry, gone))
            st.button(
                "Remove",
                key=f"remove-{raw.id}-{entry.kind}-{entry.key}",
                type="tertiary",
                on_click=_remove,
                args=(raw.id, entry.kind, entry.key),
            )


def _remark_words(entry: Review, gone: bool) -> object:
    if isinstance(entry.remark, Missed):
        words = finding_words(entry.remark)
    elif isinstance(entry.remark, ReviewNote):
        words = markup.block(entry.remark.text, "said")
    else:
        words = markup.block(entry.describe(), "small")
    verb = "Added" if entry.kind == "missed" else "Written"
    fate = " The detectors no longer make this finding." if gone else ""
    when = markup.block(f"{verb} {entry.updated[:10]}.{fate}", "muted small")
    return markup.block(markup.join([words, when], ""), "remark")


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
    decisive = [pair for pair in found if pair[1].severity == "decisive"]
    # A select box tells its options apart by their labels, so each gets a number.
    choices = {
        finding_id: f"{number}. {modes.label(one.mode)}: {wording.shorten(one.summary, 90)}"
        + f" (message {one.message})" * (one.message is not None)
        for number, (finding_id, one) in enumerate(decisive, 1)
    }
    current = list(choices).index(stored.finding_ids[root.finding])
    with menu.form(f"{key}-form", border=False, width=_WIDTH):
        st.selectbox("Finding", choices, current, choices.__getitem__, key=f"{key}-finding")
        message_box("Where the fault entered", stored.trajectory, f"{key}-origin", _UNCHANGED)
        meaning = _with_meaning(OWNERS)
        st.selectbox("Whose fault", OWNERS, None, meaning, f"{key}-owner", placeholder=_UNCHANGED)
        st.form_submit_button("Move", type="primary", on_click=_move, args=(stored, key))


@reporting
def _move(stored: Stored, key: str) -> None:
    answers = (st.session_state[f"{key}-{field}"] for field in ("finding", "origin", "owner"))
    with changing(stored.id) as journal:
        journal.move_root(stored, *answers)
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
        message_box("Where it shows", stored.trajectory, f"{key}-message", "No one message")
        st.form_submit_button("Add", type="primary", on_click=_add, args=(stored, key))


@reporting
def _add(stored: Stored, key: str) -> None:
    fields = ("mode", "severity", "summary", "message")
    answers = (st.session_state[f"{key}-{field}"] for field in fields)
    with changing(stored.id) as journal:
        journal.add_missed(stored, *answers)
    st.session_state[key] = False


def _with_meaning(meanings: dict[str, str]) -> Callable[[str], str]:
    return lambda name: f"{name.capitalize()}: {meanings[name]}"


def message_box(label: str, trajectory: Trajectory, key: str, placeholder: str) -> None:
    """Draw a box that picks one message."""
    called: dict[int, list[str]] = defaultdict(list)
    returned = {call.result_message: f"result of {call.name}" for call in trajectory.calls}
    for call in trajectory.calls:
        called[call.message].append(f"calls {call.name}")

    def describe(index: int) -> str:
        message = trajectory.messages[index]
        words = ", ".join(called[index]) or returned.get(index) or message.content
        return f"{index} · {wording.SPEAKERS[message.role]}: {wording.shorten(words, 70)}"

    indexes = range(len(trajectory.messages))
    st.selectbox(label, indexes, None, describe, key=key, placeholder=placeholder)
