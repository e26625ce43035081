"""Write the samples: `python -m sample_traces.simulator [FOLDER] [--seed N]`."""

from pathlib import Path
from typing import Annotated

import typer

from sample_traces.simulator.coding import write_job
from sample_traces.simulator.rerun import write_rerun
from sample_traces.simulator.simulation import SEED, write_samples


def main(
    folder: Annotated[Path, typer.Argument(help="Where to write.")] = Path(__file__).parents[1],
    seed: Annotated[int, typer.Option(help="Another seed gives other mistakes.")] = SEED,
) -> None:
    """Simulate three agents on the same tasks, a coding agent and a rerun, and write their logs."""
    for path in [
        *write_samples(folder, seed),
        *write_job(folder, seed),
        *write_rerun(folder, seed),
    ]:
        print(path)


if __name__ == "__main__":
    typer.run(main)
