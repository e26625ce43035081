"""What detectors share across trajectories: settings, compiled catalogues and vectors."""

from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Any

import msgspec

from classifiers.detectors.base import Detector
from classifiers.detectors.registry import DETECTORS
from classifiers.effects import infer_effect
from classifiers.embedding import TFIDF, Embedder
from classifiers.findings import Effect
from classifiers.plugins import Plugins, load_plugins
from classifiers.records import Catalogue, Tool
from classifiers.schemas import Toolbox
from classifiers.settings import Settings
from classifiers.taxonomy import MODES, Mode

_CACHE_LIMIT = 4096


class Context:
    """The setting in which trajectories are diagnosed. It can be sent to another process."""

    def __init__(self, settings: Settings | None = None, embedder: Embedder | None = None) -> None:
        self.settings = settings or Settings()
        self.embedder = embedder or Embedder(self.settings.embedding_model)
        self._toolboxes: dict[str | None, Toolbox] = {}
        self._cosines: dict[tuple[str, str, str], float] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Context, (self.settings, Embedder(self.embedder.name))

    @cached_property
    def plugins(self) -> Plugins:
        """The user's own detectors, and those that failed to load."""
        return load_plugins(self.settings.detectors)

    @cached_property
    def detectors(self) -> tuple[Detector, ...]:
        """Ours, then the user's."""
        return DETECTORS + self.plugins.detectors

    @cached_property
    def modes(self) -> dict[str, Mode]:
        """Every mode that a detector may report."""
        return MODES | self.plugins.modes

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever stored findings would: with the settings or any detector's code."""
        digest = blake2b(msgspec.json.encode(self.settings, order="sorted"), digest_size=10)
        for source in sorted(Path(__file__).parent.rglob("*.py")):
            digest.update(source.read_bytes())
        digest.update(self.plugins.fingerprint.encode())
        return digest.hexdigest()

    def effect(self, name: str, tool: Tool | None = None) -> tuple[Effect, str]:
        """A tool's effect, and in words where that came from."""
        return infer_effect(name, tool, self.settings.effects)

    def toolbox(self, catalogue: Catalogue | None) -> Toolbox:
        """A catalogue, compiled once."""
        key = catalogue.key if catalogue else None
        if (toolbox := self._toolboxes.get(key)) is None:
            if len(self._toolboxes) >= _CACHE_LIMIT:
                self._toolboxes.clear()
            toolbox = self._toolboxes[key] = Toolbox(catalogue)
        return toolbox

    def cosine(self, first: str, second: str) -> float | None:
        """How close two texts are; None if that would take loading the model."""
        key = self.embedder.name, first, second
        if (cosine := self._cosines.get(key)) is None:
            if (cosine := self._measure(first, second)) is None:
                return None
            if len(self._cosines) >= 16 * _CACHE_LIMIT:
                self._cosines.clear()
            self._cosines[key] = cosine
        return cosine

    def _measure(self, first: str, second: str) -> float | None:
        if self.embedder.name == TFIDF:
            rows = self.embedder.embed([first, second])
            # Shared words give lower cosines than shared meaning. The root puts them on the
            # scale that the thresholds assume.
            return round(float(rows[0] @ rows[1]) ** 0.5, 3)
        one, other = self.embedder.cached(first), self.embedder.cached(second)
        return None if one is None or other is None else round(float(one @ other), 3)
