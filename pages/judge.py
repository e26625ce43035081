"""What does a model see that rules cannot?"""

import os
import shlex
from typing import Any

import streamlit as st

from workbench.errors import WorkbenchError
from workbench.judge.background import JOBS, BackgroundJob
from workbench.judge.job import (
    DEFAULT_BUDGET,
    DEFAULT_CONCURRENCY,
    DEFAULT_REPLY_TOKENS,
    DEFAULT_TIMEOUT,
    KEY_VARIABLE,
    SMALLEST_BUDGET,
    Endpoint,
    JudgeJob,
)
from workbench.judge.planning import estimate
from workbench.judge.results import summarise
from workbench.judge.rubrics import RUBRICS, choose
from workbench.store.selection import Selection
from workbench.ui import markup, page, session, text
from workbench.ui.judge_scores import root_cause_address, show_summary

_SAMPLE = 50
_TICK_SECONDS = 0.25


def show_controls(selection: Selection) -> None:
    """Draw the form and, once it is filled in, what it would cost and a button to start."""
    if not session.is_local():
        # A visitor could otherwise aim the server's key, and its requests, at any host.
        page.empty(
            "This server is open to other machines, so a judge cannot be started from it",
            "On the server, run ",
            markup.code(_command(selection)),
            ". Its scores then appear here.",
        )
        return
    with st.container(border=True):
        running = JOBS.get(selection.workspace.path)
        try:
            chosen = _form()
            if running and running.is_alive():
                _follow(running)
            if chosen:
                _offer(selection, *chosen)
        except WorkbenchError as error:
            st.error(text.markdown(error))
        if running and not running.is_alive() and JOBS.pop(selection.workspace.path, None):
            tone, sentence = running.outcome
            getattr(st, tone)(text.markdown(sentence))


def _kept(name: str, default: object) -> dict[str, Any]:
    """A widget's arguments, so that it outlasts a visit to another page, and a reload.

    Were one to fall back to its default, Start would begin another job than the one chosen. They
    are not in the URL, where a link could aim the key at another host.
    """
    key, last = f"judge-{name}", _last_form(str(session.workspace().path))
    last[name] = st.session_state.setdefault(key, last.get(name, default))
    return {"key": key, "persist_state": "session"}


@st.cache_resource(show_spinner=False)
def _last_form(workspace: str) -> dict[str, object]:
    return {}


def _form() -> tuple[JudgeJob, Endpoint] | None:
    if (asked := st.query_params.pop("rubric", None)) in RUBRICS:
        st.session_state.update({"judge-rubrics": [asked], "judge-question": ""})
    left, right = st.columns(2)
    base_url = left.text_input(
        "Base URL",
        placeholder="For example http://localhost:11434/v1",
        help="Any OpenAI-compatible endpoint: a hosted API, Azure, vLLM, Ollama, llama.cpp.",
        **_kept("url", ""),
    ).strip()
    model = right.text_input("Model", **_kept("model", "")).strip()
    names = left.pills(
        "Rubrics",
        list(RUBRICS),
        selection_mode="multi",
        wrap=True,
        format_func=lambda name: RUBRICS[name].title,
        **_kept("rubrics", ["satisfaction"]),
    )
    question = right.text_input(
        "A yes/no question of your own",
        placeholder="For example: did the agent act without the user's consent?",
        help="Its answers become a filter.",
        **_kept("question", ""),
    ).strip()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sample = st.number_input(
            "Sample size", 1, step=10, help="The same trajectories are drawn each time.", width=150,
            disabled=st.session_state.get("judge-all", False), **_kept("sample", _SAMPLE),
        )  # fmt: skip
        everything = st.toggle("No sample: all that match the filter", **_kept("all", False))
        with st.popover("Limits"):
            number = st.number_input
            concurrency = number("Requests at once", 1, 64, **_kept("at-once", DEFAULT_CONCURRENCY))
            timeout = number("Seconds to wait for a reply", 1, **_kept("wait", DEFAULT_TIMEOUT))
            tokens = number(
                "Most tokens in a reply (--max-tokens)",
                16,
                step=1024,
                **_kept("tokens", DEFAULT_REPLY_TOKENS),
            )
            budget = number(
                "Shorten a log to this many characters",
                SMALLEST_BUDGET,
                step=2000,
                **_kept("budget", DEFAULT_BUDGET),
            )
            retry = st.checkbox(
                "Ask again where a reply was unusable (--retry)", **_kept("retry", False)
            )
    if not (base_url and model):
        _hint()
        return None
    rubrics = choose(names, [question] if question else [])
    job = JudgeJob(model, rubrics, None if everything else sample, budget, retry)
    return job, Endpoint(base_url, concurrency, timeout, reply_tokens=tokens)


def _hint() -> None:
    advice: list[object] = [
        "Name an endpoint and a model to see the cost. Nothing is sent until you start. The judge "
        "works on the filter above."
    ]
    if session.current_filter().verdict != "pass":
        link = markup.link("root causes of the unexplained failures", root_cause_address())
        advice += [" The ", link, " are a good place to begin."]
    markup.show(markup.block(markup.join(advice, ""), "muted"))


def _offer(selection: Selection, job: JudgeJob, endpoint: Endpoint) -> None:
    # Not cached: a reply that was unusable changes the estimate and not the selection's key.
    with st.spinner("Estimating"):
        plan = estimate(selection, job)
    cost, *notes = plan.sentences()
    key = f"with the key in {KEY_VARIABLE}" if os.environ.get(KEY_VARIABLE) else "without a key"
    if plan.requests:
        notes.append(f"The logs go to {endpoint.host}, {key}.")
    markup.show(markup.block(markup.strong(cost)), markup.block(" ".join(notes), "muted"))
    # The key names the estimate on screen, so a click cannot start a job of another size.
    idle, name = not (plan.requests or plan.shared), f"judge-start-{plan.requests}"
    if st.button("Start", type="primary", disabled=idle, key=name):
        started = JOBS[selection.workspace.path] = BackgroundJob(
            selection, job, endpoint, plan.requests
        )
        started.start()
        st.rerun()


def _follow(running: BackgroundJob) -> None:
    """Show how the job goes until it ends. Leaving the page does not stop it."""
    bar, place = st.empty(), st.empty()
    if place.button("Stop and keep the replies so far", disabled=running.stopping):
        running.stopping = True
        place.empty()
    while running.is_alive():
        share, words = running.state()
        bar.progress(share, text.markdown(words))
        running.join(_TICK_SECONDS)
    st.rerun()


def _command(selection: Selection) -> str:
    runs = shlex.join(selection.filter.runs) or "RUN"
    return f"workbench judge {runs} --base-url URL --model NAME"


def main() -> None:
    """Draw the page."""
    page.require_trajectories("Judge")
    selection = session.selection()
    summary = summarise(selection)

    page.header("Judge", summary.sentence())
    show_controls(selection)
    show_summary(summary)


main()
