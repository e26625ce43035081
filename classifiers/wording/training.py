"""Retrain the wording classifiers, and score them on the sentences that were held out.

    python -m classifiers.wording.training [--ngrams]

A miss is mended by adding sentences to `sentences/`, and running this.
"""

import sys
from pathlib import Path
from typing import Any, get_args

import numpy as np

from classifiers.settings import DEFAULT_MODEL, MULTILINGUAL_MODEL
from classifiers.text.embedding import Embedder
from classifiers.wording.models import BY_NGRAMS, NGRAMS, WordingModel, features, file_of, leading
from classifiers.wording.sentences import HELD_OUT, Question, labelled

# The inverse strength of the penalty.
_ON_NGRAMS, _ON_VECTORS = 40, 6
# Embeddings are to sort other languages than they learn from. That takes a strong penalty, which
# leaves the odds too even.
_SHARPER = 1.5
_NEGLIGIBLE = 0.02


def fit(question: Question, embedder: Embedder | None) -> dict[str, Any]:
    """A `WordingModel`'s arrays: on a model's embeddings or, with none, on n-grams."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    texts, labels, weights = zip(*labelled(question), strict=True)
    vectorizer = DictVectorizer()
    rows = embedder.embed(texts) if embedder else vectorizer.fit_transform(map(features, texts))
    penalty = _ON_VECTORS if embedder else _ON_NGRAMS
    # There are more ways to refuse than to confirm, which must not make a refusal the default.
    even = "balanced" if embedder or question == "result" else None
    model = LogisticRegression(C=penalty, class_weight=even, max_iter=2000)
    # To an embedding, one line's variations are all much the same sentence.
    model.fit(rows, labels, sample_weight=np.square(weights) if embedder else weights)
    learned, bias, names = model.coef_.T, model.intercept_, list[str]()
    if len(model.classes_) == 2:  # These come as the second class's odds alone.
        learned, bias = np.hstack([-learned, learned]) / 2, np.hstack([-bias, bias]) / 2
    if embedder:
        learned, bias = learned * _SHARPER, bias * _SHARPER
    else:
        kept = np.abs(learned).max(axis=1) >= _NEGLIGIBLE
        learned, names = learned[kept], vectorizer.get_feature_names_out()[kept].tolist()
    return {
        "labels": model.classes_.astype(str),
        "bias": bias,
        "weights": learned.astype(np.float16),
        "names": np.frombuffer("\n".join(names).encode(), np.uint8),
    }


def save(arrays: dict[str, Any], file: Path) -> None:
    """Write weights, so that no other process reads half of them."""
    file.parent.mkdir(parents=True, exist_ok=True)
    part = file.with_suffix(".part.npz")
    np.savez_compressed(part, **arrays)
    part.replace(file)


def score(question: Question, model: WordingModel, embedder: Embedder | None) -> str:
    """How a model does on the held-out sentences."""
    texts, labels, _ = zip(*labelled(question, HELD_OUT), strict=True)
    scores = map(model.of_vector, embedder.embed(texts)) if embedder else map(model.of_text, texts)
    said = list(map(leading, scores))
    right, unsure = sum(map(str.__eq__, labels, map(str, said))), said.count(None)
    return f"{right} right, {len(said) - right - unsure} wrong, {unsure} abstained"


def main() -> None:
    """Write the weights that are shipped. English on embeddings is scored for comparison only."""
    embedders = [] if "--ngrams" in sys.argv else [DEFAULT_MODEL, MULTILINGUAL_MODEL]
    for question in get_args(Question):
        print(f"{question}: {len(labelled(question)):,} sentences")
        for name in [NGRAMS] * (question in BY_NGRAMS) + embedders:
            embedder = None if name == NGRAMS else Embedder(name)
            arrays = fit(question, embedder)
            if name != DEFAULT_MODEL or question == "tool":
                save(arrays, file_of(question, name))
            if question in BY_NGRAMS:
                print(f"  {name}: {score(question, WordingModel(arrays), embedder)}", flush=True)


if __name__ == "__main__":
    main()
