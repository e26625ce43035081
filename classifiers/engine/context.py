"""What a diagnosis runs with: the shared knowledge, and the detectors."""

from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from propcache import cached_property

from classifiers.attempts.work import short_hash
from classifiers.detectors.base import Detector
from classifiers.detectors.registry import MODES
from classifiers.engine.plugins import Plugins, load_plugins
from classifiers.facts.knowledge import Knowledge
from classifiers.settings import Rule
from classifiers.taxonomy import Mode


class Context(Knowledge):
    """The setting in which trajectories are diagnosed. It can be sent to another process."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Context, (self.settings, self.embedder, self.multilingual)

    @cached_property
    def plugins(self) -> Plugins:
        """The user's own detectors, and those that failed to load."""
        return load_plugins(self.settings.detectors)

    @cached_property
    def declared(self) -> dict[str, tuple[str, Detector | Rule]]:
        """The user's own detectors and rules by name, each after its version."""
        version = self.plugins.fingerprint
        custom = {one.name: (version, one) for one in self.plugins.detectors}
        return custom | {f"rule {one.id}": (short_hash(one), one) for one in self.settings.rules}

    @cached_property
    def modes(self) -> dict[str, Mode]:
        """Every mode that a detector may report."""
        return MODES | self.plugins.modes

    @cached_property
    def version(self) -> str:
        """The built-in detectors' version: their code, and the settings that they read."""
        observing = replace(self.settings, muted=(), rules=(), detectors=())
        return short_hash((observing, _code_version()))


@cache
def _code_version() -> str:
    digest = blake2b(digest_size=10)
    for source in sorted(Path(__file__).parents[1].rglob("*")):
        if source.suffix in (".py", ".npz"):
            digest.update(source.read_bytes())
    return digest.hexdigest()
