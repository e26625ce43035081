"""How the time and memory of an import grow with its size."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timings.bench import Bench, megabytes
from benchmarks.timings.corpora import write_large_array
from benchmarks.timings.processes import WORKBENCH, timed

_ADDED = 1_000


def scaling(bench: Bench, sizes: Sequence[int]) -> Iterator[str]:
    """Import office-sized trajectories at each size."""
    seconds = {}
    for size in sizes:
        corpus = bench.office(size)
        cost = bench.import_afresh(corpus, bench.office_tools)
        seconds[size] = cost.seconds
        stored = megabytes(bench.workspace_of(corpus))
        yield f"{size:,} trajectories: {cost}; {size / cost.seconds:,.0f} a second"
        yield f"  {cost.output.strip()} {megabytes(corpus):,.0f} MB became {stored:,.0f} MB."
        yield f"  Again, unchanged: {bench.import_again(corpus, bench.office_tools)}"
    for small, large in pairwise(sizes):
        yield f"{large / small:g}× the data took {seconds[large] / seconds[small]:.1f}× the time"


def adding(bench: Bench, sizes: Sequence[int]) -> Iterator[str]:
    """Add a run of 1,000 to a copy of a workspace of each size, and import it alone."""
    run = bench.office(_ADDED)
    alone = bench.import_afresh(run, bench.office_tools)
    yield f"{_ADDED:,} alone: {alone}"
    for size in sizes:
        workspace = bench.office_workspace(size)
        with TemporaryDirectory(dir=bench.keep) as folder:
            copy = shutil.copytree(workspace, Path(folder, "workspace"))
            flags = ("--tools", bench.office_tools, "--run", "added", "--workspace", copy)
            cost = timed(*WORKBENCH, "import", run, *flags)
        yield f"Added to {size:,}: {cost}; {cost.seconds / alone.seconds:.1f}×. {cost.output}"


def array(bench: Bench, sizes: Sequence[int]) -> Iterator[str]:
    """Import one JSON array of each size in megabytes."""
    for size in sizes:
        corpus = bench.corpus("array-{}mb.json", write_large_array, size)
        cost = bench.import_afresh(corpus, bench.tau_tools)
        yield f"One array of {megabytes(corpus):,.0f} MB: {cost}. {cost.output.strip()}"
