"""Check one rule against one trajectory."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, NamedTuple

from propcache import cached_property

from classifiers.rules.expressions import (
    BUILT_IN,
    BadExpression,
    TooCostly,
    Unevaluated,
    compiled,
    value_of,
)
from classifiers.settings import Given, Rule
from classifiers.text.literals import parse_literal
from classifiers.text.matchers import listed

if TYPE_CHECKING:
    from classifiers.matching.case import Case

_ID = re.compile(r"\w[\w.-]{0,79}")
_NAME = re.compile(r"[A-Za-z_]\w*")


class Check(NamedTuple):
    """What one rule came to on one call, or at the end."""

    call: int | None
    kept: bool | None
    """None if it could not be checked."""
    values: dict[str, Any]
    """If it was broken: what the condition read, by field."""
    sources: tuple[int, ...] = ()
    """The lookups that its `given` values came from."""
    unlooked: Given | None = None
    """The lookup that was never made."""
    cause: str = ""
    """Why it could not be checked."""


def flaw_in(rule: Rule) -> tuple[str, str] | None:
    """The key at which a rule is wrong, and how; None if it is sound."""
    if not _ID.fullmatch(rule.id):
        return "id", "use letters, digits, dots, dashes and underscores"
    if bool(rule.on) == (rule.at is not None):
        return "on", 'give either `on`, the calls to check, or `at = "end"`'
    for name, given in rule.given.items():
        if name in BUILT_IN or not _NAME.fullmatch(name):
            return f"given.{name}", f"use a plain name other than {', '.join(BUILT_IN)}"
        if given.same and rule.at:
            return f"given.{name}", "`same` needs a call to compare with, and so `on`"
    if not rule.require.strip() and not rule.given:
        return "require", "give a condition, or a `given` that must have been looked up"
    try:
        compiled(rule.require.strip() or "true", tuple(rule.given))
    except BadExpression as error:
        return "require", str(error)
    return None


def is_named(name: str, patterns: str | tuple[str, ...]) -> bool:
    """Whether a tool or operation is one of those that a rule gives."""
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in listed(patterns))


class RuleSubject:
    """A trajectory as rules see it. One serves any number of rules."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self._results: dict[int, Any] = {}

    def check(self, rule: Rule) -> Iterator[Check]:
        """A check for each successful call that the rule is on, or one for the end."""
        places = [None] if rule.at else self.successes(rule.on)
        for index in places:
            try:
                yield self._check(rule, index)
            except Unevaluated as error:
                yield Check(index, None, {}, cause=str(error))
                if isinstance(error, TooCostly):
                    return

    def successes(self, patterns: str | tuple[str, ...]) -> list[int]:
        """The calls that did not fail and whose tool or operation is one of these."""
        named = (indices for name, indices in self.by_name.items() if is_named(name, patterns))
        return sorted({index for indices in named for index in indices})

    def result(self, index: int) -> Any:
        """A call's result, parsed if it is JSON."""
        if index not in self._results:
            text = self.case.calls[index].result
            self._results[index] = text
            if text and (text.lstrip()[:1] in '{["' or len(text) < 30):
                with suppress(ValueError):
                    self._results[index] = parse_literal(text)
        return self._results[index]

    def lookup(self, given: Given, index: int | None) -> int | None:
        """The latest earlier successful call of a tool with the same arguments as this one."""
        calls, found = self.case.calls, self.successes(given.tool)
        arguments = {} if index is None else calls[index].arguments
        if absent := [name for name in given.same if name not in arguments]:
            raise Unevaluated(f"the call has no argument {absent[0]}")
        for earlier in reversed(found if index is None else found[: bisect_left(found, index)]):
            theirs = calls[earlier].arguments
            if all(
                name in theirs and str(theirs[name]) == str(arguments[name]) for name in given.same
            ):
                return earlier
        return None

    def _check(self, rule: Rule, index: int | None) -> Check:
        case = self.case
        condition = compiled(rule.require.strip() or "true", tuple(rule.given))
        if index is None and case.trajectory.under_way:
            raise Unevaluated("the conversation is still under way")
        values: dict[str, Any] = {}
        sources = []
        for name, given in rule.given.items():
            if (source := self.lookup(given, index)) is None:
                if case.trajectory.gaps:
                    raise Unevaluated("the lookup may be in the part that the log lacks")
                return Check(index, False, {}, unlooked=given)
            values[name] = self.result(source)
            sources.append(source)
        values |= {
            name: self._built_in(name, index) for name in BUILT_IN if name in condition.names
        }
        if condition.holds(values):
            return Check(index, True, {})
        read = {field: value_of(field, values) for field in condition.fields if field != "before"}
        return Check(index, False, read, tuple(sources))

    def _built_in(self, name: str, index: int | None) -> Any:
        case = self.case
        if name == "metadata":
            return case.trajectory.metadata
        if name == "before":
            return self._history[:index]
        if name == "said":
            turns = case.user_turns
            turns = (
                turns if index is None else turns[: bisect_left(turns, case.calls[index].message)]
            )
            return case.trajectory.messages[turns[-1]].content if turns else ""
        if name == "args":
            return {} if index is None else case.calls[index].arguments
        return None if index is None else self.result(index)

    @cached_property
    def by_name(self) -> dict[str, list[int]]:
        """The calls that did not fail, under each name that a rule may give them."""
        case = self.case
        found: dict[str, list[int]] = {}
        for index, (call, operation) in enumerate(zip(case.calls, case.operations, strict=True)):
            if case.steps[index].status != "failed" and not call.parse_error:
                # A rule on `rm` holds wherever in a command line that comes.
                logged = case.trajectory.calls[index].name
                for name in {logged, call.name, operation.name, *operation.parts}:
                    found.setdefault(name, []).append(index)
        return found

    @cached_property
    def _history(self) -> list[dict[str, Any]]:
        case = self.case
        return [
            {
                "name": call.name,
                "operation": operation.name,
                "target": operation.target,
                "args": call.arguments,
                "result": self.result(index),
                "ok": case.steps[index].status != "failed" and case.steps[index].check != "red",
            }
            for index, (call, operation) in enumerate(zip(case.calls, case.operations, strict=True))
        ]
