"""A job in a thread of its own, so that a page can show how it goes, stop it, or be left."""

import threading
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.judge.job import Endpoint, JudgeJob
from workbench.store.selection import Selection
from workbench.wording import count

JOBS: dict[Path, "BackgroundJob"] = {}
"""Each workspace's job, until a page has shown how it ended."""


class _StoppedError(Exception):
    """Ends the job from inside its report of progress."""


class BackgroundJob(threading.Thread):
    """A job and its state."""

    def __init__(
        self, selection: Selection, job: JudgeJob, endpoint: Endpoint, requests: int
    ) -> None:
        super().__init__(name="judge", daemon=True)
        self._work = (selection, job, endpoint)
        self._requests, self._finished, self._retry = requests, 0, ""
        self.stopping = False
        """Set this to stop it. The replies that are under way are still stored."""
        self.outcome = ("error", "The judge ended unexpectedly; the server's log has the cause.")
        """Once it has ended: `success`, `warning` or `error`, and a sentence."""

    def run(self) -> None:
        """Carry the job out."""
        # The client library takes a second to import.
        from workbench.judge.running import run_job

        try:
            tally = run_job(*self._work, self._advance, retrying=self._note)
            self.outcome = ("warning" if tally.problems else "success", tally.sentence())
        except _StoppedError:
            self.outcome = ("warning", "Stopped. The replies so far are stored; Start resumes.")
        except WorkbenchError as error:
            self.outcome = ("error", str(error))

    def state(self) -> tuple[float, str]:
        """The share that is done, and what is going on. That may quote the server."""
        share = min(self._finished / max(self._requests, 1), 1.0)
        if self.stopping:
            limit = self._work[2].timeout
            return share, f"Stopping. Waiting at most {limit:g} s for the replies under way."
        return (
            share,
            f"Judging: {self._finished:,} of {count(self._requests, 'request')}. {self._retry}",
        )

    def _advance(self, finished: int) -> None:
        self._finished = finished
        if self.stopping:
            raise _StoppedError

    def _note(self, retry: str) -> None:
        self._retry = retry
