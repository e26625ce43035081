"""A trajectory as the workspace gives it back."""

from msgspec.structs import replace

from classifiers.findings import Diagnosis
from classifiers.records import Record, Trajectory


class Stored(Record, frozen=True):
    """One trajectory, its place in the workspace and what was found in it."""

    id: str
    """Its stable id."""
    run: str
    """Its run's present name."""
    trajectory: Trajectory
    """What the log says, with the trial number that it has in its run."""
    diagnosis: Diagnosis
    """What was found."""
    finding_ids: tuple[str, ...]
    """The stable id of each of the diagnosis's findings."""
    run_id: str = ""
    """Its run's fixed id."""
    position: int = 0
    """Its place in the order of import."""
    source: str = ""
    """The file that it was read from."""
    content: str = ""
    """A hash of its model, messages and calls; the same in any run or workspace."""
    added: tuple[str, ...] = ()
    """Ids of the findings that a review added."""

    @property
    def logged(self) -> Trajectory:
        """The trajectory without the references that it has from other attempts."""
        log = self.trajectory
        borrowed = self.diagnosis.support and self.diagnosis.support.reference
        return replace(log, references=(), match=None) if borrowed else log
