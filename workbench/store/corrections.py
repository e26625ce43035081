"""Applying a review to a diagnosis."""

from msgspec.structs import replace

from classifiers.findings import Finding, Owner, RootCause
from classifiers.records import Record
from workbench.store.stored import Stored


class ChosenRoot(Record, frozen=True):
    """The root cause that a review chose."""

    finding_id: str
    """The finding."""
    origin: int | None
    """Where it entered; None to leave that as it is."""
    owner: Owner | None
    """Whose fault it was; None to leave that as it is."""


class Correction(Record, frozen=True):
    """What reviews change in one trajectory."""

    rejected: tuple[str, ...] = ()
    """Ids of the findings to leave out."""
    added: tuple[tuple[str, Finding], ...] = ()
    """Findings that the detectors missed, each after its id."""
    root: ChosenRoot | None = None
    """Another root cause."""


def corrected(stored: Stored, correction: Correction) -> Stored:
    """The trajectory with its findings, verdict and root cause as the reviews have them."""
    found = zip(stored.finding_ids, stored.diagnosis.findings, strict=True)
    kept = {
        key: item for key, item in (*found, *correction.added) if key not in correction.rejected
    }
    end = len(stored.trajectory.messages)
    ids = sorted(kept, key=lambda key: end if (at := kept[key].message) is None else at)
    findings = tuple(kept[key] for key in ids)
    diagnosis = replace(
        stored.diagnosis,
        findings=findings,
        verdict="fail" if any(finding.severity == "decisive" for finding in findings) else "pass",
        root_cause=_root_cause(stored, correction.root, ids, findings),
    )
    added = tuple(key for key, _ in correction.added)
    return replace(stored, diagnosis=diagnosis, finding_ids=tuple(ids), added=added)


def _root_cause(
    stored: Stored, moved: ChosenRoot | None, ids: list[str], findings: tuple[Finding, ...]
) -> RootCause | None:
    old = stored.diagnosis.root_cause
    old_id = stored.finding_ids[old.finding] if old else None
    decisive = [key for key, item in zip(ids, findings, strict=True) if item.severity == "decisive"]
    candidates = (moved.finding_id if moved else None, old_id, *decisive)
    chosen = next((key for key in candidates if key in ids), None)
    if chosen is None:
        return None
    index = ids.index(chosen)
    if old and chosen == old_id:
        root = replace(old, finding=index)
    else:
        message = findings[index].message
        asked = old and moved and moved.finding_id == chosen  # Moving it changes no owner.
        owner = old.owner if old and asked else "undetermined"
        root = RootCause(index, findings[index].mode, message, message, owner)
    if not moved or moved.finding_id != chosen:
        return root
    origin = root.origin if moved.origin is None else moved.origin
    chain = root.chain if origin == root.origin else ()
    return replace(root, origin=origin, owner=moved.owner or root.owner, chain=chain)
