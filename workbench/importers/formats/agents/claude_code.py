"""Claude Code transcripts, and what its `--output-format stream-json` prints."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from msgspec.structs import replace

from classifiers.records import Trajectory
from classifiers.text.literals import as_text
from workbench.importers.base.entries import BadRecord, Entry
from workbench.importers.base.shapes import Json, dig, first, fold, listed, objects, word
from workbench.importers.base.values import as_number, elapsed, total
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.messages import add_message
from workbench.importers.dialects.metering import read_usage, usage_of
from workbench.importers.dialects.parts import content_text, read_parts
from workbench.importers.files.format import Format, whole_file
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.agents.coding import disown_turn, exit_code_in, is_programs

_DEEPEST = 8
_LIMITS = {"error_max_turns": "Step limit reached", "error_max_budget_usd": "Cost limit reached"}


def _is_turn(row: Json) -> bool:
    return word(row.get("type")) in ("user", "assistant") and "role" in fold(row.get("message"))


def _sniff(sample: Sample) -> bool:
    """A session that crashed at once has only its opening row and its result."""
    rows = objects(sample.objects)
    marks = (("system", "init"), ("result", "success"), ("result", "error"))
    if not sample.complete and any(row.get("type") == "file-history-snapshot" for row in rows):
        return True  # A resumed session may open with more of these than a sample holds.
    return any(
        _is_turn(row)
        or (row.get("type") == "queue-operation" and "sessionid" in row)
        or (
            "sessionid" in row
            and (row.get("type"), as_text(row.get("subtype")).partition("_")[0]) in marks
        )
        for row in rows
    )


def read_session(files: Sequence[LogFile]) -> Iterator[Entry]:
    """One trajectory from a session's file, followed by those of its sub-agents."""
    inner = []
    for item in (item for file in files[1:] for item in file.items()):
        if isinstance(item, BadRecord):
            yield item
        else:
            inner.append(item.value)
    yield from whole_file(files[0], lambda lines: _trajectory(files[0], lines + inner))


def _trajectory(file: LogFile, lines: list[Any]) -> Trajectory:
    rows = [_as_turn(row) for row in _kept(_distinct(objects(lines)))]
    _mark_inherited(file, rows)
    threads = _Threads([row for row in rows if _is_turn(row)])
    conversation = threads.conversation()
    results = [row for row in rows if row.get("type") == "result"]
    summary = results[-1] if results else {}
    models = [dig(row, "message", "model") for row in threads.main] + [r.get("model") for r in rows]
    # A stream's replies carry the count from before they were written; its results have the truth.
    totals = [row["usage"] for row in results if total(fold(row.get("usage")).values())]
    if any(message.depth for message in conversation.messages):
        # A result's own count leaves out the sub-agents.
        totals = list(fold(summary.get("modelusage")).values()) or totals
    cost = first(summary, "totalcostusd", "costusd")
    seconds = elapsed(row.get("timestamp") for row in rows) or _seconds(summary.get("durationms"))
    if totals:
        conversation.messages = [replace(m, output_tokens=None) for m in conversation.messages]
    last = next((r for r in reversed(rows) if _is_turn(r) or _is_cap(r)), {})
    error = _error(threads.main, {"subtype": "error_max_turns"} if _is_cap(last) else summary) or (
        None if conversation.messages else "The session ended before its first message"
    )
    return conversation.trajectory(
        task_id=file.stem,
        task_derived=True,
        model=next((m for m in models if isinstance(m, str) and m and m != "<synthetic>"), ""),
        outcome=None if conversation.messages else False,
        error=error,
        executed=True,
        usage=read_usage(totals, cost, seconds)
        if totals
        else usage_of(conversation.messages, cost, seconds),
    )


def _seconds(milliseconds: Any) -> float | None:
    count = as_number(milliseconds)
    return None if count is None else count / 1000


def _distinct(rows: list[Json]) -> list[Json]:
    """A resumed session writes its earlier rows again, under the same `uuid`."""
    distinct: dict[str | int, Json] = {}
    own: set[str] = set()
    for place, row in enumerate(rows):
        marks = {as_text(row.get("uuid")), as_text(dig(row, "message", "id"))} - {""}
        if not row.get("issidechain"):
            own |= marks
        elif marks & own:
            continue  # A sub-agent that was given the history so far repeats it.
        distinct[as_text(row.get("uuid")) or place] = row
    return list(distinct.values())


def _kept(rows: list[Json]) -> list[Json]:
    """The rows less what was rewound: a prompt that a later one took the place of, and its turn."""
    prompts = [row for row in rows if _is_prompt(row) and row.get("parentuuid")]
    latest = {as_text(row["parentuuid"]): row for row in prompts}
    gone = {as_text(r.get("uuid")) for r in prompts if latest[as_text(r["parentuuid"])] is not r}
    for row in rows if gone else ():
        if as_text(row.get("parentuuid")) in gone:
            gone.add(as_text(row.get("uuid")))
    return [row for row in rows if not row.get("uuid") or as_text(row["uuid"]) not in gone]


def _is_prompt(row: Json) -> bool:
    if row.get("type") != "user" or row.get("issidechain") or row.get("ismeta"):
        return False
    parts = read_parts(dig(row, "message", "content"))
    return not parts.results and not is_programs(parts.text)


def _as_turn(row: Json) -> Json:
    """What was typed while the agent worked comes as an attachment, and is the user's turn."""
    attachment = fold(row.get("attachment"))
    if attachment.get("type") != "queued_command":
        return row
    return {**row, "type": "user", "message": {"role": "user", "content": attachment.get("prompt")}}


def _is_cap(row: Json) -> bool:
    return dig(row, "attachment", "type") == "max_turns_reached" and not row.get("issidechain")


def _mark_inherited(file: LogFile, rows: list[Json]) -> None:
    """Mark a fork's rows that are its parent's, if the parent lies beside it and so counts them."""
    parents = [as_text(dig(r, "forkedfrom", "sessionid") or r.get("sessionid")) for r in rows]
    others = {name for name in set(parents) - {file.stem} if re.fullmatch(r"[\w-]+", name)}
    beside = {
        name for name in others if len(set(parents) - {""}) > 1 and file.relative(f"{name}.jsonl")
    }
    for row, parent in zip(rows, parents, strict=True):
        row["inherited"] = parent in beside


class _Threads:
    """The main conversation and the sub-agents', whose rows may be interleaved with it."""

    def __init__(self, turns: list[Json]) -> None:
        self._rows: dict[str, list[Json]] = {}
        thread_of: dict[str, str] = {}
        for row in turns:
            uuid, key = as_text(row.get("uuid")), as_text(row.get("parenttooluseid"))
            if not key and row.get("issidechain"):
                key = (
                    as_text(row.get("agentid"))
                    or thread_of.get(as_text(row.get("parentuuid")))
                    or uuid
                )
            thread_of[uuid] = key
            self._rows.setdefault(key, []).append(row)
        # A sub-agent's file that is read without its session has no other conversation.
        self.main = self._rows.pop("" if "" in self._rows else next(iter(self._rows), ""), [])

    def conversation(self) -> Conversation:
        """The session, with each sub-agent's steps ahead of the result that it returned."""
        conversation = self._read(self.main, 0)
        while self._rows:
            inner = self._read(self._rows.pop(next(iter(self._rows))), 1)
            if inner.calls:  # One that nobody asked for and that did nothing only warms a cache.
                conversation.include(inner, "sub-agent")
        return conversation

    def _read(self, rows: list[Json], depth: int) -> Conversation:
        conversation = Conversation()
        is_inherited = False
        for row in _merged(rows):
            if is_inherited and not row["inherited"]:
                conversation.as_context()
            is_inherited = row["inherited"]
            message, outcome = row["message"], fold(row.get("tooluseresult"))
            for block in objects(message.get("content")) if self._rows else ():
                self._delegate(conversation, as_text(block.get("tooluseid")), outcome, depth)
            before = len(conversation.calls)
            is_notice = row.get("iscompactsummary") or row.get("isapierrormessage")
            add_message(conversation, {**message, "timestamp": row.get("timestamp")})
            if is_notice and len(conversation.calls) == before:
                conversation.stamp(role="system")
            disown_turn(conversation)
            _amend_results(conversation, outcome)
        for call in list(conversation.calls) if self._rows else ():
            if call.result is None and call.id:
                self._delegate(conversation, call.id, {}, depth)
        return conversation

    def _delegate(
        self, conversation: Conversation, call_id: str, outcome: Json, depth: int
    ) -> None:
        """Add the sub-agent that a call started: known by the call's id, its own, or its prompt."""
        if not conversation.awaits(call_id) or depth >= _DEEPEST:
            return
        given = next(call for call in reversed(conversation.calls) if call.id == call_id).arguments
        prompted = (
            key
            for key, rows in self._rows.items()
            if given.get("prompt") == content_text(dig(rows[0], "message", "content"))
        )
        keys = chain((call_id, as_text(outcome.get("agentid"))), prompted)
        if key := next((key for key in keys if key in self._rows), None):
            name = as_text(given.get("subagent_type")) or "sub-agent"
            conversation.include(self._read(self._rows.pop(key), depth + 1), name)


def _amend_results(conversation: Conversation, outcome: Json) -> None:
    for index in conversation.answered:
        call = conversation.calls[index]
        if "agentid" in outcome or "totaltoolusecount" in outcome:
            conversation.amend(index, tokens=total([outcome.get("totaltokens")]))
        if call.name == "Bash":
            code = exit_code_in(call.result or "") if call.error else 0
            # The tool flags every status but 0, though a search that finds nothing has not failed.
            conversation.amend(index, exit_code=code, error=None if code else call.error)


def _merged(rows: list[Json]) -> list[Json]:
    """One reply is written a block a line. Each line has its id, and the last its final usage."""
    merged: dict[str | int, Json] = {}
    for place, row in enumerate(rows):
        message = fold(row["message"])
        key = as_text(message.get("id")) or place
        blocks = listed(dig(merged.get(key), "message", "content"))
        new = [block for block in listed(message.get("content")) if block not in blocks]
        merged[key] = {**row, "message": {**message, "content": blocks + new}}
    return list(merged.values())


def _error(turns: list[Json], summary: Json) -> str | None:
    ending = as_text(summary.get("subtype"))
    if ending in _LIMITS:
        return f"{_LIMITS[ending]} ({ending})"
    if summary.get("iserror") or ending.startswith("error"):
        detail = as_text(summary.get("result")) or "; ".join(
            map(as_text, listed(summary.get("errors")))
        )
        return detail[:1000] or f"The run crashed ({ending})"
    if turns and turns[-1].get("isapierrormessage"):
        return content_text(dig(turns[-1], "message", "content"))
    return None


FORMAT = Format(
    "claude-code",
    "Claude Code",
    sniff=_sniff,
    read=lambda file, options: read_session([file]),
    single=True,
)
