"""A selection summed up for the terminal: results, causes, findings, and what was not checked."""

from collections.abc import Callable

from classifiers.taxonomy import SEVERITIES
from workbench.analysis.outcomes import PICKED, unrated_note
from workbench.analysis.overview import Overview, RunSummary, overview
from workbench.analysis.rules.standing import standings
from workbench.cli.terminal import out, print_table, say
from workbench.store.labels import run_labels
from workbench.store.selection import Selection
from workbench.terms import GRADERS, STOPS
from workbench.wording import count, percent, shorten

_EXAMPLES = 5

Label = Callable[[str], str]


def print_summary(selection: Selection) -> None:
    """Write the summary to standard output."""
    if not selection.count():
        say("There are no trajectories to analyse.")
        return
    figures, modes = overview(selection), selection.workspace.context.modes

    def label(mode: str) -> str:
        return modes[mode].label if mode in modes else mode

    say(_lead(figures), PICKED * figures.picked)
    out.print()
    columns = ["Run", "Trajectories", "Success (95% interval)", "Failures", "Unexplained"]
    names = run_labels(selection.snapshot.runs)
    rows = ([names[run.run], *_run_cells(run, figures)] for run in figures.runs)
    print_table([*columns, "Suspicious passes"], rows)
    say(unrated_note(selection), figures.broken_note(), figures.basis_note())
    _print_causes(selection, figures, label)
    _print_parts(figures)
    _print_rules(selection)
    _print_modes(figures, label)
    _print_gaps(figures, label)


def _heading(text: str) -> None:
    out.print(f"\n{text}", style="bold")


def _lead(figures: Overview) -> str:
    size = (
        f"{count(figures.total('trajectories'), 'trajectory')} in {count(len(figures.runs), 'run')}"
    )
    failures = figures.total("failures")
    if not figures.total("scored"):
        return f"{size}, with no logged outcomes; the detectors fail {figures.total('flagged'):,}."
    if figures.outcomes.logged < figures.outcomes.trajectories:
        return f"{size}. {figures.outcomes.sentence()}"
    if not failures:
        return f"{size}; none failed."
    graded = figures.total("graded")
    explained = failures - figures.total("unexplained") - graded
    if graded and not explained:
        return (
            f"{size}; {failures:,} failed, and only the grader says why, for {graded:,} of those."
        )
    more = f" The grader's evidence explains {graded:,} more." * bool(graded)
    return f"{size}; {failures:,} failed, and the detectors explain {explained:,} of those.{more}"


def _run_cells(run: RunSummary, figures: Overview) -> list[str]:
    success = "not logged"
    if run.scored and figures.picked:
        success = f"{run.passed:,} passed"
    elif run.success_rate is not None:
        low, high = run.interval or (None, None)
        success = f"{percent(run.success_rate)} ({percent(low)} to {percent(high)})"
    checks = [f"{n:,}" if run.scored else "-" for n in (run.unexplained, run.suspicious)]
    return [f"{run.trajectories:,}", success, f"{run.failures:,}", *checks]


def _print_causes(selection: Selection, figures: Overview, label: Label) -> None:
    causes, names = figures.causes_by("mode"), run_labels(selection.snapshot.runs)
    if not causes:
        return
    _heading("Root causes, one for each failure")
    rows = [
        (
            label(mode),
            _commonest_kind(figures, mode),
            f"{n:,}",
            percent(n / figures.total("failures")),
        )
        for mode, n in causes
    ]
    print_table(["Mode", "Commonest kind", "Failures", "Share"], rows, text=2)
    _heading("Examples")
    firsts = selection.rows(
        "SELECT root_mode, arg_min((run, task_id, trial, root_message, root_summary), position) "
        "FROM trajectories WHERE failed AND root_mode IS NOT NULL GROUP BY 1"
    )
    for mode, _ in causes[:_EXAMPLES]:
        run, task, trial, message, summary = dict(firsts)[mode]
        step = "" if message is None else f", message {message}"
        say(f"{label(mode)}: {names[run]}, task {task}, trial {trial}{step}")
        say(f"    {shorten(summary, 240)}")


def _print_parts(figures: Overview) -> None:
    if figures.graders:
        _heading("What the grader said")
        rows = [(*GRADERS[one.value], f"{one.trajectories:,}") for one in figures.graders]
        print_table(["Kind", "Meaning", "Trajectories"], rows, text=2)
    if any(part.value != "finished" for part in figures.stops):
        _heading("How the runs ended")
        ends = [
            (STOPS[one.value].label, f"{one.trajectories:,}", f"{one.failures:,}")
            for one in figures.stops
        ]
        print_table(["Ending", "Trajectories", "Failures"], ends)


def _print_rules(selection: Selection) -> None:
    rows = [
        (
            one.rule.id,
            f"{one.broken.size:,} of {one.broken.size + one.kept.size:,}",
            percent(one.broken.rate),
            percent(one.kept.rate),
            f"{one.unchecked:,}",
        )
        for one in standings(selection)
    ]
    if rows:
        _heading("Rules")
        print_table(
            ["Rule", "Broken in", "Success if broken", "Success if kept", "Not checked"], rows
        )


def _commonest_kind(figures: Overview, mode: str) -> str:
    kind, failures = figures.causes_by("kind", mode=mode)[0]
    return f"{kind.replace('_', ' ')} ({failures:,})" if kind else ""


def _print_modes(figures: Overview, label: Label) -> None:
    if not figures.modes:
        _heading("No findings")
        return
    _heading("All findings, as trajectories that have one")
    rows = [
        (
            label(rate.mode),
            f"{rate.checked:,}",
            *(f"{rate.severities.get(severity, 0):,}" for severity in SEVERITIES),
        )
        for rate in figures.modes
    ]
    print_table(["Mode", "Checked", *(severity.capitalize() for severity in SEVERITIES)], rows)


def _print_gaps(figures: Overview, label: Label) -> None:
    if figures.gaps or figures.crashes:
        _heading("Not checked")
    for gap in figures.gaps:
        say(f"In {count(gap.trajectories, 'trajectory')}, {gap.reason.rstrip('.')}:")
        say(f"    {', '.join(map(label, gap.modes))}")
    for detector, error in figures.crashes.items():
        say(f"The detector {detector} crashed: {error}")
