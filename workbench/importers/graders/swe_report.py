"""SWE-bench's report on one patch."""

import re

from classifiers.records import FailedCheck, Grader
from classifiers.text.literals import as_text
from workbench.importers.base.shapes import Json, dig, fold, listed
from workbench.importers.graders.printed import failed_tests
from workbench.importers.graders.verdicts import MOST_CHECKS, grader, plain_output


def of_report(report: Json, test_output: str = "") -> Grader | None:
    """Why a folded report leaves its task unresolved. The tests' output adds their messages."""
    if report.get("resolved"):
        return None
    if report.get("patchisnone") or report.get("patchexists") is False:
        return no_patch()
    if report.get("infrafailure"):
        cause = as_text(report.get("infrafailurereason")) or "no cause is given"
        return grader("grader_broke", f"The tests' environment failed: {cause}")
    status = fold(report.get("testsstatus"))
    if not status:
        return grader("none_fixed", "The patch did not apply, or no test could run with it")
    targets = fold(status.get("failtopass"))
    fixed, unfixed = listed(targets.get("success")), listed(targets.get("failure"))
    broken = listed(dig(status, "passtopass", "failure"))
    messages = {_bare(c.name): c.message for c in failed_tests(plain_output(test_output))}
    names = map(as_text, [*broken[: MOST_CHECKS // 2], *unfixed, *broken[MOST_CHECKS // 2 :]])
    held = set(map(as_text, broken))
    failed = (FailedCheck(name, messages.get(_bare(name), ""), name in held) for name in names)
    count = len(fixed) + len(unfixed)
    progress = f"{len(fixed):,} of {count:,} target test{'s' * (count != 1)}"
    if broken:
        lost = f"{len(broken):,} test{'s' * (len(broken) != 1)} that passed before"
        return grader("regression", f"The patch breaks {lost}, and fixes {progress}", failed)
    return grader("partly_fixed" if fixed else "none_fixed", f"The patch fixes {progress}", failed)


def no_patch() -> Grader:
    """The evidence where there was nothing to test."""
    return grader("no_submission", "No patch was submitted")


def not_applied(cause: str) -> Grader:
    """The evidence where the harness could not apply the patch, with what it printed."""
    return grader("none_fixed", "The patch did not apply", [FailedCheck("patch", cause)])


def _bare(test: str) -> str:
    """A test's own name: runners differ in how much of its path and class they print."""
    return re.split(r"::|\.py:", test.partition(" (")[0])[-1]
