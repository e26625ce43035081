"""One table over all corpora: the failures and passes that the verdict flags, by its basis."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from benchmarks.figures.corpora import LOGS, Corpora, Row, is_set_aside, read_logs, stripped
from classifiers import Trajectory, diagnose_all
from workbench.importers.base.options import ImportOptions

Logs = Sequence[tuple[str, Trajectory]]


def report(corpora: Corpora) -> Iterator[str]:
    """Each corpus as it is, without its references, and without its outcomes too."""
    yield "Flagged on the tasks set aside [and on all], as a Markdown table"
    yield "| Runs | Given | Basis | Failures flagged | Passes flagged |\n|---|---|---|---|---|"
    places = [(name, corpora.data / LOGS[name][0], corpora.options(name)) for name in LOGS]
    places += [(path.name, path, ImportOptions()) for path in corpora.more]
    for name, path, options in places:
        logs = read_logs(path, options)
        if not any(log.outcome for _, log in logs):
            continue
        bare = [stripped(log) for _, log in logs]
        referenced = any(log.references for _, log in logs)
        given = {
            "references": [log for _, log in logs] if referenced else [],
            "outcomes": bare,
            "neither": [replace(log, outcome=None, reward=None) for log in bare],
        }
        for what, shown in given.items():
            if shown:
                yield from _rows(f"| {name} | {what}", logs, shown)


def _rows(start: str, logs: Logs, shown: Sequence[Trajectory]) -> Iterator[str]:
    found = diagnose_all(shown, runs=[run for run, _ in logs])
    rows = [Row(*log, diagnosis) for log, diagnosis in zip(logs, found, strict=True)]
    bases = sorted({row.diagnosis.basis for row in rows}, reverse=True)
    for basis in ("all", *bases) if bases[1:] else bases:
        own = [row for row in rows if basis in ("all", row.diagnosis.basis)]
        yield f"{start} | {basis} | {_flagged(own, False)} | {_flagged(own, True)} |"


def _flagged(rows: Sequence[Row], outcome: bool) -> str:
    def share(some: Sequence[Row]) -> str:
        hits = sum(row.diagnosis.verdict == "fail" for row in some)
        return f"{hits / len(some):.1%} of {len(some):,}" if some else "none"

    graded = [row for row in rows if row.trajectory.outcome is outcome]
    return f"{share([row for row in graded if is_set_aside(row.trajectory)])} [{share(graded)}]"
