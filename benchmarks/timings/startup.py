"""How long the command takes to start."""

from collections.abc import Iterator, Sequence
from statistics import median

from benchmarks.timings.bench import Bench
from benchmarks.timings.processes import WORKBENCH, timed


def report(bench: Bench, repeats: Sequence[int]) -> Iterator[str]:
    """The median of some runs of each command, after one that warms the caches."""
    log = bench.data / "office" / "runs" / "gpt-4_all.jsonl"
    commands: dict[str, tuple[object, ...]] = {
        "workbench --help": ("--help",),
        f"workbench analyze {log.name}": ("analyze", log, "--tools", bench.office_tools),
    }
    for title, arguments in commands.items():
        timed(*WORKBENCH, *arguments)
        costs = [timed(*WORKBENCH, *arguments) for _ in range(repeats[0])]
        imports = timed(*WORKBENCH, *arguments, PYTHONPROFILEIMPORTTIME="1").errors
        loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
        yield (
            f"{title}: {median(cost.seconds for cost in costs):.2f} s "
            f"({median(cost.cpu_seconds for cost in costs):.2f} s of CPU); "
            f"torch {'is' if 'torch' in loaded else 'is not'} imported"
        )
