"""Find where a value appears in a conversation."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from propcache import cached_property

from classifiers.findings import Seen, Source, Step
from classifiers.records import Call, Record, Trajectory
from classifiers.text.identifiers import EMAIL
from classifiers.text.searching import Corpus
from classifiers.text.values import leaves

_PUNCTUATION = str.maketrans("", "", " ()#+./_-")


class Sighting(Record, frozen=True):
    """One place where a value appears."""

    source: Source
    """Who wrote it there."""
    message: int | None = None
    """The message; None for instructions that are not among the messages."""
    call: int | None = None
    """The call whose arguments or result hold it."""

    def seen(self) -> Seen:
        """The form in which findings carry it."""
        return Seen(self.source, self.message)


NOWHERE = Sighting("nowhere")


class Transcript:
    """The whole conversation as searchable text, in the order in which it happened."""

    def __init__(
        self, trajectory: Trajectory, calls: Sequence[Call], steps: Sequence[Step]
    ) -> None:
        self._trajectory, self._calls, self._steps = trajectory, calls, steps
        self._places: list[Sighting] = []
        self._parts: list[str] = []
        self._call_parts: dict[int, int] = {}
        self._supplies: dict[str, int | None] = {}
        self._lay_out()
        self._corpus = Corpus(self._parts, self._values)

    def sightings(self, value: Any, before: int | None = None) -> Iterator[Sighting]:
        """Each place that holds the value as a whole token, up to the call `before`."""
        return (self._places[part] for part in self._holding(_spelling(value), before))

    def _holding(self, needle: str, before: int | None) -> Iterator[int]:
        end = len(self._parts) if before is None else self._call_parts[before]
        parts = self._corpus.holding(needle, end)
        return (part for part in parts if _stands_alone(needle, self._parts[part]))

    def first(self, value: Any, before: int | None = None) -> Sighting:
        """Where the value first appears."""
        return next(self.sightings(value, before), NOWHERE)

    def supplied(self, value: Any, before: int | None = None) -> Sighting:
        """Where the value was first given to the agent. An error's echo of it does not count."""
        needle = _spelling(value)
        if needle not in self._supplies:
            self._supplies[needle] = self._first_supply(needle)
        part = self._supplies[needle]
        late = part is not None and before is not None and part >= self._call_parts[before]
        return NOWHERE if part is None or late else self._places[part]

    def _first_supply(self, needle: str) -> int | None:
        guessed = False
        for part in self._holding(needle, None):
            place = self._places[part]
            if place.source == "assistant":
                guessed = True
            elif not (
                guessed and place.call is not None and self._steps[place.call].status != "ok"
            ):
                return part
        return None

    def gives_respelled(self, value: Any, before: int, last: int | None = None) -> bool:
        """Whether a value, or its `last` characters, was given with other punctuation."""
        core = _spelling(value).translate(_PUNCTUATION)
        given, corpus = self._unpunctuated
        end = bisect_left(given, self._call_parts[before])
        return len(core) >= 5 and any(True for _ in corpus.holding(core[-(last or 0) :], end))

    @cached_property
    def _unpunctuated(self) -> tuple[list[int], Corpus]:
        def needles() -> Iterator[str]:
            for value in self._values():
                yield (core := value.translate(_PUNCTUATION))
                yield core[-9:]

        given = [part for part, place in enumerate(self._places) if place.source != "assistant"]
        return given, Corpus([self._parts[part].translate(_PUNCTUATION) for part in given], needles)

    def _values(self) -> Iterator[str]:
        """What is likely to be looked for: the values in the calls and in the references."""
        expected = (call for way in self._trajectory.references for call in way.calls)
        for arguments in (*(c.arguments for c in self._calls), *(c.arguments for c in expected)):
            for _, value in leaves(arguments):
                yield (text := _spelling(value))
                if "@" in text and len(text) < 200:
                    yield from EMAIL.findall(text)
        yield from (_spelling(step.target) for step in self._steps if step.target)

    def _lay_out(self) -> None:
        made: dict[int, list[int]] = {}
        answered: dict[int | None, list[int]] = {}
        for index, call in enumerate(self._calls):
            made.setdefault(call.message, []).append(index)
            if call.result_message != call.message:
                answered.setdefault(call.result_message, []).append(index)
        self._add(self._trajectory.setup.instructions, Sighting("system"))
        for position, message in enumerate(self._trajectory.messages):
            for index in answered.get(position, ()):
                self._add(self._calls[index].result, Sighting("tool", position, index))
            self._add(message.content, Sighting(message.role, position))
            for index in made.get(position, ()):
                call = self._calls[index]
                self._call_parts[index] = len(self._parts)
                written = call.raw or msgspec.json.encode(call.arguments).decode()
                self._add(written, Sighting("assistant", position, index))
                if call.result_message == position:
                    self._add(call.result, Sighting("tool", position, index))

    def _add(self, text: str | None, place: Sighting) -> None:
        if text:
            self._parts.append(text.lower())
            self._places.append(place)


def _stands_alone(needle: str, text: str) -> bool:
    at = text.find(needle)
    while at >= 0:
        end = at + len(needle)
        before, after = text[at - 1 : at] if at else "", text[end : end + 1]
        escaped = at > 1 and text[at - 2] == "\\"
        # A date may run on into a time.
        if (escaped or not _joins(before, needle[0])) and not (
            _joins(after, needle[-1]) and after != "t"
        ):
            return True
        at = text.find(needle, at + 1)
    return False


def _joins(neighbour: str, edge: str) -> bool:
    """Scripts without spaces have no word edges, so only ASCII letters and digits join."""
    return neighbour.isascii() and neighbour.isalnum() and edge.isalnum()


def _spelling(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip().lower()
