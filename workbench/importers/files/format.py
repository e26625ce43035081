"""The interface between a file format and the rest of the import."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from classifiers.records import Trajectory
from classifiers.text.call_syntax.written import TextCall
from workbench.importers.base.entries import BadRecord, Entry, RecordError
from workbench.importers.base.limits import EXCERPT
from workbench.importers.base.options import ImportOptions
from workbench.importers.files.checking import check_limits
from workbench.importers.files.containers import FileError
from workbench.importers.files.decoding import TOO_DEEP, scrub
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import Sample

T = TypeVar("T")

# What parsing code raises when a value has another shape than the format promises.
SHAPE_ERRORS = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)

_KINDS = {
    "NoneType": "null",
    "bool": "true or false",
    "int": "a number",
    "float": "a number",
    "str": "text",
    "list": "a list",
    "dict": "an object",
}
_PYTHON_TYPE = re.compile(f"'({'|'.join(_KINDS)})'")


@dataclass(frozen=True)
class Format:
    """One kind of file. List it in `formats/registry.py`."""

    name: str
    """What `--format` calls it."""
    title: str
    """What people call it."""
    sniff: Callable[[Sample], bool]
    """Whether a file is of this format, judged by content."""
    read: Callable[[LogFile, ImportOptions], Iterable[Entry]]
    """Stream a file's entries. Raises `WorkbenchError` if nothing of it can be read."""
    holds: Literal["trajectories", "tools", "tasks"] = "trajectories"
    """What `read` gives: `Trajectory`, `Catalogue` or `Task` records."""
    independent: bool = False
    """Whether each record stands alone, so that a large file can be read in parts."""
    inside: str | None = None
    """The top-level key of the array of records, if the file is one document."""
    single: bool = False
    """Whether a whole file is one trajectory, however many records it has."""
    companions: Callable[[LogFile], Iterable[LogFile]] = lambda file: ()
    """Other files that `read` consults. They are not imported or reported on their own."""
    run_name: Callable[[LogFile], str | None] = lambda file: None
    """The run that a file belongs to, if its layout says; None names it after the file."""
    parse: Callable[[Any], Trajectory] | None = None
    """Reads one record, if it takes native keys too. A mapping can then supply those."""

    @property
    def version(self) -> str:
        """Changes with any code that takes part in reading, so that a mend reaches old files."""
        return f"{self.name}:{_code_digest()}"


@cache
def _code_digest() -> str:
    """Formats share their dialects and the syntax of written calls, so they share one version."""
    digest = blake2b(digest_size=8)
    for root in (Path(__file__).parents[1], Path(inspect.getfile(TextCall)).parent):
        for path in sorted(root.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def each(
    file: LogFile, parse: Callable[[Any], T | None], inside: str | None = None
) -> Iterator[T | BadRecord]:
    """Parse each of a file's records, setting aside those that fail. None passes one over."""
    for item in file.items(inside):
        parsed = (
            item if isinstance(item, BadRecord) else attempt(file, item.line, parse, item.value)
        )
        if parsed is not None:
            yield parsed


def whole_file(file: LogFile, parse: Callable[[list[Any]], Trajectory]) -> Iterator[Entry]:
    """Parse all of a file's readable records at once, and report the others."""
    values = []
    for item in file.items():
        if isinstance(item, BadRecord):
            yield item
        else:
            values.append(item.value)
    yield attempt(file, 1, parse, values)


def attempt(
    file: LogFile, line: int | None, parse: Callable[[Any], T], value: Any
) -> T | BadRecord:
    """Return `parse(value)`, or a bad record that says why it failed."""
    try:
        parsed = parse(value)
        if isinstance(parsed, Trajectory):
            check_limits(parsed)
        return parsed
    except RecordError as error:
        cause = str(error)
    except SHAPE_ERRORS as error:
        cause = shape_fault(error)
    return BadRecord(file.label, line, cause, excerpt(value))


@contextmanager
def refusing(file: LogFile) -> Iterator[None]:
    """Turn a failure outside any one record into a sentence about the file."""
    try:
        yield
    except RecordError as error:
        raise FileError(file.label, str(error)) from error
    except SHAPE_ERRORS as error:
        raise FileError(file.label, shape_fault(error)) from error
    except EOFError as error:
        raise FileError(file.label, "it, or a file that goes with it, is cut short") from error
    except OSError as error:
        raise FileError(file.label, str(error.strerror or error).lower()) from error


def shape_fault(error: Exception) -> str:
    """Word a parser's error. A plain ValueError is its own sentence; others were not foreseen."""
    if isinstance(error, UnicodeError):
        return "it holds text that is not valid Unicode"
    if isinstance(error, RecursionError):
        return TOO_DEEP
    if isinstance(error, KeyError):
        return f"it lacks the key {ascii(error.args[0])[:80]}"
    if isinstance(error, ArithmeticError):
        return "it holds a number that is out of range"
    if isinstance(error, ValueError):
        return str(scrub(str(error)[:300]))
    found = _PYTHON_TYPE.search(str(error))
    return f"it has {_KINDS[found[1]] if found else 'a value'} where the format has something else"


def excerpt(value: Any) -> str:
    """The beginning of a record, to recognise it by."""
    try:
        return msgspec.json.encode(value, enc_hook=str)[:EXCERPT].decode(errors="ignore")
    except SHAPE_ERRORS:
        return ""
