"""Measure time and memory on corpora of any size, made from a folder of real runs.

    python -m benchmarks.speed DATA [ROW...] [--size N]... [--keep FOLDER]

`docs/speed.md` describes the rows and the method.
"""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

# Run as a script, the checkout is not on the path.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.timings import (
    asking,
    clustering,
    comparing,
    growing,
    importing,
    jobs,
    live,
    long_logs,
    pages,
    peers,
    startup,
)
from benchmarks.timings.bench import Bench

ROWS = {
    "throughput": (peers.report, [20_000]),
    "parsing": (peers.parsing, [10_000]),
    "attempts": (growing.attempts, [100, 1_000, 10_000]),
    "watching": (growing.watching, [500, 5_000]),
    "folder": (growing.folder, [30, 3_000]),
    "adding": (importing.adding, [1_000_000]),
    "scaling": (importing.scaling, [100_000, 1_000_000]),
    "array": (importing.array, [2_048]),
    "long": (pages.long_trajectories, [200, 2_000]),
    "shapes": (long_logs.report, [200, 2_000]),
    "pages": (pages.latency, [100_000, 1_000_000]),
    "asking": (asking.report, [1_000, 100_000]),
    "comparing": (comparing.report, [300]),
    "clusters": (clustering.report, [100_000]),
    "startup": (startup.report, [5]),
    "cold": (startup.cold, [5]),
    "jobs": (jobs.report, [5_000]),
    "live": (live.rate, [2_000]),
    "delay": (live.delay, [10]),
    "batches": (live.batches, [500, 5_000]),
}
"""Each row's function and its default sizes."""


def main() -> None:
    """Print the chosen rows."""
    parser = argparse.ArgumentParser(description="Measure the workbench's time and memory.")
    parser.add_argument("data", type=Path, help="the folder of public runs")
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; all by default")
    parser.add_argument(
        "--size",
        type=int,
        action="append",
        help="in place of a row's own sizes: trajectories, megabytes, calls, failures or repeats",
    )
    parser.add_argument(
        "--keep",
        type=Path,
        default=Path(tempfile.gettempdir(), "workbench-speed"),
        help="where corpora, workspaces and the peers' environment are kept for the next run",
    )
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    if unknown := [name for name in arguments.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]}")
    bench = Bench(arguments.data.resolve(), arguments.keep.resolve())
    print(f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}")
    for name in arguments.rows or ROWS:
        report, sizes = ROWS[name]
        print(f"\n## {name} (load average {os.getloadavg()[0]:.1f})", flush=True)
        for line in report(bench, arguments.size or sizes):
            print(line, flush=True)


if __name__ == "__main__":
    main()
