"""Coding runs: the failures that their patch explains, and the passes that it flags."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from benchmarks.figures.corpora import LOGS, Corpora, Row, is_set_aside, read_logs, share
from classifiers import diagnose_all

_WITHHELD: dict[str, dict[str, Any]] = {
    "as saved": {},
    "without gold patches": {"expected_patch": None},
    "without the agent's patches": {"patch": None},
}


def report(corpora: Corpora) -> Iterator[str]:
    """Each corpus is diagnosed as a workspace would, so other tasks' outcomes count."""
    for name in ("swe-agent", "swe-bench", "terminal-bench"):
        logs = read_logs(corpora.data / LOGS[name][0], corpora.options(name))
        runs = [run for run, _ in logs]
        for title, fields in _WITHHELD.items():
            if fields and not any(log.expected_patch for _, log in logs):
                continue
            kept = [replace(log, **fields) for _, log in logs]
            rows = list(map(Row, runs, kept, diagnose_all(kept, runs=runs)))
            yield f"{name}, {title}"
            aside = [row for row in rows if is_set_aside(row.trajectory)]
            for part, some in (("all", rows), ("set aside", aside)):
                failures, passes = (
                    share(_is_misplaced(row) for row in some if row.trajectory.outcome is outcome)
                    for outcome in (False, True)
                )
                yield f"  {part}: failures {failures}, passes {passes}"
            changes = (row.diagnosis.change for row in rows if not row.trajectory.outcome)
            yield f"  failures: {dict(Counter(one.placement for one in changes if one))}"
            for row in () if fields else rows:
                for one in (f for f in row.diagnosis.findings if f.mode == "gamed_check"):
                    yield f"  {row.trajectory.task_id}, {one.severity}: {one.summary}"


def _is_misplaced(row: Row) -> bool:
    found = row.diagnosis.findings
    return any(f.mode == "misplaced_change" and f.severity == "decisive" for f in found)
