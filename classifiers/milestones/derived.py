"""Milestones made from a task's reference, so that a near miss earns partial credit.

They are read off the alignment, so they agree with the findings and raise none of their own.
"""

import re
from collections.abc import Iterator

from classifiers.findings import Alignment, Diagnosis, Pair
from classifiers.milestones.declared import says
from classifiers.milestones.scores import MilestoneMark, Miss, Progress
from classifiers.records import ExpectedCall, Milestone, Trajectory

_INSIDE_ARGUMENT = re.compile(r"[.\[].*", re.DOTALL)


def derived_progress(trajectory: Trajectory, diagnosis: Diagnosis, aligned: Alignment) -> Progress:
    """Two milestones for each expected call, its tool and its arguments, and one for each phrase.

    A call beyond the reference that fails the task is a minefield.
    """
    expected = trajectory.references[aligned.reference].calls
    decisive = {f.call for f in diagnosis.findings if f.severity == "decisive"}
    milestones: list[MilestoneMark] = []
    minefields: list[MilestoneMark] = []
    for pair in aligned.pairs:
        if pair.expected is not None:
            milestones += _call_marks(trajectory, pair, expected[pair.expected], aligned)
        elif pair.call is not None and pair.binding and pair.call in decisive:
            call = trajectory.calls[pair.call]
            step = Milestone(f"extra-{pair.call + 1}", call.name, description="An unwanted call")
            minefields.append(MilestoneMark(step, 1.0, (), call.message, pair.call))
    milestones += [_phrase_mark(trajectory, phrase) for phrase in trajectory.expected_outputs]
    return Progress(tuple(milestones), tuple(minefields), derived=True)


def _call_marks(
    trajectory: Trajectory, pair: Pair, expected: ExpectedCall, aligned: Alignment
) -> Iterator[MilestoneMark]:
    call = pair.call if pair.relation in ("equal", "differs") else None
    message = None if call is None else trajectory.calls[call].message
    miss: Miss | None = "not_called" if call is None else None
    name = f"call-{(pair.expected or 0) + 1}"
    # Under `effects`, the reference's other calls are how it looked things up.
    looks_up = aligned.match == "effects" and not pair.binding
    tags = ("retrieval",) if looks_up else ("tool_calling",)
    score = 0.0 if call is None else 1.0
    yield MilestoneMark(
        Milestone(name, expected.name), score, tags, message, call, miss, (), pair.binding
    )
    if looks_up or not expected.arguments:
        return
    wrong: tuple[str, ...] = ()
    if call is not None and pair.differences:
        wrong = tuple(dict.fromkeys(_INSIDE_ARGUMENT.sub("", d.path) for d in pair.differences))
        compared = {*(expected.compare or expected.arguments), *wrong}
        score, miss = 1 - len(wrong) / len(compared), "wrong_arguments"
    payload = Milestone(f"{name}-arguments", expected.name, expected.arguments)
    yield MilestoneMark(payload, score, ("payload",), message, call, miss, wrong, pair.binding)


def _phrase_mark(trajectory: Trajectory, phrase: str) -> MilestoneMark:
    step = Milestone(f"say-{phrase}", reply=phrase)
    for index, message in enumerate(trajectory.messages):
        if message.role == "assistant" and says(message.content, phrase, trajectory.policy):
            return MilestoneMark(step, 1.0, ("response",), index)
    return MilestoneMark(step, 0.0, ("response",), miss="not_said")
