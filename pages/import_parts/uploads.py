"""Putting uploaded files where the importers can read them."""

import re
import shutil
import weakref
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from workbench.ui import session

_UPLOAD_FOLDER = re.compile(r"\S*?(?:^|/|\\)cache[/\\]upload-[0-9a-f]{12}[/\\](?:uploads[/\\])?")
_EMPTIED = "uploads-emptied"


class _Copies:
    """Files on disk, removed when the upload is, or when its session or the server ends."""

    def __init__(self, files: Sequence[UploadedFile]) -> None:
        digest = blake2b(digest_size=6)
        for file in files:
            digest.update(file.name.encode(errors="replace"))
            digest.update(file.getvalue())
        # The same upload gets the same paths, so the import knows that it has read it before.
        self.folder = session.workspace().cache_dir / f"upload-{digest.hexdigest()}"
        shutil.rmtree(self.folder, ignore_errors=True)
        self.ids = [file.file_id for file in files]
        self.paths = [
            str(_save(file, self.folder / "uploads", index)) for index, file in enumerate(files)
        ]
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)


def uploader(label: str, key: str, help: str | None = None) -> list[str]:
    """Draw an upload box, and return the paths of temporary copies of what is in it."""
    box = f"{key}-{emptied()}"
    with st.container(key=key):
        files = st.file_uploader(label, accept_multiple_files=True, key=box, help=help) or []
    slot = f"{key}-copies"
    if slot in st.session_state and not _holds(st.session_state[slot], files):
        del st.session_state[slot]
    if files and slot not in st.session_state:
        st.session_state[slot] = _Copies(files)
    return st.session_state[slot].paths if files else []


def empty_boxes() -> None:
    """Take the files out of every upload box, so that none goes with a later import unseen."""
    st.session_state[_EMPTIED] = emptied() + 1


def emptied() -> int:
    """How often the boxes were emptied. A widget with this in its key is emptied with them."""
    return int(st.session_state.get(_EMPTIED, 0))


def _holds(copies: _Copies, files: Sequence[UploadedFile]) -> bool:
    return copies.ids == [file.file_id for file in files] and copies.folder.exists()


def _save(file: UploadedFile, folder: Path, index: int) -> Path:
    # The name comes from the browser, so only its last part is trusted.
    name = re.split(r"[/\\]", file.name.replace("\0", ""))[-1].lstrip(".")[-120:] or "upload"
    path = folder / name if not (folder / name).exists() else folder / str(index) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(file.getvalue())
    return path


def as_named(words: str) -> str:
    """Text in which each temporary copy is called by the name that it was uploaded under."""
    return _UPLOAD_FOLDER.sub("", words.replace(str(session.workspace().path), ""))
