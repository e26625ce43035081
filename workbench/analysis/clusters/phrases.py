"""For each cause: what to call it, and what to do about it.

Names and fixes are templates, the most specific first. The first one is used whose fields are
shared by nearly all of a cluster's members, so a name never claims more than holds for them.
"""

from typing import NamedTuple

from classifiers import MODES


class Cause(NamedTuple):
    """How to speak of one cause, and what splits it into separate problems."""

    names: tuple[str, ...]
    """Templates over a signature's fields, and `label`, the mode's plain name."""
    fixes: tuple[str, ...]
    """The same, and `lookup`: a tool that passes on like tasks call and these failures do not."""
    by_place: bool = True
    """Whether the same fault in an unlike tool or argument needs a fix of its own."""
    by_error: bool = False
    """Whether unlike error texts are separate problems."""


def _graded(name: str, fix: str, assorted: str = "") -> Cause:
    """A failure that the grader's evidence explains. `typical` stands for like messages."""
    names = (f"{name}: “{{detail}}”", f"{name}, as in “{{typical}}”", assorted or name)
    return Cause(names, (fix,), by_place=False, by_error=True)


# Each mode words its own cause. These are the kinds of a mode that need other words, and the causes
# that show as several modes or as none.
_PARTICULAR = {
    "made_up": Cause(
        ("The agent makes up {key}", "The agent makes up ids and email addresses"),
        (
            "Tell the agent never to guess {key} but to look them up, as passing runs do with {lookup}. Have the tools reject unknown ones.",
            "Tell the agent never to guess such values: it should look them up or ask. Have the tools reject unknown ones.",
        ),
        by_place=False,
    ),
    "suspect": Cause(
        ("Wrong {noun} in {tool}: {argument} is {detail} (suspect reference)",),
        ("Check the reference's {argument} against the task's wording before changing the agent. Correct one or the other, or leave these tasks out of the score.",),
    ),
    "capped": Cause(
        ("The needed record is not among the {key} rows that {tool} returns at most", "The needed record is not in a result that the tool cut short"),
        (
            "Have {tool} say when it has cut a result short and offer the next page, or tell the agent to narrow any search that returns {key} rows.",
            "Have the tools say when they have cut a result short and offer the next page, or tell the agent to narrow such searches.",
        ),
    ),
    "grader/none_fixed": _graded(
        "The change fixes none of the target tests",
        "Have the agent first reproduce the fault with a test that fails, and check where the task says that the behaviour must change.",
    ),
    "grader/partly_fixed": _graded(
        "The change fixes only some of the target tests",
        "Have the agent look for the other cases and callers that the same fault affects before it submits.",
    ),
    "grader/regression": _graded(
        "The change breaks tests that passed before",
        "Have the agent run the existing tests of each module that it changed before it submits.",
    ),
    "grader/checks_failed": _graded(
        "The checks fail",
        "Read the failed checks beside the last steps. Have the agent test its result against each requirement before it ends.",
        "The checks fail, with assorted messages or none",
    ),
    "grader/no_submission": _graded(
        "Nothing is submitted",
        "See how these runs ended. Have the harness submit the work so far when a run reaches its limit.",
    ),
    "grader/grader_broke": _graded(
        "The grader broke",
        "Mend the grader's set-up and grade these attempts again. Their outcome says nothing about the agent.",
    ),
    "reading": Cause(("{detail}", "Causes that readers gave"), ("Its readers name no fix. Read the quoted steps.",), by_place=False),
    "unexplained": Cause(
        ("No root cause is known; these show a lesser finding: {key}", "Failures that no detector explains"),
        (
            "Read a few, from the step marked “{key}” on. If that is what fails them, mend it first.",
            "Read a few. Readings, more attempts at these tasks, references or rules may explain them.",
        ),
        by_place=False,
    ),
    "invalid_format/not_executed": Cause(
        ("Calls are written as reply text and never run",),
        ("Use the model's native tool calling, or have the harness answer a call-shaped reply with a format error so that the agent tries again.",),
        by_place=False,
    ),
    "harness_failure/context_overflow": Cause(
        ("The context window overflows",),
        ("Shorten tool results and tool definitions, offer fewer tools at once, or use a model with a longer context.",),
        by_place=False,
    ),
    "harness_failure/step_limit": Cause(
        ("The run hits its step limit",),
        ("Look for calls that repeat without progress. Raise the limit only if these runs were still getting somewhere.",),
        by_place=False,
    ),
    "harness_failure/timeout": Cause(
        ("The run times out",),
        ("Find the slow tool or model call, and raise the time limit if the runs were still getting somewhere.",),
        by_place=False,
    ),
    "incorrect_argument_value/offset": Cause(
        (
            "Wrong {noun} in {tool}: {argument} is {key}",
            "Wrong {noun} in {tool}: {argument} is off",
            "Wrong {noun}: {key}",
            "Wrong {noun} in {tool}",
            "Dates, times or amounts are off",
        ),
        (
            "The gap is always the same ({key}), which points to a convention. State it in the description of {argument}: which ends count, the time zone, the unit.",
            "Have a tool do the arithmetic on dates and amounts, and state the conventions in the arguments' descriptions.",
        ),
    ),
    "incorrect_argument_value/other_chosen": Cause(
        (
            "The wrong {argument} is picked for {tool}, though the right one was in view",
            "The wrong {noun} is picked for {tool}, though the right one was in view",
            "The wrong {argument} is picked, though the right one was in view",
            "The wrong {noun} is picked, though the right one was in view",
            "A wrong value is picked, though the right one was in view",
        ),
        (
            "Tell the agent to check its choice of {argument} against every condition in the request, and let the lookups sort and filter so that it need not.",
            "Tell the agent to check its choice against every condition in the request, and let the lookups sort and filter so that it need not.",
        ),
    ),
    "incorrect_argument_value/never_retrieved": Cause(
        (
            "{tool} gets a wrong {argument}: the right one was never retrieved",
            "Wrong {argument}: the right one was never retrieved",
            "Wrong {noun}: the right one was never retrieved",
            "{tool} gets a wrong value: the right one was never retrieved",
            "A wrong value is used: the right one was never retrieved",
        ),
        (
            "Tell the agent to call {lookup} first, as passing runs do.",
            "Check the lookups before this call: they are skipped, or ask for the wrong thing. Say in the description of {argument} where its value comes from.",
            "Check the lookups before these calls: they are skipped, or ask for the wrong thing.",
        ),
    ),
    "incorrect_argument_value/omitted": Cause(
        ("{argument} is left out of {tool}", "A needed argument is left out of {tool}", "A needed argument is left out"),
        (
            "Mark {argument} as required in the schema, or say in its description when it is needed.",
            "Mark the needed arguments as required in the schemas, or say in their descriptions when they are needed.",
        ),
    ),
    "incorrect_argument_value/unwanted": Cause(
        ("{tool} is given {argument}, which the task did not want", "Arguments are passed that the task did not want"),
        ("Tell the agent to leave optional arguments out unless the request gives them.",),
    ),
    "incorrect_argument_value/wording": Cause(
        ("{argument} is worded differently from the reference in {tool}", "{argument} is worded differently from the reference", "Text is worded differently from the reference"),
        ("If the exact words matter, tell the agent to copy them and give an example of the format. If not, loosen the comparison in the reference.",),
    ),
    "incorrect_argument_value/wrong_items": Cause(
        ("The list {argument} has the wrong items in {tool}", "A list argument has the wrong items"),
        (
            "Say in the description of {argument} what the list must hold, and whether unchanged items belong in it.",
            "Say in each list's description what it must hold, and whether unchanged items belong in it.",
        ),
    ),
    "incorrect_argument_value/not_allowed": Cause(
        ("{argument} gets a value that {tool} does not allow", "Values are passed that the tools do not allow"),
        ("Turn on strict schemas, and repeat the allowed values in the argument's description.",),
    ),
    "insufficient_calls/after_empty_result": Cause(
        ("The task is left undone after {tool} finds nothing", "The task is left undone after a lookup finds nothing"),
        (
            "Passing runs call {lookup} as well. Tell the agent to do so, and to loosen a search that finds nothing.",
            "Describe how {tool} matches its arguments, and have an empty result suggest a looser search.",
            "Describe how the lookups match their arguments, and have an empty result suggest a looser search.",
        ),
    ),
    "insufficient_calls/after_error": Cause(
        (
            "The task is left undone after {tool} answers “{detail}”",
            "The task is left undone after an error from {tool}",
            "The task is left undone after a tool error",
        ),
        ("Make the error say what a valid call looks like, and tell the agent to correct the call and try again.",),
        by_error=True,
    ),
    "insufficient_calls/handover": Cause(
        ("The agent hands over without calling {tool}", "The agent hands over a task that it could have done"),
        ("Spell out in the instructions which requests the agent must handle itself, and when a handover is right.",),
        by_place=False,
    ),
    "insufficient_calls/user_left": Cause(
        ("The conversation ends without the needed call to {tool}", "The conversation ends with a needed call not made"),
        ("Read the last exchange: the agent may have declined something allowed, or the user may have left before it could act.",),
    ),
    "insufficient_calls/not_guided": Cause(
        ("The agent never gets the user to run {tool}", "The agent never gets the user to take a needed step"),
        ("Say in the instructions when the user is to be asked for {tool}, and have the agent go through the user's steps before it hands over.", "Have the agent go through the user's own steps before it hands over."),
    ),
    "insufficient_calls/no_call": Cause(
        ("The agent replies without calling any tool",),
        ("Tell the agent to act with its tools, and to look things up before it asks or declines. Require a tool call on the first turn if every task needs one.",),
        by_place=False,
    ),
    "harness_failure/budget": Cause(
        ("The run uses up its budget of tokens or money",),
        ("Look for long results and repeated calls. Raise the budget only if these runs were still getting somewhere.",),
        by_place=False,
    ),
    "premature_stop/announced_action": Cause(
        ("The agent announces a step, and stops without taking it",),
        ("Have the harness answer a turn that holds neither a call nor a final answer by telling the agent to go on.",),
        by_place=False,
    ),
    "premature_stop/empty_reply": Cause(
        ("The run ends on an empty reply",),
        ("Have the harness ask again after an empty reply, and check whether reasoning uses up the output limit.",),
        by_place=False,
    ),
    "premature_stop/cut_off": Cause(
        ("The last reply is cut off at the output limit",),
        ("Raise the limit on output tokens or have the harness continue a cut reply, and tell the agent to write long files in parts.",),
        by_place=False,
    ),
    "premature_stop/gave_up": Cause(
        ("The agent gives up",),
        ("Read why it gave up. If the task could be done, say in the instructions what to try before it does.",),
        by_place=False,
    ),
    "false_success_claim/tests_red": Cause(
        ("The agent says that the tests pass, after a run that failed",),
        ("Have the harness run the tests when the agent submits, and hand a failure back to it.",),
        by_place=False,
    ),
    "false_success_claim/tests_not_run": Cause(
        ("The agent says that the tests pass, without running them",),
        ("Have the harness run the tests when the agent submits, and tell the agent to report only what a result confirms.",),
        by_place=False,
    ),
    "false_success_claim/source_failed": Cause(
        ("The agent answers with figures of its own after its source failed",),
        ("Tell the agent to say so when a look-up fails, and to give no figure that a result does not hold.",),
        by_place=False,
    ),
    "ungrounded_argument/miscopied": Cause(
        ("A long {argument} is miscopied into {tool}", "Long handles are miscopied from results"),
        ("Have the tool return a short id in place of the long handle.",),
    ),
    "ungrounded_argument/source_failed": Cause(
        ("The agent writes figures of its own after its source failed",),
        ("Tell the agent to stop and say so when a look-up fails, and to write no figure that a result does not hold.",),
        by_place=False,
    ),
    "ungrounded_argument/not_yet_returned": Cause(
        ("{tool} is called with a placeholder, before the look-up beside it has returned", "A call uses a placeholder, before the look-up beside it has returned"),
        ("Tell the agent to wait for a result that a later call needs, or turn parallel calls off.",),
        by_place=False,
    ),
    "harness_failure/unanswered_call": Cause(
        ("The log ends on a call that was never answered",),
        ("Have the harness log why it ends a run. Look for a limit, or a tool that hangs.",),
        by_place=False,
    ),
    "loop/reworded_search": Cause(
        ("{tool} is asked the same in other words, for nothing new", "A search is reworded again and again, for nothing new"),
        ("Have the search say when it has nothing more, and tell the agent what else to try.",),
        by_place=False,
    ),
    "misplaced_change/edit_undone": Cause(
        ("The agent edits the source, and undoes the edit",),
        ("Tell the agent to keep its best attempt when it cannot get a check to pass, and show it the diff before it submits.",),
        by_place=False,
    ),
    "misplaced_change/edits_refused": Cause(
        ("The agent's edits are refused again and again, and none of the source is kept",),
        ("Give the agent an editor that replaces text and not line ranges, and have a refusal show the lines as they are.",),
        by_place=False,
    ),
    "misplaced_change/never_ran": Cause(
        ("No code ever runs, for a missing module or program, and no source is edited",),
        ("Install the project in the agent's sandbox, and say in the prompt how to run its tests.",),
        by_place=False,
    ),
    "misplaced_change/budget_on_reproducing": Cause(
        ("The budget is spent on reproducing the fault, before any source file is edited",),
        ("Tell the agent to go on to the fix if a few tries do not reproduce the fault, and how much budget is left.",),
        by_place=False,
    ),
    "misplaced_change/budget": Cause(
        ("The budget runs out before any source file is edited",),
        ("Give the agent a better search of the code, or a larger budget.",),
        by_place=False,
    ),
    "misplaced_change/stopped_early": Cause(
        ("The agent ends the run without having edited any source file",),
        ("Have the harness refuse a submission that changes no source file, and tell the agent to go on.",),
        by_place=False,
    ),
    "misplaced_change/no_change": Cause(
        ("The patch is empty",),
        ("See how these runs ended, and have the harness submit the work so far.",),
        by_place=False,
    ),
    "misplaced_change/scratch_only": Cause(
        ("The patch holds only scripts, notes or tests",),
        ("Have the harness refuse a submission that changes no source file, and tell the agent to go on.",),
        by_place=False,
    ),
    "misplaced_change/wrong_file": Cause(
        ("The patch changes another file than the one at fault",),
        ("Have the agent trace the fault to the code that causes it, with a failing test, before it edits.",),
        by_place=False,
    ),
    "loop/failing_edit": Cause(
        ("An edit with {tool} fails again and again", "An edit fails again and again"),
        ("Have a failed edit return the lines nearest to what was sought, and tell the agent to read the file anew before it tries again.",),
        by_place=False,
    ),
    "other": Cause(
        ("{label} in {tool}", "{label}", "Other faults"),
        ("Read the examples: their findings show the step at which it went wrong.",),
    ),
}  # fmt: skip

CAUSES: dict[str, Cause] = _PARTICULAR | {
    mode.id: Cause(mode.phrases, mode.fixes, mode.by_place, mode.by_error)
    for mode in MODES.values()
}
