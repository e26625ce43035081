"""Read the beginning of a file, whatever its size and even if it is cut off."""

from typing import Any

from workbench.importers.containers import ZIP
from workbench.importers.entries import Item
from workbench.importers.format import Sample
from workbench.importers.limits import MEGABYTE
from workbench.importers.logfile import LogFile
from workbench.importers.spelling import respelled

_RECORDS = 50
_BYTES = MEGABYTE // 2
_RECORD_BYTES = 8 * MEGABYTE


def take_sample(file: LogFile) -> Sample:
    """Read the beginning of a file."""
    head = file.head(4096)
    if head.startswith(ZIP):
        return Sample(file, members=tuple(file.members()))
    if file.encoding() is None:
        return Sample(file)
    records: list[Any] = []
    with file.scan(limit=_RECORD_BYTES) as scanner:
        is_object, broken, complete = scanner.cursor.peek() == b"{", False, True
        for number, item in enumerate(scanner.records(), 1):
            if isinstance(item, Item):
                records.append(respelled(item.value))
            elif number == 1:
                broken = True
                if is_object and scanner.cursor.consumed > _RECORD_BYTES:
                    break
            if number == _RECORDS or (records and scanner.cursor.consumed > _BYTES):
                complete = not scanner.cursor.peek()
                break
    if broken:
        records[:0] = _outline(file)
    return Sample(file, tuple(records), complete and not broken)


def _outline(file: LogFile) -> list[Any]:
    """The first record as far as it can be read, when it is too large or is cut off."""
    with file.scan() as scanner:
        if scanner.cursor.peek() == b"[":
            scanner.cursor.advance(1)
        outline = scanner.outline()
    return [respelled(outline)] if outline else []
