"""Is the new run really better, where, and what broke?"""

from collections.abc import Mapping, Sequence

import streamlit as st

from pages.compare_parts import tabs
from pages.compare_parts.periods import periods_link, show_periods
from pages.compare_parts.tabs import show_grid
from workbench import wording
from workbench.analysis.changes import stage_shifts
from workbench.analysis.comparison.misuse import effects
from workbench.analysis.comparison.overlap import peers_by_run
from workbench.analysis.comparison.runs import do_nothing, habit_notes
from workbench.analysis.comparison.staging import Staging
from workbench.analysis.comparison.verdicts import Verdict, standings, verdicts
from workbench.analysis.metrics import phrases
from workbench.analysis.metrics.definitions import SUCCESS
from workbench.reports.sections import staging
from workbench.reports.sections.changes import gain_by_stage
from workbench.reports.sections.comparison import tiles
from workbench.reports.sections.readings import by_run
from workbench.store.selection import Selection
from workbench.ui import blocks, choices, figures, links, markup, page, session, text
from workbench.ui.figures import show_differences
from workbench.ui.judge_scores import show_scores
from workbench.ui.lanes import show_lanes

# Within these limits, all runs are compared until the analyst says otherwise.
_FEW_RUNS = 20
_FEW_TRAJECTORIES = 50_000
_MOST_CHANGES = 30
_TONES = {"better": "pass", "worse": "fail"}


def choose_runs(runs: Mapping[str, frozenset[str]]) -> tuple[str, list[str]]:
    """Draw the controls, and return the base run and the new ones. Runs come with their peers."""

    def peers(base: str) -> list[str]:
        return [run for run in runs if run in runs[base]]

    with st.container(horizontal=True):
        first = next(filter(peers, runs), None)
        base = st.selectbox(
            "Base run",
            format_func=session.run_label,
            width=320,
            **choices.one_of("base", list(runs), first),
        )
        others = [run for run in runs if run != base]
        likely = peers(base) or others
        few = len(runs) <= _FEW_RUNS and session.size(session.selection()) <= _FEW_TRAJECTORIES
        everyone = few or len(runs) <= 3 or session.current_filter().runs
        default = likely if everyone else likely[:1]
        return base, st.multiselect(
            "New runs",
            format_func=session.run_label,
            wrap=False,
            **choices.some_of("new", others, default),
        )


def choose_verdict(selection: Selection, verdicts: Sequence[Verdict]) -> Verdict:
    """Sum up several runs' verdicts, draw them side by side, and return the one to go into."""
    asked = st.query_params.get("focus")
    verdicts = sorted(verdicts, key=lambda one: -one.success.test.difference if one.success else 2)
    chosen = next((verdict for verdict in verdicts if verdict.new == asked), verdicts[0])
    if len(verdicts) == 1:
        return chosen
    words = session.with_labels(session.cached(standings, selection, verdicts))
    best, stop, others = words.partition("). ")
    page.lead(markup.strong(best + stop), others)
    tested = [
        (session.run_label(v.new), v.success, _url(v, verdicts)) for v in verdicts if v.success
    ]
    with st.container(key="standings"):
        table, picture = st.columns([3, 2], gap="large", vertical_alignment="center")
    if tested:
        with picture:
            show_differences(tested, key="run-differences")
    with table:
        columns = ["Run", "Success", "Change", "p, corrected", "Against the base"]
        rows = [_row(verdict, _url(verdict, verdicts), verdict is chosen) for verdict in verdicts]
        markup.table(columns, [_base_row(verdicts), *rows], numeric=columns[1:4])
    return chosen


def show_verdict(selection: Selection, verdict: Verdict) -> None:
    """Draw the conclusion, its figures, and whatever should temper it."""
    page.lead(markup.strong(session.with_labels(verdict.headline)), " ", verdict.evidence)
    for warning in verdict.overlap.warnings:
        st.warning(text.markdown(session.with_labels(warning)), icon=":material/warning:")
    if not verdict.overlap.shared:
        where = session.current_filter()
        first, second = (
            markup.link(session.run_label(run), links.url("overview", where.replace(runs=(run,))))
            for run in (verdict.base, verdict.new)
        )
        markup.show("Each has its own diagnosis: ", first, " and ", second, ".")
        return
    for note in session.cached(habit_notes, selection, verdict.base, (verdict.new,))[verdict.new]:
        st.info(text.markdown(session.with_labels(note)), icon=":material/lightbulb:")
    if verdict.success:
        idle = session.cached(do_nothing, selection, verdict.base, (verdict.new,)).get(verdict.new)
        blocks.show([tiles(verdict, verdict.success, idle)])
    notes = (verdict.sensitivity, verdict.left_out, verdict.other_settings)
    where = session.current_filter().replace(runs=(verdict.base, verdict.new))
    report = markup.link("Make this a report", links.url("reports", where, base=verdict.base))
    markup.show(
        markup.styled(session.with_labels(" ".join(filter(None, notes))), "muted"), " ", report
    )


def _url(verdict: Verdict, verdicts: Sequence[Verdict]) -> str:
    return links.url("compare", base=verdict.base, new=[v.new for v in verdicts], focus=verdict.new)


def _base_row(verdicts: Sequence[Verdict]) -> list[object]:
    widest = max((v.success for v in verdicts if v.success), key=lambda s: s.tasks, default=None)
    rate = widest and phrases.figure(SUCCESS, widest.base)
    return [figures.run_name(verdicts[0].base), rate, "", "", markup.pill("the base")]


def _on_part(verdict: Verdict) -> object:
    """A run that has only some of the base's tasks is scored on those, and so is the base."""
    if not verdict.success or not verdict.overlap.only_base:
        return ""
    base = phrases.figure(SUCCESS, verdict.success.base)
    words = f"on {wording.count(verdict.success.tasks, 'task')}; the base has {base}"
    return markup.block(words, "muted small")


def _row(verdict: Verdict, url: str, shown: bool) -> list[object]:
    shift = verdict.success
    pills = [markup.pill(verdict.conclusion, _TONES.get(verdict.conclusion, ""))]
    if warnings := verdict.overlap.warnings:
        pills.append(markup.pill("confounded", "waste", " ".join(warnings)))
    return [
        markup.link(figures.run_name(verdict.new), url, "Show the details")
        + markup.styled(" shown below", "muted small nowrap") * shown,
        shift and markup.join([phrases.figure(SUCCESS, shift.new), _on_part(verdict)], ""),
        shift and phrases.change(SUCCESS, shift.test.difference),
        shift and phrases.p_value(shift.p_corrected),
        markup.join(pills),
    ]


def main() -> None:
    """Draw the page."""
    if show_lanes():
        st.stop()
    page.require_trajectories("Compare")
    selection = session.selection()
    if st.query_params.get("by") == "time":
        show_periods(selection)
        st.stop()
    runs = session.cached(peers_by_run, selection)

    if len(runs) == 1:
        (only,) = runs
        more = markup.link("import another", links.url("import"))
        page.header(
            "Compare",
            f"Only {session.run_label(only)} is selected. To compare runs, select or ",
            more,
            ". Where its trials of a task disagree, a passing and a failing one open in two lanes.",
        )
        periods_link(selection)
        show_grid(selection, only, only)
        st.stop()

    page.header("Compare")
    periods_link(selection)
    base, new_runs = choose_runs(runs)
    if not new_runs:
        page.empty("Choose one or more new runs", "Each is tested against the base run.")
        st.stop()
    compared = selection.narrow(runs=(base, *new_runs))
    verdict = choose_verdict(compared, session.cached(verdicts, compared, base, new_runs))
    show_verdict(compared, verdict)

    if verdict.overlap.shared:
        read = by_run(blocks.material(compared)) if compared.snapshot.overlay.readings else []
        stages = session.cached(stage_shifts, compared, base, (verdict.new,))[verdict.new]
        gains = gain_by_stage(base, verdict.new, stages)
        moved = session.cached(effects, compared, base, (verdict.new,))[verdict.new]
        blocks.show(staging.summary(moved))
        changed = staging.details(moved, base, verdict.new, _MOST_CHANGES)
        page.tabs(
            # What was changed leads, where anything was.
            dict.fromkeys(["Tasks" if moved.staging == Staging() else staging.TITLE])
            | {
                "Tasks": lambda: show_grid(compared, base, verdict.new),
                "Patches": (lambda: blocks.show(gains)) if gains else None,
                staging.TITLE: (lambda: blocks.show(changed)) if changed else None,
                "Failure modes": lambda: tabs.show_modes(compared, base, verdict.new),
                "Readings": (lambda: blocks.show(read)) if read else None,
                "Behaviour": lambda: tabs.show_behaviour(compared, base, verdict.new),
                "Slices": lambda: tabs.show_slices(compared, base, verdict.new),
                "Judge": lambda: show_scores(compared, base),
            }
        )


main()
