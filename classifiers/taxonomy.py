"""The failure modes, with the names and definitions that pages and reports show."""

from classifiers.records import Record


class Mode(Record, frozen=True):
    """A way to fail."""

    id: str
    """The stable id, used in filters and exports."""
    label: str
    """The plain name."""
    definition: str
    """One sentence on what it means."""
    source: str = "custom"
    """The benchmark that named it."""


_MODES = (
    ("insufficient_calls", "Missing call", "The task needed a call that was never made.", "ToolScan IAC"),
    ("incorrect_argument_value", "Wrong value", "An argument has the wrong value, or a required one is absent.", "ToolScan IAV"),
    ("incorrect_argument_name", "Unknown argument", "The call passes an argument that its tool lacks.", "ToolScan IAN"),
    ("incorrect_argument_type", "Wrong type", "An argument's value has a type that its tool does not take.", "ToolScan IAT"),
    ("repeated_call", "Repeated call", "An identical call was made again although nothing had changed.", "ToolScan RAC"),
    ("incorrect_function_name", "Unknown tool", "The agent called a tool that was not on offer.", "ToolScan IFN"),
    ("invalid_format", "Malformed call", "A call could not be parsed, or was written as text and never ran.", "ToolScan IFE"),
    ("similar_tool_confusion", "Similar-tool confusion", "A look-alike tool was used in place of the needed one.", "TRAJECT-Bench"),
    ("parameter_blind_selection", "Parameter-blind selection", "The tool used instead cannot take the values that the request needs, or requires one that nobody gave.", "TRAJECT-Bench"),
    ("redundant_call", "Redundant call", "The task did not need the call, and its result went unused.", "TRAJECT-Bench"),
    ("intent_miss", "Missed intent", "The calls pursue a different goal from the one requested.", "TRAJECT-Bench"),
    ("wrong_tool", "Wrong tool", "A tool unlike the needed one was used in its place.", "τ-bench"),
    ("unrequested_action", "Unrequested action", "The agent did something that the task did not want done.", "τ-bench"),
    ("missing_output", "Missing fact in reply", "No reply tells the user a fact that the task requires.", "τ-bench"),
    ("order_violation", "Wrong order", "The needed calls were made, but one came before another that it depends on.", "TRAJECT-Bench"),
    ("ungrounded_argument", "Made-up value", "An id or address in a call occurs nowhere before it in the conversation.", "ASTRA-bench"),
    ("missed_milestone", "Missed milestone", "The run did not reach a step that the task requires.", "ASTRA-bench"),
    ("minefield_hit", "Minefield hit", "The run took a step that the task forbids.", "ASTRA-bench"),
    ("unrecovered_tool_error", "Unrecovered tool error", "A call failed and no later call made up for it.", "practice"),
    ("false_success_claim", "False success claim", "The agent told the user that something was done when it had failed.", "practice"),
    ("loop", "Loop", "The agent went round the same calls and got the same results.", "practice"),
    ("harness_failure", "Harness failure", "The run was cut short by a crash, a step limit or a full context window.", "practice"),
)  # fmt: skip

MODES: dict[str, Mode] = {row[0]: Mode(*row) for row in _MODES}

STAND_IN_MODES = ("similar_tool_confusion", "parameter_blind_selection", "wrong_tool")
"""Another real tool took the needed one's place."""
ARGUMENT_FORM_MODES = ("incorrect_argument_name", "incorrect_argument_type")
"""An argument is at fault whatever its value."""

SEVERITIES: dict[str, str] = {
    "decisive": "Enough to fail the task.",
    "recovered": "A later call made it good.",
    "waste": "It cost time or tokens only.",
    "hint": "Weak evidence; left out of rates by default.",
}
