"""A diagnosed trajectory as JSON: the line that `analyze --jsonl` prints, and exports hold."""

from typing import Any

import msgspec

from classifiers.findings import Finding, RootCause
from workbench.store.stored import Stored


def to_json(stored: Stored) -> dict[str, Any]:
    """Plain JSON values. `message` and `origin` index the log's own message list from 0."""
    log, found = stored.trajectory, stored.diagnosis
    failed = {index for index, step in enumerate(found.steps) if step.status == "failed"}
    return {
        "id": stored.id,
        "run": stored.run,
        "suite": log.suite,
        "task_id": log.task_id,
        "trial": log.trial,
        "model": log.model,
        "outcome": log.outcome,
        "verdict": found.verdict,
        "calls": [
            {
                "name": call.name,
                "arguments": call.arguments,
                "message": call.message,
                "error": index in failed,
            }
            for index, call in enumerate(log.calls)
        ],
        "findings": [
            _finding(*pair) for pair in zip(stored.finding_ids, found.findings, strict=True)
        ],
        "root_cause": _root_cause(found.root_cause) if found.root_cause else None,
        "not_checked": found.not_checked,
        "embedder": found.embedder,
        "metadata": log.metadata,
    }


def _finding(finding_id: str, finding: Finding) -> dict[str, Any]:
    return {
        "id": finding_id,
        "mode": finding.mode,
        "kind": finding.kind,
        "also": list(finding.also),
        "severity": finding.severity,
        "message": finding.message,
        "call": finding.call,
        "tool": finding.tool,
        "path": finding.path,
        "summary": finding.summary,
        "evidence": finding.evidence,
    }


def _root_cause(root: RootCause) -> dict[str, Any]:
    return {
        "mode": root.mode,
        "message": root.message,
        "origin": root.origin,
        "owner": root.owner,
        "finding": root.finding,
        "chain": [msgspec.structs.asdict(link) for link in root.chain],
    }
