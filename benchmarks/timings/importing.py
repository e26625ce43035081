"""How the time and memory of an import grow with its size."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from benchmarks.timings.bench import Bench, megabytes
from benchmarks.timings.corpora import write_large_array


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


def array(bench: Bench, sizes: Sequence[int]) -> Iterator[str]:
    """Import one JSON array of each size in megabytes."""
    for size in sizes:
        corpus = bench.corpus("array-{}mb.json", write_large_array, size)
        cost = bench.import_afresh(corpus, bench.tau_tools)
        yield f"One array of {megabytes(corpus):,.0f} MB: {cost}. {cost.output.strip()}"
