"""A filter as an SQL condition on the `trajectories` view."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from workbench.store.engine import parquet_source
from workbench.store.filters import Filter, Pairs, moment_of
from workbench.store.id_sets import followed
from workbench.store.readings import EXPLAINED, EXPLAINING
from workbench.store.schema import SLOT

_OUTCOMES = {"pass": "outcome", "fail": "NOT outcome", "unknown": "outcome IS NULL"}
_STRAIGHT = str.maketrans("“”„«»‘’", '"""""\'\'')


class Condition(NamedTuple):
    """SQL, and the values of its `?` marks."""

    sql: str
    params: tuple[Any, ...] = ()


def condition_of(where: Filter, folder: Path, suspected: str | None = None) -> Condition | None:
    """What a trajectory must meet, apart from its run and the search; None if nothing.

    `suspected` names a table of findings that meet the condition on owners as root causes.
    """
    parts = [
        *_on_columns(where),
        *_on_owners(where.owners, suspected),
        *_on_findings(where),
        *_on_pairs("metadata", where.metadata),
        *_on_pairs("labels", where.labels),
    ]
    if where.ids:
        parts.append(_member_of(parquet_source([followed(folder, where.ids)]), Condition("true")))
    return joined("AND", parts) if parts else None


def search_condition(text: str, findings: str | None = None) -> Condition | None:
    """What a row of `texts` must meet, or its `findings`; None if the search holds no word."""
    straight = text.casefold().translate(_STRAIGHT)
    terms = [phrase or word for phrase, word in re.findall(r'"([^"]+)"|(\S+)', straight)]
    found = f"SELECT {SLOT} FROM {findings} WHERE contains(lower(summary), ?)"
    places = ["contains(text, ?)", *([f"{SLOT} IN ({found})"] if findings else [])]
    parts = [
        joined("OR", [Condition(sql, (one,)) for one in _spellings(term) for sql in places])
        for term in terms
    ]
    return joined("AND", parts) if parts else None


def _spellings(term: str) -> list[str]:
    """A log may have an apostrophe in either form, and so may a search."""
    return list(dict.fromkeys([term, term.replace("'", "’")]))


def joined(operator: str, parts: list[Condition]) -> Condition:
    """Conditions combined with AND or OR."""
    sql = f" {operator} ".join(f"({part.sql})" for part in parts)
    return Condition(sql, tuple(value for part in parts for value in part.params))


def _one_of(column: str, values: tuple[str, ...]) -> Condition:
    return Condition(f"{column} IN ({', '.join('?' * len(values))})", values)


def _each_one_of(**columns: tuple[str, ...]) -> list[Condition]:
    return [_one_of(column, values) for column, values in columns.items() if values]


def _member_of(view: str, condition: Condition) -> Condition:
    sql = f"trajectory_id IN (SELECT trajectory_id FROM {view} WHERE {condition.sql})"
    return Condition(sql, condition.params)


def _on_columns(where: Filter) -> Iterator[Condition]:
    for field, facet in where.facets().items():
        if facet.column:
            value = getattr(where, field)
            yield _one_of(facet.column, value if facet.form == "names" else (value,))
    if where.outcome:
        yield Condition(_OUTCOMES[where.outcome])
    if where.failed:
        yield Condition("failed")
    if where.counted:
        yield Condition("excluded IS NULL")
    if where.explained:
        yield _one_of(EXPLAINED, where.explained)
    if where.reading:
        said = """NOT rejected AND contains(lower(concat_ws(' ', cause, "by", source)), lower(?))"""
        yield _member_of("readings", Condition(said, (where.reading,)))
    if where.agents:
        yield Condition("list_has_any(agents, ?)", (list(where.agents),))
    if where.operations:
        yield _member_of("calls", _one_of("operation", where.operations))
    if where.since:
        yield Condition("started >= ?", (moment_of(where.since),))
    if where.until:
        yield Condition("started < ?", (moment_of(where.until),))


def _on_owners(owners: tuple[str, ...], suspected: str | None) -> Iterator[Condition]:
    options = _each_one_of(root_owner=owners)
    if suspected:
        options.append(Condition(f"root_finding_id IN (FROM {suspected})"))
    if options:
        unread = Condition(f"trajectory_id NOT IN (SELECT trajectory_id FROM ({EXPLAINING}))")
        read = _member_of(f"({EXPLAINING})", _one_of("owner", owners))
        yield joined("OR", [joined("AND", [unread, joined("OR", options)]), read])


def _on_findings(where: Filter) -> Iterator[Condition]:
    if where.root_only and not where.severities:
        yield Condition("root_mode IS NOT NULL")
        yield from _each_one_of(root_mode=where.modes, root_kind=where.kinds, root_tool=where.tools)
        return
    parts = _each_one_of(kind=where.kinds, severity=where.severities, tool=where.tools)
    if where.root_only:
        parts += [Condition("is_root"), *_each_one_of(mode=where.modes)]
    elif where.modes:
        also = Condition('list_has_any("also", ?)', (list(where.modes),))
        parts.append(joined("OR", [_one_of("mode", where.modes), also]))
    if not parts:
        return
    if not where.severities:
        parts.append(Condition("severity <> 'hint'"))
    found = _member_of("findings", joined("AND", parts))
    if where.modes or where.kinds or where.severities:
        yield found
    else:
        yield joined("OR", [found, _member_of("calls", _one_of("tool", where.tools))])


def _on_pairs(view: str, pairs: Pairs) -> Iterator[Condition]:
    wanted = defaultdict(list)
    for key, value in pairs:
        wanted[key].append(value)
    for key, values in wanted.items():
        has_key = _one_of("key", (key,))
        options = [_member_of(view, joined("AND", [has_key, _one_of("value", tuple(values))]))]
        if "" in values:
            keyed = _member_of(view, has_key)
            options.append(Condition(f"NOT ({keyed.sql})", keyed.params))
        yield joined("OR", options)
