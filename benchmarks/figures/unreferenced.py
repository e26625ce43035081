"""What the detectors find when the references are taken away."""

from collections.abc import Iterable, Iterator

from benchmarks.figures.corpora import Corpora, Row, share

PEERS = {"tau-bench": "   [tracelint 0.14, all tiers: 28.6% of passes, 52.6% of failures]"}
MADE_UP = "@example.com"


def report(corpora: Corpora) -> Iterator[str]:
    """The shares of passes and of failures that get a decisive finding."""
    yield "Without references: trajectories with a decisive finding"
    for name in ("office", "tau-bench", "tau2-airline"):
        rows = corpora.rows(name, references=False)
        passes = [row for row in rows if row.trajectory.outcome]
        failures = [row for row in rows if row.trajectory.outcome is False]
        finished = [row for row in failures if not row.trajectory.error]
        yield f"  {name}{PEERS.get(name, '')}"
        yield f"    passes: {_flagged(passes)}"
        yield f"    failures: {_flagged(failures)}"
        yield f"    failures, less those that the harness ended: {_flagged(finished)}"
        yield (
            f"    with any finding but a hint: passes {share(row.modes() for row in passes)}, "
            f"failures {share(row.modes() for row in failures)}"
        )
    invented = filter(_has_made_up_address, corpora.rows("office", references=False))
    found = share("ungrounded_argument" in row.modes() for row in invented)
    yield f"  office, a call holds an {MADE_UP} address: {found} get ungrounded_argument"


def _flagged(rows: Iterable[Row]) -> str:
    return share(row.diagnosis.verdict == "fail" for row in rows)


def _has_made_up_address(row: Row) -> bool:
    return any(MADE_UP in f"{call.arguments}{call.raw}" for call in row.trajectory.calls)
