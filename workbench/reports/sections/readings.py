"""What readers said of the failures, and the ways to have more of them read."""

from collections import Counter

from workbench.analysis.reading_queue import BATCH, unread
from workbench.reports.document import AnyBlock, Bullets, Grid, Paragraph
from workbench.reports.material import Material
from workbench.reports.text import PageLink, joined, span
from workbench.review.entries import reader_of
from workbench.store.readings import EXPLAINING
from workbench.wording import count, listing, shorten

_PROBLEMS = 10
_QUOTES = 3
_EXPLAINING = f"""
    SELECT trajectory_id, source, "by", task_id, message, quote FROM ({EXPLAINING})
    JOIN (SELECT trajectory_id, task_id FROM trajectories) USING (trajectory_id) ORDER BY 1
"""


def readings(material: Material) -> list[AnyBlock]:
    """Each problem that is made of readings, with its quotes and who read them."""
    found = {key: rest for key, *rest in material.selection.rows(_EXPLAINING)}
    if not found:
        return []
    readers = Counter(reader_of(source, by) for source, by, *_ in found.values())
    who = listing(f"{size:,} by {reader}" for reader, size in readers.most_common())
    blocks: list[AnyBlock] = [
        Paragraph(
            f"Readings explain {count(len(found), 'failure')}: {who}. A reading is its reader's "
            "opinion. Its quote was checked against the log, and it changes no verdict."
        )
    ]
    clusters = [one for one in material.ranking.clustering.clusters if one.read]
    for cluster in clusters[:_PROBLEMS]:
        quoted = list(cluster.members[:_QUOTES])
        # Loading them tells the report which secrets their logs hold.
        list(material.items.only(quoted))
        lines = [_quoted(*found[key]) for key in quoted]
        title = f"{cluster.name} ({cluster.size:,} of {len(found):,} read)"
        blocks.append(Bullets(title, (*lines, f"Fix: {cluster.fix}")))
    if rest := clusters[_PROBLEMS:]:
        blocks.append(Paragraph(f"Not listed: {count(len(rest), 'rarer cause')}.", "note"))
    return blocks


def _quoted(source: str, by: str, task: str, message: int | None, quote: str) -> str:
    place = f"Task {shorten(task, 60)}" + f", message {message}" * (message is not None)
    return f"{place}{f': “{quote}”' * bool(quote)}. Read by {reader_of(source, by)}."


def by_run(material: Material) -> list[AnyBlock]:
    """The problems that are made of readings, run beside run."""
    read = {run.run: run.read for run in material.overview.runs if run.read}
    if not read:
        return []
    rows = []
    for cluster in [one for one in material.ranking.clustering.clusters if one.read][:_PROBLEMS]:
        sizes = {share.run: share.size for share in cluster.runs}
        cells = (f"{sizes.get(r, 0):,} of {read[r]:,}" if r in read else "–" for r in material.runs)
        name = span(cluster.name, PageLink("clusters", parameters={"cluster": cluster.id}))
        rows.append((name, *cells))
    note = "Of each run's failures that were read. Few readings make a difference likely chance."
    columns = ("Cause", *map(material.label, material.runs))
    return [Grid("Causes that readers found", note, columns, tuple(rows))]


def offer(material: Material) -> list[AnyBlock]:
    """For a page: the three ways to read the next failures. The third is a line for a shell."""
    waiting = unread(material.selection)
    if not waiting:
        return []
    batch = waiting[:BATCH]
    where = {"ids": material.selection.workspace.save_ids(batch)}
    which = f"the next {len(batch)} of them" if waiting[BATCH:] else "them" if batch[1:] else "it"
    words = joined(
        f"No finding or reading explains {count(len(waiting), 'failure')}. To read {which}, ",
        span("read them yourself", PageLink("review", where)),
        ", ",
        span("ask the judge", PageLink("judge", where, {"rubric": "root-cause"})),
        ", or give your coding assistant this server and say “explain this run's failures”:",
    )
    return [Paragraph(words)]
