"""How long it takes to cluster many failures."""

import json
import shutil
from collections.abc import Iterator, Sequence
from math import ceil
from tempfile import TemporaryDirectory

from benchmarks.timings.bench import Bench
from benchmarks.timings.corpora import office_runs
from benchmarks.timings.processes import WORKBENCH, timed


def report(bench: Bench, sizes: Sequence[int]) -> Iterator[str]:
    """Run `workbench clusters` with no result and no vector cached, then once more."""
    records = [record for run in office_runs(bench.data).values() for record in run]
    failures = sum(not record["success"] for record in records)
    for size in sizes:
        corpus = bench.office(ceil(size / failures) * len(records))
        bench.import_again(corpus, bench.office_tools)
        workspace = bench.workspace_of(corpus)
        shutil.rmtree(workspace / "cache", ignore_errors=True)
        command = (*WORKBENCH, "clusters", "--workspace", workspace)
        with TemporaryDirectory() as vectors:
            cold, warm = (timed(*command, WORKBENCH_CACHE=vectors) for _ in range(2))
            clusters = json.loads(timed(*command, "--json", WORKBENCH_CACHE=vectors).output)
        yield f"{sum(one['size'] for one in clusters):,} failures in {len(clusters):,} clusters"
        yield f"  Cold, with loading the embedding model: {cold}"
        yield f"  Again, in a new process: {warm}"
