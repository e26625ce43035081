"""Read a selection's failures, each with the signatures of its decisive findings."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from sys import intern
from typing import Any, NamedTuple

import msgspec

from workbench.analysis.causes.caps import workspace_caps
from workbench.analysis.causes.suspects import workspace_suspects
from workbench.analysis.clusters.naming import mode_label
from workbench.analysis.clusters.signatures import Signature, Symptom, signature_of
from workbench.store.selection import Selection

_FAILED = "failed AND excluded IS NULL"

_FAILURES = (
    f"SELECT trajectory_id, run, root_owner FROM trajectories WHERE {_FAILED} ORDER BY position"
)
_FINDINGS = f"""
    SELECT trajectory_id, finding_id, is_root, "also", mode, kind, tool, path, evidence
    FROM findings WHERE (severity = 'decisive' OR is_root)
    AND trajectory_id IN (SELECT trajectory_id FROM trajectories WHERE {_FAILED})
"""

# Without a reference few faults are decisive, and the last lesser one is the best clue there is.
_CLUES = f"""
    SELECT trajectory_id, arg_max(mode, finding) FROM findings WHERE severity = 'waste'
    AND trajectory_id IN (SELECT trajectory_id FROM trajectories
                          WHERE {_FAILED} AND root_mode IS NULL)
    GROUP BY 1
"""
_UNEXPLAINED = Signature("unexplained")
_REMEMBERED = 20_000


class Failure(NamedTuple):
    """One failed trajectory."""

    id: str
    run: str
    owner: str
    root: Signature
    others: tuple[Signature, ...]
    """The signatures of its other decisive findings, where they differ from the root's."""


def read_failures(selection: Selection) -> list[Failure]:
    """The failures that count in success rates, in the order of import."""
    roots: dict[str, Signature] = {}
    others: dict[str, tuple[Signature, ...]] = defaultdict(tuple)
    for trajectory, is_root, signature in _signatures(selection):
        if is_root:
            roots[trajectory] = signature
        elif signature != roots.get(trajectory) and signature not in others[trajectory]:
            others[trajectory] += (signature,)
    modes = selection.workspace.context.modes
    for trajectory, mode in _stream(selection, _CLUES):
        roots[trajectory] = Signature("unexplained", mode_label(mode, modes))
    failures = []
    for trajectory, run, owner in _stream(selection, _FAILURES):
        root = roots.get(trajectory, _UNEXPLAINED)
        owner = "task" if root.cause == "suspect" else intern(owner or "undetermined")
        failures.append(Failure(trajectory, intern(run), owner, root, others.get(trajectory, ())))
    return failures


def _signatures(selection: Selection) -> Iterator[tuple[str, bool, Signature]]:
    caps = {(cap.tool, cap.length) for cap in workspace_caps(selection.snapshot)}
    suspects = workspace_suspects(selection.snapshot)
    doubted = {finding: suspect for suspect in suspects for finding in suspect.findings}
    excused = {(suspect.tool, suspect.argument, suspect.deviation) for suspect in suspects}
    # Equal signatures share one object, which is what keeps a million failures in memory.
    distinct: dict[Signature, Signature] = {}

    # Runs and trials often make the very same mistake.
    @lru_cache(maxsize=_REMEMBERED)
    def sign(mode: str, kind: str, tool: str, path: str, evidence: str, *also: str) -> Signature:
        symptom = Symptom(mode, kind, also, tool, path, msgspec.json.decode(evidence or "{}"))
        if kind == "offset" and (tool, path, symptom.evidence.get("offset")) in excused:
            symptom = _next_difference(symptom)
        return signature_of(symptom, caps)

    for trajectory, finding, is_root, also, *symptom in _stream(selection, _FINDINGS):
        signature = sign(*symptom, *(also or ()))
        if suspect := doubted.get(finding):
            place = (suspect.tool, suspect.argument, signature.noun, suspect.deviation)
            signature = Signature("suspect", " ".join(place), signature.mode, *place)
        yield trajectory, is_root, distinct.setdefault(signature, signature)


def _next_difference(symptom: Symptom) -> Symptom:
    """Where the first difference may be the reference's fault, the agent's is the next one."""
    _, *rest = symptom.evidence.get("differences") or [None]
    return symptom._replace(kind=None, path=rest[0]["path"], evidence=rest[0]) if rest else symptom


def _stream(selection: Selection, query: str) -> Iterator[tuple[Any, ...]]:
    for batch in selection.batches(query):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
