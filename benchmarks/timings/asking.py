"""Questions put to a workspace by command, by the Python API and through the MCP server."""

import asyncio
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mcp import Client, StdioServerParameters

import workbench
from benchmarks.timings.bench import Bench
from benchmarks.timings.corpora import office_runs
from benchmarks.timings.processes import WORKBENCH, timed


def report(bench: Bench, sizes: Sequence[int]) -> Iterator[str]:
    """Each interface asks about a run of its own, for which nothing is cached yet."""
    runs = [Path(name).stem for name in office_runs(bench.data)]
    for size in sizes:
        workspace = bench.office_workspace(size)
        shutil.rmtree(workspace / "cache", ignore_errors=True)
        yield f"{size:,} trajectories, in seconds"
        yield f"  Commands: {_listed(_commands(workspace, *runs[:2]))}"
        yield f"  Python: {_listed(_python(workspace, *runs[2:4]))}"
        yield f"  MCP: {_listed(asyncio.run(_assistant(workspace, *runs[4:6])))}"


def _listed(seconds: dict[str, float]) -> str:
    return ", ".join(f"{name} {taken:.2f}" for name, taken in seconds.items())


def _commands(workspace: Path, run: str, other: str) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        commands = {name: [name, run] for name in ("metrics", "clusters", "tools")}
        commands["compare"] = ["compare", run, other]
        for kind in ("html", "csv"):
            commands[f"report.{kind}"] = ["report", run, "-o", f"{folder}/report.{kind}"]
        return {
            name: timed(*WORKBENCH, *words, "--workspace", workspace).seconds
            for name, words in commands.items()
        }


def _python(workspace: Path, run: str, other: str) -> dict[str, float]:
    everything = workbench.load(workspace)
    one = everything.filter(runs=run)
    questions: dict[str, Callable[[], object]] = {
        "trajectories": lambda: one.trajectories,
        "findings": lambda: one.findings,
        "metrics": one.metrics,
        "clusters": one.clusters,
        "tool_report": one.tool_report,
        "compare": lambda: everything.compare(run, other),
    }
    seconds = {}
    for name, ask in questions.items():
        start = time.perf_counter()
        ask()
        seconds[name] = time.perf_counter() - start
    return seconds


async def _assistant(workspace: Path, run: str, other: str) -> dict[str, float]:
    failures = workbench.load(workspace).filter(runs=run, failed=True)
    failure = {"trajectory_id": failures.page(0, 1)["trajectory_id"][0]}
    questions: dict[str, dict[str, Any]] = {
        "problems": {"run": run},
        "search": {"filters": {"text": "meeting", "failed": True}},
        "next_failures": {"run": run},
        "outline": failure,
        "messages": failure | {"start": 0},
        "tool_report": {"run": run},
        "compare": {"base": run, "new": other},
    }
    program, *words = map(str, (*WORKBENCH, "mcp", "--workspace", workspace))
    seconds = {}
    async with Client(StdioServerParameters(command=program, args=words)) as client:
        for name, arguments in questions.items():
            start = time.perf_counter()
            answer = await client.call_tool(name, arguments)
            seconds[name] = time.perf_counter() - start
            if answer.is_error:
                raise RuntimeError(f"{name}: {answer.content}")
    return seconds
