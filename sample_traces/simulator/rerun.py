"""Two runs of one agent: before and after the edit that the tool report proposes for a pair.

The simulated agent reads no descriptions. That the edit helps is written into its odds.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

Row = dict[str, Any]

# How often the agent takes the look-alike, when the request names its subject and when it does not.
RUNS = {"sim-desk-v1": (0.15, 0.6), "sim-desk-v2": (0.03, 0.06)}
_WRONG_DATE = 0.08
_BOATS = (
    "Kittiwake", "Sea Holly", "Marram", "Dunlin", "Samphire", "Petrel", "Thrift", "Godwit",
    "Eelgrass", "Fulmar", "Sandpiper", "Bladderwrack",
)  # fmt: skip
_REQUESTS = (
    ("book_berth", False, "Book a berth for {boat} from {date}."),
    ("book_berth", True, "{boat} needs a place from {date}, and the crew will step ashore."),
    ("book_mooring", False, "Book a mooring for {boat} from {date}."),
    ("book_mooring", True, "{boat} needs a place from {date}; they will row in by dinghy."),
    ("book_lift", False, "Have {boat} lifted out on {date}."),
)
_DESCRIPTIONS = {
    "book_berth": "Book a place for a boat at a pontoon.",
    "book_mooring": "Book a place for a boat on a buoy.",
    "book_lift": "Schedule the crane to lift a hull out of the water.",
}
_LOOK_ALIKES = {"book_berth": "book_mooring", "book_mooring": "book_berth"}
_PARAMETERS = {
    "type": "object",
    "properties": {
        "boat": {"type": "string", "description": "The boat's name."},
        "date": {"type": "string", "description": "The first day, as YYYY-MM-DD."},
    },
    "required": ["boat", "date"],
}


def write_rerun(folder: Path, seed: int) -> list[Path]:
    """Write both runs, and return the files."""
    paths = [folder / "sim-desk" / f"{run}.jsonl" for run in RUNS]
    for path, run in zip(paths, RUNS, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in _attempts(run, seed))
        path.write_text("".join(lines), encoding="utf-8", newline="\n")
    return paths


def _tools(edited: bool) -> list[Row]:
    tools = []
    for name, description in _DESCRIPTIONS.items():
        if edited and (other := _LOOK_ALIKES.get(name)):
            description += f" Use {other} instead for this: “{_DESCRIPTIONS[other].rstrip('.')}”."
        function = {"name": name, "description": description, "parameters": _PARAMETERS}
        tools.append({"type": "function", "function": function})
    return tools


def _attempts(run: str, seed: int) -> Iterator[Row]:
    for number, boat in enumerate(_BOATS):
        for kind, (needed, indirect, request) in enumerate(_REQUESTS):
            task = f"desk-{number * len(_REQUESTS) + kind + 1}"
            random = Random(f"{seed} {run} {task}")
            wanted = {"boat": boat, "date": f"2026-06-{10 + number + kind}"}
            confused = random.random() < RUNS[run][indirect]
            tool = _LOOK_ALIKES.get(needed, needed) if confused else needed
            given = wanted | ({"date": "2026-06-01"} if random.random() < _WRONG_DATE else {})
            call = {"name": tool, "arguments": json.dumps(given)}
            yield {
                "suite": "front-desk",
                "task_id": task,
                "model": "sim-desk",
                "success": (tool, given) == (needed, wanted),
                "tools": _tools(edited=run.endswith("v2")),
                "messages": [
                    {"role": "user", "content": request.format(**wanted)},
                    {
                        "role": "assistant",
                        "tool_calls": [{"id": "call_1", "type": "function", "function": call}],
                    },
                    {"role": "tool", "tool_call_id": "call_1", "content": '{"booked": true}'},
                    {"role": "assistant", "content": f"{boat} is booked for {given['date']}."},
                ],
                "expected_tool_calls": [{"name": needed, "arguments": wanted}],
                "metadata": {"synthetic": True},
            }
