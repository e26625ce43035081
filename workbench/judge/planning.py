"""Works out which requests a job needs, and what they will cost, without sending any."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from classifiers.records import Record, Trajectory
from workbench.analysis.comparison.lanes import closest_pass
from workbench.judge.job import JudgeJob
from workbench.judge.ledger import Judgement, Judgements
from workbench.judge.prompts import Prompt, build_prompt
from workbench.judge.rubrics import Rubric
from workbench.measures import answers
from workbench.store.selection import Selection
from workbench.store.stored import Stored
from workbench.wording import count

_TOKENS_PER_REPLY = 120
_FEWEST_PAIRED_TASKS = 10
_APPLIES = {
    None: "true",
    "failure": "failed",
    "expected_answer": (
        f"trajectory_id IN (SELECT trajectory_id FROM measures WHERE name = '{answers.MEASURE}')"
    ),
}


class JudgeRequest(NamedTuple):
    """One rubric for one trajectory."""

    need: Literal["send", "share", "done", "unusable", "inapplicable"]
    """`share`: an identical request, made before or in this job, has the answer."""
    stored: Stored
    rubric: Rubric
    prompt: Prompt | None = None
    """Set for `send` and `share`."""
    tried: bool = False
    """Whether an earlier job sent it and got nothing of use."""


class CostEstimate(Record, frozen=True):
    """What a job will send."""

    trajectories: int
    """How many it covers."""
    requests: int
    """How many it sends, if none has to be tried again."""
    input_tokens: int
    """A rough count, from the length of the prompts."""
    output_tokens: int
    """A rough count, without any hidden reasoning."""
    shortened: int
    """Requests whose log is cut to fit."""
    shared: int
    """Judgements that take the answer to an identical request."""
    done: int
    """Judgements that are stored already."""
    unusable: int
    """Those left alone because an earlier reply was unusable."""
    inapplicable: int
    """Those passed over: a root cause needs a failure, and accuracy an expected answer."""

    def sentences(self) -> list[str]:
        """The estimate in words, the cost first."""
        notes = {
            "Shortened to fit": self.shortened,
            "Answered by an identical request": self.shared,
            "Judged before": self.done,
            "Unusable before, and not asked again": self.unusable,
            "Not applicable (no failure, or no expected answer)": self.inapplicable,
        }
        requests, covered = count(self.requests, "request"), count(self.trajectories, "trajectory")
        cost = f"about {_round(self.input_tokens):,} tokens in, {_round(self.output_tokens):,} out"
        return [
            f"{requests} for {covered}: {cost}." if self.requests else "Nothing needs sending.",
            *(f"{note}: {number:,}." for note, number in notes.items() if number),
        ]


def estimate(selection: Selection, job: JudgeJob) -> CostEstimate:
    """Count what `job` would send."""
    needs: Counter[str] = Counter()
    tokens = shortened = 0
    for item in items(selection, job):
        needs[item.need] += 1
        if item.need == "send" and item.prompt:
            tokens += item.prompt.tokens
            shortened += item.prompt.shortened
    return CostEstimate(
        trajectories=needs.total() // len(job.rubrics),
        requests=needs["send"],
        input_tokens=tokens,
        output_tokens=needs["send"] * _TOKENS_PER_REPLY,
        shortened=shortened,
        shared=needs["share"],
        done=needs["done"],
        unusable=needs["unusable"],
        inapplicable=needs["inapplicable"],
    )


def items(selection: Selection, job: JudgeJob) -> Iterator[JudgeRequest]:
    """Stream every rubric for every trajectory of the job, each with what it needs."""
    ledger = Judgements(selection.workspace)
    asked: set[str] = set()
    for stored in _sampled(selection, job).scan():
        earlier = {(j.rubric, j.question, j.version, j.model): j for j in ledger.of(stored.id)}
        # Shown a review's corrections, the judge would agree with it for no merit of its own.
        corrected = stored.id in selection.snapshot.overlay.corrections
        detected = selection.snapshot.load(stored.id, raw=True) if corrected else stored
        for rubric in job.rubrics:
            subject, size = (stored, rubric), len(stored.trajectory.messages)
            before = earlier.get((rubric.id, rubric.question, rubric.version, job.model))
            if before and _stands(before, job) and not before.is_outgrown(size):
                yield JudgeRequest("done" if before.opinion else "unusable", *subject)
            elif not _applies(rubric, stored):
                yield JudgeRequest("inapplicable", *subject)
            else:
                wanted = "passing_attempt" in rubric.exhibits
                passing = _closest_pass(selection, stored) if wanted else None
                prompt = build_prompt(
                    rubric, stored.trajectory, detected.diagnosis, job.budget, passing
                )
                key = prompt.key
                known = key in asked or any(
                    _stands(j, job) for j in ledger.answering(key, job.model)
                )
                asked.add(key)
                yield JudgeRequest(
                    "share" if known else "send", *subject, prompt, before is not None
                )


def _closest_pass(selection: Selection, stored: Stored) -> Trajectory | None:
    found = closest_pass(selection.snapshot, stored)
    return found.trajectory if found else None


def _stands(judgement: Judgement, job: JudgeJob) -> bool:
    return judgement.status == "judged" or (judgement.status == "unusable" and not job.retry)


def _applies(rubric: Rubric, stored: Stored) -> bool:
    trajectory = stored.trajectory
    if rubric.needs == "failure":
        logged = trajectory.outcome
        return stored.diagnosis.verdict == "fail" if logged is None else not logged
    return rubric.needs is None or trajectory.expected_answer is not None


def _sampled(selection: Selection, job: JudgeJob) -> Selection:
    """Draw by hashes, so that a job can resume, and from every task before a second from any.

    Runs get the same tasks, so that they can be compared, unless they are so many that a few tasks
    would fill the sample.
    """
    if job.sample is None:
        return selection
    wanted = " OR ".join(_APPLIES[rubric.needs] for rubric in job.rubrics)
    [(runs,)] = selection.rows(f"SELECT count(DISTINCT run) FROM trajectories WHERE {wanted}")
    paired = runs <= 2 or job.sample >= runs * _FEWEST_PAIRED_TASKS
    rows = selection.rows(
        f"""SELECT trajectory_id FROM trajectories WHERE {wanted}
            ORDER BY row_number() OVER (
                PARTITION BY suite, task_id{", run" * paired} ORDER BY md5(trajectory_id)
            ), md5(concat_ws(' ', suite, task_id)), trajectory_id LIMIT ?""",
        [job.sample],
    )
    return selection.narrow(ids=selection.workspace.save_ids([row[0] for row in rows]))


def _round(tokens: int) -> int:
    """Keep two figures, which is all that the estimate is good for."""
    return round(tokens, 2 - len(str(tokens)))
