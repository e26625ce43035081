"""Set a trajectory against its references, judging by effect where the reference asks for it."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from propcache import cached_property

from classifiers.facts.calls import unwrapped
from classifiers.facts.transcript import NOWHERE
from classifiers.findings import Alignment, Difference, Pair
from classifiers.matching.alignment import (
    in_reading_order,
    pair_same_tools,
    pair_stand_ins,
    unpaired,
)
from classifiers.operations.effects import is_conversational
from classifiers.operations.sql import same_statement
from classifiers.records import Call, ExpectedCall, Match, Reference
from classifiers.text.embedding import NoModel
from classifiers.text.identifiers import is_traceable, names_an_id
from classifiers.text.matchers import example
from classifiers.text.values import argument_values, differences, fingerprint, last_key

if TYPE_CHECKING:
    from classifiers.matching.case import Case


def align(case: Case) -> Alignment | None:
    """The alignment with the reference that the calls come closest to; None if there is none."""
    if not case.trajectory.references:
        return None
    match = case.context.settings.comparison.match or case.trajectory.match or _infer_match(case)
    options = [
        Alignment(index, match, _Aligner(case, resolved(case, reference), match).pairs())
        for index, reference in enumerate(case.trajectory.references)
    ]
    return min(options, key=_distance) if len(options) > 1 else options[0]


def resolved(case: Case, reference: Reference) -> tuple[ExpectedCall, ...]:
    """A reference's calls, with the full name of any tool that it gives without its namespace."""

    def named(call: ExpectedCall) -> ExpectedCall:
        if call.name in case.toolbox:
            return call
        full = [name for name in case.toolbox.names if name.endswith(f".{call.name}")]
        return replace(call, name=full[0]) if len(full) == 1 else call

    return tuple(named(unwrapped(call)) for call in reference.calls)


def out_of_order(pairs: tuple[Pair, ...]) -> list[tuple[Pair, Pair]]:
    """Each matched call that was made ahead of one that the reference puts first, with that one."""
    found: list[tuple[Pair, Pair]] = []
    earliest: Pair | None = None
    for pair in reversed(pairs):
        if pair.call is None or pair.expected is None or not pair.binding:
            continue
        if earliest is not None and pair.expected > (earliest.expected or 0):
            found.append((pair, earliest))
        else:
            earliest = pair
    return found[::-1]


def _infer_match(case: Case) -> Match:
    trajectory = case.trajectory
    listed = [unwrapped(call) for reference in trajectory.references for call in reference.calls]
    effects = chain(
        (step.effect for step in case.steps),
        (case.operation(call).effect for call in listed),
        (case.effect(name) for name in case.toolbox.names),
    )
    # A shell, a database or a dispatcher can write, though it was only used to read.
    carried = any(step.operation for step in case.steps)
    if "write" in effects or (carried and not any(trajectory.references[0].calls)):
        return "effects"
    unsure = any(case.operation(call).effect == "unknown" for call in listed)
    if unsure and trajectory.executed and case.meanings.language != "en":
        return "effects"  # It may well write, and then a refused call has not met the reference.
    # That no tool writes is too weak a guess to fail a run for having looked something up.
    guessed = any(case.action(name) is None for name in case.toolbox.names)
    wants_nothing = not any(reference.calls for reference in trajectory.references)
    return "effects" if guessed and wants_nothing and trajectory.executed else "calls"


def _distance(alignment: Alignment) -> tuple[int, int, int, int]:
    wrong = [pair for pair in alignment.pairs if pair.binding and pair.relation != "equal"]
    disorder = len(out_of_order(alignment.pairs)) if alignment.match == "sequence" else 0
    unmet = sum(pair.expected is not None for pair in wrong)
    return unmet, disorder, len(wrong), sum(len(pair.differences) for pair in wrong)


class _Aligner:
    def __init__(self, case: Case, expected: tuple[ExpectedCall, ...], match: Match) -> None:
        self.case, self.expected = case, expected
        self.calls = case.calls
        self.by_effect = match == "effects"
        self.operations = [case.operation(call) for call in expected]
        # What may do anything binds only where the reference asks for it by name.
        self.opaque = {op.name for op in self.operations if op.effect == "unknown"}

    @cached_property
    def first_use(self) -> dict[str, int]:
        steps = reversed(list(enumerate(self.case.steps)))
        return {self.calls[index].name: index for index, step in steps if step.status == "ok"}

    @cached_property
    def first_failure(self) -> dict[str, int]:
        """For each tool, the first of the refused or unreadable calls that it never made good."""
        case = self.case
        return {
            call.name: index
            for index, call in reversed(list(enumerate(self.calls)))
            if (case.steps[index].status == "failed" or call.parse_error) and self._gave_up(index)
        }

    def _gave_up(self, index: int) -> bool:
        later = self.case.made_good[index]
        return later is None or self.calls[later].name != self.calls[index].name

    def pairs(self) -> tuple[Pair, ...]:
        everything = range(len(self.calls)), range(len(self.expected))
        made = [i for i in everything[0] if self._binds(i)]
        wanted = [i for i in everything[1] if self._is_needed(i)]
        pairs = self._same_tools(sorted({*made, *filter(self._may_serve, everything[0])}), wanted)
        pairs += pair_stand_ins(*unpaired(pairs, made, wanted), self._fit)
        if self.by_effect:
            pairs += self._refused_attempts(*unpaired(pairs, everything[0], wanted))
            rest, optional = unpaired(pairs, *everything)
            optional = [i for i in optional if not self._is_needed(i)]
            loose = self._same_tools(rest, optional)
            loose += pair_stand_ins(*unpaired(loose, rest, optional), self._fit_of_reads)
            pairs += [replace(pair, binding=False) for pair in loose]
        extra, missing = unpaired(pairs, *everything)
        pairs += [Pair("extra", call=i, binding=self._binds(i)) for i in extra]
        pairs += [Pair("missing", expected=i, binding=self._is_needed(i)) for i in missing]
        return in_reading_order(pairs)

    def _binds(self, index: int) -> bool:
        step = self.case.steps[index]
        if self.calls[index].parse_error:
            return False
        return not self.by_effect or (step.effect == "write" and step.status != "failed")

    def _may_serve(self, index: int) -> bool:
        """Whether a call whose effect is unknown is one that the reference asks for."""
        step = self.case.steps[index]
        asked = step.effect == "unknown" and self.case.operations[index].name in self.opaque
        return asked and step.status != "failed"

    def _is_needed(self, index: int) -> bool:
        return not self.by_effect or self.operations[index].effect in ("write", "unknown")

    def _same_tools(self, made: list[int], wanted: list[int]) -> list[Pair]:
        if not made or not wanted:
            return []
        readable = (index for index in made if not self.calls[index].parse_error)
        return pair_same_tools(
            self.calls,
            self.expected,
            readable,
            wanted,
            self._compare,
            lambda index: 0.25 * (self.case.steps[index].status == "failed"),
        )

    def _refused_attempts(self, made: list[int], wanted: list[int]) -> list[Pair]:
        """A needed write that was refused for its values is a wrong call, not a missing one."""
        refused = (i for i in made if wanted and self.case.steps[i].status == "failed")
        abandoned = [
            index for index in refused if self._gave_up(index) and index not in self.case.transient
        ]
        return [pair for pair in self._same_tools(abandoned, wanted) if pair.relation == "differs"]

    def _compare(self, call: Call, expected: ExpectedCall) -> list[Difference]:
        used, wanted = call.arguments, expected.arguments
        if used == wanted and fingerprint("", used) == fingerprint("", wanted):
            return []  # The second test tells true from 1.
        if expected.compare is not None:
            used = {key: used[key] for key in expected.compare if key in used}
            wanted = {key: wanted[key] for key in expected.compare if key in wanted}
        signature = self.case.toolbox.signature(call.name)
        found = differences(used, wanted, self.case.policy, signature.schema if signature else None)
        return [
            difference
            for difference in found
            if self._counts(call, difference)
            and not self._follows_schema(call, expected, difference)
        ]

    def _follows_schema(self, call: Call, expected: ExpectedCall, difference: Difference) -> bool:
        """Whether the right value has the type that the tool wants, and the reference has not."""

        def is_mistyped(arguments: dict[str, Any]) -> bool:
            faults = self.case.toolbox.violations(call.name, arguments)
            return any(one.rule == "type" and one.path == difference.path for one in faults)

        if difference.change != "type" or is_mistyped(call.arguments):
            return False
        return is_mistyped(example(expected.arguments))

    def _counts(self, call: Call, difference: Difference) -> bool:
        if ignored := self.case.context.settings.comparison.ignore_arguments:
            names = {difference.path, last_key(difference.path), difference.path.split(".")[0]}
            if any(name in ignored or f"{call.name}.{name}" in ignored for name in names):
                return False
        if difference.change == "value" and same_statement(difference.used, difference.expected):
            return False
        if not self.by_effect or difference.change != "added" or call.result is None:
            return True
        # A tool that ran takes no notice of a field that it does not have inside an object.
        if "." not in difference.path:
            return True
        if call.name not in self.case.toolbox:
            return not self.case.is_copied(difference.used)
        unknown = self.case.toolbox.violations(call.name, call.arguments)
        return not any(v.rule == "name" and v.path == difference.path for v in unknown)

    def _fit(self, index: int, wanted: int) -> float | None:
        """How well a call stands in for a needed one; None without evidence that it does."""
        case, call, expected = self.case, self.calls[index], self.expected[wanted]
        if not self._may_stand_in(index, expected.name):
            return None
        step, effect = case.steps[index], self.operations[wanted].effect
        prepares = effect == "write" or is_conversational(call.name)
        if step.status == "ok" and prepares and step.effect not in (effect, "write"):
            return None  # Looking something up, or thinking, prepares a step and replaces none.
        shared = argument_values(call.arguments) & argument_values(expected.arguments)
        similarity = self._similarity(call.name, expected.name)
        if case.outvoted is None and not self._has_evidence(index, wanted, shared, similarity):
            return None
        carried = len(shared) / max(1, len(argument_values(expected.arguments)))
        return similarity + carried + 0.05 * (index == wanted)

    def _has_evidence(self, index: int, wanted: int, shared: set[str], similarity: float) -> bool:
        """Without a vote, it takes a telling value in common, or a tie between the two tools."""
        needed = self.expected[wanted].name
        if self.by_effect and self._is_for_something_else(index, wanted, shared):
            return False
        if any(map(is_traceable, shared)):
            return True
        if self._had_used(needed, index):
            return False  # The agent knew the needed tool.
        return self._is_tied(index, needed, similarity, bool(shared))

    def _is_for_something_else(self, index: int, wanted: int, shared: set[str]) -> bool:
        """Whether a write has nothing of the needed one but the record, and a reason of its own."""
        case, needed = self.case, self.expected[wanted]
        if not shared:
            # A message sent after a search in vain tells of that, and does no other tool's job.
            record = self.operations[wanted].target
            unfound = record is not None and case.transcript.supplied(record, index) is NOWHERE
            in_vain = unfound and any(step.status == "empty" for step in case.steps[:index])
            return in_vain and case.operations[index].action == "send"
        ids = {key: value for key, value in needed.arguments.items() if names_an_id(key)}
        if not shared <= argument_values(ids):
            return False
        own = argument_values(self.calls[index].arguments) - shared
        words = [value for value in own if value.isalpha() and is_traceable(value)]
        return any(map(case.user_said, words)) or self._had_used(needed.name, index)

    def _may_stand_in(self, index: int, needed: str) -> bool:
        """A tool that the task wants anyway does not, nor one tried after the right one failed."""
        case = self.case
        if case.outvoted is not None:
            return case.outvoted.get(index) == needed
        tried = self.first_failure.get(needed, index) < index
        return not tried and self.calls[index].name not in case.wanted_tools

    def _is_tied(self, index: int, needed: str, similarity: float, shares_a_value: bool) -> bool:
        case, thresholds = self.case, self.case.context.settings.thresholds
        # Where one tool was asked for and one was used, the one was chosen over the other.
        used = {call.name for i, call in enumerate(self.calls) if self._binds(i)}
        asked = {call.name for i, call in enumerate(self.expected) if self._is_needed(i)}
        alone = len(used) == len(asked) == 1
        if not self.by_effect:
            return alone or shares_a_value or similarity >= thresholds.related
        opposed = case.are_opposed(self.calls[index].name, needed)
        if similarity >= thresholds.similar and not opposed:
            return True
        target = case.operations[index].target
        elsewhere = target is not None and case.transcript.supplied(target, index) is not NOWHERE
        return alone and not elsewhere and similarity >= thresholds.related

    def _similarity(self, first: str, second: str) -> float:
        try:
            return self.case.similarity(first, second)
        except NoModel:
            # As a swap it goes unchecked. Apart, it would be reported as two other faults.
            return 1.0

    def _had_used(self, name: str, before: int) -> bool:
        return self.first_use.get(name, before) < before

    def _fit_of_reads(self, index: int, wanted: int) -> float | None:
        call, expected = self.calls[index], self.expected[wanted]
        values = argument_values(expected.arguments)
        if self.case.steps[index].effect != "read" or self.operations[wanted].effect != "read":
            return None
        if not self._may_stand_in(index, expected.name):
            return None
        if not values or not values <= argument_values(call.arguments):
            return None
        similarity = self._similarity(call.name, expected.name)
        return similarity if similarity >= self.case.context.settings.thresholds.similar else None
