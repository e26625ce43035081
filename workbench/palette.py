"""The colours that pages and reports share. Each reads on a white and on a near-black ground."""

from zlib import crc32

PASS = "#1a9e8f"
FAIL = "#dd5a3a"
NEUTRAL = "#8a93a3"
ACCENT = "#5b6ee1"

# Okabe and Ito's set, extended with Paul Tol's: both stay apart under colour blindness.
SERIES = (
    "#2f7fc1", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
    "#d55e00", "#8f6bd1", "#999933", "#aa4499", "#7f8c9b",
)  # fmt: skip

# No 22 colours can be told apart, so the commonest modes get the most distinct ones, related
# modes share a hue, and a colour never stands without its mode's name.
_MODES = {
    "incorrect_argument_value": "#e69f00",
    "incorrect_argument_name": "#c9b458",
    "incorrect_argument_type": "#a87b2d",
    "ungrounded_argument": "#d55e00",
    "insufficient_calls": "#2f7fc1",
    "missing_output": "#56b4e9",
    "missed_milestone": "#6f8fd9",
    "order_violation": "#3f9bb0",
    "unrequested_action": "#cc79a7",
    "minefield_hit": "#c2405f",
    "false_success_claim": "#ee8877",
    "similar_tool_confusion": "#8f6bd1",
    "parameter_blind_selection": "#aa4499",
    "wrong_tool": "#b9a0e8",
    "intent_miss": "#6d5fc7",
    "invalid_format": "#009e73",
    "incorrect_function_name": "#6cc5a8",
    "repeated_call": "#999933",
    "redundant_call": "#a9c266",
    "loop": "#5f8a3c",
    "unrecovered_tool_error": "#a5715f",
    "harness_failure": "#7f8c9b",
}


def mode_color(mode: str) -> str:
    """The mode's colour. A custom mode gets one from its id, so it never changes."""
    return _MODES.get(mode) or SERIES[crc32(mode.encode()) % len(SERIES)]


def series_color(index: int) -> str:
    """The colour of the run, cluster or other series at this position."""
    return SERIES[index % len(SERIES)]
