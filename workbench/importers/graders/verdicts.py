"""Word the checks that failed as a `Grader`, and read one that a log gives in its own keys."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, get_args

from msgspec.structs import replace

from classifiers.records import FailedCheck, Grader, GraderKind
from classifiers.text.literals import as_text
from workbench.importers.base.entries import RecordError
from workbench.importers.base.shapes import Json, listed

MOST_CHECKS = 50
"""Failed checks that are kept. The summary counts them all."""
_MESSAGE = 600
_SUMMARY = 240
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def plain_output(text: str) -> str:
    """Terminal output without its colours and carriage returns."""
    return _COLOUR.sub("", text).replace("\r\n", "\n")


def grader(kind: GraderKind, summary: str, failed: Iterable[FailedCheck] = ()) -> Grader:
    """A grader's evidence, cut to a size that suits a page."""
    every = list(failed)
    kept = tuple(
        replace(
            check,
            name=_shortened(check.name, _SUMMARY),
            message=_shortened(check.message.strip(), _MESSAGE),
        )
        for check in every[:MOST_CHECKS]
    )
    line, broken = _shortened(" ".join(summary.split()), _SUMMARY), sum(c.broken for c in every)
    return Grader(kind, line, kept, len(every) - len(kept), broken)


def of_tests(failed: Sequence[FailedCheck], ran: int | None) -> Grader | None:
    """The evidence of a test run; None if nothing failed. `ran` counts all its tests."""
    if not failed:
        return None
    count = f"{len(failed):,} of {ran:,}" if ran and ran >= len(failed) else f"{len(failed):,}"
    noun = "check" if max(ran or 0, len(failed)) == 1 else "checks"
    told = next((check.message for check in failed if check.message), failed[0].name)
    return grader(
        "checks_failed",
        f"{count} {noun} failed: {told.strip().splitlines()[0] if told.strip() else 'no message'}",
        failed,
    )


def of_fields(fields: Json) -> Grader | None:
    """The evidence in an object with `kind`, `summary` and `failed`, any of which may be absent."""
    failed = [_check(entry) for entry in listed(fields.get("failed"))]
    kind, summary = fields.get("kind"), as_text(fields.get("summary"))
    if kind is not None and kind not in get_args(GraderKind) and (failed or summary):
        kinds = ", ".join(get_args(GraderKind))
        raise RecordError(f"`grader.kind` is {str(kind)[:40]!r}; it takes {kinds}")
    if kind not in get_args(GraderKind) and not (failed or summary):
        return None
    counted = of_tests(failed, None)
    summary = summary or (counted.summary if counted else str(kind).replace("_", " ").capitalize())
    counts = {key: size for key in ("unlisted", "broken") if type(size := fields.get(key)) is int}
    return replace(grader(kind or "checks_failed", summary, failed), **counts)


def _check(entry: Any) -> FailedCheck:
    if not isinstance(entry, dict):
        return FailedCheck(as_text(entry))
    name, message = as_text(entry.get("name")), as_text(entry.get("message"))
    return FailedCheck(name, message, entry.get("broken") is True)


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
