"""What could not be checked, and how the rest was."""

from workbench.reports.document import AnyBlock, Bullets, Grid, Paragraph
from workbench.reports.material import Material
from workbench.reports.sections.findings import not_checked
from workbench.wording import count

_METHOD = (
    "Each trajectory's calls were checked against the tools' definitions, the conversation, any "
    "declared rules and the strongest evidence at hand: a reference, other attempts at the task, "
    "or the log alone. The detectors never read a trajectory's own outcome or grader.",
    "A finding is decisive if it is enough to fail the task. The root cause is the first one, "
    "traced back to where it entered. Failures with like root causes make one problem. Where "
    "no finding explains a failure, the kind and message of its grader's evidence stand in.",
    "A problem's gain counts the failures that have no other decisive finding. It is a ceiling: "
    "a mended run may go on to fail in another way.",
    "Success rates use the logged outcomes. Intervals and likely ranges are 95%, and treat the "
    "trials of one task as related. A step's number is its message's index in the log.",
)


def limits(material: Material) -> list[AnyBlock]:
    """What this diagnosis does not cover."""
    scope = (
        "The detectors look at tool calls and required phrases. They do not judge a reply's "
        "quality, or any policy that was not declared as a rule."
    )
    return [Paragraph(scope), *not_checked(material)]


def method(material: Material) -> list[AnyBlock]:
    """How the figures were made, and what the names of the modes mean."""
    points = list(_METHOD)
    if tested := [one.verdict.success for one in material.comparisons if one.verdict.success]:
        points.append(
            f"Runs are compared task by task ({tested[0].test.method}). P-values are corrected "
            "when several runs, modes or slices are tested; intervals are not."
        )
    [(learned, embedders)] = material.selection.rows(
        "SELECT count_if(reference_learned), list(DISTINCT embedder) FROM trajectories"
    )
    if learned:
        size = count(learned, "trajectory")
        points.append(f"The reference was learned from passing trials for {size}.")
    if names := sorted(filter(None, embedders)):
        points.append(f"Embeddings: {', '.join(names)}.")
    if not material.options.keep_secrets:
        points.append("Text that looks like an API key or a password is shown as [masked].")
    blocks: list[AnyBlock] = [Bullets("", tuple(points))]
    modes = [material.mode(rate.mode) for rate in material.overview.modes if rate.trajectories]
    rows = tuple((mode.label, mode.definition) for mode in modes)
    return blocks + ([Grid("", "", ("Failure mode", "Meaning"), rows, 2)] if rows else [])


def full_names(material: Material) -> tuple[AnyBlock, ...]:
    """The runs that the report calls by a short label."""
    rows = tuple((material.label(run), run) for run in material.runs if material.label(run) != run)
    return (Grid("", "", ("Called here", "Run"), rows, 2),) if rows else ()
