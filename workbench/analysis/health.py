"""The health check: how well each run's logs were understood, and what they lack."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from workbench.store.selection import Selection
from workbench.wording import count

# What each flaw is, and what follows from it.
_FLAWS = {
    "calls_unread": (
        "No call was read, though the replies are full of commands",
        "No call is checked. Say what marks one with --field actions=MARK.",
    ),
    "calls_as_text": (
        "A reply is written like a call, and no call ran",
        "Without tool definitions this is not checked. Attach them with --tools.",
    ),
    "no_results": (
        "Calls have no results",
        "Errors, repeats and claims of success cannot be checked for those calls.",
    ),
    "no_outcome": (
        "No outcome is logged",
        "There is no success rate. Attach the results with --outcomes.",
    ),
    "content_off": (
        "Content capture was off",
        "What was said is not checked. Have the tracer record messages, arguments and results.",
    ),
    "values_cut": (
        "The tracer cut long values short",
        "Arguments are not checked. Raise its limit on the length of an attribute.",
    ),
    "history_trimmed": (
        "Part of the history is missing, such as the request",
        "No value is called made up, since it may come from that part.",
    ),
    "language": (
        "The request is in a language that cannot be read",
        "Refusals and claims in its text are not checked.",
    ),
}
_QUERY = """
    SELECT run, count(*), count(*) FILTER (outcome IS NULL AND excluded IS NULL), flaws
    FROM trajectories GROUP BY run, flaws
"""
_NAMED_RUNS = 3


@dataclass(frozen=True)
class Concern:
    """One thing that is amiss, in one run or several."""

    flaw: str
    title: str
    advice: str
    runs: dict[str, int]
    """The trajectories that have it, by run."""
    total: int
    """All the trajectories of those runs."""

    def extent(self, label: Callable[[str], str] = str) -> str:
        """How many trajectories it touches, and where."""
        affected = sum(self.runs.values())
        share = count(self.total, "trajectory")
        share = (
            f"{affected:,} of {share}"
            if affected < self.total
            else f"all {share}"
            if affected > 1
            else share
        )
        named = ", ".join(map(label, self.runs))
        return (
            f"{share} of {named if len(self.runs) <= _NAMED_RUNS else count(len(self.runs), 'run')}"
        )

    def sentence(self, label: Callable[[str], str] = str) -> str:
        """The whole of it in words."""
        return f"{self.title}: {self.extent(label)}. {self.advice}"


def health(selection: Selection) -> list[Concern]:
    """What is amiss in some trajectories, the gravest first; empty if nothing is."""
    sizes: Counter[str] = Counter()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    languages: set[str] = set()
    for run, size, unjudged, flaws in selection.rows(_QUERY):
        sizes[run] += size
        counts["no_outcome"][run] += unjudged
        for flaw, _, code in (flaw.partition(":") for flaw in flaws or ()):
            counts[flaw][run] += size
            languages |= {code} - {""}
    concerns = []
    for flaw, (title, advice) in _FLAWS.items():
        if runs := dict(sorted((+counts[flaw]).items())):
            total = sum(sizes[run] for run in runs)
            if flaw == "language":
                title += f" ({', '.join(sorted(languages))})"
            elif flaw == "no_outcome" and sum(runs.values()) < total:
                advice = "Success rates leave them out."
            concerns.append(Concern(flaw, title, advice, runs, total))
    return concerns
