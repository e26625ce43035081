"""Read the beginning of a file, whatever its size and even if it is cut off."""

from dataclasses import dataclass
from typing import Any

from workbench.importers.base.entries import Item
from workbench.importers.base.limits import MEGABYTE
from workbench.importers.files.containers import ZIP
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.spelling import respelled

_RECORDS = 50
_BYTES = MEGABYTE // 2
_RECORD_BYTES = 8 * MEGABYTE


@dataclass(frozen=True, eq=False)
class Sample:
    """The beginning of a file, from which its format is told."""

    file: LogFile
    """The file itself."""
    records: tuple[Any, ...] = ()
    """Its first values, as `file.items()` gives them. A very large one is cut short."""
    complete: bool = False
    """Whether those are all of its values."""
    members: tuple[str, ...] = ()
    """For a zip, the names in it."""

    @property
    def objects(self) -> list[dict[str, Any]]:
        """The records that are JSON objects."""
        return [record for record in self.records if isinstance(record, dict)]

    @property
    def first(self) -> dict[str, Any]:
        """The first JSON object, or an empty one."""
        return next(iter(self.objects), {})

    def has(self, *keys: str) -> bool:
        """Whether any of the records has all these keys."""
        return any(all(key in record for key in keys) for record in self.objects)


def take_sample(file: LogFile) -> Sample:
    """Read the beginning of a file."""
    if (whole := file.lone_object()) is not None:
        return Sample(file, (whole,), complete=True)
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
