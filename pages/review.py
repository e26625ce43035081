"""Do I agree with the diagnosis?"""

from collections.abc import Sequence

import streamlit as st

from workbench import palette, wording
from workbench.analysis.precision import Precision, precisions
from workbench.analysis.read_first import reading_ranks
from workbench.review.entries import Decision, Review
from workbench.review.journal import Journal
from workbench.review.lookup import present
from workbench.review.orphans import find_orphans
from workbench.review.queue import Position, Question, position, question_for
from workbench.review.transfer import export_reviews, import_reviews
from workbench.store.filters import Filter
from workbench.store.selection import Selection
from workbench.store.stored import Stored
from workbench.ui import charts, links, markup, modes, page, session
from workbench.ui.page import reporting
from workbench.ui.readings import reading_form, show_readings
from workbench.ui.reviewing import changing, finding_words, review_panel, undo_button
from workbench.ui.trajectory.conversation import show_conversation
from workbench.ui.trajectory.verdict import show_summary
from workbench.ui.windows import pager

_PAGE = 20


def current_position(selection: Selection) -> Position:
    """Where the URL stands in the selection's queue."""
    clean, by_signs = "clean" in st.query_params, session.order() == "signs"
    wanted = session.staying(
        "review", lambda: session.cached(_position, selection, None, clean, by_signs).current
    )
    return session.cached(_position, selection, wanted, clean, by_signs)


def _position(selection: Selection, wanted: str | None, clean: bool, by_signs: bool) -> Position:
    ranks = reading_ranks(selection.narrow(raw=True)) if by_signs else None
    return position(selection, wanted, clean, ranks)


def progress(selection: Selection, at: Position) -> list[object]:
    """How far the review has come, as the parts of a line."""
    if not at.size:
        return ["There is no failure or finding here to review."]
    size = wording.count(at.size, "trajectory")
    words = f"Done: {size} reviewed." if at.done == at.size else f"{at.done:,} of {size} reviewed."
    parts: list[object] = [markup.bar(at.done / at.size), words]
    if at.size < session.size(selection):
        parts.append(markup.styled(" Passes without a finding are left out.", "muted small"))
    if session.order() == "signs":
        other = markup.link("Take them at random", links.url("review"))
        note = " Those with signs of trouble come first, so precision is no random sample's. "
    else:
        other, note = (
            markup.link("Put signs of trouble first", links.url("review", order="signs")),
            " ",
        )
    return [*parts, markup.styled(markup.join([note, other], ""), "muted small")]


def show_queue(selection: Selection, at: Position) -> None:
    """Draw the trajectory that is up, with its question and the controls."""
    if at.current is None:
        _show_end(selection, at)
        return
    raw = selection.snapshot.load(at.current, raw=True)
    stored = raw if selection.filter.raw else selection.snapshot.reviewed(raw)
    _toolbar(stored, at)
    question = question_for(selection, raw)
    evidence, controls = st.container(key="review-queue").columns([2, 1], gap="medium")
    with evidence:
        show_readings(stored)
        show_summary(stored)
        show_conversation(stored)
    with controls:
        with st.container(border=True, key="review-question", gap="small"):
            markup.show(*_wording(raw, question))
            _answers(raw, question, at)
        # Where there is a finding to judge, its controls come first.
        places = st.container(), st.container()
        with places[bool(question.size)]:
            reading_form(stored)
        with places[not question.size]:
            review_panel(stored, asked=next(iter(question.left), None))


def _show_end(selection: Selection, at: Position) -> None:
    if not selection.snapshot.runs:
        page.no_trajectories()
        return
    advice: list[object] = ["Choose another filter or a cluster"]
    if at.size:
        again = links.url("review", None, **session.own_parameters(), id=str(at.first))
        advice += [", or ", markup.link("go through these again", again)]
    if at.size < session.size(selection):
        clean = markup.link("look for missed faults in clean passes", links.url("review", clean=1))
        advice += [", or ", clean]
    page.empty("Nothing is left to review", *advice, ".")
    undo_button()


def _toolbar(stored: Stored, at: Position) -> None:
    log = stored.trajectory
    name = markup.link(wording.shorten(log.task_id, 60), links.trajectory(stored.id))
    run = session.run_label(stored.run)
    facts = f"{run} · trial {log.trial} · {at.index + 1:,} of {at.size:,}"
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        title = [markup.strong(name), markup.outcome(log.outcome), markup.styled(facts, "muted")]
        markup.show(markup.join(title))
        undo_button()
        for label, hotkey, target in (("Previous", "K", at.previous), ("Skip", "J", at.next)):
            st.button(
                label,
                shortcut=hotkey,
                disabled=not target,
                on_click=session.move_to,
                args=(target,),
            )


def _wording(raw: Stored, question: Question) -> list[object]:
    if not question.size:
        return ["The detectors found nothing here. If they missed a fault, add it below."]
    if not question.left:
        return ["You have judged its findings. Change a decision below, or move on."]
    number = question.size - len(question.left) + 1
    place = f" ({number} of {question.size})" if question.size > 1 else ""
    finding = raw.diagnosis.findings[raw.finding_ids.index(question.left[0])]
    return [markup.block(f"Is this finding right?{place}", "eyebrow"), finding_words(finding)]


def _answers(raw: Stored, question: Question, at: Position) -> None:
    left = question.left
    answers: dict[tuple[str, str], dict[str, Decision]] = {}
    if left:
        answers["Yes", "Y"] = {left[0]: "confirmed"}
        answers["No", "N"] = {left[0]: "rejected"}
    if len(left) > 1:
        answers["Yes to all", "A"] = dict.fromkeys(left, "confirmed")
    answers["Can't tell" if left else "Done", "D"] = {}
    with st.container(horizontal=True, gap="xsmall"):
        for index, ((label, hotkey), decisions) in enumerate(answers.items()):
            # The key names what is on screen, so a double press cannot judge the next one unseen.
            st.button(
                label,
                key=f"answer-{hotkey}-{raw.id}-{len(left)}",
                shortcut=hotkey,
                type="secondary" if index else "primary",
                on_click=_answer,
                args=(raw, decisions, question, at),
            )


@reporting
def _answer(raw: Stored, decisions: dict[str, Decision], question: Question, at: Position) -> None:
    last = len(decisions) in (0, len(question.left))
    with changing(raw.id) as journal:
        journal.decide(raw, decisions, finish=last)
    session.move_to(at.next_open if last else raw.id)


def show_precision(selection: Selection) -> None:
    """Draw each detector's precision with its interval."""
    found = session.cached(precisions, selection)
    if not found:
        page.empty(
            "No finding in this filter has been confirmed or rejected",
            "Twenty answers in the queue give a first idea of a detector's precision.",
        )
        return
    confirmed, reviewed = sum(one.confirmed for one in found), sum(one.reviewed for one in found)
    page.lead(f"You confirmed {confirmed:,} of {wording.count(reviewed, 'reviewed finding')}.")
    bars = [
        charts.ChartBar(
            modes.label(one.mode),
            one.confirmed,
            one.reviewed,
            _reviewed(one, "confirmed", "rejected"),
            palette.mode_color(one.mode),
        )
        for one in found
    ]
    charts.rates(bars, key="precision", alt="Each detector's precision, with its 95% interval")
    columns = ("Detector", "Confirmed", "Rejected", "Precision", "95% interval")
    markup.table(columns, map(_precision_row, found), numeric=columns[1:])
    caveat = (
        "The interval assumes that the reviewed findings are a random sample, as the queue's are. "
        "Findings picked because they looked wrong make a detector seem worse than it is."
    )
    markup.show(markup.styled(caveat, "muted small"))


def _precision_row(one: Precision) -> tuple[object, ...]:
    return (
        modes.badge(one.mode),
        markup.link(one.confirmed, _reviewed(one, "confirmed")),
        markup.link(one.reviewed - one.confirmed, _reviewed(one, "rejected")),
        wording.percent(one.share),
        wording.interval(one.interval),
    )


def _reviewed(one: Precision, *decisions: str) -> str:
    ids = (one.trajectories[decision] for decision in decisions)
    token = session.workspace().save_ids(set().union(*ids))
    return links.url("explore", Filter(ids=token, raw=True))


def show_reviews(selection: Selection) -> None:
    """List the selection's reviews, and the workspace's reviews that have lost their finding."""
    orphans = find_orphans(selection.snapshot)
    lost = {(one.entry.subject.trajectory_id, one.entry.key): one.gone for one in orphans}
    entries = Journal(selection.workspace).entries(
        "finding", "missed", "root_cause", "note", "tag", "reading"
    )
    ids = [entry.subject.trajectory_id for entry in entries]
    here = present(selection, ids) | present(selection.narrow(raw=True), ids)
    shown = [
        entry
        for entry in reversed(entries)
        if entry.subject.trajectory_id in here
        and (entry.subject.trajectory_id, entry.key) not in lost
    ]
    if shown:
        _table([(entry, None) for entry in shown], "reviews")
    else:
        page.empty("This filter has no reviews yet", "Answer a question in the queue.")
    if kept := [(one.entry, one.gone) for one in orphans[::-1] if one.entry.kind != "done"]:
        page.section(
            "Reviews whose finding is gone",
            "They count in no rate, and apply again if the finding or the trajectory comes back.",
        )
        _table(kept, "orphans")


def _table(rows: Sequence[tuple[Review, str | None]], key: str) -> None:
    start = pager(len(rows), _PAGE, key=key)
    shown = rows[start : start + _PAGE]
    markup.table(("Task", "Run", "Review", "Date"), (_row(*row) for row in shown))


def _row(entry: Review, gone: str | None) -> tuple[object, ...]:
    subject = entry.subject
    name: object = f"{wording.shorten(subject.task_id, 40)}, trial {subject.trial}"
    if gone != "trajectory":
        name = markup.link(name, links.trajectory(subject.trajectory_id, links.NO_FILTER))
    words = [wording.shorten(entry.describe(), 300), markup.pill(f"{gone} gone") if gone else ""]
    date = markup.styled(entry.updated[:10], "nowrap muted")
    run = markup.styled(session.run_label(subject.run), "nowrap")
    return markup.styled(name, "nowrap"), run, markup.join(words), date


def show_transfer() -> None:
    """Draw the export and the import of everything that people typed."""
    workspace = session.workspace()
    out, back = st.columns(2, gap="large")
    with out:
        page.section(
            "Export",
            "Reviews, readings, notes, tags, cluster names and saved views. Secrets are masked.",
        )
        st.download_button(
            "Download reviews",
            lambda: export_reviews(workspace),
            file_name="reviews.json",
            mime="application/json",
            icon=":material/download:",
            on_click="ignore",
        )
    with back:
        page.section("Import", "Merges with what is here; of two versions the later one wins.")
        with st.form("import-reviews", clear_on_submit=True, border=False):
            file = st.file_uploader("A file of reviews", "json", label_visibility="collapsed")
            submitted = st.form_submit_button("Import reviews", icon=":material/upload:")
        if submitted and file:
            merged = import_reviews(workspace, file.getvalue(), file.name)
            st.session_state["reviews-imported"] = merged.sentence()
            st.rerun()
        if sentence := st.session_state.pop("reviews-imported", None):
            st.success(sentence)


def main() -> None:
    """Draw the page."""
    selection = session.selection()
    at = current_position(selection)
    page.header("Review", *progress(selection, at))

    page.tabs(
        {
            "Queue": lambda: show_queue(selection, at),
            "Precision": lambda: show_precision(selection),
            "Reviews": lambda: show_reviews(selection),
            "Export and import": show_transfer,
        }
    )


main()
