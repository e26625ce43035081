"""The fix-first list, and the patterns behind it."""

from collections.abc import Sequence

from workbench import palette
from workbench.analysis.causes.caps import capped_results
from workbench.analysis.causes.contrasts import contrasts
from workbench.analysis.causes.suspects import scores_without, suspect_references
from workbench.analysis.clusters.priorities import member_sets, points
from workbench.analysis.clusters.records import Cluster
from workbench.analysis.reading_queue import read_causes
from workbench.reports.document import AnyBlock, Bullets, Grid, Paragraph, Problem, Problems
from workbench.reports.material import Material
from workbench.reports.text import PageLink, joined, span
from workbench.wording import count, listing, percent, shorten

_SUSPECTS = 3
_CONTRASTS = 3
_NEARLY_ALL = 0.8


def listed(material: Material) -> tuple[Sequence[Cluster], Sequence[Cluster]]:
    """The problems that the report names, and the suspect references."""
    return material.ranking.problems[: material.options.top], material.ranking.suspect[:_SUSPECTS]


def anchor_of(cluster: Cluster) -> str:
    """The anchor of a problem's example; empty if it has none."""
    return f"example-{cluster.id}" if cluster.examples and not cluster.read else ""


def fix_first(material: Material, linked: bool = False) -> list[AnyBlock]:
    """The problems, ranked by the failures that they cause. Those of the tasks stand apart.

    With `linked`, their members are stored as sets, for a page to lead to.
    """
    ranking, (first, suspect) = material.ranking, listed(material)
    if not ranking.failures:
        return []
    notable = 4 * ranking.unexplained > ranking.failures
    lists = {
        "": first,
        "Probably the task's problem, not the agent's": suspect,
        "Leads among the unexplained failures": ranking.leads[:_SUSPECTS] if notable else (),
    }
    longest = max((one.size for some in lists.values() for one in some), default=1)
    sets = member_sets(material.selection, ranking) if linked else {}
    blocks: list[AnyBlock] = [Paragraph(_summary(material, first))]
    blocks += [Paragraph(warning, "warning") for warning in [ranking.clustering.warning] if warning]
    for title, some in lists.items():
        items = tuple(_problem(material, one, longest, sets.get(one.id)) for one in some)
        blocks += [Problems(items, not title, title)] if items else []
    return blocks + _remainder(material, len(first), linked)


def _summary(material: Material, first: Sequence[Cluster]) -> str:
    ranking = material.ranking
    words = ranking.headline(material.options.top)
    if gain := sum(ranking.clustering.gain(problem) or 0 for problem in first):
        words += f" Their gains add up to {points(gain)}." * (len(first) > 1)
    return words


def _problem(material: Material, cluster: Cluster, longest: int, members: str | None) -> Problem:
    ranking = material.ranking
    gain, note = f"{cluster.alone:,}", "with no other fault"
    if (most := ranking.clustering.gain(cluster)) is not None:
        gain, note = points(most), "success rate, at most"
    marks = [span(_home(material, cluster), style="pill")]
    if cluster.read:
        read = material.remember(read_causes, material.selection)
        who = listing(sorted({read[key][0] for key in cluster.members}))
        marks.append(span(f"{cluster.size:,} of the {len(read):,} read", style="pill"))
        marks.append(span(f"by {shorten(who, 80)}", style="muted small"))
        note = "at most, from those read" if most is not None else note
    if trend := material.trends.get(cluster.id):
        marks.append(span(trend.change, style="pill fail", meaning=trend.sentence()))
    return Problem(
        name=span(cluster.name, PageLink("clusters", parameters={"cluster": cluster.id})),
        size=span(
            count(cluster.size, "failure"), PageLink(where={"ids": members}) if members else None
        ),
        share=percent(cluster.size / ranking.failures),
        length=cluster.size / longest,
        color=palette.cluster_color(cluster.mode, cluster.grader, cluster.read),
        gain="" if cluster.remainder else gain,
        gain_note="" if cluster.remainder else note,
        fix=cluster.fix,
        marks=tuple(filter(None, marks)),
        next_step=as_rule(cluster) if members else "",
        anchor="" if cluster.remainder or members else anchor_of(cluster),
    )


def as_rule(cluster: Cluster) -> str:
    """A link to the form for a rule, if a problem is a write that should not have been made."""
    if cluster.mode != "unrequested_action" or not cluster.tool:
        return ""
    form = PageLink("rules", parameters={"tab": "Write a rule", "on": cluster.tool})
    return span("Write it as a rule", form, style="nowrap")


def _home(material: Material, cluster: Cluster) -> str:
    """Among several runs, the one that holds nearly all of a problem."""
    worst = max(cluster.runs, key=lambda share: share.size)
    if len(material.runs) < 2 or worst.size < _NEARLY_ALL * cluster.size:
        return ""
    return f"{'only' if worst.size == cluster.size else 'mostly'} in {material.label(worst.run)}"


def _remainder(material: Material, shown: int, linked: bool) -> list[AnyBlock]:
    ranking, parts = material.ranking, list[str]()
    if rest := ranking.problems[shown:]:
        failures = count(sum(cluster.size for cluster in rest), "failure")
        parts.append(
            span(f"{failures} from {count(len(rest), 'smaller problem')}", PageLink("clusters"))
        )
    if doubted := sum(cluster.size for cluster in ranking.suspect[_SUSPECTS:]):
        parts.append(f"{count(doubted, 'failure')} from other faults of the tasks")
    if ranking.assorted:
        parts.append(f"{count(ranking.assorted, 'failure')} that only failed the grader's checks")
    where = material.overview.conditions()
    if ranking.unexplained:
        parts.append(
            span(
                f"{count(ranking.unexplained, 'failure')} with no cause found",
                PageLink(where=where),
            )
        )
    words = joined("Not listed: ", joined(*parts, between="; "), ".")
    if linked and ranking.unexplained:
        read = span("List those", PageLink("explore", where, {"order": "signs"}))
        contrast = span(
            "see what failing runs do differently", PageLink("overview", {}, {"tab": "Patterns"})
        )
        words = joined(words, " ", read, " or ", contrast, ".")
    return [Paragraph(words, "note")] if parts else []


def patterns(material: Material) -> list[AnyBlock]:
    """What only shows across many trajectories: doubtful references, caps and contrasts."""
    selection = material.selection
    suspects = suspect_references(selection)
    found = contrasts(selection).clear()[:_CONTRASTS]
    lists = {
        "Tools that cut their results short": [cap.summary for cap in capped_results(selection)],
        "What failing runs do differently (associations, not proven causes)": [
            c.summary for c in found
        ],
        "References in doubt": [suspect.summary for suspect in suspects],
    }
    blocks: list[AnyBlock] = [
        Bullets(title, tuple(items[:5])) for title, items in lists.items() if items
    ]
    if suspects and (scores := scores_without(selection)):
        rows = tuple(
            (
                score.run,
                _score(score.passes, score.trajectories),
                _score(score.passes_without, score.trajectories_without),
            )
            for score in scores
        )
        blocks.append(Grid("", "", ("Run", "Success on all tasks", "Without those tasks"), rows))
    return blocks


def _score(passes: int, trajectories: int) -> str:
    if not trajectories:
        return "–"
    return f"{percent(passes / trajectories, 1)} ({passes:,} of {trajectories:,})"
