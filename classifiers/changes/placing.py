"""Say where a patch lies beside the accepted one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, get_args

from classifiers.changes.files import AcceptedPatch, FileChange, in_patch, own_changes
from classifiers.changes.route import obstacle_of, reach_of
from classifiers.facts.speech import prose
from classifiers.findings import CodeChange, Placement
from classifiers.operations.operation import same_target

if TYPE_CHECKING:
    from classifiers.matching.case import Case

_NEAR = 10
"""Two changes within so many lines of each other are in one place."""
_SURE = 0.6
_SENTENCES = 150
_ORDER = get_args(Placement)
"""Among several accepted patches, the one that puts an attempt latest in this is its nearest."""


def change_of(case: "Case") -> CodeChange | None:
    """None unless the task is one for a patch: its log has one, or an accepted one is known."""
    log = case.trajectory
    accepted = [AcceptedPatch(in_patch(log.expected_patch))] if log.expected_patch else []
    accepted = [one for one in (*accepted, *case.passing_patches) if one.files]
    if log.under_way or (log.patch is None and (not accepted or log.gaps or not log.executed)):
        return None
    own = own_changes(case)
    if log.patch and log.patch.strip() and not own:
        return None  # It is no diff that can be read.
    placed = [(_placement(case, own, one), one) for one in accepted or [AcceptedPatch(())]]
    placement, nearest = max(placed, key=lambda pair: _ORDER.index(pair[0]))
    wanted = [file.path for file in _wanted(nearest)]
    reach, reached_at = reach_of(case, own, wanted)
    obstacle, obstacle_at = obstacle_of(case, own, wanted)
    if obstacle == "stopped_early" and placement == "unplaced":
        obstacle = obstacle_at = None  # The task wanted no edit of source.
    return CodeChange(
        placement,
        tuple(file.path for file in sorted(own, key=lambda file: file.role != "source")),
        log.patch is None,
        tuple(wanted),
        nearest.attempt,
        reach,
        reached_at,
        obstacle,
        obstacle_at,
    )


def asked_for(case: "Case") -> set[str]:
    """What the user's sentences ask for, among `fix`, `tests`, `new_file` and `no_fix`."""
    turns = (case.trajectory.messages[index].content for index in case.user_turns[:5])
    lines = [line for turn in turns for line in prose(turn)][:_SENTENCES]
    return {kind for line in lines if (kind := case.meanings.kind("task", line, _SURE))}


def _wanted(accepted: AcceptedPatch) -> Sequence[FileChange]:
    """An accepted patch's tests and notes are its substance only where it has nothing else."""
    source = [file for file in accepted.files if file.role == "source"]
    return [file for file in source if not file.added] or source or accepted.files


def _placement(case: "Case", own: Sequence[FileChange], accepted: AcceptedPatch) -> Placement:
    if not own:
        return "no_change"
    wanted = _wanted(accepted)
    pairs = [(one, other) for one in wanted for other in own if same_target(one.path, other.path)]
    if pairs:
        return _within_files(wanted, pairs)
    # A new file may have any name.
    in_source = any(file.role == "source" and not file.added for file in wanted)
    if any(file.role == "source" for file in own):
        return "wrong_file" if in_source else "unplaced"
    if wanted:
        return "scratch_only" if in_source else "unplaced"
    asked = asked_for(case)
    other_work = asked & {"tests", "new_file"} and ("no_fix" in asked or "fix" not in asked)
    return "unplaced" if other_work else "scratch_only"


def _within_files(
    wanted: Sequence[FileChange], pairs: Sequence[tuple[FileChange, FileChange]]
) -> Placement:
    met = [
        not own.places or any(a - _NEAR <= last and first <= b + _NEAR for a, b in own.places)
        for one, own in pairs
        for first, last in one.places
    ]
    if met and not any(met):
        return "wrong_place"
    every_file = {one for one, _ in pairs}.issuperset(one for one in wanted if one.places)
    return "right_place" if all(met) and every_file else "incomplete"
