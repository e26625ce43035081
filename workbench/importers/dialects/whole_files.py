"""Read a file whose records together make one trajectory."""

from collections.abc import Callable, Iterator
from typing import Any

from classifiers.records import Trajectory
from workbench.importers.entries import BadRecord, Entry
from workbench.importers.format import attempt
from workbench.importers.logfile import LogFile


def whole_file(file: LogFile, parse: Callable[[list[Any]], Trajectory]) -> Iterator[Entry]:
    """Parse all of a file's readable records at once, and report the others."""
    values = []
    for item in file.items():
        if isinstance(item, BadRecord):
            yield item
        else:
            values.append(item.value)
    yield attempt(file, 1, parse, values)
