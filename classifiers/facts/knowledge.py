"""What is known apart from any one trajectory: settings, compiled catalogues and vectors."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import cast

from propcache import cached_property

from classifiers.facts.schemas import Toolbox
from classifiers.findings import Effect
from classifiers.operations.effects import infer_effect
from classifiers.records import Catalogue, Tool
from classifiers.settings import DEFAULT_MODEL, Settings, Thresholds
from classifiers.text.embedding import TFIDF, Embedder, NoModel
from classifiers.text.scale import ANCHORS, SAME, Scale, scale_of
from classifiers.wording import training
from classifiers.wording.models import WEIGHTS, Scores, WordingModel, file_of, load
from classifiers.wording.sentences import Question

_CACHE_LIMIT = 4096
_ASKED = "\x02"
"""Parts a pending text from the question and the model that it is wanted for."""


class Knowledge:
    """What the facts about a trajectory are worked out with. Each piece is computed once."""

    def __init__(
        self,
        settings: Settings | None = None,
        embedder: Embedder | None = None,
        multilingual: Embedder | None = None,
    ) -> None:
        self.settings = settings or Settings()
        self.embedder = embedder or Embedder(self.settings.embedding_model)
        wanted = (
            TFIDF if self.settings.embedding_model == TFIDF else self.settings.multilingual_model
        )
        self.multilingual = multilingual or Embedder(wanted)
        self._classifiers: dict[tuple[Question, str], WordingModel] = {}
        self._toolboxes: dict[str | None, Toolbox] = {}
        self._scale: Scale | None = None
        self._cosines: dict[tuple[str, str, str], float] = {}

    @property
    def warning(self) -> str | None:
        """Why a model that was needed could not be had."""
        return self.embedder.warning or self.multilingual.warning

    def prepare(self, pending: Iterable[str]) -> None:
        """Embed what diagnoses have asked for. Only this loads a model."""
        wanted: dict[bool, dict[str, None]] = {False: {}, True: {}}
        questions: set[tuple[Question, bool]] = set()
        for request in sorted(pending):
            if request.startswith(_ASKED):
                _, question, foreign, text = request.split(_ASKED, 3)
                questions.add((cast(Question, question), bool(foreign)))
                wanted[bool(foreign)][text] = None
            else:
                wanted[False][request] = None
        for is_foreign, texts in wanted.items():
            embedder = self.embedder_for(is_foreign)
            with suppress(NoModel):  # Its warning now stops whatever asks for these texts.
                anchors = ANCHORS if texts and not is_foreign and self._is_rescaled else ()
                embedder.embed([*texts, *anchors])
                for asked in (one for one, foreign in questions if foreign == is_foreign):
                    if not self._classifier(asked, embedder):
                        self._fit(asked, embedder)

    def embedder_for(self, foreign: bool) -> Embedder:
        """The model for English text, or the one for any other."""
        return self.multilingual if foreign else self.embedder

    def scores(self, question: Question, text: str, foreign: bool) -> Scores | str:
        """A text's scores by its embedding, which are empty if there is no model to give them.

        Where that would take loading the model, the answer is what to hand to `prepare`.
        """
        embedder = self.embedder_for(foreign)
        if embedder.name == TFIDF:
            return {}
        vector, classifier = embedder.cached(text), self._classifier(question, embedder)
        if vector is None or classifier is None:
            asked = _ASKED.join(("", question, "foreign" if foreign else "", text))
            return {} if embedder.warning else asked
        return classifier.of_vector(vector)

    def _classifier(self, question: Question, embedder: Embedder) -> WordingModel | None:
        """The weights that are shipped for a model, or else those that were fitted here."""
        key = question, embedder.name
        if key not in self._classifiers:
            files = (file_of(*key, folder) for folder in (WEIGHTS, embedder.folder))
            if file := next(filter(Path.exists, files), None):
                self._classifiers[key] = load(file)
        return self._classifiers.get(key)

    def _fit(self, question: Question, embedder: Embedder) -> None:
        arrays = training.fit(question, embedder)
        self._classifiers[question, embedder.name] = WordingModel(arrays)
        with suppress(OSError):  # The cache only saves time.
            training.save(arrays, file_of(question, embedder.name, embedder.folder))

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
        scale = self.scale()
        if one is None or other is None or scale is None:
            return None
        return round(float(scale(one @ other)), 3)

    def scale(self) -> Scale | None:
        """From the model's cosines to those that the thresholds assume; None until `prepare`."""
        if not self._is_rescaled:
            return SAME
        if self._scale is None:
            vectors = [
                found for text in ANCHORS if (found := self.embedder.cached(text)) is not None
            ]
            self._scale = scale_of(vectors) if len(vectors) == len(ANCHORS) else None
        return self._scale

    @cached_property
    def _is_rescaled(self) -> bool:
        """Thresholds that a user has set are cosines of the model that the user chose."""
        chosen = self.embedder.name not in (DEFAULT_MODEL, TFIDF)
        return chosen and self.settings.thresholds == Thresholds()
