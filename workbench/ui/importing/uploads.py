"""Putting uploaded files where the importers can read them."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile

from workbench.ui import session

_UPLOAD_FOLDER = re.compile(r"\S*?(?:^|/|\\)cache[/\\]upload-[0-9a-f]{12}[/\\]")


@contextmanager
def on_disk(files: Sequence[UploadedFile]) -> Iterator[list[str]]:
    """Yield the paths of temporary copies. The same upload always gets the same paths."""
    digest = blake2b(digest_size=6)
    for file in files:
        digest.update(file.name.encode(errors="replace"))
        digest.update(file.getvalue())
    folder = session.workspace().cache_dir / f"upload-{digest.hexdigest()}"
    try:
        yield [str(_save(file, folder, index)) for index, file in enumerate(files)]
    finally:
        shutil.rmtree(folder, ignore_errors=True)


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
