"""A trajectory's progress, by its task's own milestones or else by its reference."""

from classifiers.findings import Diagnosis
from classifiers.milestones.declared import declared_progress
from classifiers.milestones.derived import derived_progress
from classifiers.milestones.graph import MilestoneError
from classifiers.milestones.scores import Progress
from classifiers.records import Trajectory


def progress_of(trajectory: Trajectory, diagnosis: Diagnosis) -> Progress | None:
    """None if the task has neither milestones, minefields nor a reference that can be scored."""
    # A diagnosis whose own machinery crashed has no steps to tell a refused call by.
    if len(diagnosis.steps) != len(trajectory.calls):
        return None
    aligned = diagnosis.alignment
    if not (trajectory.milestones or trajectory.minefields):
        return derived_progress(trajectory, diagnosis, aligned) if aligned else None
    try:
        declared = declared_progress(trajectory, diagnosis.steps)
    except MilestoneError:
        # The diagnosis gives the reason, under `not_checked`.
        return None
    if trajectory.milestones or not aligned:
        return declared
    derived = derived_progress(trajectory, diagnosis, aligned)
    return Progress(derived.milestones, declared.minefields + derived.minefields, derived=True)
