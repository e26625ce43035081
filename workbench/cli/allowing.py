"""`workbench allow`, and the question that a terminal asks before a file of Python runs."""

import sys
import threading
from pathlib import Path
from typing import Annotated

import typer

from workbench import trust


def allow(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Python files.")],
) -> None:
    """Let Python files that a workbench.toml names run, until their content changes.

    In CI, add --allow-code to any command instead.
    """
    from workbench.cli.terminal import plain

    for file in files:
        trust.allow_code(file)
        print(plain(f"Allowed {file}."))


def ask(file: str) -> bool:
    """Ask whoever is at the terminal whether a file may run. With nobody there, it does not."""
    from workbench.cli.terminal import err, plain

    # A page's script has its own thread, and its reader is not at the terminal.
    is_command = threading.current_thread() is threading.main_thread()
    question = plain(f"The settings name {file}, which would run as you. Allow its content?")
    if is_command and sys.stdin.isatty() and err.is_terminal and typer.confirm(question, err=True):
        return True
    err.print(plain(f"Warning: {trust.refusal(file)}"))
    return False
