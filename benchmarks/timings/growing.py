"""What stays flat, or linear, as a task gains attempts and a watched log gains records."""

import json
import time
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import psutil

from benchmarks.timings.bench import Bench
from benchmarks.timings.corpora import copies
from workbench.cli.watching import IDLE_SECONDS
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.importing import import_logs
from workbench.pipeline.watching import SETTLING_SECONDS, watch
from workbench.store.workspace import Workspace

_AVERAGED = 50
_ADDED = 15


def attempts(bench: Bench, sizes: Sequence[int]) -> Iterator[str]:
    """Import so many attempts at one task, without references. Nearly all go different ways."""
    seconds = {}
    for size in sizes:
        cost = bench.import_afresh(bench.corpus("attempts-{}.json", _write, size), bench.tau_tools)
        seconds[size] = cost.cpu_seconds
        yield f"{size:,} attempts at one task: {cost}"
    for small, large in pairwise(sizes):
        each = (seconds[large] - seconds[small]) / (large - small)
        yield f"From {small:,} to {large:,}, each further attempt took {each * 1000:.1f} ms of CPU"


def watching(bench: Bench, sizes: Sequence[int]) -> Iterator[str]:
    """Append one record at a time to a log, and import it as `--watch` does after each."""
    records = copies(_tau(bench.data), "traj")
    with TemporaryDirectory() as folder:
        log, workspace = Path(folder, "run.jsonl"), Workspace(Path(folder, "workspace"))
        times = []
        for number, record in enumerate(islice(records, max(sizes)), 1):
            with log.open("a", encoding="utf-8") as file:
                file.write(f"{record}\n")
            start = time.process_time()
            import_logs(workspace, [log], idle_seconds=3_600)
            times.append(time.process_time() - start)
            if number in sizes:
                files = sum(path.is_file() for path in workspace.path.rglob("*"))
                held = psutil.Process().memory_info().rss / 2**20
                stored = workspace.runs()[0].trajectories
                yield (
                    f"After {number:,} batches: {mean(times[-_AVERAGED:]) * 1000:.0f} ms of CPU a "
                    f"batch, {files} files, {held:,.0f} MB; {stored:,} stored"
                )


def folder(bench: Bench, sizes: Sequence[int]) -> Iterator[str]:
    """Put one more file among so many that are watched. The wait for a burst to end is left out."""
    for size in sizes:
        records, times = copies(_tau(bench.data), "traj"), []
        with TemporaryDirectory() as root:
            logs, workspace = Path(root, "logs"), Workspace(Path(root, "workspace"))
            logs.mkdir()
            reports = watch(workspace, [logs], ImportOptions(), IDLE_SECONDS)
            for number, record in enumerate(islice(records, size + _ADDED), 1):
                (logs / f"{number}.json").write_text(record, encoding="utf-8")
                if number >= size:
                    start = time.perf_counter()
                    next(reports)
                    times.append(time.perf_counter() - start - SETTLING_SECONDS)
            assert workspace.runs()[0].trajectories == size + _ADDED
        typical, worst = median(times[1:]) * 1000, max(times[1:]) * 1000
        yield f"One new file among {size:,}: {typical:.0f} ms, at worst {worst:.0f} ms"


def _tau(data: Path) -> list[dict[str, object]]:
    return list(json.loads((data / "tau-bench" / "gpt-4o-airline.json").read_bytes()))


def _write(data: Path, path: Path, size: int) -> None:
    varied = map(json.loads, islice(copies(_tau(data), "traj"), size))
    lines = (
        json.dumps({"task_id": "one", "reward": one["reward"], "messages": one["traj"]})
        for one in varied
    )
    path.write_text("\n".join(lines), encoding="utf-8")
