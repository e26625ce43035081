"""Several runs' verdicts against one base, in words."""

from collections.abc import Sequence

from workbench.analysis.comparison.verdicts import Verdict

_OPENINGS = {
    "better": "Better than",
    "worse": "Worse than",
    "too close to call": "Too close to call against",
    "not comparable": "Not comparable with",
}


def standings(verdicts: Sequence[Verdict]) -> str:
    """A sentence for each conclusion, naming its runs. It is untrusted text."""
    return " ".join(
        f"{opening} {verdicts[0].base}: {', '.join(runs)}."
        for conclusion, opening in _OPENINGS.items()
        if (runs := [one.new for one in verdicts if one.conclusion == conclusion])
    )
