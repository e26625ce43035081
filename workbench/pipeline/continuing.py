"""Add to a stored conversation a later part of it, such as a late span or another export."""

from collections import defaultdict
from itertools import takewhile

from msgspec.structs import replace

from classifiers.records import Call, Catalogue, Message, Trajectory, Usage
from workbench.importers.base.values import total
from workbench.importers.dialects.metering import usage_of


def continued(old: Trajectory, new: Trajectory) -> Trajectory:
    """The stored conversation, followed by whatever the new spans tell beyond it."""
    messages, calls = list(old.messages), list(old.calls)
    known = _known_calls(old)
    fresh = [call for call in new.calls if _counterpart(call, known) is None]
    places: dict[int, int] = {}
    needed = {index for call in fresh for index in (call.message, call.result_message)}
    repeated = _repeated(old, new)
    for index, message in enumerate(new.messages):
        if index in needed or (index not in repeated and (message.content or message.reasoning)):
            places[index] = len(messages)
            messages.append(message)
    for call in new.calls:
        same = _counterpart(call, known)
        if same is None:
            carrier = None if call.result_message is None else places[call.result_message]
            calls.append(replace(call, message=places[call.message], result_message=carrier))
        elif calls[same].result is None and call.result is not None:
            messages.append(Message("tool", agent=calls[same].agent))
            outcome = {"result": call.result, "error": call.error, "seconds": call.seconds}
            calls[same] = replace(calls[same], result_message=len(messages) - 1, **outcome)
    if (tuple(messages), tuple(calls)) == (old.messages, old.calls):
        return old
    added = usage_of(messages[len(old.messages) :])
    ends = [(t.started or 0) + (t.usage.seconds or 0) for t in (old, new)]
    return replace(
        old,
        messages=tuple(messages),
        calls=tuple(calls),
        error=new.error,
        under_way=new.under_way,
        outcome=old.outcome if new.outcome is None else new.outcome,
        catalogue=_both(old, new),
        usage=Usage(
            total([old.usage.input_tokens, added.input_tokens]),
            total([old.usage.output_tokens, added.output_tokens]),
            (old.usage.cost or 0) + (new.usage.cost or 0) or None,
            round(max(ends) - old.started, 3) if old.started else None,
        ),
    )


def _known_calls(old: Trajectory) -> dict[str, list[tuple[int, Call]]]:
    known: dict[str, list[tuple[int, Call]]] = defaultdict(list)
    for index, call in enumerate(old.calls):
        known[call.name].append((index, call))
    return known


def _counterpart(call: Call, known: dict[str, list[tuple[int, Call]]]) -> int | None:
    """The stored call that this one is again, or whose late span it is. Ids may be reused."""
    for index, stored in reversed(known.get(call.name, [])):
        same_time = stored.started is not None and stored.started == call.started
        same_id = stored.id is not None and stored.id == call.id
        if (same_time and stored.arguments == call.arguments) or (
            same_id and stored.started is None
        ):
            return index
    return None


def _repeated(old: Trajectory, new: Trajectory) -> set[int]:
    """The new messages that were stored already: sent again, or the history of a later turn."""
    timed = {(m.role, m.content, m.started) for m in old.messages}
    repeated = {n for n, m in enumerate(new.messages) if (m.role, m.content, m.started) in timed}
    said = {(m.role, m.content) for m in old.messages} | {("tool", c.result) for c in old.calls}
    opening = list(
        takewhile(
            lambda m: m.started == new.messages[0].started and m.seconds is None, new.messages
        )
    )
    # The last of the user's turns there is the new one, even if it says the same again.
    latest = max((n for n, message in enumerate(opening) if message.role == "user"), default=-1)
    return repeated | {
        n for n, m in enumerate(opening) if n != latest and (m.role, m.content) in said
    }


def _both(old: Trajectory, new: Trajectory) -> Catalogue | None:
    """With one part's tools unknown, the other's list would make its calls look invented."""
    if old.catalogue and new.catalogue:
        added = (tool for tool in new.catalogue.tools if tool not in old.catalogue.tools)
        return Catalogue.of([*old.catalogue.tools, *added])
    unlisted = any(part.calls and not part.catalogue for part in (old, new))
    return None if unlisted else old.catalogue or new.catalogue
