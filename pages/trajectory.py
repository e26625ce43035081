"""What happened here, where did it go wrong, and what was expected?"""

from functools import partial

import streamlit as st
from markupsafe import Markup

from pages.trajectory_parts.beside import model_for, show_beside, tab_name
from pages.trajectory_parts.details import show_details
from pages.trajectory_parts.milestones import show_milestones
from pages.trajectory_parts.waterfall import show_waterfall
from workbench import wording
from workbench.analysis.clusters.similar import find_similar
from workbench.analysis.explore import ids_at, place_of
from workbench.analysis.steps import waterfall
from workbench.errors import WorkbenchError
from workbench.judge.ledger import Judgement, Judgements
from workbench.judge.results import CAVEAT, MATCH_NOTE
from workbench.judge.rubrics import ROOT_CAUSE
from workbench.measures.answers import answer_match
from workbench.store.filters import Filter
from workbench.store.stored import Stored
from workbench.terms import STOPS
from workbench.ui import links, markup, page, session
from workbench.ui.lanes import lanes_link
from workbench.ui.readings import reading_form, show_readings
from workbench.ui.reviewing import review_panel, right_way_button
from workbench.ui.trajectory.conversation import show_conversation
from workbench.ui.trajectory.patches import show_patches
from workbench.ui.trajectory.verdict import show_summary
from workbench.ui.trajectory.view import View
from workbench.ui.windows import window
from workbench.wording import count, shorten

_MATCHES = {
    "effects": "Judged by effect: the successful writes must equal the reference's. "
    "Faded rows (reads and refused calls) cannot decide the task.",
    "calls": "Every call counts, in any order.",
    "sequence": "Every call counts, in this order.",
}
_AGAINST = {"passing_attempts": "Against the passing way", "consensus": "Against the majority"}
_RELATIONS = {
    "equal": "same",
    "differs": "differs",
    "stand_in": "other tool",
    "missing": "missing",
    "extra": "extra",
}


def current() -> Stored:
    """The trajectory that the URL names, or else the filter's first."""
    selection = session.selection()
    if not st.query_params.get("id"):
        page.require_trajectories("Trajectory")
    first = partial(session.cached, ids_at, selection, 0, 1, session.order())
    wanted = str(session.staying("trajectory", lambda: first()[0]))
    try:
        return selection.snapshot.load(wanted, raw=selection.filter.raw)
    except WorkbenchError:
        page.header("Trajectory")
        page.empty(
            "This trajectory is not in the workspace",
            "Its run may have been deleted. ",
            markup.link("Choose another", links.explore()),
            ".",
        )
        st.stop()


def show_title(stored: Stored) -> None:
    """Draw the task, its run and outcome, and the previous and next buttons."""
    place = session.cached(place_of, session.selection(), stored.id, session.order())
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        markup.show(_title(stored))
        total = session.size(session.selection())
        words = f"{place.index + 1:,} of {total:,}" if place else "Outside the filter"
        with st.container(width="content"):
            markup.show(markup.link(words, links.url("explore", **session.list_order())))
        _button("Previous", "K", place.previous if place else None)
        _button("Next", "J", place.next if place else None)


def _title(stored: Stored) -> object:
    trajectory = stored.trajectory
    suites = (trajectory.suite,) if trajectory.suite else ()
    attempts = links.url("explore", Filter(tasks=(trajectory.task_id,), suites=suites))
    facts = [
        markup.link(
            session.run_label(stored.run),
            links.url("overview", Filter(runs=(stored.run,))),
            stored.run,
        ),
        f"trial {trajectory.trial}",
        wording.count(len(trajectory.messages), "message"),
        wording.count(len(trajectory.calls), "call"),
        *[STOPS[stored.diagnosis.stop].label.lower()] * (stored.diagnosis.stop != "finished"),
        markup.link("all attempts at this task", attempts),
    ]
    return markup.render(
        "trajectory/title.html", trajectory=trajectory, facts=markup.join(facts, " · ")
    )


def _button(label: str, hotkey: str, target: str | None) -> None:
    st.button(
        label, shortcut=hotkey, disabled=target is None, on_click=session.move_to, args=(target,)
    )


def show_alignment(stored: Stored) -> None:
    """Draw each call beside the expected one, with the differing values marked."""
    view = View(stored)
    alignment = stored.diagnosis.alignment
    if alignment is None:
        page.empty(
            "This task has no reference",
            "Attach a references file on the Import page, or mark an attempt as the right way. "
            "Other attempts at the task serve by themselves, if they pass or agree.",
        )
        return
    rooted = view.pair_of(view.root) if view.root else None
    focus = alignment.pairs.index(rooted) if rooted else 0
    pairs = window(alignment.pairs, focus, key=f"pairs-{stored.id}", noun="Rows")
    markup.show(
        view.render(
            "alignment.html",
            pairs=pairs,
            rule=_MATCHES[alignment.match],
            words=_RELATIONS,
        )
    )


def show_similar(trajectory_id: str) -> None:
    """Draw the trajectories of the whole workspace that are most like this one."""
    where = Filter(raw=session.current_filter().raw)
    with st.spinner("Looking for similar trajectories"):
        similar = find_similar(session.snapshot().select(where), trajectory_id)
    if not similar.matches:
        markup.show(markup.styled("No other trajectory is like this one.", "muted"))
        return
    if cluster := similar.cluster:
        name = markup.link(cluster.name, links.url("clusters", where, cluster=cluster.id))
        markup.show("Its cluster is ", name, f", with {count(cluster.size, 'failure')}.")
    rows = [
        (
            markup.link(match.task_id, links.trajectory(match.trajectory_id, where)),
            session.run_label(match.run),
            match.trial,
            shorten(match.summary, 200),
            markup.pill(match.reason),
        )
        for match in similar.matches
    ]
    markup.table(("Task", "Run", "Trial", "Root cause or request", "Likeness"), rows, ["Trial"])


def show_judgements(stored: Stored) -> None:
    """Draw each judgement with its reason and the messages that it cites."""
    stored_ones = Judgements(session.workspace()).of(stored.id)
    judgements = [j for j in stored_ones if not (j.rubric == ROOT_CAUSE.id and j.opinion)]
    if judgements:
        page.section("A model's judgement", CAVEAT)
        rows = [_row(judgement, len(stored.trajectory.messages)) for judgement in judgements]
        markup.table(("Rubric", "Answer", "The model's reason"), rows)
    elif stored_ones:
        markup.show("The judge's root cause is among the readings above.")
    else:
        task = Filter(runs=(stored.run,), tasks=(stored.trajectory.task_id,))
        start = markup.link("Judge this task", links.url("judge", task))
        if stored.trajectory.outcome is False:
            address = links.url("judge", task, rubric=ROOT_CAUSE.id)
            start = markup.link("Ask for its root cause", address)
        page.empty("No model has judged this trajectory", start, " with a model of your choice.")
    matched = answer_match(stored.trajectory)
    if matched is not None and not any(j.rubric == "answer" and j.opinion for j in judgements):
        page.section("Answer accuracy by normalised match", MATCH_NOTE)
        pill = markup.pill("matches", "pass") if matched else markup.pill("does not match", "fail")
        markup.show(pill, " Expected: ", markup.code(stored.trajectory.expected_answer))


def _row(judgement: Judgement, messages: int) -> tuple[Markup, Markup, Markup]:
    notes = judgement.source + "; saw a shortened log" * judgement.shortened
    title = markup.strong(judgement.definition.title) + markup.block(notes, "muted small")
    if judgement.is_outgrown(messages):
        title += markup.block(f"Saw {wording.grown(judgement.seen or 0, messages)}.", "warn small")
    opinion = judgement.opinion
    if opinion is None:
        problem = markup.block(f"{judgement.problem[:1].upper()}{judgement.problem[1:]}.")
        return title, markup.pill("not judged"), problem + markup.code(judgement.reply)
    fields = judgement.definition.fields
    answers = []
    for field in (field for field in fields if field.name in opinion.values):
        label = markup.styled(f"{field.label}: ", "muted") if len(fields) > 1 else Markup()
        value = markup.strong(str(opinion.values[field.name]).replace("_", " "))
        answers.append(
            markup.block(label + value + (f" of {field.top}" if field.top else ""), "nowrap")
        )
    cited = [
        markup.link(
            f"message {index}", links.url("trajectory", id=judgement.trajectory_id, message=index)
        )
        for index in opinion.messages
    ]
    reason = markup.block(opinion.reason) + markup.block(markup.join(cited, ", "), "small")
    return title, markup.join(answers, ""), reason


def main() -> None:
    """Draw the page."""
    stored = current()
    show_title(stored)
    show_readings(stored)
    show_summary(stored)

    def conversation() -> None:
        steps, side = st.container(key="conversation").columns([3, 1], gap="medium")
        with steps:
            show_conversation(stored)
        with side:
            lanes_link(stored)
            right_way_button(stored)
            reading_form(stored)
            show_details(stored)

    log, spans = stored.trajectory, waterfall(stored)
    other, basis = model_for(stored), stored.diagnosis.basis
    aligned = stored.diagnosis.alignment is not None
    against = _AGAINST.get(basis, "Against the reference")
    needed = {
        against: aligned,
        "Milestones": (aligned and basis == "reference") or log.milestones or log.minefields,
    }
    page.tabs(
        {
            "Conversation": conversation,
            tab_name(other): partial(show_beside, stored, other) if other else None,
            "Patch": partial(show_patches, stored)
            if log.patch or stored.diagnosis.change
            else None,
            "Time and tokens": partial(show_waterfall, stored, spans) if spans else None,
            against: partial(show_alignment, stored),
            "Milestones": partial(show_milestones, stored),
            "Similar failures": lambda: show_similar(stored.id),
            "Review": lambda: review_panel(stored),
            "Judge": lambda: show_judgements(stored),
        },
        idle=[name for name, wanted in needed.items() if not wanted],
    )


main()
