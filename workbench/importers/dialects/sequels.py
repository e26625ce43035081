"""Calls that stand for others: a script's own calls, and a result that arrives later."""

import re
from operator import is_
from typing import Any

from msgspec.structs import replace

from classifiers.records import Call, Trajectory
from classifiers.text.literals import as_text, bracket_end, parse_literal
from workbench.importers.base.shapes import decoded, first, fold

_STILL_RUNNING = re.compile(
    r"running (?:in (?:the )?background )?with (?:\w+ )?ID:? ([\w-]+)"
    r'|^\{(?![^\n]*"exit_code": ?-?\d)[^\n]{0,200}?"session_id": ?(\d+)',
    re.I,
)
_EXITED = re.compile(r"""(?:exit[ _]?code|exited with code)["'>:= ]{1,4}(-?\d{1,3})\b""", re.I)
_STATUS = re.compile(r"<status>(completed|failed|killed)</status>")
_OPENING = 400
_SCRIPT_CALL = re.compile(r"\btools\.(\w+)(?=\()")
_STRING_OR_KEY = re.compile(
    r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')|`([^`$]*+)`|\b([A-Za-z_]\w*+)(?=\s*:)"""
)
_BRANCHES = re.compile(r"\b(?:for|while|if|map|forEach|catch)\b")
_SCRIPT_HEADER = re.compile(r"Script completed\n(?:.*\n)??Output:\n\s*")


def with_sequels(trajectory: Trajectory) -> Trajectory:
    """The trajectory with scripts as their calls, and late results on the calls that they end."""
    calls = [inner for call in trajectory.calls for inner in _unrolled(call)]
    for index, call in enumerate(calls):
        opening = (call.result or "")[:_OPENING]
        is_open = call.exit_code in (None, 0) and ("unning" in opening or "session_id" in opening)
        if is_open and (running := _STILL_RUNNING.search(opening)):
            _join_later(trajectory, calls, index, running[1] or running[2])
    unchanged = len(calls) == len(trajectory.calls) and all(map(is_, calls, trajectory.calls))
    return trajectory if unchanged else replace(trajectory, calls=tuple(calls))


def _join_later(trajectory: Trajectory, calls: list[Call], index: int, handle: str) -> None:
    call = calls[index]
    if _exit_code(call.result or "") is not None:
        return  # It was joined before it was exported.
    polls = [
        n
        for n in range(index + 1, len(calls))
        if any(as_text(value) == handle for value in calls[n].arguments.values())
    ]
    notices = (m.content for m in trajectory.messages[call.message :] if f">{handle}<" in m.content)
    for poll, text in [*((n, calls[n].result or "") for n in polls), *((None, t) for t in notices)]:
        if (code := _exit_code(text)) is not None:
            calls[index] = replace(
                call, result=f"{call.result}\n\n{text}", exit_code=code, error=None
            )
            if poll is not None:  # It only fetched the result, and did so.
                calls[poll] = replace(calls[poll], exit_code=None, error=False)
            return


def _exit_code(text: str) -> int | None:
    if found := _EXITED.search(text[: 2 * _OPENING]):
        return int(found[1])
    status = _STATUS.search(text[: 2 * _OPENING])
    return int(status[1] != "completed") if status else None


def _unrolled(call: Call) -> list[Call]:
    """A script's calls, if it makes each once, in order and with values that it spells out."""
    script = next(iter(call.arguments.values()), None)
    if len(call.arguments) != 1 or not isinstance(script, str) or "await tools." not in script:
        return [call]
    header = _SCRIPT_HEADER.match(call.result or "")
    printed = (call.result or "")[header.end() :] if header else ""
    try:
        made = _script_calls(script) if header else []
    except ValueError:
        made = []
    lines = printed.strip().split("\n")
    results = [printed] if len(made) == 1 else lines
    if not made or len(results) != len(made):
        codes = [code for line in lines if (code := _status_in(line)) is not None]
        return [replace(call, exit_code=codes[-1])] if codes and call.exit_code is None else [call]
    return [
        replace(call, name=name, arguments=arguments, result=result, exit_code=_status_in(result))
        for (name, arguments), result in zip(made, results, strict=True)
    ]


def _status_in(result: str) -> int | None:
    code = first(fold(decoded(result)), "exitcode")
    return code if type(code) is int else None


def _script_calls(script: str) -> list[tuple[str, dict[str, Any]]]:
    if _BRANCHES.search(_STRING_OR_KEY.sub("", script)):
        return []
    calls, end = [], 0
    while found := _SCRIPT_CALL.search(script, end):
        end = bracket_end(script, found.end()) or len(script)
        written = _STRING_OR_KEY.sub(_as_json, script[found.end() + 1 : end - 1]).strip()
        value = parse_literal(written) if written else {}
        calls.append((found[1], value if isinstance(value, dict) else {"input": value}))
    return calls


def _as_json(piece: re.Match[str]) -> str:
    return piece[1] or as_text([piece[3] or piece[2]])[1:-1]
