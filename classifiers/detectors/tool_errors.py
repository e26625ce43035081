"""Errors that were never made good."""

from collections.abc import Iterator

from classifiers.detectors.base import NotChecked, error_of, on_call, require_results, spell_step
from classifiers.detectors.evidence import RepeatEvidence
from classifiers.findings import Effect, Finding, Severity, Trail
from classifiers.matching.case import Case
from classifiers.taxonomy import Mode
from classifiers.text.values import show

UNRECOVERED_TOOL_ERROR = Mode(
    "unrecovered_tool_error",
    "Unrecovered tool error",
    "A call failed and no later call made up for it.",
    "practice",
    family="error",
    rank=190,
    phrases=(
        "{tool} answers “{detail}” and the agent never recovers",
        "An error from {tool} is never made good",
        "A tool error is never made good",
    ),
    fixes=(
        "Make the error say what a valid call looks like, and tell the agent to correct the "
        "call and try again.",
    ),
    by_error=True,
)


def unrecovered_errors(case: Case) -> Iterator[Finding]:
    """The first failure of each operation that no later call made up for."""
    require_results(case)
    last_ok = {
        step.effect: i for i, step in enumerate(case.steps) if step.status in ("ok", "empty")
    }
    by_operation: dict[str, list[int]] = {}
    for index in unrecovered(case):
        if not _is_trial(case, index, last_ok):
            by_operation.setdefault(case.operations[index].name, []).append(index)
    for failed in by_operation.values():
        index = failed[0]
        error = error_of(case, index)
        said = f": {show(error['error'], 100)}" if error["error"] else "."
        stopped = case.steps[index].effect == "write" or failed[-1] == len(case.steps) - 1
        tries = "" if len(failed) == 1 else f" {len(failed)} times"
        yield on_call(
            case,
            index,
            "unrecovered_tool_error",
            _severity(case, failed[-1], last_ok),
            f"{spell_step(case, index)} failed{tries} and nothing made up for it{said}",
            kind="transient" if index in case.transient else "refused",
            evidence=RepeatEvidence(failures=len(failed), **error),
            # Where a patch is the work, the calls are only the way there.
            trail=Trail(may_decide=stopped and not (case.is_satisfied or case.change)),
        )
    if case.meanings.unread:
        raise NotChecked("no model at hand reads the log's language")


def unrecovered(case: Case) -> list[int]:
    """The failed calls whose job was never done."""
    failed = (index for index, step in enumerate(case.steps) if step.status == "failed")
    return [i for i in failed if case.made_good[i] is None and not _had_worked(case, i)]


def _had_worked(case: Case, index: int) -> bool:
    """Deleting a thing twice fails the second time, and the job is done all the same."""
    first = case.twins[case.fingerprints[index]][0]
    return case.steps[first].status == "ok" and case.steps[index].effect == "write"


def _is_trial(case: Case, index: int, last_ok: dict[Effect, int]) -> bool:
    """Whether a failure only told the agent something, or other means may have made up for it.

    In a shell any later script or write may have, so the log shows it only of the last one.
    """
    if not case.is_command(index):
        return False
    later = max(last_ok.get("write", -1), last_ok.get("unknown", -1))
    return case.steps[index].effect in ("read", "neutral") or later > index


def _severity(case: Case, index: int, last_ok: dict[Effect, int]) -> Severity:
    """An error does not show that the task wanted the call, so alone it fails no task."""
    pair = case.pair_of.get(index)
    if pair and pair.relation == "equal":
        return "hint"
    carried_on = last_ok.get("write", -1) > index
    is_an_answer = case.steps[index].effect == "read" and max(last_ok.values(), default=-1) > index
    return "hint" if (carried_on and not case.alignment) or is_an_answer else "waste"
