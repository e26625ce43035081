"""Measure the detectors against public benchmarks' own labels.

    python -m benchmarks.accuracy DATA [SECTION...]
    python -m benchmarks.accuracy DATA --sample SEED [--of CORPUS...]

`docs/accuracy.md` describes the data folder and the method.
"""

import argparse
import sys
from pathlib import Path

# Run as a script, the checkout is not on the path.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.figures import (
    agents,
    bfcl,
    causes,
    choice,
    edits,
    injected,
    origins,
    patches,
    reading_order,
    rules,
    sample,
    verdicts,
    wording,
)
from benchmarks.figures.corpora import LOGS, Corpora

SECTIONS = {
    "verdicts": verdicts.report,
    "wording": wording.report,
    "agents": agents.report,
    "patches": patches.report,
    "rules": rules.report,
    "origins": origins.report,
    "reading-order": reading_order.report,
    "causes": causes.report,
    "choice": choice.report,
    "edits": edits.report,
    "bfcl": bfcl.report,
    "injected": injected.report,
}


def main() -> None:
    """Print the chosen sections, or a sample of findings to be read."""
    parser = argparse.ArgumentParser(description="Measure the detectors on public runs.")
    parser.add_argument("data", type=Path, help="the folder of public runs")
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--sample", type=int, metavar="SEED", help="print 20 findings a mode")
    parser.add_argument("--of", nargs="+", choices=LOGS, default=list(LOGS), help="where to sample")
    parser.add_argument("--also", nargs="+", type=Path, default=[], help="more logs for the table")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]}")
    corpora = Corpora(arguments.data, arguments.also)
    if arguments.sample is not None:
        print("\n".join(sample.report(corpora, arguments.sample, arguments.of)))
        return
    for name in arguments.sections or SECTIONS:
        print("\n".join(SECTIONS[name](corpora)), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
