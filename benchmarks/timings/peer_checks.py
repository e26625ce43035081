"""Run one peer on a τ-bench file, in the peers' own environment: CHECK FILE TOOLS."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

Record = dict[str, Any]
Check = Callable[[Record], bool]

# The peers are told what the workbench has to infer: which tools write, and which results failed.
_WRITES = ("book", "cancel", "send", "update")
_FAILED = "Error"


def agentevals(tools: list[Record]) -> Check:
    """Flag a trajectory whose calls do not include the reference's."""
    from agentevals.trajectory.match import create_trajectory_match_evaluator

    evaluate = create_trajectory_match_evaluator(trajectory_match_mode="superset")

    def check(record: Record) -> bool:
        messages = [{**message, "content": message["content"] or ""} for message in record["traj"]]
        calls = [
            {"function": {"name": action["name"], "arguments": json.dumps(action["kwargs"])}}
            for action in record["info"]["task"]["actions"]
        ]
        reference = [{"role": "assistant", "content": "", "tool_calls": calls}]
        return not evaluate(outputs=messages, reference_outputs=reference)["score"]

    return check


def tracelint(tools: list[Record]) -> Check:
    """Flag a trajectory that has any finding."""
    from tracelint import lint_openai_trace, openai_tools_to_registry

    for tool in tools:
        writes = tool["function"]["name"].startswith(_WRITES)
        tool["function"]["metadata"] = {"side_effecting": writes}
    registry = openai_tools_to_registry(tools)

    def check(record: Record) -> bool:
        for message in record["traj"]:
            if message["role"] == "tool" and message["content"].startswith(_FAILED):
                message["status"] = "error"
        return bool(lint_openai_trace(record["traj"], registry=registry).active_findings)

    return check


def main(name: str, corpus: str, tools: str) -> None:
    """Print how long the checks took once the file was parsed, and how many they flagged."""
    records = msgspec.json.decode(Path(corpus).read_bytes())
    peer = {"agentevals": agentevals, "tracelint": tracelint}.get(name)
    check = peer(json.loads(Path(tools).read_bytes())) if peer else None
    start = time.perf_counter()
    flagged = sum(map(check, records)) if check else 0
    print(json.dumps({"seconds": time.perf_counter() - start, "flagged": flagged}))


if __name__ == "__main__":
    main(*sys.argv[1:])
