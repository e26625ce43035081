"""Metrics as text for the terminal."""

from collections.abc import Sequence
from itertools import groupby

from workbench import wording
from workbench.analysis.metrics import phrases
from workbench.analysis.metrics.definitions import FAMILIES, OF_OUTCOMES, SUCCESS, Metric
from workbench.analysis.metrics.estimates import Estimates
from workbench.analysis.metrics.run_metrics import RunMetrics
from workbench.cli.terminal import out, plain, print_table, say


def print_metrics(runs: dict[str, RunMetrics]) -> None:
    """Write each run's figures."""
    for run, measured in runs.items():
        _print_success(run, measured)
        for family, metrics in groupby(measured.figures, key=lambda metric: metric.family):
            found = (
                (metric, measured.figures[metric])
                for metric in metrics
                if not (measured.success.picked_by_result and metric.id in OF_OUTCOMES)
            )
            rows = [
                (m.label, phrases.figure(m, e.value), phrases.span(m, e.interval), f"{e.n:,}")
                for m, e in found
            ]
            _table((FAMILIES[family], "Mean", "95% interval", "n"), rows)
        out.print()


def print_slices(metric: Metric, dimension: str, slices: dict[str, Estimates]) -> None:
    """Write one metric for each value of a dimension."""
    if not slices:
        say(f"No trajectory has both {metric.id} and {dimension}.")
        return
    rows = [
        (value, run, phrases.figure(metric, e.value), phrases.span(metric, e.interval), f"{e.n:,}")
        for value, runs in slices.items()
        for run, e in runs.items()
    ]
    print_table((plain(dimension), "Run", plain(metric.label), "95% interval", "n"), rows, text=2)


def _print_success(run: str, measured: RunMetrics) -> None:
    success = measured.success
    if success.picked_by_result:
        say(f"{run}: {wording.count(success.trajectories, 'trajectory')} selected", style="bold")
        say(*success.notes)
        return
    if success.success_rate is None:
        say(run, style="bold")
    else:
        solved = ", ".join(f"{tasks:,} {often}" for often, tasks in success.solved.items())
        say(f"{run}: {success.passed:,} of {success.scored:,} succeeded", style="bold")
        say(f"Of {wording.count(success.tasks, 'task')}, solved: {solved}.")
    say(*success.notes)
    if twins := measured.simple_to_hard:
        say(
            f"From simple to hard wording, success moves by "
            f"{phrases.change(SUCCESS, twins.test.difference)} points on "
            f"{wording.count(twins.tasks, 'twin')} ({phrases.p_phrase(twins.p_corrected)})."
        )
    if success.scored and len(success.tasks_at_k) > 1:
        rows = [
            (k, phrases.chance(success.pass_hat_k[k]), phrases.chance(success.pass_at_k[k]), tasks)
            for k, tasks in success.tasks_at_k.items()
        ]
        _table(("k", "pass^k", "pass@k", "Tasks"), rows)


def _table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        out.print()
        print_table(columns, rows)
