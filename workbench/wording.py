"""Numbers, roles and long texts as they are written, on pages and in reports alike."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from os.path import commonprefix

_OPENING = re.compile(r".{14,}(?:[:.>]\s|\n)", re.S)
_FEWEST_ALIKE = 3

SPEAKERS = {"system": "System", "user": "User", "assistant": "Agent", "tool": "Tool"}
"""What a message's role is called."""


def shorten(value: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(value[: limit * 4].split())
    return line if len(line) <= limit and len(value) <= limit * 4 else line[: limit - 1] + "…"


def tail(name: str, limit: int) -> str:
    """The end of a long name or path, since those tend to share their start."""
    return name if len(name) <= limit else f"…{name[1 - limit :]}"


def without_openings(requests: Sequence[tuple[str, str]]) -> list[str]:
    """Requests, each given with its run, less the sentences that a harness puts before them all."""
    by_run = defaultdict(set)
    for run, request in requests:
        by_run[run].add(request)
    cuts = {}
    for run, distinct in by_run.items():
        shared = _OPENING.match(commonprefix(list(distinct)))  # noqa: RUF071 - these are no paths
        cuts[run] = shared.end() if shared and len(distinct) >= _FEWEST_ALIKE else 0
    return ["…" * bool(cuts[run]) + request[cuts[run] :].lstrip() for run, request in requests]


def listing(parts: Iterable[str]) -> str:
    """Words in a row, as in "a, b and c"."""
    *first, last = list(parts) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def plural(noun: str) -> str:
    """The plural of a regular noun."""
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"


def count(number: int, noun: str, irregular: str | None = None) -> str:
    """A number with its noun, as in "1 run" and "1,200 runs"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {irregular or plural(noun)}"


def grown(seen: int, messages: int) -> str:
    """How much of a conversation somebody saw, before it went on."""
    return f"{count(seen, 'message')}; the conversation now has {messages:,}"


def percent(share: float | None, digits: int = 0) -> str:
    """A share as a percentage that never rounds to none or all; a dash if it is undefined."""
    if share is None or share != share:
        return "–"
    step = 10.0**-digits
    if 0 < share * 100 < step / 2:
        return f"<{step:.{digits}f}%"
    if 100 - step / 2 <= share * 100 < 100:
        return f">{100 - step:.{digits}f}%"
    return f"{share:.{digits}%}"


def interval(bounds: tuple[float, float] | None) -> str:
    """An interval of shares, as in "34–50%"; empty if it is undefined."""
    return f"{bounds[0] * 100:.0f}–{bounds[1]:.0%}" if bounds else ""


def duration(seconds: float) -> str:
    """A length of time in its largest fitting unit, as in "340 ms" and "2.5 min"."""
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min"), (1, "s")):
        if seconds >= size:
            return f"{seconds / size:,.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds * 1000:.0f} ms"
