"""The judge's scores by run, and its agreement with other sources."""

from collections import defaultdict
from collections.abc import Sequence

from markupsafe import Markup

from workbench.judge.ledger import LABEL_PREFIX
from workbench.judge.results import JudgeSummary, ScoreTable, summarise
from workbench.judge.rubrics import QUESTION, ROOT_CAUSE
from workbench.judge.scores import RunScore, Score
from workbench.store.selection import Selection
from workbench.ui import links, markup, modes, page, session


def show_scores(selection: Selection, base: str | None = None) -> None:
    """Draw the scores of these trajectories; with `base`, tested against that run."""
    summary = summarise(selection, base)
    if not (summary.scores or summary.readings):
        start = markup.link("Set up a judge", links.url("judge", selection.filter))
        page.empty(
            "No model has judged these trajectories", start, " to score what rules cannot see."
        )
    show_summary(summary)


def show_summary(summary: JudgeSummary) -> None:
    """Draw whichever of its tables have rows."""
    _draw(summary.change_table)
    if summary.scores:
        _draw_scores(summary)
    agreements = summary.agreement_table
    rows = zip(agreements.rows, summary.agreements, strict=True)
    _draw(agreements, [(*row[:-1], _leading_to(each.differing)) for row, each in rows])
    _draw(summary.match_table)


def _draw(table: ScoreTable, rows: Sequence[Sequence[object]] = ()) -> None:
    if table.rows:
        page.section(table.title, table.note)
        markup.table(table.columns, rows or table.rows, numeric=table.columns[table.words :])


def _draw_scores(summary: JudgeSummary) -> None:
    """A table for each judge and rubric version."""
    table = summary.score_table
    subjects = [(score, run) for score in summary.scores for run in score.runs]
    by_source = defaultdict(list)
    for (score, run), cells in zip(subjects, table.rows, strict=True):
        by_source[score.source].append(_row(score, run, cells))
    columns = ("Score", "Run", "Mean (95% interval)", "Answers", *table.columns[table.words :])
    page.section(table.title, table.note)
    for source, rows in by_source.items():
        markup.show(markup.styled("Judged by ", "muted"), markup.strong(source))
        markup.table(columns, rows, numeric=columns[4:])


def _row(score: Score, run: RunScore, cells: tuple[str, ...]) -> tuple[object, ...]:
    *_, result, judged, _, shortened = cells
    name = markup.strong(score.label) if run is score.runs[0] else ""
    mean = None
    if score.scale and run.mean is not None:
        mean = markup.styled(markup.bar(run.mean / score.scale) + result, "nowrap")
    return (
        name,
        session.run_label(run.run),
        mean,
        _values(score, run),
        judged,
        _leading_to(run.not_judged),
        shortened,
    )


def _values(score: Score, run: RunScore) -> Markup:
    """Each value that was given, leading to the trajectories that got it."""
    parts = []
    for value, ids in run.given.items():
        if score.rubric == QUESTION:
            label = (LABEL_PREFIX + score.label, value)
            url = links.explore(runs=(run.run,), labels=(*session.current_filter().labels, label))
        else:
            url = links.chosen(ids)
        shown = markup.strong(value.replace("_", " ")) + f" × {len(ids):,}"
        parts.append(markup.styled(markup.link(shown, url), "chip nowrap"))
    return markup.block(markup.join(parts), "chips")


def _leading_to(ids: tuple[str, ...]) -> object:
    return markup.link(f"{len(ids):,}", links.chosen(ids)) if ids else "0"


def root_cause_address() -> str:
    """The Judge page, set to ask for the root cause of the filter's unexplained failures."""
    where = session.within(**modes.unexplained()).filter
    return links.url("judge", where, rubric=ROOT_CAUSE.id)
