"""Patches that are not where the fix belongs."""

from collections.abc import Iterator

from classifiers.detectors.base import NotChecked, spell_list
from classifiers.detectors.evidence import ChangeEvidence
from classifiers.findings import OBSTACLES, CodeChange, Finding, Severity, Trail
from classifiers.matching.case import Case
from classifiers.taxonomy import Mode

MISPLACED_CHANGE = Mode(
    "misplaced_change",
    "Misplaced change",
    "The patch is empty, or is not where the fix belongs.",
    "practice",
    family="omission",
    rank=170,
    phrases=("The patch is not where the fix belongs",),
    fixes=("Have the agent trace the fault to the code that causes it before it edits.",),
    by_place=False,
)

_PLACED = {
    "no_change": "Nothing was changed.",
    "scratch_only": "No source file was changed, only {files}.",
    "wrong_file": "The patch changes {files}, and no file that {accepted} changes.",
    "wrong_place": "The patch changes the right file, but not where {accepted} does.",
    "incomplete": "The patch changes only some of the places that {accepted} does.",
}
REACHED = {
    "never_listed": "No result ever listed {wanted}.",
    "seen": "A result listed {wanted}, which the agent never opened.",
    "opened": "The agent opened {wanted}, and left it as it was.",
    "edited": "The agent edited {wanted}, but the patch lacks that edit.",
}
"""How far the agent got, where that was not all the way."""


def misplaced_change(case: Case) -> Iterator[Finding]:
    """An empty patch, one of scratch files, or one that lies apart from the accepted one."""
    change = case.change
    if change is None:
        if case.trajectory.patch or case.trajectory.expected_patch:
            raise NotChecked("the patch is no unified diff, or the log lacks the edits")
        return
    # A crash is not the agent's doing, and its own finding says what became of the work.
    crashed = case.trajectory.error and case.ending.stop == "outside"
    if change.placement not in _PLACED or crashed:
        return
    words = {
        "files": spell_list(change.files),
        "accepted": "a passing attempt" if change.accepted_from else "the accepted patch",
        "wanted": spell_list(change.accepted).replace(" and ", " or "),
    }
    empty = change.placement in ("no_change", "scratch_only")
    obstacle = change.obstacle if empty or change.obstacle != "unchecked" else None
    sentences = (
        _PLACED[change.placement].format_map(words),
        REACHED.get(change.reach or "", "").format_map(words),
        OBSTACLES[obstacle] if obstacle else "",
        "The log has no patch, so this is inferred from its edits." * change.inferred,
    )
    edits = [] if empty else case.calls_changing(change.files[0])
    shown_at = case.calls[edits[-1]].message if edits else None
    yield Finding(
        "misplaced_change",
        _severity(case, change) if empty else "hint",
        " ".join(filter(None, sentences)),
        message=(obstacle and change.obstacle_at) or shown_at or case.last_turn,
        kind=change.placement,
        evidence=dict(
            ChangeEvidence(
                files=list(change.files),
                accepted=list(change.accepted),
                reach=change.reach,
                obstacle=obstacle,
                inferred=change.inferred,
            )
        ),
        trail=Trail(may_decide=change.placement == "wrong_file"),
    )


def _severity(case: Case, change: CodeChange) -> Severity:
    """Without a patch, what a script did to the files cannot be told."""
    opaque = (
        step.effect != "read" and step.status != "failed" and not step.changed and not op.checks
        for op, step in zip(case.operations, case.steps, strict=True)
        if step.effect != "neutral" and not _runs_own_script(op.target, change)
    )
    return "hint" if change.inferred and any(opaque) else "decisive"


def _runs_own_script(target: str | None, change: CodeChange) -> bool:
    """The text of a script that the agent wrote is in the log, with any file that it writes."""
    return bool(target) and any(file.endswith(str(target)) for file in change.files)
