"""A workspace that lasts for one piece of work, so that analysing stores nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from workbench.config import find_settings
from workbench.store.workspace import Workspace


@contextmanager
def scratch_workspace(like: Path | None = None) -> Iterator[Workspace]:
    """An empty workspace with the settings of another, or else those of the working folder."""
    with TemporaryDirectory(prefix="workbench-", ignore_cleanup_errors=True) as folder:
        yield Workspace(folder, find_settings(like))
