"""Rules that the passing runs keep: a lookup before a write, a state that bars it, or a limit."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from classifiers.rules.checking import flaw_in
from classifiers.rules.expressions import BUILT_IN
from classifiers.settings import Given, Rule
from classifiers.text.identifiers import identifier_type
from classifiers.text.words import name_words
from workbench.analysis.rules.trying import RuleTest, Sampled, try_rule

# Trials of one task agree for many reasons, so support is counted in tasks.
_PASSING_TASKS = 4
_FAILING_TASKS = 2
_NEARLY_ALL = 0.95
_MOST_VALUES = 8
_MOST_SUGGESTIONS = 12
_PLAIN_KEY = re.compile(r"[A-Za-z_]\w*")

State = tuple[tuple[str, Any], ...]


class Suggestion(NamedTuple):
    """A rule, how it fares on the sample, and on how many tasks passing runs kept it."""

    trial: RuleTest
    tasks: int


class _Write(NamedTuple):
    attempt: Sampled
    call: int

    @property
    def arguments(self) -> dict[str, Any]:
        return self.attempt.case.calls[self.call].arguments

    @property
    def good(self) -> bool:
        """With no outcome, what is usual stands in for what is right."""
        return self.attempt.outcome is not False


def suggest(attempts: Sequence[Sampled], declared: Sequence[Rule] = ()) -> list[Suggestion]:
    """The rules that these attempts support, those that would catch the most failures first."""
    have = {(rule.on, rule.require, tuple(rule.given.values())) for rule in declared}
    have_ids = {rule.id for rule in declared}
    found = []
    for name, made in _writes(attempts).items():
        if (tasks := _tasks(w for w in made if w.good)) < _PASSING_TASKS:
            continue
        involved = list({write.attempt.id: write.attempt for write in made}.values())
        for rule in _candidates(name, made, attempts):
            new = (
                rule.id not in have_ids
                and (rule.on, rule.require, tuple(rule.given.values())) not in have
            )
            if new and not flaw_in(rule):
                have_ids.add(rule.id)
                found.append(Suggestion(try_rule(rule, involved), tasks))
    return sorted(found, key=lambda one: (-_failures_caught(one), -one.tasks))[:_MOST_SUGGESTIONS]


def usual_lookup(attempts: Sequence[Sampled], name: str) -> dict[str, Given]:
    """The read of the same record that passing attempts make before this write, as a `given`."""
    found = [given for given in _lookups(_writes(attempts)[name]) if given.same]
    return {_noun(given): given for given in found[:1]}


def _writes(attempts: Sequence[Sampled]) -> dict[str, list[_Write]]:
    writes: dict[str, list[_Write]] = defaultdict(list)
    for attempt in attempts:
        for index, operation in enumerate(attempt.case.operations):
            worked = operation.effect == "write" and attempt.case.steps[index].status == "ok"
            if worked and operation.via != "shell" and not set(operation.name) & set("*?["):
                writes[operation.name].append(_Write(attempt, index))
    return writes


def _failures_caught(suggestion: Suggestion) -> int:
    broken = suggestion.trial.standing.broken
    return broken.size - broken.passed


def _tasks(writes: Iterator[_Write]) -> int:
    return len({write.attempt.task for write in writes})


def _candidates(name: str, writes: list[_Write], attempts: Sequence[Sampled]) -> Iterator[Rule]:
    for given in _lookups(writes):
        same = f" of the same {given.same[0]}" if given.same else ""
        says = f"{name} comes only after {given.tool}{same}."
        yield Rule(_id(given.tool, "before", name), says, name, given={_noun(given): given})
        if given.same:
            yield from _barring_states(name, writes, given, attempts)
    yield from _limits(name, writes)


def _lookups(writes: list[_Write]) -> list[Given]:
    """The reads that came first, on the same record where there is one, in nearly every pass."""
    before: Counter[Given] = Counter()
    good = [write for write in writes if write.good]
    for write in good:
        case, seen = write.attempt.case, set()
        for index in range(max(0, write.call - 200), write.call):
            if case.steps[index].effect != "read" or case.steps[index].status != "ok":
                continue
            tool, theirs = case.operations[index].name, case.calls[index].arguments
            shared = (
                k
                for k, v in theirs.items()
                if write.arguments.get(k) == v and identifier_type(k, v)
            )
            seen |= {Given(tool), *(Given(tool, (key,)) for key in shared)}
        before.update(seen)
    usual = [given for given, count in before.items() if count >= _NEARLY_ALL * len(good)]
    on_the_record = {given.tool for given in usual if given.same}
    return sorted(
        (given for given in usual if given.same or given.tool not in on_the_record),
        key=lambda given: (given.tool, given.same),
    )


def _barring_states(
    name: str, writes: list[_Write], given: Given, attempts: Sequence[Sampled]
) -> Iterator[Rule]:
    """Values, or pairs of them, that passing runs have seen in a record and never written on."""
    met: dict[State, set[tuple[str, str]]] = defaultdict(set)
    values: dict[str, set[Any]] = defaultdict(set)
    for attempt in attempts:
        for index in attempt.subject.successes(given.tool) if attempt.outcome else ():
            fields = _fields(attempt.subject.result(index))
            for key, value in fields:
                values[key].add(value)
            for state in _states(fields):
                met[state].add(attempt.task)
    written: dict[State, list[_Write]] = defaultdict(list)
    for write in writes:
        if given.same[0] in write.arguments:
            source = write.attempt.subject.lookup(given, write.call)
            record = None if source is None else write.attempt.subject.result(source)
            for state in _states(_fields(record)):
                written[state].append(write)
    barring: list[State] = []
    for state, made in sorted(written.items(), key=lambda item: (len(item[0]), -len(item[1]))):
        categorical = all(len(values[key]) <= _MOST_VALUES for key, _ in state)
        supported = len(met[state]) >= _PASSING_TASKS and _tasks(
            iter(made)
        ) >= _FAILING_TASKS * len(state)
        # There are many pairs, so chance makes some of them look barred: they need twice the tasks.
        narrower = any(set(wider) <= set(state) for wider in barring)
        if categorical and supported and not narrower and not any(write.good for write in made):
            barring.append(state)
            noun, spelled = _noun(given), [(key, json.dumps(value)) for key, value in state]
            when = " and ".join(f"{key} is {value}" for key, value in spelled)
            yield Rule(
                _id("no", name, "if", *(f"{key} {value}" for key, value in spelled)),
                f"No {name} where {when}.",
                name,
                given={noun: given},
                require=" || ".join(f"{noun}.{key} != {value}" for key, value in spelled),
            )


def _fields(record: Any) -> list[tuple[str, Any]]:
    items = record.items() if isinstance(record, dict) else ()
    plain = (
        (key, value)
        for key, value in items
        if isinstance(value, bool | str)
        and _PLAIN_KEY.fullmatch(key)
        and not identifier_type(key, value)
    )
    # A code, a date or a sentence names one record, not a state.
    states = (
        (k, v) for k, v in plain if isinstance(v, bool) or re.fullmatch(r"[^\W\d][^\d]{0,23}", v)
    )
    return sorted(((k, v) for k, v in states if not str(v).isupper() or len(str(v)) > 3), key=str)[
        :12
    ]


def _states(fields: list[tuple[str, Any]]) -> list[State]:
    return [*((field,) for field in fields), *combinations(fields, 2)]


def _limits(name: str, writes: list[_Write]) -> Iterator[Rule]:
    """A ceiling that several passing tasks reach, that none goes over, and that failures do."""
    measured: dict[tuple[str, str], list[tuple[float, _Write]]] = defaultdict(list)
    so_far: Counter[str] = Counter()
    for write in writes:
        so_far[write.attempt.id] += 1
        measured["calls", ""].append((so_far[write.attempt.id], write))
        for key, value in write.arguments.items():
            if isinstance(value, list) and _PLAIN_KEY.fullmatch(key):
                measured["items", key].append((len(value), write))
            elif (
                type(value) in (int, float)
                and _PLAIN_KEY.fullmatch(key)
                and not identifier_type(key, value)
            ):
                measured["value", key].append((value, write))
    for (what, key), figures in measured.items():
        limit = max((figure for figure, write in figures if write.good), default=None)
        reach = _tasks(write for figure, write in figures if write.good and figure == limit)
        if not limit or reach < _PASSING_TASKS:
            continue
        if _tasks(write for figure, write in figures if figure > limit) < _FAILING_TASKS:
            continue
        if what == "calls":
            earlier = f"before.filter(c, c.ok && c.operation == {json.dumps(name)})"
            times = "once" if limit == 1 else f"{limit} times"
            says, require = f"{name} is called at most {times}.", f"size({earlier}) < {limit}"
        else:
            amount = f"size(args.{key})" if what == "items" else f"args.{key}"
            says = f"{name} has at most {limit} {'in' if what == 'items' else 'as'} {key}."
            require = f"!has(args.{key}) || {amount} <= {limit}"
        yield Rule(_id(name, key, "at most", str(limit)), says, name, require=require)


def _noun(given: Given) -> str:
    """What to call a looked-up record in a condition."""
    words = [word for word in name_words((*given.same, "")[0]) if word != "id" and word.isascii()]
    name = "_".join(words)
    return name if _PLAIN_KEY.fullmatch(name) and name not in BUILT_IN else "record"


def _id(*parts: str) -> str:
    return "-".join(word for part in parts for word in name_words(part))[:80]
