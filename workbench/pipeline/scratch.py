"""A workspace that lasts for one piece of work, so that analysing stores nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from workbench.config import DEFAULT_WORKSPACE
from workbench.store.workspace import Workspace


@contextmanager
def scratch_workspace(like: Path = DEFAULT_WORKSPACE) -> Iterator[Workspace]:
    """An empty workspace with the settings that another has, or would have if it were made."""
    with TemporaryDirectory(prefix="workbench-", ignore_cleanup_errors=True) as folder:
        yield Workspace(folder, Workspace(like).settings_file)
