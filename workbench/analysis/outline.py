"""A trajectory as bounded text for a reader: an outline first, then any messages in full.

Neither shows metadata, which may hold the very labels that a reader is to be checked against.
Sizes are in bytes of UTF-8, which follow tokens far better than characters do across scripts.
Digits and punctuation take more tokens still, so they count twice against a budget.
"""

import re
import string
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from msgspec.structs import replace

from classifiers.facts.envelopes import open_result
from classifiers.records import Call
from workbench.analysis.comparison.lanes import closest_pass
from workbench.errors import WorkbenchError
from workbench.masking import mask, masked, secrets_in
from workbench.measures.answers import answer_match, final_reply
from workbench.review.quotes import call_text, message_texts
from workbench.review.readings import readings_of
from workbench.store.selection import Snapshot
from workbench.store.stored import Stored
from workbench.store.subjects import first_message
from workbench.wording import count, shorten

OUTLINE_BYTES = 9_000
MESSAGES_BYTES = 24_000

_HEAD_BYTES = 3_600
_NARROWEST, _WIDEST = 56, 1_200
_ROOMY = 240
"""Where lines would be narrower than this, they say only what is new."""
_SHORT = 100
_OPENING_WORDS = 5
_LISTED = 5
_SENTENCE_END = re.compile(r"\n|(?<=[.!?]) |(?<=[。！？])")
_FIELD_NAME = re.compile(r'^"\w{1,40}": "?')
_DENSE = (string.digits + string.punctuation).encode()
_KEY = "Steps: [message] speaker: calls // text -> [message] result. … marks a cut."
_TIGHT_KEY = ' What was said before is cut; "as 7" repeats step 7, "like 7" opens as it does.'
_OUTCOMES = {True: "passed", False: "failed", None: "no outcome logged"}


class _OutlineStep(NamedTuple):
    """A message with the results of its calls."""

    at: int
    label: str
    calls: Sequence[Call]
    said: str
    results: Sequence[tuple[int, str]]


_Line = tuple[str, str, str]
"""A step's label, what it did and said, and what came back."""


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
    steps = [step for step in _steps(stored) if step.at >= (start or 0)]
    room = OUTLINE_BYTES - _size([*head, "", _KEY + _TIGHT_KEY, ""])
    parts = [_in_full(step) for step in steps]
    tight = _size(_lines(parts, _ROOMY)) > room
    parts = list(_only_news(steps)) if tight else parts
    if _size(_lines(parts, _NARROWEST)) > room:
        parts = list(_without_echoes(steps, parts))
    widths = range(_NARROWEST, _WIDEST)
    fitting = bisect_right(widths, room, key=lambda width: _size(_lines(parts, width)))
    lines = _lines(parts, widths[max(fitting - 1, 0)])
    if not fitting:
        room -= 100

        def ends(kept: int) -> tuple[int, int]:
            return (kept, len(lines)) if start is not None else (kept // 2, kept // 2 - kept)

        def size(kept: int) -> int:
            return _size(lines[: ends(kept)[0]] + lines[ends(kept)[1] :])

        first, rest = ends(bisect_right(range(1, len(lines)), room, key=size))
        at, until = steps[first].at, steps[:rest][-1].at
        lines[first:rest] = [f"… messages {at} to {until} are left out: ask again with start={at}"]
    return "\n".join([*head, "", _KEY + _TIGHT_KEY * tight, *lines])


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
    if log.outcome is False and answer_match(log):
        yield "Suspect grade: the last reply states the expected answer, perhaps among others."
    if grader := log.grader:
        checks = (f"{one.name}: {one.message}".rstrip(": ") for one in grader.failed[:_LISTED])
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


def _steps(stored: Stored) -> list[_OutlineStep]:
    log, failed = stored.trajectory, defaultdict[int, bool](bool)
    calls = tuple(replace(call, result=_opened(call.result or "")) for call in log.calls)
    texts = message_texts(replace(log, calls=calls))
    carriers, made = defaultdict(list), defaultdict(list)
    for call, step in zip(calls, stored.diagnosis.steps, strict=False):
        failed[call.message] |= step.status == "failed"
        made[call.message].append(call)
        texts[call.message] = texts[call.message].replace(call_text(call), "", 1)
        at = call.result_message
        if at is not None and at != call.message and log.messages[at].role == "tool":
            carriers[call.message].append(at)
    folded = {at for some in carriers.values() for at in some}
    return [
        _OutlineStep(
            at,
            f"{clip(_speaker(stored, at), 40)}{' (a call failed)' * failed[at]}:",
            made[at],
            text.strip(),
            [(one, texts[one]) for one in dict.fromkeys(carriers[at])],
        )
        for at, text in enumerate(texts)
        if at not in folded
    ]


def _opened(result: str) -> str:
    text, _, code = open_result(result)
    # An envelope's escapes may have hidden a secret.
    return result if text == result else f"(exit {code}) " * bool(code) + mask(text)


def _in_full(step: _OutlineStep) -> _Line:
    return _line(step, " ".join(map(call_text, step.calls)))


def _line(step: _OutlineStep, calls: str) -> _Line:
    # A cut spares the start of a line, so the tool's name stands there.
    said = " // ".join(filter(None, (calls, step.said)))
    return f"[{step.at}] {step.label}", said, " ".join(f"[{at}] {t}" for at, t in step.results)


def _only_news(steps: Sequence[_OutlineStep]) -> Iterator[_Line]:
    """The steps less what repeats: whole steps, sentences, and the names of arguments."""
    firsts: dict[tuple[str, ...], int] = {}
    seen: set[str] = set()

    def news(text: str) -> str:
        sentences = [one for part in _SENTENCE_END.split(text) if (one := part.strip())]
        if seen.issuperset(sentences):
            return text
        kept = ["…" if one in seen else _FIELD_NAME.sub("", one) for one in sentences]
        if not sentences[0].endswith((":", "{", "[")):
            kept[0] = sentences[0]  # Unlike a heading, it tells what was done, if only once more.
        seen.update(sentences)
        return " ".join(one for one, _ in groupby(kept))

    for step in steps:
        whole = step.label, *map(call_text, step.calls), step.said, *(t for _, t in step.results)
        if (first := firsts.setdefault(whole, step.at)) != step.at:
            yield f"[{step.at}]", f"as {first}", ""
            continue
        calls = (f"{one.name}({one.raw or _values(one.arguments)})" for one in step.calls)
        said, results = news(step.said), [(at, news(text)) for at, text in step.results]
        yield _line(step._replace(said=said, results=results), " ".join(calls))


def _without_echoes(steps: Sequence[_OutlineStep], parts: Sequence[_Line]) -> Iterator[_Line]:
    """Talk that opens as its speaker's earlier talk did would look the same in a short line."""
    firsts: dict[tuple[str, ...], int] = {}
    for step, part in zip(steps, parts, strict=True):
        words = part[1].lstrip("… ").split(maxsplit=_OPENING_WORDS)[:_OPENING_WORDS]
        first = firsts.setdefault((step.label, *words), step.at)
        stays = first == step.at or step.calls or step is steps[-1] or len(words) < _OPENING_WORDS
        yield part if stays else (f"[{step.at}]", f"like {first}", "")


def _values(value: Any) -> str:
    if isinstance(value, dict | list):
        return " ".join(map(_values, value.values() if isinstance(value, dict) else value))
    return str(value)


def _speaker(stored: Stored, at: int) -> str:
    message = stored.trajectory.messages[at]
    if message.role == "assistant":
        return message.agent or "agent"
    return message.role + f" ({message.agent})" * bool(message.agent and message.role != "tool")


def _lines(parts: Sequence[_Line], width: int) -> list[str]:
    lines = []
    for label, said, back in parts:
        own = _cut(said, max(width * 3 // 5, width - len(back.encode())))
        result = f" -> {_cut(back, max(width - len(own.encode()), 12))}" if back else ""
        lines.append(f"{label} {own}{result}")
    return lines


def _cut(text: str, size: int) -> str:
    """Two scraps say less than one phrase, so a short line keeps only its start."""
    if size >= _SHORT:
        return clip(text, size)
    line = shorten(text, size).encode()
    return line.decode() if len(line) <= size else f"{line[:size].decode(errors='ignore')}…"


def _size(lines: Sequence[str]) -> int:
    text = "\n".join(lines).encode()
    return 2 * len(text) - len(text.translate(None, _DENSE))
