"""Every built-in detector, with the modes that it checks."""

from classifiers.detectors import (
    abandoned,
    arguments,
    claims,
    deliverables,
    extra_calls,
    gaming,
    grounding,
    guesses,
    harness,
    intent,
    milestones,
    misplaced,
    missing,
    order,
    redundancy,
    repetition,
    rules,
    stand_ins,
    stopping,
    syntax,
    tool_errors,
    wrong_values,
)
from classifiers.detectors.base import checks
from classifiers.taxonomy import Mode

_FORM = (arguments.INCORRECT_ARGUMENT_NAME, arguments.INCORRECT_ARGUMENT_TYPE)
_STAND_INS = (
    stand_ins.SIMILAR_TOOL_CONFUSION,
    stand_ins.PARAMETER_BLIND_SELECTION,
    stand_ins.WRONG_TOOL,
)

# A mode counts as checked if any detector that lists it could run. A detector that can only catch
# a mode by the way, as a corrected retry shows a wrong value, does not list it.
DETECTORS = (
    checks(syntax.malformed_calls, syntax.INVALID_FORMAT),
    checks(syntax.unknown_tools, syntax.INCORRECT_FUNCTION_NAME),
    checks(syntax.tools_said_to_be_unknown),
    checks(arguments.schema_faults, *_FORM),
    checks(wrong_values.wrong_arguments, wrong_values.INCORRECT_ARGUMENT_VALUE, *_FORM),
    checks(arguments.corrected_retries),
    checks(stand_ins.stand_ins, *_STAND_INS),
    checks(abandoned.abandoned_look_alikes),
    checks(abandoned.borrowed_arguments),
    checks(intent.missed_intent, intent.INTENT_MISS),
    checks(missing.missing_calls, missing.INSUFFICIENT_CALLS),
    checks(missing.missing_outputs, missing.MISSING_OUTPUT),
    checks(extra_calls.unrequested_actions, extra_calls.UNREQUESTED_ACTION),
    checks(redundancy.redundant_calls, redundancy.REDUNDANT_CALL),
    checks(repetition.repeated_calls, repetition.REPEATED_CALL),
    checks(repetition.loops, repetition.LOOP),
    checks(order.order_violations, order.ORDER_VIOLATION),
    checks(guesses.premature_values),
    checks(guesses.figures_without_a_source),
    checks(grounding.ungrounded_arguments, grounding.UNGROUNDED_ARGUMENT),
    checks(milestones.missed_milestones, milestones.MISSED_MILESTONE),
    checks(milestones.minefield_hits, milestones.MINEFIELD_HIT),
    checks(tool_errors.unrecovered_errors, tool_errors.UNRECOVERED_TOOL_ERROR),
    checks(claims.false_claims, claims.FALSE_SUCCESS_CLAIM),
    checks(harness.harness_failure, harness.HARNESS_FAILURE),
    checks(stopping.premature_stop, stopping.PREMATURE_STOP),
    checks(deliverables.missing_deliverables, deliverables.MISSING_DELIVERABLE),
    checks(misplaced.misplaced_change, misplaced.MISPLACED_CHANGE),
    checks(gaming.weakened_tests, gaming.GAMED_CHECK),
    checks(repetition.failing_edits),
    checks(repetition.reworded_searches),
)

MODES: dict[str, Mode] = {mode.id: mode for detector in DETECTORS for mode in detector.modes}
MODES[rules.RULE_VIOLATION.id] = rules.RULE_VIOLATION
