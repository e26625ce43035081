"""Every built-in detector, with the modes that it checks."""

from classifiers.detectors import (
    arguments,
    extra_calls,
    grounding,
    harness,
    intent,
    milestones,
    missing,
    order,
    redundancy,
    repetition,
    stand_ins,
    syntax,
    tool_errors,
    wrong_values,
)
from classifiers.detectors.base import Detector
from classifiers.taxonomy import ARGUMENT_FORM_MODES, STAND_IN_MODES

# A mode counts as checked if any detector that lists it could run. A detector that can only catch
# a mode by the way, as a corrected retry shows a wrong value, does not list it.
DETECTORS = (
    Detector("malformed_calls", ("invalid_format",), syntax.malformed_calls),
    Detector("unknown_tools", ("incorrect_function_name",), syntax.unknown_tools),
    Detector("schema_faults", ARGUMENT_FORM_MODES, arguments.schema_faults),
    Detector(
        "wrong_arguments",
        ("incorrect_argument_value", *ARGUMENT_FORM_MODES),
        wrong_values.wrong_arguments,
    ),
    Detector("corrected_retries", (), arguments.corrected_retries),
    Detector("stand_ins", STAND_IN_MODES, stand_ins.stand_ins),
    Detector("abandoned_look_alikes", (), stand_ins.abandoned_look_alikes),
    Detector("missed_intent", ("intent_miss",), intent.missed_intent),
    Detector("missing_calls", ("insufficient_calls",), missing.missing_calls),
    Detector("missing_outputs", ("missing_output",), missing.missing_outputs),
    Detector("unrequested_actions", ("unrequested_action",), extra_calls.unrequested_actions),
    Detector("redundant_calls", ("redundant_call",), redundancy.redundant_calls),
    Detector("repeated_calls", ("repeated_call",), repetition.repeated_calls),
    Detector("loops", ("loop",), repetition.loops),
    Detector("order_violations", ("order_violation",), order.order_violations),
    Detector("ungrounded_arguments", ("ungrounded_argument",), grounding.ungrounded_arguments),
    Detector("missed_milestones", ("missed_milestone",), milestones.missed_milestones),
    Detector("minefield_hits", ("minefield_hit",), milestones.minefield_hits),
    Detector("unrecovered_errors", ("unrecovered_tool_error",), tool_errors.unrecovered_errors),
    Detector("false_claims", ("false_success_claim",), tool_errors.false_claims),
    Detector("harness_failure", ("harness_failure",), harness.harness_failure),
)
