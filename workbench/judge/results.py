"""Everything that the judge has said of a selection, for pages, reports and the command line."""

from typing import NamedTuple

from classifiers.records import Record
from workbench.analysis.statistics import Interval
from workbench.judge.agreement import OUTCOMES, Agreement, agreements
from workbench.judge.cases import load_series
from workbench.judge.scores import RunScore, Score, ScoreChange, changes_from, score_of
from workbench.measures import answers
from workbench.store.selection import Selection
from workbench.wording import count, percent

CAVEAT = "These are a language model's judgements, not measurements."
AGREEMENT_NOTE = (
    "The judge scores without seeing the outcome. For a root cause it is shown our findings, so "
    "its agreement with them is no independent check."
)
MATCH_NOTE = (
    "Not a judge: the final reply must hold the expected answer, apart from case, punctuation and "
    "articles. A paraphrase counts as wrong."
)


_READ = "SELECT count(DISTINCT trajectory_id) FROM readings WHERE source = 'judge'"


class AnswerMatch(Record, frozen=True):
    """Answer accuracy by normalised match, for a run whose answers no model has judged."""

    run: str
    """The run."""
    matched: int
    """Trajectories whose final reply holds the expected answer."""
    total: int
    """Trajectories that have one."""


class ScoreTable(NamedTuple):
    """Figures as text. Cells quote names from logs, so they are untrusted."""

    title: str
    note: str
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]
    words: int = 1
    """How many columns, from the left, hold words and not figures."""


class JudgeSummary(Record, frozen=True):
    """The judge's figures."""

    scores: tuple[Score, ...]
    """One for each field of each rubric, version and model."""
    changes: tuple[ScoreChange, ...]
    """Against the base run, if one was named."""
    agreements: tuple[Agreement, ...]
    """With outcomes, root causes and reviews."""
    answer_matches: tuple[AnswerMatch, ...]
    """The fallback for answer accuracy."""
    outgrown: int = 0
    """Judged trajectories that have more messages now."""
    readings: int = 0
    """Failures that it has written a reading of."""

    def sentence(self) -> str:
        """How much was judged, and how far to trust it."""
        judged = {i for s in self.scores for r in s.runs for ids in r.given.values() for i in ids}
        read = (
            f"It has written readings of {count(self.readings, 'failure')}; Overview groups them."
        )
        if self.readings and not judged:
            return read.replace("It", "The judge", 1)
        if not judged:
            return "No model has judged these trajectories. Everything else works without one."
        opening = f"A model has judged {count(len(judged), 'trajectory')} here."
        opening += f" {read}" * bool(self.readings)
        opening += f" {self.outgrown:,} went on afterwards; judge again to update." * bool(
            self.outgrown
        )
        checks = [each for each in self.agreements if each.against == OUTCOMES]
        if not checks:
            return opening
        widest = max(checks, key=lambda each: each.compared)
        return (
            f"{opening} With {widest.subject} as a pass, it agrees with the logged outcome on "
            f"{percent(widest.rate)} of {widest.compared:,}."
        )

    def tables(self) -> list[ScoreTable]:
        """The tables that have rows."""
        tables = (self.score_table, self.change_table, self.agreement_table, self.match_table)
        return [table for table in tables if table.rows]

    @property
    def score_table(self) -> ScoreTable:
        """A row for each score and run."""
        columns = ("Score", "Judge", "Run", "Result", "Judged", "Not judged", "Shortened")
        rows: list[tuple[str, ...]] = [
            (s.label, s.source, r.run, _result(s, r), *_counts(r))
            for s in self.scores
            for r in s.runs
        ]
        return ScoreTable("A model's judgement", CAVEAT, columns, rows, words=4)

    @property
    def change_table(self) -> ScoreTable:
        """A row for each change."""
        columns = ("Score", "Judge", "Run", "Conclusion", "Difference", "Tasks", "p")
        rows: list[tuple[str, ...]] = [
            (c.label, c.source, c.run, c.conclusion,
             f"{c.difference:+.2f}{_range(c.interval, '+.2f')}", f"{c.tasks:,}", f"{c.p_value:.2g}")
            for c in self.changes
        ]  # fmt: skip
        note = (
            f"{CAVEAT} Paired by task; p is corrected for the number of rows (Holm), and the 95% "
            "intervals are not."
        )
        return ScoreTable("Judged scores against the base run", note, columns, rows, words=4)

    @property
    def agreement_table(self) -> ScoreTable:
        """A row for each agreement."""
        columns = ("Judge's answer", "Judge", "Against", "Agree", "Kappa", "Compared", "Differ")
        rows: list[tuple[str, ...]] = [
            (a.subject, a.source, a.against, percent(a.rate) + _range(a.interval, ".0%"),
             "–" if a.kappa is None else f"{a.kappa:.2f}", f"{a.compared:,}",
             f"{len(a.differing):,}")
            for a in self.agreements
        ]  # fmt: skip
        return ScoreTable("How far the judge agrees", AGREEMENT_NOTE, columns, rows, words=3)

    @property
    def match_table(self) -> ScoreTable:
        """A row for each run that falls back on the normalised match."""
        rows: list[tuple[str, ...]] = [
            (m.run, percent(m.matched / m.total), f"{m.matched:,}", f"{m.total:,}")
            for m in self.answer_matches
        ]
        columns = ("Run", "Accuracy", "Matched", "With an expected answer")
        return ScoreTable("Answer accuracy by normalised match", MATCH_NOTE, columns, rows)


def summarise(selection: Selection, base: str | None = None) -> JudgeSummary:
    """Sum up the stored judgements. With `base`, test the other runs against that one."""
    series = load_series(selection)
    scores = tuple(
        score_of(cases, field)
        for cases in series
        for field in cases[0].judgement.definition.fields
        if field.scale
    )
    judged = {r.run for s in scores if s.rubric == "answer" for r in s.runs if r.judged}
    return JudgeSummary(
        scores,
        changes_from(base, series) if base else (),
        agreements(selection, series) if series else (),
        tuple(match for match in _answer_matches(selection) if match.run not in judged),
        len(
            {
                c.facts.trajectory_id
                for s in series
                for c in s
                if c.judgement.is_outgrown(c.facts.message_count)
            }
        ),
        selection.rows(_READ)[0][0],
    )


def _answer_matches(selection: Selection) -> list[AnswerMatch]:
    rows = selection.rows(
        """SELECT run, sum(value)::BIGINT, count(*) FROM measures
           WHERE source = 'workbench' AND name = ? GROUP BY run ORDER BY run""",
        [answers.MEASURE],
    )
    return [AnswerMatch(*row) for row in rows]


def _result(score: Score, run: RunScore) -> str:
    if not run.judged:
        return "not judged"
    if score.scale == 1:
        return f"{score.show(run.mean)} yes{_range(run.interval, '.0%')}"
    return f"{score.show(run.mean)} of {score.scale}{_range(run.interval, '.2f')}"


def _counts(run: RunScore) -> tuple[str, ...]:
    return tuple(f"{number:,}" for number in (run.judged, len(run.not_judged), run.shortened))


def _range(interval: Interval | None, form: str) -> str:
    # Scores that are all alike give an interval of no width, which would claim too much.
    if interval is None or interval[0] == interval[1]:
        return ""
    return f" ({interval[0]:{form}} to {interval[1]:{form}})"
