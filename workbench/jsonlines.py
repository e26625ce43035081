"""A diagnosed trajectory as JSON: the line that `analyze --jsonl` prints, and exports hold."""

from typing import Any

import msgspec

from classifiers.findings import Finding, RootCause, Step, Support
from classifiers.records import Call, Grader, Trajectory
from workbench.store.stored import Stored

_AGENT = "assistant"
"""What an agent is called where its log gives it no name."""


def to_json(stored: Stored) -> dict[str, Any]:
    """Plain JSON values. `message` and `origin` index the log's own message list from 0."""
    log, found = stored.trajectory, stored.diagnosis
    steps = found.steps or (Step("unknown", "unknown"),) * len(log.calls)
    return {
        "id": stored.id,
        "run": stored.run,
        "suite": log.suite,
        "task_id": log.task_id,
        "trial": log.trial,
        "model": log.model,
        "outcome": log.outcome,
        "verdict": found.verdict,
        "calls": [_call(log, *pair) for pair in zip(log.calls, steps, strict=True)],
        "findings": [
            _finding(*pair) for pair in zip(stored.finding_ids, found.findings, strict=True)
        ],
        "root_cause": _root_cause(found.root_cause) if found.root_cause else None,
        "not_checked": found.not_checked,
        "embedder": found.embedder,
        "metadata": log.metadata,
        "basis": found.basis,
        "support": _support(found.support) if found.support else None,
        "signs": [msgspec.structs.asdict(sign) for sign in found.signs],
        "ending": found.stop,
        "agents": list(
            dict.fromkeys(m.agent or _AGENT for m in log.messages if m.role == "assistant")
        ),
        "grader": _grader(log.grader) if log.grader else None,
        "change": msgspec.structs.asdict(found.change) if found.change else None,
    }


def _support(support: Support) -> dict[str, Any]:
    return {"count": support.count, "of": support.of, "attempts": list(support.attempts)}


def _call(log: Trajectory, call: Call, step: Step) -> dict[str, Any]:
    speaker = log.messages[call.message].agent if 0 <= call.message < len(log.messages) else None
    return {
        "name": call.name,
        "arguments": call.arguments,
        "message": call.message,
        "error": step.status == "failed",
        "operation": step.operation or call.name or None,
        "target": step.target,
        "effect": None if step.effect == "unknown" else step.effect,
        "agent": call.agent or speaker,
        "seconds": call.seconds,
    }


def _grader(grader: Grader) -> dict[str, Any]:
    failed = [{"name": check.name, "message": check.message} for check in grader.failed]
    return {"kind": grader.kind, "summary": grader.summary, "failed": failed}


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
