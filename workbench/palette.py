"""The colours that pages and reports share. Each reads on a white and on a near-black ground."""

from itertools import cycle
from zlib import crc32

from classifiers import MODES

PASS = "#1a9e8f"
FAIL = "#dd5a3a"
NEUTRAL = "#8a93a3"
FAINT = "rgba(138, 147, 163, 0.45)"
ACCENT = "#5b6ee1"
GRADERS = {
    "none_fixed": "#b5651d", "partly_fixed": "#d9a441", "regression": "#a8325e",
    "checks_failed": "#5d7fa3", "no_submission": "#7a6a53", "grader_broke": "#3aa6a0",
}  # fmt: skip
"""Kinds of the grader's evidence, for the failures that no mode explains."""

# Okabe and Ito's set, extended with Paul Tol's: both stay apart under colour blindness.
SERIES = (
    "#2f7fc1", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
    "#d55e00", "#8f6bd1", "#999933", "#aa4499", "#7f8c9b",
)  # fmt: skip

# No 25 colours can be told apart, so a family shares a hue, and a colour never stands without its
# mode's name. A family's modes take its shades in the order of the registry.
_SHADES = {
    "argument": ("#c9b458", "#a87b2d", "#e69f00", "#d55e00"),
    "omission": ("#2f7fc1", "#56b4e9", "#6f8fd9", "#3f9bb0", "#46679c"),
    "tool_choice": ("#c79ad6", "#8f6bd1", "#aa4499", "#b9a0e8", "#6d5fc7"),
    "overreach": ("#cc79a7", "#c2405f", "#e0559a"),
    "form": ("#009e73", "#6cc5a8"),
    "waste": ("#a9c266", "#999933", "#5f8a3c"),
    "error": ("#a5715f", "#ee8877", "#7f8c9b"),
}
_COLORS = {
    mode.id: shade
    for family, shades in _SHADES.items()
    for mode, shade in zip((m for m in MODES.values() if m.family == family), cycle(shades))
}


def mode_color(mode: str) -> str:
    """The mode's colour. A custom mode gets one from its id, so it never changes."""
    return _COLORS.get(mode) or SERIES[crc32(mode.encode()) % len(SERIES)]


def series_color(index: int) -> str:
    """The colour of the run, cluster or other series at this position."""
    return SERIES[index % len(SERIES)]


def cluster_color(mode: str | None, grader: str | None, read: bool = False) -> str:
    """The colour of a cluster's commonest mode, or else of readings or its grader's kind."""
    if read:
        return ACCENT
    return mode_color(mode) if mode else GRADERS.get(grader or "", NEUTRAL)
