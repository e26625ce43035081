"""One trajectory's questions about meaning, and which of them are still open."""

from propcache import cached_property

from classifiers.facts.knowledge import Knowledge
from classifiers.records import Trajectory
from classifiers.text.embedding import NoModel
from classifiers.text.language import READABLE, in_other_script, language_spoken
from classifiers.wording.models import BY_NGRAMS, LONGEST, Scores, leading, read
from classifiers.wording.sentences import Question

_PLAINLY = 0.7


class Meanings:
    """Asks by meaning. A vector that is not at hand is listed in `pending`, and never computed."""

    def __init__(self, trajectory: Trajectory, knowledge: Knowledge) -> None:
        self._trajectory, self._knowledge = trajectory, knowledge
        self.pending: set[str] = set()
        self.embedder: str | None = None
        """The model whose vectors were used."""
        self.unread = False
        """True once a text in another language was met that no model could read."""

    @cached_property
    def language(self) -> str:
        """The language of the conversation."""
        return language_spoken(self._trajectory.messages)

    def is_foreign(self, text: str) -> bool:
        """Whether a text may be in another language than English."""
        return in_other_script(text) or self.language != "en"

    def closeness(self, first: str, second: str) -> float:
        """The cosine between two texts. Raises `NoModel` where it cannot be had."""
        embedder, cosine = self._knowledge.embedder, self._knowledge.cosine(first, second)
        if cosine is None and embedder.warning:
            raise NoModel(embedder.warning)
        self.embedder = self.embedder or embedder.name
        if cosine is None:
            self.pending.update((first, second))
        return cosine or 0.0

    def scores(self, question: Question, text: str) -> Scores:
        """Each class's probability; none where they cannot be had yet, or at all."""
        foreign = self.is_foreign(text)
        if question in BY_NGRAMS:
            plain = read(question, text[:LONGEST])
            # The n-grams know the commonest refusals of other languages too.
            if not foreign or plain.get("failed", 0) >= _PLAINLY:
                return plain
        if foreign and self.language not in READABLE:
            self.unread = True
            return {}
        scores = self._knowledge.scores(question, text[:LONGEST], foreign)
        if isinstance(scores, str):
            self.pending.add(scores)
            return {}
        if scores:
            self.embedder = self.embedder or self._knowledge.embedder_for(foreign).name
        self.unread |= foreign and not scores
        return scores

    def kind(self, question: Question, text: str, at_least: float = 0.4) -> str | None:
        """The class that a text belongs to, if one stands out."""
        return leading(self.scores(question, text), at_least)
