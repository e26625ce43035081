"""The top of a report: the point in two sentences, and the headline figures."""

from workbench.analysis.clusters.priorities import points
from workbench.analysis.outcomes import PICKED, unrated_note
from workbench.reports.document import AnyBlock, Paragraph, Tile, Tiles
from workbench.reports.material import Material
from workbench.wording import count, interval, percent


def opening(material: Material) -> list[AnyBlock]:
    """What a reader who stops here should know."""
    lead = f"{_result(material)} {_remedy(material)}".strip()
    return [Paragraph(lead, "lead"), Tiles(tuple(_tiles(material))), *caveats(material)]


def caveats(material: Material) -> list[AnyBlock]:
    """What would mislead if it were left to the small print."""
    total = material.overview.total
    sentences = []
    if material.picked_by_result:
        sentences.append(PICKED)
    if not total("scored"):
        sentences.append("The logs have no outcomes, so a failure here means a decisive finding.")
    elif flagged := material.overview.outcomes.flagged:
        sentences.append(
            f"The failures include {flagged:,} with a decisive finding and no logged outcome, "
            "which are in no success rate."
        )
    sentences += filter(
        None,
        (
            unrated_note(material.selection),
            material.overview.basis_note(),
            material.overview.broken_note(),
        ),
    )
    if material.overview.crashes:
        sentences.append("A detector crashed; see what was not checked.")
    return [Paragraph(" ".join(sentences), "warning")] if sentences else []


def _result(material: Material) -> str:
    total = material.overview.total
    size = count(total("trajectories"), "trajectory")
    if not total("scored") and not total("flagged"):
        return f"No fault was found that fails a task in {size}."
    if not total("scored"):
        return f"{total('flagged'):,} of {size} had a fault serious enough to fail the task."
    if not material.overview.has_rate:
        return material.overview.outcomes.sentence()
    scored = [run for run in material.overview.runs if run.scored]
    ranked = sorted(scored, key=lambda run: run.passed / run.scored)
    low, high = ranked[0], ranked[-1]
    if len(ranked) == 1:
        return f"{high.run} succeeds {percent(high.success_rate)} of the time."
    if not material.overview.same_tasks:
        return f"{material.overview.outcomes.sentence()} The runs attempted different tasks."
    if low.success_rate == high.success_rate:
        return f"Each run succeeds {percent(high.success_rate)} of the time."
    return (
        f"Success ranges from {percent(low.success_rate)} ({low.run}) "
        f"to {percent(high.success_rate)} ({high.run})."
    )


def _remedy(material: Material) -> str:
    if not material.ranking.failures and not material.overview.total("scored"):
        return "That does not prove success."
    return material.ranking.headline(material.options.top)


def _tiles(material: Material) -> list[Tile]:
    total, ranking = material.overview.total, material.ranking
    tiles = [_success(material) if material.overview.has_rate else _size(material)]
    if not ranking.failures:
        return tiles
    explained = f"{ranking.failures - ranking.unexplained:,}" if ranking.unexplained else "all"
    how = "explained by a finding or the grader" if total("graded") else "traced to a root cause"
    tiles.append(Tile("Failures", f"{ranking.failures:,}", f"{explained} {how}"))
    if first := ranking.problems[: material.options.top]:
        alone = sum(problem.alone for problem in first)
        which = "this problem" if len(first) == 1 else f"these {len(first)}"
        if material.overview.has_rate:
            gain = sum(ranking.clustering.gain(problem) or 0 for problem in first)
            tiles.append(Tile(f"Fixing {which}", points(gain), "their ceilings, added up"))
        else:
            tiles.append(
                Tile(f"Within reach of {which}", f"{alone:,}", "failures with a single cause")
            )
    if (
        total("scored") == total("with_reference") == total("trajectories")
        and not material.picked_by_result
    ):
        agreed = total("scored") - total("unexplained") - total("graded") - total("suspicious")
        note = f"{agreed:,} of {total('scored'):,} logged outcomes"
        tiles.append(Tile("Diagnosis agrees with", percent(agreed / total("scored"), 1), note))
    return tiles


def _size(material: Material) -> Tile:
    size = material.overview.total("trajectories")
    return Tile("Trajectories", f"{size:,}", f"in {count(len(material.runs), 'run')}")


def _success(material: Material) -> Tile:
    passed, scored = material.overview.total("passed"), material.overview.total("scored")
    runs = material.overview.runs
    detail = f"likely {interval(runs[0].interval)}" if len(runs) == 1 else "over all runs"
    return Tile("Success rate", percent(passed / scored, 1), f"{passed:,} of {scored:,}; {detail}")
