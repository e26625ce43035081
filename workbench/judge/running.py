"""Carries out a job: a few requests at a time, each reply stored the moment that it arrives."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress

import msgspec
from filelock import FileLock, Timeout

from classifiers.records import Record
from workbench.errors import WorkbenchError
from workbench.judge.client import SHORTEN, Client, Completion, NoReplyError
from workbench.judge.job import Endpoint, JudgeJob
from workbench.judge.ledger import Judgement, Judgements
from workbench.judge.planning import JudgeRequest, items
from workbench.judge.prompts import Prompt
from workbench.judge.replies import UnusableReplyError, read_reply
from workbench.review.readings import add_reading, checked
from workbench.store.folder import Folder
from workbench.store.selection import Selection
from workbench.store.stored import Stored

_PATIENCE = 5
"""After this many requests in a row get no reply, the endpoint is taken to be down."""
_REPLY_KEPT = 500
_NAMED_PROBLEMS = 4
_TICK_SECONDS = 0.5

Sent = tuple[JudgeRequest, Judgement, Completion | None]


class JobResult(Record, frozen=True):
    """What came of a job's requests."""

    judged: int = 0
    """Valid replies."""
    unusable: int = 0
    """Replies that failed validation."""
    no_reply: int = 0
    """Requests that failed even when tried again."""
    input_tokens: int = 0
    """As the server counted them; 0 if it does not."""
    output_tokens: int = 0
    """Likewise."""
    problems: tuple[tuple[str, int], ...] = ()
    """Why requests were not judged, the commonest first, each with how many."""

    def sentence(self) -> str:
        """The tally in words."""
        parts = [f"Judged: {self.judged:,}."]
        if self.problems:
            causes = [f"{problem} ({size:,})" for problem, size in self.problems[:_NAMED_PROBLEMS]]
            others = ["other causes"] * (len(self.problems) > _NAMED_PROBLEMS)
            missed = self.unusable + self.no_reply
            parts.append(f"Not judged: {missed:,}. Why: {'; '.join(causes + others)}.")
        too_long = sum(size for problem, size in self.problems if problem.endswith(SHORTEN))
        if passing := self.no_reply - too_long:
            parts.append(f"Start again to retry the {passing:,} that failed.")
        if self.input_tokens:
            parts.append(f"Tokens used: {self.input_tokens:,} in, {self.output_tokens:,} out.")
        return " ".join(parts)


def run_job(
    selection: Selection,
    job: JudgeJob,
    endpoint: Endpoint,
    progress: Callable[[int], None] = lambda finished: None,
    waiting: Callable[[int], None] = lambda under_way: None,
    retrying: Callable[[str], None] = lambda why: None,
) -> JobResult:
    """Send what the job still needs, telling `progress` how many requests have finished.

    On any exception, an interrupt included, the requests under way are waited for and stored
    first, since they will be charged for. `waiting` is told how many they are. `retrying` is
    told which request is being tried again and why, and an empty text once none is.
    """
    sharing: list[tuple[str, str]] = []
    with _only_job(selection.workspace), closing(Client(endpoint, job.model)) as client:
        sender = _Sender(client, selection.workspace, job.model, endpoint, progress, retrying)
        try:
            for item in items(selection, job):
                if item.prompt and item.need == "send":
                    sender.submit(item, item.prompt)
                elif item.prompt:
                    sharing.append((item.stored.id, item.prompt.key))
            sender.drain()
        finally:
            sender.stop(waiting)
        _share(selection, job.model, sharing)
    return JobResult(**sender.counts, problems=tuple(sender.problems.most_common()))


class _Sender:
    """Keeps a bounded number of requests under way."""

    def __init__(
        self,
        client: Client,
        workspace: Folder,
        model: str,
        endpoint: Endpoint,
        progress: Callable[[int], None],
        retrying: Callable[[str], None],
    ) -> None:
        self._client, self._workspace, self._model = client, workspace, model
        self._endpoint, self._progress, self._retrying = endpoint, progress, retrying
        self._pool = ThreadPoolExecutor(endpoint.concurrency, thread_name_prefix="judge")
        self._under_way: set[Future[Sent | None]] = set()
        self._finished = self._silent_streak = 0
        self.counts: Counter[str] = Counter()
        self.problems: Counter[str] = Counter()

    def submit(self, item: JudgeRequest, prompt: Prompt) -> None:
        # The first request goes alone, so that a bad key or address costs just one.
        self.drain(leave=self._endpoint.concurrency - 1 if self._finished else 0)
        self._under_way.add(self._pool.submit(self._judge, item, prompt))

    def drain(self, leave: int = 0) -> None:
        while len(self._under_way) > leave:
            ready, self._under_way = wait(self._under_way, _TICK_SECONDS, FIRST_COMPLETED)
            for sent in filter(None, (future.result() for future in ready)):
                self._count(*sent)
            self._retrying(self._client.retrying())
            self._progress(self._finished)

    def stop(self, waiting: Callable[[int], None]) -> None:
        self._client.stop()
        if under_way := sum(not future.done() for future in self._under_way):
            waiting(under_way)
        self._pool.shutdown()

    def _judge(self, item: JudgeRequest, prompt: Prompt) -> Sent | None:
        rubric, completion = item.rubric, None
        subject = (item.stored.id, rubric.id, rubric.question, rubric.version, self._model)
        blank = Judgement(
            *subject,
            prompt.key,
            "no_reply",
            shortened=prompt.shortened,
            seen=len(item.stored.trajectory.messages),
        )
        try:
            completion = self._client.complete(prompt)
            if completion is None:
                return None
            judgement = _read(blank, completion, item)
        except NoReplyError as error:
            judgement = msgspec.structs.replace(blank, problem=str(error))
        _keep_reading(self._workspace, item.stored, judgement)
        Judgements(self._workspace).record(judgement)
        return item, judgement, completion

    def _count(
        self, item: JudgeRequest, judgement: Judgement, completion: Completion | None
    ) -> None:
        self._finished += 1
        self.counts[judgement.status] += 1
        self.problems.update([judgement.problem] if judgement.problem else [])
        if completion:
            self._silent_streak = 0
            self.counts["input_tokens"] += completion.input_tokens or 0
            self.counts["output_tokens"] += completion.output_tokens or 0
            return
        # Requests that fail every time must not bar the way to the rest at each new start.
        self._silent_streak += not item.tried
        if self._silent_streak >= _PATIENCE:
            advice = "" if judgement.problem.endswith(SHORTEN) else "; start again to resume"
            raise WorkbenchError(
                f"Stopped after {_PATIENCE} requests in a row failed at "
                f"{self._endpoint.host} ({judgement.problem}){advice}."
            )


def _read(blank: Judgement, reply: Completion, item: JudgeRequest) -> Judgement:
    problem = reply.problem
    if not problem:
        try:
            opinion = read_reply(reply.text, item.rubric, len(item.stored.trajectory.messages))
            judged = msgspec.structs.replace(blank, status="judged", opinion=opinion)
            if reading := judged.reading:
                checked(item.stored, reading)
        except UnusableReplyError as error:
            problem = str(error)
        except WorkbenchError as error:
            problem = f"its reading was refused: {str(error).partition('. ')[0].rstrip('.')}"
        else:
            return judged
    kept = reply.text[:_REPLY_KEPT]
    return msgspec.structs.replace(blank, status="unusable", problem=problem, reply=kept)


def _keep_reading(workspace: Folder, stored: Stored, judgement: Judgement) -> None:
    if reading := judgement.reading:
        add_reading(workspace, stored, reading)


def _share(selection: Selection, model: str, sharing: list[tuple[str, str]]) -> None:
    """Give each trajectory the best answer that its identical request got."""
    ledger, copies = Judgements(selection.workspace), []
    for trajectory_id, request in sharing:
        newest_first = ledger.answering(request, model)[::-1]
        best = max(newest_first, key=lambda j: (j.status == "judged", j.status == "unusable"))
        copies.append(msgspec.structs.replace(best, trajectory_id=trajectory_id))
        if best.reading:
            # A quote may fail here if the logs differ in a part that was cut from the request.
            with suppress(WorkbenchError):
                _keep_reading(selection.workspace, selection.snapshot.load(trajectory_id), best)
    if copies:
        ledger.record(*copies)


@contextmanager
def _only_job(workspace: Folder) -> Iterator[None]:
    """Two jobs at once would each pay for the same requests."""
    lock = FileLock(workspace.path / "judge.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise WorkbenchError("A judge is already running in this workspace.") from None
    try:
        yield
    finally:
        lock.release()
