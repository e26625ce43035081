"""Ids and addresses that the agent passed without ever having been given them."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from classifiers.detectors.base import NotChecked, error_of, on_call, require_arguments
from classifiers.detectors.evidence import ArgumentEvidence
from classifiers.facts.handles import is_handle, miscopied_from
from classifiers.facts.transcript import NOWHERE
from classifiers.findings import Finding, Seen, Severity, Trail
from classifiers.matching.case import Case
from classifiers.taxonomy import Mode
from classifiers.text.identifiers import EMAIL, identifier_type, names_an_id, shape
from classifiers.text.values import last_key, leaves, show, show_both
from classifiers.text.words import name_words, stem

UNGROUNDED_ARGUMENT = Mode(
    "ungrounded_argument",
    "Made-up value",
    "An id or address in a call occurs nowhere before it in the conversation.",
    "ASTRA-bench",
    family="argument",
    rank=180,
    phrases=(
        "The agent makes up {argument} for {tool}",
        "The agent makes up ids and email addresses",
    ),
    fixes=("Tell the agent never to guess such values: it should look them up or ask.",),
    by_place=False,
)

_CODE = re.compile(r"(?<![A-Za-z\d])[A-Z]{1,4}[-_#]?\d{4,}(?![A-Za-z\d])")
_NAMING = ("name", "key", "code", "slug", "label", "title", "reference")
# A statement's `column = value`, where the column may hold an id.
_CONDITION = re.compile(r"\b(\w+) ?= ?(?:'([^']{3,100})'|(\d{3,15})\b)")
_BEGINS = frozenset(("start", "begin", "init", "launch"))
_CALLER_MADE = frozenset(("idempotency", "correlation", "nonce"))


def ungrounded_arguments(case: Case) -> Iterator[Finding]:
    """At most one finding a call. A value is reported again only where it decides something."""
    require_arguments(case)
    if not case.user_turns:
        raise NotChecked("the log lacks the user's messages")
    if "history_trimmed" in case.trajectory.gaps:
        raise NotChecked("part of the history is missing")
    reported: set[str] = set()
    given: set[Any] = set()
    for index, call in enumerate(case.calls):
        pair = case.pair_of.get(index)
        if case.steps[index].effect == "neutral" or (pair and pair.relation == "equal"):
            continue
        if case.is_command(index):
            continue
        if copied := _miscopied(case, index):
            yield copied
            continue
        for path, value in _made_up(case, call.name, case.leaves[index], index, given):
            if case.steps[index].status == "ok" and _is_coined(case, index, path, value):
                given.add(value)
                continue
            severity = _severity(case, index, path, value)
            matters = severity == "decisive" or (case.shortfall and case.shortfall.cause == index)
            if severity and (matters or str(value) not in reported):
                reported.add(str(value))
                yield on_call(
                    case, index, "ungrounded_argument", severity, **_facts(case, path, value, index)
                )
                break
    for message, written in case.unexecuted:
        for path, value in _made_up(case, written.name, leaves(written.arguments), None, given):
            facts = _facts(case, path, value, None)
            facts["trail"] = replace(facts["trail"], unexecuted=message)
            yield Finding(
                "ungrounded_argument", "waste", message=message, tool=written.name, **facts
            )
            break


def _miscopied(case: Case, index: int) -> Finding | None:
    """A long handle that is nearly one which an earlier result gave."""
    step = case.steps[index]
    for path, value in case.leaves[index]:
        if not is_handle(value) or not (original := miscopied_from(value, case.calls, index)):
            continue
        if case.transcript.supplied(value, index).source in ("user", "system"):
            continue
        if step.status == "ok" and _may_choose(case, case.calls[index].name, path, value):
            continue
        if (severity := _severity(case, index, path, value)) is None:
            continue
        if severity == "hint" and case.calls[index].message <= case.first_gap:
            severity = "waste"  # Unlike a well-known id, it cannot be the agent's own knowledge.
        source = case.calls[original.call]
        used, given = show_both(value, original.handle)
        return on_call(
            case,
            index,
            "ungrounded_argument",
            severity,
            f"{path} was miscopied from the result of {source.name} in message "
            f"{source.result_message}: it is {used}, and the result has {given}.",
            path=path,
            kind="miscopied",
            evidence=ArgumentEvidence(copied_from=source.name, **error_of(case, index)),
            trail=Trail(
                used=value,
                expected=original.handle,
                expected_seen=Seen("tool", source.result_message),
                may_decide=severity == "waste" and not case.is_satisfied,
            ),
        )
    return None


def _made_up(
    case: Case, name: str, values: list[tuple[str, Any]], index: int | None, given: set[Any]
) -> Iterator[tuple[str, Any]]:
    """The identifiers that nothing supplied. `given` gathers those found, to search only once."""
    signature = case.toolbox.signature(name)
    for path, value in _identifiers(case, values, index):
        if value in given or case.transcript.supplied(value, index) is not NOWHERE:
            given.add(value)
        elif signature and signature.offers(last_key(path), value):
            continue
        elif index is None or not _is_respelled(case, path, value, index):
            yield path, value


def _is_respelled(case: Case, path: str, value: Any, index: int) -> bool:
    """Whether it was given with other punctuation, as a phone number may be."""
    # A phone number may come with or without the country's code.
    last = 9 if "phone" in path.lower() or identifier_type(path, value) == "phone" else None
    return "@" not in str(value) and case.transcript.gives_respelled(value, index, last)


def _imitates_an_id(case: Case, value: Any, index: int | None) -> bool:
    """Whether a call's target has the form of an id that the user gave, whatever it is called."""
    if index is None or value != case.operations[index].target or not _CODE.fullmatch(value):
        return False
    said = (case.trajectory.messages[turn].content[:2000] for turn in case.user_turns[:20])
    return any(_form(code) == _form(value) for text in said for code in _CODE.findall(text))


def _form(code: str) -> str:
    return re.sub(r"\d", "0", re.sub("[A-Z]", "A", code))


def _identifiers(
    case: Case, values: list[tuple[str, Any]], index: int | None
) -> Iterator[tuple[str, Any]]:
    for path, value in values:
        if identifier_type(path, value) or _imitates_an_id(case, value, index):
            yield path, value
        elif index is not None and case.operations[index].via == "sql":
            for column, text, figure in _CONDITION.findall(
                str(value).lower().partition(" where ")[2]
            ):
                if identifier_type(column, picked := text or int(figure)):
                    yield column, picked
        elif isinstance(value, str) and "@" in value and len(value) < 200 and "\n" not in value:
            yield from ((path, address) for address in EMAIL.findall(value))


def _severity(case: Case, index: int, path: str, value: Any) -> Severity | None:
    """None where the reference has the same value."""
    call, step, pair = case.calls[index], case.steps[index], case.pair_of.get(index)
    if str(value).casefold() in case.expected_values:
        return None
    if (
        pair
        and pair.relation == "differs"
        and not any(path.startswith(d.path) for d in pair.differences)
    ):
        return None
    if _may_choose(case, call.name, path, value) or call.message > case.first_gap:
        return "hint"
    if step.status == "failed":
        return "waste" if case.made_good[index] is None else "recovered"
    if step.effect == "write":
        whole = any(value == leaf for _, leaf in leaves(call.arguments))
        whole = whole or case.operations[index].via == "sql"
        judged_elsewhere = case.alignment is not None
        return "decisive" if whole and not judged_elsewhere else "waste"
    # A guess that found something may be knowledge, such as a well-known id.
    return "hint" if step.status != "empty" and "@" not in str(value) else "waste"


def _may_choose(case: Case, name: str, path: str, value: Any) -> bool:
    """Whether it is the caller's to pick: a new record's own id, or a key against double runs."""
    words = name_words(last_key(path))
    if identifier_type(path, value) != "id":
        return False
    own_id = not words or stem(words[0]) == stem((name_words(name) or ("",))[-1])
    own_id = own_id or (len(words) == 1 and (names_an_id(path) or words[0] in _NAMING))
    return bool(_CALLER_MADE.intersection(words)) or (own_id and case.action(name) == "create")


def _is_coined(case: Case, index: int, path: str, value: Any) -> bool:
    """Whether the agent named a new thing: one that the call begins, or in words of its own."""
    name = case.calls[index].name
    if case.operations[index].action != "create" or identifier_type(path, value) != "id":
        return False
    parts = re.split(r"[-_.]", str(value))
    in_words = len(parts) > 1 and any(part.isalpha() and part.islower() for part in parts)
    if not in_words or not (
        _may_choose(case, name, path, value) or _BEGINS & set(name_words(name))
    ):
        return False
    # Where such ids are handed out, one that the agent thought of is a guess.
    return case.transcript.supplied(last_key(path), index).source != "tool"


def _facts(case: Case, path: str, value: Any, index: int | None) -> dict[str, Any]:
    seen = case.transcript.first(value, index)
    return {
        "summary": f"{path} is {show(value)}, which no message or result had given.",
        "path": path,
        "kind": identifier_type(path, value) or ("address" if "@" in str(value) else "id"),
        "evidence": ArgumentEvidence(shape=shape(value)),
        "trail": Trail(used=value, made_up=value, used_seen=seen.seen()),
    }
