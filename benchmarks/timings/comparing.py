"""Comparing many runs with one base."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.timings.bench import Bench
from benchmarks.timings.corpora import office_runs
from benchmarks.timings.processes import WORKBENCH, timed

_TASKS = 50


def report(bench: Bench, sizes: Sequence[int]) -> Iterator[str]:
    """Run `workbench compare` on so many runs of the same tasks."""
    for size in sizes:
        corpus = bench.corpus("runs-{}", _write, size)
        bench.import_again(corpus, bench.office_tools)
        runs = [f"run{number}" for number in range(size)]
        cost = timed(*WORKBENCH, "compare", *runs, "--workspace", bench.workspace_of(corpus))
        yield f"{size:,} runs of {_TASKS} tasks: {cost}"


def _write(data: Path, path: Path, size: int) -> None:
    """Each run takes each task's attempt from one of the office runs, at random."""
    real, dice = list(office_runs(data).values()), random.Random(0)
    path.mkdir()
    for number in range(size):
        records = (dice.choice(real)[task] | {"model": f"m{number}"} for task in range(_TASKS))
        (path / f"run{number}.jsonl").write_text("\n".join(map(json.dumps, records)))
