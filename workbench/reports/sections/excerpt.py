"""The few steps of a conversation that show its root cause."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from classifiers.findings import Finding, RootCause
from classifiers.records import Call, Trajectory
from classifiers.text.values import show
from workbench.reports.document import ExampleStep
from workbench.wording import SPEAKERS, count, shorten

_WHOLE = 6
"""A conversation with no more steps than this is shown whole."""
_CALLS_A_MESSAGE = 4
_TEXT = 420
_RESULT = 220


def excerpt(log: Trajectory, root: RootCause, finding: Finding) -> tuple[ExampleStep, ...]:
    """The request, the way from the fault's origin to where it showed, and the gaps between."""
    # A result is shown in the row of its call.
    row_of = {call.result_message: call.message for call in log.calls}
    rows = [
        index
        for index, message in enumerate(log.messages)
        if row_of.get(index, index) == index and message.role != "system"
    ]
    remarks: dict[int, list[str]] = defaultdict(list)
    for link in root.chain:
        if link.note != finding.summary:
            remarks[row_of.get(link.message, link.message)].append(shorten(link.note, 300))
    fault = None if root.message is None else row_of.get(root.message, root.message)
    if fault is not None:
        missing = finding.call is None and finding.expected_call is not None
        remarks[fault].append(
            "The needed call never comes." if missing else "The fault shows here."
        )
    wanted = {row_of.get(index, index) for index in _telling(log, root, finding)} | set(remarks)
    shown = sorted(wanted | set(rows if len(rows) <= _WHOLE else rows[-1:]))
    steps: list[ExampleStep] = []
    last = -1
    for index in (index for index in shown if 0 <= index < len(log.messages)):
        if steps and (skipped := sum(last < row < index for row in rows)):
            steps.append(ExampleStep(None, "", f"{count(skipped, 'step')} left out"))
        found = _steps(log, index, finding, " ".join(remarks.get(index, ())))
        steps += [replace(step, at_fault=index == fault and bool(step.remark)) for step in found]
        last = index
    if log.error:
        steps.append(ExampleStep(None, "", f"The run ended with: {shorten(log.error, _RESULT)}"))
    return tuple(steps)


def _telling(log: Trajectory, root: RootCause, finding: Finding) -> Iterator[int]:
    """The first and the latest thing that the user said, and where the evidence points."""
    end = len(log.messages) if root.message is None else root.message
    turns = [index for index, message in enumerate(log.messages[:end]) if message.role == "user"]
    yield from (*turns[:1], *turns[-1:])
    if len(turns) > 1:  # In a dialogue, the user's last words answer the agent's offer.
        between = range(turns[-2], turns[-1])
        yield from [at for at in between if log.messages[at].role == "assistant"][-1:]
    seen = (finding.evidence.get(key) for key in ("used_seen", "expected_seen"))
    places = (one.get("message") for one in seen if isinstance(one, dict))
    yield from (index for index in (root.origin, *places) if isinstance(index, int))


def _steps(log: Trajectory, index: int, finding: Finding, remark: str) -> list[ExampleStep]:
    message = log.messages[index]
    who = SPEAKERS[message.role]
    numbers = [number for number, call in enumerate(log.calls) if call.message == index]
    if len(numbers) > _CALLS_A_MESSAGE:
        numbers = sorted(sorted(numbers, key=lambda n: n != finding.call)[:_CALLS_A_MESSAGE])
    if not numbers:
        return [ExampleStep(index, who, _around(message.content, finding, _TEXT), remark=remark)]
    marked = finding.call if finding.call in numbers else numbers[-1]
    said = [ExampleStep(index, who, shorten(message.content, _RESULT))] if message.content else []
    return said + [
        ExampleStep(
            index,
            "Call",
            _call_text(log.calls[number]),
            _around(log.calls[number].result or "", finding, _RESULT),
            is_call=True,
            remark=remark if number == marked else "",
        )
        for number in numbers
    ]


def _call_text(call: Call) -> str:
    written = ", ".join(f"{name}={show(value, 120)}" for name, value in call.arguments.items())
    return shorten(f"{call.name}({written if call.raw is None else call.raw})", _TEXT)


def _around(text: str, finding: Finding, limit: int) -> str:
    """The start of a text or, if a disputed value comes later in it, the stretch around that."""
    values = (finding.evidence.get(side) for side in ("expected", "used"))
    places = [text.find(value) for value in values if isinstance(value, str) and len(value) > 2]
    place = next((found for found in places if found >= 0), 0)
    if place < limit * 3 // 4 or len(text) <= limit:
        return shorten(text, limit)
    return "…" + shorten(text[place - limit // 3 :], limit)
