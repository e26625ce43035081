"""Writing corpora of any size from the real runs."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from typing import Any

from benchmarks.timings.variation import Template, variation


def copies(records: Sequence[dict[str, Any]], messages: str) -> Iterator[str]:
    """Varied copies of some records as JSON text, without end."""
    templates = [Template(record, messages) for record in records]
    for copy in count():
        vary = variation(copy)
        yield from (template.fill(vary) for template in templates)


def office_runs(data: Path) -> dict[str, list[dict[str, Any]]]:
    """The office records, by the name of their file."""
    return {
        path.name: [json.loads(line) for line in path.read_bytes().splitlines()]
        for path in sorted((data / "office" / "runs").glob("*.jsonl"))
    }


def write_office(data: Path, folder: Path, size: int) -> None:
    """A file for each office run, all on the same tasks, with `size` trajectories in all."""
    folder.mkdir()
    runs = office_runs(data)
    for number, (name, records) in enumerate(runs.items()):
        share = len(range(number, size, len(runs)))
        with (folder / name).open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in islice(copies(records, "messages"), share))


def write_tau(data: Path, path: Path, size: int) -> None:
    """One JSON array of `size` τ-bench trajectories."""
    _write_array(path, islice(_tau_copies(data), size))


def write_large_array(data: Path, path: Path, megabytes: int) -> None:
    """One JSON array of τ-bench trajectories that is at least this large."""

    def lines() -> Iterator[str]:
        left = megabytes * 2**20
        for line in _tau_copies(data):
            yield line
            if (left := left - len(line)) <= 0:
                return

    _write_array(path, lines())


def write_long(data: Path, path: Path, calls: int) -> None:
    """One trajectory that does varied office tasks one after another until it has these calls."""
    records = [r for r in max(office_runs(data).values(), key=_calls_in) if not r.get("error")]
    messages: list[dict[str, Any]] = []
    expected, made = [], 0
    for record in map(json.loads, copies(records, "messages")):
        if made + (own := _calls_in([record])) <= calls:
            messages += [m for m in record["messages"] if m["role"] != "system" or not messages]
            expected += record["expected_tool_calls"]
            made += own
        if made == calls:
            break
    whole = {"task_id": "long", "success": False, "match": "effects", "messages": messages}
    path.write_text(json.dumps({**whole, "expected_tool_calls": expected}) + "\n")


def _calls_in(records: Iterable[dict[str, Any]]) -> int:
    return sum(len(m.get("tool_calls") or ()) for record in records for m in record["messages"])


def _tau_copies(data: Path) -> Iterator[str]:
    return copies(json.loads((data / "tau-bench" / "gpt-4o-airline.json").read_bytes()), "traj")


def _write_array(path: Path, lines: Iterable[str]) -> None:
    # On one line, as `json.dump` writes it, so that no line break helps to split it.
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{', ' if index else '['}{line}" for index, line in enumerate(lines))
        file.write("]")
