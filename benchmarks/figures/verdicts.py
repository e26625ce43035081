"""How often the verdict equals the benchmark's own outcome."""

from collections.abc import Iterator

from benchmarks.figures.corpora import Corpora, share

# Measured on the same files with agentevals 0.0.9, and with a plain comparison of successful
# writes that was told which tools write and what their errors look like.
PEERS = {
    "tau-bench": "agentevals superset 77.0%, unordered 64.0%; told-the-writes baseline 97.5%",
    "tau2-airline": "told-the-writes baseline 97.6%",
    "office": "agentevals superset 94.3%; told-the-writes baseline 99.6%",
}


def report(corpora: Corpora) -> Iterator[str]:
    """Agreement and root-cause coverage for each corpus of executed runs."""
    yield "Verdict against outcome"
    for name, peers in PEERS.items():
        rows = corpora.rows(name)
        steps = [step for row in rows for step in row.diagnosis.steps]
        errors = sum(step.status == "failed" for step in steps)
        passes = [row for row in rows if row.trajectory.outcome]
        failures = [row for row in rows if row.trajectory.outcome is False]
        yield f"  {name}: {len(rows):,} trajectories, {len(steps):,} calls, {errors:,} tool errors"
        yield f"    agreement: {share(row.agrees for row in rows)}   [{peers}]"
        yield f"    passes flagged: {share(not row.agrees for row in passes)}"
        yield f"    failures with a root cause: {share(r.diagnosis.root_cause for r in failures)}"
