"""Would a retriever find the needed tools? Rank each task's catalogue against its request."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from classifiers.records import Catalogue, Record
from classifiers.text.embedding import NoModel, tool_text
from workbench.analysis.statistics import wilson
from workbench.analysis.tools.catalogue import embed_distinct
from workbench.pipeline.progress import Progress
from workbench.store.selection import Selection

KS = (1, 3, 5, 10, 20)
ALL_TASKS = "all"

_MOST_TASKS = 1000

# A task counts once however many runs tried it, with the largest catalogue that any was offered.
_TASKS = """
    SELECT suite, task_id, request, catalogue, wording, tools, trajectory_id FROM trajectories
    JOIN (SELECT trajectory_id, list_sort(list(DISTINCT tool)) AS tools FROM expected GROUP BY 1)
        USING (trajectory_id)
    JOIN (SELECT unnest($keys::VARCHAR[]) AS catalogue, unnest($sizes::INT[]) AS offered)
        USING (catalogue)
    LEFT JOIN (SELECT trajectory_id, value AS wording FROM metadata WHERE key = 'wording')
        USING (trajectory_id)
    WHERE request != '' AND offered > 1
    QUALIFY row_number() OVER (PARTITION BY suite, task_id ORDER BY offered DESC, position) = 1
    ORDER BY md5(suite || task_id)
"""


class Ranked(Record, frozen=True):
    """One task."""

    trajectory_id: str
    """One attempt at it."""
    wording: str | None
    """Its `wording` metadata, such as `simple` or `hard`."""
    offered: int
    """Distinct names in its catalogue."""
    ranks: dict[str, int | None]
    """Each tool of its reference, with its rank from 1; None if the catalogue lacks it."""

    def missed(self, k: int) -> list[str]:
        """The needed tools that are not among the first `k`."""
        return [tool for tool, rank in self.ranks.items() if rank is None or rank > k]


class MissedTool(Record, frozen=True):
    """A tool that retrieval overlooks."""

    tool: str
    """Its name."""
    needed: int
    """Tasks that need it."""
    members: tuple[str, ...]
    """One attempt at each task for which it was not retrieved."""
    absent: int
    """How many of those have no such tool in their catalogue."""


class Retrieval(Record, frozen=True):
    """The ranks of the needed tools, for every task with a reference and a catalogue."""

    tasks: tuple[Ranked, ...]
    """The tasks, or a sample of them."""
    eligible: int
    """How many there were before sampling."""
    embedder: str
    """The embedder that ranked the tools."""
    warning: str | None = None
    """Why the chosen embedding model was not used."""

    def groups(self) -> dict[str, list[Ranked]]:
        """All the tasks, and then those of each wording, the simple ones first."""
        groups: dict[str, list[Ranked]] = defaultdict(list)
        for task in sorted(
            self.tasks, key=lambda task: (task.wording != "simple", task.wording or "")
        ):
            groups[ALL_TASKS].append(task)
            if task.wording not in (None, ALL_TASKS):
                groups[str(task.wording)].append(task)
        return dict(groups)

    def most_missed(self, k: int) -> list[MissedTool]:
        """The tools that are not among the first `k`, the most often missed first."""
        needed = Counter(tool for task in self.tasks for tool in task.ranks)
        misses: dict[str, list[Ranked]] = defaultdict(list)
        for task in self.tasks:
            for tool in task.missed(k):
                misses[tool].append(task)
        found = [
            MissedTool(
                tool,
                needed[tool],
                tuple(task.trajectory_id for task in tasks),
                sum(task.ranks[tool] is None for task in tasks),
            )
            for tool, tasks in misses.items()
        ]
        return sorted(found, key=lambda missed: (-len(missed.members), missed.tool))


def retrieval_rate(tasks: Sequence[Ranked], k: int) -> float:
    """The mean share of a task's distinct needed tools that are among the first `k`."""
    return fmean(1 - len(task.missed(k)) / len(task.ranks) for task in tasks)


def retrieval_interval(tasks: Sequence[Ranked], k: int) -> tuple[float, float] | None:
    """Wilson's 95% interval for that rate, which errs wide where tasks need several tools."""
    return wilson(retrieval_rate(tasks, k) * len(tasks), len(tasks))


def chance_rate(tasks: Sequence[Ranked], k: int) -> float:
    """The rate that picking `k` tools at random would have."""
    return fmean(min(k / task.offered, 1) for task in tasks)


def rank_tools(selection: Selection, progress: Progress | None = None) -> Retrieval:
    """Embed each task's first user message, and rank its catalogue's tools by their cosine."""
    catalogues = selection.snapshot.catalogues()
    sizes = [len({tool.name for tool in one.tools}) for one in catalogues.values()]
    eligible = selection.rows(_TASKS, {"keys": list(catalogues), "sizes": sizes})
    rows = [row[2:] for row in eligible[:_MOST_TASKS]]
    used = {key for _, key, *_ in rows}
    texts = [tool_text(tool) for key in used for tool in catalogues[key].tools]
    embedder = selection.workspace.context.embedder
    try:
        vectors = embed_distinct([*texts, *(request for request, *_ in rows)], embedder, progress)
    except NoModel:
        rows = []
    tasks = []
    for request, key, wording, needed, trajectory_id in rows:
        ranks = _ranks(vectors[request], catalogues[key], vectors)
        tasks.append(Ranked(trajectory_id, wording, len(ranks), {n: ranks.get(n) for n in needed}))
    return Retrieval(tuple(tasks), len(eligible), embedder.name, embedder.warning)


def _ranks(
    request: np.ndarray, catalogue: Catalogue, vectors: Mapping[str, np.ndarray]
) -> dict[str, int]:
    """Each name's rank, by its closest definition."""
    cosines = np.stack([vectors[tool_text(tool)] for tool in catalogue.tools]) @ request
    order = dict.fromkeys(catalogue.tools[i].name for i in np.argsort(-cosines, kind="stable"))
    return {name: rank for rank, name in enumerate(order, 1)}
