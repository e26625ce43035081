"""Read and check tool catalogues by themselves, for what invites mistakes. This needs no run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import numpy as np

from classifiers.engine.context import Context
from classifiers.facts.schemas import ToolSchema
from classifiers.records import Catalogue, Record, Tool
from classifiers.text.embedding import TFIDF, Embedder, NoModel, tool_text
from classifiers.text.scale import SAME, Scale
from workbench.pipeline.progress import Progress
from workbench.store.filters import Filter
from workbench.store.selection import Selection

_MOST_TOOLS = 2000

_BATCH = 64


class Parameter(Record, frozen=True):
    """One top-level parameter of a tool."""

    name: str
    """Its name."""
    type: str
    """Its type, with its allowed values if they are listed; empty if not declared."""
    required: bool
    """Whether every call must pass it."""
    description: str
    """What the model was told about it."""


def parameters_of(tool: Tool) -> tuple[Parameter, ...]:
    """A tool's parameters, in the order of its schema."""
    signature = ToolSchema(tool)
    found = []
    for name, schema in signature.properties.items():
        declared = schema if isinstance(schema, dict) else {}
        description = str(declared.get("description") or "").strip()
        found.append(Parameter(name, _type(declared), name in signature.required, description))
    return tuple(found)


def telling_parameters(tool: Tool, other: Tool) -> tuple[str, ...]:
    """The parameters that the other tool lacks, or has with another type or necessity."""
    theirs = {(one.name, one.type, one.required) for one in parameters_of(other)}
    return tuple(
        one.name for one in parameters_of(tool) if (one.name, one.type, one.required) not in theirs
    )


def _type(schema: dict[str, object]) -> str:
    declared = schema.get("enum") or schema.get("type") or ""
    return " | ".join(map(str, declared)) if isinstance(declared, list) else str(declared)


class LookAlike(Record, frozen=True):
    """Two tools of one catalogue that read much the same."""

    first: Tool
    """One of them."""
    second: Tool
    """The other."""
    similarity: float
    """The cosine between the embeddings of their names and descriptions."""


class Gap(Record, frozen=True):
    """Something that a definition fails to tell the model."""

    tool: str
    """The tool's name."""
    problem: str
    """What is lacking. It may name parameters from the catalogue."""


class CatalogueCheck(Record, frozen=True):
    """What was found in some catalogues."""

    tools: int
    """Distinct definitions that were checked."""
    unchecked: int
    """Catalogues that were left out, the least used, to keep the embedding short."""
    look_alikes: tuple[LookAlike, ...]
    """The most alike first."""
    gaps: tuple[Gap, ...]
    """Missing descriptions and names with several definitions."""
    embedder: str
    """The embedder that compared the tools."""
    warning: str | None = None
    """Why the chosen embedding model was not used."""


def catalogues_of(selection: Selection) -> list[Catalogue]:
    """The selection's catalogues, the most used first; with no filter, unused ones too."""
    known = selection.snapshot.catalogues()
    query = "SELECT catalogue FROM trajectories GROUP BY 1 ORDER BY count(*) DESC, 1"
    used = {key: known[key] for (key,) in selection.rows(query) if key in known}
    return list((used | known if selection.filter == Filter() else used).values())


def check_catalogues(
    catalogues: Iterable[Catalogue], context: Context, progress: Progress | None = None
) -> CatalogueCheck:
    """Find look-alike pairs within each catalogue, and descriptions that are missing."""
    checked: list[Catalogue] = []
    texts: set[str] = set()
    unchecked = 0
    for catalogue in catalogues:
        if len(texts) >= _MOST_TOOLS:
            unchecked += 1
            continue
        checked.append(catalogue)
        texts.update(map(tool_text, catalogue.tools))
    compared = (tool_text(tool) for one in checked if len(one.tools) > 1 for tool in one.tools)
    threshold, pairs = context.settings.thresholds.similar, []
    with suppress(NoModel):  # The check then carries the embedder's warning.
        vectors = embed_distinct(compared, context.embedder, progress)
        context.prepare(list(vectors)[:1])
        scale = context.scale() or SAME
        pairs = [pair for one in checked for pair in _look_alikes(one, vectors, scale, threshold)]
    closest: dict[tuple[str, str], LookAlike] = {}
    for pair in sorted(
        pairs, key=lambda pair: (-pair.similarity, pair.first.name, pair.second.name)
    ):
        closest.setdefault((pair.first.name, pair.second.name), pair)
    return CatalogueCheck(
        tools=len(texts),
        unchecked=unchecked,
        look_alikes=tuple(closest.values()),
        gaps=tuple(dict.fromkeys(gap for one in checked for gap in _gaps(one))),
        embedder=context.embedder.name,
        warning=context.embedder.warning,
    )


def _look_alikes(
    catalogue: Catalogue, vectors: Mapping[str, np.ndarray], scale: Scale, threshold: float
) -> Iterator[LookAlike]:
    tools = sorted(catalogue.tools, key=lambda tool: tool.name)
    if len(tools) < 2:
        return
    rows = np.stack([vectors[tool_text(tool)] for tool in tools])
    cosines = scale(rows @ rows.T)
    for one, other in np.argwhere(np.triu(cosines >= threshold, 1)):
        if tools[one].name != tools[other].name:
            yield LookAlike(tools[one], tools[other], round(float(cosines[one, other]), 3))


def _gaps(catalogue: Catalogue) -> Iterator[Gap]:
    versions = Counter(name for name, _ in {(tool.name, repr(tool)) for tool in catalogue.tools})
    for tool in catalogue.tools:
        if not tool.description.strip():
            yield Gap(tool.name, "It has no description.")
        if bare := [one.name for one in parameters_of(tool) if not one.description]:
            yield Gap(tool.name, f"No description for {', '.join(bare)}.")
        if versions[tool.name] > 1:
            yield Gap(tool.name, f"The name has {versions[tool.name]} different definitions.")


def embed_distinct(
    texts: Iterable[str], embedder: Embedder, progress: Progress | None = None
) -> dict[str, np.ndarray]:
    """A vector for each distinct text. All of them can be compared with one another."""
    distinct = sorted(set(texts), key=lambda text: (len(text), text))
    # The batches only fill the cache: TF-IDF needs all the texts in the one last call.
    for start in range(0, len(distinct), _BATCH):
        if progress and embedder.name != TFIDF:
            progress("Embedding", start, len(distinct))
            embedder.embed(distinct[start : start + _BATCH])
    return dict(zip(distinct, embedder.embed(distinct), strict=True))
