"""The right calls in the wrong order."""

from collections.abc import Iterator

from classifiers.detectors.base import error_of, on_call, require_reference, spell_call
from classifiers.detectors.evidence import OrderEvidence
from classifiers.findings import Finding
from classifiers.matching.case import Case
from classifiers.matching.references import out_of_order
from classifiers.operations.effects import reverses
from classifiers.taxonomy import Mode
from classifiers.text.identifiers import is_traceable
from classifiers.text.values import argument_values, show

ORDER_VIOLATION = Mode(
    "order_violation",
    "Wrong order",
    "The needed calls were made, but one came before another that it depends on.",
    "TRAJECT-Bench",
    family="form",
    rank=140,
    phrases=("{tool} is called out of order", "Calls are made out of order"),
    fixes=("Say in each description which call must come first.",),
)


def order_violations(case: Case) -> Iterator[Finding]:
    """Under `sequence` any swap; otherwise only one that the log shows to have mattered."""
    alignment, calls = require_reference(case), case.calls
    for early, first in out_of_order(alignment.pairs):
        assert early.call is not None and first.call is not None
        if "stand_in" in (early.relation, first.relation):
            continue
        name, other = calls[early.call].name, calls[first.call].name
        evidence = OrderEvidence(must_follow=first.call, expected_tool=other)
        if alignment.match == "sequence" and (
            name != other or early.relation == first.relation == "equal"
        ):
            summary = (
                f"{name} was called before {other}; the reference has them the other way round."
            )
            yield on_call(
                case,
                early.call,
                "order_violation",
                "decisive",
                summary,
                kind="sequence",
                evidence=evidence,
            )
            return
        both_right = early.relation == first.relation == "equal"
        if (
            both_right
            and alignment.match == "effects"
            and _overwrites_the_later(case, early.call, first.call)
        ):
            summary = (
                f"{spell_call(name, calls[early.call].arguments)} came before "
                f"{spell_call(other, calls[first.call].arguments)}, so the wrong value is left."
            )
            yield on_call(
                case,
                early.call,
                "order_violation",
                "decisive",
                summary,
                kind="overwritten",
                evidence=evidence,
            )
        elif (value := _dependency(case, early.call, first.call)) is not None:
            summary = (
                f"{name} used {show(value)} before {other}, which supplies it, had been called."
            )
            yield on_call(
                case,
                early.call,
                "order_violation",
                "hint",
                summary,
                kind="dependency",
                evidence=evidence,
            )
    yield from _refused_too_early(case)


def _overwrites_the_later(case: Case, early: int, first: int) -> bool:
    """Whether two writes set one field of one record to different values, so that order decides."""
    one, other = case.calls[early], case.calls[first]
    mine, theirs = case.operations[early], case.operations[first]
    if mine.target is None or mine.target != theirs.target:
        return False
    if mine.name != theirs.name:
        return one.arguments == other.arguments and reverses(mine.name, theirs.name)
    if mine.changed and mine.via == "tool" and mine.action == "create":
        return one.arguments != other.arguments
    differing = [key for key, value in one.arguments.items() if other.arguments.get(key) != value]
    same_fields = one.arguments.keys() == other.arguments.keys()
    # With two arguments changed, one may say which field is meant.
    sets_one = mine.via == "tool" and mine.action == "update" and len(differing) == 1
    return same_fields and sets_one and not isinstance(one.arguments[differing[0]], list | dict)


def _dependency(case: Case, index: int, supplier: int) -> str | None:
    values = filter(is_traceable, sorted(argument_values(case.calls[index].arguments)))
    own = argument_values(case.calls[supplier].arguments)
    return next(
        (v for v in values if v not in own and case.transcript.supplied(v).call == supplier), None
    )


def _refused_too_early(case: Case) -> Iterator[Finding]:
    """A needed call that was refused, and whose prerequisite in the reference came only later."""
    calls = case.calls
    for index, call in enumerate(calls):
        if case.steps[index].status != "failed" or index in case.transient:
            continue
        wanted = _expected_for(case, index)
        retry = case.made_good[index]
        later = range(index + 1, len(calls) if retry is None else retry) if wanted else ()
        for other in later:
            pair = case.pair_of[other]
            comes_first = pair.relation == "equal" and (pair.expected or 0) < (wanted or 0)
            if (
                comes_first
                and case.steps[other].effect == "write"
                and case.steps[other].status == "ok"
            ):
                yield on_call(
                    case,
                    index,
                    "order_violation",
                    "decisive" if retry is None else "recovered",
                    f"{call.name} was tried before {calls[other].name}, "
                    f"and refused: {show(call.result)}",
                    kind="too_early",
                    evidence=OrderEvidence(
                        must_follow=other, expected_tool=calls[other].name, **error_of(case, index)
                    ),
                )
                break


def _expected_for(case: Case, index: int) -> int | None:
    """The reference call that a refused call was an exact try at."""
    retry = case.made_good[index]
    if retry is not None:
        same = case.fingerprints[retry] == case.fingerprints[index]
        return case.pair_of[retry].expected if same else None
    if case.shortfall and case.shortfall.cause == index:
        name = case.calls[index].name
        return next((i for i in case.missing if case.expected[i].name == name), None)
    return None
