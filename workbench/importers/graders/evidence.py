"""Read a grader's evidence from a file or a value, whichever kind of grader left it."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from classifiers.records import Grader
from workbench.errors import WorkbenchError
from workbench.importers.base.limits import MEGABYTE
from workbench.importers.base.shapes import decoded, fold
from workbench.importers.files.logfile import LogFile
from workbench.importers.graders.printed import of_output, of_reason
from workbench.importers.graders.reports import of_ctrf, of_junit
from workbench.importers.graders.swe_report import of_report
from workbench.importers.graders.verdicts import of_fields

_TAIL = 2 * MEGABYTE


def read_grader(value: Any) -> Grader | None:
    """The evidence under a log's `grader` key: its fields, a test report, or what was printed."""
    value = decoded(value)
    if isinstance(value, str):
        # A word or two names the grader, and is no verdict.
        return of_text(value) if len(value.split()) > 2 else None
    fields = fold(value)
    if "testsstatus" in fields:
        return of_report(fields)
    return of_ctrf(value) if "results" in fields else of_fields(fields)


def of_text(text: str) -> Grader | None:
    """The evidence in JUnit XML, in a script's lines or in a judge's prose."""
    if text.lstrip().startswith(("<?xml", "<testsuite")):
        return of_junit(text)
    printed = of_output(text)
    is_prose = printed is not None and [check.name for check in printed.failed] == ["verifier"]
    return of_reason(text) if is_prose and "\n" not in text.strip() else printed


def of_files(files: Iterable[LogFile]) -> Grader | None:
    """The best evidence among a verifier's files: a report, or else what it printed."""
    printed = []
    for file in sorted(files, key=lambda file: ("stdout" not in file.name, file.name)):
        found = None
        if file.name.endswith(".json"):
            with suppress(WorkbenchError):
                found = of_ctrf(file.document())
        elif file.name.endswith(".xml"):
            found = of_junit(text_of(file))
        elif not file.name.startswith("reward"):
            printed.append(file)
        if found:
            return found
    return of_output("\n".join(map(text_of, reversed(printed))))


def text_of(file: LogFile) -> str:
    """The end of a file that a verifier wrote, which is where runners sum up."""
    tail = b""
    with suppress(WorkbenchError, EOFError, OSError), file.open_text() as stream:
        while chunk := stream.read(_TAIL):
            tail = (tail + chunk)[-_TAIL:]
    return tail.decode(errors="replace")
