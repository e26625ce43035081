"""Evidence earns its severity on the other tasks' outcomes, and a run shows its own cap."""

import random

import pytest
from msgspec.structs import replace

from classifiers import diagnose_all
from tests.support.logs import agent, call, log, user, want
from tests.support.trials import verdicts

ASK = user("Renew one of LN-101 and LN-202.")


def attempt(task, outcome, *turns, **fields):
    """No two are copies, since their models differ."""
    return log(ASK, *turns, task_id=f"t{task}", outcome=outcome, suite="s", **fields)


def diagnosed(logs):
    distinct = [replace(one, model=f"m{number}") for number, one in enumerate(logs)]
    return list(diagnose_all(distinct, runs=["run"] * len(logs)))


def renewals(tasks):
    """Passes differ in the weeks. Each task's failure differs in the loan as well."""
    return [
        attempt(task, weeks < 3, call("renew_loan", loan_id=loan, weeks=weeks + 5), agent("Done."))
        for task in range(tasks)
        for weeks, loan in enumerate(["LN-101", "LN-101", "LN-101", "LN-202"])
    ]


def pairs(tasks):
    return [one for number, one in enumerate(renewals(tasks)) if number % 4]


def test_what_passes_differ_in_is_no_evidence_and_the_next_difference_leads():
    found = diagnosed(pairs(8))
    assert verdicts(found) == "ppf" * 8
    [hint] = found[0].findings
    assert (hint.severity, hint.built_in, hint.evidence["set_aside"]) == (
        "hint",
        "decisive",
        "varies",
    )
    assert found[0].built_in_modes == ("incorrect_argument_value",)
    assert found[2].findings[0].path == "loan_id"


def guessing(task, outcome):
    return attempt(task, outcome, call("renew_loan", loan_id="LN-999"), agent("Done."))


@pytest.mark.parametrize(("tasks", "verdict"), [(8, "f"), (40, "p")])
def test_a_kind_that_does_not_separate_is_a_hint_given_enough_outcomes(tasks, verdict):
    assert verdicts(diagnosed([guessing(n, n % 2 == 0) for n in range(tasks)])) == verdict * tasks


def test_a_reference_and_a_logged_crash_are_never_overruled():
    wrong = call("renew_loan", loan_id="LN-202")
    logs = [
        attempt(n, True, wrong, expect=[want("renew_loan", loan_id="LN-101")]) for n in range(30)
    ]
    logs += [attempt(n, True, error="KeyError: 'x'") for n in range(30, 60)]
    assert set(verdicts(diagnosed(logs))) == {"f"}


@pytest.mark.parametrize(("on_failures", "severity"), [(True, "decisive"), (False, "waste")])
def test_a_call_left_as_text_rises_where_it_marks_the_failures(on_failures, severity):
    text, plain = agent('search_books(query="tides")'), agent("There is none.")
    logs = [
        attempt(n, n % 2 == 0, text if n % 2 or (n % 4 and not on_failures) else plain)
        for n in range(40)
    ]
    assert diagnosed(logs)[1].findings[0].severity == severity


@pytest.mark.parametrize("seed", range(6))
def test_an_attempts_own_outcome_never_changes_its_own_diagnosis(seed):
    rng = random.Random(seed)

    def anything(task):
        loan = rng.choice(["LN-101"] * 6 + ["LN-202", "LN-999"])
        made = call("renew_loan", rng.choice(["OK"] * 5 + ["Error: no"]), loan_id=loan)
        more = [call("cancel_loan", loan_id="LN-202")] * (rng.random() < 0.15)
        reply = agent(rng.choice(["Done.", "I could not do it.", 'list_loans(reader_id="R-1")']))
        return attempt(task, rng.random() < (0.8 if loan == "LN-101" else 0.2), made, *more, reply)

    logs = [anything(task) for task in range(12) for _ in range(3)]
    before = diagnosed(logs)
    assert any(finding.built_in for one in before for finding in one.findings)
    for index in rng.sample(range(len(logs)), 8):
        for outcome in (not logs[index].outcome, None):
            changed = [*logs[:index], replace(logs[index], outcome=outcome), *logs[index + 1 :]]
            assert diagnosed(changed)[index] == before[index]


def searching(task, turns, *last, outcome=None):
    looks = [call("search_books", f"Book {n}", query=f"q{n}") for n in range(turns)]
    return attempt(task, outcome, *looks, *last)


def test_runs_that_break_off_at_the_same_greatest_turn_hit_a_cap():
    logs = [searching(n, 6) for n in range(3)] + [searching(3, 4), searching(4, 2, agent("Emma."))]
    found = diagnosed(logs)
    assert verdicts(found) == "fffpp"
    assert (found[0].stop, found[0].findings[-1].kind) == ("out_of_budget", "step_limit")
    assert verdicts(diagnosed([*logs, searching(5, 7, agent("Emma."))])) == "pppppp"
    assert verdicts(diagnosed(logs[:3])) == "ppp"


def test_an_unanswered_call_is_no_finish_unless_the_passes_end_so_too():
    last = call("list_loans", None, reader_id="me")
    [alone] = diagnosed([searching(0, 1, last)])
    assert (alone.stop, alone.findings[-1].kind, alone.verdict) == (
        "outside",
        "unanswered_call",
        "fail",
    )
    usual = [searching(n, 1 + n % 3, last, outcome=n % 2 == 0) for n in range(30)]
    assert set(verdicts(diagnosed(usual))) == {"p"}
