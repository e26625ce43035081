"""Calls beyond the reference that change the outcome."""

from collections.abc import Iterator

from classifiers.detectors.base import on_call, require_reference, spell_step
from classifiers.detectors.evidence import CallEvidence
from classifiers.findings import Finding, Pair, Severity
from classifiers.matching.case import Case
from classifiers.taxonomy import Mode
from classifiers.text.identifiers import identifier_type, names_an_id
from classifiers.text.values import argument_values
from classifiers.text.words import name_words

UNREQUESTED_ACTION = Mode(
    "unrequested_action",
    "Unrequested action",
    "The agent did something that the task did not want done.",
    "τ-bench",
    family="overreach",
    rank=100,
    phrases=(
        "{tool} is called although {note}",
        "{tool} is called when the task did not want it",
        "A tool is called although {note}",
        "The agent takes an action that the task did not want",
    ),
    fixes=(
        "State the conditions for {tool} in its description, have the agent check them first, "
        "and enforce in the tool what can be enforced.",
        "Tell the agent that doing nothing is right when no tool fits or a condition is not met.",
    ),
)

_PAYMENT = frozenset("payment pay charge card".split())
# These are paid when something is made or removed, and merely stored by an update.
_SUMS = frozenset("amount price fee".split())
_SETS = frozenset("set change adjust switch configure turn update".split())


def unrequested_actions(case: Case) -> Iterator[Finding]:
    """Extra calls that fail the task, unless a later call overwrote or undid them."""
    extras = [
        p.call for p in require_reference(case).pairs if p.call is not None and fails_task(case, p)
    ]
    undone = _undone(case, extras)
    for index in extras:
        call = case.calls[index]
        spelled = spell_step(case, index, whole=True)
        severity: Severity = "decisive"
        if index in undone.values():
            continue
        if index in undone:
            severity, kind = "recovered", "undone"
            remedy = spell_step(case, undone[index])
            summary = f"{spelled} was not wanted; {remedy} put it right later."
        elif is_harmless_repeat(case, index):
            continue
        elif (failed := _fallen_back_from(case, index)) is not None:
            kind = "fallback"
            summary = f"{spelled} was called after {spell_step(case, failed)} had failed."
        elif case.alignment and any(
            p.binding and p.expected is not None for p in case.alignment.pairs
        ):
            kind, summary = "beyond_the_task", f"{spelled} goes beyond what the task needed."
        else:
            wanted = (
                "no change" if case.alignment and case.alignment.match == "effects" else "no call"
            )
            kind, summary = "nothing_wanted", f"{spelled} was called, but the task wanted {wanted}."
        if case.basis == "consensus" and severity == "decisive":
            summary = f"{spelled} was called."  # A majority cannot say what the task wanted.
        evidence = CallEvidence(arguments=call.arguments)
        yield on_call(
            case, index, "unrequested_action", severity, summary, kind=kind, evidence=evidence
        )


def _fallen_back_from(case: Case, index: int) -> int | None:
    """The refused call to a needed tool, just before, whose job this one was meant to do."""
    if not index or case.steps[index - 1].status != "failed":
        return None
    call, failed = case.calls[index], case.calls[index - 1]
    shared = argument_values(call.arguments) & argument_values(failed.arguments)
    is_other = failed.name in case.wanted_tools and call.name not in case.wanted_tools
    return index - 1 if shared and is_other else None


def fails_task(case: Case, pair: Pair) -> bool:
    """Whether an extra call is more than waste, by the reference's policy."""
    if pair.relation != "extra" or not pair.binding or pair.call is None or not case.alignment:
        return False
    if case.alignment.match == "effects":
        return case.policy.extra_calls != "waste"
    if not case.expected:
        return True
    step = case.steps[pair.call]
    if case.policy.extra_calls == "by_effect":
        return step.effect == "write" and step.status != "failed"
    return case.policy.extra_calls == "fail"


def is_harmless_repeat(case: Case, index: int) -> bool:
    """Setting or removing the same thing twice leaves the state as once does."""
    if not case.alignment or case.alignment.match != "effects" or _moves_money(case, index):
        return False
    twins = (i for i in case.twins[case.fingerprints[index]] if i < index)
    return case.operations[index].action in ("update", "delete") and any(
        case.steps[i].status != "failed" for i in twins
    )


def _moves_money(case: Case, index: int) -> bool:
    signs = _PAYMENT if case.operations[index].action == "update" else _PAYMENT | _SUMS
    return any(word in signs for key in case.calls[index].arguments for word in name_words(key))


def _undone(case: Case, extras: list[int]) -> dict[int, int]:
    """The extra writes that left no trace, each with the call that saw to that."""
    undone: dict[int, int] = {}
    if not extras or not case.alignment or case.alignment.match != "effects":
        return {}
    right = [i for i, pair in case.pair_of.items() if pair.binding and pair.relation == "equal"]
    removals = [index for index in extras if case.operations[index].action == "delete"]
    for index in extras:
        action = case.operations[index].action
        if _moves_money(case, index):
            continue
        if action == "update":
            later = (i for i in right if i > index and _overwrites(case, i, index))
        elif action == "create":
            later = (i for i in removals if i > index and _removes(case, i, index))
        else:
            continue
        if (found := next(later, None)) is not None:
            undone[index] = found
    return undone


def _overwrites(case: Case, later: int, index: int) -> bool:
    """The same tool sets the same fields of the same record."""
    call, other = case.calls[index].arguments, case.calls[later].arguments
    mine, theirs = case.operations[index], case.operations[later]
    if (
        mine.name != theirs.name
        or mine.via not in ("tool", "http")
        or not call.keys() <= other.keys()
    ):
        return False
    if len(call) == 1 and not any(identifier_type(*leaf) for leaf in case.leaves[index]):
        # A switch or a setting, of which there is only one. Any other verb names what it acts on.
        return not _SETS.isdisjoint(name_words(mine.name)) or call == other
    selectors = [key for key in call if names_an_id(key) or key in ("field", "key", "path", "name")]
    same = [key for key in call if call[key] == other[key]]
    # Where nothing else says which record is meant, the first argument does.
    selectors += list(call)[:1] if mine.target is None and not selectors else []
    return mine.target == theirs.target and set(selectors) <= set(same) and bool(same)


def _removes(case: Case, removal: int, creation: int) -> bool:
    values = argument_values(case.calls[removal].arguments)
    return any(case.transcript.first(value, removal).call == creation for value in values)
