"""A trajectory as bounded text for a reader: an outline first, then any messages in full.

Neither shows metadata, which may hold the very labels that a reader is to be checked against.
Sizes are in bytes of UTF-8, which follow tokens far better than characters do across scripts.
Digits and punctuation take more tokens still, so they count twice against a budget.
"""

import string
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from workbench.analysis.comparison.lanes import closest_pass
from workbench.errors import WorkbenchError
from workbench.masking import mask, masked, secrets_in
from workbench.measures.answers import final_reply
from workbench.review.quotes import call_text, message_texts
from workbench.review.readings import readings_of
from workbench.store.selection import Snapshot
from workbench.store.stored import Stored
from workbench.store.subjects import first_message
from workbench.wording import count

OUTLINE_BYTES = 9_000
MESSAGES_BYTES = 24_000

_HEAD_BYTES = 3_600
_NARROWEST, _WIDEST = 56, 1_200
_LISTED = 5
_DENSE = (string.digits + string.punctuation).encode()
_OUTCOMES = {True: "passed", False: "failed", None: "no outcome logged"}


def clip(text: str, size: int) -> str:
    """One line of about `size` bytes at most. Conclusions come last, so the end is kept too."""
    ends = text if len(text) <= 8 * size else f"{text[: 4 * size]} … {text[-4 * size :]}"
    line = " ".join(ends.split()).encode()
    if len(line) <= size:
        return line.decode()
    tail = size // 3
    return (
        f"{line[: size - tail - 3].decode(errors='ignore')}…{line[-tail:].decode(errors='ignore')}"
    )


def outline(snapshot: Snapshot, trajectory_id: str, start: int | None = None) -> str:
    """The task, what is known of the failure, and each step in a line.

    Where the steps do not all fit, the middle ones are left out. `start` lists them from there on.
    """
    whole = snapshot.load(trajectory_id)
    stored = _safe(whole)
    _check_range(stored, start or 0)
    facts = [next(_head(snapshot, stored))] if start is not None else [*_head(snapshot, stored)]
    head = _fitted(mask(facts, secrets_in(whole.trajectory)), _HEAD_BYTES)
    steps = [step for step in _steps(stored) if step[0] >= (start or 0)]
    room = OUTLINE_BYTES - _size(head)
    widths = range(_NARROWEST, _WIDEST)
    fitting = bisect_right(widths, room, key=lambda width: _size(_lines(steps, width)))
    lines = _lines(steps, widths[max(fitting - 1, 0)])
    if not fitting:
        room -= 100

        def ends(kept: int) -> tuple[int, int]:
            return (kept, len(lines)) if start is not None else (kept // 2, kept // 2 - kept)

        def size(kept: int) -> int:
            return _size(lines[: ends(kept)[0]] + lines[ends(kept)[1] :])

        first, rest = ends(bisect_right(range(1, len(lines)), room, key=size))
        at, until = steps[first][0], steps[:rest][-1][0]
        lines[first:rest] = [f"… messages {at} to {until} are left out: ask again with start={at}"]
    return "\n".join(
        [
            *head,
            "",
            "Steps: [message] speaker: calls // text -> [message] result. … marks a cut.",
            *lines,
        ]
    )


def messages(
    snapshot: Snapshot, trajectory_id: str, start: int, end: int | None = None, offset: int = 0
) -> str:
    """The messages from `start` to `end` in full, as far as they fit, and where to go on."""
    stored = _safe(snapshot.load(trajectory_id))
    _check_range(stored, start)
    if offset < 0 or (end is not None and end < start):
        raise WorkbenchError("The end cannot come before the start, nor the offset be negative.")
    texts, room, parts = message_texts(stored.trajectory), MESSAGES_BYTES, []
    for at in range(start, min(start if end is None else end, len(texts) - 1) + 1):
        title, text = f"=== [{at}] {_speaker(stored, at)} ===", texts[at][offset:]
        shown = text.encode()[: max(room, 0)].decode(errors="ignore")
        if room <= 0 or shown != text:
            parts += [title, shown] if at == start else []
            reached = offset + len(shown) if at == start else 0
            parts.append(f"… there is more: ask again with start={at}, offset={reached}")
            break
        parts += [title, text]
        room, offset = room - _size([title, text]), 0
    return "\n".join(parts)


def _safe(stored: Stored) -> Stored:
    """Secrets are masked before anything is cut, while they can still be recognised."""
    return masked(replace(stored, trajectory=replace(stored.trajectory, catalogue=None)))


def _check_range(stored: Stored, start: int) -> None:
    if start and not 0 <= start < (size := len(stored.trajectory.messages)):
        raise WorkbenchError(f"There is no message {start}; they run from 0 to {size - 1}.")


def _head(snapshot: Snapshot, stored: Stored) -> Iterator[str]:
    log, found = stored.trajectory, stored.diagnosis
    yield (
        f"Trajectory {stored.id}: task {log.task_id}, trial {log.trial} of {stored.run}; "
        f"{_OUTCOMES[log.outcome]}; {count(len(log.messages), 'message')}; ending: {found.stop}"
    )
    stated = {
        "Request": first_message(log, "user"),
        "Instructions": log.setup.instructions,
        "The user's script": log.setup.user_script,
        "Success conditions": "; ".join((*log.setup.assertions, *log.expected_outputs)),
        "Expected answer": log.expected_answer,
        "Last reply": final_reply(log),
        "Cut short by": log.error,
        "The log lacks": ", ".join(log.gaps),
    }
    yield from (f"{name}: {text}" for name, text in stated.items() if text)
    if grader := log.grader:
        checks = (f"{one.name} {one.message}" for one in grader.failed[:_LISTED])
        yield f"Grader: {'; '.join((grader.summary, *checks))}"
    counted = [one for one in found.findings if one.severity != "hint"]
    for one in sorted(counted, key=lambda one: one.severity != "decisive")[:_LISTED]:
        where = "" if one.message is None else f" at [{one.message}]"
        yield f"Finding by rule ({one.severity}){where}: {one.summary}"
    if len(counted) > _LISTED:
        yield f"And {count(len(counted) - _LISTED, 'other finding')}."
    for reading in readings_of(snapshot.workspace, stored.id)[:_LISTED]:
        what = "Rejected reading" if reading.rejected else "Reading"
        yield f"{what} by {reading.reader} at [{reading.message}]: {reading.cause}"
    if not log.outcome and (other := closest_pass(snapshot, stored)):
        passing = _safe(other).trajectory
        way = " > ".join(clip(call_text(call), 100) for call in passing.calls) or "no calls"
        yield f"Closest pass, trajectory {other.id}: {way}; it replied: {final_reply(passing)}"


def _fitted(texts: Sequence[str], room: int) -> list[str]:
    """Each text as a line, with the longest ones cut until all fit."""
    sizes = range(_NARROWEST, room)
    fitting = bisect_right(sizes, room, key=lambda size: _size([clip(t, size) for t in texts]))
    return [clip(text, min(sizes[max(fitting - 1, 0)], _WIDEST)) for text in texts]


def _steps(stored: Stored) -> list[tuple[int, str, str, str]]:
    """A message with the results of its calls: its index, a label, what it said, what came back."""
    log, failed = stored.trajectory, defaultdict[int, bool](bool)
    texts, carriers, made = message_texts(log), defaultdict(list), defaultdict(list)
    for call, step in zip(log.calls, stored.diagnosis.steps, strict=False):
        failed[call.message] |= step.status == "failed"
        made[call.message].append(call_text(call))
        at = call.result_message
        if at is not None and at != call.message and log.messages[at].role == "tool":
            carriers[call.message].append(at)
    for at, calls in made.items():
        # A cut spares the start of a line, so the tool's name stands there.
        rest = texts[at]
        for written in calls:
            rest = rest.replace(written, "", 1)
        texts[at] = " ".join(calls) + f" // {rest}" * bool(rest.strip())
    folded = {at for some in carriers.values() for at in some}
    return [
        (
            at,
            f"[{at}] {clip(_speaker(stored, at), 40)}{' (a call failed)' * failed[at]}:",
            text,
            " ".join(f"[{one}] {texts[one]}" for one in dict.fromkeys(carriers[at])),
        )
        for at, text in enumerate(texts)
        if at not in folded
    ]


def _speaker(stored: Stored, at: int) -> str:
    message = stored.trajectory.messages[at]
    if message.role == "assistant":
        return message.agent or "agent"
    return message.role + f" ({message.agent})" * bool(message.agent and message.role != "tool")


def _lines(steps: Sequence[tuple[int, str, str, str]], width: int) -> list[str]:
    lines = []
    for _, label, said, back in steps:
        own = clip(said, max(width * 3 // 5, width - len(back.encode())))
        result = f" -> {clip(back, max(width - len(own.encode()), 12))}" if back else ""
        lines.append(f"{label} {own}{result}")
    return lines


def _size(lines: Sequence[str]) -> int:
    text = "\n".join(lines).encode()
    return 2 * len(text) - len(text.translate(None, _DENSE))
