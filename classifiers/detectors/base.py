"""What a detector is, and the pieces that most of them build findings from."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from classifiers.detectors.evidence import CallEvidence
from classifiers.facts.commands import complaint_in
from classifiers.findings import Alignment, Finding, Severity
from classifiers.matching.case import Case
from classifiers.operations.reading import command_of
from classifiers.taxonomy import Mode
from classifiers.text.embedding import NoModel
from classifiers.text.matchers import is_optional
from classifiers.text.values import show


class NotChecked(Exception):
    """Raised by a detector that lacks what it needs. The message is the reason that users see."""


class NoReference(NotChecked):
    """What is lacking is the task's own word, for which other attempts can stand in."""


class Detector(NamedTuple):
    """A pure function of a case, and the modes that it checks."""

    name: str
    modes: tuple[Mode, ...]
    run: Callable[[Case], Iterable[Finding]]
    custom: bool = False


def checks(run: Callable[[Case], Iterable[Finding]], *modes: Mode) -> Detector:
    """A built-in detector, named after its function."""
    return Detector(run.__name__, modes, run)


def require_reference(case: Case) -> Alignment:
    """The alignment, for a detector that cannot do without."""
    if case.alignment is None:
        raise NoReference("the task has no reference")
    untold = (op.via == "tool" and op.effect == "unknown" for op in case.operations)
    if case.context.warning and any(untold):
        raise NoModel(case.context.warning)  # It takes the model to tell what such a tool does.
    return case.alignment


def require_results(case: Case) -> None:
    """Stop a detector that reads results where the calls never ran."""
    if not case.trajectory.executed:
        raise NotChecked("the log has no tool results")


def require_arguments(case: Case) -> None:
    """Stop a detector that reads arguments where a tracer recorded the calls without them."""
    if case.trajectory.metadata.get("arguments_logged") is False:
        raise NotChecked("the log does not record the calls' arguments")
    if "values_cut" in case.trajectory.gaps:
        raise NotChecked("the tracer cut long values short")


def require_ending(case: Case) -> None:
    """Stop a detector that reads how a run ended where that is not in the log."""
    require_results(case)
    if case.trajectory.under_way:
        raise NotChecked("the conversation is still under way")
    if "content_off" in case.trajectory.gaps:
        raise NotChecked("the log does not record what was said")


def on_call(
    case: Case, index: int, mode: str, severity: Severity, summary: str, **fields: Any
) -> Finding:
    """A finding about one call."""
    call, pair = case.calls[index], case.pair_of.get(index)
    fields.setdefault("message", call.message)
    fields.setdefault("expected_call", pair.expected if pair else None)
    tool = case.operations[index].name or None
    return Finding(mode, severity, summary, call=index, tool=tool, **fields)


def error_of(case: Case, index: int) -> CallEvidence:
    """A failed call's error as evidence; nothing for a call that did not fail."""
    if case.steps[index].status != "failed":
        return {}
    result = (case.calls[index].result or "").strip()
    return {"error": (complaint_in(result) if case.is_command(index) else result)[:300]}


def spell_call(name: str, arguments: dict[str, Any]) -> str:
    """A call, short enough for a sentence."""
    given = [(key, value) for key, value in arguments.items() if not is_optional(value)]
    parts = [f"{key}={show(value, 32)}" for key, value in given[:3]]
    return f"{name}({', '.join(parts)}{', …' if len(given) > 3 else ''})"


def spell_step(case: Case, index: int, whole: bool = False) -> str:
    """A call by its operation, with its arguments if `whole`. A command is shown as written."""
    call = case.calls[index]
    if case.operations[index].via == "shell":
        return show(command_of(call.name, call.arguments, "shell") or call.name, quote=True)
    return spell_call(call.name, call.arguments) if whole else case.operations[index].name


def spell_list(names: Sequence[str]) -> str:
    """`a`, `a and b`, `a, b and c`, or the first few and how many more."""
    shown = [*names[:3], f"{len(names) - 3} more"] if len(names) > 4 else list(names)
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))
