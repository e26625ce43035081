"""The default model's export gives the model's own vectors, and its absence is found out once."""

import os
import socket
import subprocess
import sys
import threading

import numpy as np

from classifiers.settings import DEFAULT_MODEL
from classifiers.text.embedding import Embedder

TEXTS = ["Renew a loan.", "", "  Überweisung für 顾客 №4  ", "search books. " * 300, "x"]
EMBED = (
    "import sys; from classifiers.text.embedding import Embedder; e = Embedder(); "
    "from classifiers.facts.knowledge import Knowledge; "
    "Knowledge(embedder=e).prepare(['a text']); print(e.name, 'torch' in sys.modules, e.warning)"
)


def embed_in_new_process(**variables):
    command = [sys.executable, "-c", EMBED]
    return subprocess.check_output(command, env=os.environ | variables, text=True)


def test_vectors_are_those_of_sentence_transformers(tmp_path, monkeypatch):
    from sentence_transformers import SentenceTransformer

    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path))
    theirs = SentenceTransformer(DEFAULT_MODEL).encode(TEXTS, normalize_embeddings=True)
    np.testing.assert_allclose(Embedder().embed(TEXTS), theirs, atol=1e-5)


def test_the_default_model_runs_without_torch(tmp_path):
    assert embed_in_new_process(WORKBENCH_CACHE=str(tmp_path)) == f"{DEFAULT_MODEL} False None\n"


def test_a_hub_that_hangs_up_is_asked_once(tmp_path):
    asked = []
    with socket.create_server(("127.0.0.1", 0)) as hub:

        def hang_up():
            while True:
                try:
                    asked.append(hub.accept()[0].close())
                except OSError:
                    return

        threading.Thread(target=hang_up, daemon=True).start()
        variables = {
            "WORKBENCH_CACHE": str(tmp_path),
            "HF_HUB_CACHE": str(tmp_path / "models"),
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}",
            "NO_PROXY": "127.0.0.1",
        }
        said = [embed_in_new_process(**variables) for _ in range(2)]
    assert all(
        line.startswith(f"{DEFAULT_MODEL} False") and "cannot be reached" in line for line in said
    )
    assert len(asked) == 1
