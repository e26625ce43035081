"""What one attempt did, in a form that can be counted and compared."""

import posixpath
import re
from collections.abc import Collection, Iterator
from hashlib import blake2b
from typing import Any

import msgspec
from msgspec.structs import replace
from propcache import cached_property
from rapidfuzz import fuzz

from classifiers.attempts.guidance import guided_steps
from classifiers.attempts.statements import answered, particulars, stated
from classifiers.changes.files import FileChange, own_changes
from classifiers.facts.endings import last_word
from classifiers.matching.case import Case
from classifiers.records import Call, Record
from classifiers.text.dates import read_date
from classifiers.text.identifiers import EMAIL, identifier_type
from classifiers.text.matchers import is_matcher
from classifiers.text.values import leaves

ANYTHING = {"$any": True, "$optional": True}

_PROSE_WORDS = 4
_MINTED_LENGTH = 16
_MOST_WRITES = 200
_RECORD_LENGTH = 120
_REQUEST_LENGTH = 600
_INDEX = re.compile(r"\[\d+\]")
_SCRATCH = re.compile(r"^/(?:tmp|dev|var/tmp)(?:/|$)|__pycache__|[$*?]")


class Write(Record, frozen=True):
    """A successful write with structured arguments or, where nothing ran, any call."""

    call: int
    """Its index among the attempt's calls."""
    name: str
    """The tool."""
    arguments: dict[str, Any]
    """What another attempt would have to give. The agent's own wording is left open."""
    key: str = ""
    """Equal for writes that do the same."""
    result: str = ""
    """A hash of the record that came back; empty for a mere acknowledgement."""
    composed: tuple[str, ...] = ()
    """The paths that hold a short text which nothing gives, or a long id that a result gave."""
    mentions: tuple[tuple[str, str], ...] = ()
    """The figures and ids inside the arguments that are left open, each after its argument."""


class Work(Record, frozen=True):
    """All that an attempt is evidence of."""

    way: str = ""
    """Equal for attempts whose writes do the same, in any order."""
    writes: tuple[Write, ...] = ()
    """In the order in which they were made."""
    changes: tuple[str, ...] = ()
    """What its commands and edits changed: files, and `operation table` for SQL."""
    facts: tuple[str, ...] = ()
    """What its replies state."""
    request: str = ""
    """The beginning of what the user asked."""
    could_write: bool = False
    """Whether it is known to have been offered a tool that writes."""
    answers: tuple[str, ...] = ()
    """The figures with which it answered a question for one, in the course of a dialogue."""
    guided: tuple[str, ...] = ()
    """The changes that the user made with tools of their own."""
    handed_over: bool = False
    """Whether it ended by passing the conversation on."""
    called: bool = False
    """Whether it made any call at all."""
    tools: tuple[str, ...] = ()
    """The tools that answered its calls."""
    patch: tuple[FileChange, ...] = ()
    """The files of the patch that it submitted."""


def work_of(case: Case) -> Work:
    """What a trajectory did. It reads no outcome."""
    reader = _WriteReader(case)
    asked = " ".join(case.trajectory.messages[index].content for index in case.user_turns[:3])
    steps = zip(case.calls, case.steps, strict=True)
    work = Work(
        writes=tuple(reader.writes())[:_MOST_WRITES],
        changes=tuple(
            dict.fromkeys(one for i in range(len(case.calls)) for one in changes(case, i))
        ),
        facts=stated(case),
        request=" ".join(asked[: 2 * _REQUEST_LENGTH].split())[:_REQUEST_LENGTH],
        could_write=could_write(case),
        answers=answered(case),
        guided=guided_steps(case),
        handed_over=last_word(case) == "handover",
        patch=own_changes(case) if case.trajectory.patch else (),
        called=bool(case.calls),
        tools=tuple(sorted({call.name for call, step in steps if step.status in ("ok", "empty")})),
    )
    return _keyed(work)


def has_stalled(case: Case, work: Work) -> bool:
    """Whether an attempt changed nothing because it never looked, or got to a dead end.

    Attempts that go wrong in quite different ways all end so, which is no agreement.
    """
    if work.writes or work.changes or work.guided or not case.trajectory.executed:
        return False
    if not case.steps:
        return work.could_write or not work.facts
    return case.steps[-1].status in ("failed", "empty")


def could_write(case: Case) -> bool:
    """Whether the catalogue has a tool that plainly writes."""
    tools = case.toolbox
    return any(case.context.effect(name, tools.tool(name))[0] == "write" for name in tools.names)


def left_open(work: Work, free: Collection[tuple[str, str]]) -> Work:
    """The work with any value allowed at some paths, each given after its tool."""
    if not any((write.name, path) in free for write in work.writes for path in write.composed):
        return work

    def opened(tool: str, path: str, value: Any) -> Any:
        if isinstance(value, list):
            return [opened(tool, path, item) for item in value]
        if isinstance(value, dict) and not is_matcher(value):
            inner = f"{path}." if path else ""
            return {key: opened(tool, inner + key, item) for key, item in value.items()}
        return ANYTHING if (tool, path) in free else value

    writes = (replace(one, arguments=opened(one.name, "", one.arguments)) for one in work.writes)
    return _keyed(replace(work, writes=tuple(writes)))


def texts_of(arguments: dict[str, Any]) -> list[tuple[str, str]]:
    """The texts among some arguments, each after its path."""
    found = leaves(arguments)
    return [(unindexed(p), v) for p, v in found if isinstance(v, str) and ".$" not in p]


def place_of(tool: str, path: str | None = None) -> str:
    """A tool, or one of its arguments."""
    return f"{tool} {unindexed(path or '')}".rstrip()


def unindexed(path: str) -> str:
    """An argument's path, whichever item of a list it is in."""
    return _INDEX.sub("", path)


def is_free_form(case: Case, index: int) -> bool:
    """Whether a call is a command, a statement or an edit, which can be spelt in many ways."""
    operation = case.operations[index]
    return operation.via in ("shell", "sql", "code") or bool(operation.changed)


def changes(case: Case, index: int) -> list[str]:
    """What such a call changed. Scratch files do not count."""
    operation, step = case.operations[index], case.steps[index]
    if step.status == "failed":
        return []
    if operation.via == "sql" and step.effect == "write":
        subject = f"{operation.name} {operation.target or ''}".strip()
        values = particulars(" ".join(str(value) for _, value in case.leaves[index]))
        return [subject, *(f"{subject} {value}" for value in values[:20] if len(value) > 2)]
    return [posixpath.normpath(file) for file in step.changed if not _SCRATCH.search(file)]


def record_of(call: Call) -> str:
    """A hash of a result that is a whole record, and so shows what the write left behind."""
    text = call.result or ""
    if len(text) < _RECORD_LENGTH or text[0] != "{":
        return ""
    try:
        return short_hash(msgspec.json.decode(text))
    except (msgspec.DecodeError, RecursionError):
        return ""


def changed_nothing(case: Case, index: int) -> bool:
    """Whether an update gave back the very record that had been read before it."""
    call = case.calls[index]
    if case.operations[index].action != "update" or not call.result:
        return False
    alike = [
        other
        for other, step in zip(
            case.calls[max(index - 50, 0) : index], case.steps[max(index - 50, 0) :], strict=False
        )
        if step.effect == "read" and other.result and len(other.result) == len(call.result)
    ]
    return bool(alike and (record := record_of(call)) and record in map(record_of, alike))


def values_of(write: Write) -> list[tuple[str, str]]:
    """A write's values in one spelling, each after its path. Only numbers keep their order."""
    found = []
    for path, value in leaves(write.arguments):
        if ".$" not in path:
            is_text = isinstance(value, str)
            found.append(
                (_INDEX.sub("", path) if is_text or path[-1] != "]" else path, _spelt(value))
            )
    return sorted(found)


def _spelt(value: Any) -> str:
    if isinstance(value, str):
        return str(read_date(value) or " ".join(value.split()).casefold())
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _keyed(work: Work) -> Work:
    writes = tuple(replace(one, key=short_hash((one.name, values_of(one)))) for one in work.writes)
    return replace(work, writes=writes, way=short_hash(sorted(write.key for write in writes)))


def short_hash(value: Any) -> str:
    """A key that equal JSON values share."""
    return blake2b(msgspec.json.encode(value, order="sorted"), digest_size=8).hexdigest()


class _WriteReader:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._made: list[str] = []

    def writes(self) -> Iterator[Write]:
        case = self._case
        done: set[tuple[str, bytes]] = set()
        for index, (call, step) in enumerate(zip(case.calls, case.steps, strict=True)):
            counts = step.effect == "write" or not case.trajectory.executed
            if not counts or step.status == "failed" or call.parse_error:
                continue
            if is_free_form(case, index) or changed_nothing(case, index):
                continue
            if case.operations[index].action in ("update", "delete"):
                if case.fingerprints[index] in done:
                    continue
                done.add(case.fingerprints[index])
            yield self._write(index, call)
            self._made.append(call.result or "")

    def _write(self, index: int, call: Call) -> Write:
        signature = self._case.toolbox.signature(call.name)
        schema = signature.schema if signature else None
        arguments = self._needed(call.arguments, schema, "", index)
        texts = [(name, value) for name, value in call.arguments.items() if isinstance(value, str)]
        return Write(
            index,
            call.name,
            arguments,
            result=record_of(call),
            composed=tuple(
                dict.fromkeys(path for path, text in texts_of(arguments) if self._is_own(text))
            ),
            mentions=tuple(
                (name, token)
                for name, value in texts
                if is_matcher(arguments.get(name)) and " " in value
                for token in dict.fromkeys(particulars(value)[:20])
            ),
        )

    def _needed(self, value: Any, schema: Any, path: str, index: int) -> Any:
        """A value without what cannot matter: defaults, fields that the tool lacks, wording."""
        schema = schema if isinstance(schema, dict) else {}
        if isinstance(value, list):
            return [self._needed(item, schema.get("items"), f"{path}[]", index) for item in value]
        if isinstance(value, dict):
            known = schema.get("properties")
            known = known if isinstance(known, dict) else {}
            closed = path and known and not schema.get("additionalProperties")
            return {
                key: self._needed(item, known.get(key), f"{path}.{key}", index)
                for key, item in value.items()
                if item is not None and (key in known or not closed)
                if not (isinstance(known.get(key), dict) and known[key].get("default") == item)
            }
        if isinstance(value, str) and "enum" not in schema and self._is_wording(value):
            return ANYTHING
        return ANYTHING if self._is_minted(path, value, index) else value

    def _is_wording(self, text: str) -> bool:
        """Prose that the user did not dictate."""
        if text.count(" ") < _PROSE_WORDS - 1 and (text.isascii() or len(text) < 16):
            return False
        if len(text) > 2_000:
            return True
        plain = " ".join(text.replace("\\n", " ").split()).casefold()
        if plain in self._given or not self._case.trajectory.executed:
            return False
        return len(plain) > len(self._asked) or fuzz.partial_ratio(plain, self._asked) < 80

    def _is_minted(self, path: str, value: Any, index: int) -> bool:
        """An id that an earlier write of this attempt brought into being."""
        if not any(str(value) in result for result in self._made):
            return False
        if identifier_type(path, value) != "id":
            return False
        first = self._case.transcript.first(value, index)
        made = first.source == "tool" and first.call is not None
        return made and self._case.operations[first.call or 0].action == "create"

    def _is_own(self, text: str) -> bool:
        looked_up = read_date(text) or EMAIL.search(text) or text.replace(".", "").isdigit()
        # A sandbox hands out ids of its own, so that each attempt names one thing otherwise.
        minted = len(text) >= _MINTED_LENGTH and " " not in text and not text.isalpha()
        return not looked_up and text.casefold() not in (self._asked if minted else self._given)

    @cached_property
    def _asked(self) -> str:
        messages = self._case.trajectory.messages
        text = " ".join(messages[index].content for index in self._case.user_turns)
        return " ".join(text[:20_000].replace("\\n", " ").split()).casefold()

    @cached_property
    def _given(self) -> str:
        case = self._case
        read = (c.result for c, s in zip(case.calls, case.steps, strict=True) if s.effect == "read")
        return " ".join((self._asked, *(text[:50_000].casefold() for text in read if text)))
