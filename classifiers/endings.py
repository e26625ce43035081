"""How a run ended, and so why it left needed calls unmade."""

from typing import TYPE_CHECKING

from classifiers.effects import is_handover
from classifiers.findings import Ending
from classifiers.identifiers import identifier_type
from classifiers.matchers import example
from classifiers.records import Record
from classifiers.values import leaves

if TYPE_CHECKING:
    from classifiers.case import Case


class Stop(Record, frozen=True):
    """Where and why the agent gave up on a needed call."""

    kind: str
    """`after_error`, `after_empty_result`, `handover`, `user_left`, `no_call` or `stopped_early`."""
    message: int | None
    """The message in which it moved on."""
    cause: int | None = None
    """The call whose error or empty result stopped it."""


def how_it_ended(case: "Case") -> Ending:
    """The way in which the conversation stops."""
    trajectory = case.trajectory
    if trajectory.error:
        return "harness"
    last = trajectory.calls[-1] if trajectory.calls else None
    if last and is_handover(last.name):
        return "handover"
    if not trajectory.messages:
        return "reply"
    if trajectory.messages[-1].role == "user" and case.replies:
        return "user_left"
    return "call" if last and last.message == case.last_turn else "reply"


def explain_stop(case: "Case") -> Stop:
    """Explain the missing calls by the last thing that went against the agent."""
    calls = case.trajectory.calls
    cause = _refused_attempt(case)
    if cause is None:
        cause = _dead_end(case)
    if cause is not None:
        kind = "after_empty_result" if case.steps[cause].status == "empty" else "after_error"
        last = max(c.message for c in calls if c.name == calls[cause].name)
        return Stop(kind, next((i for i in case.replies if i > last), last), cause)
    if case.ending == "handover":
        return Stop("handover", calls[-1].message)
    if case.ending == "user_left":
        return Stop("user_left", _last_word_on_it(case))
    return Stop("stopped_early" if calls else "no_call", case.last_turn)


def _refused_attempt(case: "Case") -> int | None:
    """The first unanswered try at a needed call, readable or not."""
    needed = {case.expected[index].name for index in case.missing}
    for index, call in enumerate(case.trajectory.calls):
        went_wrong = case.steps[index].status == "failed" or call.parse_error
        free = case.pair_of[index].expected is None and case.made_good[index] is None
        if went_wrong and free and call.name in needed:
            return index
    return None


def _dead_end(case: "Case") -> int | None:
    """The first of the fruitless calls to one tool with which the agent's work ended."""
    calls, cause = case.trajectory.calls, None
    for index in reversed(range(len(calls))):
        step, pair = case.steps[index], case.pair_of[index]
        if step.effect == "neutral" and step.status != "failed":
            continue
        fruitless = step.status in ("failed", "empty") or calls[index].parse_error
        answered_for = pair.binding and pair.expected is not None
        if not fruitless or answered_for or (cause and calls[index].name != calls[cause].name):
            break
        if cause is None and sum(turn > calls[index].message for turn in case.user_turns) > 2:
            break  # The conversation had long moved on.
        cause = index
    return cause


def _last_word_on_it(case: "Case") -> int | None:
    """The agent's last reply about the missing call's subject or, failing that, its last of all."""
    arguments = example(case.expected[case.missing[0]].arguments)
    subjects = [value for path, value in leaves(arguments) if identifier_type(path, value)]
    places = case.transcript.sightings(subjects[0]) if subjects else ()
    said = [p.message for p in places if p.source == "assistant" and p.call is None]
    return said[-1] if said else case.last_turn
