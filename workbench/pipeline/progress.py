"""How long work says where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the work done and the work in all; 0 in all if that is unknown."""


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""
