"""The flat tables of an export: a row for each trajectory, each finding or each review."""

import json
from collections.abc import Iterator
from typing import Any

from classifiers.records import Scalar
from workbench.masking import mask_text
from workbench.reports.items import Exported, Items
from workbench.reports.spreadsheets import Sheet
from workbench.store.filters import Filter

Row = tuple[Any, ...]

MAX_METADATA_COLUMNS = 500
"""The commonest keys get a column each. JSON has them all."""

_LISTED_CHECKS = 20

_IDENTITY: dict[str, type] = {"run": str, "task_id": str, "trial": int}
_TRAJECTORY: dict[str, type] = _IDENTITY | {
    "outcome": bool, "verdict": str, "root_mode": str, "root_kind": str, "root_tool": str,
    "root_summary": str, "root_message": int, "root_origin": int, "root_owner": str,
    "modes": str, "findings": int, "calls": int, "request": str, "suite": str, "model": str,
    "reward": float, "error": str, "reviews": str, "tags": str, "notes": str, "cluster_name": str,
    "trajectory_id": str, "basis": str, "stop": str, "grader_kind": str, "grader_summary": str,
    "grader_failed": str, "rules_broken": str,
}  # fmt: skip
_MATCHED: dict[str, type] = {"matched_mode": str, "matched_summary": str, "matched_message": int}
_FINDING: dict[str, type] = _IDENTITY | {
    "mode": str, "kind": str, "also": str, "severity": str, "root_cause": bool, "message": int,
    "tool": str, "path": str, "summary": str, "review": str, "evidence": str,
    "trajectory_id": str, "finding_id": str,
}  # fmt: skip
_REVIEW: dict[str, type] = _IDENTITY | {
    "kind": str, "remark": str, "updated": str, "trajectory_id": str,
}  # fmt: skip


def trajectory_table(items: Items) -> Sheet:
    """Each trajectory with its root cause, its reviews and a column for each metadata key."""
    keys = _metadata_types(items)
    where = items.selection.filter
    named = _MATCHED if where.modes or where.kinds or where.severities or where.tools else {}
    columns = _TRAJECTORY | named | {f"metadata.{key}": kind for key, kind in keys.items()}
    rows = (
        (*_trajectory_row(item), *_matched(item, where)[: len(named)], *_metadata_cells(item, keys))
        for item in items
    )
    return Sheet("Trajectories", columns, rows)


def finding_table(items: Items) -> Sheet:
    """Each finding, hints included, with what its review says."""
    return Sheet("Findings", _FINDING, (row for item in items for row in _finding_rows(item)))


def review_table(items: Items) -> Sheet:
    """Each review, those of findings that are gone included."""
    rows = (
        (*_identity(item), entry.kind, entry.describe(), entry.updated, item.stored.id)
        for item in items.reviewed()
        for entry in item.entries
    )
    return Sheet("Reviews", _REVIEW, rows)


def _identity(item: Exported) -> Row:
    return item.stored.run, item.stored.trajectory.task_id, item.stored.trajectory.trial


def _trajectory_row(item: Exported) -> Row:
    log, diagnosis = item.stored.trajectory, item.stored.diagnosis
    counted = [finding for finding in diagnosis.findings if finding.severity != "hint"]
    modes = dict.fromkeys(mode for finding in counted for mode in (finding.mode, *finding.also))
    rules = (finding for finding in diagnosis.findings if finding.mode == "rule_violation")
    request = next((message.content for message in log.messages if message.role == "user"), None)
    reviews = [entry.describe() for entry in item.entries if entry.kind not in ("tag", "note")]
    return (
        *_identity(item), log.outcome, diagnosis.verdict, *_root_cells(item),
        ", ".join(modes), len(counted), len(log.calls), request, log.suite, log.model,
        log.reward, log.error, "\n".join(reviews), ", ".join(item.tags), "\n".join(item.notes),
        item.cluster_name, item.stored.id, diagnosis.basis, diagnosis.stop,
        log.grader and log.grader.kind, log.grader and log.grader.summary,
        log.grader and "\n".join(check.name for check in log.grader.failed[:_LISTED_CHECKS]),
        ", ".join(dict.fromkeys(one.kind or "" for one in rules)),
    )  # fmt: skip


def _matched(item: Exported, where: Filter) -> Row:
    """The first finding that the filter names, which is what put the trajectory in the list."""
    found = next(filter(where.names, item.stored.diagnosis.findings), None)
    return (found.mode, found.summary, found.message) if found else (None,) * len(_MATCHED)


def _root_cells(item: Exported) -> Row:
    root = item.stored.diagnosis.root_cause
    if root is None:
        return (None,) * 7
    found = item.stored.diagnosis.findings[root.finding]
    return root.mode, found.kind, found.tool, found.summary, root.message, root.origin, root.owner


def _finding_rows(item: Exported) -> Iterator[Row]:
    stored, root = item.stored, item.stored.diagnosis.root_cause
    for index, finding in enumerate(stored.diagnosis.findings):
        finding_id = stored.finding_ids[index]
        yield (
            *_identity(item), finding.mode, finding.kind, ", ".join(finding.also),
            finding.severity, root is not None and root.finding == index, finding.message,
            finding.tool, finding.path, finding.summary, item.review_of(finding_id),
            json.dumps(finding.evidence, ensure_ascii=False), stored.id, finding_id,
        )  # fmt: skip


def _metadata_types(items: Items) -> dict[str, type]:
    """Each key's column is numeric only if all of its values are."""
    rows = items.selection.rows(
        """
        SELECT key, bool_and(number IS NOT NULL),
               bool_and(regexp_full_match(value, '-?[0-9]{1,18}'))
        FROM metadata GROUP BY key ORDER BY count(*) DESC, key LIMIT ?
        """,
        [MAX_METADATA_COLUMNS],
    )
    name = str if items.keep_secrets else mask_text
    return {
        name(key): (int if whole else float) if numeric else str
        for key, numeric, whole in sorted(rows)
    }


def _metadata_cells(item: Exported, types: dict[str, type]) -> Iterator[Scalar | None]:
    for key, kind in types.items():
        value = item.stored.trajectory.metadata.get(key)
        if isinstance(value, bool):
            yield json.dumps(value)
        else:
            yield None if value is None else kind(value)
