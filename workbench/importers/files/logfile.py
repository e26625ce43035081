"""A file to import, wherever it lies and however it was saved."""

import io
import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec
from msgspec.structs import replace

from classifiers.records import Record
from workbench.importers.base import limits
from workbench.importers.base.entries import BadRecord, Item, RecordError
from workbench.importers.base.limits import MEGABYTE
from workbench.importers.files import encodings
from workbench.importers.files.containers import FileError, open_bytes, open_zip
from workbench.importers.files.cursor import Cursor
from workbench.importers.files.decoding import NOT_STRICT
from workbench.importers.files.scanning import Scanner
from workbench.importers.files.spelling import respelled

_DECODE = msgspec.json.Decoder().decode
_OPENING_ITEMS = 8
_PACKED_SUFFIXES = (".gz", ".gzip", ".zst", ".zstd")


class Part(Record, frozen=True):
    """A stretch of a file that begins and ends between records."""

    start: int
    """Its first byte."""
    end: int | None
    """The byte after its last; None for the rest of the file."""
    line: int
    """The line that it starts on."""
    in_array: bool
    """Whether it starts among the elements of an array."""


class LogFile(Record, frozen=True):
    """A file on disk or in a zip. Reading it hides its compression and its encoding."""

    path: str
    """The file on disk."""
    inner: tuple[str, ...] = ()
    """The member's name in each zip on the way to it."""
    part: Part | None = None
    """The stretch that `items` reads; None for all."""

    @property
    def label(self) -> str:
        """What messages call it."""
        return _readable("/".join((self.path, *self.inner)))

    @property
    def parts(self) -> tuple[str, ...]:
        """The names on its absolute path, through any archives."""
        return _parts(self.path, self.inner, "" if self.path[:1] == "/" else os.getcwd())  # noqa: PTH109

    @property
    def name(self) -> str:
        """Its file name, less any suffix for compression."""
        name = self.parts[-1]
        stem, _, suffix = name.rpartition(".")
        return stem if stem and f".{suffix.lower()}" in _PACKED_SUFFIXES else name

    @property
    def stem(self) -> str:
        """Its name without the extension."""
        stem, _, suffix = (name := self.name).rpartition(".")
        return stem if stem and suffix.isalpha() else name

    @property
    def size(self) -> int:
        """Its bytes on disk, or in its zip once unpacked."""
        if self.inner:
            return (
                open_zip(self.path, self.inner[:-1], self.label).getinfo(self.inner[-1]).file_size
            )
        return os.stat(self.path).st_size  # noqa: PTH116

    @property
    def written(self) -> float:
        """When it, or the archive that holds it, was last written."""
        return Path(self.path).stat().st_mtime

    def relative(self, path: str) -> "LogFile | None":
        """The file at a path from this one's folder, if there is one."""
        if not self.inner:
            target = os.path.normpath(Path(self.path).parent / path)
            return LogFile(target) if os.path.isfile(target) else None  # noqa: PTH113 (never raises)
        name = posixpath.normpath(posixpath.join(posixpath.dirname(self.inner[-1]), path))
        if name not in open_zip(self.path, self.inner[:-1], self.label).NameToInfo:
            return None
        return LogFile(self.path, (*self.inner[:-1], name))

    def glob(self, pattern: str) -> list["LogFile"]:
        """The files that match a pattern from this one's folder, in order of name."""
        if not self.inner:
            found = sorted(Path(self.path).parent.glob(pattern))
            return [LogFile(os.path.normpath(path)) for path in found if path.is_file()]
        wanted = posixpath.normpath(posixpath.join(posixpath.dirname(self.inner[-1]), pattern))
        members = LogFile(self.path, self.inner[:-1]).members()
        return [
            file
            for name, file in sorted(members.items())
            if name.count("/") == wanted.count("/") and fnmatchcase(name, wanted)
        ]

    def members(self) -> dict[str, "LogFile"]:
        """The files in this zip, by name."""
        names = open_zip(self.path, self.inner, self.label).namelist()
        return {n: LogFile(self.path, (*self.inner, n)) for n in names if n and n[-1] != "/"}

    def head(self, size: int = MEGABYTE) -> bytes:
        """Its first bytes, unpacked but not decoded."""
        chunks: list[bytes] = []
        with open_bytes(self.path, self.inner, self.label) as stream:
            try:
                while size > 0 and (chunk := stream.read1(size)):
                    chunks.append(chunk)
                    size -= len(chunk)
            except EOFError:
                pass  # Reading the records reports where the file was cut.
        return b"".join(chunks)

    def encoding(self) -> str | None:
        """How its text is encoded; None if it is not text."""
        if self.part is None:
            return encodings.detect(self.head(MEGABYTE // 8))
        return encodings.UTF8  # No other file is cut into parts.

    @contextmanager
    def open_text(self) -> Iterator[io.BufferedReader]:
        """Its text, as UTF-8 bytes."""
        encoding = self.encoding() or encodings.UTF8
        with open_bytes(self.path, self.inner, self.label) as stream:
            yield encodings.as_utf8(stream, encoding)

    @contextmanager
    def scan(self, part: Part | None = None, limit: int | None = None) -> Iterator[Scanner]:
        """A scanner at the start of the file, or of a part."""
        with self.open_text() as stream:
            cursor = Cursor(stream)
            if part:
                stream.seek(part.start)
                cursor = Cursor(stream, part.line, part.end and part.end - part.start)
            try:
                yield Scanner(cursor, self.label, limit)
            except RecordError as error:
                raise FileError(self.label, f"at line {cursor.line}, {error}") from error

    def items(self, inside: str | None = None) -> Iterator[Item | BadRecord]:
        """Stream its JSON records, or those of the array under the top-level key `inside`."""
        if not (self.part or inside) and (whole := self.lone_object()) is not None:
            yield Item(1, whole)
            return
        with self.scan(self.part) as scanner:
            yield from _respelling(_records(scanner, self.part, inside))

    def lone_object(self) -> dict[str, Any] | None:
        """Its value, if it is a small plain file of one strict JSON object, as a job's are."""
        if self.inner:
            return None
        try:
            with open(self.path, "rb", buffering=0) as stream:  # noqa: PTH123 (a tenth of the time)
                size = os.fstat(stream.fileno()).st_size
                if size > min(limits.RECORD_BYTES, limits.RECORD_VALUES) or stream.read(1) != b"{":
                    return None
                stream.seek(0)
                value: dict[str, Any] = _DECODE(stream.readall())
        except (OSError, *NOT_STRICT):
            return None  # The scanner forgives more, and words what it cannot.
        opening = _opening(value)
        return value if _same(respelled(opening), opening) else respelled(value)

    def values(self) -> list[Any]:
        """All its readable records. For small files."""
        return [item.value for item in self.items() if isinstance(item, Item)]

    def document(self) -> Any:
        """Its one JSON value; a list if it is an array or holds several. For small files."""
        if (whole := self.lone_object()) is not None:
            return whole
        items = list(self.items())
        for item in items:
            if isinstance(item, BadRecord):
                raise FileError(self.label, f"at line {item.line}, {item.cause}")
        values = [item.value for item in items if isinstance(item, Item)]
        with self.scan() as scanner:
            is_array = scanner.cursor.peek() == b"["
        return values[0] if len(values) == 1 and not is_array else values

    def fields(self, *keys: str) -> dict[str, Any]:
        """Some top-level keys of a document, read without holding the others."""
        wanted = {key.lower(): key for key in keys}
        found: dict[str, Any] = {}
        with self.scan() as scanner:
            for name in scanner.keys():  # noqa: SIM118
                if name.lower() not in wanted:
                    scanner.skip()
                    continue
                found[wanted[name.lower()]] = scanner.whole()
                if len(found) == len(wanted):
                    break
        return dict(respelled(found))


def fingerprint(files: Iterable[LogFile], extra: object = "") -> str:
    """A hash that changes when any of these files is written again."""
    digest = blake2b(ascii(extra).encode(), digest_size=12)
    for file in files:
        status = os.stat(file.path)  # noqa: PTH116 (a job has very many files)
        state = (file.parts, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        digest.update(ascii(state).encode())
    return digest.hexdigest()


def _records(scanner: Scanner, part: Part | None, inside: str | None) -> Iterator[Item | BadRecord]:
    ends = part is None or part.end is None
    if (part and part.in_array) or (inside and scanner.enter(inside)):
        yield from scanner.elements(ends=ends)
    if not inside:
        yield from scanner.records(ends=ends)


def _respelling(items: Iterable[Item | BadRecord]) -> Iterator[Item | BadRecord]:
    """Respell records, but spare the cost for those shaped like one that needed none."""
    clean: set[tuple[str, ...]] = set()
    for item in items:
        if isinstance(item, Item):
            shape = tuple(item.value) if isinstance(item.value, dict) else ()
            if shape not in clean:
                value = respelled(item.value)
                if not _same(value, item.value):
                    item = replace(item, value=value)
                elif len(clean) < 1000:
                    clean.add(shape)
        yield item


def _opening(value: Any, depth: int = 3) -> Any:
    """A value with its outer lists cut short. One writer spells all their items alike."""
    if isinstance(value, dict) and depth:
        return {key: _opening(item, depth - 1) for key, item in value.items()}
    return value[:_OPENING_ITEMS] if isinstance(value, list) else value


def _same(first: Any, second: Any) -> bool:
    try:
        return bool(first == second)
    except RecursionError:
        return True


@lru_cache(maxsize=1 << 16)
def _parts(path: str, inner: tuple[str, ...], working_folder: str) -> tuple[str, ...]:
    path = os.path.abspath(path)  # noqa: PTH100 (links keep their names)
    names = [name for member in inner for name in PurePosixPath(member).parts]
    return (*Path(_readable(path)).parts, *names)


def _readable(name: str) -> str:
    """Undo the escapes that an ASCII locale puts in a UTF-8 file name."""
    return name.encode(errors="surrogateescape").decode(errors="replace")
