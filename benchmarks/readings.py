"""Score a workspace's readings against Who&When's labels, and list its clusters of readings.

    python -m benchmarks.readings WORKSPACE [--by NAME] [--members N]

The labels are the metadata `mistake_agent` and `mistake_step`. Tasks whose id has an even CRC-32
were there to tune the prompt on; the others are set aside.
"""

import argparse
import random
import zlib
from collections import defaultdict

from workbench.analysis.clusters.grouping import find_clusters
from workbench.analysis.statistics import wilson
from workbench.cli.options import select
from workbench.review.entries import Reading
from workbench.review.readings import readings_of
from workbench.store.selection import Selection
from workbench.wording import interval, percent


def counting(selection: Selection, trajectory_id: str, by: str | None) -> Reading | None:
    """The reading that counts for a trajectory, among those of one reader or of all."""
    found = readings_of(selection.workspace, trajectory_id)
    return next((one for one in found if not one.rejected and by in (None, one.by)), None)


def print_scores(selection: Selection, by: str | None) -> None:
    """A row for each run and half. A labelled failure without a reading counts as a miss."""
    rows: dict[tuple[str, str], list[tuple[bool, bool, bool]]] = defaultdict(list)
    for stored in selection.scan():
        log, labels = stored.trajectory, stored.trajectory.metadata
        if "mistake_step" not in labels:
            continue
        reading = counting(selection, stored.id, by)
        at = reading.message if reading else None
        agent = "" if at is None else log.messages[at].agent or ""
        hits = (
            reading is not None,
            agent.casefold() == str(labels["mistake_agent"]).casefold(),
            at == int(labels["mistake_step"]),
        )
        half = "set aside" if zlib.crc32(log.task_id.encode()) % 2 else "tuning"
        rows[stored.run, half].append(hits)
        rows[stored.run, "both"].append(hits)
    if rows:
        print("| Part | Tasks | n | Read | Right agent | Exact step |\n|---|---|---|---|---|---|")
    for (run, half), found in sorted(rows.items()):
        read, agents, steps = map(sum, zip(*found, strict=True))
        n = len(found)
        shares = (f"{k}, {percent(k / n)} ({interval(wilson(k, n))})" for k in (agents, steps))
        print(f"| {run} | {half} | {n} | {read} | {' | '.join(shares)} |")


def print_clusters(selection: Selection, sample: int) -> None:
    """Each cluster with its members, then a seeded sample of members to hold against its name."""
    clusters = [one for one in find_clusters(selection).clusters if one.read]
    alone = sum(one.size == 1 for one in clusters)
    print(f"\n{sum(c.size for c in clusters)} readings, {len(clusters)} clusters, {alone} of one")
    grouped = []
    for cluster in clusters:
        print(f"\n{cluster.name} ({cluster.size}). Fix: {cluster.fix}")
        for key in cluster.members:
            if reading := counting(selection, key, None):
                print(f"  {key} [{reading.message}] {reading.cause} | “{reading.quote}”")
                grouped += [(key, reading.cause, cluster.name)] * (cluster.size > 1)
    print("\nA sample of the members of clusters of two or more:")
    for key, cause, name in random.Random(0).sample(grouped, min(sample, len(grouped))):
        print(f"  {key}: {cause}  =>  {name}")


def main() -> None:
    """Print both."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace")
    parser.add_argument("--by", help="score this reader alone")
    parser.add_argument("--members", type=int, default=20, help="the size of the sample")
    options = parser.parse_args()
    selection = select(options.workspace)
    print_scores(selection, options.by)
    print_clusters(selection, options.members)


if __name__ == "__main__":
    main()
