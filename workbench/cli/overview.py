"""A selection summed up for the terminal: results, causes, findings, and what was not checked."""

from collections.abc import Sequence

from workbench.cli.drawing import draw
from workbench.cli.terminal import say
from workbench.reports.document import AnyBlock
from workbench.reports.material import Material
from workbench.reports.sections import changes, findings, opening, own_score, results
from workbench.store.selection import Selection


def print_summary(selection: Selection) -> None:
    """Write the summary to standard output."""
    if not selection.count():
        say("There are no trajectories to analyse.")
        return
    material = Material(selection)
    sections: dict[str, Sequence[AnyBlock]] = {
        "": opening.opening(material),
        "Runs": [findings.runs(material)],
        "Root causes, one for each failure": findings.kinds(material),
        "Examples": findings.first_examples(material),
        changes.TITLE: changes.changes(material),
        "What the grader said": results.graders(material),
        "How the runs ended": results.endings(material),
        "Rules": results.rules(material),
        "All findings": findings.all_findings(material),
        own_score.TITLE: own_score.own_score(material),
        "Not checked": findings.not_checked(material),
    }
    for title, blocks in sections.items():
        draw(blocks, material.labels, title)
