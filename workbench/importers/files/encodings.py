"""Read a file's text as UTF-8, however it is encoded."""

import codecs
import io

import chardet

from workbench.importers.files.containers import ChunkStream

UTF8 = "utf-8"
STRAY_BYTES = "workbench.stray-bytes"
"""The codec error handler for a byte that is not UTF-8, past the start that was looked at."""

_UNICODE = ("ascii", UTF8, "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = ("cp1252", "cp1251", "cp932", "euc-jp", "gb18030", "big5", "cp949")


def detect(head: bytes) -> str | None:
    """The encoding of a file that begins so; None if it is not text."""
    found = chardet.detect(head, include_encodings=_UNICODE + _CODE_PAGES)["encoding"]
    name = found and codecs.lookup(found).name
    return UTF8 if name in _UNICODE[:3] else name


def as_utf8(stream: io.BufferedReader, encoding: str) -> io.BufferedReader:
    """The same text as UTF-8 bytes."""
    if encoding == UTF8:
        return stream
    text = io.TextIOWrapper(stream, encoding, "replace", newline="")
    return io.BufferedReader(ChunkStream(lambda: text.read(1 << 16).encode(errors="replace")))


def _stray_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


codecs.register_error(STRAY_BYTES, _stray_bytes)
