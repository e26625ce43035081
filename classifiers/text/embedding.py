"""Embed texts with a sentence-transformers model, behind a disk cache, or with TF-IDF."""

import os
import sqlite3
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from classifiers.records import Tool
from classifiers.settings import DEFAULT_MODEL
from classifiers.text.encoders import Encoder, load_encoder
from classifiers.text.words import name_words, topic_words

TFIDF = "tfidf"

_MEMORY_LIMIT = 50_000
_MODELS: dict[str, Encoder] = {}
_MODEL_LOCK = threading.Lock()


def tool_text(tool: Tool) -> str:
    """What stands for a tool's meaning: the words of its name, and its description."""
    return f"{' '.join(name_words(tool.name))}. {tool.description[:400]}".strip()


def cache_folder() -> Path:
    """Where what only saves time is kept, for all workspaces."""
    return Path(os.environ.get("WORKBENCH_CACHE") or user_cache_path("trajectory-workbench"))


class NoModel(Exception):
    """The embedding model cannot be had. The message says why."""


class Embedder:
    """Unit vectors for texts. The model is imported only when a text is not in the cache.

    Attributes:
        name: The model, or `tfidf` for none.
        warning: Why the model could not be had, for the user; None if it could.
        folder: Where its vectors are cached.
    """

    def __init__(self, model_name: str = DEFAULT_MODEL, warning: str | None = None) -> None:
        self.name = model_name
        self.warning = warning
        self.folder = cache_folder()
        self._file = self.folder / "vectors.sqlite"
        self._vectors: dict[str, np.ndarray] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Embedder, (self.name, self.warning)

    def cached(self, text: str) -> np.ndarray | None:
        """A text's vector if it is at hand, without loading the model."""
        if text not in self._vectors:
            self._recall([text])
        return self._vectors.get(text)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """A row for each text, or `NoModel`. TF-IDF rows can be compared only within one call."""
        if not texts:
            return np.zeros((0, 1), dtype=np.float32)
        if self.name == TFIDF:
            return _tfidf(texts)
        self._recall(list(dict.fromkeys(texts)))
        self._encode([text for text in dict.fromkeys(texts) if text not in self._vectors])
        return np.stack([self._vectors[text] for text in texts])

    def _recall(self, texts: list[str]) -> None:
        if len(self._vectors) > _MEMORY_LIMIT:
            self._vectors = {}
        wanted = [text for text in texts if text not in self._vectors]
        if not wanted or not self._file.exists():
            return
        # The cache only saves time, so one that is damaged or locked counts as a miss.
        with suppress(sqlite3.Error), closing(sqlite3.connect(self._file, timeout=30)) as cache:
            for text in wanted:
                query = "SELECT vector FROM vectors WHERE key = ?"
                if row := cache.execute(query, (self._key(text),)).fetchone():
                    self._vectors[text] = np.frombuffer(row[0], dtype=np.float32)

    def _encode(self, texts: list[str]) -> None:
        if not texts:
            return
        with _MODEL_LOCK:
            try:
                if self.name not in _MODELS:
                    _MODELS[self.name] = load_encoder(self.name, self.folder)
            except Exception as error:  # The hub, the disk and torch each fail in their own ways.
                cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
                self.warning = (
                    f"The embedding model {self.name} could not be loaded ({cause}). "
                    "What needs it is not checked."
                )
                raise NoModel(self.warning) from error
            self.warning = None
            rows = _MODELS[self.name](texts)
        self._vectors.update(zip(texts, np.asarray(rows, dtype=np.float32), strict=True))
        with suppress(sqlite3.Error, OSError):
            self._remember(texts)

    def _remember(self, texts: list[str]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        rows = [(self._key(text), self._vectors[text].tobytes()) for text in texts]
        with closing(sqlite3.connect(self._file, timeout=30)) as cache, cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    def _key(self, text: str) -> bytes:
        return blake2b(f"{self.name}\0{text}".encode(errors="replace"), digest_size=16).digest()


def _tfidf(texts: Sequence[str]) -> np.ndarray:
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(
        analyzer=lambda text: sorted(topic_words(text)) or [text],
        max_features=4096,
        dtype=np.float32,
    )
    return np.asarray(vectorizer.fit_transform(texts).toarray())
