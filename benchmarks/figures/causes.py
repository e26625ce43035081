"""Whether general rules find what is known to be wrong with one run of the office tasks."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures.corpora import LOGS, Corpora
from workbench.analysis.causes.caps import capped_results
from workbench.analysis.causes.contrasts import contrasts
from workbench.analysis.causes.suspects import suspect_references
from workbench.pipeline.importing import import_logs
from workbench.store.filters import Filter
from workbench.store.workspace import Workspace

RUN = "gpt-4_all"
ROOT_CAUSES = """
    SELECT mode, kind, coalesce(evidence ->> 'offset', '') AS detail, count(*)
    FROM findings JOIN trajectories USING (trajectory_id)
    WHERE is_root AND NOT outcome GROUP BY ALL ORDER BY 4 DESC LIMIT 6
"""


def report(corpora: Corpora) -> Iterator[str]:
    """Root causes, suspect references, contrasts and caps, with all the runs imported."""
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch) / "workspace")
        import_logs(workspace, [str(corpora.data / LOGS["office"][0])], corpora.options("office"))
        selection = workspace.snapshot().select(Filter(runs=(RUN,)))
        yield f"office, run {RUN}"
        yield "  commonest root causes"
        for mode, kind, detail, count in selection.rows(ROOT_CAUSES):
            yield f"    {count} {mode} {kind} {detail}"
        yield "  suspect references"
        for suspect in suspect_references(selection):
            yield f"    {len(suspect.members)} failures: {suspect.summary}"
        yield "  strongest contrasts"
        yield from (f"    {contrast.summary}" for contrast in contrasts(selection).found[:5])
        yield "  capped results"
        yield from (f"    {cap.summary}" for cap in capped_results(selection))
