"""A trajectory's readings, and the form with which a person adds one."""

import streamlit as st
from markupsafe import Markup

from workbench import wording
from workbench.review.entries import Reading
from workbench.review.quotes import message_texts, quote_fault
from workbench.review.readings import add_reading, earlier_causes, readings_of, reject_reading
from workbench.store.stored import Stored
from workbench.terms import OWNERS
from workbench.ui import links, markup, session, text
from workbench.ui.page import reporting
from workbench.ui.reviewing import changing, message_box

_OFFERED = 4
_QUOTED = 160
_PERSON = "a reviewer"


def show_readings(stored: Stored) -> None:
    """Draw each reading with its source and its step, and a way to reject it."""
    if session.current_filter().raw:
        return
    for reading in readings_of(session.workspace(), stored.id):
        with st.container(border=True, horizontal=True, vertical_alignment="top", wrap=False):
            markup.show(_words(stored, reading))
            st.button(
                "Restore reading" if reading.rejected else "Reject reading",
                key=f"reading-{stored.id}-{reading.key}",
                type="tertiary",
                on_click=_reject,
                args=(stored.id, reading),
            )


def _words(stored: Stored, reading: Reading) -> Markup:
    heading = [
        markup.styled(f"Reading by {reading.reader}", "eyebrow"),
        markup.pill(f"owner: {reading.owner}", title=OWNERS[reading.owner]),
        *[markup.pill("rejected", "fail")] * reading.rejected,
    ]
    cause = markup.block(reading.cause, "muted" if reading.rejected else "lead")
    parts = [markup.block(markup.join(heading)), cause]
    if (at := reading.message) is not None:
        step = [markup.link(f"message {at}", links.step(stored.id, at))]
        if reading.quote:
            step.append(markup.styled(f"“{reading.quote}”", "muted"))
            if quote_fault(stored.trajectory, at, reading.quote):
                step.append(markup.styled("The log has changed, and no longer says so.", "warn"))
        parts.append(markup.block(markup.join(step), "small"))
    if reading.fix:
        parts.append(markup.block(markup.strong("Fix: ") + reading.fix, "small"))
    return markup.join(parts, "")


@reporting
def _reject(trajectory_id: str, reading: Reading) -> None:
    with changing(trajectory_id):
        reject_reading(session.workspace(), trajectory_id, reading.key, not reading.rejected)


def reading_form(stored: Stored) -> None:
    """Draw the form. An earlier cause is one click: it is saved at the message that is chosen."""
    log, key = stored.trajectory, f"read-{stored.id}"
    if log.outcome or not log.messages:
        return
    earlier = earlier_causes(session.workspace())
    st.session_state.setdefault(f"{key}-message", _likely_message(stored))
    with st.container(border=True, key="reading-form", gap="small"):
        markup.show(markup.block("Why did it fail?", "eyebrow"))
        message_box("Where it went wrong", log, f"{key}-message", "Choose a message")
        if earlier:
            with st.container(gap="xxsmall"):
                markup.show(markup.block("The same as before, in one click:", "muted small"))
                for number, (reading, size) in enumerate(earlier[:_OFFERED]):
                    st.button(
                        text.markdown(f"{wording.shorten(reading.cause, 120)} ({size:,})"),
                        key=f"{key}-again-{number}",
                        width="stretch",
                        wrap=True,
                        on_click=_save,
                        args=(stored, key, reading),
                    )
        with st.form(f"{key}-form", border=False):
            st.text_input("Cause", key=f"{key}-cause", placeholder="In a sentence that fits others")
            if rarer := [reading.cause for reading, _ in earlier[_OFFERED:]]:
                st.selectbox("Or a rarer earlier cause", rarer, None, key=f"{key}-rarer")
            st.selectbox("Owner", OWNERS, format_func=str.capitalize, key=f"{key}-owner")
            st.text_input("Fix", key=f"{key}-fix", placeholder="Optional")
            st.text_input("Quote", key=f"{key}-quote", placeholder="By default, how it begins")
            st.form_submit_button("Save reading", on_click=_save, args=(stored, key, None))


def _likely_message(stored: Stored) -> int:
    """The one that the address names, else the root cause's, else the agent's last."""
    messages, asked = stored.trajectory.messages, st.query_params.get("message", "")
    if asked.isdecimal() and int(asked) < len(messages):
        return int(asked)
    if (root := stored.diagnosis.root_cause) and root.message is not None:
        return root.message
    return max((at for at, one in enumerate(messages) if one.role == "assistant"), default=0)


@reporting
def _save(stored: Stored, key: str, like: Reading | None) -> None:
    def given(field: str) -> str:
        return st.session_state.get(f"{key}-{field}") or ""

    message = st.session_state[f"{key}-message"]
    opening = "" if message is None else message_texts(stored.trajectory)[message]
    cause, owner, fix = (
        given("cause") or given("rarer"),
        st.session_state[f"{key}-owner"],
        given("fix"),
    )
    if like:
        cause, owner, fix = like.cause, like.owner, like.fix
    quote = ("" if like else given("quote")) or wording.shorten(opening, _QUOTED)
    with changing(stored.id):
        reading = Reading(cause, message, quote, owner, fix, _PERSON, "person")
        add_reading(session.workspace(), stored, reading)
