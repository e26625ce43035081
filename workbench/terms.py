"""The plain name and the meaning of the values that pages, commands and reports speak of."""

from typing import NamedTuple

from classifiers import findings


class Term(NamedTuple):
    """How pages, commands and reports speak of one value."""

    label: str
    meaning: str


COUNTED = ("decisive", "recovered", "waste")
"""The severities that rates count."""

OWNERS = {
    "agent": "The agent's own mistake.",
    "user": "The user said something wrong or left too soon.",
    "environment": "A tool or the harness was at fault.",
    "task": "The reference itself looks wrong.",
    "undetermined": "The log holds no evidence either way.",
}

STOPS = {
    "finished": Term("Finished", "The agent ended its work by itself."),
    "mid_action": Term("Stopped mid-action", "It announced a step, and never took it."),
    "empty": Term("Empty reply", "Its last reply held nothing, or it made none."),
    "cut_off": Term("Cut off", "Its last reply broke off at the output limit."),
    "gave_up": Term("Gave up", "It said that it could not do the task, which may be right."),
    "out_of_budget": Term("Out of budget", "It ran out of steps, time, tokens or context."),
    "outside": Term(
        "Stopped from outside", "A crash, an interrupt or a limit of the harness ended it."
    ),
    "under_way": Term("Under way", "The conversation may still grow."),
}

BASES = {
    "reference": Term("A reference", "Expected calls, or an attempt marked as the right way."),
    "passing_attempts": Term("Passing attempts", "The other attempts at the task that passed."),
    "consensus": Term("Consensus", "What a clear majority of the other attempts did."),
    "log": Term("The log alone", "Errors, made-up values, claims and how the run ended."),
}

NO_FAULT_FOUND = (
    "a pass means only that no fault was found: a missing call or a plausible wrong value goes "
    "unseen."
)
"""The end of a sentence about verdicts that rest on the log alone."""

GRADERS = {
    "none_fixed": Term("Nothing fixed", "None of the target tests pass."),
    "partly_fixed": Term("Partly fixed", "Some of the target tests pass."),
    "regression": Term("Regression", "A test that passed before now fails."),
    "checks_failed": Term(
        "Checks failed", "The task's tests, verifier or judge rejected the work."
    ),
    "no_submission": Term("Nothing submitted", "There was no patch or answer to grade."),
    "grader_broke": Term("The grader broke", "It ran no check, so it says nothing of the agent."),
    "none": Term("No evidence", "The log has no word from a grader."),
}


def by_grader(kind: str) -> str:
    """A grader's kind as it is named among failure modes."""
    label = GRADERS[kind].label
    return label if kind == "grader_broke" else f"Grader: {label.lower()}"


PLACEMENTS = {
    "no_change": Term("Empty", "Nothing was changed."),
    "scratch_only": Term("Scratch files only", "It holds only scripts, notes or tests."),
    "wrong_file": Term("Wrong file", "It changes source, but no file that the accepted one does."),
    "unplaced": Term("Not placed", "It does some work, but the right place is not known."),
    "wrong_place": Term("Wrong place", "It changes the right file, elsewhere."),
    "incomplete": Term("Incomplete", "It changes some of the right places."),
    "right_place": Term("Right place", "It changes the places that the accepted one does."),
}

REACHES = {
    "never_listed": Term("Never listed", "No result showed the right file."),
    "seen": Term("Seen in a result", "A result listed the right file, which was not opened."),
    "opened": Term("Opened", "The right file was opened, and not changed."),
    "edited": Term("Edited", "The right file was edited, but the patch lacks that edit."),
    "kept": Term("Edit kept", "The patch changes the right file."),
}

_OBSTACLE_LABELS = {
    "edit_undone": "Edit undone",
    "edits_refused": "Edits refused",
    "never_ran": "Nothing ever ran",
    "budget_on_reproducing": "Budget spent on reproducing",
    "budget": "Out of budget",
    "stopped_early": "Stopped before any edit",
    "unchecked": "No check after the last edit",
}
OBSTACLES = {
    str(key): Term(_OBSTACLE_LABELS[key], said) for key, said in findings.OBSTACLES.items()
}
