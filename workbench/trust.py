"""Leave to run the Python files that a `workbench.toml` names.

Job folders and workspaces get passed around, so such a file runs only after this user has allowed
its content on this machine. The answer is kept with the user's own settings, where no download
can put one.
"""

import os
import warnings
from collections.abc import Callable, Iterable
from hashlib import sha256
from pathlib import Path

from platformdirs import user_config_path

from workbench.errors import WorkbenchError

VARIABLE = "WORKBENCH_ALLOW_CODE"
"""Set to 1, it allows every such file for this process, as `--allow-code` does."""

_met: set[Path] = set()


def _warn(file: str) -> bool:
    warnings.warn(refusal(file), stacklevel=2)
    return False


ask: Callable[[str], bool] = _warn
"""Called once for each content that has no leave. The command line asks the user here."""


def runnable(files: Iterable[str]) -> tuple[str, ...]:
    """Those of some files that may run. The user is asked about the others, or told."""
    listed = tuple(files)
    for file in withheld(listed):
        if (mark := _mark_of(file)) not in _met:
            _met.add(mark)
            if ask(file):
                allow_code(file)
    refused = withheld(listed)
    return tuple(file for file in listed if file not in refused)


def withheld(files: Iterable[str]) -> tuple[str, ...]:
    """Those of some files that have no leave."""
    if os.environ.get(VARIABLE) == "1":
        return ()
    return tuple(file for file in files if not _mark_of(file).exists())


def allow_code(file: str | os.PathLike[str]) -> None:
    """Let a Python file that settings name run, for as long as its content stays the same."""
    mark = _mark_of(file)
    mark.parent.mkdir(parents=True, exist_ok=True)
    mark.write_text(f"{Path(file).absolute()}\n", errors="replace")


def refusal(file: str) -> str:
    """The sentence that says that a file did not run, and how to let it."""
    return (
        f"{file} did not run, because you have not allowed its content. If you trust it, run "
        "`workbench allow` on it, or add --allow-code."
    )


def _mark_of(file: str | os.PathLike[str]) -> Path:
    try:
        content = Path(file).read_bytes()
    except OSError as error:
        raise WorkbenchError(f"{file} cannot be read: {error.strerror}.") from None
    return user_config_path("trajectory-workbench") / "allowed" / sha256(content).hexdigest()
