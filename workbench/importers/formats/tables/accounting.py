"""Account for what a mapping leaves unread. What looks like calls or a conversation is a doubt."""

from collections.abc import Iterator

from workbench.importers.base.shapes import Json, decoded, listed, word
from workbench.importers.dialects.chat import ROLES, is_request
from workbench.importers.dialects.messages import is_message, speaker_of
from workbench.importers.formats.tables.choosing import EXPECTED, is_messages, mostly
from workbench.importers.formats.tables.columns import EACH, column_values, lookup
from workbench.importers.formats.tables.guessing import conversations
from workbench.importers.formats.tables.mapping import JOINED, Mapping, flag

_NAMED = 12


def describe(rows: list[Json], mapping: Mapping) -> str:
    """Which column became what, and which were left."""
    pairs = ", ".join(f if f == c else f"{f} = {c}" for f, c in mapping.columns.items())
    used = _used(mapping)
    left = [
        key
        for key in dict.fromkeys(key for row in rows for key in row)
        if not any(name == key or name.startswith((f"{key}.", key + EACH)) for name in used)
    ]
    names = ", ".join(key[:40] for key in left[:_NAMED]) + (" and others" if left[_NAMED:] else "")
    return f"{pairs}." + (f" Left unread, or kept as filters: {names}." if left else "")


def leftovers(
    rows: list[Json], mapping: Mapping, calls: int, said: set[str], *, native: bool
) -> Iterator[str]:
    """Doubts about the columns that are left, given the calls and the replies that were read."""
    taken = tuple(name.partition(EACH)[0] for name in (*_used(mapping), *mapping.ignored))
    for name, values in column_values(rows).items():
        is_taken = any(name == t or name.startswith((f"{t}.", t + EACH)) for t in taken)
        if is_taken or EXPECTED.search(name.lower()):
            continue
        lists = [value for value in values if isinstance(value, list)]
        choice = f"or pass it over with {flag('ignore', name)}"
        if mostly(is_messages, values):
            read = conversations(lists)
            texts = {m.content for c in read for m in c.messages if m.role == "assistant"} - {""}
            made = sum(len(c.calls) for c in read)
            # Beside the native keys may lie a judge's or a user's chat, which makes no calls.
            is_other = len(texts - said) > len(texts) / 2 and (made or not (native and calls))
            if is_other or (EACH not in name and made > calls):
                own = mapping.columns.get("messages")
                also = f", besides `{own}`" if own else ""
                remedy = f"read it with {flag('messages', name)}, {choice}"
                yield f"`{name}` holds a conversation that was not read{also}; {remedy}"
        elif sum(is_request(item) for items in lists for item in items) > calls:
            remedy = f"read them with {flag('calls', name)}, {choice}"
            yield f"`{name}` holds calls that were not read; {remedy}"


def strange_roles(rows: list[Json], mapping: Mapping) -> list[str]:
    """The speakers in lists of messages that are no known role, and that nobody mapped."""
    columns = mapping.columns.get("messages", "").split(JOINED)
    entries = (e for row in rows for c in columns for e in listed(decoded(lookup(row, c))))
    names = (speaker_of(entry) for entry in entries if not is_message(entry))
    return [
        n for n in dict.fromkeys(names) if n and n not in mapping.speakers and word(n) not in ROLES
    ]


def _used(mapping: Mapping) -> list[str]:
    return [name for column in mapping.columns.values() for name in column.split(JOINED)]
