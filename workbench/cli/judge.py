"""`workbench judge`: ask a language model about the chosen trajectories."""

import sys
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.options import (
    DEFAULT_WORKSPACE,
    JsonOption,
    RunsArgument,
    WorkspaceOption,
    select,
    with_filter,
)
from workbench.errors import WorkbenchError
from workbench.judge.job import (
    DEFAULT_BUDGET,
    DEFAULT_CONCURRENCY,
    DEFAULT_REPLY_TOKENS,
    DEFAULT_TIMEOUT,
    SMALLEST_BUDGET,
    Endpoint,
    JudgeJob,
)
from workbench.judge.rubrics import RUBRICS, choose
from workbench.store.filters import Filter

if TYPE_CHECKING:
    from workbench.judge.planning import CostEstimate
    from workbench.store.selection import Selection

_INTERRUPTED = 130

BaseUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="An OpenAI-compatible endpoint; no default.")
]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="The judge's model.")]
Rubrics = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help=f"{', '.join(RUBRICS)}; all, unless you ask a question."),
]
Questions = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="A yes/no question of your own.")
]
Sample = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Judge N trajectories, the same each time.")
]
MaxChars = Annotated[
    int, typer.Option(min=SMALLEST_BUDGET, metavar="N", help="Shorten a longer log to this.")
]
MaxTokens = Annotated[
    int, typer.Option(min=16, metavar="N", help="The most tokens in a reply, reasoning included.")
]
Concurrency = Annotated[int, typer.Option(min=1, max=64, metavar="N", help="Requests at once.")]
Timeout = Annotated[float, typer.Option(min=0.1, metavar="SECONDS", help="The wait for a reply.")]
Retry = Annotated[bool, typer.Option("--retry", help="Ask again where a reply was unusable.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the estimate and send nothing.")]
Scores = Annotated[bool, typer.Option("--scores", help="Print stored scores and send nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before sending.")]


@with_filter
def judge(
    where: Filter,
    runs: RunsArgument = None,
    base_url: BaseUrl = None,
    model: Model = None,
    rubric: Rubrics = None,
    question: Questions = None,
    sample: Sample = None,
    max_chars: MaxChars = DEFAULT_BUDGET,
    max_tokens: MaxTokens = DEFAULT_REPLY_TOKENS,
    concurrency: Concurrency = DEFAULT_CONCURRENCY,
    timeout: Timeout = DEFAULT_TIMEOUT,
    retry: Retry = False,
    dry_run: DryRun = False,
    scores: Scores = False,
    yes: Yes = False,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Have a language model score trajectories. The key, if any, is in OPENAI_API_KEY."""
    if scores:
        return _print_scores(select(workspace, where, runs), as_json)
    if not model or not (base_url or dry_run):
        raise WorkbenchError(
            "Name the judge with --base-url and --model; there is no default endpoint. "
            "To see what it said before, use --scores."
        )
    from workbench.judge.planning import estimate

    endpoint = (
        Endpoint(base_url, concurrency, timeout, reply_tokens=max_tokens) if base_url else None
    )
    rubrics = choose(rubric or (() if question else RUBRICS), question or ())
    job = JudgeJob(model, rubrics, sample, max_chars, retry)
    selection = select(workspace, where, runs)
    plan = estimate(selection, job)
    if dry_run or endpoint is None:
        return _print_estimate(plan, as_json)
    _send(selection, job, endpoint, plan, ask=not yes and sys.stdin.isatty())
    return _print_scores(selection, as_json)


def _print_estimate(plan: "CostEstimate", as_json: bool) -> None:
    from workbench.cli.terminal import print_json

    if as_json:
        print_json(plan)
    else:
        print("\n".join(plan.sentences()))


def _send(
    selection: "Selection", job: JudgeJob, endpoint: Endpoint, plan: "CostEstimate", ask: bool
) -> None:
    from workbench.cli.terminal import err, plain, progress_bar
    from workbench.judge.running import run_job

    err.print("\n".join(plan.sentences()))
    if ask and plan.requests and not typer.confirm(f"Send them to {endpoint.host}?", err=True):
        raise typer.Exit

    def waiting(under_way: int) -> None:
        err.print(f"Stopping. Waiting to store the replies that are under way: {under_way}.")

    try:
        with progress_bar() as bar:
            # The job also reports while it waits, which would fill a log file with repeats.
            progress = lru_cache(1)(lambda finished: bar("Judging", finished, plan.requests))
            retrying = lru_cache(1)(lambda why: err.print(plain(why)) if why else None)
            tally = run_job(selection, job, endpoint, progress, waiting, retrying)
    except KeyboardInterrupt:
        err.print("Interrupted. The replies so far are stored; the same command resumes.")
        raise typer.Exit(_INTERRUPTED) from None
    if plan.requests:
        err.print(plain(tally.sentence()))
    if not (tally.judged or plan.done or (plan.shared and not plan.requests)):
        raise WorkbenchError("Nothing was judged.")


def _print_scores(selection: "Selection", as_json: bool) -> None:
    from workbench.cli.terminal import err, print_json, print_table
    from workbench.judge.results import summarise

    summary = summarise(selection)
    if as_json:
        return print_json(summary)
    if summary.readings:
        err.print(f"Readings by the judge: {summary.readings:,}. `workbench readings` lists them.")
    elif not summary.scores:
        err.print("No model has judged these trajectories.")
    for table in summary.tables():
        print(f"\n{table.title}\n{table.note}")
        print_table(table.columns, table.rows, text=table.words)
    return None
