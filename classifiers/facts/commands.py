"""How a shell command, a script or a run of tests turned out."""

import re
from typing import Literal

from classifiers.facts.envelopes import is_denial
from classifiers.facts.results import was_not_applied
from classifiers.findings import Status
from classifiers.operations.operation import Operation
from classifiers.records import Call
from classifiers.wording.models import LONGEST, read

Colour = Literal["green", "red", "unknown"]

_SURE = 0.85
_EDGE = 1500
_NEVER_RAN = (126, 127)
_SHELL_COMPLAINT = re.compile(
    r"^(?:/[\w/]+/)?-?(?:ba|z|da)?sh: .{0,200}"
    r"(?:not found|No such file|Permission denied|[sS]yntax error|unexpected EOF)"
    r"|^.{0,120} is not recognized as (?:an internal or external command|the name of a cmdlet)",
    re.M,
)
_COMPLAINT = re.compile(
    r"^([\w.+-]+): .{0,200}(?:No such file|Permission denied|[Cc]an(?:not|'t)|invalid|unrecognized"
    r"|unterminated|unknown (?:command|option)|Is a directory|[Nn]ot a directory)",
    re.M,
)
_CRASH = re.compile(r"^(?:[\w.]+(?:Error|Exception)\b.*|Segmentation fault.*)\s*\Z", re.M)
_RAISED = re.compile(r"\n([^\s].*)")
_TIMED_OUT = re.compile(r"(?:command|execution|process).{0,2000}?timed out", re.I | re.S)
_REFUSED = re.compile(r"\W{0,3}(?:error|fatal|tool_use_error)\b[:>]", re.I)
_RED = re.compile(
    r"(?<![\w.])[1-9]\d* (?:failed|failing|errors?\b|failures?\b|exceptions)|^FAILED\b|^FAIL\b"
    r"|^--- FAIL|test result: FAILED|\b(?:Failures|Errors): [1-9]"
    r"""|["'](?:num_?)?[fF]ail(?:ed|ures)\w*["']: ?[1-9]""",
    re.M,
)
_GREEN = re.compile(
    r"(?<![\w.])[1-9]\d* (?:passed|passing)|^OK\b|^ok\s|^PASS\b|test result: ok|\b0 failures", re.M
)


def read_command(call: Call, operation: Operation) -> tuple[Status, Colour | None]:
    """A command's status and, if it is a check, its colour. Its output is mere content."""
    if call.result is None and call.exit_code is None:
        return ("failed" if call.error else "unknown"), ("unknown" if operation.checks else None)
    text = (call.result or "").strip()
    failed = _did_not_work(call, operation, text)
    if operation.checks:
        return ("failed", "unknown") if failed else ("ok", _colour(call, operation, text))
    if failed:
        return "failed", None
    return ("empty" if operation.effect == "read" and not text else "ok"), None


def complaint_in(output: str) -> str:
    """The line that says why a command failed. Buffered output may come after it."""
    start = output.rfind("Traceback (most recent call last)")
    if start >= 0 and (raised := _RAISED.search(output, start, start + 10 * _EDGE)):
        return raised[1]
    tail = output[-_EDGE:]
    found = _SHELL_COMPLAINT.search(tail) or _COMPLAINT.search(tail)
    return tail[found.start() :].partition("\n")[0] if found else output.rpartition("\n")[2]


def _did_not_work(call: Call, operation: Operation, text: str) -> bool:
    code = call.exit_code
    if code == 0 or (operation.effect == "neutral" and (code or 0) <= 0 and not call.error):
        return False
    edges = text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"
    if code in _NEVER_RAN and operation.exit_means != "later_step":
        return True
    if code is None or code < 0:
        stopped = (
            _TIMED_OUT.search(edges) if code else _TIMED_OUT.match(text.removeprefix("The last "))
        )
        if stopped or is_denial(text):
            return operation.exit_means != "later_step"
    if operation.effect == "write" and was_not_applied(edges):
        return True
    complains = any(m[1] == operation.name.split()[0] for m in _COMPLAINT.finditer(edges))
    if operation.checks or operation.exit_means == "later_step":
        return complains or bool(operation.checks and _SHELL_COMPLAINT.match(text))
    if code is not None:
        return code != 1 or operation.exit_means == "failure" or complains
    if complains or (_SHELL_COMPLAINT.search(edges) and operation.effect != "read"):
        return True
    if operation.effect == "read":
        return bool(call.error) and bool(text or operation.exit_means == "failure")
    if call.error is None and 0 < len(text) < LONGEST and "\n" not in text:
        # With no exit status, a line of complaint must do. A script may print anything, though.
        scores = read("result", text)
        if scores["transient"] + scores["failed"] * (not operation.runs) >= _SURE:
            return True
    if not operation.runs and any(map(_REFUSED.match, edges.splitlines()[-3:])):
        return True
    return bool(call.error or _REFUSED.match(text) or (operation.runs and _CRASH.search(edges)))


def _colour(call: Call, operation: Operation, text: str) -> Colour:
    """The runner's own summary comes first, since a pipe hides its exit status."""
    tail = text[-_EDGE:]
    if _RED.search(tail):
        return "red"
    if _GREEN.search(tail):
        return "green"
    if call.exit_code or call.error:
        return "red" if operation.exit_means != "answer" else "unknown"
    piped = not {"head", "tail", "grep", "tee", "echo", "true"}.isdisjoint(operation.programs)
    return "green" if call.exit_code == 0 and not piped else "unknown"
