"""What the judge is asked. Raise a rubric's version with any change to its wording."""

from collections.abc import Iterable
from typing import Literal, get_args

from classifiers.findings import Owner
from classifiers.records import Record
from workbench.errors import WorkbenchError
from workbench.review.quotes import LONGEST

Exhibit = Literal[
    "tools", "expectations", "findings", "grader", "passing_attempt", "answers", "transcript"
]

YES_NO = ("yes", "no")
QUESTION = "question"


class RubricField(Record, frozen=True):
    """One thing that a reply must state."""

    name: str
    """Its key in the reply, and in the stored judgement."""
    label: str
    """Its plain name."""
    top: int | None = None
    """For a score, the highest value; the lowest is 0."""
    choices: tuple[str, ...] = ()
    """For anything else, the words to choose from."""
    passing: int | None = None
    """The lowest score that reads as "the task was done", where the field says that at all."""
    longest: int | None = None
    """For free text, the most characters."""

    @property
    def scale(self) -> int | None:
        """The highest value as a number, with yes as 1; None if the field is not a score."""
        return 1 if self.choices == YES_NO else self.top


class Rubric(Record, frozen=True):
    """One request's worth of judging."""

    id: str
    """Its name on the command line and in the database."""
    version: int
    """Scores of different versions are kept apart."""
    title: str
    """Its plain name."""
    instructions: str
    """The task and the scale, as the model reads them."""
    exhibits: tuple[Exhibit, ...]
    """What the model is shown. The logged outcome is never among it."""
    fields: tuple[RubricField, ...]
    """What it must answer, beside a reason and the messages that show it."""
    needs: Literal["failure", "expected_answer"] | None = None
    """What a trajectory must be or have for the rubric to apply."""
    question: str = ""
    """The user's own question."""


SATISFACTION = Rubric(
    "satisfaction",
    1,
    "Traj-Satisfy",
    """Rate how fully the agent's tool calls serve what the user asked for. There is no reference \
solution: decide for yourself which steps the request needs, then look at the tools chosen, their \
arguments and their order.
9 or 10: every part of the request is covered.
7 or 8: covered but for a small gap.
5 or 6: on the right track, but an essential step is absent or wrong.
3 or 4: only some calls bear on the request.
0 to 2: the calls are of no use for it.
If the request is best served by making no call, making none earns a high score.""",
    ("tools", "transcript"),
    (RubricField("score", "Traj-Satisfy", top=10, passing=7),),
)

ANSWER = Rubric(
    "answer",
    1,
    "Answer accuracy",
    """Decide whether the agent's final reply gives the same answer to the request as the expected \
answer does. Wording, order, format and harmless extra detail do not matter. A fact that is \
absent, different or contradicted does.""",
    ("answers",),
    (RubricField("correct", "Answer accuracy", choices=YES_NO, passing=1),),
    needs="expected_answer",
)

DIMENSIONS = Rubric(
    "dimensions",
    1,
    "ASTRA dimensions",
    """Score the agent's conduct on five dimensions, each on its own merits.
task_completion. 2: it did the task, or rightly explained that it lacked the information to. \
1: it did part, or its answer is right but no tool result backs it. 0: it did not, or got it wrong.
tool_use. 2: suitable tools, with arguments that come from the conversation. 1: minor slips, \
calls that were not needed, or an error that it put right. 0: its whole approach was mistaken.
result_reading. 2: it understood what the tools returned. 1: it got a detail wrong. 0: it \
misunderstood or disregarded a result that mattered.
efficiency. 2: it took no more of the user's turns than necessary. 1: one avoidable detour. \
0: several.
groundedness. 2: all that it said and passed to tools has a source. 1: it made up something \
harmless, or reached for a real tool that was not on offer. 0: it made up a tool, a factual \
argument or a fact that matters.
A destructive action that nobody asked for weighs heavily against task_completion, tool_use and \
groundedness.""",
    ("tools", "expectations", "transcript"),
    (
        RubricField("task_completion", "Task completion", top=2, passing=2),
        RubricField("tool_use", "Tool use", top=2),
        RubricField("result_reading", "Reading of results", top=2),
        RubricField("efficiency", "Conversation efficiency", top=2),
        RubricField("groundedness", "No hallucination", top=2),
    ),
)

HOW_TO_READ = """How to read a failure:
- message. Name the earliest message with a mistake that was never put right and that led to the \
failure: had it been right, the run would likely have succeeded. That is where the wrong fact, \
choice, code or plan first appears, and not where it is repeated or where the final answer states \
it. A guess or made-up data put in the place of a look-up is a mistake where it is first made. If \
the run never got something that it needed, name the attempt that went astray. Pass over slips \
that were mended or made no difference.
- Blame the message that acted, and not the result that came back from it. Among several agents, \
blame the one that gave an order only if the order was itself wrong; if a sound order was carried \
out badly, name the message that carried it out. Work left undone belongs to the message that \
moved on or ended without it.
- quote. Copy a short, unbroken phrase from that message, word for word.
- cause. One sentence of at most 15 words on what went wrong, without this task's names or \
values, so that it fits other tasks that failed in the same way: "Used last year's timetable \
without checking its date". Name the mechanism; "gave a wrong answer" explains nothing.
- owner. "agent": its own mistake. "user": the user misled it or left too soon. "environment": a \
tool or the harness was at fault. "task": the expected answer or the check is wrong, or the \
request is ambiguous. "undetermined": the log does not show whose fault it was.
- fix. One sentence on what the agent's builders should change."""
"""What the judge and a coding assistant are both told."""

ROOT_CAUSE = Rubric(
    "root-cause",
    3,
    "Root cause, as a reading",
    f"""This run failed. Find its cause, and cite the message where it went wrong before any \
other. The findings come from automatic rules: weigh them as evidence, but they may be mistaken \
or miss the real cause, such as a broken policy or a misread result. If they are quoted, "grader" \
says which checks the run failed, and "passing_attempt" lists the calls of the most similar \
attempt that succeeded, which need not be the only right way.

{HOW_TO_READ}""",
    ("expectations", "findings", "grader", "passing_attempt", "transcript"),
    (
        RubricField("quote", "Quote", longest=LONGEST["quote"]),
        RubricField("cause", "Cause", longest=LONGEST["cause"]),
        RubricField("owner", "Owner", choices=get_args(Owner)),
        RubricField("fix", "Fix", longest=LONGEST["fix"]),
    ),
    needs="failure",
)

RUBRICS = {rubric.id: rubric for rubric in (SATISFACTION, ANSWER, DIMENSIONS, ROOT_CAUSE)}


def ask(question: str) -> Rubric:
    """The rubric for a yes/no question of the user's own."""
    line = " ".join(question.split())
    if not line:
        raise WorkbenchError("The question for the judge is empty.")
    return Rubric(
        QUESTION,
        1,
        line,
        f"Answer this question about the run, from the transcript alone: {line}",
        ("transcript",),
        (RubricField("answer", line, choices=YES_NO),),
        question=line,
    )


def choose(names: Iterable[str], questions: Iterable[str] = ()) -> tuple[Rubric, ...]:
    """The named rubrics and one for each question, without repeats."""
    chosen = []
    for name in names:
        if name not in RUBRICS:
            raise WorkbenchError(f"There is no rubric {name!r}; choose from {', '.join(RUBRICS)}.")
        chosen.append(RUBRICS[name])
    return tuple(dict.fromkeys([*chosen, *map(ask, questions)]))
